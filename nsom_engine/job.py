"""What a method is given, and what it gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from nsom_engine.data.gaps import Cells
from nsom_engine.data.row_index import RowIndex
from nsom_engine.results.evidence import Evidence
from nsom_engine.settings import Assumed, Quantity, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.threads import Context


@dataclass(frozen=True)
class Job:
    """Only the columns that vary, and in a panel with the oldest row first."""

    values: Floats
    """Rows × columns in the sheet's units, but a rate less its highest. NaN for a gap."""
    wanted: Mask
    """The gaps that this run will fill."""
    index: RowIndex
    quantities: tuple[Quantity, ...]
    settings: Settings
    context: Context
    sources: Integers
    """The frame position of each column. A category has a yes/no column for each value but one."""
    indicators: Mask
    """Those yes/no columns. Hide a category's all together, or none of them."""
    keeps_model: bool = False
    """Whether the estimate's `model` will be used on other rows."""

    @property
    def method(self) -> str:
        return self.settings.method

    @cached_property
    def gaps(self) -> Cells:
        """The wanted cells, row by row."""
        rows, columns = np.nonzero(self.wanted)
        return rows, columns

    @cached_property
    def levels(self) -> Mask:
        """The levels and rates, in which each value builds on the one before."""
        return self.holding(Quantity.LEVEL, Quantity.RATE) & self.index.has_time

    @cached_property
    def yes_no(self) -> Mask:
        return self.holding(Quantity.YES_NO)

    @cached_property
    def trusted(self) -> Mask:
        """The columns in which the user vouches for every value, however far out."""
        overruled = self.settings.overruled
        return np.array([(j, Assumed.TYPO) in overruled for j in self.sources.tolist()], bool)

    def holding(self, *quantities: Quantity) -> Mask:
        return np.array([quantity in quantities for quantity in self.quantities], bool)

    def known_numbers(self) -> Mask:
        """The cells that can be hidden one at a time: all known ones but a category's."""
        known: Mask = ~np.isnan(self.values) & ~self.indicators
        return known


@dataclass(frozen=True)
class Trial:
    """Estimates of known cells that were hidden, by this run's method and by its rivals."""

    cells: Cells
    estimates: dict[str, Floats]
    """By the id of the method or rival, in the sheet's units."""
    error_features: Floats | None = None
    """As `error_features_for` gives, from a method that knows more of its errors."""


class RowModel(Protocol):
    """What a method learnt from a table. It can be pickled, and fills each row on its own."""

    def fill(self, values: Floats, context: Context) -> Floats:
        """Rows × the job's columns, in the sheet's units. Only the gaps are read."""


@dataclass(frozen=True)
class Estimate:
    """Positions here are the job's; `FramePositions` moves them to the frame's."""

    fills: Floats
    """For the job's `gaps`, in the sheet's units."""
    trial: Trial | None = None
    evidence: Evidence = field(default_factory=Evidence)
    notes: tuple[str, ...] = ()
    model: RowModel | None = None
    error_features: Floats | None = None
    """Like the trial's, for the same cells."""
