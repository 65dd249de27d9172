"""Monte Carlo validation of the two grid sizes, on the same masks for every size.

Each map is fitted once for each size and mask, and the pairs are combined afterwards, so the whole
L × X surface costs L + X fits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nsom_engine.data.gaps import Cells, without
from nsom_engine.results.evidence import SizeSearch
from nsom_engine.settings import MapSettings
from nsom_engine.som.batch import Samples
from nsom_engine.som.nesting import MapEstimates, nest
from nsom_engine.som.robust import Axis, Trainer, largest_useful_side
from nsom_engine.som.training import Map
from nsom_engine.support.arrays import Floats, Integers, Singles
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context

Sides = dict[Axis, Integers]


@dataclass(frozen=True)
class Fold:
    """A sheet with some cells hidden, scaled by the cells left visible."""

    cells: Cells
    scaling: Scaling
    standard: Singles
    truth: Floats
    """The hidden cells' values, in the sheet's units."""

    @classmethod
    def of(cls, values: Floats, cells: Cells) -> "Fold":
        visible = without(values, cells)
        scaling = Scaling.of(visible)
        return cls(cells, scaling, scaling.standardise(visible), values[cells])

    @cached_property
    def samples(self) -> dict[Axis, Samples]:
        return {axis: axis.samples(self.standard) for axis in Axis}

    @cached_property
    def hidden_scaling(self) -> Scaling:
        return self.scaling.for_columns(self.cells[1])


def sides_to_try(maps: MapSettings, shape: tuple[int, ...]) -> Sides:
    def sides(axis: Axis, fixed: int | None) -> Integers:
        if fixed:
            return np.array([fixed])
        largest = min(maps.largest_side, largest_useful_side(axis.count(shape)))
        return np.arange(maps.smallest_side, max(largest, maps.smallest_side) + 1)

    return {Axis.L: sides(Axis.L, maps.l_side), Axis.X: sides(Axis.X, maps.x_side)}


class SizeSearcher:
    """Holds what each map said about the folds' hidden cells, and the errors that follow."""

    def __init__(self, folds: list[Fold], sides: Sides, spread: Floats) -> None:
        """Errors are measured in `spread`, which has one number for each column."""
        self.folds, self.sides = folds, sides
        self.readings: dict[Axis, list[MapEstimates]] = {axis: [] for axis in Axis}
        self.maps: dict[Axis, list[list[Map]]] = {axis: [] for axis in Axis}
        """By size and then by fold, if they are kept."""
        self._truth = np.concatenate([f.hidden_scaling.standardise(f.truth) for f in folds])
        ratios = [f.hidden_scaling.spread / spread[f.cells[1]] for f in folds]
        self._weights = np.concatenate(ratios).astype(np.float32) ** 2 / len(self._truth)
        self._errors = {axis: np.full(len(sides[axis]), np.nan) for axis in Axis}
        self._surface = np.full((len(sides[Axis.L]), len(sides[Axis.X])), np.nan)

    def run(self, trainer: Trainer, context: Context, keep_maps: bool = False) -> SizeSearch:
        """Small maps first, so that the curves grow from left to right."""
        maps = sorted(
            ((int(s), axis) for axis in Axis for s in self.sides[axis]), key=lambda m: m[0]
        )
        units = sum(side * side for side, _ in maps)
        started = [
            context.branch(axis.name, side).each(
                _fitter(trainer, axis, side), self.folds, side * side / units, aside=True
            )
            for side, axis in maps
        ]
        for (_, axis), fitting in zip(maps, started, strict=True):
            fitted = list(fitting)
            by_fold = zip(fitted, self.folds, strict=True)
            self._record(axis, [axis.read(map_, fold.cells) for map_, fold in by_fold])
            if keep_maps:
                self.maps[axis].append(fitted)
            context.progress.show_search(self.result())
        return self.result()

    def _record(self, axis: Axis, by_fold: list[MapEstimates]) -> None:
        reading = MapEstimates(
            np.concatenate([part.estimates for part in by_fold]),
            np.concatenate([part.closeness for part in by_fold]),
        )
        place = len(self.readings[axis])
        self.readings[axis].append(reading)
        self._errors[axis][place] = self._error(reading.estimates)
        if axis is Axis.L:
            for x, other in enumerate(self.readings[Axis.X]):
                self._surface[place, x] = self._error(nest(reading, other))
        else:
            for l, other in enumerate(self.readings[Axis.L]):  # noqa: E741
                self._surface[l, place] = self._error(nest(other, reading))

    def result(self) -> SizeSearch:
        return SizeSearch(
            self.sides[Axis.L],
            self.sides[Axis.X],
            self._errors[Axis.L].copy(),
            self._errors[Axis.X].copy(),
            self._surface.copy(),
            len(self.folds),
        )

    def _error(self, estimates: Floats) -> float:
        return float((estimates - self._truth) ** 2 @ self._weights)


def _fitter(trainer: Trainer, axis: Axis, side: int) -> Callable[[Fold, Context], Map]:
    return lambda fold, task: trainer.plain(fold.samples[axis], side, task)


def best_pair(search: SizeSearch) -> dict[Axis, int]:
    l_place, x_place = np.unravel_index(search.surface.argmin(), search.surface.shape)
    return {Axis.L: int(search.l_sides[l_place]), Axis.X: int(search.x_sides[x_place])}


def best_alone(search: SizeSearch) -> dict[Axis, int]:
    return {
        Axis.L: int(search.l_sides[search.l_errors.argmin()]),
        Axis.X: int(search.x_sides[search.x_errors.argmin()]),
    }
