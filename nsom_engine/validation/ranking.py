"""Scores a trial: which method came nearest to the hidden cells, overall and per column."""

import numpy as np
import pandas as pd

from nsom_engine.data.encoding import likeliest
from nsom_engine.data.gaps import Cells
from nsom_engine.job import Job, Trial
from nsom_engine.models.interpolation import interpolate_columns, rows_to_known
from nsom_engine.registry import title_of
from nsom_engine.results.evidence import (
    FEWEST_TO_JUDGE,
    SIMPLE_FILLS,
    CategoryTrial,
    Ranking,
    Score,
)
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats, Integers, Mask, blocks
from nsom_engine.support.scaling import Scaling, column_means, column_quantiles

_STANDARD_ERRORS, _LEAST_VARIANCE = 1.2, 0.15
_LEAST_WEIGHT, _FEW_CELLS = 0.05, 3
_WORST_RATIO = 2
_SPAN_OF_LEVELS, _SPAN_OF_RETURNS, _SPAN_BESIDE_RETURNS = 3, 10, 3
_LEAST_SHARE_OF_RETURNS, _LARGEST_RETURN = 0.7, 100


def interpolated_cells(values: Floats, days: Floats | None, cells: Cells) -> Floats:
    """Straight lines in time (for a table, in row order); past an end, the nearest value."""
    (rows, columns), fills = cells, np.empty(len(cells[0]))
    for part in blocks(*values.shape[::-1]):
        own = np.flatnonzero((columns >= part.start) & (columns < part.stop))
        block = np.asfortranarray(values[:, part])
        lines = interpolate_columns(block, ~np.isnan(block), days)
        fills[own] = lines[rows[own], columns[own] - part.start]
    return fills


def last_values(values: Floats, cells: Cells) -> Floats:
    """Before a column's first value, that value."""
    (rows, columns), (before, after) = cells, rows_to_known(~np.isnan(values), cells)
    nearest = np.where(before <= rows, rows - before, rows + after)
    last: Floats = np.nan_to_num(values[nearest.clip(max=len(values) - 1), columns])
    return last


def medians_at(values: Floats, cells: Cells) -> Floats:
    return np.nan_to_num(column_quantiles(values, 0.5))[cells[1]]


def baseline_estimates(visible: Floats, days: Floats | None, cells: Cells) -> dict[str, Floats]:
    estimates = {
        "mean": column_means(visible)[cells[1]],
        "median": medians_at(visible, cells),
        "interpolate": interpolated_cells(visible, days, cells),
    }
    return estimates if days is None else {**estimates, "last-value": last_values(visible, cells)}


def rank(job: Job, trial: Trial) -> Ranking | None:
    """None if no number was hidden."""
    numbers = ~job.indicators[trial.cells[1]]
    if not numbers.any():
        return None
    rows, columns = trial.cells[0][numbers], trial.cells[1][numbers]
    truth, width = job.values[rows, columns], job.values.shape[1]
    spread = Scaling.of(job.values).spread
    counts = np.bincount(columns, minlength=width)
    one_unit = _shares_a_unit(job)
    # A column counts by the fills that it gets, so that the overall error is that of the fills.
    fills = job.wanted.sum(axis=0)
    weights = ((fills + _LEAST_WEIGHT * fills.mean()) / (counts + _FEW_CELLS))[columns]
    weights /= weights.sum()

    def score(method: str, estimates: Floats) -> Score:
        squares = ((estimates - truth) / spread[columns]) ** 2
        relative = spread[columns] / spread.max()
        with np.errstate(invalid="ignore"):
            by_column = spread * np.sqrt(np.bincount(columns, squares, width) / counts)
        overall = spread.max() * np.sqrt(weights @ (squares * relative**2))
        errors = float(overall), float(np.sqrt(weights @ squares))
        return Score(method, title_of(method), estimates, *errors, by_column)

    scores = {method: score(method, made[numbers]) for method, made in trial.estimates.items()}
    used, mean = scores[job.method], scores["mean"]
    judged = job.wanted.any(axis=0) & (counts >= FEWEST_TO_JUDGE) & (used is not mean)
    ordered = sorted(scores.values(), key=lambda s: s.error if one_unit else s.scaled_error)
    offsets = [(made - mean.estimates) / spread[columns] for made in (used.estimates, truth)]
    no_better = np.flatnonzero(judged & _are_no_better(offsets[0], offsets[1], columns, width))
    right = {j: float(own.seems_right.mean()) for j, own in category_trials(job, trial).items()}

    def absolute_gain(rival: Score) -> float:
        ours, theirs = (
            np.bincount(columns, np.abs(each.estimates - truth) / spread[columns], width)[columns]
            for each in (used, rival)
        )
        # One usual cell is added to each column, lest a ratio rest on a lucky cell or two.
        prior = np.median(theirs / counts[columns]) + 1e-12
        usual = prior * (weights @ ours + 1e-12) / (weights @ theirs + 1e-12)
        return float(1 - weights @ ((ours + usual) / (theirs + prior)).clip(max=_WORST_RATIO))

    gains = {name: absolute_gain(scores[name]) for name in SIMPLE_FILLS if name in scores}
    return Ranking(
        rows, columns, truth, tuple(ordered), used, mean, one_unit, no_better, right, gains
    )


def _are_no_better(estimates: Floats, truth: Floats, columns: Integers, width: int) -> Mask:
    """Both are in standard deviations from the mean fill.

    A column has few hidden cells, so one unlucky loss to the mean is not enough: it must be clear,
    or the estimates must hardly leave the mean and show no clear gain.
    """
    counts = np.bincount(columns, minlength=width).clip(1)
    gains = truth**2 - (truth - estimates) ** 2
    gain, square, variance = (
        np.bincount(columns, part, width) / counts for part in (gains, gains**2, estimates**2)
    )
    margin = _STANDARD_ERRORS * np.sqrt((square - gain**2).clip(0) / counts)
    no_better: Mask = (gain <= -margin) | ((gain <= margin) & (variance < _LEAST_VARIANCE))
    return no_better


def category_trials(job: Job, trial: Trial | None) -> dict[int, CategoryTrial]:
    """By the frame's column, with the job's rows."""
    found: dict[int, CategoryTrial] = {}
    if trial is None:
        return found
    for source in np.unique(job.sources[job.indicators]).tolist():
        own = np.flatnonzero(job.sources[trial.cells[1]] == source)
        if own.size:
            cells = trial.cells[0][own], trial.cells[1][own]
            made, true = (
                likeliest(pd.Series(chances, pd.MultiIndex.from_arrays(cells)).unstack().to_numpy())
                for chances in (trial.estimates[job.method][own], job.values[cells])
            )
            found[source] = CategoryTrial(np.unique(cells[0]), made == true, true == 0)
    return found


def _shares_a_unit(job: Job) -> bool:
    """Only series of one kind and of one size are taken to: returns, or levels that are alike."""
    numbers = ~job.indicators
    if numbers.sum() == 1:
        return True
    in_percent = np.isin(job.sources[numbers], list(job.settings.percent))
    if not job.index.has_time or in_percent.any() != in_percent.all():
        return False
    sizes = column_quantiles(np.abs(job.values[:, numbers]), 0.9)
    if job.levels[numbers].all():
        return bool(sizes.max() <= _SPAN_OF_LEVELS * sizes.min())
    returns = job.holding(Quantity.RETURN)[numbers]
    if returns.mean() < _LEAST_SHARE_OF_RETURNS:
        return False
    # A fund that has never lost is not seen as a return, but is no larger than one.
    usual = np.quantile(sizes[returns], 0.5, method="lower")
    largest = usual * np.where(returns, _SPAN_OF_RETURNS, _SPAN_BESIDE_RETURNS)
    return bool(usual <= _LARGEST_RETURN and (sizes <= largest).all())
