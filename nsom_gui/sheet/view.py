"""The grid of cells, for the open sheet and for the preview of a reading alike."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from nsom_gui.faults import guarded
from nsom_gui.plain_text import shortened
from nsom_gui.sheet.contents import Contents
from nsom_gui.sheet.model import Index, SheetModel
from nsom_gui.sheet.painting import PADDING, CellPainter, Header
from nsom_gui.theme import theme

_MOST_CELLS_MEASURED = 1500
_MOST_ROWS_SEARCHED = 300
_NARROWEST, _WIDEST = 8, 21


class SheetView(QTableView):
    chosen = Signal()
    """The user moved the cursor or changed the selection."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.sheet_model = SheetModel(self)
        self._painter = CellPainter(self, self.sheet_model)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalHeader(Header(Qt.Orientation.Horizontal, self, self.sheet_model))
        self.setVerticalHeader(Header(Qt.Orientation.Vertical, self, self.sheet_model))
        self.setItemDelegate(self._painter)
        self.setModel(self.sheet_model)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # Sharing the view's selection costs a header a call for every selected cell.
            header.setSelectionModel(QItemSelectionModel(self.sheet_model, header))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        theme().changed.connect(self._restyle)

    @property
    def contents(self) -> Contents | None:
        return self.sheet_model.contents

    @property
    def chosen_columns(self) -> tuple[int, ...]:
        """The cursor's column first. An added column stands for the one that it belongs to."""
        selection = self.selectionModel().selection()
        blocks = map(selection.at, range(selection.count()))
        columns = {column for each in blocks for column in range(each.left(), each.right() + 1)}
        current = self.currentIndex().column()
        in_order = sorted(columns or {current} - {-1}, key=lambda each: (each != current, each))
        added = self.contents.added if self.contents else {}
        return tuple(dict.fromkeys(added.get(each, each) for each in in_order))

    def show_contents(self, contents: Contents | None) -> None:
        added = self.contents.added if self.contents else {}
        with QSignalBlocker(self):
            is_another_sheet = self.sheet_model.show(contents)
        if is_another_sheet and contents is not None:
            self._fit_sizes(contents)
            self.scrollToTop()
            self.horizontalScrollBar().setValue(0)
        if contents is not None and contents.added != added:
            self._place_added(contents)
        self._repaint_headers()
        self.viewport().update()

    def follow(self, columns: tuple[int, ...], row: int | None) -> None:
        """Show a choice that was made elsewhere."""
        current, index = self.currentIndex(), self.sheet_model.index
        row = max(current.row(), 0) if row is None else row
        if not columns or (columns == self.chosen_columns and row == current.row()):
            return
        cells = QItemSelection()
        for column in columns:
            cells.select(index(row, column), index(row, column))
        with QSignalBlocker(self):
            self.setCurrentIndex(index(row, columns[0]))
            self.selectionModel().select(cells, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.scrollTo(self.currentIndex())

    @guarded
    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self._repaint_headers()
        self.chosen.emit()

    @guarded
    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self.chosen.emit()

    def keyboardSearch(self, search: str) -> None:
        """Qt would format a whole column in search of the letter typed."""

    def _place_added(self, contents: Contents) -> None:
        header = self.horizontalHeader()
        for column, reporter in contents.added.items():
            header.moveSection(header.visualIndex(column), header.visualIndex(reporter) + 1)
            heading = self.fontMetrics().horizontalAdvance(shortened(contents.name(column), 30))
            self.setColumnWidth(column, max(self.columnWidth(reporter), heading + 3 * PADDING))

    def _restyle(self) -> None:
        self._painter.restyle()
        self.viewport().update()

    def _repaint_headers(self) -> None:
        self.horizontalHeader().viewport().update()
        self.verticalHeader().viewport().update()

    def _fit_sizes(self, contents: Contents) -> None:
        """From a few cells of each column: measuring them all would take many seconds."""
        height, width = contents.sheet.frame.shape
        metrics = self.fontMetrics()
        digit = metrics.horizontalAdvance("0")

        def fitted(texts: list[str], narrowest: int) -> int:
            widest = max(metrics.horizontalAdvance(shortened(text, 80)) for text in texts)
            return min(max(widest + digit, narrowest * digit), _WIDEST * digit) + 2 * PADDING

        rows = np.unique(np.linspace(0, height - 1, min(height, _MOST_ROWS_SEARCHED)).astype(int))
        some_rows = [*rows[:: max(len(rows) // 8, 1)].tolist(), *rows[-1:].tolist()]
        labels = [contents.sheet.row_label(row) for row in some_rows]
        self.verticalHeader().setFixedWidth(fitted(["", *labels], 3))
        largest = np.nan_to_num(np.abs(contents.survey.values[rows])).argmax(axis=0)
        stray = np.asarray(contents.sheet.locked.any(axis=0))
        some_rows = some_rows[: _MOST_CELLS_MEASURED // max(width, 1)]
        for column in range(width):
            measured = [*some_rows, int(rows[largest[column]])]
            if stray[column]:
                measured.append(int(contents.sheet.locked[:, column].argmax()))
            cells = measured if column < _MOST_CELLS_MEASURED else []
            texts = [contents.name(column), *(contents.text(row, column) for row in cells)]
            self.setColumnWidth(column, fitted(texts, _NARROWEST))
