"""A mixture of Student-t or Gaussian components, fitted by EM to rows with gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nsom_engine.progress import Progress
from nsom_engine.regression.expectation import expect
from nsom_engine.support.arrays import Floats, Integers

_NO_MOMENTS, _NONE_LEFT_OUT = np.empty((0, 0, 0)), np.empty((0, 0))
_HEDGING = 0.7


def hedged(memberships: Floats) -> Floats:
    """A row near the border of two components is shared between them more evenly than EM says."""
    shares = memberships**_HEDGING
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


class Rows:
    """Rows with NaN for gaps. Those with the same gaps are put together, to share their work."""

    def __init__(self, values: Floats) -> None:
        self.order = np.lexsort(np.packbits(np.isnan(values), axis=1).T)
        self.values = np.ascontiguousarray(values[self.order], dtype=float)
        self.missing = np.isnan(self.values)
        self.starts = np.concatenate(([0], np.cumsum(self.missing.sum(axis=1))))
        self.gap_rows, self.gaps = np.divmod(np.flatnonzero(self.missing), values.shape[1])

    @cached_property
    def columns(self) -> Floats:
        return np.ascontiguousarray(self.values.T)

    def unsorted(self, by_row: Floats) -> Floats:
        restored = np.empty_like(by_row)
        restored[self.order] = by_row
        return restored


@dataclass(frozen=True)
class Expectation:
    """In the order of `Rows.values`, with components on the last axis."""

    densities: Floats
    memberships: Floats
    fills: Floats
    variances: Floats


@dataclass(frozen=True)
class Prior:
    """What keeps a small component from collapsing onto its rows."""

    freedom: float
    borrowed_rows: float
    """Each covariance is mixed with this many rows' worth of the pooled one."""
    least_variance: float


@dataclass(frozen=True)
class Mixture:
    sizes: Floats
    means: Floats
    """Components × columns."""
    covariances: Floats
    prior: Prior

    @classmethod
    def of_groups(cls, complete: Floats, groups: Integers, prior: Prior) -> "Mixture":
        """One component for each group of rows."""
        padded = np.column_stack((complete, np.ones(len(complete))))
        members = [padded[groups == group] for group in np.unique(groups)]
        sizes = np.array([len(rows) for rows in members], dtype=float)
        return cls.of_moments(sizes, np.stack([rows.T @ rows for rows in members]), prior)

    @classmethod
    def of_moments(cls, sizes: Floats, moments: Floats, prior: Prior) -> "Mixture":
        """From the lower triangles of each component's weighted products of `[row, 1]`."""
        alive = moments[:, -1, -1] > 0
        sizes, moments = sizes[alive], np.tril(moments[alive])
        moments += np.tril(moments, -1).transpose(0, 2, 1)
        means = moments[:, -1, :-1] / moments[:, -1, -1:]
        scatter = moments[:, :-1, :-1] - means[:, :, None] * moments[:, None, -1, :-1]
        scatter += prior.borrowed_rows * scatter.sum(axis=0) / sizes.sum()
        covariances = scatter / (sizes + prior.borrowed_rows)[:, None, None]
        return cls(sizes, means, covariances + prior.least_variance * np.eye(means.shape[1]), prior)

    def improved(self, rows: Rows, rounds: int, progress: Progress) -> "Mixture":
        mixture, side = self, rows.values.shape[1] + 1
        for _ in range(rounds):
            progress.check()
            moments = np.zeros((len(mixture.sizes), side, side))
            sizes = mixture.expect(rows, moments).memberships.sum(axis=0)
            mixture = self.of_moments(sizes, moments, self.prior)
        return mixture

    def expect(
        self, rows: Rows, moments: Floats = _NO_MOMENTS, left_out: Floats = _NONE_LEFT_OUT
    ) -> Expectation:
        made = expect(rows.values, rows.starts, rows.gaps, *self._arguments, moments, left_out)
        return Expectation(*made)

    @cached_property
    def _arguments(self) -> tuple[Floats, Floats, Floats, float]:
        precisions = np.linalg.inv(self.covariances).transpose(1, 2, 0)
        heights = np.log(self.sizes / self.sizes.sum()) - np.linalg.slogdet(self.covariances)[1] / 2
        return (
            self.means.T.copy(),
            precisions.astype(float, order="C"),
            heights,
            float(self.prior.freedom),
        )
