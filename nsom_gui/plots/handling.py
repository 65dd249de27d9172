"""How a plot answers the keyboard, the wheel and the resting pointer."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nsom_gui.common.faults import guarded
from nsom_gui.common.theme import theme

_KEY = Qt.Key
_STEPS: dict[int, tuple[int, int]] = {
    _KEY.Key_Left: (-1, 0),
    _KEY.Key_Right: (1, 0),
    _KEY.Key_Up: (0, 1),
    _KEY.Key_Down: (0, -1),
}
_ZOOMS: dict[int, int] = {_KEY.Key_Plus: 1, _KEY.Key_Equal: 1, _KEY.Key_Minus: -1, _KEY.Key_0: 0}


class TooltipKeeper(QObject):
    """Once the pointer rests, Qt would ask the scene for a tooltip, find none, and hide ours."""

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.ToolTip


class SteadyView(pg.ViewBox):  # type: ignore[misc]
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
