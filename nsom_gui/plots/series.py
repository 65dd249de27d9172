"""A series over time: reported values solid, and fills marked."""

from dataclasses import replace

import numpy as np

from nsom_engine.support.arrays import Floats, Mask
from nsom_gui.common.theme import theme
from nsom_gui.plots.dense import Uprights
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import DASHED, NO_LINE, Style, hand_set_style

_MOST_POINTS_WITH_LARGE_MARKS = 400


def draw_reported(
    plot: Plot, x: Floats, y: Floats, line: Style, name: str, is_joined: bool
) -> None:
    dots = replace(line, line=NO_LINE, symbol="o", size=4, opacity=1 if is_joined else 0.75)
    if not is_joined:
        plot.draw(x, y, dots, name)
        return
    known = np.isfinite(y)
    plot.draw(x, y, line, name)
    alone = known & ~_beside(known)
    is_sparse = len(x) <= _MOST_POINTS_WITH_LARGE_MARKS and np.array_equal(alone, known)
    plot.draw(x[alone], y[alone], replace(dots, size=7) if is_sparse else dots)


def draw_fills(
    plot: Plot, x: Floats, y: Floats, is_filled: Mask, line: Style, name: str, is_joined: bool
) -> None:
    if is_joined:
        _join(plot, x, y, is_filled, line)
    size = 7 if line.is_behind or len(x) > _MOST_POINTS_WITH_LARGE_MARKS else 9
    marks = replace(line, line=NO_LINE, symbol="d", size=size, is_hollow=True)
    plot.draw(x[is_filled], y[is_filled], marks, name)


def draw_hand_set(plot: Plot, x: Floats, y: Floats, is_by_hand: Mask, is_joined: bool) -> None:
    style = hand_set_style()
    if is_joined:
        _join(plot, x, y, is_by_hand, style)
    plot.draw(x[is_by_hand], y[is_by_hand], style, "Set by hand")


def draw_chosen_rows(
    plot: Plot, x: Floats, ends: tuple[float, float], nouns: tuple[str, str]
) -> None:
    """A pale band at each of `x`."""
    x = np.sort(x[np.isfinite(x)])
    if not x.size:
        return
    band = Style(theme().colours.accent, width=5, size=11, opacity=0.2)
    bands = Uprights(x, np.full(len(x), ends[0]), np.full(len(x), ends[1]), band.pen)
    bands.setZValue(-1)
    plot.item.addItem(bands, ignoreBounds=True)
    plot.legend.add(f"Selected {nouns[len(x) > 1]}", replace(band, line=NO_LINE, symbol="s"))


def draw_intervals(
    plot: Plot, x: Floats, lower: Floats, upper: Floats, ink: str, name: str
) -> None:
    """A pale upright bar behind each fill."""
    known = np.isfinite(lower) & np.isfinite(upper)
    if not known.any():
        return
    width = 5 if len(x) <= _MOST_POINTS_WITH_LARGE_MARKS else 2
    pale = theme().colours.tint(ink, 0.4).name()
    bars = Uprights(x[known], lower[known], upper[known], Style(pale, width=width).pen)
    bars.setZValue(-0.8)
    plot.item.addItem(bars, ignoreBounds=True)
    plot.legend.add(name, Style(pale, NO_LINE, "s", size=11))


def _join(plot: Plot, x: Floats, y: Floats, is_filled: Mask, line: Style) -> None:
    # Each step into or out of a fill, and never one between two reported values.
    steps = np.flatnonzero(is_filled[:-1] | is_filled[1:])
    ends = np.column_stack([steps, steps + 1, steps + 1])
    heights = y[ends]
    heights[:, 2] = np.nan
    plot.draw(
        x[ends].ravel(),
        heights.ravel(),
        replace(line, line=DASHED, symbol=None, width=min(line.width, 1.3)),
    )


def _beside(mask: Mask) -> Mask:
    padded = np.pad(mask, 1)
    return padded[:-2] | padded[2:]
