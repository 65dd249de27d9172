"""Names for the kinds of array that the engine passes around."""

from collections.abc import Iterator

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
