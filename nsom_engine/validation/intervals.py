"""Prediction intervals: error = scale × a draw from the empirical standardised residuals.

From hidden cells, the scale is a gamma regression of the absolute error, with a log link and a
ridge toward `PRIOR_SLOPES`, on the features f of `error_features_for`:

    scale = by_column[column] exp(f[0] + slopes[0] + Σ slopes[i] f[i])

A level's scale is widened by √(1 + beyond / span) outside its reported life.

From the past only, it is the forecast's standard deviation times two running means of
|error| / standard deviation: the series' own over earlier dates, and the others' on that date.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from nsom_engine.data.gaps import Cells
from nsom_engine.models.interpolation import rows_to_known
from nsom_engine.models.panel import REACH, exponential_sums
from nsom_engine.models.patches import Window, windows_of
from nsom_engine.models.transforms import InnovationTransform
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import column_means
from nsom_engine.support.threads import Context

_VOLATILITY_DECAY, _LEAST_DISAGREEMENT = 0.9, 0.002
_CELLS_AT_ONCE, _FEWEST_ROWS = 500_000, 1500

_PRIOR_WEIGHT = 15
"""How many hidden cells the prior slopes, and the prior residuals, count for."""
_PRIOR_DOF = 5
_PRIOR_WEIGHTS_TRIED = (1, 3, 8, 20, 50)
_LEAST_RATIO, _LARGEST_RATIO = 0.05, 5
_ROUNDS = 12
_ERROR_DECAY = 0.97
_PRIOR_ROWS, _PRIOR_COLUMNS = 6, 4
_MOST_ERRORS = 20_000
PRIOR_SLOPES = np.array([0, 0.4, 0.5, 0, 0, 0, 0])
"""How the log error moves with each feature after the first, before a sheet shows otherwise."""
PRIOR_RESIDUALS = stdtrit(_PRIOR_DOF, (np.arange(_PRIOR_WEIGHT) + 0.5) / _PRIOR_WEIGHT)


def error_features_for(
    visible: Floats, cells: Cells, fills: Floats, levels: Mask | None, context: Context
) -> Floats:
    """Cells × features. The first is the log of a first guess at the error, in the sheet's unit.

    `levels` is None for a table.
    """
    (length, width), usual = visible.shape, max(_CELLS_AT_ONCE // visible.shape[1], _FEWEST_ROWS)
    if length < 2 * usual:
        return _features_of(visible, cells, fills, levels)
    order = np.arange(length)
    if levels is None:
        # A table may be sorted, and each part should look like the whole.
        order = np.argsort(order % (length // usual), kind="stable")
        cells = np.argsort(order)[cells[0]], cells[1]
    known = ~np.isnan(visible)[order]
    features = np.empty((len(fills), 1 + len(PRIOR_SLOPES)), np.float32)

    def fill(window: Window, _: Context) -> None:
        part, places = visible[order[window.rows]], window.places
        features[places] = _features_of(part, window.own(cells), fills[places], levels)

    is_summed = np.zeros(width, bool) if levels is None else levels
    list(context.each(fill, windows_of(known, cells, is_summed, usual)))
    return cast("Floats", features)


def _features_of(visible: Floats, cells: Cells, fills: Floats, levels: Mask | None) -> Floats:
    rows, columns = cells
    transform = InnovationTransform.of(
        visible, np.zeros(visible.shape[1], bool) if levels is None else levels, REACH
    )
    is_level, is_logged = transform.levels[columns], transform.logged[columns]
    sizes = np.abs(transform.innovations)
    known = (~np.isnan(sizes)).astype(float, order="C")
    counts = known.sum(axis=1)
    row_volatility = (column_means(sizes.T) * counts + 1) / (counts + 1)
    volatility, bridge_variance = np.ones(len(rows)), np.ones(len(rows))
    if levels is not None:
        totals = exponential_sums(np.ascontiguousarray(np.nan_to_num(sizes)), _VOLATILITY_DECAY)
        volatility = (totals[cells] + 2) / (exponential_sums(known, _VOLATILITY_DECAY)[cells] + 2)
        # The variance of a random walk that is tied down at one end or at both.
        sides = rows_to_known(transform.known, cells)
        precisions = np.where(np.greater(sides, len(known)), 1e-6, np.divide(1, sides))
        bridge_variance /= precisions.sum(axis=0)
    first_guess = np.log(transform.spread[columns]) + is_level * np.log(bridge_variance) / 2
    first_guess[is_logged] += np.log(
        np.maximum(fills, np.fmin.reduce(visible, axis=0)[columns] / 100)[is_logged]
    )
    with np.errstate(over="ignore"):
        unusual = np.abs(fills - transform.offsets[cells]) / transform.spread[columns]
    return np.column_stack(
        (
            first_guess,
            is_level,
            np.log(row_volatility[rows]),
            np.log(volatility),
            np.log(bridge_variance) * is_level,
            np.log(bridge_variance) * ~is_level,
            np.log((counts[rows] + 1) / (visible.shape[1] + 1)),
            np.log1p(np.where(is_level, 0, unusual).clip(0, 30)),
        )
    )


def with_spreads(features: Floats, spreads: Floats) -> Floats:
    """A model's own standard deviation is a better first guess: it knows which peers are absent."""
    features = _with_column(features, features[:, 0] - np.log(spreads))
    features[:, 0] = np.log(spreads)
    return features


def with_disagreement(features: Floats, apart: Floats) -> Floats:
    """`apart` is how far several estimates of each cell lie from their median, on average."""
    relative = apart / np.exp(features[:, 0], dtype=float)
    return _with_column(features, np.log(relative.clip(0, 30) + _LEAST_DISAGREEMENT))


def _with_column(features: Floats, column: Floats) -> Floats:
    """A large sheet's features stay in single precision."""
    return np.hstack((features, column[:, None]), dtype=features.dtype)


@dataclass(frozen=True)
class ErrorModel:
    """An error is a cell's scale times a draw from the standardised residuals."""

    slopes: Floats
    by_column: Floats
    residuals: Floats
    """The hidden cells' errors over their scales, sorted."""

    @classmethod
    def of(
        cls, errors: Floats, features: Floats, columns: Integers, runs: Integers, width: int
    ) -> "ErrorModel":
        """By Fisher scoring, in turn with the columns' factors."""
        errors, design = (
            errors / np.exp(features[:, 0], dtype=float),
            _design_matrix(features),
        )
        prior = np.zeros(design.shape[1])
        prior[1 : 1 + len(PRIOR_SLOPES)] = PRIOR_SLOPES
        prior_precision = np.diag(np.append(1, np.full(len(prior) - 1, _PRIOR_WEIGHT)))
        slopes, factors, by_column = prior.copy(), np.ones(len(errors)), np.ones(width)
        for _ in range(_ROUNDS):
            ratios = (np.abs(errors) / np.exp(design @ slopes) / factors).clip(
                _LEAST_RATIO, _LARGEST_RATIO
            )
            gradient = design.T @ (ratios - 1) - prior_precision @ (slopes - prior)
            step = np.linalg.solve(design.T @ design + prior_precision, gradient)
            slopes += step
            ratios *= factors / np.exp(design @ step)
            factors, by_column = _column_factors(ratios, columns, runs, width)
        residuals = errors / np.exp(design @ slopes) / factors
        return cls(slopes, by_column, np.sort(np.append(residuals, PRIOR_RESIDUALS)))

    def scales(self, features: Floats, columns: Integers) -> Floats:
        scales: Floats = np.exp(
            np.einsum("ij,j->i", features, np.append(1, self.slopes[1:])) + self.slopes[0]
        )
        return scales * self.by_column[columns]


def quantiles_of(residuals: Floats, shares: Floats) -> Floats:
    return np.interp(shares, np.arange(1, len(residuals) + 1) / (len(residuals) + 1), residuals)


def _design_matrix(features: Floats) -> Floats:
    return np.column_stack((np.ones(len(features)), features[:, 1:]))


def _column_factors(
    ratios: Floats, columns: Integers, runs: Integers, width: int
) -> tuple[Floats, Floats]:
    """For each cell, from its column's other gaps, as a real fill's is; and for each column."""
    # The cells of one gap err together, and so count for less than their number.
    weights = np.bincount(runs)[runs] ** -0.5
    totals, counts = (np.bincount(columns, part, width) for part in (weights * ratios, weights))
    other_totals = totals[columns] - np.bincount(runs, weights * ratios)[runs]
    other_counts = counts[columns] - np.bincount(runs, weights)[runs]

    def held_out(prior_weight: float) -> Floats:
        factors: Floats = (other_totals + prior_weight) / (other_counts + prior_weight)
        return factors

    best = min(
        _PRIOR_WEIGHTS_TRIED, key=lambda b: np.sum(ratios / held_out(b) + np.log(held_out(b)))
    )
    return held_out(best), (totals + best) / (counts + best)


def running_scales(errors: Floats, spreads: Floats) -> Floats:
    """`spreads`, corrected by each series' earlier errors and the others' on the same date."""
    known = ~np.isnan(errors) & (spreads > 0)
    ratios = np.divide(np.abs(errors), spreads, out=np.zeros(errors.shape), where=known)
    ratios = ratios.clip(0, _LARGEST_RATIO)
    totals, counts = _discounted_sums(ratios), _discounted_sums(known.astype(float))
    usual = (totals.sum(axis=1, keepdims=True) + 1) / (counts.sum(axis=1, keepdims=True) + 1)
    by_series = (totals + _PRIOR_ROWS * usual) / (counts + _PRIOR_ROWS)
    ratios = (ratios / by_series).clip(0, _LARGEST_RATIO)
    others, number = (part.sum(axis=1, keepdims=True) - part for part in (ratios, known * 1.0))
    scales: Floats = spreads * by_series * (others + _PRIOR_COLUMNS) / (number + _PRIOR_COLUMNS)
    return scales


def standardised_residuals(errors: Floats, scales: Floats) -> Floats:
    """The latest errors over their scales, sorted."""
    known = ~np.isnan(errors) & (scales > 0)
    return np.sort(np.append((errors[known] / scales[known])[-_MOST_ERRORS:], PRIOR_RESIDUALS))


def _discounted_sums(values: Floats) -> Floats:
    """Of the rows before each."""
    sums: Floats = (
        pd.DataFrame(values).ewm(alpha=1 - _ERROR_DECAY).sum().shift(fill_value=0).to_numpy()
    )
    return sums
