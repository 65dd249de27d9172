"""Puts columns on one scale, so that no unit counts for more than another."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.arrays import Floats, Integers, Singles


def column_means(values: Floats) -> Floats:
    """Of the observed cells; 0 for a column with none."""
    observed = ~np.isnan(values)
    shares = observed / np.maximum(observed.sum(axis=0), 1)
    means: Floats = (np.where(observed, values, 0) * shares).sum(axis=0)
    return means


def column_quantiles(values: Floats, share: float) -> Floats:
    """Of the observed cells; NaN for a column with none. `np.nanquantile` is far slower."""
    place = share * np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    below, above = (ordered[end(place).astype(int), columns] for end in (np.floor, np.ceil))
    quantiles: Floats = below + (above - below) * (place % 1)
    return quantiles


@dataclass(frozen=True)
class Scaling:
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        """The mean and standard deviation of each column's observed cells."""
        centre = column_means(values)
        deviations = np.abs(values - centre)
        # Squares of very large or very small numbers leave the range of a float.
        largest = np.fmax.reduce(deviations, axis=0, initial=0)
        varies = largest > 1e-14 * np.abs(centre)
        largest = np.where(varies, largest, 1)
        spread = largest * np.sqrt(column_means((deviations / largest) ** 2))
        # A column that does not vary has no scale but its own size.
        return cls(centre, np.where(varies, spread, np.where(centre == 0, 1, np.abs(centre))))

    def for_columns(self, columns: Integers) -> "Scaling":
        return Scaling(self.centre[columns], self.spread[columns])

    def standardise(self, values: Floats) -> Singles:
        """Single precision also rounds away the last-digit traces of a column's unit."""
        return ((values - self.centre) / self.spread).astype(np.float32, order="C")

    def restore(self, standard: Floats | Singles) -> Floats:
        return standard * self.spread + self.centre
