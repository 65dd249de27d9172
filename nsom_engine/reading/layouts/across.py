"""The layout with a row for each series and the dates in the header."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import SERIES_NAME
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.layouts.dating import Dating, carried_down, month_numbers, read_dates
from nsom_engine.reading.layouts.headers import Labels, combined, heading_cells, name_at
from nsom_engine.reading.layouts.long import long_arrangement, number_columns
from nsom_engine.reading.layouts.region import Region
from nsom_engine.reading.layouts.sections import are_periods
from nsom_engine.reading.layouts.year_grid import year_grid
from nsom_engine.reading.options import Layout, ReadOptions
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.wording import not_read, quoted


def across_arrangement(region: Region, options: ReadOptions) -> Arrangement | None:
    found = _header_dates(region, options) if region.heading else None
    if found is None:
        return None
    periods, dating = found
    fields = None
    if grouped := _with_fields(region, periods, dating):
        periods, dating, fields = grouped
    grid, rows = region.grid, region.rows
    cells = heading_cells(region)
    titles = [next(filter(None, texts[::-1]), "") for texts in cells.T]
    others = {
        c: t for c, t in zip(region.columns.tolist(), titles, strict=True) if c not in periods
    }
    if len(numeric := number_columns(grid, rows, list(others))) > max(len(periods), 6):
        return None
    header_rows = (*dating.columns, fields.column) if fields else dating.columns
    resolved = {"header_rows": tuple(sorted(row + 1 for row in header_rows))}
    if dating.parsed.pattern == "%Y" and others and options.layout is not Layout.ACROSS:
        first = next(iter(others))
        months = dict(zip(rows.tolist(), grid.texts(rows, first), strict=True))
        if turned := year_grid(grid.transpose(), periods, {dating.columns[0]: ""} | months, ()):
            return replace(turned, resolved=resolved)

    if options.name_columns is None:
        keys = _name_keys(grid, rows, others, numeric)
    else:
        keys = [Labels(grid, rows, column - 1) for column in options.name_columns]
    names = [name_at(keys, at) if any(k.given[at] for k in keys) else "" for at in range(len(rows))]
    is_series = ~_section_titles(grid, rows, periods, list(others), names)
    if not is_series.any():
        return None
    notes = []
    if unread := [title for c, title in others.items() if c in numeric and c > periods[0]]:
        notes.append(not_read("Column", unread, quoted, "not a date"))
    series = {int(rows[at]): names[at] or f"Row {rows[at] + 1}" for at in np.flatnonzero(is_series)}
    if fields:
        # Turned on its side, this is a long table with a column of values for each fund.
        across = long_arrangement(
            grid.transpose(), periods, dating, series, [fields], all_values=True
        )
    else:
        lines, columns = periods[:, None], np.array([list(series)])
        across = Arrangement(
            Layout.ACROSS, grid.transpose(), lines, columns, list(series.values()), dating.dates
        )
    named_by = tuple(key.column + 1 for key in keys)
    return replace(
        across,
        layout=Layout.ACROSS,
        date_columns=dating.columns,
        date_pattern=dating.parsed.pattern,
        line_dates=dating.dates,
        date_lines=periods,
        resolved={**resolved, "name_columns": named_by, "day_first": dating.parsed.day_first},
        notes=(*notes, *dating.parsed.notes),
    )


def _header_dates(region: Region, options: ReadOptions) -> tuple[Integers, Dating] | None:
    turned, columns = region.grid.transpose(), region.columns
    for row in reversed(region.heading):
        kinds, numbers = turned.kinds[columns, row], turned.numbers[columns, row]
        is_period, date_rows = kinds == Kind.DATE, (row,)
        named_months = np.array(month_numbers(list(turned.texts(columns, row)))) > 0
        if named_months.sum() > 1 and row and turned.kinds[columns, row - 1].any():
            is_period = named_months
            date_rows = (row - 1, row)  # type: ignore[assignment]
        elif is_period.sum() < 2 and are_periods(numbers[kinds == Kind.NUMBER]):
            is_period = kinds == Kind.NUMBER
        elif is_period.sum() < 2 and (worded := _worded_dates(turned, columns, row)).any():
            is_period = worded
        elif options.layout is Layout.ACROSS:
            is_period |= kinds == Kind.NUMBER
        if is_period.sum() < (1 if options.layout is Layout.ACROSS else 2):
            continue
        if dating := read_dates(turned, columns[is_period], date_rows, {}, options.day_first):
            dated = np.asarray(dating.dates.notna())
            parsed = replace(dating.parsed, dates=pd.DatetimeIndex(dating.dates[dated]))
            return columns[is_period][dated], replace(dating, parsed=parsed)
    return None


def _worded_dates(turned: Grid, columns: Integers, row: int) -> Mask:
    """Headers such as "Return 2020-01", or the X2020.01.31 that R makes of a date."""
    texts = turned.series(columns, row)
    found: Mask = texts.str.contains(r"(?:19|20)\d\d[-./_Q]\d").to_numpy(bool)
    return found if 2 * found.sum() > len(found) else np.zeros_like(found)


def _with_fields(
    region: Region, periods: Integers, dating: Dating
) -> tuple[Integers, Dating, Labels] | None:
    """Where each date heads several columns, the header row that tells them apart."""
    turned = region.grid.transpose()
    later = region.columns[region.columns >= periods[0]]
    is_blank = turned.kinds[later, dating.columns[-1]] == Kind.EMPTY
    heads = later[carried_down(~is_blank)]
    spanned = later[np.isin(heads, periods)]
    dates = pd.DatetimeIndex(dating.dates[np.searchsorted(periods, heads[np.isin(heads, periods)])])
    if 3 * dates.nunique() > 2 * len(dates):
        return None
    for row in region.heading:
        if row not in dating.columns:
            fields = Labels(turned, spanned, row)
            if not pd.MultiIndex.from_arrays([dates, fields.codes]).has_duplicates:
                return spanned, replace(dating, parsed=replace(dating.parsed, dates=dates)), fields
    return None


def _name_keys(
    grid: Grid, rows: Integers, titles: dict[int, str], numeric: list[int]
) -> list[Labels]:
    """The one column that names every row, or else the fewest that do so together."""
    worded = [c for c in titles if c not in numeric and (grid.kinds[rows, c] == Kind.TEXT).any()]
    worded.sort(key=lambda c: ("name" not in titles[c].lower(), not SERIES_NAME.search(titles[c])))
    labels = [Labels(grid, rows, column) for column in worded or list(titles)[:1]]
    counts = [len(set(label.codes)) for label in labels]
    if not labels:
        return []
    keys = [labels[int(np.argmax(np.array(counts) >= 0.8 * max(counts)))]]
    for label in labels:
        now, then = (combined(k, len(rows)).max() + 1 for k in (keys, [*keys, label]))
        if then - now > 0.2 * len(rows):
            keys.append(label)
    return sorted(keys, key=lambda key: key.column)


def _section_titles(
    grid: Grid, rows: Integers, periods: Integers, others: list[int], names: list[str]
) -> Mask:
    """Rows such as "Equity funds", which have no figures and lack what describes other rows."""
    is_empty = ~block(grid.kinds, rows, periods).any(axis=1)
    described = np.count_nonzero(block(grid.kinds, rows, np.array(others, np.intp)), axis=1)
    is_unnamed = np.array(names) == ""
    return np.asarray(is_empty & (is_unnamed | ((described == 1) & (np.median(described) > 1))))
