"""The ways out: a copy of the user's own file, a clean table, or the clipboard."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from nsom_engine.progress import Progress
from nsom_gui.dialogs.messages import ask
from nsom_gui.document import EXPORTING, Document, fill_sheet
from nsom_gui.preferences import Preferences

if TYPE_CHECKING:
    from nsom_engine.completion import Completion
    from nsom_engine.reading import Sheet

Outcome = TypeVar("Outcome")

CLEAN_KINDS = {".xlsx": "Excel workbook", ".csv": "CSV file", ".parquet": "Parquet file"}


@dataclass(frozen=True)
class Receipt:
    text: str
    folder: Path | None = None


class Exporter(QObject):
    exported = Signal(object)
    """A `Receipt`."""

    def __init__(self, window: QWidget, document: Document, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._document, self._preferences = window, document, preferences

    def export_copy(self) -> None:
        path = self._suggestion()
        self._choose_place("Export a copy with the gaps filled", path, "Copy of your file", False)

    def export_clean(self, suffix: str) -> None:
        path = self._suggestion()
        stem = Path(path.stem).stem if path.suffix == ".gz" else path.stem
        path = path.with_name(stem + suffix)
        self._choose_place("Export a clean table", path, CLEAN_KINDS[suffix], True)

    def copy_to_clipboard(self) -> None:
        from nsom_engine.writing import as_clipboard_text

        self._start(lambda sheet, result, _: as_clipboard_text(sheet, result), self._on_copied)

    def save(self, path: Path, clean: bool) -> None:
        """Asks first if the file exists."""
        source = self._document.sheet.path
        write = partial(self._write, path, clean)
        if not _exists(path):
            write(False)
        elif source is not None and _exists(source) and path.samefile(source):
            detail = (
                f"{path.name} is the file that you opened. If you replace it, you will have no "
                "copy of the sheet as it was reported."
            )
            answers = {"Replace the original": partial(write, True)}
            ask(self._window, "Replace your original file?", detail, answers)
        else:
            detail = f"There is already a file called {path.name} in {path.parent}."
            ask(self._window, "Replace the file?", detail, {"Replace": partial(write, False)})

    def _suggestion(self) -> Path:
        from nsom_engine.writing import suggested_path

        path = suggested_path(self._document.sheet)
        return path if self._document.sheet.path else self._preferences.folder / path.name

    def _choose_place(self, title: str, path: Path, kind: str, clean: bool) -> None:
        dialog = QFileDialog(self._window, title, str(path.parent), f"{kind} (*{path.suffix})")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # We ask instead: only we know that the file is the original, or that a suffix was added.
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.selectFile(path.name)

        def save(name: str) -> None:
            chosen = Path(name)
            has_suffix = chosen.suffix.lower() in {path.suffix.lower(), *_SUFFIXES}
            self.save(chosen if has_suffix else Path(name + path.suffix), clean)

        dialog.fileSelected.connect(save)
        dialog.open()

    def _write(self, path: Path, clean: bool, overwrite_source: bool) -> None:
        from nsom_engine.writing import write

        def work(sheet: Sheet, result: Completion, progress: Progress) -> list[Path]:
            return write(
                sheet,
                result,
                path,
                clean=clean,
                overwrite_source=overwrite_source,
                progress=progress,
            )

        self._start(work, self._on_written)

    def _start(
        self,
        work: Callable[[Sheet, Completion, Progress], Outcome],
        on_done: Callable[[Outcome], None],
    ) -> None:
        document = self._document
        sheet, settings, result = document.sheet, document.settings, document.current
        document.tasks.start(
            EXPORTING,
            # With nothing to fill there may have been no run, and this one changes nothing.
            lambda progress: work(sheet, result or fill_sheet(sheet, settings, progress), progress),
            on_done,
            partial(document.failed.emit, "The sheet could not be exported"),
        )

    def _on_written(self, paths: list[Path]) -> None:
        from nsom_engine.wording import listed

        names = listed(path.name for path in paths)
        self.exported.emit(Receipt(f"Saved {names}.", paths[0].parent))

    def _on_copied(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self.exported.emit(Receipt("Copied the completed table. Fills are not marked in it."))


_SUFFIXES = (*CLEAN_KINDS, ".xlsm", ".xls", ".ods", ".tsv", ".txt", ".gz")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # the writer will say what is wrong with the place
        return False
