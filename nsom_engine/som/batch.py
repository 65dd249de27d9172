"""Best units for many samples at once, and batch training, which is built on them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nsom_engine.support.arrays import Floats, Integers, Mask, Singles
from nsom_engine.support.compiling import helper, kernel
from nsom_engine.support.simd import WIDTH, load, repeat, store

Listing = tuple[Integers, NDArray[np.int32]]

_BLOCK = 256
# Keeps far units defined without reaching the slow, subnormal numbers.
LEAST_NEIGHBOURHOOD = 1e-12


def _by_sample(cells: Mask) -> Listing:
    """Sample `n`'s marked components are `components[starts[n]:starts[n + 1]]`."""
    starts = np.concatenate(([0], np.cumsum(cells.sum(axis=1))))
    components = np.broadcast_to(np.arange(cells.shape[1], dtype=np.int32), cells.shape)[cells]
    return starts, components


class Samples:
    """Samples × components, near zero and of moderate size, with NaN for gaps."""

    def __init__(self, values: Singles) -> None:
        self.values = np.ascontiguousarray(values, dtype=np.float32)
        self.observed = ~np.isnan(self.values)
        self.count, self.width = self.values.shape
        self.informative = np.flatnonzero(self.observed.any(axis=1))

    @cached_property
    def zero_filled(self) -> Singles:
        return np.where(self.observed, self.values, np.float32(0))

    @cached_property
    def gaps(self) -> Listing:
        return _by_sample(~self.observed)

    @cached_property
    def known(self) -> tuple[Integers, NDArray[np.int32], Singles]:
        return *_by_sample(self.observed), self.values[self.observed]

    @cached_property
    def means(self) -> Singles:
        counts = np.maximum(self.observed.sum(axis=0), 1)
        means: Singles = (self.zero_filled.sum(axis=0, dtype=float) / counts).astype(np.float32)
        return means


Components = NDArray[np.int32]


@kernel("f4[:, ::1], f4[:, ::1], intp[::1], i4[::1]")
def find_best_units(
    codebook: Singles, zero_filled: Singles, starts: Integers, gaps: Components
) -> Integers:
    """Equations 1 and 2. Sample `n` lacks the components `gaps[starts[n]:starts[n + 1]]`.

    Up to a constant, the distance is |w|² − 2 x·w less the squares of w in the sample's gaps:
    one matrix product and a small correction.
    """
    units, width = codebook.shape
    norms = np.empty(units, np.float32)
    for unit in range(units):
        norm = np.float32(0)
        for k in range(width):
            norm += codebook[unit, k] * codebook[unit, k]
        norms[unit] = norm
    squares = np.empty((width if len(gaps) else 0, units), np.float32)
    for first in range(0, units, 16):
        for k in range(len(squares)):
            for unit in range(first, min(first + 16, units)):
                squares[k, np.uintp(unit)] = codebook[np.uintp(unit), k] ** 2

    best_units = np.empty(len(zero_filled), np.intp)
    scores = np.empty(units, np.float32)
    bits = scores.view(np.int32)
    for first in range(0, len(zero_filled), _BLOCK):
        products = np.dot(zero_filled[first : first + _BLOCK], codebook.T)
        for n in range(len(products)):
            for unit in range(units):
                scores[unit] = norms[unit] - np.float32(2) * products[n, unit]
            for gap in range(starts[first + n], starts[first + n + 1]):
                k = gaps[gap]
                for unit in range(units):
                    scores[unit] -= squares[k, unit]
            # Integer minima vectorise. Flipping a negative float's lower bits makes it sort right.
            nearest = np.int64(2**63 - 1)
            for unit in range(units):
                key = np.int64(bits[unit])
                nearest = min(nearest, (key ^ (key >> 31 & 0x7FFFFFFF)) << 32 | unit)
            best_units[first + n] = nearest & 0xFFFFFFFF
    return best_units


@kernel("f4[:, ::1], f4[:, ::1], intp[::1]")
def mean_distances(codebook: Singles, values: Singles, best_units: Integers) -> Floats:
    """Each sample's mean squared distance over its observed components; infinite with none."""
    distances = np.empty(len(values))
    for n in range(len(values)):
        total, count = 0.0, 0
        for k in range(values.shape[1]):
            difference = values[n, k] - codebook[best_units[n], k]
            known = not np.isnan(difference)
            total += difference * difference if known else 0.0
            count += known
        distances[n] = total / count if count else np.inf
    return distances


@helper
def _smooth(totals: Singles, neighbourhood: Singles, scratch: Singles) -> None:
    """Spread each unit's totals over its neighbours. A Gaussian separates by grid axis."""
    side, blocks = len(neighbourhood), totals.shape[1] // WIDTH
    _spread(totals, scratch, neighbourhood, 0, side * blocks)
    for row in range(side):
        _spread(scratch, totals, neighbourhood, row * side * blocks, blocks)


@helper
def _spread(
    source: Singles, target: Singles, neighbourhood: Singles, first: int, step: int
) -> None:
    """`neighbourhood` times the matrix of `step` blocks in a row that starts at block `first`."""
    side = len(neighbourhood)
    for block in range(first, first + step):
        # Two rows at once share their loads. With an odd side, the last is done twice.
        for upper in range(0, side, 2):
            lower = min(upper + 1, side - 1)
            above = below = repeat(0)
            for other in range(side):
                totals = load(source, block + other * step)
                above = above + repeat(neighbourhood[np.uintp(upper), np.uintp(other)]) * totals
                below = below + repeat(neighbourhood[np.uintp(lower), np.uintp(other)]) * totals
            store(target, block + upper * step, above)
            store(target, block + lower * step, below)


@kernel("f4[:, ::1], intp, f4[:, ::1], intp[::1], i4[::1], f8[::1]")
def train_batch(
    codebook: Singles,
    side: int,
    zero_filled: Singles,
    starts: Integers,
    gaps: Components,
    radii: Floats,
) -> None:
    """One epoch for each radius: a unit becomes the neighbourhood-weighted mean of the samples,
    component by component, over those in which that component is observed."""
    units, width = codebook.shape
    # A unit's row holds its sums, then its counts: one for each component, or one for all.
    counted = width if len(gaps) else 1
    totals = np.empty((units, -(-(width + counted) // WIDTH) * WIDTH), np.float32)
    scratch = np.empty_like(totals)
    neighbourhood = np.empty((side, side), np.float32)
    for radius in radii:
        best_units = find_best_units(codebook, zero_filled, starts, gaps)
        totals[:] = 0
        for n in range(len(zero_filled)):
            sums, counts = totals[best_units[n], :width], totals[best_units[n], width:]
            for k in range(width):
                sums[k] += zero_filled[n, k]
            for k in range(counted):
                counts[k] += 1
            for gap in range(starts[n], starts[n + 1]):
                counts[gaps[gap]] -= 1
        for i in range(side):
            for j in range(side):
                neighbourhood[i, j] = max(
                    np.exp(-0.5 * ((i - j) / radius) ** 2), LEAST_NEIGHBOURHOOD
                )
        _smooth(totals, neighbourhood, scratch)
        for unit in range(units):
            weights, sums, counts = codebook[unit], totals[unit, :width], totals[unit, width:]
            if counted == width:
                for k in range(width):
                    weights[k] = sums[k] / counts[k] if counts[k] > 0 else weights[k]
            else:
                for k in range(width):
                    weights[k] = sums[k] / counts[0]
