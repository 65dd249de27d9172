"""Finds near-identical series, such as two share classes of one fund."""

import numpy as np

from nsom_engine.preparing.shocks import ShockView
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.scaling import column_means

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
