"""How a cell that is not simply a reported value is marked: by shape as well as by colour."""

from enum import IntEnum

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from nsom_engine.data.status import Status
from nsom_engine.support.arrays import Codes, Mask
from nsom_gui.common.theme import Colours

_CORNER, _CROSS, _UNDERLINE = 7, 4, 3


class Mark(IntEnum):
    NONE = 0
    MISSING = 1
    FILLED = 2
    LATE = 3
    OUT_OF_DATE = 4
    BLANK = 5
    STRAY = 6
    BY_HAND = 7
    REJECTED = 8
    EARLIER = 9
    FORMULA = 10

    @property
    def shows_a_fill(self) -> bool:
        return self in (Mark.FILLED, Mark.LATE, Mark.OUT_OF_DATE)


CAPTIONS = {
    Mark.MISSING: "Missing",
    Mark.FILLED: "Filled",
    Mark.LATE: "Assumed late",
    Mark.BY_HAND: "Set by hand",
    Mark.REJECTED: "Rejected",
    Mark.OUT_OF_DATE: "Out of date",
    Mark.EARLIER: "Earlier fill",
    Mark.FORMULA: "Formula",
    Mark.BLANK: "Left blank",
    Mark.STRAY: "Stray text",
}


def is_gap(marks: Codes) -> Mask:
    """A cell that is or was to be filled."""
    return np.isin(marks, (Mark.NONE, Mark.BLANK, Mark.STRAY, Mark.FORMULA), invert=True)


def marks_by_status(is_filled: bool) -> Codes:
    """A table to index with `Status` codes. Before a run, the cells to fill are only missing."""
    table = np.full(max(Status) + 1, Mark.NONE, dtype=np.uint8)
    for status in Status:
        if status.is_filled:
            table[status] = Mark.FILLED if is_filled else Mark.MISSING
        elif status.is_blank:
            table[status] = Mark.BLANK
    table[Status.BLANK_STRAY_TEXT] = Mark.STRAY
    table[Status.BLANK_FORMULA] = Mark.FORMULA
    table[[Status.BLANK_EARLIER_FILL, Status.BLANK_EARLIER_BY_HAND]] = Mark.EARLIER
    table[Status.FILLED_BY_HAND], table[Status.BLANK_REJECTED] = Mark.BY_HAND, Mark.REJECTED
    if is_filled:
        table[Status.FILLED_LATE] = Mark.LATE
    return table


class MarkPainter:
    """Holds its pens and brushes ready, since one repaint marks hundreds of cells."""

    def __init__(self, colours: Colours) -> None:
        self._grounds = {
            Mark.NONE: QColor(colours.base),
            Mark.MISSING: colours.tint(colours.red, 0.10),
            Mark.FILLED: colours.tint(colours.orange, 0.24),
            Mark.LATE: colours.tint(colours.purple, 0.22),
            Mark.OUT_OF_DATE: colours.tint(colours.muted, 0.14),
            Mark.BLANK: QColor(colours.base),
            Mark.STRAY: colours.tint(colours.red, 0.16),
            Mark.BY_HAND: colours.tint(colours.green, 0.2),
            Mark.REJECTED: colours.tint(colours.muted, 0.1),
            Mark.EARLIER: colours.tint(colours.sky, 0.2),
            Mark.FORMULA: colours.tint(colours.blue, 0.1),
        }
        self._frames = {
            Mark.MISSING: QPen(colours.tint(colours.red, 0.85), 1, Qt.PenStyle.DashLine),
            Mark.STRAY: QPen(QColor(colours.red), 1),
            Mark.FORMULA: QPen(QColor(colours.blue), 1, Qt.PenStyle.DotLine),
        }
        self._hand, self._cross = QColor(colours.green), QPen(QColor(colours.muted), 1.4)
        self._underline = QColor(colours.blue)
        self._ink = QColor(colours.text)
        self._hatching = QBrush(colours.tint(colours.muted, 0.45), Qt.BrushStyle.BDiagPattern)
        self._corners = {
            Mark.FILLED: QColor(colours.orange),
            Mark.LATE: QColor(colours.purple),
            Mark.OUT_OF_DATE: QColor(colours.muted),
        }

    def paint(self, painter: QPainter, area: QRect, mark: Mark, heat: QColor | None = None) -> None:
        """On a heat map's colour, the shapes are drawn in the text's ink."""
        painter.fillRect(area, self._grounds[mark] if heat is None else heat)
        if mark == Mark.BY_HAND:
            bar = QRect(area.left(), area.top(), _CROSS, area.height())
            painter.fillRect(bar, self._hand if heat is None else self._ink)
        elif mark == Mark.EARLIER:
            bar = area.adjusted(0, area.height() - _UNDERLINE, 0, 0)
            painter.fillRect(bar, self._underline if heat is None else self._ink)
        elif mark == Mark.REJECTED:
            painter.setPen(self._cross)
            for arm in (QPoint(_CROSS, _CROSS), QPoint(_CROSS, -_CROSS)):
                painter.drawLine(area.center() - arm, area.center() + arm)
        elif mark == Mark.BLANK:
            painter.fillRect(area, self._hatching)
        elif mark in self._frames:
            painter.setPen(self._frames[mark])
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(area.adjusted(1, 1, -2, -2))
        elif mark in self._corners:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._corners[mark] if heat is None else self._ink)
            self._paint_corner(painter, area.topLeft(), _CORNER)
            if mark == Mark.LATE:
                self._paint_corner(painter, area.bottomLeft() + QPoint(0, 1), -_CORNER)

    def _paint_corner(self, painter: QPainter, at: QPoint, down: int) -> None:
        painter.drawPolygon([at, at + QPoint(_CORNER, 0), at + QPoint(0, down)])
