"""A table as read from a file, with where each cell came from and how it was read."""

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from nsom_engine.data.censoring import Censored
from nsom_engine.data.dataset import Dataset, Locked
from nsom_engine.data.row_index import Frequency
from nsom_engine.data.status import Status
from nsom_engine.reading.cells.grid import Texts
from nsom_engine.reading.contents import Contents
from nsom_engine.reading.earlier_fills import EarlierFills, Leftovers
from nsom_engine.reading.layouts.arrangement import Arrangement, CellMap
from nsom_engine.reading.notation import Notation, notation_of
from nsom_engine.reading.options import ReadOptions
from nsom_engine.reading.source import Source
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Codes, Floats, Mask


class Spelling(Protocol):
    """How the file writes the table's cells."""

    def texts(self, rows: Any, columns: Any) -> Texts: ...

    def notation(self, column: int) -> Notation: ...


@dataclass(frozen=True, eq=False)
class Parsed:
    """The reader's own view of the file, which a copy of it needs."""

    arrangement: Arrangement
    contents: Contents
    leftovers: Leftovers = field(default_factory=Leftovers)

    def texts(self, rows: Any, columns: Any) -> Texts:
        return self.arrangement.texts(rows, columns)

    def notation(self, column: int) -> Notation:
        contents = self.contents
        values, mark = contents.values[:, column], contents.marks[column]
        shows_percent = bool(contents.shows_percent[column])
        return notation_of(self.arrangement, column, values, mark, shows_percent)


@dataclass(frozen=True, eq=False)
class Sheet:
    """From the reader, or from a project, which stores all of this but the `Parsed`."""

    source: Source = field(repr=False)
    options: ReadOptions
    """Every guess resolved: `read_source(source, options)` gives the same frame."""
    sheet_names: tuple[str, ...]
    summary: str
    notes: tuple[str, ...]
    ids: tuple[str, ...]
    """The columns' names, which are distinct."""
    dates: pd.DatetimeIndex | None
    date_format: str
    """ISO 8601, to the precision that the file gives."""
    frequency: Frequency | None
    absent_dates: pd.DatetimeIndex
    """The periods that the file skips. They are in `frame` only if `options.add_absent`."""
    values: Floats = field(repr=False)
    """The file's numbers, earlier fills and formulas' results among them; NaN for the rest."""
    texts: "dict[int, pd.Series[str]]" = field(repr=False)
    """The columns of text, by position."""
    roles: dict[int, Role]
    percent: Mask = field(repr=False)
    """The columns in which 1.2 stands for 1.2%. A cell written 1.2% holds 0.012."""
    locks: Codes = field(repr=False)
    """A `Status` for each cell that is blank in `frame` and is no ordinary gap; else 0."""
    earlier: EarlierFills = field(repr=False)
    cell_map: CellMap = field(repr=False)
    spelling: Spelling = field(repr=False)
    from_gaps: Mask | None = field(default=None, repr=False)
    """The formulas whose results depend on a gap, and so mean nothing yet."""
    _notations: dict[int, Notation] = field(default_factory=dict, repr=False)

    @cached_property
    def in_file(self) -> pd.DataFrame:
        return frame_of(self.values, self.texts, self.dates, self.ids)

    @cached_property
    def dataset(self) -> Dataset:
        """The reported values alone."""
        is_withheld = self.locks >= Status.BLANK_FORMULA.value
        frame = self.in_file.mask(is_withheld) if is_withheld.any() else self.in_file
        return Dataset.of(frame, self.locked)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The dataset's, for a caller. For a panel, the dates are the index."""
        return self.dataset.frame.copy(deep=False)

    @cached_property
    def locked(self) -> Locked:
        """The cells that are blank in `frame` and must not be filled."""
        return Locked.of(self.locks, self.percent_columns, self._censored())

    def _censored(self) -> dict[int, Censored]:
        found = {}
        for column in np.flatnonzero(self.is_stray.any(axis=0)).tolist():
            rows = np.flatnonzero(self.is_stray[:, column])
            texts, decimal = self.spelling.texts(rows, column), self.notation(column).mark
            if cells := Censored.among(rows, texts, decimal, 1 if self.percent[column] else 0.01):
                found[column] = cells
        return found

    @property
    def parsed(self) -> Parsed:
        """Only of a sheet that came from the reader: see `reparsed`."""
        assert isinstance(self.spelling, Parsed)
        return self.spelling

    @property
    def leftovers(self) -> Leftovers:
        return self.spelling.leftovers if isinstance(self.spelling, Parsed) else Leftovers()

    @property
    def arrangement(self) -> Arrangement:
        return self.parsed.arrangement

    @property
    def path(self) -> Path | None:
        """None for pasted text."""
        return self.source.path

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def percent_columns(self) -> frozenset[int]:
        """`percent`, as `Settings` takes it."""
        return frozenset(np.flatnonzero(self.percent).tolist())

    @cached_property
    def is_stray(self) -> Mask:
        return np.asarray(self.locks == Status.BLANK_STRAY_TEXT.value)

    @cached_property
    def stray(self) -> dict[tuple[int, int], str]:
        """The text in columns of numbers, by row and column of `frame`."""
        rows, columns = np.nonzero(self.is_stray)
        cells = zip(rows.tolist(), columns.tolist(), strict=True)
        return dict(zip(cells, self.spelling.texts(rows, columns).tolist(), strict=True))

    def notation(self, column: int) -> Notation:
        if (found := self._notations.get(column)) is None:
            found = self._notations[column] = self.spelling.notation(column)
        return found

    def display(self, row: int, column: int, value: object = None) -> str:
        """The cell, or `value` if one is given, in the column's own notation and precision."""
        if value is None:
            if column in self.texts:
                value = self.texts[column].iat[row]
            elif self.locks[row, column] == Status.BLANK_STRAY_TEXT:
                return str(self.spelling.texts(row, column).item())
            else:
                value = self.values[row, column]
        if isinstance(value, Real):
            return self.notation(column).show(float(value))
        return "" if value is pd.NA else str(value)

    def show(self, number: float, column: int) -> str:
        return self.notation(column).show(number)

    def row_label(self, row: int) -> str:
        return str(row + 1) if self.dates is None else self.dates[row].strftime(self.date_format)

    def address(self, row: int, column: int) -> str:
        """Where the cell is in the file, such as C7; empty if the file has no place for it."""
        return self.cell_map.address(row, column)


def frame_of(
    values: Floats,
    texts: "dict[int, pd.Series[str]]",
    dates: pd.DatetimeIndex | None,
    ids: tuple[str, ...],
) -> pd.DataFrame:
    frame = pd.DataFrame(values, dates, list(ids), copy=False)
    for position, column in texts.items():
        frame.isetitem(position, column.array)
    return frame
