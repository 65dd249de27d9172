"""Segments of a panel's rows: eras, with a covariance each, and the spans in which series live.

Of K eras, era b counts in the covariance of era a with

    sharing[a, b] = 0.05 + 0.95 exp(−|a − b| / (K reach))

A series that has not launched, or has closed, is marginalised out of the E-step. With S an era's
covariance and M the inverse of its block of living series, padded with zeros:

    E[e[t] | living] = S M e[t]
    Σ w[t] Cov(e[t] | observed) = n S − S (n M − M U M) S

over a segment of n rows, where U is that sum for the living series alone. This changes nothing for
the others. A solve costs the cube of a row's gaps, and in a vendor's database most are such gaps.
"""

from dataclasses import dataclass

import numpy as np

from nsom_engine.models.conditioning import (
    add_explained_covariance,
    ar_recursion,
    marginal_precisions,
)
from nsom_engine.support.arrays import Floats, Integers, Mask

_SHARED_BY_ALL, _SHARED_NEARBY = 0.05, 0.95
_FEWEST_ABSENT = 20
"""On an average row. With fewer, the plain solve is quicker."""
_EVENTS_IN_SEGMENT = 26
_MEMORIES = 3


@dataclass(frozen=True)
class Segments:
    of_row: Integers
    edges: Integers

    @classmethod
    def between(cls, edges: Integers) -> "Segments":
        return cls(np.repeat(np.arange(len(edges) - 1), np.diff(edges)), edges)

    def rows(self) -> list[slice]:
        return [slice(*ends) for ends in zip(self.edges[:-1], self.edges[1:], strict=True)]

    def product(self, values: Floats, matrices: Floats) -> Floats:
        """Each row times its segment's matrix."""
        product = np.empty(values.shape)
        for rows, matrix in zip(self.rows(), matrices, strict=True):
            np.matmul(values[rows], matrix, out=product[rows])
        return product


@dataclass(frozen=True)
class Eras(Segments):
    sharing: Floats

    @classmethod
    def split(cls, rows: int, count: int = 1, reach: float = 1) -> "Eras":
        """An era's weight in another falls by a factor of e over the share `reach` of the rows."""
        edges = np.linspace(0, rows, count + 1).astype(np.intp)
        apart = np.abs(np.subtract.outer(np.arange(count), np.arange(count))) / count
        sharing = _SHARED_BY_ALL + _SHARED_NEARBY * np.exp(-apart / reach)
        return cls(Segments.between(edges).of_row, edges, sharing)


@dataclass(frozen=True)
class Lifetimes:
    segments: Segments
    eras: Eras
    alive: Mask
    """Segments × columns: whether the series lives at any time in the segment."""
    gaps: Mask
    """Rows × columns: those that are left to solve for."""
    onward: Mask
    """Absent cells that follow from the row before."""
    backward: Mask
    """Those of a level before its launch, which follow from the row after."""

    @classmethod
    def of(cls, missing: Mask, phi: Floats, eras: Eras) -> "Lifetimes | None":
        """None if there is little to gain. Row 0 is the model's made-up one."""
        known, length, levels = ~missing[1:], len(missing), phi == 1
        first, last = 1 + known.argmax(axis=0), length - 1 - known[::-1].argmax(axis=0)
        # A first value with an AR coefficient still speaks of the rows just before it.
        memory = _MEMORIES * np.abs(phi) / (1 - np.abs(phi)).clip(1 / length)
        first = np.where(levels, first, (first - np.ceil(memory)).clip(1)).astype(np.intp)
        if (first + length - 2 - last).sum() < _FEWEST_ABSENT * length:
            return None
        events = np.sort(np.concatenate((first[first > 1], last[last < length - 1] + 1)))
        edges = np.union1d(eras.edges, events[_EVENTS_IN_SEGMENT // 2 :: _EVENTS_IN_SEGMENT])
        segments = Segments.between(edges)
        is_early, is_late = edges[1:, None] <= first, edges[:-1, None] > last
        absent, backward = (m[segments.of_row] for m in (is_early | is_late, is_early & levels))
        gaps = missing & ~absent
        # A level's first innovation needs a level to start from.
        gaps[:-1] |= backward[:-1] & ~backward[1:]
        onward = absent & ~backward
        onward[0] = False
        return cls(segments, eras, ~(is_early | is_late), gaps, onward, backward)

    @property
    def _era_of_segment(self) -> Integers:
        return self.eras.of_row[self.segments.edges[:-1]]

    def precisions(self, covariances: Floats) -> Floats:
        """For each segment, that of its living series, with 0 for the others."""
        return marginal_precisions(covariances, self._era_of_segment, self.alive)

    def steps(self, changes: Floats, phi: Floats) -> Floats:
        """What moves the absent cells so that their innovations change by `changes`."""
        return self._propagated(changes, -changes, phi)

    def conditional_cov(self, covariances: Floats, precisions: Floats, living: Floats) -> Floats:
        """By era, from each segment's U, which is `living`."""
        counts = np.diff(self.segments.edges.clip(1)).astype(float)
        explained = np.zeros_like(covariances)
        add_explained_covariance(
            precisions, living, counts, self._era_of_segment, self.alive, explained
        )
        totals = np.diff(self.eras.edges.clip(1))[:, None, None] * covariances
        conditional_cov: Floats = totals - covariances @ explained @ covariances
        return conditional_cov

    def variances(self, covariances: Floats, weights: Floats, phi: Floats) -> Floats:
        """Of the absent cells, as if each living series had reported."""
        whole = covariances[self._era_of_segment]
        left = np.einsum("sii->si", whole) - (whole @ self.precisions(covariances) * whole).sum(-1)
        of_innovations = left.clip(0)[self.segments.of_row] / np.append(1, weights[1:])[:, None]
        return self._propagated(of_innovations, of_innovations, phi**2)

    def _propagated(self, onward: Floats, backward: Floats, phi: Floats) -> Floats:
        totals = ar_recursion(onward, self.onward, phi)
        if self.backward.any():
            totals[-2::-1] += (backward * self.backward)[:0:-1].cumsum(axis=0)
        return totals
