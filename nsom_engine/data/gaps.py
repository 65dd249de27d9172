"""Decides which blanks of a panel are to be filled, and names the reason for each.

It also finds series that report every third month. Such a figure may be a whole quarter's return,
which filling around it would count twice.
"""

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

_FEWEST_QUARTERS = 2
_FALSE_ALARMS = 0.001
_QUARTERS_SO_FAR = 4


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


def quarterly_stretches(known: Mask, months: Integers, candidates: Mask) -> Mask:
    """The cells, reported or not, of each stretch too regular to be chance. Oldest row first."""
    stretches = np.zeros(known.shape, bool)
    reports = [np.flatnonzero(column) for column in known.T]
    steps = [np.diff(months[rows]) for rows in reports]
    # How often gaps that strike at random, as in the usual series, would make a step of three.
    missed = np.median([1 - len(step) / max(step.sum(), 1) for step in steps if step.size] or [0])
    chance = max(missed**2 * (1 - missed), 0.001)

    def needed(tries: int) -> float:
        return max(np.log(_FALSE_ALARMS / tries) / np.log(chance), _FEWEST_QUARTERS)

    for j in np.flatnonzero(candidates):
        rows, is_quarter = reports[j], steps[j] == 3
        if not (steps[j] % 3).any():
            is_most = 2 * is_quarter.sum() >= len(is_quarter)
            stretches[:, j] = is_most and is_quarter.sum() >= min(needed(known.shape[1]), 8)
            continue
        for first, last in np.flatnonzero(np.diff(is_quarter, prepend=0, append=0)).reshape(-1, 2):
            if last - first >= needed(known.size) + 1:
                start = rows[first] + 1 if first else 0
                stretches[start : rows[last] + 1 if last + 1 < len(rows) else None, j] = True
    return stretches


def quarterly_so_far(known: Mask, months: Integers) -> Mask:
    """The same from the past alone: the cells after a year of steps of three months."""
    stretches = np.zeros(known.shape, bool)
    for j in np.flatnonzero(known.any(axis=0)):
        rows = np.flatnonzero(known[:, j])
        is_quarter = np.diff(months[rows], prepend=-np.inf) == 3
        runs = np.convolve(is_quarter, np.ones(_QUARTERS_SO_FAR))[: len(rows)] == _QUARTERS_SO_FAR
        stretches[:, j] = np.append(False, runs)[np.searchsorted(rows, np.arange(len(known)))]
    return stretches


def without(values: Floats, cells: Cells) -> Floats:
    visible = values.copy()
    visible[cells] = np.nan
    return visible


def every_cell(shape: tuple[int, ...]) -> Cells:
    return np.arange(shape[0])[:, None], np.arange(shape[1])[None, :]
