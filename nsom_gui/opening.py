"""The ways in: a dialog, a drop, a recent file, an example or a pasted block."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from nsom_engine.errors import NsomError
from nsom_engine.reading.ambiguity import Ambiguous
from nsom_engine.reading.options import ReadOptions
from nsom_gui.dialogs.messages import ask, tell
from nsom_gui.document import Document
from nsom_gui.origin import Origin, answers_to
from nsom_gui.preferences import Preferences

EXAMPLES = {
    "synthetic_fund_returns.csv": (
        "Synthetic fund returns",
        "120 made-up funds over 120 months, with gaps, late reports and closures.",
    ),
}
_KINDS = (
    "Sheets (*.csv *.tsv *.txt *.gz *.xlsx *.xlsm *.xls *.ods *.parquet *.pq)",
    "All files (*)",
)


class Opener(QObject):
    recent_files_changed = Signal()

    def __init__(self, window: QWidget, document: Document, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._document, self._preferences = window, document, preferences
        document.sheet_changed.connect(self._remember)
        document.unreadable.connect(self._on_unreadable)

    def choose_file(self) -> None:
        dialog = QFileDialog(self._window, "Open a sheet", str(self._preferences.folder))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setNameFilters(_KINDS)
        dialog.fileSelected.connect(lambda name: self.open(Path(name)))
        dialog.open()

    def open(self, path: Path) -> None:
        self._document.read(Origin.file(path), ReadOptions())

    def open_example(self, name: str = next(iter(EXAMPLES))) -> None:
        self._document.read(Origin.example(name), ReadOptions())

    def paste(self) -> None:
        content = QApplication.clipboard().mimeData()
        if content is None or (origin := origin_in(content)) is None:
            advice = "In your spreadsheet, select the table with its headings and copy it."
            tell(self._window, "There is nothing to paste.", advice, QMessageBox.Icon.Information)
        elif self._document.has_sheet:
            # In a spreadsheet the same keys would change only a few cells.
            question = "Open what you copied as a new sheet?"
            detail = f"It takes the place of {self._document.opened.origin.name} in this window."
            ask(self._window, question, detail, {"Open it": partial(self.take, origin)})
        else:
            self.take(origin)

    def take(self, origin: Origin) -> None:
        self._document.read(origin, ReadOptions())

    def clear_recent_files(self) -> None:
        self._preferences.clear_recent_files()
        self.recent_files_changed.emit()

    def edit_options(self) -> None:
        self._show_options(self._document.opened.origin, self._document.read_options)

    def _show_options(self, origin: Origin, options: ReadOptions) -> None:
        from nsom_gui.dialogs.reading_options import ReadingOptionsDialog

        ReadingOptionsDialog(self._window, self._document, origin, options).open()

    def _remember(self) -> None:
        if (path := self._document.opened.origin.path) is not None:
            self._preferences.add_recent_file(path)
            self.recent_files_changed.emit()

    def _on_unreadable(self, origin: Origin, options: ReadOptions, error: Exception) -> None:
        heading = f"{origin.name} could not be opened"
        if isinstance(error, Ambiguous):
            answers = {
                words: partial(self._document.read, origin, answered)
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
