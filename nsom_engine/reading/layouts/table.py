"""A table without a time axis: which of its rows are records, and what its dates are."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from nsom_engine.data.dates import AmbiguousDates, parse_dates
from nsom_engine.data.time_axis import is_in_order
from nsom_engine.reading.cells.addresses import column_letters
from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import DATE_NAME, SUMMARY, UNIT
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.layouts.headers import Header, are_units, is_counter, unread_heading
from nsom_engine.reading.layouts.region import Region
from nsom_engine.reading.layouts.sections import count
from nsom_engine.reading.options import Layout, ReadOptions
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.wording import not_read, quoted

_ROWS_SAMPLED, _COLUMNS_SAMPLED, _MOST_SECTIONS = 200, 20, 2000
_PARTS_OF_YEAR = {2, 4, *range(12, 367)}
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def table_arrangement(
    region: Region, header: Header, options: ReadOptions, objection: str | None
) -> Arrangement:
    """`objection` may say why a reading with dates was passed over; None if there was none."""
    grid, first = region.grid, int(region.columns[0])
    # With no dates to say otherwise, a labelled row of words may be data, and so is kept.
    labelled = [
        row
        for row in region.heading
        if row > header.rows[-1] and not UNIT.fullmatch(grid.text(row, first))
        if not are_units(grid.texts(row, region.columns[1:]))
    ]
    if labelled and region.rows[0] <= region.heading[-1] + 1:
        rows = np.append(np.arange(labelled[0], region.heading[-1] + 1), region.rows)
        region = replace(region, rows=rows, heading=[r for r in region.heading if r < labelled[0]])
    notes, rows = unread_heading(region, header), region.rows
    names = {c: name or f"Column {column_letters(c)}" for c, name in header.names.items()}
    if options.edition > 1:
        rows = _records(region, notes)
    dated, doubts = _dates_among(grid, rows[:_ROWS_SAMPLED], names)
    dated = dated if options.edition > 1 else []
    if options.layout is None:
        notes += doubts if objection is None else filter(None, [objection])
    return Arrangement(
        Layout.TABLE,
        grid,
        rows[:, None],
        region.columns[None],
        list(names.values()),
        resolved={
            "header_rows": tuple(row + 1 for row in header.rows),
            "first_row": int(region.rows[0]) + 1,
        },
        has_row_numbers=bool(header.rows) and is_counter(region, header, first),
        attribute_dates=tuple(np.searchsorted(region.columns, dated).tolist()),
        notes=tuple(notes),
    )


def _records(region: Region, notes: list[str]) -> Integers:
    """The rows, without the headings of sections and the totals that close them."""
    grid, rows = region.grid, region.rows
    kinds = block(grid.kinds, rows, region.columns)
    if kinds.shape[1] < 3:
        return rows
    follows_break = np.append(False, np.diff(rows) > 1)
    is_heading = _headings(region, kinds, follows_break)
    is_summary = np.zeros(len(rows), bool)
    starts = np.flatnonzero(is_heading | follows_break)
    if 0 < len(starts) <= _MOST_SECTIONS:
        for start, stop in zip([0, *starts], [*starts, len(rows)], strict=True):
            is_summary[stop - 1] |= stop - start > 2 and _closes(region, rows[start:stop])

    def describe(row: int) -> str:
        label = next(filter(None, grid.texts(row, region.columns[:_COLUMNS_SAMPLED])), "")
        return f"{row + 1} ({quoted(label)})"

    for found, reason in ((is_heading, "a section’s heading"), (is_summary, "a section’s total")):
        if found.any():
            notes.append(not_read("Row", rows[found].tolist(), describe, reason))
    return rows[~is_heading & ~is_summary]


def _headings(region: Region, kinds: np.ndarray, follows_break: Mask) -> Mask:
    """A row with a label and nothing else may also be a record of which nothing is known."""
    given = kinds != Kind.EMPTY.value
    is_lone = (count(given, 1) == 1) & (kinds[:, :2] == Kind.TEXT).any(axis=1)
    if not is_lone.any() or 2 * is_lone.sum() > len(is_lone):
        return np.zeros(len(is_lone), bool)
    at = int(np.argmax(given[np.argmax(is_lone)]))
    lone = np.flatnonzero(is_lone[:-1] & given[:-1, at] & ~is_lone[1:])
    records = np.flatnonzero(~is_lone)[:: max(1, len(is_lone) // 5000)]
    labels = region.grid.series(region.rows[lone], int(region.columns[at]))
    usual = region.grid.series(region.rows[records], int(region.columns[at]))
    by_chance = len(is_lone) * np.prod(1 - np.delete(given[records], at, axis=1).mean(axis=0))
    is_marked = follows_break[lone] | labels.str.endswith(":").to_numpy(bool)
    is_marked |= np.mean(kinds[records, at] == Kind.TEXT) < 0.1
    if by_chance < 0.2 * len(lone):
        # Unlike the column's other texts, which repeat or are numbered; or sections from the top.
        is_category = 3 * usual.nunique() <= len(usual)
        is_numbered = usual.str.contains(r"\d").mean() > 0.9
        has_digit = labels.str.contains(r"\d").to_numpy(bool)
        is_marked |= is_category & ~labels.isin(usual).to_numpy() & (len(lone) > 1)
        is_marked |= is_numbered & ~has_digit
        is_marked |= (lone[0] == 0 and len(lone) > 1) & ~(is_numbered & has_digit)
    is_heading = np.zeros(len(is_lone), bool)
    is_heading[lone[is_marked]] = True
    return is_heading


def _closes(region: Region, rows: Integers) -> bool:
    """Whether a section's last row has no name of its own, and holds the sums or means above it."""
    grid, columns = region.grid, region.columns[:_COLUMNS_SAMPLED]
    kinds = grid.kinds[rows[-1], columns]
    labels = grid.texts(rows[-1], columns[kinds == Kind.TEXT])
    is_named = any(
        SUMMARY.fullmatch(text.rstrip(": ")) or "total" in text.lower() for text in labels
    )
    if not is_named and (len(labels) or not (grid.kinds[rows[-2], columns] == Kind.TEXT).any()):
        return False
    numbers = block(grid.numbers, rows, columns[kinds == Kind.NUMBER])
    sums, sizes = np.nansum(numbers[:-1], axis=0), np.isfinite(numbers[:-1]).sum(axis=0)
    # A gap keeps its own column from adding up.
    fits = np.isclose(sums, numbers[-1], rtol=1e-4)
    fits |= is_named & np.isclose(sums / np.maximum(sizes, 1), numbers[-1], rtol=5e-3)
    return bool(fits.size and np.mean(fits & (sizes > 1) & (sums != 0)) >= 0.5)


def _dates_among(grid: Grid, rows: Integers, names: dict[int, str]) -> tuple[list[int], list[str]]:
    """The columns of dates, and a note on whatever looks like time and cannot be read."""
    columns = np.array(list(names))
    kinds = block(grid.kinds, rows, columns)
    filled = count(kinds > Kind.MARKER.value, 0)
    spelled, worded = (2 * count(kinds >= k.value, 0) > filled for k in (Kind.DATE, Kind.TEXT))
    dated, doubts = [], []
    for at in np.flatnonzero(spelled | ((columns == columns[0]) & (filled > 0)))[:_COLUMNS_SAMPLED]:
        column = int(columns[at])
        title, texts = names[column], grid.series(rows[kinds[:, at] > Kind.MARKER], column)
        is_named = at == 0 and bool(DATE_NAME.fullmatch(title))
        if spelled[at] and not worded[at] and _are_dates(texts):
            dated.append(column)
        elif (is_named and (spelled[at] or title.lower().startswith("dat"))) or (
            spelled[at] and _look_like_dates(texts)
        ):
            doubts.append(
                f"Read without dates: {quoted(title)} holds text like {quoted(texts.iloc[0])}. "
                "If these are dates, write them like 2024-01-31."
            )
    if len(periods := _period_headings(list(names.values()))) > 2:
        doubts.append(
            f"Read without dates, though the headings from {quoted(periods[0])} to "
            f"{quoted(periods[-1])} look like periods. If they are, write them like 2024-01-31."
        )
    return dated, doubts


def _are_dates(texts: "pd.Series[str]") -> bool:
    try:
        parsed = parse_dates(texts)
    except AmbiguousDates:
        return True
    return parsed is not None and bool(np.mean(parsed.dates.notna()) > 0.8)


def _look_like_dates(texts: "pd.Series[str]") -> bool:
    """Whatever stands between them, the numbers count like a calendar's, in order."""
    found = [re.findall(r"\d{1,8}", text)[:3] for text in texts.unique() if len(text) < 40]
    size = max(map(len, found), default=0)
    found = [numbers for numbers in found if len(numbers) == size]
    if size < 2 or len(found) < max(4, 0.7 * texts.nunique()):
        return False
    parts = np.array([list(map(int, numbers)) for numbers in found])
    for year, *rest in (parts.T, parts.T[::-1]):
        if size == 3:
            month, day = sorted(rest, key=np.max)
            fits = month.min() >= 1 and month.max() <= 12 and day.min() >= 1 and 12 < day.max() < 33
            count_up = year * 400 + month * 32 + day
        else:
            fits = year.min() > 1300 and year.max() < 2600 and rest[0].max() in _PARTS_OF_YEAR
            count_up = year * 400 + rest[0]
        if fits and is_in_order(count_up):
            return True
    return False


def _period_headings(names: list[str]) -> list[str]:
    """Those that differ only in their numbers, if they have a year or count like dates."""
    texts = pd.Series(names[:1000], dtype="str")
    forms = texts.str.replace(r"\d+", "9", regex=True)
    alike = texts[forms == forms.mode().iloc[0]]
    has_years = all(map(_YEAR.search, alike)) and alike.is_unique
    is_most = 2 * len(alike) > len(texts)
    return alike.tolist() if is_most and (has_years or _look_like_dates(alike)) else []
