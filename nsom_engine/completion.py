"""The result of a run."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nsom_engine.arrays import Codes, Mask
from nsom_engine.cells import FIRST_BLANK, Status
from nsom_engine.evidence import Evidence
from nsom_engine.settings import Settings

if TYPE_CHECKING:
    from nsom_engine.preparing.survey import Survey


def filled_cells(status: Codes) -> Mask:
    filled: Mask = (status != Status.OBSERVED) & (status < FIRST_BLANK)
    return filled


def count_statuses(status: Codes) -> dict[Status, int]:
    counts = np.bincount(status.ravel())
    return {Status(code): int(count) for code, count in enumerate(counts) if count}


@dataclass(frozen=True, eq=False)
class Completion:
    """Every table here has the shape, labels and order of the frame that was given."""

    frame: pd.DataFrame
    estimate: pd.DataFrame
    """The same as `frame`, before counts and yes/no columns are rounded."""
    lower: pd.DataFrame
    """With `upper`, each numeric fill's interval; NaN in every other cell."""
    upper: pd.DataFrame
    added: dict[int, pd.Series]
    """By the position of a quarterly reporter, the monthly estimates to put beside it."""
    status: Codes
    """A `Status` for each cell."""
    survey: "Survey"
    settings: Settings
    evidence: Evidence
    notes: tuple[str, ...]
    """Cautions about this run, as plain text."""
    seconds: float
    _draw: Callable[[int], tuple[pd.DataFrame, dict[int, pd.Series]]] = field(repr=False)
    draw_seed: int | None = None
    """Set if `frame` is a draw and not the best estimate."""

    def draw(self, seed: int) -> pd.DataFrame:
        """A completed frame with the fills' noise put back."""
        return self._draw(seed)[0]

    def drawn(self, seed: int) -> "Completion":
        """This result with that draw as its `frame`, ready to show or to write."""
        frame, added = self._draw(seed)
        return replace(self, frame=frame, added=added, draw_seed=seed)

    @cached_property
    def filled(self) -> pd.DataFrame:
        return pd.DataFrame(filled_cells(self.status), self.frame.index, self.frame.columns)

    @cached_property
    def reasons(self) -> pd.DataFrame:
        """Why each cell was filled or left blank; empty text for a reported one."""
        words = np.full(max(Status) + 1, "", dtype=object)
        for status in list(Status)[1:]:
            words[status] = status.reason
        return pd.DataFrame(words[self.status], self.frame.index, self.frame.columns)

    @cached_property
    def counts(self) -> dict[Status, int]:
        return count_statuses(self.status)
