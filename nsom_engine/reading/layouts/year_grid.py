"""A fact sheet's grid: a line for each year and a column for each month or quarter."""

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import ID_NAME, YEAR_NAME
from nsom_engine.reading.layouts.arrangement import ABSENT, NOWHERE, Arrangement
from nsom_engine.reading.layouts.dating import carried_down, month_numbers
from nsom_engine.reading.layouts.headers import Labels, combined, name_at
from nsom_engine.reading.options import Layout
from nsom_engine.support.arrays import Integers
from nsom_engine.support.wording import not_read, quoted

_YEAR = r"^(?:[A-Z]Y ?)?((?:1[6-9]|2[01])\d\d)(?:\.0)?(?:([-/])\d\d(?:\d\d)?)?(?:\D.{0,6})?$"


def year_grid(
    grid: Grid, rows: Integers, names: dict[int, str], name_columns: tuple[int, ...] | None
) -> Arrangement | None:
    months = _month_columns(names)
    others = [column for column in names if months and column not in months]
    found = next(
        filter(
            None,
            (_years_in(grid, rows, c) for c in others if c < min(months) or _is_year(names[c])),
        ),
        None,
    )
    if found is None:
        return None
    year_column, years, spans_two = found
    if next(iter(map(names.get, months))) in ("1", "01") and not _is_year(names[year_column]):
        return None
    has_numbers = (block(grid.kinds, rows, np.array(list(months))) == Kind.NUMBER).any(axis=1)
    if name_columns is None:
        texts = [
            c
            for c in others
            if c < max(min(months), year_column)
            and 2 * np.sum(grid.kinds[rows, c] == Kind.TEXT) > len(rows) / 20
        ]
        ids = [c for c in others if c < min(months) and ID_NAME.search(names[c])]
        name_columns = tuple(c for c in texts or ids if c != year_column)
    given = years > 0
    is_blank = grid.kinds[rows, year_column] == Kind.EMPTY
    if name_columns:
        years = np.where(is_blank & has_numbers, years[carried_down(given)], years)
    notes = []
    if (left_out := rows[(years == 0) & has_numbers]).size:
        notes.append(not_read("Line", left_out + 1, str, "no year"))
    rows, years = rows[years > 0], years[years > 0]
    keys = [Labels(grid, rows, column) for column in name_columns]
    groups = combined(keys, len(rows))
    firsts = np.unique(groups, return_index=True)[1]

    turns: Integers = pd.Series(years).groupby([years, groups]).cumcount().to_numpy().astype(int)
    if turns.any() and not keys:
        # Unnamed lines of the same year are other series, such as a fund and its benchmark.
        groups, firsts, turns = turns, np.unique(turns, return_index=True)[1], turns * 0
    slot_of, slots = pd.factorize(years * len(rows) + turns, sort=True)
    lines = np.full((len(slots), len(firsts)), ABSENT)
    lines[slots % len(rows) > 0] = NOWHERE
    lines[slot_of, groups] = rows

    offsets = _months_from_january(list(months.values()), spans_two)
    if offsets.min() < 0:
        notes.append("The year does not start in January. Each line is taken to end in its year.")
    ordinals = ((slots // len(rows) - 1970)[:, None] * 12 + offsets).ravel()
    order = np.argsort(ordinals, kind="stable")
    if summaries := [
        names[c] for c in others if c not in (year_column, *name_columns) and names[c]
    ]:
        notes.append(not_read("Column", summaries, quoted, "not a period"))
    return Arrangement(
        Layout.YEAR_BY_MONTH,
        grid,
        np.repeat(lines, len(months), axis=0)[order],
        np.tile(list(months), len(slots))[order, None],
        [name_at(keys, first) or "Value" for first in firsts],
        _month_ends(ordinals[order]),
        date_columns=(year_column,),
        date_pattern="%Y",
        line_dates=_month_ends((years - 1970) * 12 + offsets.max()),
        date_lines=rows,
        groups=np.arange(len(firsts)),
        group_columns=name_columns,
        group_lines=np.array([key.lines[firsts] for key in keys], np.intp).T,
        notes=tuple(notes),
    )


def _is_year(name: str) -> bool:
    return not name or bool(YEAR_NAME.fullmatch(name))


def _month_columns(names: dict[int, str]) -> dict[int, int]:
    """The month that each column stands for. Quarters count only where there are no months."""
    named = dict(zip(names, month_numbers(list(names.values())), strict=True))
    quarters = {c: m for c, m in named.items() if m and names[c][0] in "QqTt"}
    months = {c: m for c, m in named.items() if m and c not in quarters}
    # A young fund's only year may lack some months.
    is_run = len(months) >= 3 and set(np.diff(list(months.values())) % 12) == {1}
    for found, needed in ((months, len(months) if is_run else 12), (quarters, 4)):
        if len(found) == len(set(found.values())) == needed:
            return found
    return {}


def _years_in(grid: Grid, rows: Integers, column: int) -> tuple[int, Integers, bool] | None:
    """The column, its years with 0 for other cells, and whether they are written like 2019/20."""
    texts = grid.series(rows, column)
    parts = texts.str.extract(_YEAR)
    years: Integers = parts[0].fillna("0").to_numpy().astype(np.intp)
    if not years.any() or 2 * np.count_nonzero(years) < (texts != "").sum():
        return None
    return column, years, bool(parts[1].isin(["-", "/"]).any())


def _months_from_january(months: list[int], starts_in_year: bool) -> Integers:
    offsets: Integers = np.array(months) - 1
    steps = np.diff(offsets)
    if np.count_nonzero(steps < 0) == 1:
        offsets[np.argmax(steps < 0) + 1 :] += 12
        return offsets if starts_in_year else offsets - 12
    return offsets


def _month_ends(ordinals: Integers) -> pd.DatetimeIndex:
    ends = (ordinals + 1).astype("datetime64[M]") - np.timedelta64(1, "D")
    return pd.DatetimeIndex(ends.astype("datetime64[us]"))
