"""Shrinkage estimators of a correlation matrix R that comes from few rows.

Products are element by element, but for those written with @. With s the `strength`:

    toward_identity   (1 − s) R + s I
    beside_a_factor   F + D @ shrink_rest(U) @ D, where F = 0.9 l l' is from R's first principal
                      component l, D² = I − diag(F), and U is the correlation matrix of R − F
    toward_peers      beside a factor, U (1 − s + s (U + closeness) / 2)
    pooled            M @ R @ M', where a row of M gives the share s to the most similar series.
                      R's diagonal is first set to each row's largest other |R|, and at last to 1
    sparse            the graphical lasso of R (1 − fading + fading R²)

`beside_a_factor` shrinks its result, and `sparse` its input, by a further 0.01 toward the identity.
`closeness` is how near each pair of series lies on the L-SOM, from 0 to 1.
"""

import numpy as np

from nsom_engine.models.graphical_lasso import graphical_lasso
from nsom_engine.models.state_space import Shrinkage
from nsom_engine.support.arrays import Floats

_FACTOR_SHARE = 0.9
_RIDGE = 0.01
_LEAST_SIMILARITY = 0.5
_POWER_ITERATIONS = 8
_LASSO_SWEEPS = 3


def toward_identity(strength: float) -> Shrinkage:
    def shrink(correlation: Floats) -> Floats:
        shrunk = correlation * (1 - strength)
        np.fill_diagonal(shrunk, 1)
        return shrunk

    return shrink


def toward_peers(strength: float, closeness: Floats) -> Shrinkage:
    """What one common factor leaves is kept between peers, and fades between the others."""

    def taper(residual: Floats) -> Floats:
        return residual * (1 - strength + strength * (residual + closeness) / 2)

    return beside_a_factor(taper)


def beside_a_factor(shrink_rest: Shrinkage) -> Shrinkage:
    """Keeps the first principal component, and shrinks only what it leaves."""

    def shrink(correlation: Floats) -> Floats:
        loadings = _first_component(correlation)
        common = _FACTOR_SHARE * np.outer(loadings, loadings)
        spreads = np.sqrt(1 - common.diagonal())
        sizes = np.outer(spreads, spreads)
        shrunk = common + sizes * shrink_rest((correlation - common) / sizes)
        return toward_identity(_RIDGE)(shrunk)

    return shrink


def sparse(penalty: float | Floats, fading: float) -> Shrinkage:
    """The graphical lasso, after weak correlations have been made weaker by the share `fading`.

    It remembers its regressions from one call to the next, so each fit needs its own.
    """
    slopes: list[Floats] = []

    def shrink(correlation: Floats) -> Floats:
        faded = correlation * (1 - fading + fading * correlation * correlation)
        if not slopes:
            slopes.append(np.zeros(correlation.shape))
        penalties = np.full(correlation.shape, penalty)
        return graphical_lasso(toward_identity(_RIDGE)(faded), penalties, slopes[0], _LASSO_SWEEPS)

    return shrink


def pooled(strength: float, then: Shrinkage) -> Shrinkage:
    """Each series' correlations move toward those of the few series most like it."""

    def shrink(correlation: Floats) -> Floats:
        shared = correlation.copy()
        np.fill_diagonal(shared, 0)
        similarity = shared.clip(0)
        similarity /= similarity.max(axis=1, keepdims=True) + 1e-9
        similarity = np.where(similarity > _LEAST_SIMILARITY, similarity, 0)
        for _ in range(4):  # the sixteenth power
            similarity *= similarity
        mixing = strength * similarity / (similarity.sum(axis=1, keepdims=True) + 1e-9)
        np.fill_diagonal(mixing, 1 - strength)
        # A series' own noise is not passed on to its peers.
        np.fill_diagonal(shared, np.abs(shared).max(axis=1))
        mixed = mixing @ shared @ mixing.T
        np.fill_diagonal(mixed, 1)
        return then(mixed)

    return shrink


def _first_component(correlation: Floats) -> Floats:
    """By power iteration, from the series most like the others."""
    vector: Floats = correlation[np.einsum("ij,ij->i", correlation, correlation).argmax()]
    for _ in range(_POWER_ITERATIONS):
        vector = correlation @ (vector / np.sqrt(vector @ vector))
    product = correlation @ vector
    # Scaled so that what it leaves is a covariance matrix even if the iteration is unfinished.
    loadings: Floats = product / np.sqrt(vector @ product)
    return loadings
