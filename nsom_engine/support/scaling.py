"""Puts columns on one scale, so that no unit counts for more than another."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.support.arrays import Floats, Integers, Singles, by_columns

_FARTHEST = 1e12


def column_means(values: Floats) -> Floats:
    """Of the observed cells; 0 for a column with none."""
    return by_columns(_means, values)


def column_quantiles(values: Floats, share: float) -> Floats:
    """Of the observed cells; NaN for a column with none. `np.nanquantile` is far slower."""

    def quantiles(part: Floats) -> Floats:
        place = share * np.maximum((~np.isnan(part)).sum(axis=0) - 1, 0)
        ordered, columns = np.sort(part, axis=0), np.arange(part.shape[1])
        below, above = (ordered[end(place).astype(int), columns] for end in (np.floor, np.ceil))
        between: Floats = below + (above - below) * (place % 1)
        return between

    return by_columns(quantiles, values)


@dataclass(frozen=True)
class Scaling:
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        """The mean and standard deviation of each column's observed cells."""
        return cls(*by_columns(_centres_and_spreads, values))

    def for_columns(self, columns: Integers) -> "Scaling":
        return Scaling(self.centre[columns], self.spread[columns])

    def standardise(self, values: Floats) -> Singles:
        """Single precision also rounds away the last-digit traces of a column's unit."""
        with np.errstate(over="ignore"):
            standard: Floats = (values - self.centre) / self.spread
        # An outlier, left out of the scale, may be beyond what single precision can square.
        return standard.clip(-_FARTHEST, _FARTHEST, out=standard).astype(np.float32, order="C")

    def restore(self, standard: Floats | Singles) -> Floats:
        return standard * self.spread + self.centre


def _means(values: Floats) -> Floats:
    gaps = np.isnan(values)
    # Divided first, since a sum of very large numbers may leave the range of a float.
    shares = values * (1 / np.maximum(len(values) - np.count_nonzero(gaps, axis=0), 1))
    shares[gaps] = 0
    means: Floats = shares.sum(axis=0)
    return means


def _centres_and_spreads(values: Floats) -> Floats:
    centre = _means(values)
    deviations = np.abs(values - centre)
    # Squares of very large or very small numbers leave the range of a float.
    largest = np.fmax.reduce(deviations, axis=0, initial=0)
    varies = largest > 1e-14 * np.abs(centre)
    deviations /= (largest := np.where(varies, largest, 1))
    spread = largest * np.sqrt(_means(np.square(deviations, out=deviations)))
    # A column that does not vary has no scale but its own size.
    return np.array((centre, np.where(varies, spread, np.where(centre == 0, 1, np.abs(centre)))))
