"""K-means, fuzzy c-means and Ward's method, on the observed cells.

With d[k] = Σ (x[j] − centres[k, j])² over a row's observed cells j, and m the fuzzifier:

    k-means (Lloyd)     label = argmin d[k]              centre = mean of its rows
    c-means (Bezdek)    u[k] ∝ d[k]^(−1 / (m − 1))       centre = Σ u[k]^m x / Σ u[k]^m

Each mean is over the rows that have that column. Both start from k-means++.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import kmeans_plusplus

from nsom_engine.models.clustering.base import Clusters, softmax
from nsom_engine.models.clustering.diagonal_gaussians import DiagonalMixture, SufficientStatistics
from nsom_engine.som.batch import Samples, find_best_units
from nsom_engine.support.arrays import Floats, Integers, Singles
from nsom_engine.support.compiling import kernel
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import Context

_ROUNDS = 30
_BLOCK, _FEW_NUMBERS = 512, 100
_LEAST_VARIANCE = 1e-4
_MOST_SEEDING_CELLS = 300_000
_SEEDING_SHARE, _ROWS_FOR_A_SEED = 0.25, 4

_FUZZY_ROUNDS = 25
_TOLERANCE = 0.01
"""In standard deviations."""
_NEAREST = 1e-3
_WIDEST_FOR_USUAL_FUZZINESS = 4
_MOST_LEAVES = 2000
"""Time and memory grow with the square of this. Other rows join the nearest centre."""


@kernel("f4[:, ::1], intp[::1], intp[::1], f8[:, ::1], f8[:, ::1], f4[:, ::1]")
def _move_rows(
    values: Singles, new: Integers, labels: Integers, sums: Floats, counts: Floats, centres: Singles
) -> int:
    """Move the rows whose label changes, from -1 at first, and say how many they are.

    Each centre becomes the mean of its rows' observed cells, where it has any.
    """
    moved = 0
    for n in range(len(labels)):
        left, joined = labels[n], new[n]
        if left != joined:
            for cluster, sign in ((max(left, 0), -1.0 if left >= 0 else 0.0), (joined, 1.0)):
                for k in range(values.shape[1]):
                    known = not np.isnan(values[n, k])
                    sums[cluster, k] += sign * values[n, k] if known else 0.0
                    counts[cluster, k] += sign if known else 0.0
            labels[n] = joined
            moved += 1
    for cluster in range(len(centres)):
        for k in range(values.shape[1]):
            if counts[cluster, k] > 0:
                centres[cluster, k] = sums[cluster, k] / counts[cluster, k]
    return moved


@kernel("f4[:, ::1], f4[:, ::1]")
def _nearest_of_few(centres: Singles, columns: Singles) -> Integers:
    """Vectorised across the rows of `columns` (columns × rows). The maps' kernel goes across the
    centres, which is slow for a few."""
    labels = np.zeros(columns.shape[1], np.intp)
    distances, least = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for first in range(0, len(labels), _BLOCK):
        nearest = labels[first : first + _BLOCK]
        for n in range(_BLOCK):
            distances[n], least[n] = 0, np.inf
        for cluster in range(len(centres)):
            for k in range(len(columns)):
                cells, centre = columns[k, first : first + _BLOCK], centres[cluster, k]
                for n in range(len(nearest)):
                    square = (cells[n] - centre) * (cells[n] - centre)
                    distances[n] += np.float32(0) if np.isnan(square) else square
            for n in range(len(nearest)):
                nearest[n] = cluster if distances[n] < least[n] else nearest[n]
                least[n], distances[n] = min(least[n], distances[n]), 0
    return labels


def nearest_centres(samples: Samples, centres: Singles) -> Integers:
    return find_best_units(centres, samples.zero_filled, *samples.gaps)


class Groups:
    """Keeps each group's sums, so that a round of k-means adds up only the rows that move."""

    def __init__(self, samples: Samples, centres: Singles) -> None:
        self._samples, self.centres = samples, centres.copy()
        self._labels = np.full(samples.count, -1, np.intp)
        self._totals = np.zeros(centres.shape), np.zeros(centres.shape)
        self._columns = samples.values.T.copy() if centres.size <= _FEW_NUMBERS else None

    def assign(self, labels: Integers) -> int:
        """Gives the number of rows that moved."""
        return _move_rows(self._samples.values, labels, self._labels, *self._totals, self.centres)

    def assign_to_nearest(self) -> int:
        if self._columns is None:
            return self.assign(nearest_centres(self._samples, self.centres))
        return self.assign(_nearest_of_few(self.centres, self._columns))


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


def k_means(samples: Samples, count: int, context: Context, rounds: int = _ROUNDS) -> Centres:
    groups = Groups(samples, seeds(samples, count, context))
    for _ in range(rounds):
        context.progress.check()
        if not groups.assign_to_nearest():
            break
    return Centres.around(samples, groups.centres)


def fuzzifier(width: int) -> float:
    """The usual 2 draws every centre of a wide table to the middle, so it falls with the width."""
    return 1 + min(_WIDEST_FOR_USUAL_FUZZINESS / width, 1)


def _weights(statistics: SufficientStatistics, centres: Floats) -> Floats:
    """Centres × rows: u ^ m, where a membership u is proportional to distance ^ (−2 / (m − 1))."""
    squares = statistics.distances(centres, np.ones_like(centres)) + _NEAREST
    power = fuzzifier(statistics.width)
    return softmax(np.log(squares) / (1 - power))[1] ** power


@dataclass(frozen=True)
class FuzzyCentres(Centres):
    def memberships(self, values: Floats, progress: Progress) -> Floats:
        weights = _weights(SufficientStatistics(values), self.centres.astype(float))
        shares: Floats = weights / weights.sum(axis=0)
        return shares.T


def c_means(samples: Samples, count: int, context: Context) -> Centres:
    statistics = SufficientStatistics(samples.values.astype(float))
    centres = seeds(samples, count, context).astype(float)
    for _ in range(_FUZZY_ROUNDS):
        context.progress.check()
        before, centres = centres, statistics.moments(_weights(statistics, centres))[1]
        if np.abs(centres - before).max() < _TOLERANCE:
            break
    return FuzzyCentres.around(samples, centres.astype(np.float32))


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
    squares = SufficientStatistics(samples.values.astype(float)).distances(
        samples.zero_filled * known, known
    )
    progress.check()
    sums, shared = (squareform(pairs, checks=False) for pairs in (squares, known @ known.T))
    usual = sums.sum() / max(shared.sum(), 1)
    distances: Floats = np.sqrt(np.maximum(sums + usual, 0) / (shared + 1))
    return distances
