"""One column over time, as it is plotted: its reported values, its fills and their ranges."""

from dataclasses import dataclass, fields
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
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats, Integers, Mask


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

    def most_filled(self, length: int) -> "Trace":
        """The run of `length` rows that has the most fills."""
        if len(self.x) <= length:
            return self
        counts = np.convolve(self.is_filled, np.ones(length), "valid")
        fullest = np.flatnonzero(counts == counts.max())
        start = int(fullest[len(fullest) // 2])
        return Trace(*(getattr(self, each.name)[start : start + length] for each in fields(self)))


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


def steps_around(x: Floats, y: Floats, is_filled: Mask) -> tuple[Floats, Floats]:
    """A broken line: each step into or out of a fill, and none between two reported values."""
    steps = np.flatnonzero(is_filled[:-1] | is_filled[1:])
    ends = np.column_stack([steps, steps + 1, steps + 1])
    heights = y[ends]
    heights[:, 2] = np.nan
    return x[ends].ravel(), heights.ravel()


def isolated(known: Mask) -> Mask:
    """The points that a line would not show, since they have no neighbour."""
    padded = np.pad(known, 1)
    return known & ~(padded[:-2] | padded[2:])
