"""Stacking (Wolpert; Breiman): the members' weights, from their errors on hidden cells.

    weights = argmin w' G w,  with w ≥ 0 and Σ w = 1

G sums e e' over hidden cells, where e holds the members' errors in units of the usual error for
that column and kind of gap. There is one G for each column and kind, shrunk toward the others:

    G = 0.6 G[column, kind] + 0.4 G[column, every kind] + prior_weight × the kind's G per cell

G gets a ridge of 2%, and each member is first clipped to within 3 SD of the members' median.
The constants were chosen with the cases of docs/benchmarks.md in view.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import csr_array

from nsom_engine.data.gaps import Cells
from nsom_engine.models.interpolation import rows_to_known
from nsom_engine.support.arrays import Floats, Integers, Mask

_DISTANCES = (1, 2, 5)
_KINDS = 3 * (len(_DISTANCES) + 1)
_PRIOR_WEIGHT_BY_KIND = 200
_OTHER_KINDS_COUNT = 0.4
_LARGEST_ERROR = 2.5
_RIDGE = 0.02
_FURTHEST_FROM_MEDIAN = 3
PARTS = 3


@dataclass(frozen=True)
class PredictionMatrix:
    """What the members make of some cells."""

    estimates: Floats
    """Cells × members, in standard deviations of each column."""
    columns: Integers
    kinds: Integers

    @classmethod
    def bounded(cls, estimates: Floats, columns: Integers, kinds: Integers) -> "PredictionMatrix":
        """Even a tiny weight would let one member's extreme value wreck a fill."""
        middles = np.count_nonzero(~np.isnan(estimates), axis=1, keepdims=True) // 2
        median = np.take_along_axis(np.sort(estimates, axis=1), middles, axis=1)
        estimates = np.where(np.isnan(estimates), median, estimates)
        ends = median - _FURTHEST_FROM_MEDIAN, median + _FURTHEST_FROM_MEDIAN
        return cls(estimates.clip(*ends), columns, kinds)

    def part(self, chosen: Mask) -> "PredictionMatrix":
        return PredictionMatrix(self.estimates[chosen], self.columns[chosen], self.kinds[chosen])

    def stacked(self, weights: Floats, sets: Integers) -> Floats:
        stacked: Floats = np.einsum("nm,nm->n", self.estimates, weights[sets])
        return stacked


def gap_kinds(known: Mask, cells: Cells, levels: Mask) -> Integers:
    """By the distance to the series' nearest value and, for a level, whether it has both ends."""
    before, after = rows_to_known(known, cells)
    sort = levels[cells[1]] * (1 + (np.maximum(before, after) > len(known)))
    kinds: Integers = np.searchsorted(_DISTANCES, np.minimum(before, after))
    kinds += (len(_DISTANCES) + 1) * sort
    return kinds


class StackingWeights:
    def __init__(
        self, tested: PredictionMatrix, truth: Floats, width: int, prior_weight: float
    ) -> None:
        """A column's own errors are mixed with `prior_weight` cells' worth of the pooled ones."""
        errors = _equalised(tested.estimates - truth[:, None], tested, width)
        count, members = errors.shape
        slots = (tested.columns * _KINDS + tested.kinds, np.arange(count))
        adding = csr_array((np.ones(count), slots), shape=(width * _KINDS, count))
        products = np.stack([adding @ (errors * member[:, None]) for member in errors.T], axis=1)
        self._own = products.reshape(width, _KINDS, members, members)
        by_kind = self._own.sum(axis=0)
        by_kind += _PRIOR_WEIGHT_BY_KIND * by_kind.sum(axis=0) / count
        cells_by_kind = np.bincount(tested.kinds, minlength=_KINDS) + _PRIOR_WEIGHT_BY_KIND
        self._pooled = prior_weight * by_kind / cells_by_kind[:, None, None]

    def weights(self, columns: Integers, kinds: Integers) -> tuple[Floats, Integers]:
        """Sets of weights × members, and each cell's set."""
        own_slots = columns * _KINDS + kinds
        is_used = np.bincount(own_slots) > 0
        slots, of_cell = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[own_slots]
        columns, kinds = np.divmod(slots, _KINDS)
        products = self._pooled[kinds] + (1 - _OTHER_KINDS_COUNT) * self._own[columns, kinds]
        products += _OTHER_KINDS_COUNT * self._own.sum(axis=1)[columns]
        return _least_variance(products), of_cell


def cross_stacked(
    tested: PredictionMatrix, truth: Floats, runs: Integers, width: int, prior_weight: float
) -> Floats:
    """Each cell's blend, with weights that neither it nor the rest of its gap helped to set."""
    stacked = np.median(tested.estimates, axis=1)
    for part in range(PARTS):
        inside = runs % PARTS == part
        if inside.any() and not inside.all():
            learnt = StackingWeights(tested.part(~inside), truth[~inside], width, prior_weight)
            scored = tested.part(inside)
            stacked[inside] = scored.stacked(*learnt.weights(scored.columns, scored.kinds))
    return stacked


def _equalised(errors: Floats, tested: PredictionMatrix, width: int) -> Floats:
    """In units of the usual error for that column and kind of gap, with extremes winsorised."""
    sizes = np.median(errors * errors, axis=1) + 1e-18
    by_kind = np.bincount(tested.kinds, sizes) / np.bincount(tested.kinds).clip(1)
    usual = by_kind[tested.kinds]
    counts = np.bincount(tested.columns, minlength=width)
    usual *= ((np.bincount(tested.columns, sizes / usual, width) + 1) / (counts + 1))[
        tested.columns
    ]
    equalised: Floats = errors / np.sqrt(np.maximum(usual, sizes / _LARGEST_ERROR**2))[:, None]
    return equalised


def _least_variance(products: Floats) -> Floats:
    """For each G, the w ≥ 0 with sum 1 that minimises w'Gw: a non-negative least squares."""
    variances = np.einsum("nii->ni", products)
    variances += _RIDGE * variances.min(axis=1, keepdims=True) + 1e-9 * variances.max() + 1e-30
    roots = np.linalg.cholesky(products)
    targets = np.linalg.solve(roots, np.ones((*variances.shape, 1)))[:, :, 0]
    weights = np.array(
        [nnls(root.T, target)[0] for root, target in zip(roots, targets, strict=True)]
    )
    shares: Floats = weights / weights.sum(axis=1, keepdims=True)
    return shares
