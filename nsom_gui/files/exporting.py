"""The ways out: a copy of the user's own file, a clean table, or the clipboard."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QInputDialog, QWidget

from nsom_engine.reading.file_names import stem_of
from nsom_engine.support.errors import ReadsDifferently, WriteError
from nsom_engine.support.progress import Progress
from nsom_gui.common.messages import Save, ask, choose_name, write_if_agreed
from nsom_gui.common.preferences import Preferences
from nsom_gui.document.document import EXPORTING, Document

if TYPE_CHECKING:
    from nsom_engine.reading import Sheet
    from nsom_engine.results.completion import Completion
    from nsom_engine.writing.exporting import Written

Outcome = TypeVar("Outcome")

CLEAN_KINDS = {".xlsx": "Excel workbook", ".csv": "CSV file", ".parquet": "Parquet file"}
_SUFFIXES = (*CLEAN_KINDS, ".xlsm", ".xlsb", ".xls", ".ods", ".tsv", ".txt", ".gz")
_USUAL_DRAWS, _MOST_DRAWS = 5, 200
_ABOUT_DRAWS = (
    "Each draw is a copy of your file with other, equally likely fills.\n"
    "Run your analysis on each to see how much the gaps matter\n"
    "(multiple imputation).\n\n"
    "How many?"
)


@dataclass(frozen=True)
class ExportMessage:
    text: str
    folder: Path | None = None
    notes: tuple[str, ...] = ()


class Exporter(QObject):
    exported = Signal(object)
    """A `ExportMessage`."""

    def __init__(self, window: QWidget, document: Document, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._document, self._preferences = window, document, preferences

    def export_copy(self) -> None:
        title, save = "Export a copy with the gaps filled", partial(self.save, clean=False)
        self._choose_place(title, self._suggestion(), "Copy of your file", save)

    def export_clean(self, suffix: str) -> None:
        path = self._suggestion()
        path = path.with_name(stem_of(path) + suffix)
        save = partial(self.save, clean=True)
        self._choose_place("Export a clean table", path, CLEAN_KINDS[suffix], save)

    def export_draws(self) -> None:
        def choose_place(count: int) -> None:
            title, save = f"Export {count} draws", partial(self.save_draws, count=count)
            self._choose_place(title, self._suggestion(), "Numbered copies of your file", save)

        dialog = QInputDialog(self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Export several draws")
        dialog.setLabelText(_ABOUT_DRAWS)
        dialog.setIntRange(2, _MOST_DRAWS)
        dialog.setIntValue(_USUAL_DRAWS)
        dialog.intValueSelected.connect(choose_place)
        dialog.open()

    def copy_to_clipboard(self) -> None:
        from nsom_engine.writing import as_clipboard_text

        self._start(lambda sheet, result, _: as_clipboard_text(sheet, result), self._on_copied)

    def save(self, path: Path, clean: bool) -> None:
        """Asks first if the file exists, or one that goes beside it."""
        write = partial(self._write, path, clean)
        if self._document.sheet.source.is_at(path):
            detail = (
                f"{path.name} is the file that you opened. If you replace it, you will have no "
                "copy of the sheet as it was reported."
            )
            answers = {"Replace the original": partial(write, overwrite_source=True)}
            ask(self._window, "Replace your original file?", detail, answers)
        else:
            write_if_agreed(self._window, self._targets(path, clean), write)

    def save_draws(self, path: Path, count: int) -> None:
        """Asks first if any of the numbered files exists."""
        from nsom_engine.writing import draw_paths, write_draws

        def work(sheet: Sheet, result: Completion, progress: Progress) -> Written:
            return write_draws(sheet, result, path, count, progress=progress)

        paths = [each for draw in draw_paths(path, count) for each in self._targets(draw, False)]
        write_if_agreed(self._window, paths, partial(self._start, work, self._on_written))

    def _targets(self, path: Path, clean: bool) -> list[Path]:
        from nsom_engine.writing.targets import targets_for

        try:
            return targets_for(self._document.sheet, path, clean, overwrite_source=True)
        except WriteError:  # the writer will say what is wrong with the place
            return [path]

    def _suggestion(self) -> Path:
        from nsom_engine.writing import suggested_path

        path = suggested_path(self._document.sheet)
        return path if self._document.sheet.path else self._preferences.folder / path.name

    def _choose_place(self, title: str, path: Path, kind: str, save: Save) -> None:
        choose_name(self._window, title, path, {path.suffix: kind}, save, _SUFFIXES)

    def _write(self, path: Path, clean: bool, overwrite_source: bool = False) -> None:
        from nsom_engine.writing import write

        def work(sheet: Sheet, result: Completion, progress: Progress) -> Written:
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
        sheet, make_result = document.sheet, document.result_to_export()
        document.tasks.start(
            EXPORTING,
            lambda progress: work(sheet, make_result(progress), progress),
            on_done,
            self._on_failed,
        )

    def _on_failed(self, error: Exception) -> None:
        if not isinstance(error, ReadsDifferently):
            self._document.failed.emit("The sheet could not be exported", error)
            return
        answers: dict[str, Callable[[], object]] = {
            "Export a clean table…": partial(self.export_clean, ".xlsx"),
            "Read the file again": self._document.read_again,
        }
        ask(self._window, "How should this project be exported?", str(error), answers)

    def _on_written(self, paths: Written) -> None:
        from nsom_engine.support.wording import listed

        names = listed(path.name for path in paths)
        self.exported.emit(ExportMessage(f"Saved {names}.", paths[0].parent, paths.notes))

    def _on_copied(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self.exported.emit(ExportMessage("Copied the completed table. Fills are not marked in it."))
