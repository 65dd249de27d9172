"""For a plot of a grid of numbers: its colours, and a frame round some of its rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyqtgraph as pg

from nsom_gui.common.theme import theme
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import NO_LINE, Style


def frame_rows(plot: Plot, rows: Iterable[int], width: int, name: str) -> None:
    ink, x = theme().colours.text, width * np.array([0, 1, 1, 0, 0]) - 0.5
    for row in rows:
        y = row + 0.5 * np.array([-1, -1, 1, 1, -1])
        plot.draw(x, y, Style(theme().colours.base, width=3.5))
        plot.draw(x, y, Style(ink, width=1.4))
        plot.legend.add(name, Style(ink, NO_LINE, "s", size=11, is_hollow=True))


def sequential_colours(light_is_low: bool = False) -> Any:
    colours = pg.colormap.get("viridis")
    return _reversed(colours) if light_is_low else colours


def diverging_colours() -> Any:
    """Red is below the mean, as a loss is in a spreadsheet."""
    return _reversed(pg.colormap.get("CET-D1"))


def _reversed(colours: Any) -> Any:
    # A copy, since pyqtgraph gives every caller the same colour map.
    return pg.ColorMap(colours.pos, colours.getColors()[::-1])
