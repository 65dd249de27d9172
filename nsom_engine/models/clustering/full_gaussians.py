"""A mixture of Gaussians with full covariances: `student_mixture`, one component at a time.

For a row with observed cells o and gaps g, P the precision and r = x − mean with 0 in the gaps:

    information = P r,   V = inverse(P[g, g]),   fills = mean[g] − V information[g]
    2 log density = log det P + log det V − r' information + information[g]' V information[g]

Row n lacks the columns `gaps[starts[n]:starts[n + 1]]`. Each kernel covers rows `first` to `last`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from nsom_engine.models.clustering.base import Clusters, softmax
from nsom_engine.models.student_mixture import Expectation, Mixture, Prior, Rows
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.compiling import helper, kernel
from nsom_engine.support.progress import Progress

_BLOCK = 256
_NEGLIGIBLE = 1e-6

# Multiplications in one kernel call: about a tenth of a second.
_WORK_BETWEEN_CHECKS = 300_000_000
_WIDEST_FOR_SHARED_KERNEL = 16


@helper
def _same_gaps(starts: Integers, gaps: Integers, one: int, other: int) -> bool:
    size = starts[one + 1] - starts[one]
    same = other >= 0 and starts[other + 1] - starts[other] == size
    for i in range(size):
        same = same and gaps[starts[one] + i] == gaps[starts[other] + i]
    return bool(same)


@helper
def _invert(precision: Floats, here: Integers, block: Floats, pivot_row: Floats) -> float:
    """Put the covariance of the columns `here`, given the rest, in the lower triangle of
    `block`, by symmetric sweeps. Gives its log determinant.

    A speed variant of the inverters in `conditioning` and `student_mixture`, kept apart on purpose:
    it works on one triangle only.
    """
    size, log_det = len(here), 0.0
    for i in range(size):
        for j in range(i + 1):
            block[i, j] = -precision[here[i], here[j]]
    for p in range(size):
        pivot = -1 / block[p, p]
        log_det += np.log(pivot)
        for j in range(size):
            pivot_row[j] = block[max(p, j), min(p, j)]
        for i in range(size):
            factor = pivot_row[i] * pivot
            for j in range(i + 1):
                block[i, j] += factor * pivot_row[j]
        for j in range(size):
            block[max(p, j), min(p, j)] = -pivot_row[j] * pivot
        block[p, p] = pivot
    return log_det


@kernel(
    "f8[:, ::1], intp[::1], intp[::1], intp, intp, f8[::1], f8[:, ::1], f8[::1], f8[::1], f8[::1]"
)
def condition(
    columns: Floats,
    starts: Integers,
    gaps: Integers,
    first: int,
    last: int,
    mean: Floats,
    precision: Floats,
    scores: Floats,
    fills: Floats,
    variances: Floats,
) -> None:
    """Add each row's log density to `scores`, but for the constant and the whole covariance's
    determinant, and give each gap its conditional mean and variance. `columns` is columns × rows.
    """
    width = len(mean)
    block, scratch = np.empty((width, width)), np.empty(width)
    inverted, log_det = -1, 0.0
    for low in range(first, last, _BLOCK):
        length = min(_BLOCK, last - low)
        offsets, here_scores = np.empty((width, length)), scores[low : low + length]
        for a in range(width):
            cells, centre = columns[a, low : low + length], mean[a]
            for n in range(length):
                offsets[a, n] = 0 if np.isnan(cells[n]) else cells[n] - centre
        information = np.dot(precision, offsets)
        for a in range(width):
            for n in range(length):
                here_scores[n] -= 0.5 * information[a, n] * offsets[a, n]
        for n in range(length if starts[low + length] > starts[low] else 0):
            start = starts[low + n]
            size = starts[low + n + 1] - start
            if not _same_gaps(starts, gaps, low + n, inverted):
                log_det = _invert(precision, gaps[start : start + size], block, scratch)
                inverted = low + n
            for i in range(size):
                scratch[i] = information[gaps[start + i], n]
            gain = log_det
            for i in range(size):
                shift = 0.0
                for j in range(size):
                    shift += block[max(i, j), min(i, j)] * scratch[j]
                gain += shift * scratch[i]
                fills[start + i] = mean[gaps[start + i]] - shift
                variances[start + i] = block[i, i]
            here_scores[n] += gain / 2


@kernel("f8[:, ::1], intp[::1], intp[::1], intp, intp, f8[:, ::1], f8[::1], f8[::1], f8[:, ::1]")
def add_moments(
    values: Floats,
    starts: Integers,
    gaps: Integers,
    first: int,
    last: int,
    precision: Floats,
    fills: Floats,
    weights: Floats,
    moments: Floats,
) -> None:
    """Add the expected weighted products of `[row, 1]` to the lower triangle of `moments`."""
    width = len(precision)
    block, scratch = np.empty((width, width)), np.empty(width)
    kept, filled, inverted = np.empty((_BLOCK, width + 1)), 0, -1
    for n in range(first, last):
        if weights[n] > _NEGLIGIBLE:
            start, size, root = starts[n], starts[n + 1] - starts[n], np.sqrt(weights[n])
            for a in range(width):
                kept[filled, a] = root * values[n, a]
            kept[filled, width] = root
            if size and not _same_gaps(starts, gaps, n, inverted):
                _invert(precision, gaps[start : start + size], block, scratch)
                inverted = n
            for i in range(size):
                kept[filled, gaps[start + i]] = root * fills[start + i]
                for j in range(i + 1):
                    moments[gaps[start + i], gaps[start + j]] += weights[n] * block[i, j]
            filled += 1
        if filled == _BLOCK or (filled and n == last - 1):
            products = np.dot(kept[:filled].T, kept[:filled])
            for a in range(width + 1):
                for b in range(a + 1):
                    moments[a, b] += products[a, b]
            filled = 0


class PiecedRows(Rows):
    """Rows that are worked through in pieces short enough to stop between."""

    def __init__(self, values: Floats, progress: Progress) -> None:
        super().__init__(values)
        self._progress = progress
        work = np.cumsum(values.shape[1] ** 2 + np.diff(self.starts) ** 3)
        ends = np.flatnonzero(np.diff(work // _WORK_BETWEEN_CHECKS)) + 1
        self._pieces = list(pairwise([0, *ends.tolist(), len(values)]))

    def pieces(self) -> Iterator[tuple[int, int]]:
        for piece in self._pieces:
            self._progress.check()
            yield piece

    @cached_property
    def suits_shared_kernel(self) -> bool:
        """That kernel takes all components at once, which pays on narrow rows with gaps."""
        return len(self.gaps) > 0 and self.values.shape[1] <= _WIDEST_FOR_SHARED_KERNEL


class FullComponent:
    """One component with its density at some rows, and its estimates of their gaps."""

    def __init__(self, sheet: PiecedRows, mean: Floats, spread: Floats) -> None:
        self._sheet, self.mean, self.spread = sheet, np.ascontiguousarray(mean), spread
        factor = lapack.dpotrf(spread, lower=True)[0]
        inverse = lapack.dtrtri(factor, lower=True)[0]
        self._precision = np.ascontiguousarray(inverse.T @ inverse)
        self.log_densities: Floats = np.full(len(sheet.values), -np.log(factor.diagonal()).sum())
        self.fills, self.variances = np.empty((2, len(sheet.gaps)))
        made = self.log_densities, self.fills, self.variances
        for piece in sheet.pieces():
            condition(
                sheet.columns, sheet.starts, sheet.gaps, *piece, self.mean, self._precision, *made
            )

    @property
    def parameters(self) -> int:
        return _parameters_of_one(len(self.mean))

    def moments(self, weights: Floats) -> Floats:
        """The lower triangle of the expected weighted products of `[row, 1]`."""
        sheet, moments = self._sheet, np.zeros((len(self.mean) + 1,) * 2)
        given = self._precision, self.fills, np.ascontiguousarray(weights)
        for piece in sheet.pieces():
            add_moments(sheet.values, sheet.starts, sheet.gaps, *piece, *given, moments)
        return moments

    def refitted(self, weights: Floats, pooled: Floats, prior: Prior) -> "FullComponent":
        moments = self.moments(weights)
        size, lower = moments[-1, -1], moments[:-1, :-1]
        mean = moments[-1, :-1] / size
        scatter = lower + lower.T - mean[:, None] * moments[-1, :-1]
        diagonal = scatter.reshape(-1)[:: len(mean) + 1]
        diagonal += prior.least_variance * (size + prior.prior_rows) - lower.diagonal()
        scatter += prior.prior_rows * pooled
        return FullComponent(self._sheet, mean, scatter / (size + prior.prior_rows))


def _parameters_of_one(width: int) -> int:
    return width * (width + 3) // 2


@dataclass(frozen=True)
class FullMixture(Clusters):
    mixture: Mixture

    @property
    def count(self) -> int:
        return len(self.mixture.sizes)

    @property
    def parameters(self) -> int:
        return self.count * (_parameters_of_one(self.mixture.means.shape[1]) + 1) - 1

    def posterior(self, values: Floats, progress: Progress) -> tuple[Floats, Floats]:
        sheet = PiecedRows(values, progress)
        expected = self.expect(sheet)
        return sheet.unsorted(expected.densities), sheet.unsorted(expected.memberships)

    def expect(self, sheet: PiecedRows) -> Expectation:
        if sheet.suits_shared_kernel:
            return self.mixture.expect(sheet)
        components = self.components(sheet)
        densities, shares = self._shares(components)
        fills = np.array([component.fills for component in components])
        variances = np.array([component.variances for component in components])
        return Expectation(densities, shares.T, fills.T, variances.T)

    def em_step(self, sheet: PiecedRows) -> tuple["FullMixture", float]:
        """One round of EM, and the mean log density of the rows before it."""
        if sheet.suits_shared_kernel:
            side = sheet.values.shape[1] + 1
            moments = np.zeros((self.count, side, side))
            densities = self.mixture.expect(sheet, moments).densities
            return self._of_moments(moments), float(densities.mean())
        components = self.components(sheet)
        densities, shares = self._shares(components)
        return self.refitted(components, shares), float(densities.mean())

    def components(self, sheet: PiecedRows) -> list[FullComponent]:
        pairs = zip(self.mixture.means, self.mixture.covariances, strict=True)
        return [FullComponent(sheet, *pair) for pair in pairs]

    def refitted(self, components: list[FullComponent], weights: Floats) -> "FullMixture":
        """The M-step, for weights as components × rows."""
        return self._of_moments(np.array(list(map(FullComponent.moments, components, weights))))

    def _of_moments(self, moments: Floats) -> "FullMixture":
        return FullMixture(Mixture.of_moments(moments[:, -1, -1], moments, self.mixture.prior))

    def _shares(self, components: list[FullComponent]) -> tuple[Floats, Floats]:
        scores = np.array([component.log_densities for component in components])
        scores += np.log(self.mixture.sizes / self.mixture.sizes.sum())[:, None]
        return softmax(scores)
