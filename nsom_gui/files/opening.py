"""The ways in: a dialog, a drop, a recent file, an example or a pasted block."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QMimeData, QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from nsom_engine.projects import SUFFIX, is_project
from nsom_engine.reading.file_names import SUFFIXES
from nsom_engine.reading.options import Ambiguous, ReadOptions
from nsom_engine.support.errors import NsomError
from nsom_engine.support.progress import Progress
from nsom_gui.common.messages import ask, tell
from nsom_gui.common.preferences import Preferences
from nsom_gui.document.document import READING, Document
from nsom_gui.document.origin import Opened, Origin, answers_to
from nsom_gui.files.project_saver import ProjectSaver

Outcome = TypeVar("Outcome")

EXAMPLES = {
    "synthetic_fund_returns.csv": (
        "Synthetic fund returns",
        "120 made-up funds over 120 months, with gaps, late reports and closures.",
    ),
    "synthetic_fund_navs.csv": (
        "Synthetic fund NAVs",
        "30 made-up funds over 96 months, with launches and closures.",
    ),
    "synthetic_customers.csv": (
        "Synthetic customers",
        "400 made-up customers, with gaps in numbers and categories.",
    ),
}
_SHEET_PATTERNS = " ".join("*" + suffix for suffix in (*SUFFIXES, ".gz"))
SHEETS, PROJECTS = f"Sheets ({_SHEET_PATTERNS})", f"NSOM projects (*{SUFFIX})"
_BOTH = f"Sheets and projects ({_SHEET_PATTERNS} *{SUFFIX})"


class Opener(QObject):
    recent_files_changed = Signal()

    def __init__(
        self, window: QWidget, document: Document, saver: ProjectSaver, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self._saver, self._preferences = saver, preferences
        document.unreadable.connect(self._on_unreadable)
        document.sheet_changed.connect(self._on_sheet)
        saver.saved_as.connect(self.remember)

    def choose_file(self) -> None:
        self.choose("Open a sheet or a project", (_BOTH, SHEETS, PROJECTS), self.open)

    def choose(
        self,
        title: str,
        kinds: Sequence[str],
        use: Callable[[Path], None],
        folder: Path | None = None,
    ) -> None:
        dialog = QFileDialog(self._window, title, str(folder or self._preferences.folder))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setNameFilters([*kinds, "All files (*)"])
        dialog.fileSelected.connect(lambda name: use(Path(name)))
        dialog.open()

    def open(self, path: Path) -> None:
        self.take(Origin.file(path))

    def open_example(self, name: str = next(iter(EXAMPLES))) -> None:
        self.take(Origin.example(name))

    def paste(self) -> None:
        content = QApplication.clipboard().mimeData()
        if content is None or (origin := origin_in(content)) is None:
            advice = "In your spreadsheet, select the table with its headings and copy it."
            tell(self._window, "There is nothing to paste.", advice, QMessageBox.Icon.Information)
        elif self._document.has_sheet and not self._saver.is_unsaved:
            # In a spreadsheet the same keys would change only a few cells.
            question = "Open what you copied as a new sheet?"
            detail = f"It takes the place of {self._saver.name} in this window."
            ask(self._window, question, detail, {"Open it": partial(self.take, origin)})
        else:
            self.take(origin)

    def take(self, origin: Origin) -> None:
        if origin.path is not None and is_project(origin.path):
            self._saver.protect(partial(self._open_project, origin.path))
        else:
            self._saver.protect(partial(self._read, origin, ReadOptions()))

    def read_sheet(self, name: str) -> None:
        """Another of the open workbook's. It is other work, so it gets an origin of its own."""
        origin, options = replace(self._document.opened.origin), ReadOptions(sheet=name)
        self._saver.protect(partial(self._read, origin, options))

    def bring(
        self,
        read: Callable[[Progress], Outcome],
        show: Callable[[Outcome], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        """The open sheet stays, and can still be edited, until the new one is ready."""

        def on_read(outcome: Outcome) -> None:
            self._saver.protect_again(partial(show, outcome))

        self._document.tasks.start(READING, read, on_read, on_error)

    def remember(self, path: Path) -> None:
        from nsom_gui.plots.saving import PlotSaver

        PlotSaver.folder = path.absolute().parent
        self._preferences.add_recent_file(path)
        self.recent_files_changed.emit()

    def clear_recent_files(self) -> None:
        self._preferences.clear_recent_files()
        self.recent_files_changed.emit()

    def edit_options(self) -> None:
        self._show_options(self._document.opened.origin, self._document.project.read_options)

    def _on_sheet(self) -> None:
        from nsom_gui.plots.saving import PlotSaver

        PlotSaver.permissions = self._document.sheet.source.permissions

    def _open_project(self, path: Path) -> None:
        def show(reopened: Opened) -> None:
            self._document.restore(reopened)
            self._saver.note_opened(path)
            self.remember(path)

        on_error = partial(self._document.failed.emit, f"{path.name} could not be opened")
        self.bring(partial(Opened.stored, path), show, on_error)

    def _read(self, origin: Origin, options: ReadOptions) -> None:
        read = partial(Opened.read, origin, options, None)
        self.bring(read, self._show, partial(self._on_unreadable, origin, options))

    def _show(self, opened: Opened) -> None:
        document, origin = self._document, opened.origin
        is_new = not document.has_sheet or document.opened.origin.source is not origin.source
        document.show(opened)
        if is_new and origin.path is not None:
            self.remember(origin.path)

    def _is_open(self, origin: Origin) -> bool:
        return self._document.has_sheet and self._document.opened.origin is origin

    def _show_options(self, origin: Origin, options: ReadOptions) -> None:
        from nsom_gui.dialogs.reading_options import ReadingOptionsDialog

        ReadingOptionsDialog(self._window, self._document, origin, options, self._use).open()

    def _use(self, opened: Opened) -> None:
        if not self._is_open(opened.origin):
            self._saver.protect_again(partial(self._show, opened))
        elif opened.sheet.options.sheet == self._document.sheet.options.sheet:
            self._show(opened)  # it keeps the edits, and can be undone
        else:
            other = replace(opened, origin=replace(opened.origin))
            self._saver.protect(partial(self._show, other))

    def _on_unreadable(self, origin: Origin, options: ReadOptions, error: Exception) -> None:
        heading = f"{origin.name} could not be opened"
        if isinstance(error, Ambiguous):
            read = self._document.read if self._is_open(origin) else self._read
            answers = {
                words: partial(read, origin, answered)
                for words, answered in answers_to(error, options).items()
            }
            ask(self._window, f"How should {origin.name} be read?", str(error), answers)
        elif isinstance(error, NsomError) and origin.is_loaded:
            remedy = {"Reading options…": partial(self._show_options, origin, options)}
            ask(self._window, f"{heading}.", str(error), remedy, QMessageBox.Icon.Warning)
        else:
            self._document.failed.emit(heading, error)


def origin_in(content: QMimeData) -> Origin | None:
    """What was dropped or copied, if NSOM can open it. A web address is never fetched."""
    for address in content.urls():
        if address.isLocalFile():
            return Origin.file(Path(address.toLocalFile()))
    is_block = not content.hasUrls() and content.text().strip()
    return Origin.block(content.text()) if is_block else None
