"""A sheet's contents as Qt's table views want them, sorted and filtered."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from nsom_engine.data.survey import filled_cells
from nsom_engine.settings import Cell, Role
from nsom_engine.support.arrays import Integers
from nsom_engine.support.wording import shortened
from nsom_gui.common.faults import guarded
from nsom_gui.common.plain_text import as_tooltip
from nsom_gui.common.tables import ROOT, Index
from nsom_gui.document.contents import Contents

_NAMING = (Role.LABEL, Role.DATE)


@dataclass(frozen=True, eq=False)
class RowSort:
    """Made once, as in a spreadsheet, so that a row stays put while it is edited."""

    column: int
    is_descending: bool
    rows: Integers

    @classmethod
    def of(cls, contents: Contents, column: int, is_descending: bool) -> "RowSort":
        """Blanks come last."""
        if column in contents.sheet.texts:
            codes, _ = pd.factorize(contents.texts(column).str.casefold(), sort=True)
            keys = np.where(codes < 0, np.nan, codes)
        else:
            keys = contents.numbers(column)
        return cls(column, is_descending, (-keys if is_descending else keys).argsort(kind="stable"))


@dataclass(frozen=True)
class Ordering:
    rows_by: RowSort | None = None
    columns_by: Literal["file", "name", "gaps"] = "file"
    only_gaps: bool = False
    revealed: frozenset[int] = frozenset()
    """Columns without gaps that are shown all the same, since the user asked for them."""

    @property
    def is_sorted(self) -> bool:
        return self.rows_by is not None or self.columns_by != "file"

    def rows(self, contents: Contents) -> Integers:
        return np.arange(len(contents.sheet.frame)) if self.rows_by is None else self.rows_by.rows

    def columns(self, contents: Contents) -> Integers:
        """Those that name the rows stay, and stay in front. An added one follows its reporter."""
        roles, own = contents.survey.roles, list(range(contents.sheet.frame.shape[1]))
        added = {reporter: column for column, reporter in contents.added.items()}
        if self.only_gaps or self.columns_by == "gaps":
            gaps = filled_cells(contents.survey.status).sum(axis=0, dtype=np.int32)
        if self.only_gaps:
            wanted = {*self.revealed, *added, *(column for _, column in contents.own)}
            own = [at for at in own if gaps[at] or at in wanted or roles[at] in _NAMING]
        if self.columns_by == "name":
            own.sort(key=lambda at: (roles[at] not in _NAMING, _naturally(contents.name(at))))
        elif self.columns_by == "gaps":
            own.sort(key=lambda at: (roles[at] not in _NAMING, -gaps[at]))
        pairs = ((at, added[at]) if at in added else (at,) for at in own)
        return np.array([at for pair in pairs for at in pair], np.intp)


def _naturally(name: str) -> str:
    """Fund 2 comes before Fund 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


# Looking an enum up in `data` takes longer than all the rest of a repaint.
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_TOOLTIP = int(Qt.ItemDataRole.ToolTipRole)
_SPOKEN = int(Qt.ItemDataRole.AccessibleTextRole)
_ACROSS = Qt.Orientation.Horizontal
_LONGEST_TOOLTIP = 600


class SheetModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.contents: Contents | None = None
        self.ordering = Ordering()
        self.rows: Integers = np.empty(0, np.intp)
        self.columns: Integers = self.rows
        """For each row and each column in view, its position in the contents."""
        self._row_places: Integers = self.rows
        self._column_places: dict[int, int] = {}

    def show(self, contents: Contents | None, ordering: Ordering) -> bool:
        """Says whether anything moved. If not, the views keep their place and selection."""
        before, nothing = self.contents, self.rows[:0]
        rows = ordering.rows(contents) if contents else nothing
        columns = ordering.columns(contents) if contents else nothing
        is_same_sheet = contents and before and contents.sheet is before.sheet
        stays = np.array_equal(rows, self.rows) and np.array_equal(columns, self.columns)
        if is_same_sheet and stays:
            self.contents, self.ordering = contents, ordering
            return False
        self.beginResetModel()
        self.contents, self.ordering, self.rows, self.columns = contents, ordering, rows, columns
        self._row_places = rows.argsort()
        self._column_places = {column: at for at, column in enumerate(columns.tolist())}
        self.endResetModel()
        return True

    def cell(self, index: Index) -> Cell:
        return int(self.rows[index.row()]), int(self.columns[index.column()])

    def index_of(self, row: int, column: int) -> QModelIndex:
        """Invalid for a column that is hidden."""
        return self.index(int(self._row_places[row]), self._column_places.get(column, -1))

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    @guarded
    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if self.contents is None or role not in (_DISPLAY, _TOOLTIP, _SPOKEN):
            return None
        cell = self.cell(index)
        if role == _DISPLAY:
            return self.contents.text(*cell)
        words = f"{self.contents.place(*cell)}: {self.contents.explanation(*cell)}"
        if role == _SPOKEN:
            return words
        return as_tooltip(shortened(words, _LONGEST_TOOLTIP)) if self.contents.mark(*cell) else None

    @guarded
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        places = self.columns if orientation == _ACROSS else self.rows
        if self.contents is None or role not in (_DISPLAY, _TOOLTIP) or section >= len(places):
            return None
        name = self.contents.name if orientation == _ACROSS else self.contents.sheet.row_label
        text = name(int(places[section]))
        return text if role == _DISPLAY else as_tooltip(shortened(text, _LONGEST_TOOLTIP))
