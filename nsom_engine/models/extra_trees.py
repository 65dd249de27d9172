"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) on up to sixteen features.

A node of n rows draws a uniform threshold for a share of the features, and keeps the one with most

    gain = (Σ (target − node's mean))² / (m (n − m))      over the m rows above the threshold

which lowers the squared error most. A leaf predicts its rows' mean, and a forest its trees' mean.

A row is one set of lanes, so a node tries all its features in one pass. That, and 8 bytes for a
node, is why they are not scikit-learn's, which took most of a table's time and memory.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nsom_engine.support.arrays import Floats, Singles
from nsom_engine.support.compiling import kernel
from nsom_engine.support.simd import WIDTH, if_above, load, repeat, store
from nsom_engine.support.threads import Context

MOST_FEATURES = WIDTH

Links = NDArray[np.int32]
"""For each node, `WIDTH` × its first child + the feature that it tests; -1 for a leaf."""

_LEAST_RANGE = 1e-7


@dataclass(frozen=True)
class TreeShape:
    smallest_leaf: int
    share_of_features: float


class Forest:
    def __init__(
        self, features: Floats, target: Floats, shape: TreeShape, trees: int, context: Context
    ) -> None:
        rows, targets, random = _padded(features), target.astype(np.float32), context.random()
        leaf, share = shape.smallest_leaf, shape.share_of_features
        self._trees = []
        for seed in random.integers(2**62, size=trees):
            context.progress.check()
            links, numbers = _grow(rows, targets, leaf, share, seed)
            self._trees.append((links.copy(), numbers.copy()))

    def predict(self, features: Floats) -> Floats:
        rows, totals = _padded(features), np.zeros(len(features))
        for links, numbers in self._trees:
            _add_leaves(rows, links, numbers, totals)
        return totals / len(self._trees)


def _padded(features: Floats) -> Singles:
    rows = np.zeros((len(features), WIDTH), np.float32)
    rows[:, : features.shape[1]] = features
    return rows


@kernel("f4[:, ::1], f4[::1], intp, f8, i8")
def _grow(
    rows: Singles, targets: Singles, smallest_leaf: int, share: float, seed: int
) -> tuple[Links, Singles]:
    """Gives each node's link, and its threshold or, for a leaf, its mean target.

    A node draws a threshold for a `share` of the features that vary in it, and keeps the one that
    most lowers the squared error.
    """
    most = 2 * len(rows) + 1
    links, numbers = np.empty(most, np.int32), np.empty(most, np.float32)
    spans, order = np.empty((most, 2), np.intp), np.empty(len(rows), np.intp)
    spare, work = np.empty(len(rows), np.intp), np.empty((5, WIDTH), np.float32)
    lows, highs, cuts, sums, counts = work[0], work[1], work[2], work[3], work[4]
    for i in range(len(rows)):
        order[i] = i
    spans[0, 0], spans[0, 1], node, made = 0, len(rows), -1, 1
    zeros, ones, state = repeat(np.float32(0)), repeat(np.float32(1)), np.uint64(seed)
    while node + 1 < made:
        node += 1
        start, end = spans[node, 0], spans[node, 1]
        size, total, is_pure = end - start, 0.0, True
        low = high = load(rows, order[start])
        for i in range(start, end):
            row, target = load(rows, order[i]), targets[order[i]]
            low, high = if_above(low, row, row, low), if_above(row, high, row, high)
            total += target
            is_pure &= target == targets[order[start]]
        links[node], numbers[node] = -1, total / size
        if is_pure or size < 2 * smallest_leaf:
            continue

        store(lows, 0, low)
        store(highs, 0, high)
        varying = 0
        for j in range(WIDTH):
            varying += highs[j] > lows[j] + _LEAST_RANGE
        wanted = max(int(share * varying), 1)
        for j in range(WIDTH):
            cuts[j] = highs[j]  # which splits nothing off
            if highs[j] > lows[j] + _LEAST_RANGE:
                # Knuth's linear congruential generator, of which only the high bits are used.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                place = (state >> np.uint64(11)) * 2.0**-53 * varying / max(wanted, 1)
                is_tried = bool(place < 1 and wanted > 0)
                cuts[j] = lows[j] + place * (highs[j] - lows[j]) if is_tried else highs[j]
                wanted, varying = wanted - is_tried, varying - 1
        cut, above_sum, above_count = load(cuts, 0), zeros, zeros
        for i in range(start, end):
            is_above = if_above(load(rows, order[i]), cut, ones, zeros)
            above_sum = above_sum + is_above * repeat(targets[order[i]] - numbers[node])
            above_count = above_count + is_above
        store(sums, 0, above_sum)
        store(counts, 0, above_count)
        best, best_gain = -1, -1.0
        for j in range(WIDTH):
            if smallest_leaf <= counts[j] <= size - smallest_leaf:
                gain = sums[j] * sums[j] / (counts[j] * (size - counts[j]))
                best, best_gain = (j, gain) if gain > best_gain else (best, best_gain)
        if best < 0:
            continue

        middle, moved = start, 0
        for i in range(start, end):
            order[middle] = spare[moved] = here = order[i]
            goes_up = rows[here, best] > cuts[best]
            middle, moved = middle + 1 - goes_up, moved + goes_up
        for i in range(moved):
            order[middle + i] = spare[i]
        links[node], numbers[node] = WIDTH * made + best, cuts[best]
        spans[made, 0], spans[made, 1] = start, middle
        spans[made + 1, 0], spans[made + 1, 1] = middle, end
        made += 2
    return links[:made], numbers[:made]


@kernel("f4[:, ::1], i4[::1], f4[::1], f8[::1]")
def _add_leaves(rows: Singles, links: Links, numbers: Singles, totals: Floats) -> None:
    """All rows go down a level together, so that none waits for another's look-up."""
    walking, nodes, count = np.empty(len(rows), np.uintp), np.zeros(len(rows), np.uintp), 0
    for i in range(len(rows)):
        walking[i] = i
        count += links[0] >= 0
    while count:
        still = 0
        for at in range(count):
            row = walking[at]
            node = nodes[row]
            child, feature = np.uintp(links[node] // WIDTH), np.uintp(links[node] % WIDTH)
            nodes[row] = child = child + np.uintp(rows[row, feature] > numbers[node])
            walking[still] = row
            still += links[child] >= 0
        count = still
    for i in range(len(rows)):
        totals[i] += numbers[nodes[i]]
