"""K nearest neighbours, weighted by inverse distance: fills a row from the rows most like it.

    distance = Σ (x[j] − y[j])²               over the known cells j of the row x
    weight = (distance + 0.001)^(−1.5)        for the 30 nearest candidates y
    fill[j] = Σ weight y[j] / Σ weight        over those that have column j

Where y lacks a cell, the term is 0.3. If none of the 30 has column j, the fallback serves.
"""

import numpy as np

from nsom_engine.support.arrays import Floats, Integers, Singles

_NEIGHBOURS, _POWER, _NEAREST = 30, 1.5, 1e-3
_UNKNOWN_DIFFERENCE = 0.3
"""The squared difference assumed where a candidate lacks a value that the row has."""
_ROWS_AT_ONCE, _IN_GROUP = 128, 12


class Neighbours:
    def __init__(self, standard: Floats, values: Floats, fallback: Floats) -> None:
        """Likeness is judged on `standard`; fills are averages of `values`. NaN marks gaps."""
        known, filled = ~np.isnan(standard), np.nan_to_num(standard)
        # The distance over a row's known cells is then one matrix product.
        terms = known, filled, np.where(known, filled * filled, _UNKNOWN_DIFFERENCE)
        self._terms = np.hstack(terms, dtype=np.float32).T.copy()
        self._known, self._values, self._fallback = known, np.nan_to_num(values), fallback

    def estimate(self, standard: Floats) -> Floats:
        """For each gap, row by row."""
        pieces = range(0, len(standard), _ROWS_AT_ONCE)
        return np.concatenate([self._estimate(standard[at : at + _ROWS_AT_ONCE]) for at in pieces])

    def _estimate(self, standard: Floats) -> Floats:
        known, filled = ~np.isnan(standard), np.nan_to_num(standard)
        distances = np.hstack((filled * filled, -2 * filled, known), dtype=np.float32) @ self._terms
        nearest = _least(distances, min(_NEIGHBOURS, distances.shape[1]))
        weights = (np.take_along_axis(distances, nearest, axis=1).clip(0) + _NEAREST) ** -_POWER
        rows, columns = np.nonzero(~known)
        cells = nearest[rows], columns[:, None]
        weights = weights[rows] * self._known[cells]
        total = weights.sum(axis=1, dtype=float, keepdims=True) + 1e-6
        averages: Floats = (weights / total * self._values[cells]).sum(axis=1)
        averages += 1e-6 / total[:, 0] * self._fallback[columns]
        return averages


def _least(distances: Singles, count: int) -> Integers:
    """Each row's `count` least. They lie in the groups with the least minima, a shorter search."""
    (length, width), groups = distances.shape, distances.shape[1] // _IN_GROUP
    if groups <= 2 * count:
        return np.argpartition(distances, count - 1, axis=1)[:, :count]
    grouped = groups * _IN_GROUP
    minima = distances[:, :grouped].reshape(length, _IN_GROUP, groups).min(axis=1)
    members = _least(minima, count)[:, :, None] + groups * np.arange(_IN_GROUP)
    rest = np.broadcast_to(np.arange(grouped, width), (length, width - grouped))
    candidates = np.hstack((members.reshape(length, -1), rest))
    chosen = np.argpartition(np.take_along_axis(distances, candidates, 1), count - 1, axis=1)
    return np.take_along_axis(candidates, chosen[:, :count], 1)
