"""Plots of a grid of numbers, such as a correlation matrix."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from nsom_engine.report.plot_data import average_correlation
from nsom_engine.support.arrays import Floats
from nsom_engine.support.wording import shortened
from nsom_gui.common.theme import theme
from nsom_gui.plots.plot import Plot, thinned
from nsom_gui.plots.style import NO_LINE, Style

_MOST_NAMED, _MOST_MARKED = 12, 8
_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_MOST_WITH_FIGURES = 8
_SHARE_FOR_MATRIX = 0.6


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


def draw_correlations(
    plot: Plot, title: str, explanation: str, matrix: Floats, names: Sequence[str]
) -> None:
    count = len(names)
    explanation += " A pair with too few dates in common is left clear."
    plot.begin(title, "The same series, in the sheet’s order", "", explanation)
    plot.draw_grid(matrix[::-1], diverging_colours(), "Correlation", (-1, 1))
    named = range(0, count, ceil(count / _MOST_NAMED))
    plot.name_rows([shortened(names[at], 18) for at in named], [count - 1 - at for at in named])
    is_small = count <= _MOST_WITH_FIGURES
    step = next(each for each in _STEPS if count <= 8 * each or each == _STEPS[-1])
    numbers = range(step, count + 1, step)
    plot.name_ticks("bottom", numbers, [each - 1 for each in numbers])
    sample = thinned(matrix)
    plot.remark(average_correlation(sample, len(sample) < count))
    if is_small:
        room = int(_SHARE_FOR_MATRIX * plot.width() / count)
        elide, side = plot.fontMetrics().elidedText, Qt.TextElideMode.ElideRight
        plot.name_ticks("bottom", [elide(shortened(name), side, room) for name in names])
        for down, across in np.argwhere(np.isfinite(matrix)).tolist():
            ink = "white" if abs(matrix[down, across]) > 0.75 else "black"
            plot.write(across, count - 1 - down, f"{matrix[down, across]:z.2f}", (0.5, 0.5), ink)

    def describe(x: float, y: float) -> str:
        down, across = np.clip(np.round([count - 1 - y, x]), 0, count - 1).astype(int)
        value = matrix[down, across]
        figure = f"{value:z.2f}" if np.isfinite(value) else "too few dates in common"
        return f"{shortened(names[down])} and {shortened(names[across])}: {figure}"

    plot.describe = describe


def mark_series(plot: Plot, places: Sequence[int], count: int) -> None:
    """Frames the rows of the chosen series, and the cell of a chosen pair."""
    with plot.marking():
        frame_rows(plot, [count - 1 - at for at in places[:_MOST_MARKED]], count, "Selected series")
        if len(places) == 2:
            plot.outline_cell(count - 1 - places[0], places[1], theme().colours.text)
