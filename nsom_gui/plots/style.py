"""How a set of points looks, in a plot and in its legend alike."""

from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QGuiApplication, QPainter, QPen

from nsom_gui.theme import theme

SOLID, DASHED, DOTTED, DASH_DOTTED = (
    Qt.PenStyle.SolidLine,
    Qt.PenStyle.DashLine,
    Qt.PenStyle.DotLine,
    Qt.PenStyle.DashDotLine,
)
NO_LINE = Qt.PenStyle.NoPen


@dataclass(frozen=True)
class Style:
    colour: str
    line: Qt.PenStyle = SOLID
    symbol: str | None = None
    """One of pyqtgraph's: "o", "s", "d", "t", "x", "star"..."""
    width: float = 1.6
    size: float = 7
    is_hollow: bool = False
    opacity: float = 1
    is_behind: bool = False

    @property
    def pen(self) -> QPen:
        pen: QPen = pg.mkPen(self._ink, width=_sharp(self.width), style=self.line)
        return pen

    @property
    def brush(self) -> QBrush:
        return QBrush(pg.mkColor(theme().colours.base) if self.is_hollow else self._ink)

    @property
    def outline(self) -> QPen:
        pen: QPen = pg.mkPen(
            self._ink if self.is_hollow else None, width=_sharp(min(self.size / 4, 1.5))
        )
        return pen

    @property
    def _ink(self) -> Any:
        ink = pg.mkColor(self.colour)
        ink.setAlphaF(self.opacity)
        return ink

    def paint_sample(self, painter: QPainter, area: QRectF) -> None:
        painter.save()
        painter.setPen(self.pen)
        middle = area.center()
        painter.drawLine(QPointF(area.left(), middle.y()), QPointF(area.right(), middle.y()))
        if self.symbol:
            painter.translate(middle)
            size = min(max(self.size, 6), 13)
            pg.graphicsItems.ScatterPlotItem.drawSymbol(
                painter, self.symbol, size, self.outline, self.brush
            )
        painter.restore()


def _sharp(width: float) -> float:
    """A plot's pens count the screen's own pixels, which are half the size at 200%."""
    return width * QGuiApplication.primaryScreen().devicePixelRatio()
