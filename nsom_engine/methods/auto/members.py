"""What every family of members is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.support.arrays import Floats, Mask


@dataclass(frozen=True)
class Member:
    title: str
    description: str


@dataclass(frozen=True)
class Task:
    """Values are in the sheet's units, with NaN for gaps and for wild values."""

    values: Floats
    wanted: Cells
    learning: Floats
    """The rows that members learn from: a stretch of a large panel, a sample of a long table."""
    folds: list[Cells]
    """The cells of `learning` to hide in turn."""

    @property
    def learns_from_all(self) -> bool:
        return len(self.learning) == len(self.values)

    @cached_property
    def hidden(self) -> Cells:
        rows, columns = np.hstack(self.folds)
        return rows, columns

    @cached_property
    def scored(self) -> Mask:
        """Of the `hidden` cells, one that several folds hide counts only once."""
        places = np.ravel_multi_index(self.hidden, self.learning.shape)
        return np.isin(np.arange(len(places)), np.unique(places, return_index=True)[1])


@dataclass(frozen=True)
class Votes:
    """One member's estimates, in the sheet's units."""

    tested: Floats
    """For the cells of all folds in order, each made without that fold."""
    final: Floats
    """For the wanted cells."""


Family = dict[Member, Votes]
