"""Puts a panel in the terms in which its series move together, and takes it back.

A NAV or price becomes a path of log returns. Every column gets shocks of unit variance, with
the extremes that no other series shares held in.
"""

from dataclasses import dataclass

import numpy as np

from nsom_engine.models.interpolation import rows_since_known, straight_lines
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.scaling import Scaling, column_means, column_quantiles

_USUAL_SHARE, _USUAL_SIZE = 0.8, 1.28
"""Of a normal variable's values, this share lies within this many standard deviations."""
_LEAST_SCALE = 0.2
_LARGEST_LOG = 700


@dataclass(frozen=True)
class ShockView:
    known: Mask
    paths: Mask
    """The columns whose shocks add up."""
    logged: Mask
    standard: Floats
    """With first fills: 0, or a straight line along a path."""
    shocks: Floats
    """NaN unless known for a single period."""
    means: Floats
    """Each column's mean shock, which has been taken out, in standard deviations."""
    spread: Floats
    offsets: Floats

    @classmethod
    def of(cls, values: Floats, paths: Mask, reach: float) -> "ShockView":
        """A shock is held within `reach` usual sizes; further on a turbulent date."""
        known, rows = ~np.isnan(values), np.arange(len(values))[:, None]
        logged = paths & (np.fmin.reduce(values, axis=0) > 0)
        values = np.log(values, out=values.copy(), where=logged)
        steps, lengths = values.copy(), np.ones(values.shape)
        steps[:, paths], lengths[:, paths] = _steps(values[:, paths])

        # Everything is measured in a first scale, so that no square leaves the range of a float.
        unit = Scaling.of(steps).spread
        steps /= unit
        roots, usual = np.sqrt(lengths), column_quantiles(steps / lengths, 0.5) * lengths
        steps = usual + roots * _held_in((steps - usual) / roots, reach)
        mean = column_means(steps) / column_means(steps * 0 + lengths).clip(1)
        spread = np.sqrt(column_means((steps - mean * lengths) ** 2 / lengths)).clip(1e-3)
        # Single precision rounds away the last-digit traces of a column's unit.
        steps = ((steps - mean * lengths) / spread).astype(np.float32).astype(float)

        standard = np.nan_to_num(steps)
        standard[:, paths] = straight_lines(standard[:, paths].cumsum(axis=0), known[:, paths])
        offsets = np.where(paths, rows, 1) * (mean * unit)
        # What was held in comes back here, so that a path passes through every reported value.
        rest = (values - offsets - standard * (spread * unit))[:, paths]
        offsets[:, paths] += straight_lines(rest, known[:, paths])
        shocks = np.where(lengths == 1, steps, np.nan)
        return cls(known, paths, logged, standard, shocks, mean / spread, spread * unit, offsets)

    def restore(self, standard: Floats, nudges: Floats | None = None) -> Floats:
        """`nudges` are added to the shocks; a path still meets its next reported value."""
        if nudges is not None:
            drift = nudges[:, self.paths].cumsum(axis=0)
            nudges[:, self.paths] = drift - straight_lines(drift, self.known[:, self.paths])
            standard = standard + nudges
        values = standard * self.spread + self.offsets
        values[:, self.logged] = np.exp(values[:, self.logged].clip(max=_LARGEST_LOG))
        return values

    def starting_from(self, estimates: Floats) -> Floats:
        """`standard`, with its fills taken from `estimates`, which are in the sheet's units."""
        values = np.log(estimates, out=estimates.copy(), where=self.logged)
        return np.where(self.known, self.standard, (values - self.offsets) / self.spread)


def _steps(paths: Floats) -> tuple[Floats, Floats]:
    """Each known value's change since the last, and how many rows that took."""
    lengths = np.ones(paths.shape, np.intp)
    lengths[1:] += rows_since_known(~np.isnan(paths))[:-1]
    earlier = np.arange(len(paths))[:, None] - lengths
    steps = paths - np.take_along_axis(paths, earlier.clip(0), axis=0)
    return np.where(earlier >= 0, steps, np.nan), lengths.astype(float)


def _held_in(deviations: Floats, reach: float) -> Floats:
    sizes = np.abs(deviations)
    by_column = np.fmax(
        column_quantiles(sizes, _USUAL_SHARE) / _USUAL_SIZE,
        _LEAST_SCALE * np.sqrt(column_means(sizes**2)) + 1e-12,
    )
    by_row = column_quantiles((sizes / by_column).T, _USUAL_SHARE) / _USUAL_SIZE
    limits = reach * by_column * np.fmax(by_row, 1)[:, None]
    return deviations.clip(-limits, limits)
