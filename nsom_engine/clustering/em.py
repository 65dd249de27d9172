"""Fits a mixture of Gaussians by EM, starting from k-means."""

import numpy as np

from nsom_engine.clustering.centres import k_means, nearest_centres
from nsom_engine.clustering.clusters import one_hot
from nsom_engine.clustering.diagonal import DiagonalMixture, Powers
from nsom_engine.clustering.full import FullMixture, PiecedRows
from nsom_engine.progress import Progress
from nsom_engine.regression.mixture import Mixture, Prior
from nsom_engine.som.samples import Samples
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.parallel import Context

_ROUNDS, _STARTING_ROUNDS = 15, 5
_SETTLED = 1e-3
"""The gain in log density, for each cell, at which EM stops."""
_GAUSSIAN = 1e8
"""Degrees of freedom at which a Student-t is a Gaussian."""
_BORROWED_ROWS, _LEAST_VARIANCE = 10, 1e-3
_RIDGE = 0.3


def prior_for(values: Floats) -> Prior:
    """The fewer rows there are to a column, the less a covariance can be trusted."""
    crowding = min(values.shape[1] / len(values), 2)
    return Prior(_GAUSSIAN, _BORROWED_ROWS, _LEAST_VARIANCE + _RIDGE * crowding**1.5)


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
    return DiagonalMixture.of_weights(Powers(values), weights, prior_for(values))


def full_mixture(values: Floats, count: int, context: Context) -> FullMixture:
    mixture, sheet = full_start(values, count, context), PiecedRows(values, context.progress)
    density = -np.inf
    for _ in range(_ROUNDS):
        context.progress.check()
        before, (mixture, density) = density, mixture.improved(sheet)
        if density - before < _SETTLED * values.shape[1]:
            break
    return mixture


def diagonal_mixture(values: Floats, count: int, context: Context) -> DiagonalMixture:
    mixture, powers = diagonal_start(values, count, context), Powers(values)
    density, prior = -np.inf, prior_for(values)
    for _ in range(_ROUNDS):
        context.progress.check()
        densities, weights = mixture.expect(powers)
        mixture = DiagonalMixture.of_weights(powers, weights, prior)
        before, density = density, densities.mean()
        if density - before < _SETTLED * values.shape[1]:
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
        if np.abs(mixture.mixture.covariances - before).mean() < _SETTLED:
            break
    return mixture
