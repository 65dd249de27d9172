"""Online training: the paper's equations 1 to 3, one sample at a time.

The codebook is laid out in tiles of sixteen units (tiles × components × 16), so that one
instruction serves sixteen units and a sample's gaps cost nothing. `training` has the equations.
"""

import numpy as np
from numpy.typing import NDArray

from nsom_engine.support.arrays import Integers, Singles
from nsom_engine.support.compiling import helper, kernel
from nsom_engine.support.simd import WIDTH, load, repeat, store

Components = NDArray[np.int32]

NEGLIGIBLE_NEIGHBOURHOOD = 1e-4
"""Along one axis of the grid, a neighbourhood weight below this counts as zero."""
_CACHE_LINE = 64


def to_tiles(codebook: Singles) -> Singles:
    units, width = codebook.shape
    count = -(-units // WIDTH)
    padded = np.zeros((count * WIDTH, width), np.float32)
    padded[:units] = codebook
    # A load that straddles two cache lines costs double.
    memory = np.empty(padded.size + WIDTH, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    tiles = memory[start : start + padded.size].reshape(count, width, WIDTH)
    tiles[:] = padded.reshape(count, WIDTH, width).transpose(0, 2, 1)
    return tiles


def from_tiles(tiles: Singles, units: int) -> Singles:
    return np.ascontiguousarray(tiles.transpose(0, 2, 1).reshape(-1, tiles.shape[1])[:units])


@helper
def _measure(
    tiles: Singles, tile: int, components: Components, values: Singles, distances: Singles
) -> None:
    """Equation 1 for one tile. Four running sums keep the processor's pipeline full."""
    base = tile * tiles.shape[1]
    first = second = third = fourth = repeat(0)
    whole = len(values) - len(values) % 4
    for k in range(0, whole, 4):
        a = load(tiles, base + components[np.uintp(k)]) - repeat(values[np.uintp(k)])
        b = load(tiles, base + components[np.uintp(k + 1)]) - repeat(values[np.uintp(k + 1)])
        c = load(tiles, base + components[np.uintp(k + 2)]) - repeat(values[np.uintp(k + 2)])
        d = load(tiles, base + components[np.uintp(k + 3)]) - repeat(values[np.uintp(k + 3)])
        first, second, third, fourth = first + a * a, second + b * b, third + c * c, fourth + d * d
    for k in range(whole, len(values)):
        a = load(tiles, base + components[k]) - repeat(values[k])
        first = first + a * a
    store(distances, tile, (first + second) + (third + fourth))


@helper
def _move(
    tiles: Singles, tile: int, components: Components, values: Singles, neighbourhood: object
) -> None:
    """Equation 3 for one tile, on the observed components only."""
    base = tile * tiles.shape[1]
    for k in range(len(values)):
        weights = load(tiles, base + components[k])
        store(tiles, base + components[k], weights + neighbourhood * (repeat(values[k]) - weights))


@helper
def _fill_neighbourhoods(
    side: int, radius: float, rate: float, by_row: Singles, by_column: Singles
) -> None:
    """With the best unit at (r, c), unit u learns at `by_row[r, u] * by_column[c, u]`."""
    falloff = np.empty(side, np.float32)
    for steps in range(side):
        weight = np.exp(-0.5 * (steps / radius) ** 2)
        falloff[steps] = weight if weight >= NEGLIGIBLE_NEIGHBOURHOOD else 0
    for best in range(side):
        for row in range(side):
            for column in range(side):
                by_row[best, row * side + column] = rate * falloff[abs(best - row)]
                by_column[best, row * side + column] = falloff[abs(best - column)]


@kernel("f4[:, :, ::1], intp, intp[::1], i4[::1], f4[::1], intp[:, ::1], f8[::1], f8[::1]")
def train_online(
    tiles: Singles,
    side: int,
    starts: Integers,
    components: Components,
    values: Singles,
    order: Integers,
    radii: NDArray[np.float64],
    rates: NDArray[np.float64],
) -> None:
    """Present the samples `order[s]` at `radii[s]` and `rates[s]`, for each stage `s`.

    Sample `n` has `values` for `components` in the range `starts[n]:starts[n + 1]`.
    """
    count, units = len(tiles), side * side
    distances = np.empty(count * WIDTH, np.float32)
    bits = distances.view(np.int32)
    by_row = np.zeros((side, count * WIDTH), np.float32)
    by_column = np.zeros((side, count * WIDTH), np.float32)
    for stage in range(len(order)):
        _fill_neighbourhoods(side, radii[stage], rates[stage], by_row, by_column)
        start = end = row = column = 0
        # Each tile learns one sample and measures the next while it is still in the cache.
        for step in range(order.shape[1] + 1):
            next_start = next_end = 0
            if step < order.shape[1]:
                sample = order[stage, step]
                next_start, next_end = starts[sample], starts[sample + 1]
            learnt, learnt_values = components[start:end], values[start:end]
            coming, coming_values = components[next_start:next_end], values[next_start:next_end]
            for tile in range(count):
                last = min(tile * WIDTH + WIDTH, units) - 1
                if by_row[row, min(max(row * side, tile * WIDTH), last)] > 0:
                    neighbourhood = load(by_row, row * count + tile) * load(
                        by_column, column * count + tile
                    )
                    _move(tiles, tile, learnt, learnt_values, neighbourhood)
                _measure(tiles, tile, coming, coming_values, distances)
            # Equation 2. Positive floats sort as their bits do, and integer minima vectorise.
            nearest = np.int64(2**63 - 1)
            for unit in range(units):
                nearest = min(nearest, np.int64(bits[unit]) << 32 | unit)
            row, column = divmod(int(nearest & 0xFFFFFFFF), side)
            start, end = next_start, next_end
