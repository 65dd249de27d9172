"""Gives a blank that means the same as above that very value, if the user asks to fill it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nsom_engine.data.assumptions import Assumption
from nsom_engine.support.arrays import Floats, Integers

if TYPE_CHECKING:
    from nsom_engine.data.survey import Survey


@dataclass(frozen=True, eq=False)
class Repeats:
    """A `Structure`. Its assumptions are among `Survey.explained`."""

    implied: Mapping[int, tuple[Integers, Integers]]
    assumptions: tuple[Assumption, ...] = ()

    def for_learning(self, values: Floats) -> Floats:
        return values

    def impose(self, surveyed: Survey, fills: Floats) -> Floats:
        fills = fills.copy()
        for j, (rows, sources) in self.implied.items():
            above, own = np.full(len(surveyed.status), np.nan), surveyed.filled.in_column(j)
            above[rows] = surveyed.codes.get(j, surveyed.values[:, j])[sources]
            known = above[surveyed.filled.rows[own]]
            fills[own] = np.where(np.isnan(known), fills[own], known)
        return fills

    def impose_interval(
        self, surveyed: Survey, fills: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        return self.impose(surveyed, lower), self.impose(surveyed, upper)
