"""A cell's value and interval, against the spread of what its column reported."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nsom_engine.support.arrays import Floats
from nsom_gui.common.faults import guarded
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import with_tip
from nsom_gui.plots.plot import span_of
from nsom_gui.plots.style import Style

_BINS, _BARS_HEIGHT, _TRACK_HEIGHT, _INSET = 32, 22, 14, 7
_TAIL = 0.01


class Strip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_BARS_HEIGHT + _TRACK_HEIGHT + self.fontMetrics().height())
        self.setAccessibleName("The value among the column’s reported values")
        with_tip(self, "The grey bars show how the reported values around this cell are spread.")
        self.ends = 0.0, 1.0
        self.captions = "", ""
        self.interval: tuple[float, float] | None = None
        self.marks: list[tuple[float, Style]] = []
        self._heights: Floats = np.zeros(_BINS)

    def show_values(
        self,
        reported: Floats,
        interval: tuple[float, float] | None,
        marks: list[tuple[float, Style]],
    ) -> None:
        usual = np.quantile(reported, [_TAIL, 1 - _TAIL], method="nearest") if reported.size else ()
        self.ends = span_of(np.array([*usual, *(interval or ()), *(at for at, _ in marks)]))
        bins = np.floor(self._share(reported) * (_BINS - 1e-9))
        counts = np.bincount(bins[(bins >= 0) & (bins < _BINS)].astype(int), minlength=_BINS)
        self._heights = counts / max(counts.max(), 1)
        self.interval, self.marks = interval, marks
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours, room = theme().colours, self.width() - 2 * _INSET
        middle = _BARS_HEIGHT + _TRACK_HEIGHT / 2 + 1

        def across(value: float) -> float:
            return _INSET + room * float(self._share(np.array(value)))

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for at, height in enumerate(_BARS_HEIGHT * self._heights):
                bar = QRectF(
                    _INSET + at * room / _BINS, _BARS_HEIGHT - height, room / _BINS - 1, height
                )
                painter.fillRect(bar, colours.tint(colours.muted, 0.35))
            painter.fillRect(QRectF(_INSET, middle - 0.5, room, 1), QColor(colours.line))
            if self.interval is not None:
                left, right = map(across, self.interval)
                band = QRectF(left, middle - 4, max(right - left, 1), 8)
                painter.fillRect(band, colours.tint(colours.orange, 0.5))
            for value, style in self.marks:
                centre = QPointF(across(value), middle)
                style.paint_sample(painter, QRectF(centre, centre))
            painter.setPen(QColor(colours.muted))
            sides = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight
            area = self.rect().adjusted(_INSET, 0, -_INSET, 0)
            for side, caption in zip(sides, self.captions, strict=True):
                painter.drawText(area, side | Qt.AlignmentFlag.AlignBottom, caption)

    def _share(self, values: Floats) -> Floats:
        low, high = self.ends
        with np.errstate(all="ignore"):
            return np.nan_to_num((values - low) / (high - low))
