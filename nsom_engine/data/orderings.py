"""Finds values that are always in order: across a row, as High and Low, or down a column."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from nsom_engine.support.arrays import Floats, Mask

Pair = tuple[int, int]
"""The higher column, and the lower."""

_ROWS_TO_PROPOSE = 120
_MOST_TRIALS = 300
_FEWEST_ROWS, _FEWEST_NAMED_ROWS = 20, 8
_LEAST_OVERLAP = 0.15
_LEAST_EVIDENCE = 10
_NEAR, _LEAST_SHARE_NEAR = 0.25, 0.06
_MOST_PERSISTENCE = 0.7

_HIGH = re.compile(r"(?i)max(imum)?|high(est)?|upper")
_LOW = re.compile(r"(?i)min(imum)?|low(est|er)?")

SHORTEST_RUNNING_COUNT = 12
_FEWEST_RISES, _FEWEST_RISES_WITH_PAUSES, _FEWEST_PAUSES = 15, 8, 3
_PRICE = re.compile(r"(?i)(?<![a-z])(nav|price|index|close|cpi)(?![a-z])")
_CUMULATIVE = re.compile(r"(?i)(?<![a-z])(cum|cumul\w*|running|odometer|meter|to.date)(?![a-z])")


def find_pairs(
    values: Floats, names: Sequence[str], is_named_only: Mask, skipped: Collection[Pair]
) -> list[Pair]:
    """The order must be a wall that the rows keep meeting, or be what the columns' names say."""
    few, trials = values[:: len(values) // _ROWS_TO_PROPOSE + 1], []
    for high in range(values.shape[1]):
        gaps = few[:, [high]] - few
        means = np.nansum(gaps, axis=0) / (~np.isnan(gaps)).sum(axis=0).clip(1)
        nears = (gaps <= _NEAR * means).sum(axis=0)
        for low in np.flatnonzero((means > 0) & ~(gaps < 0).any(axis=0)).tolist():
            is_named = _are_ends(names[high], names[low])
            is_likely = nears[low] and not (is_named_only[high] or is_named_only[low])
            if (is_named or is_likely) and (high, low) not in skipped:
                trials.append((not is_named, -nears[low], high, low))
    return sorted(
        (high, low)
        for is_unnamed, _, high, low in sorted(trials)[:_MOST_TRIALS]
        if _is_ordered(values[:, high], values[:, low], not is_unnamed, values.shape[1])
    )


def _are_ends(high: str, low: str) -> bool:
    """Such as Tmax and Tmin."""
    return (
        high != low and _HIGH.sub("\0", high).lower() == _LOW.sub("\0", low).lower() != low.lower()
    )


def _is_ordered(high: Floats, low: Floats, is_named: bool, width: int) -> bool:
    known = ~np.isnan(high - low)
    high, low = high[known], low[known]
    gaps = high - low
    if len(gaps) < (_FEWEST_NAMED_ROWS if is_named else _FEWEST_ROWS) or gaps.min() < 0:
        return False
    if is_named:
        return True
    # How often the order would fail if the rows were paired at random.
    overlap = np.sort(high).searchsorted(low).mean() / len(gaps)
    evidence = -len(gaps) * np.log1p(-overlap)
    if overlap < _LEAST_OVERLAP or evidence < _LEAST_EVIDENCE + 2 * np.log(width):
        return False
    # Two series that drift apart were near once, and that is one observation.
    ranks = np.sort(gaps).searchsorted(gaps)
    is_persistent = np.mean(np.diff(ranks) ** 2) <= 2 * (1 - _MOST_PERSISTENCE) * ranks.var()
    usual = np.median(gaps)
    is_tight = np.mean(gaps <= _NEAR * usual) >= _LEAST_SHARE_NEAR
    # Columns of unlike size are both near zero at times, which is no wall.
    is_close = usual <= np.subtract(*np.quantile(low, [0.9, 0.1])) / 2
    return bool(is_tight and is_close and not is_persistent)


def has_blanks_sorted_apart(column: Floats) -> bool:
    """Sorting puts a column's blanks at one end, whatever values they stand for."""
    known = np.flatnonzero(~np.isnan(column))
    if not known[-1] - known[0] + 1 == len(known) < len(column):
        return False
    now, before = column[known[1:]], column[known[:-1]]
    return bool((now >= before).all() or (now <= before).all())


def is_named_cumulative(name: str) -> bool:
    return bool(_CUMULATIVE.search(name))


def is_running_so_far(present: Floats, name: str) -> Mask:
    """After each value, oldest first, whether those up to it show a running count.

    A price can rise for years too, but is not whole and does not start near zero.
    """
    steps = np.diff(present, prepend=present[:1])
    rises, pauses = np.cumsum(steps > 0), np.cumsum(steps == 0) - 1
    has_paused = pauses >= _FEWEST_PAUSES
    is_long = rises >= np.where(has_paused, _FEWEST_RISES_WITH_PAUSES, _FEWEST_RISES)
    has_grown = present / np.where(has_paused, 2, 5) >= present[:1]
    is_count = np.logical_and.accumulate(present % 1 == 0) | has_grown
    if is_named_cumulative(name) or _PRICE.search(name):
        is_count = np.full(len(present), not _PRICE.search(name))
    is_running: Mask = np.logical_and.accumulate((steps >= 0) & (present >= 0)) & is_long & is_count
    return is_running
