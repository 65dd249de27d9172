"""One thing for the user to look at, and the numbers among which it is looked for."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from nsom_engine.data.nav_events import measured_columns
from nsom_engine.data.survey import Survey
from nsom_engine.risk import returns_and_navs
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.wording import date_text, listed


class Kind(StrEnum):
    """Most serious first."""

    TYPING_ERROR = "typing error"
    PERCENT = "percent"
    ZEROS = "zeros"
    STALE = "stale"
    TWINS = "twins"


@dataclass(frozen=True, eq=False)
class Finding:
    kind: Kind
    text: str
    rows: Integers
    columns: Integers
    """With `rows`, an entry for each cell: its position in the frame."""
    can_be_missing: bool = True
    """Whether treating the cells as missing is a remedy."""

    @property
    def cells(self) -> frozenset[tuple[int, int]]:
        """As `Settings.distrusted` takes them."""
        return frozenset(zip(self.rows.tolist(), self.columns.tolist(), strict=True))


Show = Callable[[float, int], str]
"""Writes a number as the sheet's column at that position would."""


@dataclass(frozen=True, eq=False)
class CheckedSheet:
    """Columns are the frame's; rows are oldest first."""

    survey: Survey
    names: pd.Index
    values: Floats
    """Cells turn to NaN as findings claim them, so that none is reported twice."""
    returns: Mask
    navs: Mask
    measured: Mask
    """The columns of numbers that are not counts, codes, scales or yes/no."""
    show: Show | None

    @classmethod
    def of(cls, frame: pd.DataFrame, survey: Survey, show: Show | None) -> "CheckedSheet":
        values = survey.values.T.take(survey.index.order, axis=1).T
        measured = measured_columns(survey) & ~np.isnan(values).all(axis=0)
        return cls(survey, frame.columns, values, *returns_and_navs(survey), measured, show)

    def series(self, column: int) -> tuple[Integers, Floats]:
        """The rows that hold a number, and those numbers."""
        rows = np.flatnonzero(~np.isnan(self.values[:, column]))
        return rows, self.values[rows, column]

    def claim(self, kind: Kind, text: str, rows: Integers, column: int) -> Finding:
        self.values[rows, column] = np.nan
        return Finding(kind, text, self.survey.index.order[rows], np.full(len(rows), column))

    def about_columns(self, kind: Kind, text: str, columns: Integers) -> Finding:
        places, rows = np.nonzero(~np.isnan(self.survey.values[:, columns].T))
        return Finding(kind, text, rows, columns[places], can_be_missing=False)

    def figure(self, number: float, column: int) -> str:
        if self.show is not None:
            return self.show(number, column)
        return f"{number:,.10g}" if abs(number) >= 1e5 else f"{number:,.6g}"

    def at(self, rows: Integers) -> str:
        """Such as "on 2020-01-31 and 2020-03-31" or "in row 7"."""
        start = (
            "on"
            if self.survey.index.dates is not None
            else "in rows"
            if len(rows) > 1
            else "in row"
        )
        return f"{start} {listed(map(self._label, rows))}"

    def between(self, first: int, last: int) -> str:
        start = "from row" if self.survey.index.dates is None else "from"
        return f"{start} {self._label(first)} to {self._label(last)}"

    def _label(self, row: int) -> str:
        position, dates = self.survey.index.order[row], self.survey.index.dates
        return str(position + 1) if dates is None else date_text(dates[position])
