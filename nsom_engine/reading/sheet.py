"""A table as read from a file, with where each cell came from and how it was read."""

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from nsom_engine.preparing.calendar import Frequency
from nsom_engine.reading.arrangement import Arrangement
from nsom_engine.reading.contents import Contents
from nsom_engine.reading.earlier_fills import EarlierFills
from nsom_engine.reading.notation import Notation, notation_of
from nsom_engine.reading.options import ReadOptions
from nsom_engine.reading.source import Source
from nsom_engine.results.locks import Locked
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Codes, Mask


@dataclass(frozen=True, eq=False)
class Sheet:
    frame: pd.DataFrame
    """For a panel, the dates are the index and each series is a column."""
    source: Source = field(repr=False)
    options: ReadOptions
    """Every guess resolved: `read_source(source, options)` gives the same frame."""
    sheet_names: tuple[str, ...]
    summary: str
    notes: tuple[str, ...]
    frequency: Frequency | None
    absent_dates: pd.DatetimeIndex
    """The periods that the file skips. They are in `frame` only if `options.add_absent`."""
    roles: dict[int, Role]
    arrangement: Arrangement = field(repr=False)
    contents: Contents = field(repr=False)
    reported: pd.DataFrame = field(repr=False)
    """What `frame` was when it was read. They share their cells until a caller edits `frame`."""
    in_file: pd.DataFrame = field(repr=False)
    """The same with the earlier fills and the formulas' results, which are no reported values."""
    locked: Locked = field(repr=False)
    """The cells that are blank in `frame` and must not be filled."""
    earlier: EarlierFills = field(repr=False)
    _notations: dict[int, Notation] = field(default_factory=dict, repr=False)

    @property
    def path(self) -> Path | None:
        """None for pasted text."""
        return self.source.path

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def percent(self) -> Mask:
        """The columns of `frame` in which 1.2 stands for 1.2%. A cell written 1.2% holds 0.012."""
        found = ~self.contents.shows_percent & bool(self.options.percent)
        found[list(self.contents.texts)] = False
        return found

    @property
    def percent_columns(self) -> frozenset[int]:
        """`percent`, as `Settings` takes it."""
        return frozenset(np.flatnonzero(self.percent).tolist())

    @property
    def locks(self) -> Codes:
        """A `Status` for each cell that is blank in `frame` and is no ordinary gap; else 0."""
        assert self.locked.reasons is not None
        return self.locked.reasons

    @cached_property
    def stray(self) -> dict[tuple[int, int], str]:
        """The text in columns of numbers, by row and column of `frame`."""
        rows, columns = np.nonzero(self.contents.stray)
        cells = zip(rows.tolist(), columns.tolist(), strict=True)
        return dict(zip(cells, self.arrangement.texts(rows, columns).tolist(), strict=True))

    def notation(self, column: int) -> Notation:
        if (found := self._notations.get(column)) is None:
            contents = self.contents
            found = self._notations[column] = notation_of(
                self.arrangement,
                column,
                contents.values[:, column],
                contents.marks[column],
                bool(contents.shows_percent[column]),
            )
        return found

    def display(self, row: int, column: int, value: object = None) -> str:
        """The cell, or `value` if one is given, in the column's own notation and precision."""
        if value is None:
            if column in self.contents.texts:
                value = self.contents.texts[column].iat[row]
            elif self.contents.stray[row, column]:
                return str(self.arrangement.texts(row, column).item())
            else:
                value = self.contents.values[row, column]
        if isinstance(value, Real):
            return self.notation(column).show(float(value))
        return "" if value is pd.NA else str(value)

    def show(self, number: float, column: int) -> str:
        return self.notation(column).show(number)

    def row_label(self, row: int) -> str:
        dates = self.arrangement.dates
        return str(row + 1) if dates is None else dates[row].strftime(self.date_format)

    def address(self, row: int, column: int) -> str:
        """Where the cell is in the file, such as C7; empty if the file has no place for it."""
        return self.arrangement.address(row, column)

    @cached_property
    def date_format(self) -> str:
        """ISO 8601, to the precision that the file gives."""
        dates, pattern = self.arrangement.dates, self.arrangement.date_pattern
        if dates is not None and (dates != dates.normalize()).any():
            return "%Y-%m-%d %H:%M:%S" if dates.second.to_numpy().any() else "%Y-%m-%d %H:%M"
        if pattern == "%Y" and dates is not None and (dates.month == 12).all():
            return "%Y"
        return "%Y-%m" if "%" in pattern and "%d" not in pattern else "%Y-%m-%d"
