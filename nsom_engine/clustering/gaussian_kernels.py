"""One Gaussian with a full covariance, on blocks of rows, so that BLAS does most of the work.

Row n lacks the columns `gaps[starts[n]:starts[n + 1]]`. Each kernel covers rows `first` to `last`.
"""

import numpy as np

from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.compiling import helper, kernel

_BLOCK = 256
_NEGLIGIBLE = 1e-6


@helper
def _same_gaps(starts: Integers, gaps: Integers, one: int, other: int) -> bool:
    size = starts[one + 1] - starts[one]
    same = other >= 0 and starts[other + 1] - starts[other] == size
    for i in range(size):
        same = same and gaps[starts[one] + i] == gaps[starts[other] + i]
    return bool(same)


@helper
def _invert(precision: Floats, here: Integers, block: Floats, pivot_row: Floats) -> float:
    """Put the covariance of the columns `here`, given the rest, in the lower triangle of
    `block`, by symmetric sweeps. Gives its log determinant."""
    size, volume = len(here), 0.0
    for i in range(size):
        for j in range(i + 1):
            block[i, j] = -precision[here[i], here[j]]
    for p in range(size):
        pivot = -1 / block[p, p]
        volume += np.log(pivot)
        for j in range(size):
            pivot_row[j] = block[max(p, j), min(p, j)]
        for i in range(size):
            factor = pivot_row[i] * pivot
            for j in range(i + 1):
                block[i, j] += factor * pivot_row[j]
        for j in range(size):
            block[max(p, j), min(p, j)] = -pivot_row[j] * pivot
        block[p, p] = pivot
    return volume


@kernel(
    "f8[:, ::1], intp[::1], intp[::1], intp, intp, f8[::1], f8[:, ::1], f8[::1], f8[::1], f8[::1]"
)
def condition(
    columns: Floats,
    starts: Integers,
    gaps: Integers,
    first: int,
    last: int,
    mean: Floats,
    precision: Floats,
    scores: Floats,
    fills: Floats,
    variances: Floats,
) -> None:
    """Add each row's log density to `scores`, but for the constant and the whole covariance's
    determinant, and give each gap its conditional mean and variance. `columns` is columns × rows.
    """
    width = len(mean)
    block, scratch = np.empty((width, width)), np.empty(width)
    inverted, volume = -1, 0.0
    for low in range(first, last, _BLOCK):
        length = min(_BLOCK, last - low)
        offsets, here_scores = np.empty((width, length)), scores[low : low + length]
        for a in range(width):
            cells, centre = columns[a, low : low + length], mean[a]
            for n in range(length):
                offsets[a, n] = 0 if np.isnan(cells[n]) else cells[n] - centre
        pulls = np.dot(precision, offsets)
        for a in range(width):
            for n in range(length):
                here_scores[n] -= 0.5 * pulls[a, n] * offsets[a, n]
        for n in range(length if starts[low + length] > starts[low] else 0):
            start = starts[low + n]
            size = starts[low + n + 1] - start
            if not _same_gaps(starts, gaps, low + n, inverted):
                volume = _invert(precision, gaps[start : start + size], block, scratch)
                inverted = low + n
            for i in range(size):
                scratch[i] = pulls[gaps[start + i], n]
            gain = volume
            for i in range(size):
                shift = 0.0
                for j in range(size):
                    shift += block[max(i, j), min(i, j)] * scratch[j]
                gain += shift * scratch[i]
                fills[start + i] = mean[gaps[start + i]] - shift
                variances[start + i] = block[i, i]
            here_scores[n] += gain / 2


@kernel("f8[:, ::1], intp[::1], intp[::1], intp, intp, f8[:, ::1], f8[::1], f8[::1], f8[:, ::1]")
def add_moments(
    values: Floats,
    starts: Integers,
    gaps: Integers,
    first: int,
    last: int,
    precision: Floats,
    fills: Floats,
    weights: Floats,
    moments: Floats,
) -> None:
    """Add the expected weighted products of `[row, 1]` to the lower triangle of `moments`."""
    width = len(precision)
    block, scratch = np.empty((width, width)), np.empty(width)
    kept, filled, inverted = np.empty((_BLOCK, width + 1)), 0, -1
    for n in range(first, last):
        if weights[n] > _NEGLIGIBLE:
            start, size, root = starts[n], starts[n + 1] - starts[n], np.sqrt(weights[n])
            for a in range(width):
                kept[filled, a] = root * values[n, a]
            kept[filled, width] = root
            if size and not _same_gaps(starts, gaps, n, inverted):
                _invert(precision, gaps[start : start + size], block, scratch)
                inverted = n
            for i in range(size):
                kept[filled, gaps[start + i]] = root * fills[start + i]
                for j in range(i + 1):
                    moments[gaps[start + i], gaps[start + j]] += weights[n] * block[i, j]
            filled += 1
        if filled == _BLOCK or (filled and n == last - 1):
            products = np.dot(kept[:filled].T, kept[:filled])
            for a in range(width + 1):
                for b in range(a + 1):
                    moments[a, b] += products[a, b]
            filled = 0
