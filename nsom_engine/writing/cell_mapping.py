"""Where each fill goes in a copy of the file, and what must be inserted for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.vocabulary import tidy_name
from nsom_engine.reading.layouts.arrangement import ABSENT, Arrangement
from nsom_engine.reading.options import Layout
from nsom_engine.support.arrays import Integers, grouped
from nsom_engine.support.errors import WriteError
from nsom_engine.writing.fills import ExportedFills


@dataclass(frozen=True)
class NewField:
    """A column, or a row if the file's periods run across."""

    model: int
    """The reporter's field, which it follows and whose look it takes."""
    labels: dict[int, str]
    """By the source's line."""

    @property
    def before(self) -> int:
        return self.model + 1


def has_own_lines(fills: ExportedFills) -> bool:
    """Whether a series is a set of lines in this file, rather than a field of every line."""
    return fills.sheet.arrangement.layout in (Layout.LONG, Layout.YEAR_BY_MONTH)


def new_field(fills: ExportedFills, reporter: int) -> NewField:
    arrangement, options = fills.sheet.arrangement, fills.sheet.options
    grid, model = arrangement.grid, int(arrangement.places(0, reporter)[1])
    naming = options.name_columns if grid.transposed else options.header_rows
    texts = {at - 1: grid.text(at - 1, model - arrangement.name_shift) for at in naming or ()}
    return NewField(model, _renamed(texts, fills, reporter))


def line_labels(fills: ExportedFills, reporter: int) -> dict[int, str]:
    """By field, the name that the lines of a reporter's new series have in place of its own."""
    arrangement, naming = fills.sheet.arrangement, fills.sheet.options.name_columns
    if not naming or arrangement.groups is None:
        raise WriteError(
            f"{fills.sheet.name} has no place for the name of a new series. "
            "Save a clean table instead."
        )
    lines = arrangement.group_lines[arrangement.groups[reporter]].tolist()
    spelled = dict(zip(arrangement.group_columns, lines, strict=True))
    texts = {at - 1: arrangement.grid.text(spelled[at - 1], at - 1) for at in naming}
    return {at: text for at, text in _renamed(texts, fills, reporter).items() if text != texts[at]}


def _renamed(texts: dict[int, str], fills: ExportedFills, reporter: int) -> dict[int, str]:
    """The parts of the reporter's name, of which the last now ends as the new name does."""
    parts = {at: tidy_name(text) for at, text in texts.items() if text}
    own, new = str(fills.sheet.frame.columns[reporter]), fills.added[reporter]
    if not parts:
        return dict.fromkeys(list(texts)[-1:], new)
    last, is_whole = max(parts), " ".join(parts.values()) == own and len(parts) == 1
    ending = new.removeprefix(own) if new.startswith(own) else f" {new}"
    return parts | {last: new if is_whole else parts[last] + ending}


Cells = tuple[Integers, Integers]
"""Rows and columns of a file, from 0. Negative for a cell that the file has no place for."""


@dataclass(frozen=True)
class NewLine:
    before: int
    """The source's line that it goes in front of."""
    model: int
    """A nearby line, whose look it takes."""
    date: pd.Timestamp
    copied: dict[int, int]
    """For the columns that name its series, the line to copy the cell from."""
    labels: dict[int, str]
    """For a line of a new series, the texts that replace copied ones."""


@dataclass(frozen=True, eq=False)
class Placement:
    """Lines are rows of the file, or its columns if its periods run across."""

    fills: ExportedFills
    lines: Integers
    """Each fill's line in the copy."""
    columns: Integers
    new_lines: list[NewLine]
    new_fields: list[NewField]
    """Both in the copy's order."""

    @property
    def arrangement(self) -> Arrangement:
        return self.fills.sheet.arrangement

    @property
    def is_across(self) -> bool:
        return self.arrangement.grid.transposed

    @property
    def cells(self) -> Cells:
        return (self.columns, self.lines) if self.is_across else (self.lines, self.columns)

    @property
    def listed_cells(self) -> Cells:
        """`cells`, and then those of the rejected fills and of the leftovers."""
        left = self.fills.leftover_cells[:: -1 if self.is_across else 1]
        lines, fields = map(np.append, self.arrangement.places(*self.fills.rejected), left)
        lines = np.append(self.lines, _moved(lines, self.new_lines))
        fields = np.append(self.columns, _moved(fields, self.new_fields))
        return (fields, lines) if self.is_across else (lines, fields)

    @cached_property
    def inserted(self) -> dict[int, NewLine]:
        """By line of the copy."""
        return {line.before + count: line for count, line in enumerate(self.new_lines)}

    @cached_property
    def inserted_fields(self) -> dict[int, NewField]:
        """By field of the copy."""
        return {field.before + count: field for count, field in enumerate(self.new_fields)}

    def moved_fields(self, count: int) -> Integers:
        return _moved(np.arange(count), self.new_fields)

    def moved(self, count: int) -> Integers:
        """Where the source's first `count` lines are in the copy."""
        return _moved(np.arange(count), self.new_lines)

    def by_row(self) -> dict[int, Integers]:
        """The fills in each row of the copy, as positions in `fills`."""
        return dict(grouped(self.cells[0]))


def _moved(lines: Integers, new_lines: Sequence[NewLine | NewField]) -> Integers:
    """A negative line stays as it is."""
    befores = np.array([line.before for line in new_lines], np.intp)
    return lines + np.searchsorted(befores, lines, side="right")


def place(fills: ExportedFills) -> Placement:
    """`fills` are those that the file has a place for."""
    arrangement = fills.sheet.arrangement
    lines, columns = arrangement.places(fills.rows, fills.columns)
    by_reporter, own_lines = {}, []
    if has_own_lines(fills):
        own_lines = list(fills.added)
        lines = np.where(fills.is_added, ABSENT, lines)
    else:
        by_reporter = {reporter: new_field(fills, reporter) for reporter in fills.added}
    reporters = sorted(by_reporter, key=lambda reporter: by_reporter[reporter].before)
    new_fields = [by_reporter[reporter] for reporter in reporters]
    columns = _moved(columns, new_fields)
    for count, reporter in enumerate(reporters):
        columns[fills.is_added & (fills.columns == reporter)] = new_fields[count].before + count
    new_lines: list[NewLine] = []
    if own_lines or (arrangement.lines == ABSENT).any():
        lines, new_lines = _with_new_lines(fills, lines, own_lines)
    return Placement(fills, lines, columns, new_lines, new_fields)


def _with_new_lines(
    fills: ExportedFills, lines: Integers, reporters: list[int]
) -> tuple[Integers, list[NewLine]]:
    """The new series of each of `reporters` is a group of lines that follows the reporter's."""
    arrangement = fills.sheet.arrangement
    groups = arrangement.groups
    if groups is None:
        groups = np.zeros(len(arrangement.names), np.intp)
    times, periods = pd.factorize(_line_periods(arrangement), sort=True)
    grouped = np.broadcast_to(arrangement.lines, arrangement.shape)
    grouped = grouped[:, np.unique(groups, return_index=True)[1]]
    followed = groups[reporters]
    originals = np.insert(np.arange(grouped.shape[1]), followed + 1, followed)
    order = _Order(np.insert(grouped, followed + 1, ABSENT, axis=1), times)

    slots, labels = np.searchsorted(originals, groups)[fills.columns], {}
    for count, reporter in enumerate(reporters):
        slot = int(followed[count]) + 1 + count
        slots[fills.is_added & (fills.columns == reporter)] = slot
        labels[slot] = line_labels(fills, reporter)
    is_new = lines == ABSENT
    wanted = order.key(times[fills.rows[is_new]], slots[is_new])
    # A period that the user added appears even where nothing could be filled in.
    added = times[(grouped == ABSENT).all(axis=1)] if arrangement.groups is None else times[:0]
    keys = np.unique(np.concatenate([wanted, order.key(added, added * 0)]))
    befores, models = order.neighbours(keys)
    ranked = np.lexsort((keys, befores))
    new_lines = []
    for at in ranked.tolist():
        time, slot = order.parts(int(keys[at]))
        naming = arrangement.group_columns
        names = arrangement.group_lines[originals[slot]].tolist() if naming else ()
        copied, own = dict(zip(naming, names, strict=True)), labels.get(slot, {})
        new_lines.append(NewLine(int(befores[at]), int(models[at]), periods[time], copied, own))
    in_copy = np.empty(len(keys), np.intp)
    in_copy[ranked] = befores[ranked] + np.arange(len(keys))
    lines = _moved(lines, new_lines)
    lines[is_new] = in_copy[np.searchsorted(keys, wanted)]
    return lines, new_lines


def _line_periods(arrangement: Arrangement) -> pd.DatetimeIndex:
    """For each row of the frame, the date of the line that holds it."""
    dates, line_dates = arrangement.dates, arrangement.line_dates
    assert dates is not None and line_dates is not None
    if arrangement.layout is not Layout.YEAR_BY_MONTH:
        return dates
    ahead = (line_dates[0].month - dates.month.to_numpy()) % 12
    months = dates.to_numpy().astype("datetime64[M]") + ahead.astype("timedelta64[M]")
    return pd.DatetimeIndex(months.astype(dates.dtype)) + pd.offsets.MonthEnd(0)


class _Order:
    """The order of a file's lines: by series or by date, and oldest or newest first."""

    def __init__(self, grouped: Integers, times: Integers) -> None:
        rows, groups = np.nonzero(grouped >= 0)
        lines, firsts = np.unique(grouped[rows, groups], return_index=True)
        self._time_count = int(times.max()) + 1
        times, groups = times[rows[firsts]], groups[firsts]
        steps, stays = np.diff(times), np.diff(groups) == 0
        self._by_series = stays.sum() >= (steps == 0).sum()
        self._newest_first = np.sign(steps[stays] if self._by_series else steps).sum() < 0
        self._block = self._time_count if self._by_series else grouped.shape[1]
        keys = self.key(times, groups)
        ranked = np.argsort(keys, kind="stable")
        self._keys, self._lines = keys[ranked], lines[ranked]

    def key(self, times: Integers, groups: Integers) -> Integers:
        times = self._time_count - 1 - times if self._newest_first else times
        outer, inner = (groups, times) if self._by_series else (times, groups)
        return np.asarray(outer * self._block + inner, np.intp)

    def parts(self, key: int) -> tuple[int, int]:
        group, time = divmod(key, self._block)[:: 1 if self._by_series else -1]
        return self._time_count - 1 - time if self._newest_first else time, group

    def neighbours(self, keys: Integers) -> tuple[Integers, Integers]:
        """For new lines, the line to go in front of and the line to look like."""
        block = self._block
        position = np.searchsorted(self._keys, keys)
        earlier, later = np.maximum(position - 1, 0), np.minimum(position, len(self._keys) - 1)
        opens_block = self._keys[later] // block == keys // block
        opens_block &= self._keys[earlier] // block != keys // block
        leads = (position == 0) | opens_block
        models = self._lines[np.where(leads, later, earlier)]
        return np.where(leads, models, models + 1), models
