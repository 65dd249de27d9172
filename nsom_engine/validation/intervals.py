"""Prediction intervals, from the errors on hidden cells or from those of earlier forecasts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.validation.error_features import USUAL_SLOPES

_BELIEF = 15
"""How many hidden cells the usual slopes, and the usual shape, count for."""
_BORROWING = (1, 3, 8, 20, 50)
_LARGEST_RATIO = 5
USUAL_SHAPE = stdtrit(5, (np.arange(_BELIEF) + 0.5) / _BELIEF)


@dataclass(frozen=True)
class ErrorModel:
    """An error is a cell's scale times a draw from one shape."""

    slopes: Floats
    by_column: Floats
    shape: Floats
    """The hidden cells' errors over their scales, sorted."""

    @classmethod
    def of(
        cls, errors: Floats, hints: Floats, columns: Integers, runs: Integers, width: int
    ) -> "ErrorModel":
        """A gamma regression of the absolute error on the hints, with a factor for each column."""
        errors, features = errors / np.exp(hints[:, 0], dtype=float), _features(hints)
        usual = np.zeros(features.shape[1])
        usual[1 : 1 + len(USUAL_SLOPES)] = USUAL_SLOPES
        belief = np.diag(np.append(1, np.full(len(usual) - 1, _BELIEF)))
        slopes, factors, by_column = usual.copy(), np.ones(len(errors)), np.ones(width)
        for _ in range(12):
            ratios = (np.abs(errors) / np.exp(features @ slopes) / factors).clip(
                0.05, _LARGEST_RATIO
            )
            gradient = features.T @ (ratios - 1) - belief @ (slopes - usual)
            step = np.linalg.solve(features.T @ features + belief, gradient)
            slopes += step
            ratios *= factors / np.exp(features @ step)
            factors, by_column = _column_factors(ratios, columns, runs, width)
        shape = errors / np.exp(features @ slopes) / factors
        return cls(slopes, by_column, np.sort(np.append(shape, USUAL_SHAPE)))

    def scales(self, hints: Floats, columns: Integers) -> Floats:
        scales: Floats = np.exp(
            np.einsum("ij,j->i", hints, np.append(1, self.slopes[1:])) + self.slopes[0]
        )
        return scales * self.by_column[columns]

    def quantiles(self, shares: Floats) -> Floats:
        return quantiles_of(self.shape, shares)


def quantiles_of(shape: Floats, shares: Floats) -> Floats:
    return np.interp(shares, np.arange(1, len(shape) + 1) / (len(shape) + 1), shape)


def _features(hints: Floats) -> Floats:
    return np.column_stack((np.ones(len(hints)), hints[:, 1:]))


def _column_factors(
    ratios: Floats, columns: Integers, runs: Integers, width: int
) -> tuple[Floats, Floats]:
    """For each cell, from its column's other gaps, as a real fill's is; and for each column."""
    # The cells of one gap err together, and so count for less than their number.
    weights = np.bincount(runs)[runs] ** -0.5
    totals, counts = (np.bincount(columns, part, width) for part in (weights * ratios, weights))
    other_totals = totals[columns] - np.bincount(runs, weights * ratios)[runs]
    other_counts = counts[columns] - np.bincount(runs, weights)[runs]

    def held_out(borrowed: float) -> Floats:
        factors: Floats = (other_totals + borrowed) / (other_counts + borrowed)
        return factors

    best = min(_BORROWING, key=lambda b: np.sum(ratios / held_out(b) + np.log(held_out(b))))
    return held_out(best), (totals + best) / (counts + best)


_MEMORY = 0.97
_BORROWED_ROWS, _BORROWED_COLUMNS = 6, 4
_MOST_ERRORS = 20_000


def running_scales(errors: Floats, spreads: Floats) -> Floats:
    """`spreads`, corrected by each series' earlier errors and the others' on the same date."""
    known = ~np.isnan(errors) & (spreads > 0)
    ratios = np.divide(np.abs(errors), spreads, out=np.zeros(errors.shape), where=known)
    ratios = ratios.clip(0, _LARGEST_RATIO)
    totals, counts = _fading_sums(ratios), _fading_sums(known.astype(float))
    usual = (totals.sum(axis=1, keepdims=True) + 1) / (counts.sum(axis=1, keepdims=True) + 1)
    by_series = (totals + _BORROWED_ROWS * usual) / (counts + _BORROWED_ROWS)
    ratios = (ratios / by_series).clip(0, _LARGEST_RATIO)
    others, number = (part.sum(axis=1, keepdims=True) - part for part in (ratios, known * 1.0))
    scales: Floats = (
        spreads * by_series * (others + _BORROWED_COLUMNS) / (number + _BORROWED_COLUMNS)
    )
    return scales


def shape_of(errors: Floats, scales: Floats) -> Floats:
    """The latest errors over their scales, sorted."""
    known = ~np.isnan(errors) & (scales > 0)
    return np.sort(np.append((errors[known] / scales[known])[-_MOST_ERRORS:], USUAL_SHAPE))


def _fading_sums(values: Floats) -> Floats:
    """Of the rows before each."""
    sums: Floats = pd.DataFrame(values).ewm(alpha=1 - _MEMORY).sum().shift(fill_value=0).to_numpy()
    return sums
