"""Transforms that bring columns nearer to Gaussian, and their inverses.

`InnovationTransform`, for a panel. A level, such as a NAV or price, is taken in logarithms if it is
positive, and its steps are its changes over the n rows since its last known value. Any other
column's steps are its values, with n = 1. Each step is winsorised and then standardised:

    step = n median + √n clip((step − n median) / √n, ±reach × column's scale × max(row's scale, 1))
    innovation = (step − n mean) / spread

`LogTransform`, for a table. A column with a long upper tail is standardised as
z = log(1 + x / offset), and comes back as the mean of a log-normal:

    E[x] = offset (exp(E[z] + Var[z] / 2) − 1)
"""

from dataclasses import dataclass

import numpy as np

from nsom_engine.models.interpolation import interpolate_columns, rows_since_known
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import Scaling, column_means, column_quantiles

_USUAL_SHARE, _USUAL_SIZE = 0.8, 1.28
"""Of a normal variable's values, this share lies within this many standard deviations."""
_LEAST_SCALE = 0.2
LARGEST_LOG = 700

_OFFSETS = np.array([0.01, 0.1, 0.3, 1, 3])
"""Added before the logarithm, as multiples of the column's mean."""
_LEAST_GAIN = 0.2
_LARGEST_STANDARD = 30


@dataclass(frozen=True)
class InnovationTransform:
    known: Mask
    levels: Mask
    """The columns whose innovations add up."""
    logged: Mask
    standard: Floats
    """With first fills: 0, or a straight line along a level."""
    innovations: Floats
    """NaN unless known for a single period."""
    means: Floats
    """Each column's mean innovation, which has been taken out, in standard deviations."""
    spread: Floats
    offsets: Floats

    @classmethod
    def of(cls, values: Floats, levels: Mask, reach: float) -> "InnovationTransform":
        """An innovation is winsorised at `reach` usual sizes; further on a turbulent date."""
        known, rows = ~np.isnan(values), np.arange(len(values))[:, None]
        logged = levels & (np.fmin.reduce(values, axis=0) > 0)
        values = np.log(values, out=values.copy(), where=logged)
        steps, lengths = values.copy(), np.ones(values.shape)
        steps[:, levels], lengths[:, levels] = _steps(values[:, levels])

        # Everything is measured in a first scale, so that no square leaves the range of a float.
        unit = Scaling.of(steps).spread
        steps /= unit
        roots, usual = np.sqrt(lengths), column_quantiles(steps / lengths, 0.5) * lengths
        steps = usual + roots * _winsorised((steps - usual) / roots, reach)
        mean = column_means(steps) / column_means(steps * 0 + lengths).clip(1)
        spread = np.sqrt(column_means((steps - mean * lengths) ** 2 / lengths)).clip(1e-3)
        # Single precision rounds away the last-digit traces of a column's unit.
        steps = ((steps - mean * lengths) / spread).astype(np.float32).astype(float)

        standard = np.nan_to_num(steps)
        standard[:, levels] = interpolate_columns(
            standard[:, levels].cumsum(axis=0), known[:, levels]
        )
        offsets = np.where(levels, rows, 1) * (mean * unit)
        # What was winsorised comes back here, so that a level passes through every reported value.
        rest = (values - offsets - standard * (spread * unit))[:, levels]
        offsets[:, levels] += interpolate_columns(rest, known[:, levels])
        innovations = np.where(lengths == 1, steps, np.nan)
        return cls(
            known, levels, logged, standard, innovations, mean / spread, spread * unit, offsets
        )

    def restore(self, standard: Floats, adjustments: Floats | None = None) -> Floats:
        """`adjustments` are added to the innovations; a level still meets its known values."""
        if adjustments is not None:
            drift = adjustments[:, self.levels].cumsum(axis=0)
            adjustments[:, self.levels] = drift - interpolate_columns(
                drift, self.known[:, self.levels]
            )
            standard = standard + adjustments
        values = standard * self.spread + self.offsets
        values[:, self.logged] = np.exp(values[:, self.logged].clip(max=LARGEST_LOG))
        return values

    def starting_from(self, estimates: Floats) -> Floats:
        """`standard`, with its fills taken from `estimates`, which are in the sheet's units."""
        values = np.log(estimates, out=estimates.copy(), where=self.logged)
        return np.where(self.known, self.standard, (values - self.offsets) / self.spread)


def _steps(levels: Floats) -> tuple[Floats, Floats]:
    """Each known value's change since the last, and how many rows that took."""
    lengths = np.ones(levels.shape, np.intp)
    lengths[1:] += rows_since_known(~np.isnan(levels))[:-1]
    earlier = np.arange(len(levels))[:, None] - lengths
    steps = levels - np.take_along_axis(levels, earlier.clip(0), axis=0)
    return np.where(earlier >= 0, steps, np.nan), lengths.astype(float)


def _winsorised(deviations: Floats, reach: float) -> Floats:
    sizes = np.abs(deviations)
    by_column = np.fmax(
        column_quantiles(sizes, _USUAL_SHARE) / _USUAL_SIZE,
        _LEAST_SCALE * np.sqrt(column_means(sizes**2)) + 1e-12,
    )
    by_row = column_quantiles((sizes / by_column).T, _USUAL_SHARE) / _USUAL_SIZE
    limits = reach * by_column * np.fmax(by_row, 1)[:, None]
    return deviations.clip(-limits, limits)


@dataclass(frozen=True)
class LogTransform:
    offsets: Floats
    """0 for a column that is only standardised."""
    scaling: Scaling
    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, values: Floats, logarithms: bool = True) -> "LogTransform":
        offsets = np.array([_offset(column) if logarithms else 0.0 for column in values.T])
        ends = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
        return cls(offsets, Scaling.of(_logged(values, offsets)), *ends)

    def apply(self, values: Floats) -> Floats:
        standard = self.scaling.standardise(_logged(values, self.offsets))
        return standard.clip(-_LARGEST_STANDARD, _LARGEST_STANDARD).astype(float)

    def restore(self, columns: Integers, means: Floats, variances: Floats | float = 0) -> Floats:
        """The mean, in the sheet's units and within the column's range, of a normal variable."""
        scaling, offsets = self.scaling.for_columns(columns), self.offsets[columns]
        is_logged = offsets > 0
        values = scaling.restore(means)
        logs = values + variances * np.where(is_logged, scaling.spread, 0) ** 2 / 2
        values = np.where(
            is_logged, offsets * np.expm1(logs.clip(-_LARGEST_STANDARD, _LARGEST_STANDARD)), values
        )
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
