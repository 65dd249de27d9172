"""Finds series that report every third month in a monthly sheet.

Such a figure may be a whole quarter's return, which filling around it would count twice.
"""

import numpy as np

from nsom_engine.support.arrays import Integers, Mask

_FEWEST_QUARTERS = 2
_FALSE_ALARMS = 0.001
_QUARTERS_SO_FAR = 4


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
