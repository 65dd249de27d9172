"""The regression kernels against slow, obvious references."""

import numpy as np
import pytest
from scipy.stats import multivariate_t
from sklearn.covariance import graphical_lasso as reference_lasso
from sklearn.ensemble import ExtraTreesRegressor

from nsom_engine.models.conditioning import condition_gaps
from nsom_engine.models.covariance import toward_identity
from nsom_engine.models.extra_trees import Forest, TreeShape
from nsom_engine.models.graphical_lasso import graphical_lasso
from nsom_engine.models.neighbours import _least
from nsom_engine.models.panel import exponential_sums
from nsom_engine.models.segments import Eras, Lifetimes
from nsom_engine.models.state_space import StateSpace
from nsom_engine.models.student_mixture import Mixture, Prior, Rows
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import Context


def covariances(random, count, width):
    roots = random.normal(size=(count, width, 2 * width))
    return roots @ roots.transpose(0, 2, 1) / width


def test_the_state_space_model_equals_one_large_gaussian():
    random, length, width = np.random.default_rng(0), 9, 4
    precisions, eras = covariances(random, 2, width), (np.arange(length) > 4).astype(np.intp)
    weights, phi = random.uniform(0.5, 1.5, length), np.array([0, 0.5, 1, 1])
    lead = np.sqrt(weights)[:, None] * np.ones(width)
    missing, gradient = random.random(lead.shape) < 0.45, random.normal(size=lead.shape)
    starts, conditional_cov = np.append(0, missing.sum(axis=1).cumsum()), np.zeros_like(precisions)
    gaps = np.flatnonzero(missing) % width
    parameters = precisions, eras, weights, phi
    steps, variances = condition_gaps(gradient, *parameters, starts, gaps, conditional_cov)

    to_innovations = np.diag(lead.ravel()) - np.diag((lead * phi)[1:].ravel(), -width)
    by_row = to_innovations[:, missing.ravel()].reshape(length, width, -1)
    covariance = np.linalg.inv((by_row.transpose(0, 2, 1) @ precisions[eras] @ by_row).sum(axis=0))
    assert steps == pytest.approx(covariance @ gradient[missing])
    assert variances == pytest.approx(covariance.diagonal())
    of_innovations = by_row @ covariance @ by_row.transpose(0, 2, 1)
    conditional_cov = (conditional_cov + conditional_cov.transpose(0, 2, 1)) / 2
    assert conditional_cov == pytest.approx(
        np.stack([of_innovations[eras == era].sum(axis=0) for era in (0, 1)])
    )


@pytest.mark.parametrize("level_share", [0, 0.5, 1])
@pytest.mark.parametrize("eras", [1, 3])
def test_leaving_out_series_that_are_not_alive_changes_nothing(level_share, eras, monkeypatch):
    random, rows = np.random.default_rng(4), np.arange(60)[:, None]
    levels, launches = random.random(70) < level_share, random.integers(-10, 45, 70)
    innovations = random.normal(size=(60, 1)) + random.normal(size=(60, 70))
    missing = (rows < launches) | (rows > launches + 25) | (random.random(innovations.shape) < 0.1)
    start = StateSpace.start(
        np.where(levels, innovations.cumsum(axis=0), innovations), missing, levels
    )
    start = start.in_eras(Eras.split(61, eras, 0.3))
    assert Lifetimes.of(start.missing, start.phi, start.eras).alive.mean() < 0.7

    quick = start.fit_em(toward_identity(0.3), 3, Progress())
    variances = quick.fill_variances()
    monkeypatch.setattr(Lifetimes, "of", lambda *_: None)
    plain = start.fit_em(toward_identity(0.3), 3, Progress())
    for name in ("fills", "conditional_cov", "weights"):
        assert getattr(quick, name) == pytest.approx(getattr(plain, name), abs=1e-8)
    assert quick.loo_residuals() == pytest.approx(plain.loo_residuals(), abs=1e-8)
    ratios = variances[missing] / plain.fill_variances()[missing]
    assert np.median(ratios) == pytest.approx(1, abs=0.15)


def conditional_mean(mixture, row):
    """The row completed from its known cells, and its memberships."""
    known = ~np.isnan(row)
    weights, completed = [], []
    for size, mean, cov in zip(mixture.sizes, mixture.means, mixture.covariances, strict=True):
        inner = cov[np.ix_(known, known)]
        weights.append(size * multivariate_t(mean[known], inner, df=5).pdf(row[known]))
        completed.append(mean + cov[:, known] @ np.linalg.solve(inner, (row - mean)[known]))
    return np.average(completed, axis=0, weights=weights), np.array(weights) / sum(weights)


def test_the_mixture_conditions_on_known_cells_and_leaves_each_out():
    random = np.random.default_rng(1)
    means, prior = random.normal(size=(3, 5)), Prior(5, 0, 0)
    mixture = Mixture(np.array([2.0, 3, 5]), means, covariances(random, 3, 5), prior)
    values = random.normal(size=(25, 5))
    values[:, :3][random.random((25, 3)) < 0.4] = np.nan
    rows, left_out = Rows(values), np.zeros((25, 5))
    expected = mixture.expect(rows, left_out=left_out)
    for n, row in enumerate(rows.values):
        completed, memberships = conditional_mean(mixture, row)
        assert expected.memberships[n] == pytest.approx(memberships, abs=1e-7)
        fills = expected.fills[rows.gap_rows == n] @ memberships
        assert fills == pytest.approx(completed[np.isnan(row)])
        for j in np.flatnonzero(~np.isnan(row)):
            rest = np.where(np.arange(5) == j, np.nan, row)
            assert left_out[n, j] == pytest.approx(conditional_mean(mixture, rest)[0][j], abs=1e-6)


def test_the_graphical_lasso_agrees_with_scikit_learn():
    random = np.random.default_rng(2)
    correlation = np.corrcoef(
        random.normal(size=(8, 3)) @ random.normal(size=(3, 40)) + random.normal(size=(8, 40))
    )
    ours = graphical_lasso(correlation, np.full((8, 8), 0.1), np.zeros((8, 8)), 50)
    assert ours == pytest.approx(reference_lasso(correlation, 0.1)[0], abs=2e-3)


def test_nearby_sums():
    values = np.random.default_rng(3).normal(size=(7, 2))
    apart = np.abs(np.subtract.outer(np.arange(7), np.arange(7)))
    assert exponential_sums(values, 0.6) == pytest.approx(
        (0.6 ** (apart - 1.0) * (apart > 0)) @ values
    )


@pytest.mark.parametrize("shape", [TreeShape(1, 0.6), TreeShape(5, 0.7)])
@pytest.mark.parametrize("width", [1, 6, 16])
def test_the_trees_predict_as_scikit_learns_do(shape, width):
    random = np.random.default_rng(5)
    features = random.normal(size=(1500, width)).round(2)
    target = np.sin(2 * features[:, 0]) + features[:, -1] ** 2 + random.normal(0, 0.3, 1500)
    ours = Forest(features[:1000], target[:1000], shape, 150, Context((0,), Progress()))
    theirs = ExtraTreesRegressor(
        150, min_samples_leaf=shape.smallest_leaf, max_features=shape.share_of_features
    ).set_params(random_state=0)
    theirs.fit(features[:1000], target[:1000])
    made, expected = ours.predict(features), theirs.predict(features)
    for part in (slice(1000), slice(1000, None)):
        error, their_error = (np.mean((each - target)[part] ** 2) for each in (made, expected))
        assert 0.85 * their_error - 1e-9 < error < 1.05 * their_error + 1e-9


def test_the_short_search_finds_the_same_nearest_rows():
    distances = np.random.default_rng(6).random((20, 9001), np.float32)
    distances[:, -1] = 0
    found = np.take_along_axis(distances, _least(distances, 30), 1)
    assert np.array_equal(np.sort(found), np.sort(distances)[:, :30])
