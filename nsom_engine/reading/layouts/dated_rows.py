"""The readings of a table whose rows have dates: down the rows, or long."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.addresses import column_letters
from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import DATE_NAME
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.layouts.date_columns import (
    Dating,
    carried_down,
    date_candidates,
    read_dates,
)
from nsom_engine.reading.layouts.headers import (
    Header,
    Labels,
    header_of,
    is_counter,
    unread_heading,
)
from nsom_engine.reading.layouts.long import find_keys, long_arrangement
from nsom_engine.reading.layouts.long_evidence import weigh_long
from nsom_engine.reading.layouts.own_dates import Block, joined_blocks, joined_months
from nsom_engine.reading.layouts.region import Region
from nsom_engine.reading.layouts.sections import count
from nsom_engine.reading.layouts.weighing import Evidence, Reading, by_repeats, weigh_down
from nsom_engine.reading.options import Ambiguous, Layout, ReadOptions
from nsom_engine.support.arrays import Integers
from nsom_engine.support.wording import not_read, quoted

_MOST_DATE_COLUMNS = 8


def dated_readings(region: Region, header: Header, options: ReadOptions) -> Iterator[Reading]:
    grid, rows = region.grid, region.rows
    candidates = date_candidates(grid, rows, header.names)
    if options.date_columns is not None:
        candidates = iter(filter(None, [tuple(column - 1 for column in options.date_columns)]))
    elif options.edition > 1:
        candidates = islice(chain(_unnamed_parts(region), candidates), _MOST_DATE_COLUMNS)
    for columns in candidates:
        is_chosen = options.layout is not None or options.date_columns is not None
        leads = is_chosen or _leads(region, header, columns)
        read = partial(read_dates, grid, rows, columns, header.names)
        try:
            dating = read(_day_first(options, header.names[columns[0]]))
        except Ambiguous:
            # The question is worth asking only if one of the answers makes a panel.
            answers = filter(None, map(read, (True, False)))
            if any(
                r.weigh().merit > 0 for d in answers for r in _panels(region, d, options, leads)
            ):
                raise
            continue
        if dating:
            yield from _panels(region, dating, options, leads)


def _unnamed_parts(region: Region) -> list[tuple[int, ...]]:
    """Without a header, the first columns may still count through years, months and days."""
    if region.heading or len(region.columns) < 3 or len(region.rows) < 6:
        return []
    parts = block(region.grid.numbers, region.rows[:1000], region.columns[:3])
    fits = ((parts >= (1700, 1, 1)) & (parts <= (2200, 12, 31)) & (parts % 1 == 0)).all(axis=0)
    for size in (2, 3):
        if fits[:size].all() and (np.diff(parts[:, :size] @ (400, 32, 1)[:size]) > 0).all():
            return [tuple(region.columns[:size].tolist())]
    return []


def _leads(region: Region, header: Header, columns: tuple[int, ...]) -> bool:
    first = int(region.columns[0])
    return min(columns) == first or (
        min(columns) == first + 1 and is_counter(region, header, first)
    )


def _day_first(options: ReadOptions, title: str) -> bool | None:
    if options.day_first is not None:
        return options.day_first
    letters = "".join(filter(str.isalpha, title.lower()))
    if "ddmmyy" in letters or "mmddyy" in letters:
        return "ddmmyy" in letters
    return None


def _panels(region: Region, dating: Dating, options: ReadOptions, leads: bool) -> Iterator[Reading]:
    grid = region.grid
    header = header_of(region, options.header_rows is not None, dating.columns)
    names = {
        column: name or f"Column {column_letters(column)}"
        for column, name in header.names.items()
        if column not in dating.columns
        and not (column == region.columns[0] and is_counter(region, header, column))
    }
    if not names:
        return
    has_numbers = (block(grid.kinds, region.rows, np.array(list(names))) == Kind.NUMBER).any(axis=1)
    is_chosen = options.layout or options.date_columns or options.name_columns
    is_weighed = options.edition > 1 and not is_chosen

    def weigh(dates: pd.DatetimeIndex, keys: list[Labels]) -> Evidence:
        dated = np.asarray(dates.notna())
        rows, title = region.rows[dated], header.names[dating.columns[0]]
        lost = float(np.mean(~dated[has_numbers])) if has_numbers.any() else 0
        if keys:
            return weigh_long(grid, rows, dates[dated], title, names, keys, lost)
        lost = 0 if _openers(grid, rows, names, header) else lost
        return weigh_down(grid, rows, dates[dated], title, list(names), lost)

    def reading(dates: pd.DatetimeIndex, keys: list[Labels]) -> Reading:
        own = replace(dating, parsed=replace(dating.parsed, dates=dates))
        build = partial(_panel, region, header, own, names, keys, has_numbers, options)
        if is_weighed:
            return Reading(partial(weigh, dates, keys), build)
        found = build()
        assert found.dates is not None
        return Reading(partial(by_repeats, found.dates), lambda: found)

    if options.layout is not Layout.DOWN:
        dates, keys = _long_keys(region, dating, names, has_numbers, options)
        if keys:
            yield reading(dates, keys)
            if not is_weighed or dating.dates.has_duplicates:
                return
    if _dates_a_panel(dating, leads, options):
        yield reading(dating.dates, [])


def _panel(
    region: Region,
    header: Header,
    dating: Dating,
    names: dict[int, str],
    keys: list[Labels],
    has_numbers: np.ndarray,
    options: ReadOptions,
) -> Arrangement:
    grid, dated = region.grid, np.asarray(dating.dates.notna())
    rows, dates = region.rows[dated], dating.dates[dated]
    dating = replace(dating, parsed=replace(dating.parsed, dates=dates))
    if keys:
        found = long_arrangement(grid, rows, dating, names, keys)
    else:
        found = _down(region, header, rows, dating, names, options)
    if not found.takes_new_lines:
        dated = np.isin(region.rows, found.lines)
    notes = unread_heading(region, header)
    if (undated := region.rows[~dated & has_numbers]).size:
        notes.append(_undated_note(grid, undated, dating.columns[0]))
    resolved = {
        "header_rows": tuple(row + 1 for row in header.rows),
        "first_row": int(region.rows[np.argmax(dated | has_numbers)]) + 1,
        "last_row": int(region.rows[dated][-1]) + 1,
        "date_columns": tuple(column + 1 for column in dating.columns),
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
    dates = dating.dates.dropna()
    if options.layout or options.date_columns or (leads and dating.parsed.pattern != "%Y"):
        return True
    is_sorted = dates.is_monotonic_increasing or dates.is_monotonic_decreasing
    return dates.nunique() >= 0.9 * len(dates) and (leads or (is_sorted and len(dates) > 2))


def _openers(grid: Grid, rows: Integers, names: dict[int, str], header: Header) -> list[int]:
    """The further columns of dates, each of which stands before the series that it dates."""
    kinds = block(grid.kinds, rows[:: max(1, len(rows) // 1000)], np.array(list(names)))
    dates, numbers = (count(kinds == kind.value, 0) for kind in (Kind.DATE, Kind.NUMBER))
    return [
        column
        for at, column in enumerate(names)
        if dates[at] > numbers[at] and numbers[:at].any() and numbers[at + 1 :].any()
        if not (title := header.names[column]) or DATE_NAME.search(title) or column - 1 not in names
    ]


def _down(
    region: Region,
    header: Header,
    rows: Integers,
    dating: Dating,
    names: dict[int, str],
    options: ReadOptions,
) -> Arrangement:
    grid, openers = region.grid, _openers(region.grid, rows, names, header)
    columns = sorted(set(names) - set(openers))
    compared = region.rows if options.edition > 1 else rows
    shared = grid.series(compared, dating.columns[0]) if openers else None
    own = [c for c in openers if (((t := grid.series(compared, c)) != shared) & (t != "")).any()]
    titles = [names[column] for column in columns]
    found = Arrangement(Layout.DOWN, grid, rows[:, None], np.array([columns]), titles, dating.dates)
    if not own:
        return joined_months(found) if options.edition > 1 else found
    if options.edition > 1:
        first, *parts = np.split(columns, np.searchsorted(columns, openers))
        blocks: list[Block] = [(rows, dating.dates, first.tolist())]
        day_first = dating.parsed.day_first if options.day_first is None else options.day_first
        for opener, part in zip(openers, parts, strict=True):
            if not (other := read_dates(grid, region.rows, (opener,), header.names, day_first)):
                break
            dated = np.asarray(other.dates.notna())
            blocks.append((region.rows[dated], other.dates[dated], part.tolist()))
        else:
            # A date of payment beside a date of trade opens no block: blocks are alike.
            if len({len(part) for _, _, part in blocks}) == 1 or all(
                c - 1 not in names for c in own
            ):
                return joined_blocks(found, blocks, names)
            return replace(found, columns=np.array([list(names)]), names=list(names.values()))
    kept = [column for column in columns if column < own[0]]
    note = (
        f"The columns from {column_letters(own[0])} on are not read: they have dates of "
        "their own. Give every series the same column of dates to fill them together."
    )
    return replace(
        found,
        columns=np.array([kept]),
        names=titles[: len(kept)],
        resolved={"last_column": max(kept[-1], *dating.columns) + 1},
        notes=(note,),
    )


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
