"""Recognises an earlier sheet's columns and cells in a newer file, or in another reading."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nsom_engine.data.row_index import MONTHLY
from nsom_engine.reading import Sheet
from nsom_engine.settings import Cell, Role
from nsom_engine.support.arrays import Integers, Mask

# Files of one design, such as one for each client, share their names and dates but not their data.
_AGREEING_IN_SHEET, _AGREEING_IN_COLUMN = 0.8, 0.5
# Of a column's usual deviation: a newer export may round to more decimals, or to fewer.
_ROUNDING = 0.01

_Keys = pd.Index | pd.Series


@dataclass(frozen=True)
class Match:
    rows: Integers
    """For each earlier row, its position in the new sheet; -1 if it has none."""
    columns: dict[int, int]
    """Only those that hold the same data: most of what both sheets report agrees."""

    @classmethod
    def of(cls, old: Sheet, new: Sheet) -> "Match":
        """By the first key under which the data agrees: a row number may have been given anew."""
        named = old.dataset.columns_in(new.dataset)
        comparable = {
            before: now
            for before, now in named.items()
            if old.roles[before] is not Role.LABEL and (before in old.texts) == (now in new.texts)
        }
        for earlier, later in _keys(old, new, named):
            rows = _numbered(later).get_indexer(_numbered(earlier))
            compared, differing = _compare(old, new, rows, comparable)
            if compared.any() and differing.sum() <= (1 - _AGREEING_IN_SHEET) * compared.sum():
                is_same = differing.sum(axis=0) <= (1 - _AGREEING_IN_COLUMN) * compared.sum(axis=0)
                # Only its values can vouch for a row that has no key of its own.
                repeated = [keys[keys.duplicated()] for keys in map(pd.Index, (earlier, later))]
                is_doubtful = pd.Index(earlier).isin(repeated[0].append(repeated[1]))
                rows = np.where(is_doubtful & differing[:, is_same].any(axis=1), -1, rows)
                return cls(rows, {at: now for at, now in comparable.items() if is_same[at]})
        return cls(np.full(len(old.frame), -1), {})

    def cell(self, cell: Cell) -> Cell | None:
        row, column = int(self.rows[cell[0]]), self.columns.get(cell[1])
        return None if row < 0 or column is None else (row, column)


def followed(cells: Collection[Cell], before: Sheet, now: Sheet) -> dict[Cell, Cell]:
    """By their place in the file; by date and name if it has none. The rest are left out."""
    old, new = before.options, now.options
    if not cells or (old.sheet, old.delimiter) != (new.sheet, new.delimiter):
        return {}
    rows, columns = np.array(list(cells)).T
    down, across = before.cell_map.in_file(rows, columns)
    new_rows, new_columns = now.cell_map.in_frame(down, across)
    is_absent = np.minimum(down, across) < 0
    if before.dates is not None and now.dates is not None and now.dates.is_unique:
        new_rows[is_absent] = now.dates.get_indexer(before.dates[rows[is_absent]])
        named = before.dataset.columns_in(now.dataset)
        new_columns[is_absent] = [named.get(at, -1) for at in columns[is_absent].tolist()]
    places = zip(cells, is_absent, new_rows.tolist(), new_columns.tolist(), strict=True)
    return {
        cell: (row, column)
        for cell, was_absent, row, column in places
        if min(row, column) >= 0 and not (was_absent and now.address(row, column))
    }


def _keys(old: Sheet, new: Sheet, named: dict[int, int]) -> Iterator[tuple[_Keys, _Keys]]:
    """Dates, or labels such as IDs. Failing those, one key for all: rows were added at the end."""
    earlier, later = old.frame.index, new.frame.index
    if isinstance(earlier, pd.DatetimeIndex) and isinstance(later, pd.DatetimeIndex):
        if old.frequency and old.frequency == new.frequency and old.frequency.days >= MONTHLY.days:
            # A month may be dated at its first, its last or its last working day.
            months = [12 * dates.year + dates.month for dates in (earlier, later)]
            if [each.nunique() for each in months] == [earlier.nunique(), later.nunique()]:
                yield months[0], months[1]
        yield earlier, later
        return
    for before, now in named.items():
        labels = old.frame.iloc[:, before]
        if old.roles[before] is Role.LABEL and 2 * labels.nunique() > len(labels):
            yield labels, new.frame.iloc[:, now]
    yield pd.Index(np.zeros(len(earlier))), pd.Index(np.zeros(len(later)))


def _numbered(keys: _Keys) -> pd.MultiIndex:
    """Each with how often it came before, so that repeats are matched in their order."""
    values = pd.Series(keys.array)
    return pd.MultiIndex.from_arrays([values, values.groupby(values, dropna=False).cumcount()])


def _compare(old: Sheet, new: Sheet, rows: Integers, columns: dict[int, int]) -> tuple[Mask, Mask]:
    """The earlier cells that both sheets report, and those of them that differ."""
    compared, differing = np.zeros((2, *old.frame.shape), bool)
    shared = np.flatnonzero(rows >= 0)
    for before, now in columns.items():
        earlier, later = old.frame.iloc[shared, before], new.frame.iloc[rows[shared], now]
        if (both := earlier.notna().to_numpy() & later.notna().to_numpy()).any():
            compared[shared[both], before] = True
            differing[shared[both], before] = ~_agree(earlier[both], later[both])
    return compared, differing


@np.errstate(invalid="ignore", over="ignore")  # A cell may hold an infinity.
def _agree(earlier: pd.Series, later: pd.Series) -> Mask:
    if earlier.dtype.kind == "f":
        usual = np.nan_to_num((earlier - earlier.median()).abs().median(), posinf=0)
        return np.isclose(earlier.to_numpy(), later.to_numpy(), rtol=1e-6, atol=_ROUNDING * usual)
    agree: Mask = earlier.to_numpy(object) == later.to_numpy(object)
    return agree
