"""A mixture of Gaussians with full covariances."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from nsom_engine.clustering.clusters import Clusters, softened
from nsom_engine.clustering.gaussian_kernels import add_moments, condition
from nsom_engine.progress import Progress
from nsom_engine.regression.mixture import Expectation, Mixture, Prior, Rows
from nsom_engine.support.arrays import Floats

# Multiplications in one kernel call: about a tenth of a second.
_WORK_BETWEEN_CHECKS = 300_000_000
_WIDEST_FOR_SHARED_KERNEL = 16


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
        diagonal += prior.least_variance * (size + prior.borrowed_rows) - lower.diagonal()
        scatter += prior.borrowed_rows * pooled
        return FullComponent(self._sheet, mean, scatter / (size + prior.borrowed_rows))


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

    def improved(self, sheet: PiecedRows) -> tuple["FullMixture", float]:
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
        return softened(scores)
