"""The grid of cells, for the open sheet and for the preview of a reading alike."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QPoint,
    QRect,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from nsom_engine.settings import Cell
from nsom_engine.support.arrays import Codes, Mask
from nsom_gui.common.faults import guarded
from nsom_gui.common.tables import Index
from nsom_gui.common.theme import theme
from nsom_gui.document.contents import Contents
from nsom_gui.sheet.model import Ordering, SheetModel
from nsom_gui.sheet.painting import CellPainter, Header, Highlights, Widths
from nsom_gui.sheet.selection import SelectedCells

_SHORTCUT_KEYS = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.AltModifier


class SheetView(QTableView):
    chosen = Signal()
    """The user moved the cursor or changed the selection."""
    typed = Signal(str)
    """The first letter of a new value."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.sheet_model = model = SheetModel(self)
        self.highlights = Highlights()
        self.painter = CellPainter(self, model, self.highlights)
        self.is_moving_on = False
        """True while the key that ends an entry moves the cursor."""
        self._widths: Widths | None = None
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalHeader(Header(Qt.Orientation.Horizontal, self, model, self.highlights))
        self.setVerticalHeader(Header(Qt.Orientation.Vertical, self, model, self.highlights))
        self.setItemDelegate(self.painter)
        self.setModel(model)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # Sharing the view's selection costs a header a call for every selected cell.
            header.setSelectionModel(QItemSelectionModel(model, header))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        theme().changed.connect(self._restyle)

    @property
    def contents(self) -> Contents | None:
        return self.sheet_model.contents

    @property
    def current_cell(self) -> Cell | None:
        current = self.currentIndex()
        return self.sheet_model.cell(current) if current.isValid() else None

    @property
    def chosen_columns(self) -> tuple[int, ...]:
        """The cursor's column first. An added column stands for the one that it belongs to."""
        everything = range(len(self.sheet_model.columns))
        places = {at for _, across in self._blocks() for at in everything[across]}
        current = self.currentIndex().column()
        in_order = self.sheet_model.columns[sorted(places, key=lambda at: (at != current, at))]
        added = self.contents.added if self.contents else {}
        return tuple(dict.fromkeys(added.get(each, each) for each in in_order.tolist()))

    @property
    def choice(self) -> SelectedCells:
        model, blocks = self.sheet_model, self._blocks()
        has_row, has_column = np.zeros(len(model.rows), bool), np.zeros(len(model.columns), bool)
        for down, across in blocks:
            has_row[down] = has_column[across] = True
        chosen = np.zeros((has_row.sum(), has_column.sum()), bool)
        rows, columns = (np.append(0, has.cumsum()) for has in (has_row, has_column))
        for down, across in blocks:
            own_rows = slice(rows[down.start], rows[down.stop])
            chosen[own_rows, columns[across.start] : columns[across.stop]] = True
        return SelectedCells(model.rows[has_row], model.columns[has_column], chosen)

    def show_contents(self, contents: Contents | None, ordering: Ordering | None = None) -> None:
        model, before, cell = self.sheet_model, self.contents, self.current_cell
        is_another_sheet = not (contents and before and contents.sheet is before.sheet)
        ordering = Ordering() if is_another_sheet else ordering or model.ordering
        places, shown = (self.horizontalScrollBar().value(), self.rowAt(0)), model.columns
        dragged = {at: self.columnWidth(place) for place, at in enumerate(shown.tolist())}
        with QSignalBlocker(self):
            has_moved = model.show(contents, ordering)
        if has_moved and contents is not None:
            if is_another_sheet or self._widths is None:
                self._widths, dragged, places = Widths(contents, self.fontMetrics()), {}, (0, 0)
                self.verticalHeader().setFixedWidth(self._widths.of_labels)
                self.highlights.rows = self.highlights.columns = frozenset()
            for place, width in enumerate(self._widths.of(contents, model.columns, dragged)):
                self.setColumnWidth(place, width)
            self.updateGeometries()
            self.horizontalScrollBar().setValue(places[0])
            self.verticalScrollBar().setValue(places[1])
            if cell and not is_another_sheet:
                self._put_cursor(model.index_of(*cell))
        self._widen_for_own_values(None if is_another_sheet else before)
        self._repaint()

    def _widen_for_own_values(self, before: Contents | None) -> None:
        if self.contents is None or self._widths is None:
            return
        for column, width in self._widths.for_own_values(
            self.contents, before, self.font()
        ).items():
            if (index := self.sheet_model.index_of(0, column)).isValid():
                self.setColumnWidth(index.column(), max(width, self.columnWidth(index.column())))

    def follow(self, columns: tuple[int, ...], row: int | None) -> None:
        """Show a choice that was made elsewhere."""
        model, cell = self.sheet_model, self.current_cell
        if row is None:
            row = cell[0] if cell else int(model.rows[0]) if len(model.rows) else 0
        columns = columns or self.chosen_columns
        indexes = [index for at in columns if (index := model.index_of(row, at)).isValid()]
        if indexes and not (cell and (columns, row) == (self.chosen_columns, cell[0])):
            self._put_cursor(indexes[0])
            places, down = np.sort([each.column() for each in indexes]), indexes[0].row()
            cells, how = QItemSelection(), QItemSelectionModel.SelectionFlag.ClearAndSelect
            for run in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1):
                cells.select(model.index(down, run[0]), model.index(down, run[-1]))
            with QSignalBlocker(self):
                self.selectionModel().select(cells, how)
            self.scrollTo(self.currentIndex())
        self._repaint()

    def highlight_rows(self, rows: tuple[int, ...]) -> None:
        """Painted and not selected: thousands of separate ranges would make Qt crawl."""
        if (chosen := frozenset(rows)) != self.highlights.rows:
            self.highlights.rows = chosen
            self._repaint()

    def go_to(self, index: Index) -> None:
        """As a click would, whichever keys are held down."""
        self._put_cursor(index)
        self.scrollTo(index)
        self.chosen.emit()

    def go_to_next(self, test: Callable[[Codes], Mask], step: int = 1) -> bool:
        """To the next cell whose mark passes, or the one before. Says whether there is one."""
        model, start = self.sheet_model, self.current_cell
        found = self.contents and self.contents.next_such(
            test, start, model.rows[::step], model.columns[::step]
        )
        if found:
            self.go_to(model.index_of(*found))
        return bool(found)

    @guarded
    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self._repaint_headers()
        self.chosen.emit()

    @guarded
    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self._repaint_headers()
        self.chosen.emit()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Windows reports AltGr as both of the keys.
        is_shortcut = sum(bool(event.modifiers() & key) for key in _SHORTCUT_KEYS) == 1
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not is_shortcut:
            self.move_cursor(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1, 0)
            event.ignore()  # a dialog still gets it
        elif event.text().strip() and event.text().isprintable() and not is_shortcut:
            self.typed.emit(event.text())
        else:
            super().keyPressEvent(event)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        """A cell that was in view stays so when a remark takes some of the room."""
        cell = self.visualRect(self.currentIndex())
        super().resizeEvent(event)
        was_in_view = QRect(QPoint(), event.oldSize()).contains(cell)
        if was_in_view and cell.bottom() > event.size().height():
            self.scrollTo(self.currentIndex())

    def move_cursor(self, down: int, across: int) -> None:
        current = self.currentIndex()
        if (index := current.sibling(current.row() + down, current.column() + across)).isValid():
            self.is_moving_on = True
            self.go_to(index)
            self.is_moving_on = False

    def keyboardSearch(self, search: str) -> None:
        """Qt would format a whole column in search of the letter typed."""

    def _blocks(self) -> list[tuple[slice, slice]]:
        """The selected rows and columns; with none, the cursor's."""
        selection, at = self.selectionModel().selection(), self.currentIndex()
        ranges = map(selection.at, range(selection.count()))
        ends = [(each.top(), each.bottom(), each.left(), each.right()) for each in ranges]
        if not ends and at.isValid():
            ends = [(at.row(), at.row(), at.column(), at.column())]
        return [(slice(top, last + 1), slice(left, right + 1)) for top, last, left, right in ends]

    def _put_cursor(self, index: Index) -> None:
        how = QItemSelectionModel.SelectionFlag.ClearAndSelect
        with QSignalBlocker(self):
            self.selectionModel().setCurrentIndex(index, how)

    def _restyle(self) -> None:
        self.painter.restyle()
        self._repaint()

    def _repaint(self) -> None:
        self._repaint_headers()
        self.viewport().update()

    def _repaint_headers(self) -> None:
        self.highlights.columns = frozenset(self.chosen_columns)
        self.horizontalHeader().viewport().update()
        self.verticalHeader().viewport().update()
