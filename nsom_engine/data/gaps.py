"""Tells the gaps of a panel from the blanks at its series' ends and on its holidays."""

import numpy as np

from nsom_engine.data.status import Status
from nsom_engine.settings import Edges
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask

Cells = tuple[Integers, Integers]
"""The rows and the columns of some cells, ready to index with."""

LATE_PERIODS = 3
# Three months, with room for month ends that fall on the last working day.
LATE_DAYS = 97
SHORTEST_HISTORY = 6


def classify_panel(
    reported: Mask, days: Floats | None, holidays: Mask, edges: Edges, fill_holidays: bool
) -> Codes:
    """A `Status` for each cell of a panel whose rows are oldest first.

    `holidays` marks the rows that may be holidays; they do not count as periods.
    """
    rows = np.arange(len(reported))[:, None]
    first = reported.argmax(axis=0)
    last = len(reported) - 1 - reported[::-1].argmax(axis=0)

    period = _periods(days, holidays)
    is_late = period[-1] - period[last] <= LATE_PERIODS
    if days is not None:
        is_late &= days[~holidays][-1] - days[last] <= LATE_DAYS

    status = np.full(reported.shape, Status.FILLED, dtype=np.uint8)
    before, after = rows < first, rows > last
    late, closed = after & is_late, after & ~is_late
    status[before] = Status.FILLED_BEFORE_START if edges == "all" else Status.BLANK_BEFORE_START
    status[closed] = Status.FILLED_AFTER_END if edges == "all" else Status.BLANK_AFTER_END
    status[late] = Status.BLANK_LATE if edges == "none" else Status.FILLED_LATE
    if fill_holidays:
        status[holidays[:, None] & (status == Status.FILLED)] = Status.FILLED_HOLIDAY
    else:
        status[holidays[:, None] & ~((before | closed) & (edges != "all"))] = Status.BLANK_HOLIDAY
    status[reported] = Status.OBSERVED
    return status


def classify_from_past(
    reported: Mask, days: Floats | None, holidays: Mask, edges: Edges, fill_holidays: bool
) -> Codes:
    """The same, for someone who at each date cannot know whether a series will report again."""
    rows = np.arange(len(reported))[:, None]
    last = np.maximum.accumulate(np.where(reported, rows, 0))
    period, history = _periods(days, holidays), reported.cumsum(axis=0)
    is_late = period[rows] - period[last] <= LATE_PERIODS
    if days is not None:
        is_late &= days[rows] - days[last] <= LATE_DAYS

    late = Status.BLANK_LATE if edges == "none" else Status.FILLED_LATE
    silent = Status.FILLED if edges == "all" else Status.BLANK_SILENT
    status = np.where(is_late, late, silent).astype(np.uint8)
    status[history < SHORTEST_HISTORY] = Status.BLANK_SHORT_HISTORY
    if fill_holidays:
        status[holidays[:, None] & (status == Status.FILLED_LATE)] = Status.FILLED_HOLIDAY
    else:
        status[holidays] = Status.BLANK_HOLIDAY
    status[reported] = Status.OBSERVED
    return status


def _periods(days: Floats | None, holidays: Mask) -> Integers:
    new_period = ~holidays
    if days is not None:
        new_period &= np.diff(days, prepend=-np.inf) > 0
    return np.cumsum(new_period)


def without(values: Floats, cells: Cells) -> Floats:
    visible = values.copy()
    visible[cells] = np.nan
    return visible


def every_cell(shape: tuple[int, ...]) -> Cells:
    return np.arange(shape[0])[:, None], np.arange(shape[1])[None, :]
