"""Samples with gaps, laid out once for all the maps that are trained on them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nsom_engine.support.arrays import Integers, Mask, Singles

Listing = tuple[Integers, NDArray[np.int32]]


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
