"""Stretches of a panel's rows, each with its own covariance, learnt mostly from those near it."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.support.arrays import Floats, Integers


@dataclass(frozen=True)
class Stretches:
    of_row: Integers
    edges: Integers

    @classmethod
    def between(cls, edges: Integers) -> "Stretches":
        return cls(np.repeat(np.arange(len(edges) - 1), np.diff(edges)), edges)

    def rows(self) -> list[slice]:
        return [slice(*ends) for ends in zip(self.edges[:-1], self.edges[1:], strict=True)]

    def product(self, values: Floats, matrices: Floats) -> Floats:
        """Each row times its stretch's matrix."""
        product = np.empty(values.shape)
        for rows, matrix in zip(self.rows(), matrices, strict=True):
            np.matmul(values[rows], matrix, out=product[rows])
        return product


@dataclass(frozen=True)
class Eras(Stretches):
    sharing: Floats

    @classmethod
    def split(cls, rows: int, count: int = 1, reach: float = 1) -> "Eras":
        """An era's weight in another falls by a factor of e over the share `reach` of the rows."""
        edges = np.linspace(0, rows, count + 1).astype(np.intp)
        apart = np.abs(np.subtract.outer(np.arange(count), np.arange(count))) / count
        return cls(Stretches.between(edges).of_row, edges, 0.05 + 0.95 * np.exp(-apart / reach))
