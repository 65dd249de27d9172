"""Ways to look at a trained map. Each gives a side × side grid."""

import numpy as np

from nsom_engine.support.arrays import Floats, Integers, Singles


def u_matrix(codebook: Singles | Floats, side: int) -> Floats:
    """Each unit's mean distance (root mean square) from the units that share an edge with it."""
    grid = codebook.reshape(side, side, -1)
    totals, edges = np.zeros((side, side)), np.zeros((side, side))
    for axes in ((0, 1), (1, 0)):
        steps = np.sqrt(np.mean(np.diff(grid.transpose(*axes, 2), axis=0) ** 2, axis=2))
        for end in (slice(None, -1), slice(1, None)):
            totals.transpose(axes)[end] += steps
            edges.transpose(axes)[end] += 1
    return totals / np.maximum(edges, 1)


def hits(best_units: Integers, side: int) -> Integers:
    """How many samples each unit holds."""
    return np.bincount(best_units[best_units >= 0], minlength=side * side).reshape(side, side)


def unit_means(per_sample: Floats, best_units: Integers, side: int) -> Floats:
    """The mean of a measure over each unit's samples; NaN for a unit with none."""
    units = np.where(np.isnan(per_sample), -1, best_units)
    totals = np.bincount(units[units >= 0], per_sample[units >= 0], minlength=side * side)
    with np.errstate(invalid="ignore"):
        return totals.reshape(side, side) / hits(units, side)
