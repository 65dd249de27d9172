"""A plot's axes, with real dates or plain numbers, and how the keyboard and pointer move them."""

from math import floor, isfinite, log10
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFocusEvent, QFontMetrics, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from nsom_engine.report.plot_data import tick_labels
from nsom_gui.common.faults import guarded
from nsom_gui.common.theme import theme

_NICE_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_KEY = Qt.Key
_STEPS: dict[int, tuple[int, int]] = {
    _KEY.Key_Left: (-1, 0),
    _KEY.Key_Right: (1, 0),
    _KEY.Key_Up: (0, 1),
    _KEY.Key_Down: (0, -1),
}
_ZOOMS: dict[int, int] = {_KEY.Key_Plus: 1, _KEY.Key_Equal: 1, _KEY.Key_Minus: -1, _KEY.Key_0: 0}


class Axis(pg.DateAxisItem):  # type: ignore[misc]
    def __init__(self, side: str) -> None:
        # A sheet's dates have no time zone, so the computer's must not shift them.
        super().__init__(side, utcOffset=0)
        self.shows_dates = False
        """If so, positions are seconds since 1970."""

    def linkToView(self, view: Any) -> None:
        # The date axis would limit the view to the years 1 to 9999, in seconds.
        pg.AxisItem.linkToView(self, view)

    def tickValues(self, low: float, high: float, size: float) -> Any:
        kind = pg.DateAxisItem if self.shows_dates else pg.AxisItem
        return kind.tickValues(self, low, high, size)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        span, metrics = abs(high - low), QFontMetrics(QApplication.font())
        if not (isfinite(span) and span > 0 and size > 0):
            return []
        smallest = 10.0 ** floor(log10(span / 30))
        for spacing in (step * smallest for step in _NICE_STEPS):
            room = 1.9 * metrics.height()
            if self.orientation == "bottom":
                widest = max(map(metrics.horizontalAdvance, tick_labels([low, high], spacing)))
                room = widest + 1.2 * metrics.height()
            if spacing / span * size >= room:
                break
        return [(spacing, 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> Any:
        if self.shows_dates:
            return super().tickStrings(values, scale, spacing)
        return tick_labels(values, spacing)


class TooltipKeeper(QObject):
    """Once the pointer rests, Qt would ask the scene for a tooltip, find none, and hide ours."""

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.ToolTip


class FixedViewBox(pg.ViewBox):  # type: ignore[misc]
    """pyqtgraph's own slides sideways along an axis that can be zoomed no further."""

    def scaleBy(self, s: Any = None, center: Any = None, x: Any = None, y: Any = None) -> None:
        s = (x, y) if s is None else (s[0], s[1])
        narrowest = (self.state["limits"][name][0] or 0 for name in ("xRange", "yRange"))
        factors = [
            None if factor is None else max(factor, least / (high - low))
            for factor, least, (low, high) in zip(s, narrowest, self.viewRange(), strict=True)
        ]
        super().scaleBy(factors, center)


class KeyedWidget(QWidget):
    """Its first line is tinted while it has the keyboard."""

    stepped = Signal(int, int)
    """By an arrow key: to the right, and up."""
    zoomed = Signal(int)
    """1 to zoom in, -1 to zoom out, and 0 to show all."""

    def __init__(self) -> None:
        super().__init__()
        self.is_steered = False
        """Whether the arrow keys do something here, so that a click should bring them."""

    def take_keys(self) -> None:
        if self.is_steered:
            self.setFocus(Qt.FocusReason.MouseFocusReason)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self.stepped.emit(*_STEPS[event.key()])
        elif event.key() in _ZOOMS:
            self.zoomed.emit(_ZOOMS[event.key()])
        else:
            super().keyPressEvent(event)

    @guarded
    def focusInEvent(self, event: QFocusEvent) -> None:
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.hasFocus():
            colours, height = theme().colours, self.fontMetrics().height() + 1
            with QPainter(self) as painter:
                painter.fillRect(0, 0, self.width(), height, colours.tint(colours.accent, 0.14))
