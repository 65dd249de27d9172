"""Ward's hierarchical clustering on the observed cells."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from nsom_engine.clustering.centres import Centres, Groups, fullest_rows
from nsom_engine.clustering.diagonal import Powers
from nsom_engine.progress import Progress
from nsom_engine.som.samples import Samples
from nsom_engine.support.arrays import Floats
from nsom_engine.support.parallel import Context

_MOST_LEAVES = 2000
"""Time and memory grow with the square of this. Other rows join the nearest centre."""


class Hierarchy:
    """A tree of rows, grown once and cut at any number of clusters."""

    def __init__(self, samples: Samples, context: Context) -> None:
        # Distances between the fullest rows are the surest.
        rows = fullest_rows(samples, _MOST_LEAVES, context.random())
        self._samples, self._leaves = samples, Samples(samples.values[rows])
        distances = _distances(self._leaves, context.progress)
        context.progress.check()
        self._tree = linkage(distances, "ward")

    def cut(self, count: int) -> Centres:
        labels = fcluster(self._tree, count, "maxclust").astype(np.intp) - 1
        groups = Groups(self._leaves, np.zeros((labels.max() + 1, self._leaves.width), np.float32))
        groups.assign(labels)
        return Centres.around(self._samples, groups.centres)


def _distances(samples: Samples, progress: Progress) -> Floats:
    """Root mean square over the columns that two rows share, in scipy's condensed form.

    One more column is counted at the usual distance, so that sharing little is not being close.
    """
    known = samples.observed.astype(float)
    squares = Powers(samples.values.astype(float)).distances(samples.zero_filled * known, known)
    progress.check()
    sums, shared = (squareform(pairs, checks=False) for pairs in (squares, known @ known.T))
    usual = sums.sum() / max(shared.sum(), 1)
    distances: Floats = np.sqrt(np.maximum(sums + usual, 0) / (shared + 1))
    return distances
