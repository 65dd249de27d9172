"""Finds the cells that still hold a fill of an earlier export, from the list that came with it.

A cell that is taken for a fill may be filled anew, so a reported value must never be taken for one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.addresses import column_position
from nsom_engine.reading.cells.grid import Grid, Texts
from nsom_engine.reading.cells.vocabulary import tidy
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.notation import Notation
from nsom_engine.support.arrays import Floats, Integers, Mask, grouped
from nsom_engine.support.wording import Note, Topic, counted

SET_BY_HAND = "set by hand"
"""How the reason of such a value starts, in the lists of every version."""
COMPLETED_SHEET = "completed sheet"
"""The setting beside a workbook's list that names the sheet which it is about."""

_HEADINGS = (
    ["cell", "date", "series", "value", "reason", "was"],
    ["cell", "row", "column", "value", "reason", "was"],
)
_CELL, _LABEL, _NAME, _VALUE, _REASON, _WAS, _LOWER, _UPPER = range(8)
_DATE_FORMAT = "%Y-%m-%d %H:%M:%S"
_LEAST_KAPPA = 0.5
"""Of the agreement beyond chance, for a list to vouch for values that are common in a column."""
_RARE_SHARE = 0.05
_TELLING_DIGITS = 8
"""No reported value has this many significant digits in common with a fill by chance."""


def _nothing(kind: type) -> np.ndarray:
    return np.empty(0, kind)


@dataclass(frozen=True, eq=False)
class EarlierFills:
    """Cells of the frame, row by row. Their values are the file's."""

    rows: Integers = field(default_factory=lambda: _nothing(np.intp))
    columns: Integers = field(default_factory=lambda: _nothing(np.intp))
    by_hand: Mask = field(default_factory=lambda: _nothing(bool))
    was: Texts = field(default_factory=lambda: _nothing(object))
    """What each cell held before it was first filled."""
    lower: Floats = field(default_factory=lambda: _nothing(float))
    upper: Floats = field(default_factory=lambda: _nothing(float))
    lower_title: str = ""
    """Such as "lower 90%"."""
    pages: tuple[str, ...] = ()
    """The workbook's sheets that list them, whose place a new list takes."""
    listed: int = 0
    """How many fills the list had."""

    @property
    def notes(self) -> list[str]:
        if not (found := len(self.rows)):
            return []
        text = (
            f"{counted(found, 'cell')} of this file {'holds' if found == 1 else 'hold'} an earlier "
            "fill. Earlier fills are not learnt from, are filled again like gaps, and stay listed."
        )
        if by_hand := int(self.by_hand.sum()):
            text += f" Those set by hand ({by_hand:,}) are kept."
        if found < self.listed:
            text += f" Listed fills that are no longer in their cells: {self.listed - found:,}."
        return [Note.on(Topic.EARLIER_FILLS, text)]


def is_list(grid: Grid) -> bool:
    return grid.width > _UPPER and grid.texts(0, range(_LOWER)).tolist() in _HEADINGS


def entries_of(grid: Grid) -> pd.DataFrame:
    """A list's fills, with their rows and columns in the file; -1 where there are none."""
    rows = np.arange(1, grid.height)
    places = grid.series(rows, _CELL).str.extract(r"^([A-Z]{1,4})(\d{1,9})$")
    entries = pd.DataFrame(
        {
            "down": places[1].fillna("0").astype(int) - 1,
            "across": places[0].map(column_position, na_action="ignore").fillna(-1).astype(int),
            "label": grid.series(rows, _LABEL),
            "name": _tidied(grid.series(rows, _NAME)),
            "number": grid.numbers[1:, _VALUE],
            "word": _tidied(grid.series(rows, _VALUE)),
            "by_hand": grid.series(rows, _REASON).str.startswith(SET_BY_HAND),
            "was": _tidied(grid.series(rows, _WAS)),
            "lower": grid.numbers[1:, _LOWER],
            "upper": grid.numbers[1:, _UPPER],
        }
    )
    return entries[entries["word"] != ""]  # A rejected fill has no value.


def lists_about(
    sheet: str, sheet_names: Sequence[str], lists: dict[str, Grid]
) -> Iterator[tuple[str, Grid]]:
    """Those of a workbook's lists that are not about another of its sheets."""
    about = ""
    for name, grid in lists.items():
        if is_list(grid):
            # A long list's later pages have no settings. Those stand in the last two columns.
            settings = grid.texts(np.arange(min(grid.height, 10))[:, None], [grid.width - 2])[:, 0]
            for row in np.flatnonzero(settings == COMPLETED_SHEET)[:1].tolist():
                about = grid.text(row, grid.width - 1)
            if about == sheet or about not in sheet_names:
                yield name, grid


def find_earlier_fills(
    lists: dict[str, Grid],
    frame: pd.DataFrame,
    arrangement: Arrangement,
    rounding: Callable[[int], Notation | None],
) -> EarlierFills:
    """`rounding` gives a column's notation if its cells may have fewer digits than the list."""
    if not lists:
        return EarlierFills()
    entries = pd.concat(map(entries_of, lists.values()), ignore_index=True)
    rows, columns = _cells_of(entries, frame, arrangement)
    is_held, is_sure = np.zeros((2, len(entries)), bool)
    chances = np.zeros(len(entries))
    for column, own in grouped(columns):
        if column >= 0:
            cells, listed = frame.iloc[:, column], entries.iloc[own]
            values = _as_stored(listed, cells, rounding(column))
            rows[own] = _followed(values, cells, rows[own])
            is_held[own] = (rows[own] >= 0) & (_comparable(cells)[rows[own]] == values)
            counts = pd.Series(_comparable(cells)).value_counts().reindex(values, fill_value=0)
            chances[own] = (counts.to_numpy() - is_held[own]) / max(cells.count() - 1, 1)
            is_sure[own] = is_held[own] & (chances[own] < _RARE_SHARE) & _is_keyed(frame, values)
    # After sorting, or in a newer file of the same name, a 0 may stand where a 0 was filled in.
    if is_held.sum() - chances.sum() >= _LEAST_KAPPA * (len(entries) - chances.sum()):
        is_sure = is_held
    found = entries.assign(row=rows, column=columns)[is_sure]
    found = found.drop_duplicates(["row", "column"], keep="last").sort_values(["row", "column"])
    is_about_this = (columns >= 0).any() or entries.empty
    return EarlierFills(
        found["row"].to_numpy(np.intp),
        found["column"].to_numpy(np.intp),
        found["by_hand"].to_numpy(bool),
        found["was"].to_numpy(object),
        found["lower"].to_numpy(float),
        found["upper"].to_numpy(float),
        next(iter(lists.values())).text(0, _LOWER),
        tuple(filter(None, lists)) if is_about_this else (),
        len(entries),
    )


def _cells_of(
    entries: pd.DataFrame, frame: pd.DataFrame, arrangement: Arrangement
) -> tuple[Integers, Integers]:
    """By date or row number and by name, since the sheet may have grown; or else by address."""
    columns = frame.columns.get_indexer(pd.Index(entries["name"]))
    rows, labels = np.full(len(entries), -1), entries["label"]
    if arrangement.dates is None:
        numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float)
        rows = pd.RangeIndex(1, len(frame) + 1).get_indexer(pd.Index(numbers))
    else:
        spelled, lengths = pd.Series(arrangement.dates.strftime(_DATE_FORMAT)), labels.str.len()
        for length in lengths.unique():
            once = spelled.str[:length].drop_duplicates(keep=False)
            own = (lengths == length).to_numpy()
            rows[own] = np.append(once.index, -1)[pd.Index(once).get_indexer(pd.Index(labels[own]))]
    if (lost := (rows < 0) | (columns < 0)).any():
        place = entries["down"].to_numpy()[lost], entries["across"].to_numpy()[lost]
        at_row, at_column = arrangement.cell_map.in_frame(*place)
        rows[lost] = np.where(rows[lost] < 0, at_row, rows[lost])
        columns[lost] = np.where(columns[lost] < 0, at_column, columns[lost])
    return rows, columns


def _as_stored(listed: pd.DataFrame, cells: pd.Series, rounding: Notation | None) -> np.ndarray:
    if cells.dtype.kind != "f":
        return listed["word"].to_numpy(object)
    numbers, held = listed["number"].to_numpy(float), cells.to_numpy(float)
    stored = _comparable(pd.Series(numbers))
    # Single precision, fixed decimals and numbers kept as text hold a fill less exactly.
    with np.errstate(over="ignore"):
        coarser = [numbers.astype(np.float32).astype(float)]
    if rounding is not None:
        coarser += [rounding.all_rounded(numbers), numbers.round(rounding.decimals)]
    for values in map(_comparable, map(pd.Series, coarser)):
        stored = np.where(np.isin(stored, _comparable(pd.Series(held))), stored, values)
    return stored


def _comparable(cells: pd.Series) -> np.ndarray:
    """Numbers lose their last digits, as they do when a spreadsheet program saves them."""
    if cells.dtype.kind != "f":
        return cells.to_numpy(object)
    mantissas, exponents = np.frexp(cells.to_numpy(float))
    return np.asarray(np.ldexp(mantissas.round(11), exponents))


def _is_telling(values: np.ndarray) -> Mask:
    if values.dtype.kind != "f":
        return np.zeros(len(values), bool)
    with np.errstate(all="ignore"):
        scaled = values / 10.0 ** (np.floor(np.log10(np.abs(values))) - _TELLING_DIGITS + 2)
        return np.asarray(np.abs(scaled - np.rint(scaled)) > 1e-3)


def _is_keyed(frame: pd.DataFrame, values: np.ndarray) -> Mask:
    """A date says which row is meant. A row number does not, once a table has been sorted."""
    return _is_telling(values) | isinstance(frame.index, pd.DatetimeIndex)


def _followed(values: np.ndarray, cells: pd.Series, rows: Integers) -> Integers:
    """A fill with all its digits is known wherever its row has gone."""
    if not (is_telling := _is_telling(values)).any():
        return rows
    once = pd.Series(_comparable(cells)).dropna().drop_duplicates(keep=False)
    found = np.append(once.index, -1)[pd.Index(once).get_indexer(pd.Index(values))]
    return np.where(is_telling & (found >= 0), found, rows)


def _tidied(texts: pd.Series[str]) -> pd.Series[str]:
    is_guarded = texts.str.startswith("'")
    return texts.mask(is_guarded, texts[is_guarded].map(tidy).astype("str"))
