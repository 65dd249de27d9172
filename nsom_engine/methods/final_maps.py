"""The robust pair of maps that a run ends with, and the evidence that they give."""

from dataclasses import dataclass
from functools import partial
from math import ceil, sqrt

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.results.evidence import Evidence, MapEvidence
from nsom_engine.results.reconstructing import Reconstruction, reconstruct
from nsom_engine.settings import Algorithm, MapSettings
from nsom_engine.som.pair import Axis, Trainer
from nsom_engine.som.robust import Bootstrap, RobustMap
from nsom_engine.support.arrays import Singles
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context
from nsom_engine.validation.size_search import sides_to_try


@dataclass(frozen=True)
class MapDefaults:
    """A method's own values for the settings that the user left open."""

    algorithm: Algorithm
    epochs: int
    resamples: int
    candidates: int

    def trainer(self, maps: MapSettings) -> Trainer:
        bootstrap = Bootstrap(
            maps.resamples or self.resamples, maps.candidates or self.candidates, maps.dropped_share
        )
        return Trainer(
            maps.algorithm or self.algorithm,
            maps.epochs or self.epochs,
            bootstrap if maps.robust else None,
            epochs_are_fixed=maps.epochs is not None,
        )


def unvalidated_sides(maps: MapSettings, shape: tuple[int, ...]) -> dict[Axis, int]:
    """About one unit for each sample, for a sheet too small to choose on."""
    return {
        axis: int(np.clip(ceil(sqrt(axis.count(shape))), sides[0], sides[-1]))
        for axis, sides in sides_to_try(maps, shape).items()
    }


def robust_pair(
    standard: Singles, sides: dict[Axis, int], trainer: Trainer, context: Context, share: float
) -> dict[Axis, RobustMap]:
    units = sum(side * side for side in sides.values())
    return {
        axis: trainer.robust(
            axis.samples(standard),
            side,
            context.branch(axis.name),
            share * side * side / units,
            partial(context.progress.show_map, axis.name),
        )
        for axis, side in sides.items()
    }


def read_pair(pair: dict[Axis, RobustMap], scaling: Scaling, cells: Cells) -> Reconstruction:
    return reconstruct(pair[Axis.L].chosen, pair[Axis.X].chosen, scaling, *cells)


def map_evidence(pair: dict[Axis, RobustMap], scaling: Scaling) -> Evidence:
    def describe(robust: RobustMap) -> MapEvidence:
        map_ = robust.chosen
        return MapEvidence(
            map_.side,
            map_.codebook.astype(np.float32, copy=False),
            np.arange(len(map_.best_units)),
            np.arange(map_.codebook.shape[1]),
            map_.best_units,
            map_.distances,
            robust.stability,
            robust.film,
        )

    return Evidence(describe(pair[Axis.L]), describe(pair[Axis.X]), scaling)
