"""Fitted clusters, and how they fill any rows."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.clustering.clusters import Clusters, one_hot
from nsom_engine.clustering.full import FullMixture, PiecedRows
from nsom_engine.methods.clusters.plan import Plan
from nsom_engine.methods.clusters.space import Space
from nsom_engine.progress import Progress
from nsom_engine.regression.mixture import hedged
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.parallel import Context

_NUMBERS_AT_ONCE = 2_000_000
_FEWEST_ROWS_AT_ONCE, _MOST_ROWS_AT_ONCE = 128, 8192


@dataclass(frozen=True)
class ClusterModel:
    plan: Plan
    space: Space
    clusters: Clusters
    profiles: Floats
    """Clusters × columns: each cluster's mean, in standard deviations from the column's mean."""
    gaussians: FullMixture | None
    """One over the plan's features for each cluster, if conditional means are to be used."""

    def fill(self, values: Floats, context: Context) -> Floats:
        return self.fill_rows(values, np.flatnonzero(np.isnan(values).any(axis=1)), context)

    def fill_rows(
        self, values: Floats, rows: Integers, context: Context, share: float = 0
    ) -> Floats:
        """Estimates in the shape of `values`, made only for `rows`, in pieces of bounded size."""
        step = _NUMBERS_AT_ONCE // self.profiles.size if self.gaussians else _MOST_ROWS_AT_ONCE
        step = min(step, _NUMBERS_AT_ONCE // values.shape[1], _MOST_ROWS_AT_ONCE)
        step = max(step, _FEWEST_ROWS_AT_ONCE)
        estimates = np.zeros(values.shape)

        def fill_piece(start: int, inner: Context) -> None:
            piece = rows[start : start + step]
            estimates[piece] = self._estimate(values[piece], inner.progress)

        list(context.each(fill_piece, range(0, len(rows), step), share))
        return estimates

    def labels(self, values: Floats, progress: Progress) -> Integers:
        return self.clusters.labels(self.plan.view(self.space.place(values)), progress)

    def _estimate(self, values: Floats, progress: Progress) -> Floats:
        placed = self.space.place(values)
        if self.gaussians:
            return self._conditional_means(self.gaussians, placed, progress)
        seen = self.plan.view(placed)
        if self.plan.assignment == "nearest":
            shares = one_hot(self.clusters.labels(seen, progress), self.clusters.count)
        else:
            shares = self.clusters.memberships(seen, progress)
        # A row that shows nothing is no nearer to one cluster than to another.
        shares[np.isnan(seen).all(axis=1)] = 0
        return self.space.scaling.restore(shares @ self.profiles)

    def _conditional_means(
        self, gaussians: FullMixture, placed: Floats, progress: Progress
    ) -> Floats:
        sheet = PiecedRows(placed[:, self.plan.features], progress)
        expected = gaussians.expect(sheet)
        shares = expected.memberships
        if gaussians is not self.clusters:
            shares = self.clusters.memberships(self.plan.view(placed), progress)[sheet.order]
        shares = hedged(shares)
        columns = self.plan.features[sheet.gaps]
        fills = self.space.restore(columns[:, None], expected.fills, expected.variances)
        estimates = self.space.scaling.restore(shares @ self.profiles)
        estimates[sheet.gap_rows, columns] = (shares[sheet.gap_rows] * fills).sum(axis=1)
        return sheet.unsorted(estimates)
