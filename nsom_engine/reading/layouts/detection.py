"""Works out how a table is laid out, and so which of its cells form each series."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.addresses import column_letters
from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import DATE_NAME, UNIT
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.layouts.date_columns import (
    Dating,
    carried_down,
    date_candidates,
    read_dates,
)
from nsom_engine.reading.layouts.headers import Header, Labels, are_units, header_of
from nsom_engine.reading.layouts.long import find_keys, long_arrangement
from nsom_engine.reading.layouts.region import Region
from nsom_engine.reading.layouts.sections import count
from nsom_engine.reading.layouts.wide import across_arrangement, year_grid
from nsom_engine.reading.options import Ambiguous, Layout, ReadOptions
from nsom_engine.support.arrays import Integers
from nsom_engine.support.errors import ReadError
from nsom_engine.support.wording import not_read, quoted, row_number, some

_NEEDS = {
    Layout.DOWN: "a column of dates",
    Layout.ACROSS: "a header row of dates",
    Layout.LONG: "a column of dates and a column that names the series",
    Layout.YEAR_BY_MONTH: "a column of years and a column for each month",
}


def arrange(region: Region, options: ReadOptions, name: str) -> Arrangement:
    for column in (*(options.date_columns or ()), *(options.name_columns or ())):
        if column - 1 not in region.columns:
            raise ReadError(f"Column {column_letters(column - 1)} is not in the table of {name}.")
    header = header_of(region, options.header_rows is not None)
    layout, found = options.layout, None
    if layout in (None, Layout.YEAR_BY_MONTH):
        found = _year_grid(region, options)
    if layout in (None, Layout.ACROSS, Layout.YEAR_BY_MONTH) and not found:
        starts_with_dates = np.mean(region.grid.kinds[region.rows, region.columns[0]] == Kind.DATE)
        if layout or not (options.date_columns or starts_with_dates > 0.5):
            found = across_arrangement(region, options)
    if layout in (None, Layout.DOWN, Layout.LONG) and not found:
        found = _dated_rows(region, header, options)
    if layout and layout is not Layout.TABLE and (not found or found.layout is not layout):
        raise ReadError(f"{name} cannot be read as {layout.label}: that needs {_NEEDS[layout]}.")
    if not found and not layout and options.date_columns:
        letters = some(options.date_columns, lambda column: column_letters(column - 1))
        raise ReadError(f"Column {letters} of {name} does not hold dates in any one format.")
    return found or _table(region, header, layout is None)


def _numbered(rows: list[int] | tuple[int, ...]) -> tuple[int, ...]:
    return tuple(row + 1 for row in rows)


def _year_grid(region: Region, options: ReadOptions) -> Arrangement | None:
    given = options.name_columns and tuple(column - 1 for column in options.name_columns)
    for row in reversed(region.heading):
        names = header_of(replace(region, heading=[row]), True).names
        if found := year_grid(region.grid, region.rows, names, given):
            resolved = {"header_rows": (row + 1,), "name_columns": _numbered(found.group_columns)}
            return replace(found, resolved=resolved)
    return None


def _table(region: Region, header: Header, is_guess: bool) -> Arrangement:
    first, title = next(iter(header.names.items()))
    # With no dates to say otherwise, a labelled row of words may be data, and so is kept.
    labelled = [
        row
        for row in region.heading
        if row > header.rows[-1] and not UNIT.fullmatch(region.grid.text(row, first))
        if not are_units(region.grid.texts(row, region.columns[1:]))
    ]
    if labelled and region.rows[0] <= region.heading[-1] + 1:
        rows = np.append(np.arange(labelled[0], region.heading[-1] + 1), region.rows)
        region = replace(region, rows=rows, heading=[r for r in region.heading if r < labelled[0]])
    notes = _unread_heading(region, header)
    sample = region.grid.text(int(region.rows[0]), first)
    is_worded = region.grid.kinds[region.rows[0], first] == Kind.TEXT
    if is_guess and DATE_NAME.fullmatch(title) and (is_worded or title.lower().startswith("dat")):
        notes.append(f"Read without dates: {quoted(title)} holds text like {quoted(sample)}.")
    return Arrangement(
        Layout.TABLE,
        region.grid,
        region.rows[:, None],
        region.columns[None],
        [name or f"Column {column_letters(column)}" for column, name in header.names.items()],
        resolved={"header_rows": _numbered(header.rows), "first_row": int(region.rows[0]) + 1},
        has_row_numbers=bool(header.rows) and _is_counter(region, header, first),
        notes=tuple(notes),
    )


def _unread_heading(region: Region, header: Header) -> list[str]:
    below = [row for row in region.heading if header.rows and row > header.rows[-1]]
    return [not_read("Row", below, row_number, "a description of the columns")] if below else []


def _dated_rows(region: Region, header: Header, options: ReadOptions) -> Arrangement | None:
    grid, rows = region.grid, region.rows
    if options.date_columns is None:
        candidates = date_candidates(grid, rows, header.names)
    else:
        candidates = iter(filter(None, [tuple(column - 1 for column in options.date_columns)]))
    fallback = None
    for columns in candidates:
        is_chosen = options.layout is not None or options.date_columns is not None
        leads = is_chosen or _leads(region, header, columns)
        read = partial(read_dates, grid, rows, columns, header.names)
        try:
            dating = read(_day_first(options, header.names[columns[0]]))
        except Ambiguous:
            # The question is worth asking only if one of the answers makes a panel.
            if any(d and _panel(region, d, options, leads) for d in map(read, (True, False))):
                raise
            continue
        if dating and (found := _panel(region, dating, options, leads)):
            # A column such as the day of the export dates nothing, if another one does better.
            if found.dates is None or 2 * found.dates.nunique() > len(found.dates):
                return found
            fallback = fallback or found
    return fallback


def _leads(region: Region, header: Header, columns: tuple[int, ...]) -> bool:
    first = int(region.columns[0])
    return min(columns) == first or (
        min(columns) == first + 1 and _is_counter(region, header, first)
    )


def _day_first(options: ReadOptions, title: str) -> bool | None:
    if options.day_first is not None:
        return options.day_first
    letters = "".join(filter(str.isalpha, title.lower()))
    if "ddmmyy" in letters or "mmddyy" in letters:
        return "ddmmyy" in letters
    return None


def _is_counter(region: Region, header: Header, column: int) -> bool:
    """Row numbers, as pandas and R leave in front of a table."""
    name, numbers = header.names[column], region.grid.numbers[region.rows, column]
    is_unnamed = name.lower() in ("", "#", "no", "no.", "index", "row", "unnamed: 0")
    numbers = numbers[np.isfinite(numbers) & is_unnamed]
    is_count = numbers.size > 1 and not (numbers % 1).any()
    return bool(is_count and len(np.unique(numbers)) == len(numbers))


def _panel(region: Region, dating: Dating, options: ReadOptions, leads: bool) -> Arrangement | None:
    grid = region.grid
    header = header_of(region, options.header_rows is not None, dating.columns)
    names = {
        column: name or f"Column {column_letters(column)}"
        for column, name in header.names.items()
        if column not in dating.columns
        and not (column == region.columns[0] and _is_counter(region, header, column))
    }
    if not names:
        return None
    has_numbers = (block(grid.kinds, region.rows, np.array(list(names))) == Kind.NUMBER).any(axis=1)
    dates = dating.dates
    keys: list[Labels] = []
    if options.layout is not Layout.DOWN:
        dates, keys = _long_keys(region, dating, names, has_numbers, options)
    dated = np.asarray(dates.notna())
    rows, dates = region.rows[dated], dates[dated]
    dating = replace(dating, parsed=replace(dating.parsed, dates=dates))
    notes = _unread_heading(region, header)
    resolved: dict[str, object] = {}
    if keys:
        found = long_arrangement(grid, rows, dating, names, keys)
    elif _dates_a_panel(dating, leads, options):
        columns = _sharing_dates(grid, rows, dating, names, header, notes)
        if columns[-1] < max(names):
            resolved["last_column"] = max(columns[-1], *dating.columns) + 1
        titles = [names[column] for column in columns]
        found = Arrangement(Layout.DOWN, grid, rows[:, None], np.array([columns]), titles, dates)
    else:
        return None

    if (undated := region.rows[~dated & has_numbers]).size:
        notes.append(_undated_note(grid, undated, dating.columns[0]))
    resolved |= {
        "header_rows": _numbered(header.rows),
        "first_row": int(region.rows[np.argmax(dated | has_numbers)]) + 1,
        "last_row": int(rows[-1]) + 1,
        "date_columns": _numbered(dating.columns),
        "day_first": dating.parsed.day_first,
    }
    assert found.dates is not None
    return replace(
        found,
        dates=found.dates.rename(_date_title(grid, header, rows, dating.columns)),
        date_columns=dating.columns,
        date_pattern=dating.parsed.pattern,
        line_dates=dates,
        date_lines=rows,
        name_shift=region.name_shift,
        resolved=found.resolved | resolved,
        notes=(*notes, *dating.parsed.notes, *found.notes),
    )


def _long_keys(
    region: Region,
    dating: Dating,
    names: dict[int, str],
    has_numbers: np.ndarray,
    options: ReadOptions,
) -> tuple[pd.DatetimeIndex, list[Labels]]:
    # A pivot table gives each date once, above the lines that share it.
    is_blank = region.grid.kinds[region.rows, dating.columns[-1]] == Kind.EMPTY
    dates = dating.dates
    if np.count_nonzero(is_blank & has_numbers) > 0.3 * len(dates):
        dates = dates[carried_down(~is_blank)]
    dated = np.asarray(dates.notna())
    rows = region.rows[dated]
    if options.name_columns:
        keys = [Labels(region.grid, rows, column - 1) for column in options.name_columns]
    else:
        keys = find_keys(region.grid, rows, dates[dated], names, options.layout is Layout.LONG)
    return dates if keys else dating.dates, keys


def _dates_a_panel(dating: Dating, leads: bool, options: ReadOptions) -> bool:
    """A column of birthdays or of vintage years does not make a table a time series."""
    dates = dating.dates
    if options.layout or options.date_columns or (leads and dating.parsed.pattern != "%Y"):
        return True
    is_sorted = dates.is_monotonic_increasing or dates.is_monotonic_decreasing
    return dates.nunique() >= 0.9 * len(dates) and (leads or (is_sorted and len(dates) > 2))


def _sharing_dates(
    grid: Grid,
    rows: Integers,
    dating: Dating,
    names: dict[int, str],
    header: Header,
    notes: list[str],
) -> list[int]:
    """Terminals export each series beside its own dates, which need not match the first."""
    first, columns = dating.columns[0], list(names)
    kinds = block(grid.kinds, rows[:: max(1, len(rows) // 1000)], np.array(columns))
    dates, numbers = (count(kinds == kind.value, 0) for kind in (Kind.DATE, Kind.NUMBER))
    kept: list[int] = []
    for at, column in enumerate(columns):
        opens_block = dates[at] > numbers[at] and numbers[:at].any() and numbers[at + 1 :].any()
        title = header.names[column]
        if not opens_block or (title and not DATE_NAME.search(title) and column - 1 in names):
            kept.append(column)
            continue
        own, shared = grid.series(rows, column), grid.series(rows, first)
        if ((own != shared) & (own != "")).any():
            notes.append(
                f"The columns from {column_letters(column)} on are not read: they have dates of "
                "their own. Give every series the same column of dates to fill them together."
            )
            break
    return kept


def _undated_note(grid: Grid, rows: Integers, column: int) -> str:
    def describe(row: int) -> str:
        text = grid.text(row, column)
        return f"{row + 1} ({quoted(text) if text else 'blank'})"

    return not_read("Row", rows.tolist(), describe, "no date in the column’s format")


def _date_title(grid: Grid, header: Header, rows: Integers, columns: tuple[int, ...]) -> str | None:
    if len(columns) > 1:
        return "Date"
    above = range(header.rows[0], min(rows[0], header.rows[-1] + 3)) if header.rows else ()
    titles = [title for row in above if DATE_NAME.search(title := grid.text(row, columns[0]))]
    return (titles[-1] if titles and len(above) > 1 else header.names[columns[0]]) or None
