"""Finds values so far out that they are probably mistyped. A crash, being shared, is not one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nsom_engine.data.domain import guess_quantities
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats, Mask, blocks, by_columns
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import column_quantiles

_FEWEST_VALUES = 6
_LARGE_SHARE = 0.02
_TIMES_ALONE, _TIMES_IN_COMPANY = 10, 100
_TIMES_ITS_NEIGHBOURS = 30
_MOST_ROWS, _TIMES_SAMPLED = 5000, 4

_SPIKE_FACTOR = 5
_TIMES_USUAL_STEP = 10
_TIMES_LARGE_STEP, _SHARE_OF_STEPS = 15, 0.9
_MOST_IMPOSSIBLE = 0.2
_LONGEST_SPIKE = 3


def outlier_cells(values: Floats, levels: Mask, progress: Progress | None = None) -> Mask:
    """`levels` marks the columns that are judged against the rows on either side."""
    progress = progress or Progress()
    medians, large = _yardsticks(values, progress)
    large[levels] = np.nan
    outliers = np.zeros(values.shape, bool)
    for part in blocks(*values.shape):
        progress.check()
        with np.errstate(over="ignore"):
            ratios = np.abs(values[part] - medians) / large
        for row in np.flatnonzero((ratios > _TIMES_ALONE).any(axis=1)):
            others = np.sort(np.append(ratios[row][~np.isnan(ratios[row])], 0))[:-1]
            nearest, usual = np.maximum((others[-1], np.median(others)), 1)
            outliers[part][row] = ratios[row] > min(
                _TIMES_ALONE * nearest, _TIMES_IN_COMPANY * usual
            )
    for j in np.flatnonzero(levels):
        rows = np.flatnonzero(values[:, j] > 0)
        logs = np.log(values[rows, j])
        # A value's neighbours are at most two steps away.
        reach = 2 * np.abs(np.diff(logs)).max(initial=0)
        if len(rows) >= _FEWEST_VALUES and reach > np.log(_TIMES_ITS_NEIGHBOURS):
            around = sliding_window_view(np.pad(logs, 2, "reflect"), 5)
            spikes = np.abs(logs - np.sort(around)[:, 2])
            outliers[rows, j] = spikes > np.log(_TIMES_ITS_NEIGHBOURS)
    return outliers


def mistyped_cells(values: Floats, levels: Mask) -> Mask:
    """The outliers, but for a series that ends by losing everything. Oldest row first."""
    outliers = outlier_cells(values, levels)
    for j in np.flatnonzero(outliers.any(axis=0)):
        last = np.flatnonzero(~np.isnan(values[:, j]))[-1]
        outliers[last, j] &= values[last, j] not in (-1, -100)
    return outliers


def mask_outliers(values: Floats, levels: Mask, trusted: Mask | None = None) -> Floats:
    """With NaN for the outliers outside the `trusted` columns. If there are none, `values`."""
    outliers = outlier_cells(values, levels)
    if trusted is not None:
        outliers[:, trusted] = False
    return np.where(outliers, np.nan, values) if outliers.any() else values


@contextmanager
def outliers_masked(
    values: Floats, levels: Mask, trusted: Mask, progress: Progress | None = None
) -> Iterator[None]:
    """Like `mask_outliers`, but in place and for a while, which spares a copy of a large sheet."""
    outliers = outlier_cells(values, levels, progress)
    outliers[:, trusted] = False
    reported, values[outliers] = values[outliers], np.nan
    try:
        yield
    finally:
        values[outliers] = reported


def navs_below_zero(values: Floats, among: Mask) -> list[int]:
    """The columns that would be taken for NAVs but for a few values of zero or less."""
    impossible, known = (values <= 0).sum(axis=0), (~np.isnan(values)).sum(axis=0)
    few = among & (impossible > 0) & (impossible <= _MOST_IMPOSSIBLE * known)
    return [j for j in np.flatnonzero(few).tolist() if _is_nav(values[values[:, j] > 0, j])]


def _is_nav(values: Floats) -> bool:
    """An interest rate drifts down to zero; a NAV is always many steps above it."""
    if guess_quantities(values[:, None], has_time=True) != [Quantity.LEVEL]:
        return False
    values = values[np.diff(values, prepend=np.nan) != 0]
    steps = np.abs(np.diff(values))
    lowest = int(values.argmin())
    nearby = steps[max(lowest - _FEWEST_VALUES, 0) : lowest + _FEWEST_VALUES]
    return bool(values[lowest] > _TIMES_USUAL_STEP * nearby.mean())


def spikes_in(times: Floats, logs: Floats) -> Mask:
    """Where a NAV leaps and comes back. `logs` are the logarithms of its values at `times`."""
    steps, spans = np.diff(logs), np.diff(times)
    sizes = np.abs(steps)
    spikes = np.zeros(len(logs), bool)
    if len(spikes) < _FEWEST_VALUES or not (moves := np.sort(sizes[sizes > 0])).size:
        return spikes
    huge = max(np.log(_SPIKE_FACTOR), _TIMES_USUAL_STEP * moves[len(moves) // 2])
    least = min(huge, _TIMES_LARGE_STEP * moves[int(_SHARE_OF_STEPS * len(moves))])
    leaps = np.flatnonzero(sizes >= least).tolist()
    while leaps:
        out = leaps.pop(0)
        back = leaps[0] if leaps else out
        if 0 < back - out <= _LONGEST_SPIKE and abs(steps[out] + steps[back]) < sizes[out] / 4:
            spikes[out + 1 : leaps.pop(0) + 1] = True
        elif out in (0, len(steps) - 1):
            # Over a long gap, a series may really have come that far.
            reach = np.sqrt(max(spans[out] / (np.median(spans) or np.inf) / 2, 1))
            spikes[-1 if out else 0] |= sizes[out] >= huge * reach
    return spikes


def _yardsticks(values: Floats, progress: Progress) -> Floats:
    """From some rows of a tall sheet, but from all in a column that may hold an outlier."""
    measure = partial(by_columns, partial(_medians_and_large_deviations, progress))
    found = measure(values[:: len(values) // _MOST_ROWS + 1])
    if len(values) >= _MOST_ROWS:
        medians, large = found
        reach = np.fmax(np.fmax.reduce(values) - medians, medians - np.fmin.reduce(values))
        if (doubtful := (reach / _TIMES_SAMPLED > large) | np.isinf(large)).any():
            found[:, doubtful] = measure(values[:, doubtful])
    return found


def _medians_and_large_deviations(progress: Progress, values: Floats) -> Floats:
    """What is large but not unique in each column. Repeats of the median say nothing."""
    progress.check()
    medians = column_quantiles(values, 0.5)
    deviations = np.abs(values - medians)
    counts = (deviations > 0).sum(axis=0)
    passed = np.maximum(np.ceil(_LARGE_SHARE * counts), 1 + (counts >= 2 * _FEWEST_VALUES))
    places = np.maximum((~np.isnan(deviations)).sum(axis=0) - 1 - passed.astype(int), 0)
    large = np.sort(deviations, axis=0)[places, np.arange(len(counts))]
    return np.array((medians, np.where(counts >= _FEWEST_VALUES, large, np.inf)))
