"""Regressions of a table's columns on each other: within groups of rows, or over all of them."""

from typing import Protocol

import numpy as np

from nsom_engine.methods.auto.members import Member
from nsom_engine.models.covariance import sparse, toward_identity
from nsom_engine.models.state_space import Chain, Shrinkage
from nsom_engine.models.student_mixture import Mixture, Prior, Rows, hedged
from nsom_engine.models.transforms import Warp
from nsom_engine.som.batch import Samples
from nsom_engine.som.training import Recipe, fit
from nsom_engine.support.arrays import Floats
from nsom_engine.support.threads import Context

_LINEAR = Member("Linear fit", "A straight-line fit on the row’s other columns.")
_SPARSE = Member("Sparse fit", "A fit on the few columns that matter most.")
_BROAD = Member("Broad regimes", "A regression within each of a few of the X-SOM’s groups of rows.")
_NARROW = Member(
    "Narrow regimes", "A regression within each of many of the X-SOM’s groups of rows."
)

_PLAIN = Prior(freedom=1e6, borrowed_rows=0, least_variance=1e-4)
_REGIMES = Prior(freedom=10, borrowed_rows=10, least_variance=1e-3)
_BROAD_SIDE, _NARROW_SIDE, _ROUNDS = 3, 5, 8
_FEWEST_ROWS_IN_REGIME = 20
# Past this a regime has too few rows for its covariance, and costs too much.
_WIDEST_WITH_REGIMES = 60


class Regression(Protocol):
    def estimate(self, values: Floats, leave_out: bool = False) -> tuple[Floats, Floats]:
        """The completed values, and in warped units each cell's estimate from the rest of its row.

        That estimate is made for the observed cells only with `leave_out`.
        """


def regressions_of(values: Floats, warp: Warp, context: Context) -> dict[Member, Regression]:
    """The first works on the values as they are, and the others in `warp`'s units."""
    plain = Warp.of(values, logarithms=False)
    if values.shape[1] > _WIDEST_WITH_REGIMES:
        strength = min(0.1 * values.shape[1] / len(values), 0.5)
        return {
            _LINEAR: OneRegime(values, plain, toward_identity(strength), context),
            _SPARSE: OneRegime(values, warp, sparse(len(values) ** -0.5, fading=0), context),
        }
    return {
        _LINEAR: Regimes(values, plain, 1, _PLAIN, context),
        _BROAD: Regimes(values, warp, _BROAD_SIDE, _REGIMES, context.branch(_BROAD_SIDE)),
        _NARROW: Regimes(values, warp, _NARROW_SIDE, _REGIMES, context.branch(_NARROW_SIDE)),
    }


class OneRegime:
    """A single Student-t, for a wide table."""

    def __init__(self, values: Floats, warp: Warp, shrink: Shrinkage, context: Context) -> None:
        self._warp, standard = warp, warp.apply(values)
        start = Chain.start(np.nan_to_num(standard), np.isnan(standard), warp.offsets < 0)
        chain = start.improved(shrink, _ROUNDS, context.progress)
        self._mean, self._precisions = chain.mean_shock(), chain.precisions

    def estimate(self, values: Floats, leave_out: bool = False) -> tuple[Floats, Floats]:
        chain = Chain.under(self._mean, self._precisions, self._warp.apply(values))
        gaps, completed = np.nonzero(np.isnan(values)), values.copy()
        completed[gaps] = self._warp.restore(gaps[1], chain.fills[gaps], chain.variances[1:][gaps])
        return completed, chain.fills - chain.surprises()


class Regimes:
    """A mixture whose components start from the units of an X-SOM."""

    def __init__(
        self, values: Floats, warp: Warp, side: int, prior: Prior, context: Context
    ) -> None:
        self._warp, standard = warp, warp.apply(values)
        side = int(np.clip((len(values) / _FEWEST_ROWS_IN_REGIME) ** 0.5, 1, side))
        map_ = fit(
            Samples(standard.astype(np.float32)), Recipe(side, 6, "batch", side / 2, 0.3), context
        )
        complete = np.where(np.isnan(standard), map_.codebook[map_.best_units], standard)
        start = Mixture.of_groups(complete, map_.best_units, prior)
        self.mixture = start.improved(Rows(standard), _ROUNDS, context.progress)

    def estimate(self, values: Floats, leave_out: bool = False) -> tuple[Floats, Floats]:
        rows, standard = Rows(self._warp.apply(values)), np.zeros(values.shape)
        expected = self.mixture.expect(rows, left_out=standard if leave_out else standard[:0])
        shares = expected.memberships[rows.gap_rows]
        standard[rows.missing] = (shares * expected.fills).sum(axis=1)
        fills = self._warp.restore(rows.gaps[:, None], expected.fills, expected.variances)
        completed = values[rows.order]
        completed[rows.missing] = (hedged(shares) * fills).sum(axis=1)
        return rows.unsorted(completed), rows.unsorted(standard)
