"""The Robust SOM: of several maps, keep the one whose neighbourhoods a bootstrap confirms.

frequencies[i, j] = the share of resampled maps on which samples i and j are neighbours
chosen = argmin over candidates of the Frobenius norm of (neighbours − frequencies)

A sheet has two such maps: the L-SOM groups its columns, and the X-SOM its rows.
"""

from dataclasses import dataclass
from enum import Enum
from math import ceil, sqrt

import numpy as np

from nsom_engine.data.gaps import Cells
from nsom_engine.settings import Algorithm
from nsom_engine.som.batch import Samples
from nsom_engine.som.nesting import MapEstimates, read_map
from nsom_engine.som.training import (
    Map,
    Schedule,
    Viewer,
    fit,
    fit_with_snapshots,
    learn_codebook,
    project,
)
from nsom_engine.support.arrays import Floats, Halves, Integers, Mask, Singles
from nsom_engine.support.threads import Context

MOST_WATCHED = 600
"""Pairs grow with the square of the samples, so a long sheet is judged on a fixed subset."""

_MOST_UNITS_PER_SAMPLE = 4
_SAMPLES_IN_REACH = 4
_FIRST_RADIUS_SHARE, _LEAST_RADIUS = 0.4, 0.7
# A long sheet shows the map enough samples in fewer epochs.
_SAMPLES_IN_FULL_EPOCHS = 250


@dataclass(frozen=True)
class Bootstrap:
    resamples: int
    candidates: int
    dropped_share: float


@dataclass(frozen=True)
class RobustMap:
    chosen: Map
    stability: Floats | None
    """For each sample, the mean bootstrap frequency of its neighbours on the chosen map."""
    snapshots: Halves


def neighbours(best_units: Integers, side: int) -> Mask:
    """Samples × samples: whether two are on the same unit or on units that touch."""
    rows, columns = np.divmod(best_units.astype(np.int16), np.int16(side))
    touching = (np.abs(rows[:, None] - rows) <= 1) & (np.abs(columns[:, None] - columns) <= 1)
    placed = best_units >= 0
    near: Mask = touching & placed[:, None] & placed
    return near


def resampled_units(
    samples: Samples, watched: Integers, schedule: Schedule, dropped_share: float, context: Context
) -> Integers:
    """Train without some samples and components, then place all the watched samples."""
    random = context.branch("drop").random()
    rows, components = (
        np.sort(random.permutation(size)[: max(round(size * (1 - dropped_share)), 1)])
        for size in samples.values.shape
    )
    codebook = learn_codebook(Samples(samples.values[rows][:, components]), schedule, context)
    placed = Samples(samples.values[watched][:, components])
    return project(placed, codebook, schedule.side).best_units


def neighbour_frequencies(placements: list[Integers], side: int) -> Floats:
    """How often each pair were neighbours, among the maps that could place them both."""
    together = np.zeros((len(placements[0]),) * 2, np.float32)
    for best_units in placements:
        together += neighbours(best_units, side)
    placed = (np.array(placements) >= 0).astype(float)
    frequencies: Floats = together / np.maximum(placed.T @ placed, 1)
    return frequencies


def fit_robust(
    samples: Samples,
    schedule: Schedule,
    bootstrap: Bootstrap,
    context: Context,
    share: float = 0,
    viewer: Viewer | None = None,
) -> RobustMap:
    """`viewer` watches the first of the candidates train."""
    watched = np.sort(context.random().permutation(samples.count)[:MOST_WATCHED])
    placements = context.branch("resample").each(
        lambda _, task: resampled_units(samples, watched, schedule, bootstrap.dropped_share, task),
        range(bootstrap.resamples),
        share / 2,
    )
    candidates = context.branch("candidate").each(
        lambda number, task: fit_with_snapshots(
            samples, schedule, task, None if number else viewer
        ),
        range(bootstrap.candidates),
        share / 2,
    )
    frequencies = neighbour_frequencies(list(placements), schedule.side)

    def structure(candidate: Map) -> Mask:
        return neighbours(candidate.best_units[watched], schedule.side)

    chosen, snapshots = min(
        candidates, key=lambda made: float(np.linalg.norm(structure(made[0]) - frequencies))
    )
    others = structure(chosen) & ~np.eye(len(watched), dtype=bool)
    stability = np.full(samples.count, np.nan)
    with np.errstate(invalid="ignore"):
        stability[watched] = (frequencies * others).sum(axis=1) / others.sum(axis=1)
    return RobustMap(chosen, stability, snapshots)


_FEWEST_EPOCHS = {"online": 2, "batch": 6}


class Axis(Enum):
    L = "L-SOM"
    X = "X-SOM"

    def samples(self, standard: Singles) -> Samples:
        return Samples(standard.T if self is Axis.L else standard)

    def count(self, shape: tuple[int, ...]) -> int:
        return shape[1] if self is Axis.L else shape[0]

    def read(self, map_: Map, cells: Cells) -> MapEstimates:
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

    def schedule(self, side: int, samples: int) -> Schedule:
        epochs = self.epochs
        if not self.epochs_are_fixed:
            enough = ceil(epochs * _SAMPLES_IN_FULL_EPOCHS / samples)
            epochs = int(np.clip(enough, min(_FEWEST_EPOCHS[self.algorithm], epochs), epochs))
        # A unit that listens to fewer samples memorises them, and its distances say nothing.
        last_radius = max(_LEAST_RADIUS, side * sqrt(_SAMPLES_IN_REACH / (2 * np.pi * samples)))
        return Schedule(
            side, epochs, self.algorithm, max(_FIRST_RADIUS_SHARE * side, last_radius), last_radius
        )

    def plain(self, samples: Samples, side: int, context: Context) -> Map:
        return fit(samples, self.schedule(side, samples.count), context)

    def robust(
        self,
        samples: Samples,
        side: int,
        context: Context,
        share: float = 0,
        viewer: Viewer | None = None,
    ) -> RobustMap:
        schedule = self.schedule(side, samples.count)
        if self.bootstrap is None:
            plain, snapshots = fit_with_snapshots(samples, schedule, context, viewer)
            context.progress.advance(share)
            return RobustMap(plain, None, snapshots)
        return fit_robust(samples, schedule, self.bootstrap, context, share, viewer)
