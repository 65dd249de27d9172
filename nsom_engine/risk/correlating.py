"""Pearson's correlation over the rows that two series share."""

import numpy as np

from nsom_engine.progress import Progress
from nsom_engine.support.arrays import Floats
from nsom_engine.support.scaling import Scaling

_FEWEST_PAIRS = 3
_LEAST_VARIANCE = 1e-10
_COLUMNS_AT_ONCE = 256


def correlation(first: Floats, second: Floats) -> float:
    if len(first) < _FEWEST_PAIRS or not np.ptp(first) > 1e-12 < np.ptp(second):
        return np.nan
    first, second = ((part - part.mean()) / np.ptp(part) for part in (first, second))
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))


def pairwise_correlations(values: Floats, progress: Progress) -> Floats:
    """NaN for a pair that shares too few rows, or of which one does not vary on them."""
    scaling, known = Scaling.of(values), (~np.isnan(values)).astype(float)
    standard = np.nan_to_num((values - scaling.centre) / scaling.spread, copy=False)
    squares = standard**2
    width = values.shape[1]
    found = np.empty((width, width))
    for start in range(0, width, _COLUMNS_AT_ONCE):
        progress.check()
        own, other = np.s_[:, start : start + _COLUMNS_AT_ONCE], np.s_[:, start:]
        counts = (known[own].T @ known[other]).clip(1)
        own_mean = standard[own].T @ known[other] / counts
        other_mean = known[own].T @ standard[other] / counts
        own_variance = squares[own].T @ known[other] / counts - own_mean**2
        other_variance = known[own].T @ squares[other] / counts - other_mean**2
        covariance = standard[own].T @ standard[other] / counts - own_mean * other_mean
        varies = np.minimum(own_variance, other_variance) > _LEAST_VARIANCE
        scale = np.where(varies & (counts >= _FEWEST_PAIRS), own_variance * other_variance, np.nan)
        block = (covariance / np.sqrt(scale)).clip(-1, 1)
        found[own[1], start:], found[start:, own[1]] = block, block.T
    return found
