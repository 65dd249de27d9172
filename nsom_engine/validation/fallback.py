"""Moves a column's fills toward a simple fill that clearly beat the blend on its hidden cells.

Stacking minimises squared error with weights that columns share. That can leave one column far
behind a line (it is sorted) or the median (it is mostly zeros) in absolute error. It then gets

    fill = (1 − share) blend + share simple

with the share of least squared error among those whose absolute error is near the simple fill's.
"""

from dataclasses import dataclass

import numpy as np

from nsom_engine.support.arrays import Floats, Integers

_TOLERANCE, _STANDARD_ERRORS, _FEWEST_GAPS = 1.1, 2, 6
_SHARES = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Fallback:
    choices: Integers
    """For each column, one of the simple fills."""
    shares: Floats
    """0 where the blend is kept."""

    @classmethod
    def of(
        cls, blend: Floats, simple: Floats, columns: Integers, runs: Integers, width: int
    ) -> "Fallback":
        """From errors on hidden cells: the blend's, and simple fills × cells, NaN if unfit."""
        totals = np.array([np.bincount(columns, np.abs(each), width) for each in simple])
        choices = np.nan_to_num(totals, nan=np.inf).argmin(axis=0)
        rival = simple[choices[columns], np.arange(len(columns))]
        # The cells of one gap err together, so gaps are what is counted.
        _, firsts, gaps = np.unique(runs, return_index=True, return_inverse=True)
        losses = np.bincount(gaps, np.abs(blend) - np.abs(rival))
        count, loss, square = (np.bincount(columns[firsts], losses**n, width) for n in range(3))
        is_clear = loss > _STANDARD_ERRORS * np.sqrt((square - loss**2 / count.clip(1)).clip(0))
        allowed = _TOLERANCE * totals[choices, np.arange(width)] + 1e-12
        is_behind = np.bincount(columns, np.abs(blend), width) > allowed
        shares = np.zeros(width)
        for j in np.flatnonzero(is_clear & is_behind & (count >= _FEWEST_GAPS)):
            own = columns == j
            errors = np.outer(1 - _SHARES, blend[own]) + np.outer(_SHARES, rival[own])
            is_near = np.abs(errors).sum(axis=1) <= allowed[j]
            shares[j] = _SHARES[np.where(is_near, (errors**2).sum(axis=1), np.inf).argmin()]
        return cls(choices, shares)

    def applied(self, blend: Floats, simple: Floats, columns: Integers) -> Floats:
        chosen, shares = (
            simple[self.choices[columns], np.arange(len(columns))],
            self.shares[columns],
        )
        return np.where(shares > 0, blend + shares * (chosen - blend), blend)
