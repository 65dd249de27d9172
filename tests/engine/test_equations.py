"""The models against the equations at the top of their modules, written out slowly."""

import numpy as np
import pytest

from nsom_engine.models.correlation import correlations_with
from nsom_engine.models.covariance import toward_identity
from nsom_engine.models.kalman import kalman_filter
from nsom_engine.models.neighbours import Neighbours
from nsom_engine.models.state_space import StateSpace
from nsom_engine.support.progress import Progress


def gappy(length, width, seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(length, 1)) + random.normal(size=(length, width))
    return np.where(random.random(values.shape) < 0.25, np.nan, values)


def test_a_round_of_em():
    values, phi = gappy(12, 3, 0), np.array([0, 0.5, 0.9])
    start = StateSpace.start(np.nan_to_num(values), np.isnan(values), np.zeros(3, bool))
    before = start.with_phi(phi).fit_em(toward_identity(0.2), 1, Progress())
    after = before.fit_em(toward_identity(0), 1, Progress())

    x, w = before.values, before.weights[1:]
    mean = w @ (x[1:] - phi * x[:-1]) / w.sum()
    e = x[1:] - phi * x[:-1] - mean
    covariance = ((w * e.T) @ e + before.conditional_cov[0]) / len(x)
    assert after.covariances[0] == pytest.approx(covariance, abs=1e-5)

    precision, gaps = after.precisions[0], before.missing.ravel()
    differencing = np.eye(x.size)[3:] - np.kron(np.eye(13)[:-1], np.diag(phi))
    of_gaps, joint = differencing[:, gaps], np.kron(np.diag(w), precision)
    steps = np.linalg.solve(of_gaps.T @ joint @ of_gaps, -of_gaps.T @ joint @ e.ravel())
    assert (after.values - x).ravel()[gaps] == pytest.approx(steps)

    e += (of_gaps @ steps).reshape(e.shape)
    weights = (10 + (~np.isnan(values)).sum(axis=1)) / (10 + (e @ precision * e).sum(axis=1))
    assert after.weights[1:] == pytest.approx(weights / weights.mean())


def test_the_kalman_filter_is_the_textbook_one():
    values, phi, drift = gappy(15, 4, 1), np.array([0, 0.3, 0.6, 0.9]), np.full(4, 0.1)
    covariance, state, state_cov = np.eye(4) + 1, np.zeros(4), np.eye(4)
    estimates, variances = kalman_filter(
        values, state, np.ones(4), phi, drift, covariance, Progress()
    )
    for t, row in enumerate(values):
        known, expected = ~np.isnan(row), phi * state + drift
        forecast_cov = np.outer(phi, phi) * state_cov + covariance
        gain = forecast_cov[:, known] @ np.linalg.inv(forecast_cov[np.ix_(known, known)])
        state = expected + gain @ (row - expected)[known]
        state_cov = forecast_cov - gain @ forecast_cov[known]
        assert estimates[t, ~known] == pytest.approx(state[~known])
        assert variances[t, ~known] == pytest.approx(state_cov.diagonal()[~known])


def test_nearest_neighbours():
    candidates, row = gappy(80, 4, 2), np.array([0.5, np.nan, -1, 0.2])
    squares = np.nan_to_num((candidates - row) ** 2, nan=0.3)
    distances = squares[:, ~np.isnan(row)].sum(axis=1)
    nearest = [at for at in np.argsort(distances)[:30] if not np.isnan(candidates[at, 1])]
    expected = np.average(candidates[nearest, 1], weights=(distances[nearest] + 0.001) ** -1.5)
    made = Neighbours(candidates, candidates, np.zeros(4)).estimate(row[None])
    assert made == pytest.approx([expected], rel=1e-4)


def test_correlations_use_the_rows_that_a_pair_shares():
    values = gappy(40, 5, 3) * [1, 1e-9, 1e9, 1, 0]
    found = correlations_with(values[:, 0], values[:, 1:])
    for j in (1, 2, 3):
        pair = values[:, [0, j]]
        shared = pair[~np.isnan(pair).any(axis=1)]
        assert found[j - 1] == pytest.approx(np.corrcoef(shared.T)[0, 1])
    assert np.isnan(found[3])
