"""A mixture of Student-t or Gaussian components, fitted by EM to rows with gaps.

Component k has a size n[k], a mean m[k] and a scale matrix S[k], whose inverse is P[k]. For a row x
with p observed cells o, gaps g, and d[k] the squared Mahalanobis distance of x[o], the E-step is

    memberships[k] ∝ n[k] det(S[k][o, o])^(−1/2) (1 + d[k] / dof)^(−(dof + p) / 2)
    variances = inverse(P[k][g, g]),  fills = m[k][g] − variances P[k][g, o] (x[o] − m[k][o])
    weight[k] = memberships[k] (dof + p) / (dof + d[k])

The M-step takes m[k] as the weighted mean of the completed rows, scatter[k] as their weighted
scatter plus Σ memberships[k] variances, and with the prior's `prior_rows` b:

    S[k] = (scatter[k] + b Σ scatter / Σ n) / (n[k] + b) + least_variance I

The final fills blend the components by memberships^0.7, and `variances` are Student-t scales.
Components are the last axis of the kernels' arrays, so that one instruction serves several.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.compiling import helper, kernel
from nsom_engine.support.progress import Progress

_NEGLIGIBLE = 1e-4

_TEMPERING = 0.7


@helper
def _invert_blocks(precisions: Floats, here: Integers, blocks: Floats, log_dets: Floats) -> None:
    """The covariances of the columns `here`, given the rest, and their log determinants.

    A speed variant of the inverters in `conditioning` and `full_gaussians`, kept apart on purpose:
    it takes all components at once.
    """
    size, count = len(here), precisions.shape[2]
    factors, pivots = np.empty(count), np.empty(count)
    for i in range(size):
        for j in range(size):
            for k in range(count):
                blocks[i, j, k] = precisions[here[i], here[j], k]
    for k in range(count):
        log_dets[k] = 0
    for p in range(size):
        for k in range(count):
            pivots[k] = 1 / blocks[p, p, k]
            log_dets[k] += np.log(pivots[k])
            blocks[p, p, k] = 1
        for j in range(size):
            for k in range(count):
                blocks[p, j, k] *= pivots[k]
        for i in range(size):
            if i != p:
                for k in range(count):
                    factors[k] = blocks[i, p, k]
                    blocks[i, p, k] = 0
                for j in range(size):
                    for k in range(count):
                        blocks[i, j, k] -= factors[k] * blocks[p, j, k]


@helper
def _softmax(scores: Floats) -> float:
    """Turn log weights into shares in place, and give the logarithm of their sum."""
    best, total = -np.inf, 0.0
    for score in scores:
        best = max(best, score)
    for k in range(len(scores)):
        scores[k] = np.exp(scores[k] - best) if scores[k] > best - 20 else 0
        total += scores[k]
    for k in range(len(scores)):
        scores[k] /= total
    return float(best + np.log(total))


@kernel(
    "f8[:, ::1], intp[::1], intp[::1], f8[:, ::1], f8[:, :, ::1], f8[::1], f8, f8[:, :, ::1],"
    "f8[:, ::1]"
)
def expect(
    values: Floats,
    starts: Integers,
    gaps: Integers,
    means: Floats,
    precisions: Floats,
    log_factors: Floats,
    dof: float,
    moments: Floats,
    left_out: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Row n of `values` lacks the columns `gaps[starts[n]:starts[n + 1]]`.

    Components are Student-t with `means` (columns × components) and `precisions` (columns ×
    columns × components). Gives each row's log density (less its constant) and memberships, and
    each gap's conditional mean and variance in each component.

    Two outputs are filled unless they are empty. `moments` (components × columns + 1 × columns
    + 1) gains the lower triangle of the weighted products of `[row, 1]`. `left_out` (rows ×
    columns) gets each observed cell's estimate from the rest of its row.
    """
    (length, width), count = values.shape, len(log_factors)
    densities, memberships = np.empty(length), np.empty((length, count))
    fills, variances = np.empty((len(gaps), count)), np.empty((len(gaps), count))
    offsets, information = np.empty((width, count)), np.empty((width, count))
    blocks, log_dets = np.empty((width, width, count)), np.empty(count)
    distances, own, shares = np.empty(count), np.empty(count), np.empty(count)
    row = np.ones(width + 1)
    for n in range(length):
        first, here = starts[n], gaps[starts[n] : starts[n + 1]]
        size, known = len(here), width - len(here)
        is_new = n == 0 or first - starts[n - 1] != size
        for i in range(size):
            is_new = is_new or here[i] != gaps[first - size + i]
        if is_new:
            _invert_blocks(precisions, here, blocks, log_dets)

        for a in range(width):
            for k in range(count):
                offsets[a, k] = 0 if np.isnan(values[n, a]) else values[n, a] - means[a, k]
        for k in range(count):
            distances[k] = 0
        for a in range(width):
            for k in range(count):
                information[a, k] = 0
            for b in range(width):
                for k in range(count):
                    information[a, k] += precisions[a, b, k] * offsets[b, k]
            for k in range(count):
                distances[k] += information[a, k] * offsets[a, k]
        for i, a in enumerate(here):
            for j, b in enumerate(here):
                for k in range(count):
                    offsets[a, k] -= blocks[i, j, k] * information[b, k]
            for k in range(count):
                distances[k] += information[a, k] * offsets[a, k]
                fills[first + i, k] = means[a, k] + offsets[a, k]
                variances[first + i, k] = blocks[i, i, k]
        for k in range(count):
            penalty = (dof + known) * np.log(1 + distances[k] / dof)
            memberships[n, k] = log_factors[k] + (log_dets[k] - penalty) / 2
        densities[n] = _softmax(memberships[n])

        for k in range(len(moments)):
            if memberships[n, k] > _NEGLIGIBLE:
                weight = memberships[n, k] * (dof + known) / (dof + distances[k])
                for a in range(width):
                    row[a] = means[a, k] + offsets[a, k]
                for a in range(width + 1):
                    for b in range(a + 1):
                        moments[k, a, b] += weight * row[a] * row[b]
                for i in range(size):
                    for j in range(i + 1):
                        moments[k, here[i], here[j]] += memberships[n, k] * blocks[i, j, k]

        for a in range(width if len(left_out) else 0):
            if np.isnan(values[n, a]):
                continue
            for k in range(count):
                own[k] = precisions[a, a, k]
            for i, b in enumerate(here):
                for k in range(count):
                    information[a, k] += precisions[a, b, k] * offsets[b, k]
                for j, c in enumerate(here):
                    for k in range(count):
                        own[k] -= precisions[a, b, k] * blocks[i, j, k] * precisions[a, c, k]
            for k in range(count):
                rest = max(distances[k] - information[a, k] ** 2 / own[k], 0)
                penalty = (dof + known - 1) * np.log(1 + rest / dof)
                shares[k] = log_factors[k] + (log_dets[k] - np.log(own[k]) - penalty) / 2
            _softmax(shares)
            left_out[n, a] = values[n, a]
            for k in range(count):
                left_out[n, a] -= shares[k] * information[a, k] / own[k]
    return densities, memberships, fills, variances


_NO_MOMENTS, _NONE_LEFT_OUT = np.empty((0, 0, 0)), np.empty((0, 0))


def tempered(memberships: Floats) -> Floats:
    """A row near the border of two components is shared between them more evenly than EM says."""
    shares = memberships**_TEMPERING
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

    dof: float
    """The Student-t's degrees of freedom."""
    prior_rows: float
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
        scatter += prior.prior_rows * scatter.sum(axis=0) / sizes.sum()
        covariances = scatter / (sizes + prior.prior_rows)[:, None, None]
        return cls(sizes, means, covariances + prior.least_variance * np.eye(means.shape[1]), prior)

    def fit_em(self, rows: Rows, rounds: int, progress: Progress) -> "Mixture":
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
        log_factors = (
            np.log(self.sizes / self.sizes.sum()) - np.linalg.slogdet(self.covariances)[1] / 2
        )
        return (
            self.means.T.copy(),
            precisions.astype(float, order="C"),
            log_factors,
            float(self.prior.dof),
        )
