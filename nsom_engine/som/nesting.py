"""The Nested SOM's estimates (the paper's equations 4 and 5), and views of a grid.

estimate = codebook[best unit, component]       closeness = 1 / mean squared distance
l_weight = closeness of L / (closeness of L + closeness of X)
nested = l_weight × estimate of L + (1 − l_weight) × estimate of X
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nsom_engine.support.arrays import Floats, Integers, Singles

# Makes two zero distances weigh the same, and one zero distance take all the weight.
_TINY = 1e-30


class TrainedMap(Protocol):
    @property
    def codebook(self) -> Singles | Floats: ...
    @property
    def best_units(self) -> Integers: ...
    @property
    def distances(self) -> Floats: ...


@dataclass(frozen=True)
class MapEstimates:
    """What one map says about some cells."""

    estimates: Floats
    closeness: Floats
    """The inverse of the sample's distance from its best unit; next to 0 if it has none."""


def read_map(map_: TrainedMap, samples: Integers, components: Integers) -> MapEstimates:
    """Equation 4. The index arrays broadcast. An empty sample gets 0, the standardised mean."""
    units = map_.best_units[samples]
    estimates = np.where(units >= 0, map_.codebook[units, components], np.float64(0))
    return MapEstimates(estimates, 1 / np.clip(map_.distances[samples], _TINY, 1 / _TINY))


def l_weight(by_series: MapEstimates, by_dates: MapEstimates) -> Floats:
    return by_series.closeness / (by_series.closeness + by_dates.closeness)


def nest(by_series: MapEstimates, by_dates: MapEstimates) -> Floats:
    """Equation 5, with distances as means so that the sheet's shape favours neither map."""
    weight = l_weight(by_series, by_dates)
    return weight * by_series.estimates + (1 - weight) * by_dates.estimates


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
