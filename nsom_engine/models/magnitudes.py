"""For a table whose rows differ by orders of magnitude, such as dollars above percentages.

There, a thousandth of a large row's value swamps a small row's. So such columns are learnt as

    z = asinh(x / unit)

with a unit near their smallest values, and every error is relative.
"""

from dataclasses import dataclass

import numpy as np

from nsom_engine.models.interpolation import interpolate_columns
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import column_means, column_quantiles

_MOST_ROWS, _FEWEST_ROWS = 2000, 8
_TAIL, _LEAST_SPAN = 0.03, 1e5
_LEAST_EXPLAINED = 0.7
_SMALLEST_SHARE = 1e-30


@dataclass(frozen=True)
class Magnitudes:
    spanning: Mask
    unit: float
    largest: float
    """Of any such column, in size."""

    @classmethod
    def of(cls, values: Floats, indicators: Mask) -> "Magnitudes | None":
        """A column qualifies if it spans widely, and another such or a category tells its size."""
        sample = values[:: len(values) // _MOST_ROWS + 1]
        logs = np.log(np.abs(np.where(sample == 0, np.nan, sample)))
        small, large = (column_quantiles(logs, share) for share in (_TAIL, 1 - _TAIL))
        wide = np.flatnonzero(large - small >= np.log(_LEAST_SPAN))
        spanning = np.zeros(len(indicators), bool)
        for j in wide:
            others = logs[:, wide[wide != j]]
            known = ~np.isnan(others).all(axis=1, keepdims=True)
            clues = np.where(known, column_means(others.T)[:, None], np.nan), sample[:, indicators]
            spanning[j] = any(_explains(clue, logs[:, j]) for clue in clues)
        if not spanning.any():
            return None
        largest = float(np.nanmax(np.abs(values[:, spanning])))
        unit = max(float(np.exp(small[spanning].min())), _SMALLEST_SHARE * largest)
        return cls(spanning, unit, largest)

    def apply(self, values: Floats) -> Floats:
        logged = values.copy()
        logged[:, self.spanning] = np.arcsinh(values[:, self.spanning] / self.unit)
        return logged

    def restore(self, estimates: Floats, columns: Integers) -> Floats:
        restored, own = estimates.copy(), self.spanning[columns]
        most = np.arcsinh(self.largest / self.unit)
        restored[own] = self.unit * np.sinh(estimates[own].clip(-most, most))
        return restored


def _explains(clues: Floats, logs: Floats) -> bool:
    """By the adjusted R² of a linear fit."""
    rows = ~np.isnan(logs) & ~np.isnan(clues).any(axis=1)
    count, spare = rows.sum(), rows.sum() - clues.shape[1] - 1
    if spare < _FEWEST_ROWS:
        return False
    design = np.column_stack((np.ones(count), clues[rows]))
    rest = logs[rows] - design @ np.linalg.lstsq(design, logs[rows], rcond=None)[0]
    return bool(rest @ rest / spare < (1 - _LEAST_EXPLAINED) * logs[rows].var())


def column_shifts(logged: Floats) -> Floats:
    """How much larger each column usually is than the first, in logarithms."""
    steps = column_quantiles(np.diff(np.abs(logged), axis=1), 0.5)
    return np.append(0, np.nan_to_num(steps).cumsum())


def across_rows(logged: Floats, shifts: Floats) -> Floats:
    """A line along each row, between its known cells. NaN in a row without any."""
    known, sizes = ~np.isnan(logged), np.exp(shifts)
    lines = interpolate_columns((np.sinh(logged) / sizes).T, known.T).T
    return np.where(known.any(axis=1, keepdims=True), np.arcsinh(lines * sizes), np.nan)
