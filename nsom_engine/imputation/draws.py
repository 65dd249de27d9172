"""Puts the noise back into the fills, so that a completed series is as risky as a reported one.

It is a Gaussian copula. The steps are a joint draw of the gaps' errors under `PanelModel`, and Q is
the quantile function of the standardised residuals:

    value = fill + scale × (Q(Φ(step / its standard deviation)) − the mean of Q)
"""

import numpy as np
from scipy.special import ndtr

from nsom_engine.data.outliers import mask_outliers
from nsom_engine.job import Job
from nsom_engine.models.covariance import sparse
from nsom_engine.models.panel import PanelModel
from nsom_engine.models.patches import Patch, patches_of
from nsom_engine.models.state_space import StateSpace
from nsom_engine.results.fills import Spread
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats
from nsom_engine.support.threads import Context
from nsom_engine.validation.intervals import quantiles_of

_RAREST = 0.001
_FURTHEST = 10
_PENALTY, _ROUNDS = 0.03, 4


class Noise:
    """A regression says how the gaps' errors go together; hidden cells say how large they are."""

    def __init__(self, job: Job, spread: Spread, context: Context) -> None:
        self._job, self._cells, self._fills = job, job.gaps, spread.centres
        self._scales, self._residuals = spread.scales, spread.residuals[0]
        self._fits = self._fitted(context)

    def draw(self, context: Context) -> Floats:
        """A value for each of the cells. A category's columns keep their chances."""
        job, columns = self._job, self._cells[1]
        steps, spreads = np.zeros((2, len(columns)))

        def draw_in(fit: tuple[Patch, StateSpace], inner: Context) -> None:
            (patch, model), places = fit, fit[0].places
            drawn, variances = model.drawn(inner.random())
            steps[places], spreads[places] = drawn[patch.cells], np.sqrt(variances[patch.cells])

        list(context.each(draw_in, self._fits))
        probabilities = ndtr(steps / spreads)
        residuals = quantiles_of(self._residuals, np.linspace(_RAREST, 1 - _RAREST, 1000))
        noise = (
            quantiles_of(self._residuals, probabilities.clip(_RAREST, 1 - _RAREST))
            - residuals.mean()
        )
        values = self._fills + self._scales * noise
        # A level is scaled as a whole, or its returns would get the jitter of the cells' scales.
        for column in np.flatnonzero(job.levels):
            own = np.flatnonzero(columns == column)
            fills, sizes = self._fills[own], self._scales[own] * residuals.std() / spreads[own]
            if own.size and fills.min() > 0 and job.quantities[column] != Quantity.RATE:
                values[own] = fills * np.exp(
                    (steps[own] * np.median(sizes / fills)).clip(-_FURTHEST, _FURTHEST)
                )
            elif own.size:
                values[own] = fills + steps[own] * np.median(sizes)
        values = np.where(job.yes_no[columns], 1 - probabilities < self._fills, values)
        return np.where(job.indicators[columns], self._fills, values)

    def _fitted(self, context: Context) -> list[tuple[Patch, StateSpace]]:
        job = self._job
        values = mask_outliers(job.values, job.levels, job.trusted)

        def fit(patch: Patch, inner: Context) -> tuple[Patch, StateSpace]:
            levels = job.levels[patch.columns]
            shared = PanelModel(patch.values, levels, levels, inner)
            # The shrinkage that suits a best estimate would loosen the errors' ties to each other.
            return patch, shared.fit_em(
                shared.model, sparse(_PENALTY, fading=0), _ROUNDS
            ).for_drawing()

        return list(context.each(fit, patches_of(values, self._cells, job.levels, context)))
