"""Finds the cells that still hold a fill of an earlier export, from the list that came with it.

A cell that is taken for a fill may be filled anew, so a reported value must never be taken for one.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.grid import Grid, Texts
from nsom_engine.reading.fill_list import (
    SOLE,
    cell_hashes,
    comparable,
    entries_of,
    lower_title,
    row_hashes,
)
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.notation import Notation
from nsom_engine.support.arrays import Floats, Integers, Mask, grouped
from nsom_engine.support.wording import Note, Topic, counted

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
    """How many fills the list had, unless it is plainly another file's."""

    @property
    def notes(self) -> list[str]:
        if not (found := len(self.rows)):
            text = (
                "This file comes with a list of earlier fills, but none of them "
                f"({self.listed:,}) was found in the table. Any that it still holds count as "
                "reported values. If its rows were sorted or removed, fill the original instead."
            )
            return [Note.on(Topic.EARLIER_FILLS, text)] if self.listed else []
        text = (
            f"{counted(found, 'cell')} of this file {'holds' if found == 1 else 'hold'} an earlier "
            "fill. Earlier fills are not learnt from, are filled again like gaps, and stay listed."
        )
        if by_hand := int(self.by_hand.sum()):
            text += f" Those set by hand ({by_hand:,}) are kept."
        if found < self.listed:
            text += (
                f" Listed fills that were not found in the table: {self.listed - found:,}. "
                "Any that it still holds count as reported values."
            )
        return [Note.on(Topic.EARLIER_FILLS, text)]


@dataclass(frozen=True, eq=False)
class Leftovers:
    """What else an export must know of the earlier list."""

    entries: pd.DataFrame | None = None
    """The fills that may still be in the file, but are not among the table's earlier fills.

    Each lies outside the cells that were read, or else `is_lost` and has no address.
    """
    rows: Integers = field(default_factory=lambda: _nothing(np.intp))
    columns: Integers = field(default_factory=lambda: _nothing(np.intp))
    """The frame's cells that were listed, and now hold another value or none."""


def find_earlier_fills(
    lists: dict[str, Grid],
    frame: pd.DataFrame,
    arrangement: Arrangement,
    rounding: Callable[[int], Notation | None],
) -> tuple[EarlierFills, Leftovers]:
    """`rounding` gives a column's notation if its cells may have fewer digits than the list."""
    if not lists:
        return EarlierFills(), Leftovers()
    entries = pd.concat(map(entries_of, lists.values()), ignore_index=True)
    rows, columns = _cells_of(entries, frame, arrangement)
    is_outside, may_be_outside = _outside(entries, arrangement)
    is_outside &= (rows < 0) | (columns < 0) | (arrangement.dates is None)
    rows[entries["is_lost"].to_numpy(bool) | is_outside] = -1
    series = {column: own for column, own in grouped(columns) if column >= 0}
    cells = {column: comparable(frame.iloc[:, column]) for column in series}
    values = {
        column: _as_stored(entries.iloc[own], cells[column], rounding(column))
        for column, own in series.items()
    }
    listed_rows = rows.copy()
    rows, is_keyed = _rows_by_key(entries, frame, rows, series, values)
    is_keyed = is_keyed | (arrangement.dates is not None)

    is_held, is_sure, is_blank = np.zeros((3, len(entries)), bool)
    chances = np.zeros(len(entries))
    for column, own in series.items():
        held, listed = cells[column], values[column]
        rows[own] = _rows_by_digits(listed, held, rows[own])
        is_held[own] = (rows[own] >= 0) & (held[rows[own]] == listed)
        is_blank[own] = (listed_rows[own] >= 0) & pd.isna(held[listed_rows[own]])
        counts = pd.Series(held).value_counts()
        others = counts.reindex(listed, fill_value=0).to_numpy() - is_held[own]
        chances[own] = others / max(counts.sum() - 1, 1)
        is_known = is_keyed[own] | _is_telling(listed)
        is_sure[own] = is_held[own] & is_known & (chances[own] < _RARE_SHARE)
    is_sure |= is_held & is_keyed & (rows != listed_rows)
    # After sorting, or in a newer file of the same name, a 0 may stand where a 0 was filled in.
    is_tried = is_held | (listed_rows >= 0)
    by_chance = chances[is_tried].sum()
    is_vouched = is_held.sum() - by_chance >= _LEAST_KAPPA * (is_tried.sum() - by_chance)
    if is_vouched:
        is_sure = is_held
    is_changed = (rows >= 0) & (columns >= 0) & ~is_held & (is_vouched | is_keyed)

    is_lost = np.zeros(len(entries), bool)
    for column, own in series.items():
        unclaimed = np.delete(cells[column], rows[own[is_sure[own]]])
        is_lost[own] = pd.Series(values[column]).isin(unclaimed)
    is_lost |= may_be_outside & ((listed_rows < 0) | (columns < 0))
    is_original = is_blank.all()  # as when funds.csv was exported as funds.parquet
    is_left = ~is_sure & (is_outside | (is_lost & ~is_changed)) & ~is_original
    left = entries.assign(is_lost=~is_outside)[is_left]
    left.loc[left["is_lost"], ["down", "across"]] = -1

    found = entries.assign(row=rows, column=columns)[is_sure]
    found = found.drop_duplicates(["row", "column"], keep="last").sort_values(["row", "column"])
    is_about_this = bool(series) or is_outside.any() or entries.empty
    earlier = EarlierFills(
        found["row"].to_numpy(np.intp),
        found["column"].to_numpy(np.intp),
        found["by_hand"].to_numpy(bool),
        found["was"].to_numpy(object),
        found["lower"].to_numpy(float),
        found["upper"].to_numpy(float),
        lower_title(next(iter(lists.values()))),
        tuple(filter(None, lists)) if is_about_this else (),
        len(entries) if is_about_this and not is_original else 0,
    )
    kept = left if is_about_this and len(left) else None
    return earlier, Leftovers(kept, rows[is_changed], columns[is_changed])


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
            own = (lengths == length).to_numpy()
            rows[own] = _positions(labels[own], spelled.str[:length])
    if (lost := (rows < 0) | (columns < 0)).any():
        place = entries["down"].to_numpy()[lost], entries["across"].to_numpy()[lost]
        at_row, at_column = arrangement.cell_map.in_frame(*place)
        rows[lost] = np.where(rows[lost] < 0, at_row, rows[lost])
        columns[lost] = np.where(columns[lost] < 0, at_column, columns[lost])
    return rows, columns


def _outside(entries: pd.DataFrame, arrangement: Arrangement) -> tuple[Mask, Mask]:
    """The fills that are at their address outside the table, and those that may be out there."""
    grid, (down, across) = arrangement.file_grid, entries[["down", "across"]].to_numpy(np.intp).T
    is_beside = grid.kinds > 0
    places = np.array(arrangement.cell_map.in_file(slice(None), slice(None)))
    is_beside[*places[:, (places >= 0).all(axis=0)]] = False
    is_there = (np.minimum(down, across) >= 0) & (down < grid.height) & (across < grid.width)
    is_there[is_there] = is_beside[down[is_there], across[is_there]]
    at, listed = (down[is_there], across[is_there]), entries["number"].to_numpy(float)
    is_same = grid.texts(*at) == entries["word"].to_numpy(object)[is_there]
    is_anywhere = np.zeros(len(entries), bool)
    # The grid has 1.2 for 1.2%, and 1.234 for 1,234.
    for unit in (1, 0.01, 1e3):
        is_same |= np.isclose(grid.numbers[at] * unit, listed[is_there], 1e-6, 0)
        numbers = comparable(pd.Series(grid.numbers[is_beside] * unit))
        is_anywhere |= np.isin(comparable(pd.Series(listed)), numbers)
    is_there[is_there] = is_same
    return is_there, is_anywhere


def _rows_by_key(
    entries: pd.DataFrame,
    frame: pd.DataFrame,
    rows: Integers,
    series: dict[int, Integers],
    values: dict[int, np.ndarray],
) -> tuple[Integers, Mask]:
    """The rows by their content, and those that it settles. Where it leaves doubt, a row is -1."""
    keys = entries["key"].astype("str")
    has_key = keys.str.fullmatch(r"[a-z][0-9a-f]{16}").to_numpy(bool)
    if not has_key.any():
        return rows, has_key
    in_row = pd.factorize(keys + entries["label"])[0]
    listed, now = np.zeros((2, in_row.max() + 1), np.uint64)
    for column, own in series.items():
        name, held = frame.columns[column], comparable(frame.iloc[:, column])
        np.add.at(listed, in_row[own], cell_hashes(name, values[column]))
        np.add.at(now, in_row[own], cell_hashes(name, held[rows[own]]))
    reported = np.array([int(key[1:], 16) for key in keys.where(has_key, "00")], np.uint64)
    sums = row_hashes(frame)
    is_in_place = has_key & (rows >= 0) & (sums[rows] == reported + now[in_row])
    is_sole = has_key & keys.str.startswith(SOLE).to_numpy(bool)
    found = _positions(reported + listed[in_row], pd.Series(sums))
    is_found = is_sole & (found >= 0) & (_chance_twins(frame)[found] < _RARE_SHARE)
    has_moved = is_found & (found != rows)
    if not (is_in_place | is_found).any():  # as when a column has been added
        return rows, has_moved
    stays = is_in_place & (is_sole | ~has_moved.any()) | ~has_key
    return np.where(is_found, found, np.where(stays, rows, -1)), has_moved


def _chance_twins(frame: pd.DataFrame) -> Floats:
    """For each row, how many others would be like it if the columns were independent."""
    twins = np.full(len(frame), float(len(frame)))
    for _, cells in frame.items():
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
        twins *= (np.bincount(codes)[codes] - 1) / max(len(frame) - 1, 1)
    return twins


def _as_stored(listed: pd.DataFrame, held: np.ndarray, rounding: Notation | None) -> np.ndarray:
    if held.dtype.kind != "f":
        return listed["word"].to_numpy(object)
    numbers = listed["number"].to_numpy(float)
    stored = comparable(pd.Series(numbers))
    # Single precision, fixed decimals and numbers kept as text hold a fill less exactly.
    with np.errstate(over="ignore"):
        coarser = [numbers.astype(np.float32).astype(float)]
    if rounding is not None:
        coarser += [rounding.all_rounded(numbers), numbers.round(rounding.decimals)]
    for values in map(comparable, map(pd.Series, coarser)):
        stored = np.where(np.isin(stored, held), stored, values)
    return stored


def _is_telling(values: np.ndarray) -> Mask:
    if values.dtype.kind != "f":
        return np.zeros(len(values), bool)
    with np.errstate(all="ignore"):
        scaled = values / 10.0 ** (np.floor(np.log10(np.abs(values))) - _TELLING_DIGITS + 2)
        return np.asarray(np.abs(scaled - np.rint(scaled)) > 1e-3)


def _rows_by_digits(values: np.ndarray, held: np.ndarray, rows: Integers) -> Integers:
    """A fill with all its digits is known wherever its row has gone."""
    if not (is_telling := _is_telling(values)).any():
        return rows
    found = _positions(values, pd.Series(held).dropna())
    return np.where(is_telling & (found >= 0), found, rows)


def _positions(wanted: object, cells: pd.Series) -> Integers:
    """The label of the one cell that holds each value; -1 if none or several do."""
    once = cells.drop_duplicates(keep=False)
    found = pd.Index(once).get_indexer(pd.Index(np.asarray(wanted)))
    return np.asarray(np.append(once.index, -1)[found])
