"""Paints and measures the sheet's cells and headers, with one call into Python for each."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QHeaderView,
    QStyle,
    QStyleOptionViewItem,
    QTableView,
)

from nsom_engine.settings import NUMERIC_ROLES, Quantity
from nsom_engine.support.arrays import Integers
from nsom_engine.support.wording import shortened
from nsom_gui.common.faults import guarded
from nsom_gui.common.tables import Index
from nsom_gui.common.theme import Colours, theme
from nsom_gui.document.contents import Contents
from nsom_gui.document.marks import Mark, MarkPainter
from nsom_gui.sheet.model import SheetModel

_STEPS, _STRONGEST, _SAMPLED = 12, 0.6, 2000


def heat_colours(colours: Colours) -> list[QColor]:
    """From the lowest to the highest."""
    return [
        colours.tint(colours.red if step < 0 else colours.blue, _STRONGEST * abs(step) / _STEPS)
        for step in range(-_STEPS, _STEPS + 1)
    ]


class Heat:
    """Each column has its own scale, about zero for returns and about its median otherwise."""

    def __init__(self, contents: Contents, colours: Colours) -> None:
        self.contents, self._colours = contents, heat_colours(colours)
        self._levels: dict[int, np.ndarray | None] = {}

    def colour(self, row: int, column: int) -> QColor | None:
        if column not in self._levels:
            self._levels[column] = self._find_levels(column)
        levels = self._levels[column]
        return None if levels is None or math.isnan(at := levels[row]) else self._colours[int(at)]

    def _find_levels(self, column: int) -> np.ndarray | None:
        contents = self.contents
        if contents.role(column) not in NUMERIC_ROLES:
            return None
        numbers = contents.numbers(column)
        if not (known := numbers[np.isfinite(numbers)]).size:
            return None
        known = known[:: 1 + len(known) // _SAMPLED]
        quantity = contents.survey.quantities[contents.added.get(column, column)]
        centre = 0 if quantity == Quantity.RETURN else np.median(known)
        distances = np.abs(known - centre)
        reach = np.quantile(distances, 0.95) or distances.max() or 1
        shares = np.clip(numbers - centre, -reach, reach) / reach
        levels: np.ndarray = np.rint(_STEPS * (1 + shares)).astype(np.float16)
        return levels


PADDING = 6
_LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
_RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
_SELECTED = QStyle.StateFlag.State_Selected
_END = Qt.TextElideMode.ElideRight
# Funds of one family differ at the end of their names.
_MIDDLE = Qt.TextElideMode.ElideMiddle
_MOST_LETTERS = 300


def _write(
    painter: QPainter, area: QRect, text: str, alignment: int, cut: Qt.TextElideMode = _END
) -> None:
    room = area.adjusted(PADDING, 0, -PADDING, 0)
    text = shortened(text, _MOST_LETTERS)
    shown = painter.fontMetrics().elidedText(text, cut, room.width() + 2)
    painter.drawText(room, alignment | int(Qt.TextFlag.TextDontClip), shown)


@dataclass
class Highlights:
    """Chosen rows and columns, as positions in the contents."""

    rows: frozenset[int] = frozenset()
    columns: frozenset[int] = frozenset()


class CellPainter(QAbstractItemDelegate):
    def __init__(self, view: QTableView, model: SheetModel, highlights: Highlights) -> None:
        super().__init__(view)
        self._view, self._model, self._highlights = view, model, highlights
        self.shows_heat = False
        self.restyle()

    def restyle(self) -> None:
        colours = theme().colours
        self._marks = MarkPainter(colours)
        self._heat: Heat | None = None
        self._ink, self._muted = QColor(colours.text), QColor(colours.muted)
        self._wash = QColor(colours.accent)
        self._wash.setAlphaF(0.16)
        self._cursor = QPen(QColor(colours.accent), 2, j=Qt.PenJoinStyle.MiterJoin)
        self._fonts = {mark: QFont(self._view.font()) for mark in Mark}
        for mark, font in self._fonts.items():
            font.setItalic(mark.shows_a_fill)
            font.setBold(mark == Mark.BY_HAND)
            font.setStrikeOut(mark == Mark.OUT_OF_DATE)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        text = index.data() or ""
        return option.fontMetrics.size(0, shortened(text, 80)) + QSize(2 * PADDING + 2, 0)

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (contents := self._model.contents) is None:
            return
        (row, column), area = self._model.cell(index), option.rect
        mark, is_selected = contents.mark(row, column), option.state & _SELECTED
        # The view has already painted a selected cell in solid colour.
        heat = self._heat_of(contents, row, column) if self.shows_heat else None
        if mark or is_selected or heat is not None:
            self._marks.paint(painter, area, mark, heat)
        is_current = index == self._view.currentIndex()
        if (is_selected or row in self._highlights.rows) and not is_current:
            painter.fillRect(area, self._wash)
        if text := contents.text(row, column):
            role = contents.role(column)
            is_faint = mark == Mark.OUT_OF_DATE or role == "ignored"
            painter.setFont(self._fonts[mark])
            painter.setPen(self._muted if is_faint else self._ink)
            _write(painter, area, text, _RIGHT if role in NUMERIC_ROLES else _LEFT)
        if is_current:
            painter.setPen(self._cursor)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(area.adjusted(1, 1, -1, -1))

    def _heat_of(self, contents: Contents, row: int, column: int) -> QColor | None:
        if self._heat is None or self._heat.contents is not contents:
            self._heat = Heat(contents, theme().colours)
        return self._heat.colour(row, column)


class Header(QHeaderView):
    """Qt's own painting asks whether each whole column is selected, which takes a second."""

    def __init__(
        self,
        orientation: Qt.Orientation,
        view: QTableView,
        model: SheetModel,
        highlights: Highlights,
    ) -> None:
        super().__init__(orientation, view)
        self._view, self._model, self._highlights = view, model, highlights
        self._is_across = orientation == Qt.Orientation.Horizontal
        self.setSectionsClickable(True)
        self.setHighlightSections(False)
        self.setResizeContentsPrecision(0)

    def sizeHint(self) -> QSize:
        return QSize(self.minimumWidth(), 2 * self.fontMetrics().height() + 6)

    @guarded
    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        if (contents := self._model.contents) is None:
            return
        colours, current = theme().colours, self._view.currentIndex()
        is_current = section == (current.column() if self._is_across else current.row())
        model, chosen = self._model, self._highlights
        section = int((model.columns if self._is_across else model.rows)[section])
        is_current |= section in (chosen.columns if self._is_across else chosen.rows)
        painter.fillRect(area, colours.tint(colours.accent, 0.16) if is_current else colours.window)
        painter.setPen(colours.line)
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        painter.drawLine(area.topRight(), area.bottomRight())
        font = self._view.font()
        painter.setFont(font)
        painter.setPen(colours.text)
        if not self._is_across:
            _write(painter, area, contents.sheet.row_label(section), _RIGHT)
            return
        alignment = _RIGHT if contents.role(section) in NUMERIC_ROLES else _LEFT
        half = area.height() // 2
        _write(painter, area.adjusted(0, 3, 0, -half), contents.name(section), alignment, _MIDDLE)
        font.setPointSizeF(0.88 * font.pointSizeF())
        painter.setFont(font)
        painter.setPen(colours.muted)
        kind, sort = contents.kind(section), model.ordering.rows_by
        if sort is not None and sort.column == section:
            kind = f"{'▼' if sort.is_descending else '▲'} {kind}"
        _write(painter, area.adjusted(0, half, 0, -3), kind, alignment)


_MOST_CELLS_MEASURED = 1500
_MOST_ROWS_SEARCHED = 300
_NARROWEST, _WIDEST = 8, 21


class Widths:
    """They stay with their columns when those are sorted or hidden."""

    def __init__(self, contents: Contents, metrics: QFontMetrics) -> None:
        self._metrics, self._digit = metrics, metrics.horizontalAdvance("0")
        height, width = contents.sheet.frame.shape
        rows = np.unique(np.linspace(0, height - 1, min(height, _MOST_ROWS_SEARCHED)).astype(int))
        some_rows = [*rows[:: max(len(rows) // 8, 1)].tolist(), *rows[-1:].tolist()]
        self.of_labels = self._fitted(["", *map(contents.sheet.row_label, some_rows)], 3)
        largest = np.nan_to_num(np.abs(contents.survey.values[rows])).argmax(axis=0)
        stray = np.asarray(contents.sheet.locked.any(axis=0))
        some_rows = some_rows[: _MOST_CELLS_MEASURED // max(width, 1)]
        self._widths: dict[int, int] = {}
        for column in range(width):
            measured = [*some_rows, int(rows[largest[column]])]
            if stray[column]:
                measured.append(int(contents.sheet.locked[:, column].argmax()))
            cells = measured if column < _MOST_CELLS_MEASURED else []
            texts = [contents.name(column), *(contents.text(row, column) for row in cells)]
            self._widths[column] = self._fitted(texts, _NARROWEST)

    def of(self, contents: Contents, columns: Integers, dragged: dict[int, int]) -> list[int]:
        """`dragged` are the widths that columns last had in the view."""
        widths = self._widths
        widths.update(dragged)
        for column, reporter in contents.added.items():
            heading = self._metrics.horizontalAdvance(shortened(contents.name(column), 30))
            widths[column] = max(widths[reporter], heading + 3 * PADDING)
        return [widths[column] for column in columns.tolist()]

    def for_own_values(
        self, contents: Contents, before: Contents | None, font: QFont
    ) -> dict[int, int]:
        """By column, what its new values set by hand need: they are bold, and keep every digit."""
        earlier, needed = before.own if before else {}, dict[int, int]()
        if contents.own is earlier:
            return needed
        bold = QFont(font)
        bold.setBold(True)
        metrics = QFontMetrics(bold)
        new = (cell for cell, own in contents.own.items() if own != earlier.get(cell))
        for row, column in islice(new, _MOST_ROWS_SEARCHED):
            width = metrics.horizontalAdvance(shortened(contents.text(row, column), 80))
            width = min(width, _WIDEST * self._digit) + 2 * PADDING
            needed[column] = max(needed.get(column, 0), width)
        return needed

    def _fitted(self, texts: list[str], narrowest: int) -> int:
        digit = self._digit
        widest = max(self._metrics.horizontalAdvance(shortened(text, 80)) for text in texts)
        return min(max(widest + digit, narrowest * digit), _WIDEST * digit) + 2 * PADDING
