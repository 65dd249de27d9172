"""The list of fills that comes with an export: its columns, its entries and its row keys."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nsom_engine.reading.cells.addresses import column_position
from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.cells.vocabulary import tidy

DATED_TITLES = ("cell", "date", "series", "value", "reason", "was")
DATELESS_TITLES = ("cell", "row", "column", "value", "reason", "was")
DRAW_SEED, ROW_KEY = "draw seed", "row key"
SETTING_TITLES = ("setting", "chosen")
"""Of the settings that stand beside a workbook's list."""
COMPLETED_SHEET = "completed sheet"
"""The setting that names the sheet which the list is about."""
SET_BY_HAND = "set by hand"
"""How the reason of such a value starts, in the lists of every version."""
NOT_FOUND = ", not found in the file"
"""How the reason of an earlier fill ends if its cell is unknown."""

SOLE, TWIN = "r", "t"
"""How a row key starts: whether another row had the same content."""

Hashes = NDArray[np.uint64]


def is_list(grid: Grid) -> bool:
    return bool(_columns_of(grid))


def _columns_of(grid: Grid) -> dict[str, int]:
    """By title, since the user may have added columns; empty if this is no list."""
    titles = grid.texts(0, range(grid.width)).tolist() if grid.height else []
    ends = [next((t for t in titles if t.startswith(end)), "") for end in ("lower ", "upper ")]
    for own in (DATED_TITLES, DATELESS_TITLES):
        if all(ends) and set(own) <= set(titles):
            places = map(titles.index, (*own, *ends))
            found = dict(zip((*DATED_TITLES, "lower", "upper"), places, strict=True))
            optional = DRAW_SEED, ROW_KEY, *SETTING_TITLES
            return found | {title: titles.index(title) for title in optional if title in titles}
    return {}


def lower_title(grid: Grid) -> str:
    return grid.text(0, _columns_of(grid)["lower"])


def entries_of(grid: Grid) -> pd.DataFrame:
    """A list's fills, with their rows and columns in the file; -1 where there are none."""
    rows, columns = np.arange(1, grid.height), _columns_of(grid)

    def texts(title: str) -> pd.Series[str]:
        return grid.series(rows, columns[title])

    places = texts("cell").str.extract(r"^([A-Z]{1,4})(\d{1,9})$")
    entries = pd.DataFrame(
        {
            "down": places[1].fillna("0").astype(int) - 1,
            "across": places[0].map(column_position, na_action="ignore").fillna(-1).astype(int),
            "label": texts("date"),
            "name": _tidied(texts("series")),
            "number": grid.numbers[1:, columns["value"]],
            "word": _tidied(texts("value")),
            "by_hand": texts("reason").str.startswith(SET_BY_HAND),
            "is_lost": texts("reason").str.endswith(NOT_FOUND),
            "was": _tidied(texts("was")),
            "lower": grid.numbers[1:, columns["lower"]],
            "upper": grid.numbers[1:, columns["upper"]],
            "key": texts(ROW_KEY) if ROW_KEY in columns else "",
        }
    )
    return entries[entries["word"] != ""]  # A rejected fill has no value.


def lists_about(
    sheet: str, sheet_names: Sequence[str], lists: dict[str, Grid]
) -> Iterator[tuple[str, Grid]]:
    """Those of a workbook's lists that are not about another of its sheets."""
    about = ""
    for name, grid in lists.items():
        if columns := _columns_of(grid):
            # A long list's later pages have no settings.
            if set(SETTING_TITLES) <= set(columns):
                rows = np.arange(grid.height)
                settings, chosen = (grid.series(rows, columns[title]) for title in SETTING_TITLES)
                about = next(iter(chosen[settings == COMPLETED_SHEET]), about)
            if about == sheet or about not in sheet_names:
                yield name, grid


def has_additions(grid: Grid) -> bool:
    """Whether a list has cells that NSOM did not write: beside, among or below its own."""
    columns, is_used = _columns_of(grid), grid.kinds > 0
    settings = [columns.pop(title) for title in SETTING_TITLES if title in columns]
    entries, beside = is_used[:, list(columns.values())], is_used[:, settings]
    is_entry = is_used[:, [columns[title] for title in ("date", "series", "reason")]].all(axis=1)
    is_setting = np.logical_and.accumulate(beside.all(axis=1))
    return bool(entries[is_entry].sum() + beside[is_setting].sum() < is_used.sum())


def comparable(cells: pd.Series) -> np.ndarray:
    """Numbers lose their last digits, as they do when a spreadsheet program saves them."""
    if cells.dtype.kind != "f":
        return cells.to_numpy(object)
    mantissas, exponents = np.frexp(cells.to_numpy(float))
    return np.asarray(np.ldexp(mantissas.round(11), exponents))


def cell_hashes(name: object, values: np.ndarray) -> Hashes:
    """Of `comparable` values; 0 for a blank.

    A row's key is the sum over its reported cells. So the key and the hashes of the row's fills
    add up to the sum over the whole row, by which the row is found wherever it has gone.
    """
    is_blank = pd.isna(values)
    plain = values + 0.0 if values.dtype.kind == "f" else np.where(is_blank, "", values)
    salt = pd.util.hash_array(np.array([str(name)], object))
    hashes: Hashes = pd.util.hash_array(pd.util.hash_array(plain) ^ salt)
    return np.where(is_blank, np.uint64(0), hashes)


def row_hashes(frame: pd.DataFrame) -> Hashes:
    sums = np.zeros(len(frame), np.uint64)
    for name, cells in frame.items():
        sums += cell_hashes(name, comparable(cells))
    return sums


def _tidied(texts: pd.Series[str]) -> pd.Series[str]:
    is_guarded = texts.str.startswith("'")
    return texts.mask(is_guarded, texts[is_guarded].map(tidy).astype("str"))
