"""Fits a method's clusters to some rows, with any number of them."""

from collections.abc import Callable

import numpy as np

from nsom_engine.clustering.centres import k_means
from nsom_engine.clustering.clusters import Clusters, one_hot
from nsom_engine.clustering.diagonal import Powers
from nsom_engine.clustering.em import diagonal_mixture, full_mixture, gaussians_of
from nsom_engine.clustering.full import FullMixture
from nsom_engine.clustering.fuzzy import c_means
from nsom_engine.clustering.hierarchy import Hierarchy
from nsom_engine.clustering.message_length import Shortest, shortest_diagonal, shortest_full
from nsom_engine.methods.clusters.model import ClusterModel
from nsom_engine.methods.clusters.plan import Plan
from nsom_engine.methods.clusters.space import Space
from nsom_engine.progress import Progress
from nsom_engine.som.samples import Samples
from nsom_engine.support.arrays import Floats
from nsom_engine.support.parallel import Context

_BY_CENTRES: dict[str, Callable[[Samples, int, Context], Clusters]] = {
    "kmeans": k_means,
    "fuzzy-cmeans": c_means,
}
_SHARE_OF_NEIGHBOURS = 0.05
"""So that a cluster whose own rows all lack a column has the mean of the rows near it."""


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
        self._standard = Powers(self._space.scaling.standardise(values[informative]).astype(float))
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

    def shortest(self, most: int, context: Context) -> Shortest:
        if self._plan.is_full:
            return shortest_full(self.seen, most, context)
        return shortest_diagonal(self.seen, most, context)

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
