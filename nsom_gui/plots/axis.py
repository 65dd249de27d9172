"""An axis that shows real dates or plain numbers, and never more labels than fit."""

from math import floor, isfinite, log10
from typing import Any

import pyqtgraph as pg
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

_NICE_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_MOST_DECIMALS = 7
_LARGEST_WRITTEN_OUT = 1e12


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
                widest = max(map(metrics.horizontalAdvance, _labels([low, high], spacing)))
                room = widest + 1.2 * metrics.height()
            if spacing / span * size >= room:
                break
        return [(spacing, 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> Any:
        if self.shows_dates:
            return super().tickStrings(values, scale, spacing)
        return _labels(values, spacing)


def _labels(values: list[float], spacing: float) -> list[str]:
    decimals = max(0, -floor(log10(spacing) + 1e-9))
    if decimals > _MOST_DECIMALS or max(map(abs, values), default=0) >= _LARGEST_WRITTEN_OUT:
        return [f"{value:.4g}" for value in values]
    return [f"{value:z,.{decimals}f}" for value in values]
