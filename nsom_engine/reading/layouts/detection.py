"""Works out how a table is laid out, and so which of its cells form each series."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nsom_engine.reading.cells.addresses import column_letters
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.layouts.dated_rows import dated_readings
from nsom_engine.reading.layouts.headers import Header, header_of, with_group_names
from nsom_engine.reading.layouts.region import Region
from nsom_engine.reading.layouts.table import table_arrangement
from nsom_engine.reading.layouts.weighing import (
    DECISIVE,
    FAR_FETCHED,
    Evidence,
    Reading,
    beats_table,
    best_of,
    weigh_wide,
)
from nsom_engine.reading.layouts.wide import across_arrangement, year_grid
from nsom_engine.reading.options import Layout, ReadOptions
from nsom_engine.support.errors import ReadError
from nsom_engine.support.wording import some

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
    if options.edition > 1 and options.header_rows is None:
        region = with_group_names(region)
    header, layout = header_of(region, options.header_rows is not None), options.layout
    best, evidence = best_of(_readings(region, header, options))
    found = best.build() if best and beats_table(evidence) else None
    if layout and layout is not Layout.TABLE and (not found or found.layout is not layout):
        raise ReadError(f"{name} cannot be read as {layout.label}: that needs {_NEEDS[layout]}.")
    if not found and not layout and options.date_columns:
        letters = some(options.date_columns, lambda column: column_letters(column - 1))
        raise ReadError(f"Column {letters} of {name} does not hold dates in any one format.")
    objection = evidence.objection if evidence.merit > FAR_FETCHED else ""
    return found or table_arrangement(region, header, options, objection if best else None)


def _readings(region: Region, header: Header, options: ReadOptions) -> Iterator[Reading]:
    """All that the options allow, but for the plain table."""
    layout = options.layout
    is_weighed = options.edition > 1 and layout is None

    def wide(found: Arrangement) -> Reading:
        evidence = (
            weigh_wide(found, region.rows, header.names) if is_weighed else Evidence(DECISIVE)
        )
        return Reading(lambda: evidence, lambda: found)

    def across() -> Iterator[Reading]:
        if layout in (None, Layout.ACROSS, Layout.YEAR_BY_MONTH):
            yield from map(wide, filter(None, [across_arrangement(region, options)]))

    if layout in (None, Layout.YEAR_BY_MONTH) and (found := _year_grid(region, options)):
        yield wide(found)
    starts_with_dates = (
        np.mean(region.grid.kinds[region.rows, region.columns[0]] == Kind.DATE) > 0.5
    )
    if layout or not (options.date_columns or starts_with_dates):
        yield from across()
    if layout in (None, Layout.DOWN, Layout.LONG):
        yield from dated_readings(region, header, options)
    if is_weighed and starts_with_dates and not options.date_columns:
        yield from across()  # Codes such as 7570-3 have the shape of dates.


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
