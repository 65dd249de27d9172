"""Finds whether a table's row order means something, and estimates cells from the rows around them.

A column is ordered if its ranks' lag-1 autocorrelation r is too high for a shuffle of n values:

    r > max(0.2, 4 / √n)
"""

import numpy as np
from scipy.stats import rankdata

from nsom_engine.data.orderings import has_blanks_sorted_apart
from nsom_engine.support.arrays import Floats, Integers, Mask

_LEAST_CORRELATION, _STANDARD_ERRORS = 0.2, 4
_FEWEST_UNUSUAL = 10
"""Fewer values apart from the commonest can lie together by chance."""
_STRETCHES, _STRETCH = 6, 500
_MOST_PEERS, _MOST_EXAMPLES = 12, 3000
_WINDOWS = (2, 6)
_RIDGE, _HUBER, _ROUNDS = 0.2, 2.5, 3


def stretches(length: int) -> Integers:
    """All rows or, of a long table, a few runs of them."""
    if length <= _STRETCHES * _STRETCH:
        return np.arange(length)
    starts = np.linspace(0, length - _STRETCH, _STRETCHES).astype(np.intp)
    return (starts[:, None] + np.arange(_STRETCH)).ravel()


def ordered_columns(values: Floats) -> Mask:
    """Those in which neighbouring rows say something about a gap."""
    ordered = np.array([_is_persistent(c) for c in values[stretches(len(values))].T], bool)
    for j in np.flatnonzero(ordered):
        ordered[j] = not has_blanks_sorted_apart(values[:, j])
    return ordered


def _is_persistent(column: Floats) -> bool:
    present = column[~np.isnan(column)]
    if len(present) - np.unique(present, return_counts=True)[1].max(initial=0) < _FEWEST_UNUSUAL:
        return False
    ranks = rankdata(present) - (len(present) + 1) / 2
    least = max(_LEAST_CORRELATION, _STANDARD_ERRORS / np.sqrt(len(ranks)))
    return bool(ranks[1:] @ ranks[:-1] > least * (ranks @ ranks))


def peers_of(standard: Floats, ordered: Mask) -> list[Integers]:
    """For each column, the others that move most with it from row to row, or else in level."""
    sample = standard[stretches(len(standard))]

    def correlations(table: Floats) -> Floats:
        table = np.nan_to_num(table)
        table /= np.linalg.norm(table, axis=0) + 1e-12
        sizes: Floats = np.abs(table.T @ table)
        return sizes

    likeness = correlations(np.diff(sample, axis=0)) + correlations(sample) * (1 + ordered) / 4
    np.fill_diagonal(likeness, -1)
    count = min(_MOST_PEERS, len(likeness) - 1)
    return list(np.argsort(-likeness, axis=1, kind="stable")[:, :count])


class Surroundings:
    """The known cells of one column above and below some rows, leaving out a row's own."""

    def __init__(self, column: Floats, peers: Floats, rows: Integers) -> None:
        """All are standardised. `peers` has the other columns."""
        known = np.flatnonzero(~np.isnan(column))
        above, below = np.searchsorted(known, rows), np.searchsorted(known, rows, side="right")
        before = known[np.where(above > 0, above - 1, below)]
        after = known[np.where(below < len(known), below, above - 1)]
        share = np.where(after > before, (rows - before) / (after - before).clip(1), 0)
        self.line = column[before] + share * (column[after] - column[before])

        to_before, to_after = peers[rows] - peers[before], peers[rows] - peers[after]
        usual = np.nan_to_num(np.abs(np.diff(peers[stretches(len(peers))], axis=0))).mean(axis=0)
        # Any change counts in a column that seldom changes, and little in one that always does.
        changes = [np.tanh(np.abs(to) / (usual + 1e-9)) for to in (to_before, to_after)]
        lead = np.nan_to_num(changes[0] - changes[1]) @ (1 / (usual + 0.1)) + (share - 0.5) / 10
        self.likest = np.where(lead > 0, column[after], column[before])
        """The value of the neighbour whose other cells are more like the row's."""

        sums = np.append(0, column[known].cumsum())
        means = []
        for reach in _WINDOWS:
            first, last = (above - reach).clip(0), (below + reach).clip(max=len(known))
            total = sums[above] - sums[first] + sums[last] - sums[below]
            means.append(total / (above - first + last - below))
        bends = np.nan_to_num(to_before + share[:, None] * (to_after - to_before))
        own = [each - self.line for each in (self.likest, *means)]
        self.features = np.column_stack(
            (np.ones(len(rows)), self.line, *own, bends, np.nan_to_num(peers[rows]))
        )


def corrected_line(column: Floats, peers: Floats, around: Surroundings) -> Floats:
    """By a Huber ridge regression of how far known cells lie from their neighbours’ line."""
    known = np.flatnonzero(~np.isnan(column))
    rows = known[:: len(known) // _MOST_EXAMPLES + 1]
    examples = Surroundings(column, peers, rows)
    design, target, weights = examples.features, column[rows] - examples.line, np.ones(len(rows))
    penalty = np.diag(_RIDGE * design.shape[1] * (design**2).mean(axis=0) + 1e-9)
    for _ in range(_ROUNDS):
        weighted = design.T * weights
        slopes = np.linalg.solve(weighted @ design + penalty, weighted @ target)
        errors = np.abs(target - design @ slopes) + 1e-12
        weights = np.minimum(_HUBER * errors.mean() / errors, 1)
    corrected: Floats = around.line + around.features @ slopes
    return corrected
