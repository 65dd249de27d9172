"""Fits a method's clusters to some rows, and fills any rows from them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nsom_engine.cluster_settings import CRITERIA, Assignment, Basis
from nsom_engine.job import Job
from nsom_engine.models.clustering.base import Clusters, one_hot
from nsom_engine.models.clustering.centroids import Hierarchy, c_means, k_means
from nsom_engine.models.clustering.diagonal_gaussians import SufficientStatistics
from nsom_engine.models.clustering.em import (
    MmlFit,
    diagonal_mixture,
    full_mixture,
    gaussians_of,
    mml_diagonal,
    mml_full,
)
from nsom_engine.models.clustering.full_gaussians import FullMixture, PiecedRows
from nsom_engine.models.student_mixture import tempered
from nsom_engine.models.transforms import LogTransform
from nsom_engine.som.batch import Samples
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context

_PLAUSIBLE_RANGES = 5
_NUMBERS_AT_ONCE = 2_000_000
_FEWEST_ROWS_AT_ONCE, _MOST_ROWS_AT_ONCE = 128, 8192
_SHARE_OF_NEIGHBOURS = 0.05
"""So that a cluster whose own rows all lack a column has the mean of the rows near it."""


@dataclass(frozen=True)
class Plan:
    method: str
    assignment: Assignment
    basis: Basis
    is_full: bool
    """Whether the clusters are Gaussians with full covariances."""
    clustered: Integers
    """The columns that decide a row's cluster."""
    features: Integers
    """Every column but the target, which would leak into the fills of the others."""
    indicators: Mask

    @classmethod
    def of(cls, job: Job) -> "Plan":
        method, chosen = job.settings.method, job.settings.clusters
        if not CRITERIA[method] and (chosen.count or chosen.criterion != "validation"):
            raise SettingsError(
                f"{method} finds its own number of clusters. Leave the number and the criterion "
                "unset, or choose the method gmm."
            )
        assignment = chosen.assignment_for(method)
        features = ~_target_columns(job)
        clustered = _complete(job, features) if chosen.basis == "complete-columns" else features
        is_full = method in ("gmm", "gmm-mml") and chosen.covariance == "full"
        columns = np.flatnonzero(clustered), np.flatnonzero(features)
        return cls(method, assignment, chosen.basis, is_full, *columns, job.indicators)

    def view(self, placed: Floats) -> Floats:
        """What is clustered. The mean of each placed column is 0."""
        columns = placed[:, self.clustered]
        return np.nan_to_num(columns) if self.basis == "mean-filled" else columns


def _target_columns(job: Job) -> Mask:
    chosen = job.settings.clusters
    if chosen.criterion != "target" or chosen.count:
        return np.zeros(len(job.sources), bool)
    is_target: Mask = job.sources == chosen.target
    if not is_target.any() or is_target.all():
        raise SettingsError(
            "To choose the number of clusters by a target, pick a column of numbers or categories "
            "that vary, and leave another to predict it from. Or choose the criterion validation."
        )
    return is_target


def _complete(job: Job, features: Mask) -> Mask:
    """Blank rows do not count, nor, where no column is whole, does a single gap."""
    missing = np.isnan(job.values)
    gaps = missing.sum(axis=0) - missing.all(axis=1).sum()
    fewest = gaps[features].min()
    if fewest > 1:
        raise SettingsError(
            "No column is complete, so there is nothing to cluster on. "
            "Cluster on the observed cells (observed) or after a mean fill (mean-filled)."
        )
    complete: Mask = features & (gaps == fewest)
    return complete


@dataclass(frozen=True)
class Space:
    scaling: Scaling
    transform: LogTransform
    weights: Floats
    """Of each column in a distance. In standard deviations, a rare category would outweigh all."""

    @classmethod
    def of(cls, values: Floats, indicators: Mask) -> "Space":
        scaling = Scaling.of(values)
        return cls(scaling, LogTransform.of(values), np.where(indicators, scaling.spread, 1))

    def place(self, values: Floats) -> Floats:
        """A value far outside the range that was learnt from is taken for a gap."""
        lowest, highest = self.transform.lowest, self.transform.highest
        with np.errstate(over="ignore"):
            margin = _PLAUSIBLE_RANGES * (highest - lowest)
            plausible = (values >= lowest - margin) & (values <= highest + margin)
        return self.transform.apply(np.where(plausible, values, np.nan)) * self.weights

    def restore(self, columns: Integers, means: Floats, variances: Floats) -> Floats:
        weights = self.weights[columns]
        return self.transform.restore(columns, means / weights, variances / weights**2)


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
        shares = tempered(shares)
        columns = self.plan.features[sheet.gaps]
        fills = self.space.restore(columns[:, None], expected.fills, expected.variances)
        estimates = self.space.scaling.restore(shares @ self.profiles)
        estimates[sheet.gap_rows, columns] = (shares[sheet.gap_rows] * fills).sum(axis=1)
        return sheet.unsorted(estimates)


_BY_CENTRES: dict[str, Callable[[Samples, int, Context], Clusters]] = {
    "kmeans": k_means,
    "fuzzy-cmeans": c_means,
}


class Learner:
    """Holds what does not depend on the number of clusters. Threads may share it."""

    def __init__(self, values: Floats, plan: Plan, context: Context) -> None:
        self._plan, self._space = plan, Space.of(values, plan.indicators)
        context.progress.check()
        placed = self._space.place(values)
        informative = ~np.isnan(placed[:, plan.clustered]).all(axis=1)
        informative |= informative.sum() < 2
        self._placed = placed[informative]
        self.seen = plan.view(self._placed)
        self._samples = Samples(self.seen.astype(np.float32))
        self._standard = SufficientStatistics(
            self._space.scaling.standardise(values[informative]).astype(float)
        )
        context.progress.check()
        is_tree = plan.method == "hierarchical"
        self._hierarchy = Hierarchy(self._samples, context) if is_tree else None

    def clusters(self, count: int, context: Context) -> Clusters:
        """There may be fewer than `count`, if the rows do not bear so many."""
        if self._hierarchy:
            return self._hierarchy.cut(count)
        if self._plan.method == "gmm":
            mixture = full_mixture if self._plan.is_full else diagonal_mixture
            return mixture(self.seen, count, context)
        return _BY_CENTRES[self._plan.method](self._samples, count, context)

    def mml(self, most: int, context: Context) -> MmlFit:
        if self._plan.is_full:
            return mml_full(self.seen, most, context)
        return mml_diagonal(self.seen, most, context)

    def model(self, clusters: Clusters, progress: Progress) -> ClusterModel:
        memberships = clusters.memberships(self.seen, progress)
        own = one_hot(clusters.labels(self.seen, progress), clusters.count)
        profiles = self._standard.moments((own + _SHARE_OF_NEIGHBOURS * memberships).T)[1]
        gaussians = None
        # Without covariances, a component's conditional mean is its mean.
        if self._plan.assignment == "conditional" and isinstance(clusters, FullMixture):
            gaussians = clusters
            if self._plan.basis != "observed":
                features = self._placed[:, self._plan.features]
                gaussians = gaussians_of(features, memberships, progress)
        return ClusterModel(self._plan, self._space, clusters, profiles, gaussians)
