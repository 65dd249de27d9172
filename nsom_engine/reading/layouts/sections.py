"""Counts what a grid's rows hold, and divides them into sections of a heading and numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import DATE_NAME, FOOTNOTE
from nsom_engine.support.arrays import Floats, Integers, Mask

_NARROW = 16


def count(mask: Mask, axis: int) -> Integers:
    # Far faster than sum(), which is slow along a short axis.
    if mask.shape[1] < _NARROW:
        if axis == 0:
            return np.array([np.count_nonzero(column) for column in mask.T], np.intp)
        return sum(mask.T, np.zeros(len(mask), np.uint8)).astype(np.intp)
    counts: Integers = np.einsum("ij->" + "ji"[axis], mask.view(np.uint8), dtype=np.int32)
    return counts


class Profile:
    """Columns outside `left` to `right` count as empty, and so do the rows of `comments`."""

    def __init__(self, grid: Grid, left: int, right: int, comments: Sequence[int] = ()) -> None:
        self.grid = grid
        self.kinds = grid.kinds
        if (left, right) != (0, grid.width) or comments:
            self.kinds = np.zeros_like(grid.kinds)
            self.kinds[:, left:right] = grid.kinds[:, left:right]
            self.kinds[list(comments)] = Kind.EMPTY
        if grid.width < _NARROW:
            self.kinds = np.asfortranarray(self.kinds)
        is_filled, is_number = self.kinds != Kind.EMPTY.value, self.kinds == Kind.NUMBER.value
        is_word = self.kinds >= Kind.DATE.value
        self.filled = count(is_filled, 1)
        self.used_columns = np.flatnonzero(is_filled.any(axis=0))
        numbers = count(is_number, 0)
        self.number_columns = (numbers > 0) & (2 * numbers >= count(is_word, 0))
        self.numbers = count(is_number & self.number_columns, 1)
        self.misfits = count(is_word & self.number_columns, 1)
        """For each row, the words and dates that it has in columns of numbers."""

    @cached_property
    def date_column(self) -> int | None:
        """A column with a date in most rows of numbers. It anchors the search for the table."""
        dates = count(self.kinds == Kind.DATE.value, 0)
        needed = max(2, 0.3 * np.count_nonzero(self.numbers))
        for column in self.used_columns[:1]:
            if np.count_nonzero(self._dated(column)) >= needed:
                return int(column)
        return int(np.argmax(dates >= 0.8 * dates.max())) if dates.max() >= needed else None

    @cached_property
    def dated(self) -> Mask:
        column = self.date_column
        return np.zeros(len(self.kinds), bool) if column is None else self._dated(column)

    def _dated(self, column: int) -> Mask:
        dated: Mask = self.kinds[:, column] == Kind.DATE.value
        if self.number_columns[column]:
            numbers = self.grid.numbers[:, column]
            compact = is_compact_date(numbers)
            if np.count_nonzero(compact) >= 0.7 * np.count_nonzero(~np.isnan(numbers)):
                return dated | compact
        return dated

    def cells(self, row: int) -> list[str]:
        """The row's texts, without the empty ones."""
        return list(self.grid.texts(row, np.flatnonzero(self.kinds[row])))

    def label(self, row: int) -> str:
        """The row's first text."""
        return self.grid.text(row, int(np.argmax(self.kinds[row] != Kind.EMPTY.value)))

    def is_labelled(self, row: int, words: re.Pattern[str]) -> bool:
        return bool(words.fullmatch(self.label(row).rstrip(": ")))


def is_compact_date(numbers: Floats) -> Mask:
    """Like 201901 or 20190131."""
    found: Mask = ((numbers > 17e4) & (numbers < 22e4)) | ((numbers > 17e6) & (numbers < 22e6))
    near = numbers[found]
    months, day = np.divmod(np.where(near < 1e6, near * 100 + 1, near), 100)
    found[found] = (near % 1 == 0) & (abs(months % 100 - 6.5) < 6) & (abs(day - 16) < 16)
    return found


def are_periods(numbers: Floats) -> bool:
    """Whether numbers run through years, months such as 201901, or a spreadsheet's day serials."""
    compact = is_compact_date(numbers)
    if np.count_nonzero(compact) >= max(2, 0.7 * len(numbers)):
        steps = np.diff(numbers[compact])
        return bool((steps > 0).all() or (steps < 0).all())
    if len(numbers) < 2 or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    steps = np.diff(numbers)
    if not ((steps > 0).all() or (steps < 0).all()):
        return False
    steps = abs(steps)
    if numbers.min() >= 1700 and numbers.max() <= 2200:
        return bool(np.median(steps) == 1 or (len(steps) > 1 and np.median(steps) in (2, 5, 10)))
    if len(numbers) < 4 or numbers.min() < 18_000 or numbers.max() > 60_000:
        return False
    on_weekdays = (numbers % 7 > 1).all() and np.median(steps) == 1 and steps.max() > 2
    spans = ((7, 7), (28, 33), (89, 94))
    return on_weekdays or any(np.mean((steps >= a) & (steps <= b)) >= 0.8 for a, b in spans)


def with_units(grid: Grid) -> Grid:
    """Count text such as "12 kg" as numbers, in the columns where most cells have that unit."""
    kinds = grid.kinds
    for unit in {shape.unit for shape in grid.shapes if shape.unit}:
        has_unit = np.array([shape.unit == unit for shape in grid.shapes])[grid.codes]
        found = count(has_unit, 0)
        usual = (found > 1) & (2 * found >= count(grid.kinds > Kind.MARKER.value, 0))
        if usual.any():
            kinds = np.where(has_unit & usual, np.uint8(Kind.NUMBER), kinds)
    return replace(grid, kinds=kinds)


_LONGEST_PREAMBLE = 40
_ROWS_SAMPLED = 200


@dataclass
class Section:
    heading: list[int]
    """Adjoining rows that describe the columns; none if the data has no header."""
    start: int
    """The first row below the heading."""
    stop: int


def sections_of(profile: Profile, header_end: int = 0) -> list[Section]:
    """Rows above `header_end` are known not to be data."""
    data = _data_rows(profile)
    data[:header_end] = False
    rows = np.flatnonzero(data)
    if not rows.size:
        return []
    first_column = profile.used_columns[0]
    in_first = (profile.kinds[:, first_column] >= Kind.DATE) & profile.number_columns[first_column]
    # A lone text in the first column is a title, unless there is no other column.
    heads = (profile.misfits > in_first) | (in_first & (profile.number_columns.sum() == 1))
    heads = ~data & (heads | ((profile.numbers > 0) & (profile.filled > 1)))
    # A header over columns that are still empty has nothing to stand out from.
    is_worded = (profile.kinds[: rows[0]] >= Kind.DATE).sum(axis=1) > 1
    heads[: rows[0]] |= is_worded if heads[: rows[0]].any() else profile.filled[: rows[0]] > 1
    below = np.unique(np.searchsorted(rows, np.flatnonzero(heads[: rows[-1]])))

    sections = [] if 0 in below else [Section([], int(rows[0]), len(data))]
    sparse = np.cumsum(profile.filled < 2)
    for position in below.tolist():
        above = rows[position - 1] if position else -1
        if position > _LONGEST_PREAMBLE and sparse[above] == sparse[rows[position] - 1]:
            continue  # Only a blank row or a title can lead to another table.
        gap = np.arange(above + 1, rows[position])
        heading = _heading_in(profile, gap, heads)
        if sections:
            if not _starts_anew(profile, sections[-1], gap, heading, rows):
                continue
            sections[-1].stop = heading[0]
        sections.append(Section(heading, heading[-1] + 1, len(data)))
    return sections


def _data_rows(profile: Profile) -> Mask:
    if not profile.number_columns.any() and not profile.dated.any():
        data = profile.filled >= max(2, profile.filled.max() / 2)
        data[np.argmax(data)] = False
        return data
    data = profile.dated | (profile.numbers > profile.misfits)
    for row in np.flatnonzero(data & ~profile.dated)[:_LONGEST_PREAMBLE]:
        data[row] = not _is_header_of_numbers(profile, int(row), data)
    return data


def _is_header_of_numbers(profile: Profile, row: int, data: Mask) -> bool:
    """Columns may be named by years, maturities or account numbers."""
    is_number = profile.kinds[row] == Kind.NUMBER
    numbers = profile.grid.numbers[row, is_number]
    later = row + 1 + np.flatnonzero(data[row + 1 : row + _ROWS_SAMPLED])
    if not later.size or 2 * profile.filled[row] < profile.filled[later].max():
        return False
    # The rows above, as far as the first blank one beyond them.
    above = np.flatnonzero(profile.filled[:row])
    above = above[np.max(np.flatnonzero(np.diff(above) > 1) + 1, initial=0) :]
    is_wide = 2 * profile.filled[above] > max(2, profile.filled[row])
    is_under_header = bool((is_wide & (profile.misfits[above] > 0) & ~data[above]).any())
    if (is_wide & data[above] & (above == row - 1)).any():
        return False
    if profile.date_column is not None and profile.dated[later[0]]:
        corner = profile.grid.text(row, profile.date_column)
        if DATE_NAME.search(corner):
            return True
        if not is_under_header and not any(map(str.isdigit, corner)):
            return bool(corner) or not (numbers % 1).any()
    below = profile.grid.numbers[np.ix_(later, np.flatnonzero(is_number))]
    if are_periods(numbers) and not are_periods(below[0]):
        return not is_under_header or len(numbers) > 3
    if is_under_header or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    below = below[np.isfinite(below)]
    counts_columns = len(numbers) > 1 and (np.diff(numbers) == 1).all() and numbers[0] in (0, 1)
    unlike_data = below.size and np.mean(below % 1 > 0) > (0.5 if counts_columns else 0.9)
    return bool(
        profile.misfits[row]
        or (len(set(numbers)) == len(numbers) > 1 and unlike_data)
        or (counts_columns and len(numbers) > 2 + numbers[0])
    )


def _heading_in(profile: Profile, gap: Integers, heads: Mask) -> list[int]:
    candidates = gap[heads[gap]]
    worded = candidates[profile.numbers[candidates] == 0]
    if profile.misfits[candidates].any() and not profile.numbers[candidates].any():
        candidates = candidates[profile.misfits[candidates] > 0]
    fullness = profile.filled[candidates]
    # Of the rows that are nearly as full as any, the one nearest to the data.
    main = int(candidates[fullness >= min(fullness.max() - 1, 0.8 * fullness.max())][-1])
    if main - 1 in worded and profile.numbers[main] and not _may_name_columns(profile, main):
        main -= 1
    first = last = main
    while first - 1 in candidates and not profile.label(first - 1).endswith(":"):
        first -= 1
    while last + 1 in worded and (profile.misfits[last + 1] or not profile.misfits[main]):
        last += 1
    return list(range(first, last + 1))


def _may_name_columns(profile: Profile, row: int) -> bool:
    numbers = profile.grid.numbers[row, profile.kinds[row] == Kind.NUMBER]
    return are_periods(numbers) or bool(DATE_NAME.search(profile.label(row)))


def _starts_anew(
    profile: Profile, before: Section, gap: Integers, heading: list[int], data: Integers
) -> bool:
    """Whether a heading opens another table, rather than being stray text or a page's header."""
    earlier = data[np.searchsorted(data, before.start) : np.searchsorted(data, gap[0])]
    lead = gap[gap < heading[0]]
    names = profile.cells(heading[-1])
    if before.heading and names == profile.cells(before.heading[-1]):
        return _repeats_under_new_title(profile, earlier, lead, int(gap[-1]) + 1)
    width = profile.filled[heading].max()
    if len(earlier) <= _LONGEST_PREAMBLE:
        widest = profile.filled[before.heading + earlier.tolist()].max()
        dates_begin = profile.dated[gap[-1] + 1] and not profile.dated[earlier].all()
        if dates_begin and width >= widest:
            return True
        if not before.heading or widest < width or dates_begin:
            return bool(width > widest or lead.size or (width == widest and len(earlier) < 4))
    is_apart = (profile.filled[lead] <= (profile.misfits[heading[-1]] > 1)).any()
    return bool(is_apart) and width > 1 and len(set(names)) > min(2, len(names) - 1)


def _repeats_under_new_title(
    profile: Profile, earlier: Integers, lead: Integers, next_row: int
) -> bool:
    if not lead.size:
        return False
    grid, column = profile.grid, profile.date_column or profile.used_columns[0]
    if grid.text(next_row, column) == grid.text(int(earlier[0]), column):
        return True
    titles = [profile.label(row) for row in lead[profile.filled[lead] > 0]]
    # A report's pages repeat its header under a page number or its first title.
    known = {profile.label(row) for row in range(earlier[0]) if profile.filled[row]}
    return any(
        title not in known and not title.lower().startswith("page") and not FOOTNOTE.match(title)
        for title in titles
    )
