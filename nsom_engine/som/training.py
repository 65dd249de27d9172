"""Trains Kohonen's self-organizing map on samples with gaps, in pieces short enough to stop.

For a sample x with the observed components o, and the codebook w (the paper's equations 1 to 3):

    best unit = argmin over u of Σ (x[k] − w[u, k])²      for k in o
    neighbourhood[u] = exp(−(grid distance from the best unit / radius)² / 2)
    online:  w[u, o] += rate × neighbourhood[u] × (x[o] − w[u, o])
    batch:   w[u, k] = Σ neighbourhood[u] x[k] / Σ neighbourhood[u]     over the samples with k

The radius and the rate fall in straight lines.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from nsom_engine.settings import Algorithm
from nsom_engine.som import batch, online
from nsom_engine.som.batch import Samples
from nsom_engine.support.arrays import Floats, Halves, Integers, Singles
from nsom_engine.support.errors import SettingsError, require_choice, require_whole
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import Context

_FIRST_RATE, _RATE_PER_UNIT, _LAST_RATES = 0.5, 0.1, (0.05, 0.25)
# Multiplications in one kernel call: well under a tenth of a second.
_WORK_BETWEEN_CHECKS = 500_000_000
_LONGEST_STAGE = 256
_FRAMES = 20

Watcher = Callable[[Singles], None]
"""Is shown the codebook at its start, and now and then as it trains."""
Viewer = Callable[[Halves], None]
"""Is shown each snapshot: the codebook, small enough to keep and to draw at once."""

_MOST_COMPONENTS, _MOST_FRAMES = 60, 21
_LARGEST_HALF = 60_000


@dataclass(frozen=True)
class Schedule:
    side: int
    epochs: int
    algorithm: Algorithm
    first_radius: float
    last_radius: float

    def radii(self, steps: int) -> Floats:
        """Falls in a straight line; a single step is taken at the last radius."""
        return np.linspace(self.last_radius, self.first_radius, steps)[::-1].copy()


@dataclass(frozen=True)
class Map:
    side: int
    codebook: Singles | Floats
    """Units × components. Unit `u` is at row and column `divmod(u, side)` of the grid."""
    best_units: Integers
    """One for each sample; -1 for a sample with nothing observed."""
    distances: Floats
    """Each sample's mean squared distance from its best unit, over its observed components."""


def train(
    samples: ArrayLike,
    side: int = 17,
    epochs: int = 100,
    algorithm: Algorithm = "online",
    seed: int = 0,
    radius: tuple[float, float] | None = None,
) -> Map:
    """Train a square map on samples × components, in which NaN marks a gap.

    The Gaussian neighbourhood's radius falls from `radius[0]` to `radius[1]` units: by default,
    from half the side to 1. Components are not rescaled.
    """
    require_whole("side", side, 1)
    require_whole("epochs", epochs, 1)
    require_whole("seed", seed, 0)
    require_choice("algorithm", algorithm, get_args(Algorithm))
    first_radius, last_radius = radius or (max(side / 2, 1), 1)
    if not (first_radius > 0 and last_radius > 0):
        raise SettingsError(f"Both radii must be above 0; they are {radius!r}.")
    values = np.asarray(samples, dtype=float)
    if values.ndim != 2 or not values.size:
        raise SettingsError("samples must be a table of samples × components, and not empty.")
    lowest, highest = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    if np.isinf(lowest).any() or np.isinf(highest).any() or np.isnan(lowest).all():
        raise SettingsError("samples must hold at least one number, and no infinity.")

    # The kernels work in single precision, which needs numbers near zero and of moderate size.
    centre = np.nan_to_num(lowest / 2 + highest / 2)
    size = float(np.nanmax(highest / 2 - lowest / 2)) or 1.0
    moderate = values - centre
    moderate /= size
    schedule = Schedule(side, epochs, algorithm, first_radius, last_radius)
    trained = fit(Samples(moderate.astype(np.float32)), schedule, Context((int(seed),), Progress()))
    codebook = trained.codebook * np.float64(size) + centre
    return replace(trained, codebook=codebook, distances=trained.distances * size * size)


def fit(
    samples: Samples, schedule: Schedule, context: Context, watch: Watcher | None = None
) -> Map:
    return project(samples, learn_codebook(samples, schedule, context, watch), schedule.side)


def project(samples: Samples, codebook: Singles, side: int) -> Map:
    best_units = batch.find_best_units(codebook, samples.zero_filled, *samples.gaps)
    distances = batch.mean_distances(codebook, samples.values, best_units)
    best_units[np.isinf(distances)] = -1
    return Map(side, codebook, best_units, distances)


def learn_codebook(
    samples: Samples, schedule: Schedule, context: Context, watch: Watcher | None = None
) -> Singles:
    units, random = schedule.side**2, context.random()
    if not samples.informative.size:
        return np.zeros((units, samples.width), np.float32)
    chosen = samples.informative[random.integers(len(samples.informative), size=units)]
    codebook = np.where(samples.observed[chosen], samples.values[chosen], samples.means)
    if watch:
        watch(codebook)
    if schedule.algorithm == "online":
        return _learn_online(codebook, samples, schedule, random, context.progress, watch)
    radii = schedule.radii(schedule.epochs)
    for piece in _pieces(schedule.epochs, samples.count * codebook.size, watch):
        context.progress.check()
        batch.train_batch(codebook, schedule.side, samples.zero_filled, *samples.gaps, radii[piece])
        if watch:
            watch(codebook)
    return codebook


def _learn_online(
    codebook: Singles,
    samples: Samples,
    schedule: Schedule,
    random: np.random.Generator,
    progress: Progress,
    watch: Watcher | None,
) -> Singles:
    # Each epoch presents every sample once. The radius and rate step down after each stage.
    order = random.permuted(np.tile(samples.informative, (schedule.epochs, 1)), axis=1)
    longest = min(_LONGEST_STAGE, max(_WORK_BETWEEN_CHECKS // codebook.size, 1))
    stages = schedule.epochs * -(-order.shape[1] // longest)
    order = np.resize(order, (stages, -(-order.size // stages)))
    # Where units outnumber samples each is updated seldom, and needs a higher rate to settle.
    last_rate = np.clip(_RATE_PER_UNIT * len(codebook) / len(samples.informative), *_LAST_RATES)
    radii, rates = schedule.radii(stages), np.linspace(_FIRST_RATE, last_rate, stages)
    tiles = online.to_tiles(codebook)
    for piece in _pieces(stages, order.shape[1] * tiles.size, watch):
        progress.check()
        online.train_online(
            tiles, schedule.side, *samples.known, order[piece], radii[piece], rates[piece]
        )
        if watch:
            watch(online.from_tiles(tiles, len(codebook)))
    return online.from_tiles(tiles, len(codebook))


def _pieces(steps: int, work_per_step: int, watch: Watcher | None) -> list[slice]:
    length = max(_WORK_BETWEEN_CHECKS // work_per_step, 1)
    length = min(length, -(-steps // _FRAMES)) if watch else length
    return [slice(start, start + length) for start in range(0, steps, length)]


def fit_with_snapshots(
    samples: Samples, schedule: Schedule, context: Context, viewer: Viewer | None = None
) -> tuple[Map, Halves]:
    """Also snapshots × units × evenly spaced components. `viewer` sees each as it is made."""
    frames: list[Halves] = []
    step = -(-samples.width // _MOST_COMPONENTS)

    def frame_of(codebook: Singles) -> Halves:
        return codebook[:, ::step].clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16)

    def watch(codebook: Singles) -> None:
        frames.append(frame_of(codebook))
        if viewer:
            viewer(frames[-1])

    trained = fit(samples, schedule, context, watch)
    frames = frames or [frame_of(trained.codebook.astype(np.float32))]
    kept = np.unique(np.linspace(0, len(frames) - 1, _MOST_FRAMES).round().astype(int))
    return trained, np.array(frames)[kept]
