"""What a series' own past and future add to a regression on the other series."""

import numpy as np

from nsom_engine.models.state_space import Chain
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.compiling import kernel

_DECAYS = np.array([0.1, 0.6, 0.9])
_BORROWED_ROWS = 150
_FURTHEST = 3
_NOISE_IN_ALPHA = 0.7
_CLEAR_ALPHA = 6
"""The squared t-statistic at which an alpha is half believed."""


@kernel("f8[:, ::1], f8")
def nearby_sums(values: Floats, decay: float) -> Floats:
    """For each cell, the other cells of its column, weighted by `decay ** (distance - 1)`."""
    length, width = values.shape
    sums, running = np.zeros((length, width)), np.zeros((2, width))
    for t in range(length):
        back = length - 1 - t
        for j in range(width):
            sums[t, j] += running[0, j]
            sums[back, j] += running[1, j]
            running[0, j] = decay * running[0, j] + values[t, j]
            running[1, j] = decay * running[1, j] + values[back, j]
    return sums


def expected_surprises(chain: Chain, known: Mask) -> Floats:
    """Predicts what the other series leave unexplained from the same, on the dates around.

    Each series has its own slopes on three moving averages, shrunk toward those of all series.
    """
    present = known.astype(float, order="C")
    weights = present * chain.weights[1:, None]
    surprises = chain.surprises() * present
    sizes = np.sqrt((weights * surprises**2).sum(axis=0) / (weights.sum(axis=0) + 1e-9)) + 1e-9
    surprises = (surprises / sizes).clip(-_FURTHEST, _FURTHEST)
    averages = np.stack(
        [nearby_sums(surprises, decay) / (nearby_sums(present, decay) + 1) for decay in _DECAYS]
    )
    weighted = averages * weights
    grams = np.einsum("atj,btj->jab", weighted, averages)
    moments = np.einsum("atj,tj->ja", weighted, surprises)
    borrowed = _BORROWED_ROWS / (weights.sum() + 1e-9)
    grams += borrowed * grams.sum(axis=0) + 0.01 * np.eye(len(_DECAYS))
    moments += borrowed * moments.sum(axis=0)
    slopes = np.linalg.solve(grams, moments[:, :, None])[:, :, 0]
    expected: Floats = np.einsum("atj,ja->tj", averages, slopes) * sizes
    return expected


def doubtful_alphas(chain: Chain, means: Floats, counts: Floats) -> Floats:
    """The part of each series' mean, beyond what its peers explain, that is probably chance.

    `means` is what was taken out of the shocks before the chain saw them.
    """
    precision = chain.precisions.mean(axis=0)
    alphas = precision @ (means + chain.mean_shock()) / precision.diagonal()
    evidence = alphas**2 * precision.diagonal() * counts
    doubtful: Floats = alphas * _NOISE_IN_ALPHA / (1 + evidence / _CLEAR_ALPHA)
    return doubtful
