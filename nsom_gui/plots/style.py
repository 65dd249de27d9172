"""How a set of points looks, and the legend below a plot that names each."""

from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QGuiApplication, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from nsom_gui.common.plain_text import one_line
from nsom_gui.common.theme import theme

SOLID, DASHED, DOTTED, DASH_DOTTED = (
    Qt.PenStyle.SolidLine,
    Qt.PenStyle.DashLine,
    Qt.PenStyle.DotLine,
    Qt.PenStyle.DashDotLine,
)
NO_LINE = Qt.PenStyle.NoPen

# No diamond, which means a fill.
_GROUP_SYMBOLS = ("o", "s", "t1", "x", "t", "+", "p")
_MOST_LARGE_DOTS, _MOST_MIDDLING_DOTS = 400, 2000
_GAP = 14
_SAMPLE_GAP = 5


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


def group_style(place: int, points: int) -> Style:
    """Dots for one of several groups, which differ in shape too. `points` counts all groups'."""
    inks = theme().colours.series
    symbol = _GROUP_SYMBOLS[(place + place // len(inks)) % len(_GROUP_SYMBOLS)]
    size = 7 if points <= _MOST_LARGE_DOTS else 5 if points <= _MOST_MIDDLING_DOTS else 3
    return Style(inks[place % len(inks)], NO_LINE, symbol, size=size, opacity=0.8)


def hand_set_style() -> Style:
    """Solid and square, where a fill is a hollow diamond."""
    return Style(theme().colours.green, NO_LINE, "s", size=9)


def rejected_style() -> Style:
    return Style(theme().colours.text, NO_LINE, "x", size=9)


def _sharp(width: float) -> float:
    """A plot's pens count the screen's own pixels, which are half the size at 200%."""
    return width * QGuiApplication.primaryScreen().devicePixelRatio()


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._styles: dict[str, Style] = {}
        self._places: list[QRectF] = []
        self._arrange()

    @property
    def names(self) -> list[str]:
        return list(self._styles)

    def add(self, name: str, style: Style) -> None:
        """The first style given for a name stands for all."""
        self._styles.setdefault(one_line(name), style)
        self._arrange()

    def keep_only(self, names: list[str]) -> None:
        self._styles = {name: self._styles[name] for name in names}
        self._arrange()

    def clear(self) -> None:
        self._styles.clear()
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for (name, style), place in zip(self._styles.items(), self._places, strict=True):
            sample = QRectF(place.x(), place.y(), _sample_width(style), place.height())
            style.paint_sample(painter, sample)
            words = place.adjusted(sample.width() + _SAMPLE_GAP, 0, 0, 0)
            shown = self.fontMetrics().elidedText(
                name, Qt.TextElideMode.ElideMiddle, int(words.width()) + 2
            )
            painter.drawText(words.adjusted(0, 0, 3, 0), Qt.AlignmentFlag.AlignVCenter, shown)

    def _arrange(self) -> None:
        metrics, room = self.fontMetrics(), self.width()
        line_height = metrics.height() + 2
        x = y = 0
        self._places = []
        for name, style in self._styles.items():
            width = min(_sample_width(style) + _SAMPLE_GAP + metrics.horizontalAdvance(name), room)
            if x and x + width > room:
                x, y = 0, y + line_height
            self._places.append(QRectF(x, y, width, line_height))
            x += width + _GAP
        self.setFixedHeight(y + line_height)
        self.setAccessibleName("Legend: " + "; ".join(self._styles))
        self.update()


def _sample_width(style: Style) -> int:
    return 14 if style.line == NO_LINE else 26
