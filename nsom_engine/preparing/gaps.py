"""Decides which blanks are to be filled, and names the reason for each."""

import numpy as np

from nsom_engine.arrays import Codes, Floats, Mask
from nsom_engine.cells import Status
from nsom_engine.settings import Edges

LATE_PERIODS = 3
# Three months, with room for month ends that fall on the last working day.
LATE_DAYS = 97


def classify_panel(
    reported: Mask, days: Floats | None, holidays: Mask, edges: Edges, fill_holidays: bool
) -> Codes:
    """A `Status` for each cell of a panel whose rows are oldest first.

    `holidays` marks the rows that may be holidays; they do not count as periods.
    """
    rows = np.arange(len(reported))[:, None]
    first = reported.argmax(axis=0)
    last = len(reported) - 1 - reported[::-1].argmax(axis=0)

    new_period = ~holidays
    if days is not None:
        new_period &= np.diff(days, prepend=-np.inf) > 0
    period = np.cumsum(new_period)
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
