"""The paper's method: size both maps by validation, test them, and fill from a robust pair."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, sqrt

import numpy as np

from nsom_engine.data.gaps import Cells, every_cell, without
from nsom_engine.job import Estimate, Job, Trial
from nsom_engine.registry import METHODS
from nsom_engine.results.evidence import Evidence, MapErrors, MapEvidence, SizeSearch
from nsom_engine.results.reconstructing import Reconstruction, reconstruct
from nsom_engine.settings import Algorithm, MapSettings
from nsom_engine.som.robust import Axis, Bootstrap, RobustMap, Trainer
from nsom_engine.som.training import Map, project
from nsom_engine.support.arrays import Floats, Singles
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import can_validate, held_out_cells, hide_at_random, share_of
from nsom_engine.validation.ranking import baseline_estimates
from nsom_engine.validation.size_search import (
    Fold,
    SizeSearcher,
    best_alone,
    best_pair,
    sides_to_try,
)

PAPER_FOLDS = 20
# The paper's 20 folds of 120 × 120. A larger sheet hides as many cells in fewer folds.
_CELLS_IN_ALL_FOLDS = PAPER_FOLDS * 120 * 120
_MOST_ROWS_SEARCHED, _MOST_CELLS_READ = 3000, 1_000_000

SideChoice = Callable[[SizeSearch], dict[Axis, int]]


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
            robust.snapshots,
        )

    return Evidence(describe(pair[Axis.L]), describe(pair[Axis.X]), scaling)


DEFAULTS = MapDefaults("online", epochs=10, resamples=20, candidates=10)
# A large sheet's maps differ little from one start to the next.
_MOST_CELLS_IN_FULL, _IF_LARGE = 1_000_000, replace(DEFAULTS, resamples=8, candidates=4)


@dataclass(frozen=True)
class _RowMap:
    """Of the three methods only the X-SOM, whose samples are rows, can fill new ones."""

    scaling: Scaling
    map_: Map

    def fill(self, values: Floats, context: Context) -> Floats:
        samples = Axis.X.samples(self.scaling.standardise(values))
        placed = project(samples, self.map_.codebook.astype(np.float32), self.map_.side)
        return self.scaling.restore(Axis.X.read(placed, every_cell(values.shape)).estimates)


def fill(job: Job) -> Estimate:
    return _run(job, best_pair, lambda made: made.nested)


def fill_from_series(job: Job) -> Estimate:
    return _run(job, best_alone, lambda made: made.l_som)


def fill_from_dates(job: Job) -> Estimate:
    return _run(job, best_alone, lambda made: made.x_som)


def _run(job: Job, choose: SideChoice, take: Callable[[Reconstruction], Floats]) -> Estimate:
    maps, progress = job.settings.maps, job.context.progress
    is_large = job.values.size > _MOST_CELLS_IN_FULL
    trainer = (_IF_LARGE if is_large else DEFAULTS).trainer(maps)
    sides = unvalidated_sides(maps, job.values.shape)
    search = trial = None
    errors: tuple[MapErrors, ...] = ()
    if (test := held_out_cells(job)) is not None:
        progress.begin("Sizing the maps", until=0.75)
        search = _search_sizes(job, without(job.values, test), trainer)
        sides = choose(search)
        search = replace(search, chosen=(sides[Axis.L], sides[Axis.X]))
        progress.show_search(search)
        progress.begin("Testing on hidden cells", until=0.91)
        trial, errors = _test(
            job, test, search, replace(trainer, bootstrap=None) if is_large else trainer
        )

    progress.begin("Training the final maps", until=1)
    scaling = Scaling.of(job.values)
    standard = scaling.standardise(job.values)
    pair = robust_pair(standard, sides, trainer, job.context.branch("final"), share=1)
    fills = take(read_pair(pair, scaling, job.gaps))
    evidence = replace(map_evidence(pair, scaling), search=search, map_errors=errors)
    model = _RowMap(scaling, pair[Axis.X].chosen)
    return Estimate(fills, trial, evidence, model=model)


def _search_sizes(job: Job, learning: Floats, trainer: Trainer) -> SizeSearch:
    maps, context = job.settings.maps, job.context.branch("search")
    random = context.random()
    count = share_of(~np.isnan(job.values), maps.validation_share)
    if len(learning) > _MOST_ROWS_SEARCHED:
        count = ceil(count * _MOST_ROWS_SEARCHED / len(learning))
        rows = random.choice(len(learning), _MOST_ROWS_SEARCHED, replace=False)
        sample = learning[np.sort(rows)]
        learning = sample if can_validate(~np.isnan(sample)) else learning
    observed = ~np.isnan(learning)
    folds = []
    for _ in range(maps.folds or min(ceil(_CELLS_IN_ALL_FOLDS / learning.size), PAPER_FOLDS)):
        context.progress.check()
        folds.append(Fold.of(learning, hide_at_random(observed, count, random)))
    sides = sides_to_try(maps, learning.shape)
    return SizeSearcher(folds, sides, Scaling.of(learning).spread).run(trainer, context)


def _test(
    job: Job, test: Cells, search: SizeSearch, trainer: Trainer
) -> tuple[Trial, tuple[MapErrors, ...]]:
    """The paper's table 1: each method at its own best size, on cells that chose nothing."""
    fold, context = Fold.of(job.values, test), job.context.branch("test")
    single_sides, pair_sides = best_alone(search), best_pair(search)
    visible = without(job.values, test)
    # The learning error of a large sheet is that of evenly spaced rows.
    step = ceil(visible.size / _MOST_CELLS_READ)
    learnt = np.nonzero(~np.isnan(visible[::step]))
    cells = np.append(test[0], step * learnt[0]), np.append(test[1], learnt[1])
    single, paired = (
        read_pair(
            robust_pair(fold.standard, sides, trainer, context, share=0.5),
            fold.scaling,
            cells,
        )
        for sides in (single_sides, pair_sides)
    )
    estimates, tested = baseline_estimates(visible, job.index.time, test), len(test[0])
    errors = []
    for method, made, sides, validation in (
        ("l-som", single.l_som, [single_sides[Axis.L]], search.l_errors),
        ("x-som", single.x_som, [single_sides[Axis.X]], search.x_errors),
        ("nested-som", paired.nested, list(pair_sides.values()), search.surface),
    ):
        squares = ((made - job.values[cells]) / fold.scaling.spread[cells[1]]) ** 2
        learning_error, test_error = squares[tested:].mean(), squares[:tested].mean()
        title = METHODS[method].title
        estimates[method] = made[:tested]
        errors.append(MapErrors(title, tuple(sides), learning_error, validation.min(), test_error))
    return Trial(test, estimates), tuple(errors)
