"""The two maps of a sheet: the L-SOM groups its columns and the X-SOM its rows."""

from dataclasses import dataclass
from enum import Enum
from math import ceil, sqrt

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.settings import Algorithm
from nsom_engine.som.batch import Samples
from nsom_engine.som.nesting import Reading, read_map
from nsom_engine.som.robust import Bootstrap, RobustMap, fit_robust
from nsom_engine.som.snapshots import Viewer, fit_on_film
from nsom_engine.som.training import Map, Recipe, fit
from nsom_engine.support.arrays import Singles
from nsom_engine.support.threads import Context

_MOST_UNITS_PER_SAMPLE = 4
_SAMPLES_IN_REACH = 4
_LEAST_RADIUS = 0.7
# A long sheet shows the map enough samples in fewer epochs.
_SAMPLES_IN_FULL_EPOCHS = 250
_FEWEST_EPOCHS = {"online": 2, "batch": 6}


class Axis(Enum):
    L = "L-SOM"
    X = "X-SOM"

    def samples(self, standard: Singles) -> Samples:
        return Samples(standard.T if self is Axis.L else standard)

    def count(self, shape: tuple[int, ...]) -> int:
        return shape[1] if self is Axis.L else shape[0]

    def read(self, map_: Map, cells: Cells) -> Reading:
        rows, columns = cells
        return read_map(map_, columns, rows) if self is Axis.L else read_map(map_, rows, columns)


def largest_useful_side(samples: int) -> int:
    return ceil(sqrt(_MOST_UNITS_PER_SAMPLE * samples))


@dataclass(frozen=True)
class Trainer:
    """How a run trains its maps."""

    algorithm: Algorithm
    epochs: int
    bootstrap: Bootstrap | None
    epochs_are_fixed: bool = False

    def recipe(self, side: int, samples: int) -> Recipe:
        epochs = self.epochs
        if not self.epochs_are_fixed:
            enough = ceil(epochs * _SAMPLES_IN_FULL_EPOCHS / samples)
            epochs = int(np.clip(enough, min(_FEWEST_EPOCHS[self.algorithm], epochs), epochs))
        # A unit that listens to fewer samples memorises them, and its distances say nothing.
        last_radius = max(_LEAST_RADIUS, side * sqrt(_SAMPLES_IN_REACH / (2 * np.pi * samples)))
        return Recipe(side, epochs, self.algorithm, max(0.4 * side, last_radius), last_radius)

    def plain(self, samples: Samples, side: int, context: Context) -> Map:
        return fit(samples, self.recipe(side, samples.count), context)

    def robust(
        self,
        samples: Samples,
        side: int,
        context: Context,
        share: float = 0,
        viewer: Viewer | None = None,
    ) -> RobustMap:
        recipe = self.recipe(side, samples.count)
        if self.bootstrap is None:
            plain, film = fit_on_film(samples, recipe, context, viewer)
            context.progress.advance(share)
            return RobustMap(plain, None, film)
        return fit_robust(samples, recipe, self.bootstrap, context, share, viewer)
