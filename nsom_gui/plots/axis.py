"""An axis that shows real dates or plain numbers, as the sheet calls for."""

from typing import Any

import pyqtgraph as pg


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
        return self._kind.tickValues(self, low, high, size)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> Any:
        if not self.shows_dates and spacing >= 1 and max(map(abs, values), default=0) < 1e12:
            return [f"{round(value):,}" for value in values]
        return self._kind.tickStrings(self, values, scale, spacing)

    @property
    def _kind(self) -> Any:
        return pg.DateAxisItem if self.shows_dates else pg.AxisItem
