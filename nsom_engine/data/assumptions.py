"""What NSOM takes to be so of a sheet. Each assumption is shown, and the user can overrule it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from nsom_engine.settings import Assumed
from nsom_engine.support.arrays import Floats, Mask

if TYPE_CHECKING:
    from nsom_engine.data.survey import Survey


@dataclass(frozen=True)
class Assumption:
    """It is overruled, and then only listed, if `Settings.overruled` has its column and kind."""

    column: int
    kind: Assumed
    text: str
    """A plain sentence that names the column."""
    blanks: int = 0
    """How many blank cells it explains."""


class Structure(Protocol):
    """Something that holds exactly, such as a total or a split, which no method need estimate.

    Fills are arrays with one value for each of `Survey.filled`.
    """

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """The overruled ones too, though those change nothing."""

    def for_learning(self, values: Floats) -> Floats:
        """The sheet's numbers as a method should see them. `values` is never changed."""

    def impose(self, surveyed: Survey, fills: Floats) -> Floats:
        """A method's fills or draws, brought back to the sheet and made to obey."""

    def impose_interval(
        self, surveyed: Survey, fills: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        """The same for the ends of the intervals around `fills`, which are not yet imposed."""


@dataclass(frozen=True, eq=False)
class Leeway:
    """How each fill may be moved."""

    lowest: Floats
    highest: Floats
    whole: Mask
    centres: Floats
    """The best estimates, which in a yes/no column are chances."""
    widths: Floats
    """Of their intervals."""
    snapped: Callable[[Floats], Floats]
    """Takes the fills of codes and scales to values that occur."""
    is_rounded: bool = True
    """False for the best estimates, which need not be whole."""
    random: np.random.Generator | None = None
    """For a draw."""


@runtime_checkable
class Adjusting(Protocol):
    """A structure that shares a correction among fills, and must first be told their leeway."""

    def within(self, leeway: Leeway) -> Structure: ...
