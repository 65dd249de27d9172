"""A mixture of Gaussians with diagonal covariances. A gap drops its term: all is matrix products.

log density[k] = −Σ ((x[j] − means[k, j])² / variances[k, j] + log variances[k, j]) / 2
weights[k] ∝ sizes[k] density[k]
variances = (scatter + prior_rows × pooled) / (counts + prior_rows) + least_variance
"""

from dataclasses import dataclass

import numpy as np

from nsom_engine.models.clustering.base import Clusters, softmax
from nsom_engine.models.student_mixture import Prior
from nsom_engine.support.arrays import Floats
from nsom_engine.support.progress import Progress

_TINY = 1e-9


class SufficientStatistics:
    """The powers 0, 1 and 2 of every observed cell; all three are 0 in a gap."""

    def __init__(self, values: Floats) -> None:
        self.width = values.shape[1]
        known = ~np.isnan(values.T)
        self._is_complete = bool(known.all())
        first = np.where(known, values.T, 0)
        # Without gaps, one row of ones serves every column.
        self._stacked = np.vstack((first, first**2, known[:1] if self._is_complete else known))

    def distances(self, centres: Floats, weights: Floats, extras: Floats | float = 0) -> Floats:
        """Centres × rows: the sum over observed cells of weight × (cell − centre)² + extra."""
        constants = weights * centres**2 + extras
        if self._is_complete:
            constants = constants.sum(axis=1, keepdims=True)
        factors = np.hstack((-2 * weights * centres, weights, constants))
        distances: Floats = factors @ self._stacked
        return distances

    def log_densities(self, means: Floats, variances: Floats) -> Floats:
        """Components × rows, less their constant."""
        return self.distances(means, -0.5 / variances, -0.5 * np.log(variances))

    def moments(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """For weights (clusters × rows), each cluster's counts, means and sums of squared
        deviations, by column. A cluster that never saw a column has its overall mean, 0."""
        sums, squares, counts = np.split(weights @ self._stacked.T, [self.width, 2 * self.width], 1)
        means = sums / (counts + _TINY)
        return np.broadcast_to(counts, means.shape), means, np.maximum(squares - means * sums, 0)


def pooled_variances(counts: Floats, scatter: Floats) -> Floats:
    pooled: Floats = scatter.sum(axis=0) / (counts.sum(axis=0) + _TINY)
    return pooled


def shrunk_variances(counts: Floats, scatter: Floats, pooled: Floats, prior: Prior) -> Floats:
    prior_weight = prior.prior_rows + _TINY
    return (scatter + prior_weight * pooled) / (counts + prior_weight) + prior.least_variance


@dataclass(frozen=True)
class DiagonalMixture(Clusters):
    sizes: Floats
    means: Floats
    """Components × columns."""
    variances: Floats

    @classmethod
    def of_weights(
        cls, statistics: SufficientStatistics, weights: Floats, prior: Prior
    ) -> "DiagonalMixture":
        """The M-step."""
        counts, means, scatter = statistics.moments(weights)
        variances = shrunk_variances(counts, scatter, pooled_variances(counts, scatter), prior)
        sizes = weights.sum(axis=1)
        alive = sizes > _TINY
        return cls(sizes[alive], means[alive], variances[alive])

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def parameters(self) -> int:
        return 2 * self.means.size + self.count - 1

    def expect(self, statistics: SufficientStatistics) -> tuple[Floats, Floats]:
        """The E-step: log densities, and probabilities as components × rows."""
        scores = statistics.log_densities(self.means, self.variances)
        scores += np.log(self.sizes / self.sizes.sum())[:, None]
        return softmax(scores)

    def posterior(self, values: Floats, progress: Progress) -> tuple[Floats, Floats]:
        densities, shares = self.expect(SufficientStatistics(values))
        return densities, shares.T


class DiagonalComponent:
    """One component with its density at some rows."""

    def __init__(self, statistics: SufficientStatistics, mean: Floats, spread: Floats) -> None:
        self._statistics, self.mean, self.spread = statistics, mean, spread
        self.log_densities: Floats = statistics.log_densities(mean[None], spread[None])[0]

    @property
    def parameters(self) -> int:
        return 2 * len(self.mean)

    def refitted(self, weights: Floats, pooled: Floats, prior: Prior) -> "DiagonalComponent":
        counts, means, scatter = self._statistics.moments(weights[None])
        variances = shrunk_variances(counts, scatter, pooled, prior)
        return DiagonalComponent(self._statistics, means[0], variances[0])
