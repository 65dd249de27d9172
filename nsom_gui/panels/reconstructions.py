"""What the two maps make of a series, laid over its own curve."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from nsom_engine.results.reconstructing import reconstruct_column
from nsom_engine.support.arrays import Floats
from nsom_gui.common.theme import theme
from nsom_gui.common.words import map_names
from nsom_gui.model.document import Document
from nsom_gui.panels.traces import Trace
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import DASH_DOTTED, DOTTED, NO_LINE, SOLID, Style


def draw_reconstructions(
    plot: Plot,
    document: Document,
    column: int,
    trace: Trace,
    wanted: Collection[str],
    as_viewed: Callable[[Floats], Floats],
) -> Iterator[Floats]:
    """Yields the heights of each curve that it draws."""
    evidence, colours, is_joined = document.evidence, theme().colours, document.survey.is_panel
    if evidence is None or not wanted:
        return
    if (made := reconstruct_column(evidence, column, len(document.sheet.frame))) is None:
        return
    alive = np.isfinite(trace.values)
    weights = made.l_weight[trace.rows[trace.is_filled if trace.is_filled.any() else alive]]
    share = float(np.nanmean(weights)) if np.isfinite(weights).any() else 0.5
    by_series, by_dates = map(str.capitalize, map_names(document.survey))
    for key, name, style in (
        (
            "l_som",
            f"{by_series}, {share:.0%} of the two",
            Style(colours.purple, DASH_DOTTED, "s"),
        ),
        (
            "x_som",
            f"{by_dates}, {1 - share:.0%} of the two",
            Style(colours.green, DOTTED, "t1"),
        ),
        ("nested", "Both blended", Style(colours.text, SOLID, "x")),
    ):
        if key in wanted:
            estimates = np.where(alive, getattr(made, key)[trace.rows], np.nan)
            heights = as_viewed(estimates)
            style = replace(style, symbol=None) if is_joined else replace(style, line=NO_LINE)
            width = 1 if key == "nested" else 1.5
            style = replace(style, width=width, size=5, is_behind=True)
            plot.draw(trace.x, heights, style, name)
            yield heights
