"""Fits a Gaussian mixture by EM, or by Figueiredo and Jain's minimum message length (2002).

For n rows with log likelihood L, and K components of p parameters each:

    message length = (p Σ log(n shares[k] / 12) + K (log(n / 12) + p + 1)) / 2 − L
    shares[k] ∝ max(sizes[k] − p / 2, 0)

That search starts with too many components. EM updates them one at a time, and one that has too few
rows to pay for its parameters dies. Once EM has converged the weakest is removed, and so on down to
one. The mixture with the shortest message is kept.
"""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from nsom_engine.models.clustering.base import FAINTEST, Clusters, one_hot, softmax
from nsom_engine.models.clustering.centroids import k_means, nearest_centres
from nsom_engine.models.clustering.diagonal_gaussians import (
    DiagonalComponent,
    DiagonalMixture,
    SufficientStatistics,
)
from nsom_engine.models.clustering.full_gaussians import FullComponent, FullMixture, PiecedRows
from nsom_engine.models.student_mixture import Mixture, Prior
from nsom_engine.som.batch import Samples
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import Context

_ROUNDS, _STARTING_ROUNDS = 15, 5
_TOLERANCE = 1e-3
"""The gain in log density, for each cell, at which EM stops."""
_GAUSSIAN = 1e8
"""Degrees of freedom at which a Student-t is a Gaussian."""
_PRIOR_ROWS, _LEAST_VARIANCE = 10, 1e-3
_RIDGE = 0.3

MML_TOLERANCE = 1e-3
"""The shortening of the message, in nats for each cell, at which EM stops."""
_MOST_SWEEPS = 100


def prior_for(values: Floats) -> Prior:
    """The fewer rows there are to a column, the less a covariance can be trusted."""
    crowding = min(values.shape[1] / len(values), 2)
    return Prior(_GAUSSIAN, _PRIOR_ROWS, _LEAST_VARIANCE + _RIDGE * crowding**1.5)


def _groups(values: Floats, count: int, context: Context) -> tuple[Floats, Integers]:
    """The rows with their gaps at their k-means centre, and their labels."""
    samples = Samples(values.astype(np.float32))
    centres = k_means(samples, count, context, _STARTING_ROUNDS).centres
    labels = nearest_centres(samples, centres)
    return np.where(samples.observed, values, centres[labels]), labels


def full_start(values: Floats, count: int, context: Context) -> FullMixture:
    return FullMixture(Mixture.of_groups(*_groups(values, count, context), prior_for(values)))


def diagonal_start(values: Floats, count: int, context: Context) -> DiagonalMixture:
    labels = _groups(values, count, context)[1]
    weights = one_hot(labels, labels.max() + 1).T
    return DiagonalMixture.of_weights(SufficientStatistics(values), weights, prior_for(values))


def full_mixture(values: Floats, count: int, context: Context) -> FullMixture:
    mixture, sheet = full_start(values, count, context), PiecedRows(values, context.progress)
    density = -np.inf
    for _ in range(_ROUNDS):
        context.progress.check()
        before, (mixture, density) = density, mixture.em_step(sheet)
        if density - before < _TOLERANCE * values.shape[1]:
            break
    return mixture


def diagonal_mixture(values: Floats, count: int, context: Context) -> DiagonalMixture:
    mixture, statistics = diagonal_start(values, count, context), SufficientStatistics(values)
    density, prior = -np.inf, prior_for(values)
    for _ in range(_ROUNDS):
        context.progress.check()
        densities, weights = mixture.expect(statistics)
        mixture = DiagonalMixture.of_weights(statistics, weights, prior)
        before, density = density, densities.mean()
        if density - before < _TOLERANCE * values.shape[1]:
            break
    return mixture


def gaussians_of(values: Floats, memberships: Floats, progress: Progress) -> FullMixture:
    """A Gaussian over all of `values` for each of some clusters that were found on other data."""
    sheet, (length, count) = PiecedRows(values, progress), memberships.shape
    # Every cluster keeps a trace of one row, so that none is lost for want of rows.
    weights = memberships[sheet.order].T + np.eye(1, length) * 1e-3
    width = values.shape[1]
    unrelated = np.zeros((count, width)), np.tile(np.eye(width), (count, 1, 1))
    mixture = FullMixture(Mixture(weights.sum(axis=1), *unrelated, prior_for(values)))
    for _ in range(_ROUNDS):
        before = mixture.mixture.covariances
        mixture = mixture.refitted(mixture.components(sheet), weights)
        if np.abs(mixture.mixture.covariances - before).mean() < _TOLERANCE:
            break
    return mixture


Component = TypeVar("Component", FullComponent, DiagonalComponent)


@dataclass(frozen=True)
class MmlFit:
    clusters: Clusters
    lengths: dict[int, float]
    """In nats, less a constant, for each number of components at which EM converged."""


def mml_full(
    values: Floats, most: int, context: Context, tolerance: float = MML_TOLERANCE
) -> MmlFit:
    start = full_start(values, most, context)
    components = start.components(PiecedRows(values, context.progress))
    pruning = _Pruning(components, start.mixture.sizes, prior_for(values), context.progress)
    (sizes, means, spreads), lengths = pruning.run(tolerance * values.size)
    mixture = replace(start.mixture, sizes=sizes, means=means, covariances=spreads)
    return MmlFit(FullMixture(mixture), lengths)


def mml_diagonal(values: Floats, most: int, context: Context) -> MmlFit:
    start, statistics = diagonal_start(values, most, context), SufficientStatistics(values)
    pairs = zip(start.means, start.variances, strict=True)
    components = [DiagonalComponent(statistics, *pair) for pair in pairs]
    pruning = _Pruning(components, start.sizes, prior_for(values), context.progress)
    best, lengths = pruning.run(MML_TOLERANCE * values.size)
    return MmlFit(DiagonalMixture(*best), lengths)


class _Pruning(Generic[Component]):
    def __init__(
        self, components: list[Component], sizes: Floats, prior: Prior, progress: Progress
    ) -> None:
        self._components: list[Component] = components
        self._shares, self._prior, self._progress = sizes / sizes.sum(), prior, progress
        self._pooled = np.tensordot(self._shares, [part.spread for part in components], 1)
        self._length, self._parameters = len(components[0].log_densities), components[0].parameters
        self._rescale()

    def run(self, tolerance: float) -> tuple[tuple[Floats, Floats, Floats], dict[int, float]]:
        """The sizes, means and spreads of the best mixture, and every message's length."""
        lengths: dict[int, float] = {}
        while True:
            message = np.inf
            for _ in range(_MOST_SWEEPS):
                count, before = len(self._components), message
                self._sweep()
                message = self._message_length()
                if count == len(self._components) and before - message < tolerance:
                    break
            count = len(self._components)
            if message < min(lengths.values(), default=np.inf):
                means = np.array([part.mean for part in self._components])
                spreads = np.array([part.spread for part in self._components])
                best = self._length * self._shares, means, spreads
            lengths[count] = message
            if count == 1:
                return best, lengths
            self._remove(int(self._shares.argmin()))

    def _sweep(self) -> None:
        """Component-wise EM: the rows of one that dies go at once to those that follow."""
        place = 0
        while place < len(self._components):
            self._progress.check()
            inverse_totals = 1 / (self._shares @ self._densities)
            sizes = self._shares * (self._densities @ inverse_totals)
            supports = np.maximum(sizes - self._parameters / 2, 0)
            if not supports[place] and len(self._components) > 1:
                self._remove(place)
                continue
            weights = self._shares[place] * self._densities[place] * inverse_totals
            self._shares[place] = supports[place] / supports.sum() if supports[place] else 1
            self._shares /= self._shares.sum()
            component = self._components[place].refitted(weights, self._pooled, self._prior)
            self._components[place] = component
            self._set_density(place)
            place += 1

    def _set_density(self, place: int) -> None:
        densities = self._densities[place]
        np.subtract(self._components[place].log_densities, self._log_scales, out=densities)
        np.exp(densities.clip(FAINTEST, -FAINTEST, out=densities), out=densities)

    def _remove(self, place: int) -> None:
        del self._components[place]
        self._shares = np.delete(self._shares, place)
        self._shares /= self._shares.sum()
        self._rescale()

    def _rescale(self) -> None:
        """Densities are kept as multiples of each row's scale, where they cannot underflow."""
        self._log_scales, self._densities = softmax(
            np.array([part.log_densities for part in self._components])
        )

    def _message_length(self) -> float:
        """The cost of stating the mixture, and then the rows with its help."""
        totals = self._shares @ self._densities
        if np.abs(np.log([totals.min(), totals.max()])).max() > -FAINTEST / 2:
            self._rescale()
            totals = self._shares @ self._densities
        count, scale = len(self._shares), self._length / 12
        model = self._parameters * np.log(scale * self._shares).sum()
        model += count * (np.log(scale) + self._parameters + 1)
        return float(model / 2 - np.log(totals).sum() - self._log_scales.sum())
