"""Recognises an earlier sheet's columns and cells in a newer one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.arrays import Integers, Mask
from nsom_engine.corrections import Cell
from nsom_engine.reading import Sheet
from nsom_engine.settings import Role

# Files of one design, such as one for each client, share their names and dates but not their data.
_AGREEING_IN_SHEET, _AGREEING_IN_COLUMN = 0.8, 0.5


@dataclass(frozen=True)
class Match:
    rows: Integers
    """For each earlier row, its position in the new sheet; -1 if it has none."""
    columns: dict[int, int]
    """Only those that hold the same data: most of what both sheets report agrees."""

    @classmethod
    def of(cls, old: Sheet, new: Sheet) -> "Match":
        named = same_names(old, new)
        rows = _same_rows(old, new, named)
        shared = np.flatnonzero(rows >= 0)
        agreeing, compared = {}, {}
        for before, now in named.items():
            earlier, later = old.frame.iloc[shared, before], new.frame.iloc[rows[shared], now]
            both = earlier.notna().to_numpy() & later.notna().to_numpy()
            if old.roles[before] is not Role.LABEL:
                compared[before] = both.sum()
                agreeing[before] = _agree(earlier[both], later[both]).sum()
        if sum(agreeing.values()) < _AGREEING_IN_SHEET * max(sum(compared.values()), 1):
            return cls(rows, {})
        same = (at for at, count in compared.items() if agreeing[at] >= _AGREEING_IN_COLUMN * count)
        return cls(rows, {at: named[at] for at in same})

    def cell(self, cell: Cell) -> Cell | None:
        row, column = int(self.rows[cell[0]]), self.columns.get(cell[1])
        return None if row < 0 or column is None else (row, column)


def same_names(old: Sheet, new: Sheet) -> dict[int, int]:
    """From a column's earlier position to its new one."""
    found = new.frame.columns.get_indexer(old.frame.columns)
    return {before: int(now) for before, now in enumerate(found) if now >= 0}


def _same_rows(old: Sheet, new: Sheet, named: dict[int, int]) -> Integers:
    """By date, or by a column of labels such as IDs. Failing those, rows added at the end."""
    keys: list[tuple[Any, Any]] = []
    if old.frame.index.dtype.kind == new.frame.index.dtype.kind == "M":
        keys.append((old.frame.index, new.frame.index))
    labels = (pair for pair in named.items() if old.roles[pair[0]] is Role.LABEL)
    keys += [(old.frame.iloc[:, before], new.frame.iloc[:, now]) for before, now in labels]
    for earlier, later in keys:
        if earlier.is_unique and later.is_unique:
            return np.asarray(pd.Index(later).get_indexer(pd.Index(earlier)))
    rows = np.arange(len(old.frame))
    shared = rows[: len(new.frame)]
    is_same = np.ones(len(shared), bool)
    for before, now in named.items():
        earlier, later = old.frame.iloc[shared, before], new.frame.iloc[shared, now]
        both = earlier.notna().to_numpy() & later.notna().to_numpy()
        is_same[both] &= _agree(earlier[both], later[both])
    if old.frame.index.dtype.kind == "M":
        is_same &= old.frame.index[shared] == new.frame.index[shared]
    return np.where(np.isin(rows, shared[is_same]), rows, -1)


def _agree(earlier: pd.Series, later: pd.Series) -> Mask:
    if earlier.dtype.kind == later.dtype.kind == "f":
        return np.isclose(earlier.to_numpy(), later.to_numpy(), rtol=1e-6, atol=0)
    agree: Mask = earlier.to_numpy(object) == later.to_numpy(object)
    return agree
