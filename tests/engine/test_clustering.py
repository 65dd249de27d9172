"""The clusterings on plain arrays, against scikit-learn, scipy and the textbook formulas."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from nsom_engine.models.clustering import centroids as centres
from nsom_engine.models.clustering import centroids as fuzzy
from nsom_engine.models.clustering import em
from nsom_engine.models.clustering import full_gaussians as full
from nsom_engine.models.clustering.base import Fit
from nsom_engine.models.clustering.centroids import Hierarchy
from nsom_engine.models.clustering.diagonal_gaussians import DiagonalMixture, SufficientStatistics
from nsom_engine.models.clustering.em import mml_diagonal, mml_full
from nsom_engine.models.student_mixture import Prior
from nsom_engine.som.batch import Samples
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import Context

PROGRESS = Progress()
CONTEXT = Context((0,), PROGRESS)
NO_PRIOR = Prior(1e8, 0, 0)


def blobs(length=600, width=4, count=3, distance=6.0, missing=0.0):
    random = np.random.default_rng(1)
    labels = np.arange(length) % count
    rows = distance * np.eye(count, width)[labels] + random.normal(size=(length, width))
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    return np.where(random.random(rows.shape) < missing, np.nan, rows), labels


@pytest.mark.parametrize("width", [4, 50])
def test_k_means_takes_scikit_learns_steps(width):
    samples = Samples(blobs(width=width, distance=1)[0])
    start = centres.seeds(samples, 5, CONTEXT)
    groups = centres.Groups(samples, start)
    for _ in range(6):
        groups.assign_to_nearest()
    expected = KMeans(5, init=start, max_iter=6, tol=0).fit(samples.values).cluster_centers_
    assert_allclose(groups.centres, expected, atol=1e-5)


@pytest.mark.parametrize("width", [4, 50])
def test_k_means_with_gaps_ends_at_the_means_of_the_observed_cells(width):
    rows = blobs(width=width, missing=0.2)[0]
    made = centres.k_means(Samples(rows), 3, CONTEXT, rounds=200)
    labels = np.nansum((rows[:, None] - made.centres) ** 2, axis=2).argmin(axis=1)
    assert_allclose(made.centres, [np.nanmean(rows[labels == k], 0) for k in range(3)], atol=1e-5)


def test_c_means_ends_at_bezdeks_fixed_point():
    rows = blobs()[0]
    made = fuzzy.c_means(Samples(rows), 3, CONTEXT).centres
    closeness = 1 / ((rows[:, None] - made) ** 2).sum(axis=2)
    weights = (closeness / closeness.sum(axis=1, keepdims=True)) ** 2
    assert_allclose(made, weights.T @ rows / weights.sum(axis=0)[:, None], atol=0.02)


def test_the_hierarchy_of_complete_rows_is_wards():
    rows = blobs(150, distance=4)[0]
    labels = fcluster(linkage(rows, "ward"), 3, "maxclust")
    expected = np.array([rows[labels == k].mean(axis=0) for k in (1, 2, 3)])
    made = Hierarchy(Samples(rows), CONTEXT).cut(3).centres
    assert_allclose(np.sort(made, axis=0), np.sort(expected, axis=0), atol=0.1)


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_a_round_of_em_and_its_criteria_are_scikit_learns(covariance):
    rows = blobs(distance=2)[0]
    if covariance == "full":
        start = replace(em.full_start(rows, 3, CONTEXT).mixture, prior=NO_PRIOR)
        precisions = np.linalg.inv(start.covariances)
        made = full.FullMixture(start).em_step(full.PiecedRows(rows, PROGRESS))[0]
    else:
        start, statistics = em.diagonal_start(rows, 3, CONTEXT), SufficientStatistics(rows)
        precisions = 1 / start.variances
        made = DiagonalMixture.of_weights(statistics, start.expect(statistics)[1], NO_PRIOR)
    theirs = GaussianMixture(3, covariance_type=covariance, max_iter=1, reg_covar=0)
    theirs.set_params(weights_init=start.sizes / len(rows), means_init=start.means)
    with pytest.warns(Warning, match="did not converge"):
        theirs.set_params(precisions_init=precisions).fit(rows)
    shares, fit = theirs.predict_proba(rows), Fit.of(made, rows, PROGRESS)
    assert_allclose(made.memberships(rows, PROGRESS), shares, atol=1e-5)
    assert_allclose([fit.aic, fit.bic], [theirs.aic(rows), theirs.bic(rows)], rtol=1e-6)
    assert fit.icl == pytest.approx(theirs.bic(rows) - 2 * (shares * np.log(shares)).sum())


@pytest.mark.parametrize("width", [5, 20])
def test_densities_and_conditional_means_with_gaps(width):
    rows = blobs(90, width, missing=0.25)[0]
    made, sheet = em.full_mixture(rows, 2, CONTEXT), full.PiecedRows(rows, PROGRESS)
    expected, mixture = made.expect(sheet), made.mixture
    for n, row in enumerate(sheet.values):
        known, gaps = ~np.isnan(row), slice(*sheet.starts[n : n + 2])
        scores = np.log(mixture.sizes / mixture.sizes.sum()) + known.sum() * np.log(2 * np.pi) / 2
        for k, (mean, spread) in enumerate(zip(mixture.means, mixture.covariances, strict=True)):
            own, cross = spread[known][:, known], spread[~known][:, known]
            scores[k] += multivariate_normal.logpdf(row[known], mean[known], own)
            slopes = cross @ np.linalg.inv(own)
            left = np.diag(spread[~known][:, ~known] - slopes @ cross.T)
            assert_allclose(expected.fills[gaps, k], mean[~known] + slopes @ (row - mean)[known])
            assert_allclose(expected.variances[gaps, k], left)
        assert expected.densities[n] == pytest.approx(logsumexp(scores), abs=1e-5)


def test_both_kernels_make_the_same_round_in_any_pieces(monkeypatch):
    rows = blobs(700, distance=2, missing=0.2)[0]
    start = em.full_start(rows, 3, CONTEXT)
    shared = start.em_step(full.PiecedRows(rows, PROGRESS))[0].mixture
    monkeypatch.setattr(full, "_WIDEST_FOR_SHARED_KERNEL", 0)
    monkeypatch.setattr(full, "_WORK_BETWEEN_CHECKS", 5000)
    blocked = start.em_step(full.PiecedRows(rows, PROGRESS))[0].mixture
    assert_allclose(blocked.means, shared.means, atol=1e-3)
    assert_allclose(blocked.covariances, shared.covariances, atol=1e-3)


@pytest.mark.parametrize("mml", [mml_full, mml_diagonal])
@pytest.mark.parametrize(("count", "missing"), [(1, 0), (3, 0), (4, 0.05)])
def test_the_shortest_message_has_the_true_clusters(mml, count, missing):
    rows, labels = blobs(1200, count=count, missing=missing)
    made = mml(rows, 12, CONTEXT)
    assert made.clusters.count == count == min(made.lengths, key=made.lengths.get)
    assert adjusted_rand_score(labels, made.clusters.labels(rows, PROGRESS)) > 0.9
