"""The graphical lasso: a covariance under which each series depends directly on only a few.

It is the inverse of the precision matrix P that maximises

    log det P − trace(correlation @ P) − Σ penalties[i, j] |P[i, j]|      over i ≠ j

Its input must have a unit diagonal.
A fixed, small amount of work is enough here, because EM comes back to it with a warm start.
"""

import numpy as np

from nsom_engine.support.arrays import Floats
from nsom_engine.support.compiling import kernel

_LASSO_PASSES = 5


@kernel("f8[:, ::1], f8[:, ::1], f8[:, ::1], intp")
def graphical_lasso(correlation: Floats, penalties: Floats, slopes: Floats, sweeps: int) -> Floats:
    """Block coordinate descent (Friedman, Hastie and Tibshirani, 2008). All are N × N.

    Row j of `slopes` is column j's lasso regression on the others, and is improved in place.
    """
    size = len(correlation)
    estimate, fitted = correlation.copy(), np.empty(size)
    for _ in range(sweeps):
        for j in range(size):
            slope = slopes[j]
            for i in range(size):
                fitted[i] = 0
            for k in range(size):
                if slope[k] != 0:
                    weight = slope[k]
                    for i in range(size):
                        fitted[i] += weight * estimate[k, i]
            for _ in range(_LASSO_PASSES):
                for k in range(size):
                    partial_residual = correlation[j, k] - fitted[k] + slope[k]
                    change = (
                        np.sign(partial_residual)
                        * max(abs(partial_residual) - penalties[j, k], 0.0)
                        - slope[k]
                    )
                    if change != 0 and k != j:
                        slope[k] += change
                        for i in range(size):
                            fitted[i] += change * estimate[k, i]
            # An unfinished regression may explain more than there is, which no matrix allows.
            explained = 0.0
            for k in range(size):
                explained += slope[k] * fitted[k]
            for k in range(size if explained < 1 else 0):
                if k != j:
                    estimate[j, k] = estimate[k, j] = fitted[k]
    return estimate
