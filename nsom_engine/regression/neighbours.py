"""Fills a row from the rows most like it."""

import numpy as np

from nsom_engine.arrays import Floats

_NEIGHBOURS = 30
_UNKNOWN_DIFFERENCE = 0.3
"""The squared difference assumed where a candidate lacks a value that the row has."""
_ROWS_AT_ONCE = 256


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
        count = min(_NEIGHBOURS, distances.shape[1])
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        weights = (np.take_along_axis(distances, nearest, axis=1).clip(0) + 1e-3) ** -1.5
        rows, columns = np.nonzero(~known)
        cells = nearest[rows], columns[:, None]
        weights = weights[rows] * self._known[cells]
        total = weights.sum(axis=1, dtype=float, keepdims=True) + 1e-6
        averages: Floats = (weights / total * self._values[cells]).sum(axis=1)
        averages += 1e-6 / total[:, 0] * self._fallback[columns]
        return averages
