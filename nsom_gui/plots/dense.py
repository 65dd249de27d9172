"""Draws tens of thousands of points fast enough to follow the cursor."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from nsom_engine.support.arrays import Floats
from nsom_gui.common.faults import guarded

_STRIPS = 700
_LEVELS = 250


def outline(x: Floats, y: Floats, left: float, right: float) -> tuple[Floats, Floats]:
    """The part of a line from `left` to `right`, as the extremes of each narrow strip.

    `x` is in order. No peak is lost, and a strip with nothing in it still breaks the line.
    """
    first, last = max(int(np.searchsorted(x, left)) - 1, 0), int(np.searchsorted(x, right)) + 1
    x, y = x[first:last], y[first:last]
    if len(x) <= 2 * _STRIPS:
        return x, y
    starts = np.linspace(0, len(x), _STRIPS, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    across = np.repeat(x[starts], 2)
    across[-1] = x[-1]
    return across, extremes.ravel()


class LongLine(pg.PlotCurveItem):  # type: ignore[misc]
    """Shows more of its detail as the view narrows."""

    def __init__(self, x: Floats, y: Floats, pen: QPen) -> None:
        super().__init__(*outline(x, y, -np.inf, np.inf), pen=pen, connect="finite")
        self._whole = x, y

    def viewRangeChanged(self) -> None:
        left, right = self.getViewBox().viewRange()[0]
        self.setData(*outline(*self._whole, left, right), connect="finite")


class VerticalLines(pg.PlotCurveItem):  # type: ignore[misc]
    """A line from `lower` to `upper` at each `x`, which is in order. Crowded ones are merged."""

    def __init__(self, x: Floats, lower: Floats, upper: Floats, pen: QPen) -> None:
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        super().__init__(pen=pen)
        self.x_places, self.lower, self.upper = x, lower, upper
        self._show(x[0], x[-1])

    def viewRangeChanged(self) -> None:
        self._show(*self.getViewBox().viewRange()[0])

    def _show(self, left: float, right: float) -> None:
        seen = (self.x_places >= left) & (self.x_places <= right)
        x, lower, upper = self.x_places[seen], self.lower[seen], self.upper[seen]
        if len(x) > _STRIPS and right > left:
            strips = np.floor((x - left) / (right - left) * _STRIPS)
            starts = np.unique(strips, return_index=True)[1]
            x = x[starts]
            lower, upper = np.fmin.reduceat(lower, starts), np.fmax.reduceat(upper, starts)
        self.setData(np.repeat(x, 2), np.column_stack([lower, upper]).ravel(), connect="pairs")


class PointCloud(pg.GraphicsObject):  # type: ignore[misc]
    """Plain dots, of which only one is drawn where several would cover each other."""

    def __init__(self, x: Floats, y: Floats, pen: QPen) -> None:
        super().__init__()
        self._x, self._y, self._pen = x, y, pen
        self._bounds = QRectF(x.min(), y.min(), np.ptp(x) or 1, np.ptp(y) or 1)

    def boundingRect(self) -> QRectF:
        # The dots at the edges reach a little beyond their centres.
        across, up = self._bounds.width(), self._bounds.height()
        return self._bounds.adjusted(-across, -up, across, up)

    @guarded
    def paint(self, painter: QPainter, *_: Any) -> None:
        (left, right), (bottom, top) = self.getViewBox().viewRange()
        across, up = (self._x - left) / (right - left), (self._y - bottom) / (top - bottom)
        seen = np.flatnonzero((across >= 0) & (across <= 1) & (up >= 0) & (up <= 1))
        spots = np.round(across[seen] * _STRIPS) * (_LEVELS + 1) + np.round(up[seen] * _LEVELS)
        kept = seen[np.unique(spots, return_index=True)[1]]
        # Under the plot's own transform, Qt stretches each dot into a dash.
        place = painter.transform()
        x, y = self._x[kept] * place.m11() + place.dx(), self._y[kept] * place.m22() + place.dy()
        painter.resetTransform()
        painter.setPen(self._pen)
        painter.drawPointsNp(x, y)  # type: ignore[arg-type]
