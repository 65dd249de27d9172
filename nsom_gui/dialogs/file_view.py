"""A file's cells at their own addresses, to find the rows and columns that hold the table."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from nsom_engine.reading import Source
from nsom_engine.reading.addresses import column_letters
from nsom_engine.reading.grid import Grid
from nsom_gui.common.faults import guarded
from nsom_gui.common.plain_text import shortened
from nsom_gui.sheet.model import ROOT, Index

_DISPLAY = int(Qt.ItemDataRole.DisplayRole)


class _Cells(QAbstractTableModel):
    grid: Grid | None = None

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.grid.height if self.grid else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.grid.width if self.grid else 0

    @guarded
    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if self.grid is None or role != _DISPLAY:
            return None
        return shortened(self.grid.text(index.row(), index.column()), 200)

    @guarded
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        is_across = orientation == Qt.Orientation.Horizontal
        return column_letters(section) if is_across else str(section + 1)


class FileView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._cells = _Cells(self)
        self.setModel(self._cells)
        self.setAccessibleName("The file itself")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)

    def show_file(self, source: Source | None, sheet_name: str | None) -> None:
        """Shows what the reader has already parsed, which it does even for a file it refuses."""
        grids = dict(source.grids) if source else {}
        grid = grids.get(sheet_name) or next(reversed(grids.values()), None)
        if grid is not self._cells.grid:
            self._cells.beginResetModel()
            self._cells.grid = grid
            self._cells.endResetModel()

    def keyboardSearch(self, search: str) -> None:
        """Qt would go through a whole column in search of the letter typed."""
