"""Works through a large array in blocks, so that no temporary is as large as it is."""

from collections.abc import Callable

import numpy as np

from nsom_engine.support.arrays import Floats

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
