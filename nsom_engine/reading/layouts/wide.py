"""Layouts with periods in the header: a row for each series, or for each year."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import ID_NAME, SERIES_NAME, YEAR_NAME
from nsom_engine.reading.layouts.arrangement import ABSENT, NOWHERE, Arrangement
from nsom_engine.reading.layouts.date_columns import Dating, carried_down, month_numbers, read_dates
from nsom_engine.reading.layouts.headers import Labels, combined, heading_cells, name_at
from nsom_engine.reading.layouts.long import long_arrangement, number_columns
from nsom_engine.reading.layouts.region import Region
from nsom_engine.reading.layouts.sections import are_periods
from nsom_engine.reading.options import Layout, ReadOptions
from nsom_engine.support.arrays import Integers, Mask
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
            unread = [others[c] for c in numeric if c != first]
            beside = [not_read("Column", unread, quoted, "not a year")] if unread else []
            return replace(turned, resolved=resolved, notes=(*turned.notes, *beside))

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
