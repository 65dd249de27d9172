"""Pairwise-complete Pearson correlation, and the near-identical series that it finds.

Over the n rows in which both x and y are known:

    r = (Σxy − Σx Σy / n) / √((Σxx − (Σx)² / n) (Σyy − (Σy)² / n))
"""

from dataclasses import dataclass

import numpy as np

from nsom_engine.models.transforms import InnovationTransform
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import Scaling, column_means

_FEWEST_PAIRS = 3
_LEAST_VARIANCE = 1e-10
_BLOCK = 256

_LEAST_CORRELATION = 0.995
_FEWEST_SHARED, _TWIN_REACH = 12, 4
_MOST_ROWS, _COLUMNS_AT_ONCE = 1000, 512


def correlation(first: Floats, second: Floats) -> float:
    """Of one pair without gaps."""
    if len(first) < _FEWEST_PAIRS or not np.ptp(first) > 1e-12 < np.ptp(second):
        return np.nan
    first, second = ((part - part.mean()) / np.ptp(part) for part in (first, second))
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))


@dataclass(frozen=True)
class _Columns:
    """Each is 0 in a gap."""

    values: Floats
    squares: Floats
    known: Floats

    @classmethod
    def of(cls, values: Floats) -> "_Columns":
        """Uses `values` up, and keeps its precision."""
        known = (~np.isnan(values)).astype(values.dtype)
        values = np.nan_to_num(values, copy=False)
        return cls(values, values * values, known)

    def __getitem__(self, part: slice) -> "_Columns":
        return _Columns(self.values[:, part], self.squares[:, part], self.known[:, part])


class _PairSums:
    """Columns of `x` × columns of `y`, each over the rows that the pair shares."""

    def __init__(self, x: _Columns, y: _Columns) -> None:
        self.n, self.xy = (x.known.T @ y.known).clip(1), x.values.T @ y.values
        self.x, self.y = x.values.T @ y.known, x.known.T @ y.values
        self.xx, self.yy = x.squares.T @ y.known, x.known.T @ y.squares

    def correlations(self) -> Floats:
        """NaN for a pair that shares too few rows, or of which one does not vary on them."""
        x_mean, y_mean = self.x / self.n, self.y / self.n
        x_variance, y_variance = self.xx / self.n - x_mean**2, self.yy / self.n - y_mean**2
        varies = np.minimum(x_variance, y_variance) > _LEAST_VARIANCE
        scale = np.where(varies & (self.n >= _FEWEST_PAIRS), x_variance * y_variance, np.nan)
        found: Floats = (self.xy / self.n - x_mean * y_mean) / np.sqrt(scale)
        return found.clip(-1, 1)

    def are_twins(self) -> Mask:
        """A pair that hardly moves on its shared rows is not."""
        covariance = self.xy - self.x * self.y / self.n
        variances = (self.xx - self.x * self.x / self.n) * (self.yy - self.y * self.y / self.n)
        alike: Mask = covariance > _LEAST_CORRELATION * np.sqrt(variances.clip(1))
        return alike & (self.n >= _FEWEST_SHARED)


def _standardised(values: Floats) -> _Columns:
    scaling = Scaling.of(values)
    return _Columns.of((values - scaling.centre) / scaling.spread)


def correlations_with(target: Floats, others: Floats) -> Floats:
    """Of one column with each of several; NaN where there is none to measure."""
    found: Floats = _PairSums(_standardised(target[:, None]), _standardised(others)).correlations()
    return found.ravel()


def pairwise_correlations(values: Floats, progress: Progress) -> Floats:
    """Columns × columns; NaN where there is none to measure."""
    columns, width = _standardised(values), values.shape[1]
    found = np.empty((width, width))
    for start in range(0, width, _BLOCK):
        progress.check()
        own = slice(start, start + _BLOCK)
        block = _PairSums(columns[own], columns[start:]).correlations()
        found[own, start:], found[start:, own] = block, block.T
    return found


def twin_pairs(values: Floats, levels: Mask) -> list[tuple[int, int]]:
    """Each pair once, lower position first. A level is compared by its returns."""
    usable = np.flatnonzero((~np.isnan(values[-_MOST_ROWS:])).sum(axis=0) >= _FEWEST_SHARED)
    if len(usable) < 2:
        return []
    innovations = InnovationTransform.of(
        values[-_MOST_ROWS:, usable], levels[usable], _TWIN_REACH
    ).innovations
    # One crash that all share would make any two series look alike.
    innovations /= np.sqrt(column_means(innovations.T**2)).clip(1)[:, None]
    columns, pairs = _Columns.of(innovations.astype(np.float32)), []
    for start in range(0, len(usable), _COLUMNS_AT_ONCE):
        sums = _PairSums(columns[start : start + _COLUMNS_AT_ONCE], columns[start:])
        found = np.argwhere(np.triu(sums.are_twins(), 1))
        pairs += [(first, second) for first, second in usable[start + found].tolist()]
    return pairs
