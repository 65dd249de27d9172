"""One column as the Series panel draws it, with its fills and what the two maps make of it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from nsom_engine.data.columns import numbers_in
from nsom_engine.data.row_index import MONTHLY, YEARLY, Frequency
from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.reading import Sheet
from nsom_engine.results.completion import Completion
from nsom_engine.results.corrections import Corrections
from nsom_engine.results.evidence import MapEvidence
from nsom_engine.results.reconstructing import reconstruct_column
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_gui.common.theme import theme
from nsom_gui.common.words import map_names
from nsom_gui.document.document import Document
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import DASH_DOTTED, DOTTED, NO_LINE, SOLID, Style

_PEER_CANDIDATES = 24
_FEWEST_SHARED_ROWS = 3


@dataclass(frozen=True)
class Trace:
    rows: Integers
    """Positions in the frame. They mean nothing where `values` is blank."""
    x: Floats
    values: Floats
    """Reported or filled; NaN for a blank."""
    is_reported: Mask
    is_filled: Mask
    is_missing: Mask
    """Waiting to be filled."""
    is_by_hand: Mask
    """These are not among `is_filled`."""
    is_rejected: Mask
    lower: Floats
    upper: Floats
    """The interval around each fill; NaN elsewhere."""

    @property
    def reported(self) -> Floats:
        return np.where(self.is_reported, self.values, np.nan)


def row_places(survey: Survey) -> Floats:
    """Where each row of the frame is on the axis: its date in seconds, or else its number."""
    if survey.index.dates is None:
        return np.arange(1, len(survey.values) + 1, dtype=float)
    return _seconds(survey.index.dates, survey.index.frequency)


def trace_of(
    sheet: Sheet,
    survey: Survey,
    completion: Completion | None,
    column: int,
    corrections: Corrections | None = None,
) -> Trace:
    """`corrections` are those in force, if they may differ from the completion's."""
    if corrections is None:
        corrections = completion.corrections if completion else {}
    by_hand, is_corrected = np.full(len(survey.status), np.nan), np.zeros(len(survey.status), bool)
    for (row, at), value in corrections.items():
        if at == column:
            by_hand[row], is_corrected[row] = value if isinstance(value, Real) else np.nan, True
    # Holidays left blank are no gap in the line.
    is_holiday = (survey.status[:, column] == Status.BLANK_HOLIDAY) & ~is_corrected
    rows = survey.index.order[~is_holiday[survey.index.order]]
    x, values = row_places(survey)[rows], survey.values[rows, column]
    is_reported, wanted = np.isfinite(values), filled_cells(survey.status[rows, column])
    is_by_hand, wanted = np.isfinite(by_hand[rows]), wanted & ~is_corrected[rows]
    values[is_by_hand] = by_hand[rows[is_by_hand]]
    is_filled = np.zeros_like(wanted)
    lower, upper = np.full((2, len(rows)), np.nan)
    if completion is not None:
        is_filled = wanted & filled_cells(completion.status[rows, column])
        values[is_filled] = numbers_in(completion.frame.iloc[:, column])[rows[is_filled]]
        for ends, by_row in zip((lower, upper), completion.intervals(column), strict=True):
            ends[is_filled] = by_row[rows[is_filled]]

    # Skipped periods break the line, which would otherwise pass for reported values.
    is_skipped = survey.index.dates is not None and not sheet.options.add_absent
    absent = _seconds(sheet.absent_dates, survey.index.frequency) if is_skipped else np.zeros(0)
    holes, firsts = np.unique(np.searchsorted(x, absent), return_index=True)
    masks = (
        is_reported,
        is_filled,
        wanted & ~is_filled,
        is_by_hand,
        is_corrected[rows] & ~is_by_hand,
    )
    return Trace(
        np.insert(rows, holes, 0),
        np.insert(x, holes, absent[firsts]),
        np.insert(values, holes, np.nan),
        *(np.insert(mask, holes, False) for mask in masks),
        *(np.insert(ends, holes, np.nan) for ends in (lower, upper)),
    )


def monthly_estimates(completion: Completion, column: int, trace: Trace) -> Floats:
    """A quarterly reporter's added column, at the places of its own trace."""
    estimates: Floats = completion.added[column].to_numpy(float)[trace.rows]
    is_skipped = row_places(completion.survey)[trace.rows] != trace.x
    return np.where(is_skipped, np.nan, estimates)


def _seconds(dates: pd.DatetimeIndex, frequency: Frequency | None) -> Floats:
    """The axis names a month at its start, so 31 August would be drawn above "Sep"."""
    moments = dates.tz_localize(None).to_numpy()
    if frequency is not None and frequency.days >= MONTHLY.days:
        moments = moments.astype("datetime64[Y]" if frequency == YEARLY else "datetime64[M]")
    moments = moments.astype("datetime64[ms]")
    return np.where(np.isnat(moments), np.nan, moments.astype(float) / 1000)


def growth(values: Floats, quantity: Quantity, is_percent: bool) -> Floats:
    """What 100 grows to. A blank is no zero return, so returns compound only up to the first."""
    known = np.isfinite(values)
    if not known.any():
        return values
    first = int(known.argmax())
    if quantity == Quantity.LEVEL:
        return values * rebasing(values)
    path = np.full(len(values), np.nan)
    with np.errstate(over="ignore", invalid="ignore"):
        path[first:] = 100 * np.cumprod(1 + values[first:] / (100 if is_percent else 1))
    return np.where(np.isfinite(path), path, np.nan)


def rebasing(levels: Floats) -> float:
    """What makes the first level 100."""
    known = levels[np.isfinite(levels)]
    return 100 / float(known[0]) if known.size and known[0] else np.nan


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
    document: Document,
    column: int,
    trace: Trace,
    wanted: Collection[str],
    as_viewed: Callable[[Floats], Floats],
) -> Iterator[Floats]:
    """Yields the heights of each curve that it draws."""
    evidence, colours, is_joined = (
        document.evidence,
        theme().colours,
        document.survey.index.has_time,
    )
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
