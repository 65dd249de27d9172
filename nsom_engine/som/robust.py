"""The Robust SOM: of several maps, keep the one whose neighbourhoods a bootstrap confirms."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.som.batch import Samples
from nsom_engine.som.snapshots import Viewer, fit_on_film
from nsom_engine.som.training import Map, Recipe, learn_codebook, project
from nsom_engine.support.arrays import Floats, Halves, Integers, Mask
from nsom_engine.support.threads import Context

MOST_WATCHED = 600
"""Pairs grow with the square of the samples, so a long sheet is judged on a fixed subset."""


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
    film: Halves


def neighbours(best_units: Integers, side: int) -> Mask:
    """Samples × samples: whether two are on the same unit or on units that touch."""
    rows, columns = np.divmod(best_units.astype(np.int16), np.int16(side))
    touching = (np.abs(rows[:, None] - rows) <= 1) & (np.abs(columns[:, None] - columns) <= 1)
    placed = best_units >= 0
    near: Mask = touching & placed[:, None] & placed
    return near


def resampled_units(
    samples: Samples, watched: Integers, recipe: Recipe, dropped_share: float, context: Context
) -> Integers:
    """Train without some samples and components, then place all the watched samples."""
    random = context.branch("drop").random()
    rows, components = (
        np.sort(random.permutation(size)[: max(round(size * (1 - dropped_share)), 1)])
        for size in samples.values.shape
    )
    codebook = learn_codebook(Samples(samples.values[rows][:, components]), recipe, context)
    placed = Samples(samples.values[watched][:, components])
    return project(placed, codebook, recipe.side).best_units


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
    recipe: Recipe,
    bootstrap: Bootstrap,
    context: Context,
    share: float = 0,
    viewer: Viewer | None = None,
) -> RobustMap:
    """`viewer` watches the first of the candidates train."""
    watched = np.sort(context.random().permutation(samples.count)[:MOST_WATCHED])
    placements = context.branch("resample").each(
        lambda _, task: resampled_units(samples, watched, recipe, bootstrap.dropped_share, task),
        range(bootstrap.resamples),
        share / 2,
    )
    candidates = context.branch("candidate").each(
        lambda number, task: fit_on_film(samples, recipe, task, None if number else viewer),
        range(bootstrap.candidates),
        share / 2,
    )
    frequencies = neighbour_frequencies(list(placements), recipe.side)

    def structure(candidate: Map) -> Mask:
        return neighbours(candidate.best_units[watched], recipe.side)

    chosen, film = min(
        candidates, key=lambda made: float(np.linalg.norm(structure(made[0]) - frequencies))
    )
    others = structure(chosen) & ~np.eye(len(watched), dtype=bool)
    stability = np.full(samples.count, np.nan)
    with np.errstate(invalid="ignore"):
        stability[watched] = (frequencies * others).sum(axis=1) / others.sum(axis=1)
    return RobustMap(chosen, stability, film)
