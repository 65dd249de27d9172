"""Column names from one or several header rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nsom_engine.reading.grid import Texts
from nsom_engine.reading.region import Region
from nsom_engine.reading.vocabulary import DATE_NAME, UNIT, tidy_name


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


def heading_cells(region: Region) -> Texts:
    columns = region.columns - region.name_shift
    texts = region.grid.texts(np.array(region.heading)[:, None], np.maximum(columns, 0))
    texts[:, columns < 0] = ""
    return np.array([list(map(tidy_name, row)) for row in texts], object)


def spread(region: Region, cells: Texts, chosen: list[int]) -> Texts:
    """The chosen rows, with each group's name repeated over the columns that it spans."""
    result = cells[chosen]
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
        if not merged and level < len(chosen) - 1:
            has_part = (result[level + 1 :] != "").any(axis=0)
            for column in np.flatnonzero((texts == "") & has_part & ~begins):
                if column > 1 or not DATE_NAME.search(texts[0]):
                    texts[column] = texts[column - 1]
        begins |= np.append(True, texts[1:] != texts[:-1])
    return result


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


def distinct(names: list[str]) -> list[str]:
    """A repeated name gets a number: Fund, Fund (2)."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        unique = name
        while seen[name] > 1 and (unique := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        taken.add(unique)
        result.append(unique)
    return result
