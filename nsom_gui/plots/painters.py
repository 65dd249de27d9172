"""Painters for a plot away from the screen. pyqtgraph's items call their methods from Python."""

import ctypes
from itertools import pairwise
from typing import Any

import numpy as np
import shiboken6
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPaintDevice, QPainter, QPainterPath, QPen

_MOST_POINTS_JOINED = 300
_FEWEST_PIXELS_ACROSS = 900


class FinePainter(QPainter):
    """A plot's pens count the screen's pixels. This keeps their weight where pixels are finer."""

    def __init__(self, device: QPaintDevice) -> None:
        super().__init__(device)
        screen = QGuiApplication.primaryScreen()
        self._finer = device.devicePixelRatioF() / screen.devicePixelRatio()

    def setPen(self, pen: Any) -> None:
        if isinstance(pen, QPen) and pen.isCosmetic():
            pen = QPen(pen)
            pen.setWidthF((pen.widthF() or 1) * self._finer)
        super().setPen(pen)

    def drawPath(self, path: QPainterPath) -> None:
        if (
            path.elementCount() <= _MOST_POINTS_JOINED
            or self.brush().style() != Qt.BrushStyle.NoBrush
        ):
            super().drawPath(path)
            return
        # Qt takes seconds over a wide line that turns back on itself a thousand times.
        lines = [
            QLineF(*ends) for part in path.toSubpathPolygons() for ends in pairwise(part.toList())
        ]
        super().drawLines(lines)


class SvgPainter(FinePainter):
    """Writes shapes in the page's coordinates and not the data's, and grids as large pictures.

    Many viewers would stretch a line's width with the data, and blur a grid. And Qt writes six
    digits, which are too few for a date.
    """

    def drawPath(self, path: QPainterPath) -> None:
        pen, placed = self.pen(), self.transform().map(path)
        pen.setCosmetic(False)
        self.save()
        self.resetTransform()
        self.setPen(pen)
        QPainter.drawPath(self, placed)
        self.restore()

    def drawLine(self, *ends: Any) -> None:
        self.drawLines([QLineF(*ends)])

    def drawLines(self, lines: Any, count: int | None = None) -> None:
        path = QPainterPath()
        for line in _listed(QLineF, lines, count):
            path.moveTo(line.p1())
            path.lineTo(line.p2())
        self.drawPath(path)

    def drawRects(self, boxes: Any, count: int | None = None) -> None:
        path = QPainterPath()
        for box in _listed(QRectF, boxes, count):
            path.addRect(box)
        self.drawPath(path)

    def drawImage(self, area: QRectF, image: QImage) -> None:  # type: ignore[override]
        sides = image.width(), image.height()
        across, down = (side * max(_FEWEST_PIXELS_ACROSS // side, 1) for side in sides)
        super().drawImage(area, image.scaled(across, down))


def _listed(kind: type, shapes: Any, count: int | None) -> list[Any]:
    """With a `count`, `shapes` is the first of an array in memory. Each is four numbers."""
    if not count:
        return shapes if count is None else []
    memory = ctypes.string_at(shiboken6.getCppPointer(shapes)[0], 32 * count)
    return [kind(*each) for each in np.frombuffer(memory).reshape(-1, 4).tolist()]
