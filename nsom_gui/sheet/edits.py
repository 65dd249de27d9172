"""What the user does to the selected cells. Whatever cannot be done is said."""

from collections.abc import Callable, Iterable
from functools import partial, wraps

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from nsom_engine.data.status import Status
from nsom_engine.data.survey import filled_cells
from nsom_engine.results.corrections import refusal
from nsom_engine.settings import Cell, Role
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted, shortened
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.document.document import Document
from nsom_gui.sheet.clipboard import MOST_CELLS_COPIED, Entries, copied, pasted
from nsom_gui.sheet.entering import read_entry
from nsom_gui.sheet.selection import SelectedCells, require_few
from nsom_gui.sheet.spot_check import start_spot_check
from nsom_gui.sheet.view import SheetView

_MOST_CELLS_COPIED_AT_ONCE = 5000
_FILLABLE = (Role.NUMBER, Role.CATEGORY)
_NOT_REPORTED = "Select reported cells, in columns that are filled."


def _explained(callback: Callable[["Edits"], None]) -> Callable[["Edits"], None]:
    @wraps(callback)
    def attempt(edits: "Edits") -> None:
        try:
            if edits.view.current_cell is None:
                raise SettingsError("Select a cell first.")
            callback(edits)
        except SettingsError as error:
            edits.refused.emit(str(error))

    return attempt


class Edits(QObject):
    done = Signal(str)
    refused = Signal(str)

    def __init__(self, document: Document, view: SheetView) -> None:
        super().__init__(view)
        self.view, self._document = view, document
        self._copying = TaskRunner(self)

    @_explained
    def copy(self) -> None:
        choice, contents = self.view.choice, self.view.contents
        assert contents is not None
        require_few(choice.chosen.size, MOST_CELLS_COPIED)
        work, on_done = partial(copied, contents, choice), partial(self._on_copied, choice.count)
        if choice.chosen.size <= _MOST_CELLS_COPIED_AT_ONCE:
            self._copying.cancel()
            on_done(work(Progress()))
        else:
            self.done.emit("Copying…")
            on_error = partial(self._document.failed.emit, "The cells could not be copied")
            self._copying.start("Copying", work, on_done, on_error)

    @_explained
    def paste(self) -> None:
        if not (text := QApplication.clipboard().text()).strip():
            raise SettingsError("The clipboard holds no cells.")
        choice, model = self.view.choice, self.view.sheet_model
        corner = model.index_of(choice.rows[0], choice.columns[0])
        rows, columns = model.rows[corner.row() :], model.columns[corner.column() :]
        self._take(pasted(self._document.contents, text, choice, rows, columns))

    def refusal_to_type(self, cell: Cell) -> str:
        if cell[1] in self._document.contents.added:
            return "These estimates must make up the figure that covers them, so none can be set."
        return refusal(self._document.survey, cell, 0.0)

    def enter(self, cell: Cell, text: str, for_selection: bool) -> bool:
        """No text takes a value that was set by hand back."""
        document = self._document
        try:
            if not text.strip():
                document.uncorrect([cell])
                return True
            value = read_entry(document.sheet, document.survey, cell[1], text)
            if for_selection:
                entries = Entries(document.contents)
                entries.add_to_all(self.view.choice, text)
                self._take(entries)
                return True
        except SettingsError as error:
            self.refused.emit(str(error))
            return False
        document.correct({cell: value})
        if (known := document.survey.categories.get(cell[1])) and value not in known.values:
            self.done.emit(f"“{shortened(text)}” is a new category in this column.")
        return True

    @_explained
    def reject(self) -> None:
        """A value that was typed where there is no fill is just taken away."""
        document, choice = self._document, self.view.choice
        cells = choice.cells(choice.where(document.contents.status, filled_cells))
        fills = [cell for cell in cells if not refusal(document.survey, cell, None)]
        typed = document.contents.own.keys() & set(cells).difference(fills)
        if not fills and not typed:
            raise SettingsError(
                "There is no fill here to reject. A reported value is never deleted, but it can be "
                "treated as missing."
            )
        document.correct(dict.fromkeys(fills), without=typed)
        if choice.count > 1:
            self.done.emit(f"{counted(len(fills) + len(typed), 'cell')} will stay blank.")

    @_explained
    def restore(self) -> None:
        if not (cells := self._among(self._document.corrections)):
            raise SettingsError("No selected cell was set by hand or rejected.")
        self._document.uncorrect(cells)

    @_explained
    def distrust(self) -> None:
        cells = self._reported(self.view.choice)
        self._document.distrust(cells)
        self.done.emit(
            f"{counted(len(cells), 'cell')} treated as missing, and filled in the next run. "
            "Your file is not changed."
        )

    @_explained
    def trust(self) -> None:
        if not (cells := self._among(self._document.settings.distrusted)):
            raise SettingsError("No selected cell is treated as missing.")
        self._document.distrust(cells, False)

    @_explained
    def test(self) -> None:
        cells = self._reported(self.view.choice)
        start_spot_check(self.view.window(), self._document, cells)

    def _among(self, cells: Iterable[Cell]) -> list[Cell]:
        choice, is_one = self.view.choice, np.zeros(self._document.survey.status.shape, np.uint8)
        for cell in cells:
            is_one[cell] = 1
        wanted = choice.where(is_one, lambda part: part.view(bool))
        return choice.cells(wanted, most=wanted.size)

    def _reported(self, choice: SelectedCells) -> list[Cell]:
        survey, contents = self._document.survey, self._document.contents
        wanted = choice.where(survey.status, lambda status: np.equal(status, Status.OBSERVED.value))
        wanted &= np.array([contents.role(at) in _FILLABLE for at in choice.columns.tolist()])
        if not (cells := choice.cells(wanted)):
            raise SettingsError(_NOT_REPORTED)
        return cells

    def _take(self, entries: Entries) -> None:
        self._document.correct(entries.values)
        (self.refused if entries.skipped.total() else self.done).emit(entries.summary)

    def _on_copied(self, count: int, text: str) -> None:
        QApplication.clipboard().setText(text)
        self.done.emit(f"Copied {counted(count, 'cell')}.")
