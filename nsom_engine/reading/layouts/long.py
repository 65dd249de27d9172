"""The long layout: one line for each date and series."""

from itertools import combinations

import numpy as np
import pandas as pd

from nsom_engine.reading import limits
from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import ID_NAME, SERIES_NAME, slips_note
from nsom_engine.reading.layouts.arrangement import ABSENT, NOWHERE, Arrangement
from nsom_engine.reading.layouts.date_columns import Dating
from nsom_engine.reading.layouts.headers import Labels, combined, name_at
from nsom_engine.reading.layouts.sections import count
from nsom_engine.reading.options import Layout
from nsom_engine.support.arrays import Integers
from nsom_engine.support.wording import not_read, quoted

_LEAST_REPEATED = 0.1
_MOST_UNEXPLAINED = 0.2
_LEAST_DENSITY = 0.03
_MOST_CANDIDATES = 6
MATCHED_BY_MONTH = "The series report on different days of the month, and are matched by month."


def number_columns(grid: Grid, rows: Integers, columns: list[int]) -> list[int]:
    kinds = block(grid.kinds, rows, np.array(columns, np.intp))
    numbers, words = count(kinds == Kind.NUMBER.value, 0), count(kinds >= Kind.DATE.value, 0)
    return [c for c, n, w in zip(columns, numbers, words, strict=True) if n and n >= w]


def find_keys(
    grid: Grid, rows: Integers, dates: pd.DatetimeIndex, names: dict[int, str], insist: bool
) -> list[Labels]:
    """The columns that tell apart the lines of one date; none if the table is not long."""
    if not insist and dates.is_monotonic_increasing and dates.is_unique and len(names) != 2:
        return []
    periods, distinct = pd.factorize(dates)
    repeats = len(rows) - len(distinct)
    is_named = any(SERIES_NAME.search(name) for name in names.values())
    if not insist and repeats < _LEAST_REPEATED * len(rows) and not (is_named and len(names) == 2):
        return []
    numeric = number_columns(grid, rows, list(names))
    ids = [c for c in numeric if _may_be_id(grid.numbers[rows, c], names[c], c == numeric[-1])]
    worded = [c for c in names if c not in numeric and (grid.kinds[rows, c] == Kind.TEXT).any()]
    worded.sort(key=lambda column: not SERIES_NAME.search(names[column]))
    candidates = [Labels(grid, rows, column) for column in (worded + ids)[:_MOST_CANDIDATES]]
    best: list[Labels] = []
    fewest = np.inf if insist else _MOST_UNEXPLAINED * repeats + 0.5
    fewest_series = 0
    for size in (1, 2, 3):
        for keys in map(list, combinations(candidates, size)):
            groups = combined(keys, len(rows))
            series = groups.max() + 1
            is_dense = len(rows) >= _LEAST_DENSITY * series * len(distinct)
            has_values = set(numeric) - {key.column for key in keys}
            if has_values and (insist or (1 < series <= 0.7 * len(rows) and is_dense)):
                unexplained = _repeats(groups * len(distinct) + periods)
                # A further column must explain more than a few lines that were sent twice.
                margin = 0.02 * len(rows) if 0 < len(best) < size else 0
                # Of two that do equally well, a ticker may change where an id does not.
                if (unexplained + margin, series) < (fewest, fewest_series):
                    best, fewest, fewest_series = keys, unexplained, series
    return sorted(best, key=lambda key: key.column)


def _repeats(codes: Integers) -> int:
    if codes.max() > len(codes) / _LEAST_DENSITY:
        return len(codes) - len(pd.unique(codes))
    seen = np.zeros(codes.max() + 1, bool)
    seen[codes] = True
    return len(codes) - int(np.count_nonzero(seen))


def _may_be_id(numbers: np.ndarray, name: str, is_last: bool) -> bool:
    if ID_NAME.search(name) or SERIES_NAME.search(name):
        return bool(np.isfinite(numbers).all() and not (numbers % 1).any())
    return (
        not is_last and _may_be_id(numbers, "id", False) and len(set(numbers)) <= len(numbers) / 3
    )


def long_arrangement(
    grid: Grid,
    rows: Integers,
    dating: Dating,
    names: dict[int, str],
    keys: list[Labels],
    all_values: bool = False,
) -> Arrangement:
    groups = combined(keys, len(rows))
    firsts = np.searchsorted(np.maximum.accumulate(groups), np.arange(groups.max() + 1))
    key_columns = [key.column for key in keys]
    others = [column for column in names if column not in key_columns]
    numeric = number_columns(grid, rows, others)
    constant = [c for c in others if _describes_groups(grid, rows, c, firsts[groups], c in numeric)]
    values = [c for c in numeric if c not in constant] or numeric or others[-1:]
    values = others if all_values else values
    constant = [column for column in constant if column not in values]

    notes = [slips_note(key.slips) for key in keys if key.slips]
    dates = aligned(dating.dates, groups)
    if not dates.equals(dating.dates):
        notes.append(MATCHED_BY_MONTH)
    if unread := [column for column in others if column not in values]:
        notes.append(not_read("Column", [names[c] for c in unread], quoted, "not a series"))
    periods, distinct = pd.factorize(dates, sort=True)
    # A series' second line for a date goes in a second row, so that both are kept.
    cells, turn_count = periods * len(firsts) + groups, 1
    frame_rows, slots = periods, np.arange(len(distinct))
    if _repeats(cells):
        turns = pd.Series(periods).groupby(cells).cumcount().to_numpy()
        turn_count = turns.max() + 1
        frame_rows, slots = pd.factorize(periods * turn_count + turns, sort=True)
    limits.require_cells("The table of dates by series", len(slots), len(firsts) * len(values))
    lines = np.full((len(slots), len(firsts)), ABSENT)
    lines[slots % turn_count > 0] = NOWHERE
    lines[frame_rows, groups] = rows

    labels = [name_at(keys, first) or "(no name)" for first in firsts]
    suffixes = [""] if len(values) == 1 else [" " + names[column] for column in values]
    spelled = [key.lines[firsts] for key in keys] + [rows[firsts]] * len(constant)
    return Arrangement(
        Layout.LONG,
        grid,
        np.repeat(lines, len(values), axis=1),
        np.tile(values, len(firsts))[None],
        [label + suffix for label in labels for suffix in suffixes],
        pd.DatetimeIndex(distinct[slots // turn_count]),
        groups=np.repeat(np.arange(len(firsts)), len(values)),
        group_columns=(*key_columns, *constant),
        group_lines=np.column_stack(spelled),
        resolved={"name_columns": tuple(column + 1 for column in key_columns)},
        notes=tuple(notes),
    )


def _describes_groups(
    grid: Grid, rows: Integers, column: int, leaders: Integers, holds_numbers: bool
) -> bool:
    cells = grid.numbers[rows, column] if holds_numbers else Labels(grid, rows, column).codes
    return bool((cells == cells[leaders]).all())


def aligned(dates: pd.DatetimeIndex, groups: Integers) -> pd.DatetimeIndex:
    """One date for each month, if monthly series differ in the day on which they report."""
    stamps, distinct = dates.to_numpy(), dates.unique().to_numpy()
    month_count = len(np.unique(distinct.astype("datetime64[M]")))
    if month_count in (1, len(distinct)) or np.bincount(groups).max() > 2 * month_count:
        return dates
    months = stamps.astype("datetime64[M]").astype(np.intp)
    pairs = pd.DataFrame({"group": groups, "month": months, "date": stamps})
    if pairs.drop_duplicates().duplicated(["group", "month"]).mean() > 0.02:
        return dates
    return pd.DatetimeIndex(pairs.groupby("month")["date"].transform("max")).rename(dates.name)
