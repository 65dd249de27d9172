"""Which rows and columns are in view, and in what order. The sheet itself is never reordered."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from nsom_engine.results.completion import filled_cells
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Integers
from nsom_gui.sheet.contents import Contents

_NAMING = (Role.LABEL, Role.DATE)


@dataclass(frozen=True, eq=False)
class RowSort:
    """Made once, as in a spreadsheet, so that a row stays put while it is edited."""

    column: int
    is_descending: bool
    rows: Integers

    @classmethod
    def of(cls, contents: Contents, column: int, is_descending: bool) -> "RowSort":
        """Blanks come last."""
        if column in contents.sheet.contents.texts:
            codes, _ = pd.factorize(contents.texts(column).str.casefold(), sort=True)
            keys = np.where(codes < 0, np.nan, codes)
        else:
            keys = contents.numbers(column)
        return cls(column, is_descending, (-keys if is_descending else keys).argsort(kind="stable"))


@dataclass(frozen=True)
class Ordering:
    rows_by: RowSort | None = None
    columns_by: Literal["file", "name", "gaps"] = "file"
    only_gaps: bool = False
    revealed: frozenset[int] = frozenset()
    """Columns without gaps that are shown all the same, since the user asked for them."""

    @property
    def is_sorted(self) -> bool:
        return self.rows_by is not None or self.columns_by != "file"

    def rows(self, contents: Contents) -> Integers:
        return np.arange(len(contents.sheet.frame)) if self.rows_by is None else self.rows_by.rows

    def columns(self, contents: Contents) -> Integers:
        """Those that name the rows stay, and stay in front. An added one follows its reporter."""
        roles, own = contents.survey.roles, list(range(contents.sheet.frame.shape[1]))
        added = {reporter: column for column, reporter in contents.added.items()}
        if self.only_gaps or self.columns_by == "gaps":
            gaps = filled_cells(contents.survey.status).sum(axis=0, dtype=np.int32)
        if self.only_gaps:
            wanted = {*self.revealed, *added, *(column for _, column in contents.own)}
            own = [at for at in own if gaps[at] or at in wanted or roles[at] in _NAMING]
        if self.columns_by == "name":
            own.sort(key=lambda at: (roles[at] not in _NAMING, _naturally(contents.name(at))))
        elif self.columns_by == "gaps":
            own.sort(key=lambda at: (roles[at] not in _NAMING, -gaps[at]))
        pairs = ((at, added[at]) if at in added else (at,) for at in own)
        return np.array([at for pair in pairs for at in pair], np.intp)


def _naturally(name: str) -> str:
    """Fund 2 comes before Fund 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
