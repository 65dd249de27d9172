"""Series' names, from one or several header rows or from the columns that tell rows apart."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.grid import Grid, Texts
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import DATE_NAME, UNIT, slips_in, tidy_name
from nsom_engine.reading.layouts.date_columns import carried_down
from nsom_engine.reading.layouts.region import Region
from nsom_engine.support.arrays import Integers
from nsom_engine.support.wording import not_read, row_number

_MOST_ROWS_ABOVE = 3
_MOST_LEVELS = 3
_LONGEST_GROUP_NAME = 4
"""In words."""


@dataclass(frozen=True, eq=False)
class Header:
    rows: list[int]
    """The rows that the names come from."""
    names: dict[int, str]
    """By the grid's column. They may be blank or repeated."""


def header_of(region: Region, use_all: bool, key_columns: Iterable[int] = ()) -> Header:
    """`key_columns` hold dates or series' names, and do not count in choosing the rows."""
    columns = region.columns.tolist()
    if not region.heading:
        return Header([], dict.fromkeys(columns, ""))
    cells = heading_cells(region)
    is_key = np.isin(region.columns, list(key_columns))
    chosen = list(range(len(cells))) if use_all else _naming_rows(cells, is_key)
    joined = spread(region, cells, chosen)
    joined[:, is_key] = cells[chosen][:, is_key]
    names = [" ".join(dict.fromkeys(filter(None, parts))) for parts in joined.T]
    return Header([region.heading[at] for at in chosen], dict(zip(columns, names, strict=True)))


def with_group_names(region: Region) -> Region:
    """Where the header repeats itself, the row above that names each repeat joins the heading."""

    def are_distinct(heading: list[int]) -> bool:
        names = list(filter(None, header_of(replace(region, heading=heading), True).names.values()))
        return len(set(names)) == len(names)

    if not region.heading or not region.heading[0] or are_distinct(region.heading):
        return region
    top = region.heading[0]
    for row in range(max(0, top - _MOST_ROWS_ABOVE), top):
        is_worded = np.count_nonzero(region.grid.kinds[row, region.columns] == Kind.TEXT) > 1
        if is_worded and are_distinct([row, *region.heading]):
            return replace(region, heading=[row, *region.heading])
    return region


def unread_heading(region: Region, header: Header) -> list[str]:
    below = [row for row in region.heading if header.rows and row > header.rows[-1]]
    return [not_read("Row", below, row_number, "a description of the columns")] if below else []


def is_counter(region: Region, header: Header, column: int) -> bool:
    """Row numbers, as pandas and R leave in front of a table."""
    name, numbers = header.names[column], region.grid.numbers[region.rows, column]
    is_unnamed = name.lower() in ("", "#", "no", "no.", "index", "row", "unnamed: 0")
    numbers = numbers[np.isfinite(numbers) & is_unnamed]
    is_count = numbers.size > 1 and not (numbers % 1).any()
    return bool(is_count and len(np.unique(numbers)) == len(numbers))


def heading_cells(region: Region) -> Texts:
    columns = region.columns - region.name_shift
    texts = region.grid.texts(np.array(region.heading)[:, None], np.maximum(columns, 0))
    texts[:, columns < 0] = ""
    return np.array([list(map(tidy_name, row)) for row in texts], object)


def spread(region: Region, cells: Texts, chosen: list[int]) -> Texts:
    """The chosen rows, with each group's name repeated over the columns that it spans."""
    result, is_wrapped = cells[chosen], False
    if region.grid.edition > 1:
        is_wrapped = _is_wrapped(result)
        result[: _title_rows(result, is_wrapped), 0] = ""
    begins = np.append(True, np.diff(region.columns) > 1)
    for level, at in enumerate(chosen):
        row, texts = region.heading[at], result[level]
        merged = [
            (left, right)
            for (top, left), (_, right) in region.grid.merged
            if top == row and left < min(right, region.grid.width)  # The grid ends with its values.
        ]
        for left, right in merged:
            within = (region.columns >= left) & (region.columns <= right)
            texts[within] = tidy_name(region.grid.text(row, left))
        if not merged and not is_wrapped and level < len(chosen) - 1:
            has_part = (result[level + 1 :] != "").any(axis=0)
            for column in np.flatnonzero((texts == "") & has_part & ~begins):
                if column > 1 or not DATE_NAME.search(texts[0]):
                    texts[column] = texts[column - 1]
        begins |= np.append(True, texts[1:] != texts[:-1])
    return result


def _is_wrapped(cells: Texts) -> bool:
    """Whether each column's own name is broken over many rows, so that none spans others."""
    if len(cells) <= _MOST_LEVELS:
        return False
    names = [name for parts in cells.T if (name := " ".join(filter(None, parts)))]
    return len(set(names)) == len(names)


def _title_rows(cells: Texts, is_wrapped: bool) -> int:
    """How many of the first column's cells are the sheet's title, set beside a tall header."""
    first = cells[:, 0]
    if is_wrapped and first[-1] and not all(first):
        return int(np.flatnonzero(first == "")[-1])
    # Over one of several columns of dates stands the name of a series.
    has_one_date = DATE_NAME.search(first[-1]) and first[-1] not in cells[-1, 1:]
    is_long = [len(text.split()) > _LONGEST_GROUP_NAME for text in first[:-1]]
    return len(first) - 1 if has_one_date and any(is_long) else 0


def _naming_rows(cells: Texts, is_key: np.ndarray) -> list[int]:
    if len(cells) == 1:
        return [0]
    series = cells[:, ~is_key & (cells != "").any(axis=0)]
    levels = [at for at, row in enumerate(series) if any(row)]
    lettered = [at for at in levels if not are_units(series[at])]
    unique = [at for at in lettered if all(series[at]) and len(set(series[at])) == len(series[at])]
    if unique:
        beside_date = [at for at in unique if any(map(DATE_NAME.search, cells[at, is_key]))]
        return beside_date[-1:] or unique
    # Units are no part of a name, unless nothing else tells the columns apart.
    if lettered and len(set(map(tuple, series[lettered].T))) == len(set(map(tuple, series.T))):
        return lettered
    return levels or [len(cells) - 1]


def are_units(texts: Texts) -> bool:
    given = [text for text in texts if text]
    units = [text for text in given if UNIT.fullmatch(text)]
    # One letter may be a unit or a name; a row of names has others that are not units.
    return len(units) > 0.7 * len(given) and (len(given) > 1 or not given[0].isalpha())


class Labels:
    """A column's texts as numbers. A blank continues the label above, as merged cells do."""

    def __init__(self, grid: Grid, rows: Integers, column: int) -> None:
        self.column = column
        self.given = grid.kinds[:, column][rows] != Kind.EMPTY.value
        # An odd blank among labels that are otherwise all written out is not the one above.
        is_carried = self.given.mean() < (1 if grid.merged else 0.8)
        spelled = carried_down(self.given) if is_carried else slice(None)
        self.lines = rows[spelled]
        raw, texts = pd.factorize(grid.series(rows, column))
        names = pd.Series([tidy_name(text) for text in texts.tolist()], dtype=object)
        counts = pd.Series(np.bincount(raw)).groupby(names).sum()
        self.slips = slips_in(dict(zip(counts.index, counts.tolist(), strict=True)))
        tidied, self.texts = pd.factorize(names.replace(self.slips).to_numpy())
        self.codes = tidied[raw[spelled]]


def combined(labels: list[Labels], count: int) -> Integers:
    """A number for each combination of labels, in order of first appearance."""
    if len(labels) == 1 and labels[0].given.all():
        return np.asarray(labels[0].codes, np.intp)
    codes = np.zeros(count, np.intp)
    for label in labels:
        codes = pd.factorize(codes * len(label.texts) + label.codes)[0]
    return codes


def name_at(labels: list[Labels], position: int) -> str:
    return " ".join(filter(None, (label.texts[label.codes[position]] for label in labels)))
