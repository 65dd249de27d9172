"""A series over time: reported values solid, fills marked, and what its peers and maps say."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from nsom_engine.data.survey import Survey
from nsom_engine.report.traces import Trace, isolated, steps_around
from nsom_engine.report.wording import map_names
from nsom_engine.results.evidence import Evidence, MapEvidence
from nsom_engine.results.reconstructing import reconstruct_column
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats, Mask
from nsom_gui.common.theme import theme
from nsom_gui.plots.dense import VerticalLines
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import DASH_DOTTED, DASHED, DOTTED, NO_LINE, SOLID, Style, hand_set_style

_MOST_POINTS_WITH_LARGE_MARKS = 400
_PEER_CANDIDATES = 24
_FEWEST_SHARED_ROWS = 3


def draw_reported(
    plot: Plot, x: Floats, y: Floats, line: Style, name: str, is_joined: bool
) -> None:
    dots = replace(line, line=NO_LINE, symbol="o", size=4, opacity=1 if is_joined else 0.75)
    if not is_joined:
        plot.draw(x, y, dots, name)
        return
    known = np.isfinite(y)
    plot.draw(x, y, line, name)
    alone = isolated(known)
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
    bands = VerticalLines(x, np.full(len(x), ends[0]), np.full(len(x), ends[1]), band.pen)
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
    bars = VerticalLines(x[known], lower[known], upper[known], Style(pale, width=width).pen)
    bars.setZValue(-0.8)
    plot.item.addItem(bars, ignoreBounds=True)
    plot.legend.add(name, Style(pale, NO_LINE, "s", size=11))


def _join(plot: Plot, x: Floats, y: Floats, is_filled: Mask, line: Style) -> None:
    dashed = replace(line, line=DASHED, symbol=None, width=min(line.width, 1.3))
    plot.draw(*steps_around(x, y, is_filled), dashed)


def nearest_peers(survey: Survey, map_: MapEvidence, column: int, count: int) -> list[int]:
    """Of the series that lie nearest on the series map, those that move most like this one."""
    own = np.flatnonzero(map_.samples == column)
    if not own.size or map_.best_units[own[0]] < 0:
        return []
    units = np.column_stack(np.divmod(map_.best_units, map_.side))
    steps = np.abs(units - units[own[0]]).max(axis=1)
    others = np.flatnonzero((map_.samples != column) & (map_.best_units >= 0))
    near = map_.samples[others[np.argsort(steps[others], kind="stable")][:_PEER_CANDIDATES]]
    moves = _moves(survey, column)
    return sorted(near.tolist(), key=lambda peer: -_likeness(moves, _moves(survey, peer)))[:count]


def _moves(survey: Survey, column: int) -> Floats:
    values: Floats = survey.values[survey.index.order, column]
    is_level = survey.quantities[column] == Quantity.LEVEL
    return np.diff(values, prepend=np.nan) if is_level else values


def _likeness(ours: Floats, theirs: Floats) -> float:
    both = np.isfinite(ours) & np.isfinite(theirs)
    if both.sum() < _FEWEST_SHARED_ROWS:
        return -1.0
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(ours[both], theirs[both])[0, 1], nan=-1))


def draw_reconstructions(
    plot: Plot,
    survey: Survey,
    evidence: Evidence,
    column: int,
    trace: Trace,
    wanted: Collection[str],
    as_viewed: Callable[[Floats], Floats],
) -> Iterator[Floats]:
    """Yields the heights of each curve that it draws."""
    colours, is_joined = theme().colours, survey.index.has_time
    if not wanted or (made := reconstruct_column(evidence, column, len(survey.status))) is None:
        return
    alive = np.isfinite(trace.values)
    weights = made.l_weight[trace.rows[trace.is_filled if trace.is_filled.any() else alive]]
    share = float(np.nanmean(weights)) if np.isfinite(weights).any() else 0.5
    by_series, by_dates = map(str.capitalize, map_names(survey))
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
