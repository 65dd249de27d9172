"""What a run's two maps make of any cell, reported or not."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.results.evidence import Evidence
from nsom_engine.som.nesting import TrainedMap, l_weight, nest, read_map
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.scaling import Scaling


@dataclass(frozen=True)
class Reconstruction:
    """In the sheet's units."""

    l_som: Floats
    x_som: Floats
    nested: Floats
    l_weight: Floats
    """The L-SOM's share in equation 5; the X-SOM has the rest."""


def reconstruct(
    l_map: TrainedMap, x_map: TrainedMap, scaling: Scaling, rows: Integers, columns: Integers
) -> Reconstruction:
    """The positions are the maps' own, and broadcast."""
    by_series, by_dates = read_map(l_map, columns, rows), read_map(x_map, rows, columns)
    standard = by_series.estimates, by_dates.estimates, nest(by_series, by_dates)
    restore = scaling.for_columns(columns).restore
    l_som, x_som, nested = map(restore, standard)
    return Reconstruction(l_som, x_som, nested, l_weight(by_series, by_dates))


def reconstruct_column(evidence: Evidence, column: int, length: int) -> Reconstruction | None:
    """For each of the frame's `length` rows; NaN in those that the maps did not see.

    None if there are no maps, or the column is not among their numbers.
    """
    l_map, x_map, scaling = evidence.l_map, evidence.x_map, evidence.map_scaling
    if not (l_map and x_map and scaling):
        return None
    own = np.flatnonzero((l_map.samples == column) & ~np.isnan(scaling.spread))
    if not own.size:
        return None
    made = reconstruct(l_map, x_map, scaling, np.arange(len(x_map.samples)), own)
    placed = np.full((4, length), np.nan)
    placed[:, x_map.samples] = list(vars(made).values())
    return Reconstruction(*placed)
