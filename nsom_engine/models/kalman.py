"""A Kalman filter: runs a fitted chain forward over rows, each seeing only those before it."""

import numpy as np

from nsom_engine.models.state_space import inverted
from nsom_engine.support.arrays import Floats
from nsom_engine.support.progress import Progress

# In usual sizes, on that date: a shock is held in at the first, and ignored past the second.
_REACH, _WILD = 6, 40


def filtered(
    values: Floats,
    state: Floats,
    doubt: Floats,
    carry: Floats,
    drift: Floats,
    covariance: Floats,
    progress: Progress,
) -> tuple[Floats, Floats]:
    """Each cell's estimate from the earlier rows and the rest of its own, and its variance.

    Row t is `carry * row[t - 1] + drift` plus a shock with `covariance`. `state` is the row before
    the first, and `doubt` the variance of each of its cells.
    """
    estimates, variances = np.empty((2, *values.shape))
    unsure = np.flatnonzero(doubt)
    spread = np.diag(doubt[unsure])
    for t, row in enumerate(values):
        progress.check()
        expected, total = carry * state + drift, covariance.copy()
        total[np.ix_(unsure, unsure)] += spread * np.outer(carry[unsure], carry[unsure])
        scales = np.sqrt(total.diagonal())
        sizes = np.abs(row - expected) / scales
        seen = np.sort(sizes[~np.isnan(sizes)])
        usual = max(seen[(len(seen) - 1) * 3 // 4], 1) if seen.size else 1
        known, unsure = (
            np.flatnonzero(sizes <= _WILD * usual),
            np.flatnonzero(~(sizes <= _WILD * usual)),
        )
        surprise = (row - expected).clip(-_REACH * usual * scales, _REACH * usual * scales)[known]

        precision = inverted(total / np.outer(scales, scales))[1] / np.outer(scales, scales)
        spread = np.linalg.inv(precision[np.ix_(unsure, unsure)])
        link = precision[np.ix_(known, unsure)]
        gain = link @ spread
        shift = -surprise @ gain
        own = precision.diagonal()[known] - (gain * link).sum(axis=1)
        pull = precision[np.ix_(known, known)] @ surprise + link @ shift
        estimates[t, known], variances[t, known] = expected[known] + surprise - pull / own, 1 / own
        estimates[t, unsure], variances[t, unsure] = expected[unsure] + shift, spread.diagonal()

        state = estimates[t].copy()
        state[known] = expected[known] + surprise
        # A NAV is where it was last reported, however far that is from where it was expected.
        moved = (carry == 1) & ~np.isnan(row)
        state[moved] = row[moved]
        spread *= np.outer(~moved[unsure], ~moved[unsure])
    return estimates, variances
