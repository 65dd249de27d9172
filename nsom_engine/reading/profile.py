"""What each row and column of a grid holds, counted once for the search for its table."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from nsom_engine.reading.grid import Grid
from nsom_engine.reading.shapes import Kind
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
    """Columns outside `left` to `right` count as empty."""

    def __init__(self, grid: Grid, left: int, right: int) -> None:
        self.grid = grid
        self.kinds = grid.kinds
        if (left, right) != (0, grid.width):
            self.kinds = np.zeros_like(grid.kinds)
            self.kinds[:, left:right] = grid.kinds[:, left:right]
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
