"""A Kalman filter for a fitted `state_space` model: each row sees only those before it.

Observed cells have no noise, so only the gaps of the last row are uncertain. With F = diag(phi):

    expected = phi * state + drift        forecast_cov = F state_cov F + covariance
    innovation = row − expected           at the known cells k, winsorised
    state_cov = inverse(P[u, u])          at the gaps u, where P = inverse(forecast_cov)
    state[u] = expected[u] − state_cov P[u, k] innovation

A known cell's estimate leaves that cell out, so that its error is a forecast's. A cell beyond 40
usual sizes counts as a gap, but a level's state is then set to what was reported.
"""

import numpy as np

from nsom_engine.models.state_space import inverted
from nsom_engine.support.arrays import Floats
from nsom_engine.support.progress import Progress

# In that date's usual sizes: an innovation is winsorised at the first, and ignored past the second.
_REACH, _OUTLIER = 6, 40


def kalman_filter(
    values: Floats,
    state: Floats,
    state_variances: Floats,
    phi: Floats,
    drift: Floats,
    covariance: Floats,
    progress: Progress,
) -> tuple[Floats, Floats]:
    """Each cell's estimate from the earlier rows and the rest of its own, and its variance.

    `state` is the row before the first, and `state_variances` the variance of each of its cells.
    """
    estimates, variances = np.empty((2, *values.shape))
    unsure = np.flatnonzero(state_variances)
    state_cov = np.diag(state_variances[unsure])
    for t, row in enumerate(values):
        progress.check()
        expected, forecast_cov = phi * state + drift, covariance.copy()
        forecast_cov[np.ix_(unsure, unsure)] += state_cov * np.outer(phi[unsure], phi[unsure])
        scales = np.sqrt(forecast_cov.diagonal())
        sizes = np.abs(row - expected) / scales
        seen = np.sort(sizes[~np.isnan(sizes)])
        usual = max(seen[(len(seen) - 1) * 3 // 4], 1) if seen.size else 1
        known, unsure = (
            np.flatnonzero(sizes <= _OUTLIER * usual),
            np.flatnonzero(~(sizes <= _OUTLIER * usual)),
        )
        innovation = (row - expected).clip(-_REACH * usual * scales, _REACH * usual * scales)[known]

        precision = inverted(forecast_cov / np.outer(scales, scales))[1] / np.outer(scales, scales)
        state_cov = np.linalg.inv(precision[np.ix_(unsure, unsure)])
        link = precision[np.ix_(known, unsure)]
        gain = link @ state_cov
        shift = -innovation @ gain
        own = precision.diagonal()[known] - (gain * link).sum(axis=1)
        information = precision[np.ix_(known, known)] @ innovation + link @ shift
        estimates[t, known], variances[t, known] = (
            expected[known] + innovation - information / own,
            1 / own,
        )
        estimates[t, unsure], variances[t, unsure] = expected[unsure] + shift, state_cov.diagonal()

        state = estimates[t].copy()
        state[known] = expected[known] + innovation
        # A NAV is where it was last reported, however far that is from where it was expected.
        moved = (phi == 1) & ~np.isnan(row)
        state[moved] = row[moved]
        state_cov *= np.outer(~moved[unsure], ~moved[unsure])
    return estimates, variances
