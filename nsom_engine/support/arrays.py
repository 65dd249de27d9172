"""The kinds of array that the engine passes around, and ways to work through large ones."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Halves = NDArray[np.float16]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Codes = NDArray[np.uint8]


def grouped(keys: Integers) -> Iterator[tuple[int, Integers]]:
    """Each key, from the least, with the positions that have it."""
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=keys.min(initial=0) - 1))
    return zip(keys[order[starts]].tolist(), np.split(order, starts[1:]), strict=False)


_CELLS_AT_ONCE = 1 << 20


def blocks(count: int, cells_in_each: int) -> list[slice]:
    """Of `count` rows or columns. There is always at least one."""
    step = max(_CELLS_AT_ONCE // max(cells_in_each, 1), 1)
    return [slice(start, start + step) for start in range(0, max(count, 1), step)]


def by_columns(work: Callable[[Floats], Floats], values: Floats) -> Floats:
    """`work` treats each column on its own, and has the columns on its result's last axis."""
    if len(parts := blocks(values.shape[1], len(values))) == 1:
        return work(values)
    return np.concatenate([work(np.asfortranarray(values[:, part])) for part in parts], axis=-1)
