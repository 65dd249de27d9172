"""Clusters that are only their centres, and k-means, which finds them."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import kmeans_plusplus

from nsom_engine.arrays import Floats, Integers, Singles
from nsom_engine.clustering.clusters import Clusters
from nsom_engine.clustering.diagonal import DiagonalMixture
from nsom_engine.compiling import kernel
from nsom_engine.parallel import Context
from nsom_engine.progress import Progress
from nsom_engine.som.batch import Components, find_best_units
from nsom_engine.som.samples import Samples

_ROUNDS = 30
_LEAST_VARIANCE = 1e-4
_MOST_SEEDING_CELLS = 300_000
_SEEDING_SHARE, _ROWS_FOR_A_SEED = 0.25, 4


@kernel("f4[:, ::1], intp[::1], f4[:, ::1], intp[::1], i4[::1]")
def _move_centres(
    centres: Singles, labels: Integers, zero_filled: Singles, starts: Integers, gaps: Components
) -> None:
    """Each centre becomes the mean of its rows' observed cells, where it has any."""
    count, width = centres.shape
    sums, lacking = np.zeros((count, width)), np.zeros((count, width))
    sizes = np.zeros(count)
    for n in range(len(labels)):
        label = np.uintp(labels[n])
        sizes[label] += 1
        for k in range(width):
            sums[label, k] += zero_filled[n, k]
        for gap in range(starts[n], starts[n + 1]):
            lacking[label, gaps[gap]] += 1
    for cluster in range(count):
        for k in range(width):
            if sizes[cluster] > lacking[cluster, k]:
                centres[cluster, k] = sums[cluster, k] / (sizes[cluster] - lacking[cluster, k])


def nearest_centres(samples: Samples, centres: Singles) -> Integers:
    return find_best_units(centres, samples.zero_filled, *samples.gaps)


def group_means(samples: Samples, labels: Integers) -> Singles:
    centres = np.zeros((labels.max() + 1, samples.width), np.float32)
    _move_centres(centres, labels, samples.zero_filled, *samples.gaps)
    return centres


@dataclass(frozen=True)
class Centres(Clusters):
    """Their likelihood is that of round Gaussians of one width, which is what k-means assumes."""

    centres: Singles
    sizes: Floats
    variance: float

    @classmethod
    def around(cls, samples: Samples, centres: Singles) -> "Centres":
        """Without the centres that are nearest to no row."""
        labels = nearest_centres(samples, centres)
        sizes = np.bincount(labels, minlength=len(centres)).astype(float)
        squares = (samples.values - centres[labels])[samples.observed].astype(float) ** 2
        variance = squares.sum() / max(len(squares), 1) + _LEAST_VARIANCE
        return cls(centres[sizes > 0], sizes[sizes > 0], float(variance))

    @property
    def count(self) -> int:
        return len(self.centres)

    @property
    def parameters(self) -> int:
        return self.centres.size + self.count

    def posterior(self, values: Floats, progress: Progress) -> tuple[Floats, Floats]:
        return self._mixture(self.variance).posterior(values, progress)

    def memberships(self, values: Floats, progress: Progress) -> Floats:
        """Softer than the probabilities, which count related columns as separate evidence."""
        return self._mixture(self.variance * values.shape[1] ** 0.5).memberships(values, progress)

    def labels(self, values: Floats, progress: Progress) -> Integers:
        return nearest_centres(Samples(values.astype(np.float32)), self.centres)

    def _mixture(self, variance: float) -> DiagonalMixture:
        variances = np.full(self.centres.shape, variance)
        return DiagonalMixture(self.sizes, self.centres.astype(float), variances)


def fullest_rows(samples: Samples, most: int, random: np.random.Generator) -> Integers:
    """Those with the fewest gaps; among equals, any."""
    order = random.permutation(samples.count)
    return order[np.argsort(-samples.observed.sum(axis=1)[order], kind="stable")][:most]


def seeds(samples: Samples, count: int, context: Context) -> Singles:
    """Rows that lie far apart (k-means++). A seed with gaps would gather the rows with gaps."""
    random = context.random()
    most = max(samples.observed.all(axis=1).sum(), round(_SEEDING_SHARE * samples.count))
    most = max(min(most, _MOST_SEEDING_CELLS // samples.width), _ROWS_FOR_A_SEED * count)
    rows = samples.zero_filled[fullest_rows(samples, most, random)]
    chosen = kmeans_plusplus(rows, min(count, len(rows)), random_state=random.integers(2**31))[1]
    picked: Singles = rows[chosen]
    return picked


def lloyd_round(samples: Samples, centres: Singles) -> Integers:
    """Move `centres` in place. Gives the labels that moved them."""
    labels = nearest_centres(samples, centres)
    _move_centres(centres, labels, samples.zero_filled, *samples.gaps)
    return labels


def k_means(samples: Samples, count: int, context: Context, rounds: int = _ROUNDS) -> Centres:
    centres, labels = seeds(samples, count, context), np.empty(0, np.intp)
    for _ in range(rounds):
        context.progress.check()
        before, labels = labels, lloyd_round(samples, centres)
        if np.array_equal(before, labels):
            break
    return Centres.around(samples, centres)
