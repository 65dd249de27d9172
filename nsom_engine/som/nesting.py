"""Estimates from trained maps: the paper's equations 4 and 5."""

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
class Reading:
    """What one map says about some cells."""

    estimates: Floats
    closeness: Floats
    """The inverse of the sample's distance from its best unit; next to 0 if it has none."""


def read_map(map_: TrainedMap, samples: Integers, components: Integers) -> Reading:
    """Equation 4. The index arrays broadcast. An empty sample gets 0, the standardised mean."""
    units = map_.best_units[samples]
    estimates = np.where(units >= 0, map_.codebook[units, components], np.float64(0))
    return Reading(estimates, 1 / np.clip(map_.distances[samples], _TINY, 1 / _TINY))


def l_weight(by_series: Reading, by_dates: Reading) -> Floats:
    return by_series.closeness / (by_series.closeness + by_dates.closeness)


def nest(by_series: Reading, by_dates: Reading) -> Floats:
    """Equation 5, with distances as means so that the sheet's shape favours neither map."""
    weight = l_weight(by_series, by_dates)
    return weight * by_series.estimates + (1 - weight) * by_dates.estimates
