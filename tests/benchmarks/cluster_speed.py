"""Times k-means and the mixtures against scikit-learn and the gmm-mml package, on complete data.

    python tests/benchmarks/cluster_speed.py

It needs `gmm-mml` and `matplotlib`, which that package imports. Times are CPU seconds on one
thread. A round's time is the difference between a long fit and a short one, so that no start
counts; each is the best of five.
"""

import time
import warnings

import numpy as np
from gmm_mml import GmmMml
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from nsom_engine.models.clustering import centroids as centres
from nsom_engine.models.clustering import em
from nsom_engine.models.clustering.diagonal_gaussians import DiagonalMixture, SufficientStatistics
from nsom_engine.models.clustering.em import mml_full
from nsom_engine.models.clustering.full_gaussians import PiecedRows
from nsom_engine.som.batch import Samples
from nsom_engine.support.compiling import compile_kernels
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import Context

SHAPES = ((2000, 4, 4), (20_000, 6, 8), (8000, 20, 32), (4000, 100, 4))
"""Rows, columns and clusters."""
MML_SHAPES = ((900, 2, 3), (3000, 6, 5), (5000, 10, 6))
MML_START, MML_THRESHOLD = 25, 1e-5
"""The package's defaults. Its threshold is a share of the log likelihood."""
CONTEXT = Context((0,), Progress())


def blobs(length, width, count, distance):
    random = np.random.default_rng(0)
    labels = random.integers(count, size=length)
    tilts = np.eye(width) + random.normal(size=(count, width, width)) / (2 * width**0.5)
    rows = random.normal(size=(length, width))
    for label, tilt in enumerate(tilts):
        rows[labels == label] = rows[labels == label] @ tilt + distance * random.normal(size=width)
    return (rows - rows.mean(axis=0)) / rows.std(axis=0), labels


def timed(work, *arguments, repeats=5):
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        made = work(*arguments)
        seconds.append(time.process_time() - started)
    return min(seconds), made


def per_round(fit, rounds):
    """`fit` gives the number of rounds that it made."""
    (short, few), (long, many) = timed(fit, 2), timed(fit, 2 + rounds)
    return (long - short) / (many - few)


def k_means_fits(rows, count):
    """Both in single precision, from the same centres."""
    samples = Samples(rows)
    start = centres.seeds(samples, count, CONTEXT)

    def ours(rounds):
        groups = centres.Groups(samples, start)
        return next((n for n in range(1, rounds + 1) if not groups.assign_to_nearest()), rounds)

    def theirs(rounds):
        return KMeans(count, init=start, max_iter=rounds, tol=0).fit(samples.values).n_iter_

    return ours, theirs


def their_mixture(rows, count, covariance):
    options = {"covariance_type": covariance, "tol": 0, "init_params": "random_from_data"}
    return lambda rounds: GaussianMixture(count, max_iter=rounds, **options).fit(rows).n_iter_


def full_fits(rows, count):
    start, sheet = em.full_start(rows, count, CONTEXT), PiecedRows(rows, CONTEXT.progress)

    def ours(rounds):
        mixture = start
        for _ in range(rounds):
            mixture = mixture.em_step(sheet)[0]
        return rounds

    return ours, their_mixture(rows, count, "full")


def diagonal_fits(rows, count):
    start, statistics, prior = (
        em.diagonal_start(rows, count, CONTEXT),
        SufficientStatistics(rows),
        em.prior_for(rows),
    )

    def ours(rounds):
        mixture = start
        for _ in range(rounds):
            mixture = DiagonalMixture.of_weights(statistics, mixture.expect(statistics)[1], prior)
        return rounds

    return ours, their_mixture(rows, count, "diag")


def against_scikit_learn():
    kinds = ("k-means", k_means_fits, 30), ("full", full_fits, 4), ("diagonal", diagonal_fits, 10)
    for length, width, count in SHAPES:
        rows = blobs(length, width, count, 0.3)[0]  # overlapping, so that no fit ends early
        for name, fits, rounds in kinds:
            ours, theirs = (per_round(fit, rounds) for fit in fits(rows, count))
            print(
                f"{length} × {width}, {count} clusters, {name}: {1000 * ours:.3f} ms a round; "
                f"scikit-learn {1000 * theirs:.3f} ms; {theirs / ours:.1f} times as fast"
            )


def against_the_package():
    for length, width, count in MML_SHAPES:
        rows, truth = blobs(length, width, count, 4)
        np.random.seed(0)  # noqa: NPY002  (the package draws from the global generator)
        theirs, fitted = timed(GmmMml(kmax=MML_START, threshold=MML_THRESHOLD).fit, rows, repeats=1)
        print(
            f"{length} × {width}, {count} clusters: gmm-mml {theirs:.2f} s, finds {fitted.bestk}, "
            f"adjusted Rand index {adjusted_rand_score(truth, fitted.predict(rows)):.3f}"
        )
        clusters = mml_full(rows, MML_START, CONTEXT).clusters
        density = clusters.posterior(rows, CONTEXT.progress)[0].mean() / width
        strict = MML_THRESHOLD * abs(density - np.log(2 * np.pi) / 2)
        for name, tolerance in (("as shipped", ()), ("at its threshold", (strict,))):
            ours, made = timed(mml_full, rows, MML_START, CONTEXT, *tolerance)
            agreement = adjusted_rand_score(truth, made.clusters.labels(rows, CONTEXT.progress))
            print(
                f"  ours {name}: {ours:.3f} s, {theirs / ours:.1f} times as fast, "
                f"finds {made.clusters.count}, adjusted Rand index {agreement:.3f}"
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compile_kernels(CONTEXT.progress)
    with threadpool_limits(1):
        against_scikit_learn()
        against_the_package()
