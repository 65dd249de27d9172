"""Takes series out of a chain's solve for as long as they have not launched, or have closed.

Their shocks are then free, so leaving them out changes nothing for the others, and their own
conditional means follow afterwards. A solve costs the cube of a row's gaps, and in a vendor's
database most gaps are of this kind.
"""

from dataclasses import dataclass

import numpy as np

from nsom_engine.models.conditioning import carried_on, explained_doubt, marginal_precisions
from nsom_engine.models.eras import Eras, Stretches
from nsom_engine.support.arrays import Floats, Integers, Mask

_FEWEST_ABSENT = 20
"""On an average row. With fewer, the plain solve is quicker."""
_EVENTS_IN_STRETCH = 26
_MEMORIES = 3


@dataclass(frozen=True)
class Lifetimes:
    stretches: Stretches
    eras: Eras
    alive: Mask
    """Stretches × columns: whether the series lives at any time in the stretch."""
    gaps: Mask
    """Rows × columns: those that are left to solve for."""
    onward: Mask
    """Absent cells that follow from the row before."""
    backward: Mask
    """Those of a path before its launch, which follow from the row after."""

    @classmethod
    def of(cls, missing: Mask, carry: Floats, eras: Eras) -> "Lifetimes | None":
        """None if there is little to gain. Row 0 is the chain's made-up one."""
        known, length, paths = ~missing[1:], len(missing), carry == 1
        first, last = 1 + known.argmax(axis=0), length - 1 - known[::-1].argmax(axis=0)
        # A first value that carries something over still speaks of the rows just before it.
        memory = _MEMORIES * np.abs(carry) / (1 - np.abs(carry)).clip(1 / length)
        first = np.where(paths, first, (first - np.ceil(memory)).clip(1)).astype(np.intp)
        if (first + length - 2 - last).sum() < _FEWEST_ABSENT * length:
            return None
        events = np.sort(np.concatenate((first[first > 1], last[last < length - 1] + 1)))
        edges = np.union1d(eras.edges, events[_EVENTS_IN_STRETCH // 2 :: _EVENTS_IN_STRETCH])
        stretches = Stretches.between(edges)
        is_early, is_late = edges[1:, None] <= first, edges[:-1, None] > last
        absent, backward = (m[stretches.of_row] for m in (is_early | is_late, is_early & paths))
        gaps = missing & ~absent
        # A path's first shock needs a level to start from.
        gaps[:-1] |= backward[:-1] & ~backward[1:]
        onward = absent & ~backward
        onward[0] = False
        return cls(stretches, eras, ~(is_early | is_late), gaps, onward, backward)

    @property
    def _era_of_stretch(self) -> Integers:
        return self.eras.of_row[self.stretches.edges[:-1]]

    def precisions(self, covariances: Floats) -> Floats:
        """For each stretch, that of its living series, with 0 for the others."""
        return marginal_precisions(covariances, self._era_of_stretch, self.alive)

    def steps(self, changes: Floats, carry: Floats) -> Floats:
        """What moves the absent cells so that their shocks change by `changes`."""
        return self._spread_out(changes, -changes, carry)

    def doubt(self, covariances: Floats, precisions: Floats, living: Floats) -> Floats:
        """By era, from each stretch's doubt U of its living shocks: `Σ n S − S (n M − M U M) S`."""
        counts = np.diff(self.stretches.edges.clip(1)).astype(float)
        explained = np.zeros_like(covariances)
        explained_doubt(precisions, living, counts, self._era_of_stretch, self.alive, explained)
        totals = np.diff(self.eras.edges.clip(1))[:, None, None] * covariances
        doubt: Floats = totals - covariances @ explained @ covariances
        return doubt

    def variances(self, covariances: Floats, weights: Floats, carry: Floats) -> Floats:
        """Of the absent cells, as if each living series had reported."""
        whole = covariances[self._era_of_stretch]
        left = np.einsum("sii->si", whole) - (whole @ self.precisions(covariances) * whole).sum(-1)
        of_shocks = left.clip(0)[self.stretches.of_row] / np.append(1, weights[1:])[:, None]
        return self._spread_out(of_shocks, of_shocks, carry**2)

    def _spread_out(self, onward: Floats, backward: Floats, carry: Floats) -> Floats:
        totals = carried_on(onward, self.onward, carry)
        if self.backward.any():
            totals[-2::-1] += (backward * self.backward)[:0:-1].cumsum(axis=0)
        return totals
