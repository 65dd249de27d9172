"""A read-only table of figures that sorts by any column, with a title above it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView, QWidget

from nsom_engine.support.wording import shortened
from nsom_gui.common.faults import guarded
from nsom_gui.common.plain_text import as_tooltip
from nsom_gui.common.widgets import ElidedLabel, column, emphasised, with_look

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()

_ROLE = Qt.ItemDataRole
_ROWS_MEASURED = 100
_LONGEST_UNBROKEN = 8
_PADDING, _LEAST_PADDING = 22, 12


@dataclass(frozen=True)
class Figures:
    """One column of the table."""

    caption: str
    tip: str
    values: NDArray[Any]
    write: Callable[[int], str]
    """The text for a position in `values`."""

    @classmethod
    def of(cls, caption: str, tip: str, values: Sequence[Any], form: str = "") -> "Figures":
        return cls(caption, tip, np.array(values), lambda at: format(values[at], form))

    def heading(self, is_narrow: bool) -> str:
        """A narrow one has its first word on a line of its own, if that is worth a line."""
        first = self.caption.partition("\n")[0]
        is_long = is_narrow and len(first) > _LONGEST_UNBROKEN and " " in first
        return self.caption.replace(" ", "\n", 1) if is_long else self.caption

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        is_text = self.values.dtype.kind in "OU"
        side = Qt.AlignmentFlag.AlignLeft if is_text else Qt.AlignmentFlag.AlignRight
        return side | Qt.AlignmentFlag.AlignVCenter


class _Model(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.columns: Sequence[Figures] = ()
        self.order: list[int] = []
        self.is_narrow = False
        self._arrows: dict[int, str] = {}

    def show(self, columns: Sequence[Figures], by: int, order: Qt.SortOrder) -> None:
        self.beginResetModel()
        self.columns, self.order = columns, list(range(len(columns[0].values)))
        self._arrows = {by: "▾" if order == Qt.SortOrder.DescendingOrder else "▴"}
        if 0 <= by < len(columns):
            values = columns[by].values
            self.order = np.argsort(values, kind="stable").tolist()
            if order == Qt.SortOrder.DescendingOrder:
                self.order.reverse()
                # NaN, which is unequal to itself, stays at the bottom.
                self.order.sort(key=lambda at: values[at] != values[at])
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    @guarded
    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        figures = self.columns[index.column()]
        if role == _ROLE.DisplayRole:
            return shortened(figures.write(self.order[index.row()]), 200)
        return figures.alignment if role == _ROLE.TextAlignmentRole else None

    @guarded
    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        figures = self.columns[section]
        by_role: dict[int, Any] = {
            _ROLE.DisplayRole: figures.heading(self.is_narrow) + self._arrows.get(section, ""),
            _ROLE.ToolTipRole: as_tooltip(figures.tip),
            _ROLE.TextAlignmentRole: figures.alignment,
        }
        return by_role.get(role)


class FigureTable(QWidget):
    chosen = Signal(int)
    """The user chose a row, given by its position before sorting."""

    def __init__(self) -> None:
        super().__init__()
        self.title = emphasised(ElidedLabel())
        self.view = view = with_look(QTableView(), "figures")
        self._model = _Model(self)
        view.setModel(self._model)
        view.setFrameShape(QFrame.Shape.NoFrame)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        view.setTabKeyNavigation(False)
        view.setAlternatingRowColors(True)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = view.horizontalHeader()
        # Qt's arrow would need room in every heading, so the model marks the one in use.
        header.setSectionsClickable(True)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        # Not the current row, which Qt moves to the first when the table merely gets the focus.
        view.selectionModel().selectionChanged.connect(self._on_row)
        self._text_widths: list[int] = []
        self._current: int | None = None
        self._others: frozenset[int] = frozenset()
        self.setLayout(column(self.title, view, spacing=4))

    @property
    def order(self) -> list[int]:
        """The rows' positions before sorting, in the order shown."""
        return self._model.order

    def show_figures(self, title: str, explanation: str, columns: Sequence[Figures]) -> None:
        self.title.say(title, explanation)
        self.view.setAccessibleName(title)
        self._model.columns = columns
        self._sort()
        self._text_widths = [self._text_width(each) for each in columns]
        self._fit_columns()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()

    def _text_width(self, figures: Figures) -> int:
        rows = range(min(len(figures.values), _ROWS_MEASURED))
        return self._widest(shortened(figures.write(row), 24) for row in rows)

    def _widest(self, texts: Iterable[str]) -> int:
        return max(map(self.fontMetrics().horizontalAdvance, texts), default=0)

    def _fit_columns(self) -> None:
        """Before the table scrolls sideways, its headings wrap and its columns close up."""
        if not (count := len(self._text_widths)):
            return
        room = self.width() - self.view.verticalScrollBar().sizeHint().width()
        for is_narrow in (False, True):
            headings = (each.heading(is_narrow).splitlines() for each in self._model.columns)
            widths = list(map(max, map(self._widest, headings), self._text_widths))
            if (spare := (room - sum(widths)) // count) >= _LEAST_PADDING:
                break
        self._model.is_narrow = is_narrow
        self._model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, count - 1)
        for at, width in enumerate(widths):
            self.view.setColumnWidth(at, width + min(max(spare, _LEAST_PADDING), _PADDING))

    def choose(self, position: int | None, others: Collection[int] = ()) -> None:
        self._current, self._others = position, frozenset(others)
        with QSignalBlocker(self):
            if position is None or position not in self._model.order:
                self.view.clearSelection()
            else:
                self.view.selectRow(self._model.order.index(position))
            self._mark_others()

    def follow(self, listed: Sequence[int], chosen: Sequence[int]) -> None:
        """Marks the `chosen` among the things `listed`, of which there is one for each row."""
        places = {each: place for place, each in enumerate(listed)}
        found = [places[each] for each in chosen if each in places]
        self.choose(found[0] if found else None, found)

    def _mark_others(self) -> None:
        runs, index, place = QItemSelection(), self._model.index, 0
        for is_chosen, run in groupby(self._model.order, self._others.__contains__):
            first, place = place, place + len(list(run))
            if is_chosen:
                runs.select(index(first, 0), index(place - 1, len(self._model.columns) - 1))
        self.view.selectionModel().select(runs, QItemSelectionModel.SelectionFlag.Select)

    def _sort(self) -> None:
        header = self.view.horizontalHeader()
        by, order = header.sortIndicatorSection(), header.sortIndicatorOrder()
        self._model.show(self._model.columns, by, order)
        self.choose(self._current, self._others)
        self.view.scrollToTop()

    def _on_row(self) -> None:
        current = self.view.currentIndex()
        if self.view.selectionModel().isSelected(current) and not self.signalsBlocked():
            self._current = self._model.order[current.row()]
            self.chosen.emit(self._current)
