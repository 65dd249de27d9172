"""Pairwise-complete correlation, and the near-identical series that it finds."""

import numpy as np

from nsom_engine.models.innovations import ShockView
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import Scaling, column_means

_FEWEST_PAIRS = 3
_LEAST_VARIANCE = 1e-10
_BLOCK = 256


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
    for start in range(0, width, _BLOCK):
        progress.check()
        own, other = np.s_[:, start : start + _BLOCK], np.s_[:, start:]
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


_LEAST_CORRELATION = 0.995
_FEWEST_SHARED = 12
_MOST_ROWS, _COLUMNS_AT_ONCE = 1000, 512


def twin_pairs(values: Floats, paths: Mask) -> list[tuple[int, int]]:
    """Each pair once, lower position first. A path is compared by its returns."""
    usable = np.flatnonzero((~np.isnan(values[-_MOST_ROWS:])).sum(axis=0) >= _FEWEST_SHARED)
    if len(usable) < 2:
        return []
    shocks = ShockView.of(values[-_MOST_ROWS:, usable], paths[usable], reach=4).shocks
    # One crash that all share would make any two series look alike.
    shocks /= np.sqrt(column_means(shocks.T**2)).clip(1)[:, None]
    known, moves = (~np.isnan(shocks)).astype(np.float32), np.nan_to_num(shocks).astype(np.float32)
    squares, pairs = moves * moves, []
    for start in range(0, len(usable), _COLUMNS_AT_ONCE):
        these, rest = slice(start, start + _COLUMNS_AT_ONCE), slice(start, None)
        shared = (known[:, these].T @ known[:, rest]).clip(1)
        own, other = moves[:, these].T @ known[:, rest], known[:, these].T @ moves[:, rest]
        covariance = moves[:, these].T @ moves[:, rest] - own * other / shared
        variances = squares[:, these].T @ known[:, rest] - own * own / shared
        variances *= known[:, these].T @ squares[:, rest] - other * other / shared
        alike = covariance > _LEAST_CORRELATION * np.sqrt(variances.clip(1))
        found = np.argwhere(np.triu(alike & (shared >= _FEWEST_SHARED), 1))
        pairs += [(first, second) for first, second in usable[start + found].tolist()]
    return pairs
