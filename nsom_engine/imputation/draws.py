"""Puts the noise back into the fills, so that a completed series is as risky as a reported one."""

import numpy as np
from scipy.special import ndtr

from nsom_engine.data.outliers import tamed
from nsom_engine.job import Job
from nsom_engine.methods.auto.patches import Patch, patches_of
from nsom_engine.methods.auto.regressions import SharedFit
from nsom_engine.models.covariance import sparse
from nsom_engine.models.state_space import Chain
from nsom_engine.results.fills import Spread
from nsom_engine.support.arrays import Floats
from nsom_engine.support.threads import Context
from nsom_engine.validation.intervals import quantiles_of

_RAREST = 0.001
_FURTHEST = 10


class Noise:
    """A regression says how the gaps' errors go together; hidden cells say how large they are."""

    def __init__(self, job: Job, spread: Spread, context: Context) -> None:
        self._job, self._cells, self._fills = job, job.gaps, spread.centres
        self._scales, self._shape = spread.scales, spread.shapes[0]
        self._fits = self._fitted(context)

    def draw(self, context: Context) -> Floats:
        """A value for each of the cells. A category's columns keep their chances."""
        job, columns = self._job, self._cells[1]
        steps, spreads = np.zeros((2, len(columns)))

        def draw_in(fit: tuple[Patch, Chain], inner: Context) -> None:
            (patch, chain), places = fit, fit[0].places
            drawn, variances = chain.drawn(inner.random())
            steps[places], spreads[places] = drawn[patch.cells], np.sqrt(variances[patch.cells])

        list(context.each(draw_in, self._fits))
        chances = ndtr(steps / spreads)
        shape = quantiles_of(self._shape, np.linspace(_RAREST, 1 - _RAREST, 1000))
        noise = quantiles_of(self._shape, chances.clip(_RAREST, 1 - _RAREST)) - shape.mean()
        values = self._fills + self._scales * noise
        # A path is scaled as a whole, or its returns would get the jitter of the cells' scales.
        for column in np.flatnonzero(job.paths):
            own = np.flatnonzero(columns == column)
            fills, sizes = self._fills[own], self._scales[own] * shape.std() / spreads[own]
            if own.size and fills.min() > 0:
                values[own] = fills * np.exp(
                    (steps[own] * np.median(sizes / fills)).clip(-_FURTHEST, _FURTHEST)
                )
            elif own.size:
                values[own] = fills + steps[own] * np.median(sizes)
        values = np.where(job.yes_no[columns], 1 - chances < self._fills, values)
        return np.where(job.indicators[columns], self._fills, values)

    def _fitted(self, context: Context) -> list[tuple[Patch, Chain]]:
        job = self._job
        values = tamed(job.values, job.paths)

        def fit(patch: Patch, inner: Context) -> tuple[Patch, Chain]:
            paths = job.paths[patch.columns]
            shared = SharedFit(patch.values, paths, paths, inner)
            # The shrinkage that suits a best estimate would loosen the errors' ties to each other.
            return patch, shared.improved(shared.chain, sparse(0.03, fading=0), 4).for_drawing()

        return list(context.each(fit, patches_of(values, self._cells, job.paths, context)))
