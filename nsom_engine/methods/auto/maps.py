"""The maps' part: a short search for their sizes, its maps as members, and the robust pair."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nsom_engine.data.gaps import Cells
from nsom_engine.job import Job
from nsom_engine.methods.auto.base import Member, Predictions, Task
from nsom_engine.methods.nested import (
    MapDefaults,
    map_evidence,
    robust_pair,
    unvalidated_sides,
)
from nsom_engine.results.evidence import Evidence, SizeSearch
from nsom_engine.som.nesting import MapEstimates, nest
from nsom_engine.som.robust import Axis
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.scaling import Scaling
from nsom_engine.validation.size_search import (
    Fold,
    SizeSearcher,
    best_alone,
    best_pair,
    sides_to_try,
)

_DEFAULTS = MapDefaults("online", epochs=10, resamples=8, candidates=4)
_SIDES_TRIED = 5
_READABLE_SIDE, _TOLERANCE = 6, 0.03


@dataclass(frozen=True)
class _Ensemble(Member):
    place: int
    """Among what `MapSearch.ensembles` gives."""
    signals_error = False

    def suits(self, task: Task) -> bool:
        return bool(task.folds) and task.index.has_time and task.learns_from_all

    def predict(self, task: Task) -> Predictions:
        return task.shared(MapSearch).ensembles[self.place]


MEMBERS = (
    _Ensemble(
        "l-som-ensemble",
        "L-SOM ensemble",
        "Groups of similar series, averaged over maps of several sizes.",
        0,
    ),
    _Ensemble(
        "x-som-ensemble",
        "X-SOM ensemble",
        "Groups of similar dates, averaged over maps of several sizes.",
        1,
    ),
    _Ensemble(
        "nested-ensemble",
        "Nested ensemble",
        "The paper’s blend of the two maps, averaged over their sizes.",
        2,
    ),
)


class MapSearch:
    def __init__(self, task: Task) -> None:
        job, maps, self._wanted = task.job, task.job.settings.maps, task.wanted
        folds = [Fold.of(task.learning, cells) for cells in task.folds]
        sides = {axis: _few(all_) for axis, all_ in sides_to_try(maps, task.learning.shape).items()}
        self._searcher = SizeSearcher(folds, sides, Scaling.of(task.learning).spread)
        search = self._searcher.run(_DEFAULTS.trainer(maps), job.context.branch("search"), True)
        self.search = replace(search, chosen=_finest_of_the_best(search))
        job.context.progress.show_search(self.search)

    def rivals(self) -> dict[str, Floats]:
        """The paper's three methods on the hidden cells, each at the size that suited it best."""
        searcher = self._searcher

        def at(sides: dict[Axis, int]) -> list[MapEstimates]:
            return [searcher.readings[a][list(searcher.sides[a]).index(sides[a])] for a in Axis]

        by_series, by_dates = at(best_alone(self.search))
        standard = by_series.estimates, by_dates.estimates, nest(*at(best_pair(self.search)))
        ends = np.cumsum([len(fold.truth) for fold in searcher.folds])[:-1]
        return {
            name: np.concatenate(
                [
                    fold.hidden_scaling.restore(part)
                    for fold, part in zip(searcher.folds, np.split(estimates, ends), strict=True)
                ]
            )
            for name, estimates in zip(("l-som", "x-som", "nested-som"), standard, strict=True)
        }

    @cached_property
    def ensembles(self) -> list[Predictions]:
        """Of the L-SOM, the X-SOM and their blend."""
        folds = list(enumerate(self._searcher.folds))
        out_of_fold = np.hstack([self._ensembles(number, fold.cells) for number, fold in folds])
        final = np.mean([self._ensembles(number, self._wanted) for number, _ in folds], axis=0)
        return list(map(Predictions, out_of_fold, final))

    def _ensembles(self, number: int, cells: Cells) -> Floats:
        """The smallest map has too few units to help, unless it is the only one."""

        def averaged(axis: Axis) -> MapEstimates:
            maps = self._searcher.maps[axis]
            readings = [axis.read(by_fold[number], cells) for by_fold in maps[1:] or maps]
            return MapEstimates(
                np.mean([reading.estimates for reading in readings], axis=0),
                np.mean([reading.closeness for reading in readings], axis=0),
            )

        by_series, by_dates = map(averaged, Axis)
        standard = np.stack((by_series.estimates, by_dates.estimates, nest(by_series, by_dates)))
        return self._searcher.folds[number].scaling.for_columns(cells[1]).restore(standard)


def final_maps(job: Job, learning: Floats, search: SizeSearch | None) -> Evidence:
    maps, scaling = job.settings.maps, Scaling.of(learning)
    sides = unvalidated_sides(maps, learning.shape)
    if search and search.chosen:
        sides = dict(zip(Axis, search.chosen, strict=True))
    context = job.context.branch("final")
    pair = robust_pair(scaling.standardise(learning), sides, _DEFAULTS.trainer(maps), context, 1)
    return replace(map_evidence(pair, scaling), search=search)


def _finest_of_the_best(search: SizeSearch) -> tuple[int, int]:
    """The final pair is there to be looked at, and a map of four units shows little."""
    smaller_side = np.minimum.outer(search.l_sides, search.x_sides).clip(max=_READABLE_SIDE)
    is_good = search.surface <= search.surface.min() * (1 + _TOLERANCE)
    best = np.lexsort((search.surface.ravel(), -(smaller_side * is_good).ravel()))[0]
    l_place, x_place = np.unravel_index(best, search.surface.shape)
    return int(search.l_sides[l_place]), int(search.x_sides[x_place])


def _few(sides: Integers) -> Integers:
    return np.unique(np.geomspace(sides[0], sides[-1], _SIDES_TRIED).round().astype(np.intp))
