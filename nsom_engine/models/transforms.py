"""Standardises a table's columns, taking logarithms of those with a long upper tail."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.scaling import Scaling

_OFFSETS = np.array([0.01, 0.1, 0.3, 1, 3])
"""Added before the logarithm, as multiples of the column's mean."""
_LEAST_GAIN = 0.2
_FURTHEST = 30


@dataclass(frozen=True)
class Warp:
    offsets: Floats
    """0 for a column that is only standardised."""
    scaling: Scaling
    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, values: Floats, logarithms: bool = True) -> "Warp":
        offsets = np.array([_offset(column) if logarithms else 0.0 for column in values.T])
        ends = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
        return cls(offsets, Scaling.of(_logged(values, offsets)), *ends)

    def apply(self, values: Floats) -> Floats:
        standard = self.scaling.standardise(_logged(values, self.offsets))
        return standard.clip(-_FURTHEST, _FURTHEST).astype(float)

    def restore(self, columns: Integers, means: Floats, variances: Floats | float = 0) -> Floats:
        """The mean, in the sheet's units and within the column's range, of a normal variable."""
        scaling, offsets = self.scaling.for_columns(columns), self.offsets[columns]
        is_logged = offsets > 0
        values = scaling.restore(means)
        logs = values + variances * np.where(is_logged, scaling.spread, 0) ** 2 / 2
        values = np.where(is_logged, offsets * np.expm1(logs.clip(-_FURTHEST, _FURTHEST)), values)
        return values.clip(self.lowest[columns], self.highest[columns])


def _logged(values: Floats, offsets: Floats) -> Floats:
    logged, chosen = values.copy(), offsets > 0
    logged[:, chosen] = np.log1p(values[:, chosen].clip(0) / offsets[chosen])
    return logged


def _offset(column: Floats) -> float:
    """The one that leaves the column least skewed, if that is clearly better than none."""
    present = column[~np.isnan(column)]
    if not present.size or present.min() < 0 or present.max() == present.min():
        return 0
    mean = (present / len(present)).sum()
    tried = np.vstack((present / mean, np.log1p(present / mean / _OFFSETS[:, None])))
    tried -= tried.mean(axis=1, keepdims=True)
    squares = tried * tried
    skews = np.abs((squares * tried).mean(axis=1)) / (squares.mean(axis=1) ** 1.5 + 1e-300)
    best = skews[1:].argmin()
    return float(mean * _OFFSETS[best]) if skews[1 + best] < skews[0] - _LEAST_GAIN else 0
