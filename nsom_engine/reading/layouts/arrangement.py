"""Where each cell of the frame lies in the file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nsom_engine.reading.cells.addresses import address
from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.options import Layout
from nsom_engine.support.arrays import Integers

ABSENT = -1
"""The file has no line for this cell, and a copy may be given one."""
NOWHERE = -2
"""The cell exists only because another series repeats a date, or has dates of its own."""


@dataclass(frozen=True, eq=False)
class CellMap:
    """Both arrays broadcast to the frame's shape."""

    lines: Integers
    fields: Integers
    is_across: bool
    """Whether the lines are the file's columns."""
    shape: tuple[int, int]

    def in_file(self, rows: Any, series: Any) -> tuple[Integers, Integers]:
        """The file's rows and columns; one of them is negative for a cell that it lacks."""
        lines, fields = (np.broadcast_to(part, self.shape) for part in (self.lines, self.fields))
        places = lines[rows, series], fields[rows, series]
        return places[::-1] if self.is_across else places

    def in_frame(self, down: Integers, across: Integers) -> tuple[Integers, Integers]:
        """The frame's rows and series for cells of the file; -1 for those outside the table."""
        lines, fields = (across, down) if self.is_across else (down, across)
        near = np.isin(self.lines, lines[lines >= 0]) & np.isin(self.fields, fields)
        rows, series = np.nonzero(np.broadcast_to(near, self.shape))
        own = pd.MultiIndex.from_arrays(self.in_file(rows, series))
        found = own.get_indexer(pd.MultiIndex.from_arrays([down, across]))
        return np.append(rows, -1)[found], np.append(series, -1)[found]

    def address(self, row: int, series: int) -> str:
        down, across = map(int, self.in_file(row, series))
        return address(down, across) if min(down, across) >= 0 else ""

    def is_like(self, other: "CellMap") -> bool:
        every = slice(None), slice(None)
        return all(map(np.array_equal, self.in_file(*every), other.in_file(*every)))


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A "line" is a row of `grid`, which is transposed if the file's periods run across."""

    layout: Layout
    grid: Grid
    lines: Integers
    """Broadcasts to the frame's shape; `ABSENT` or `NOWHERE` where there is none."""
    columns: Integers
    """Broadcasts to the frame's shape."""
    names: list[str]
    dates: pd.DatetimeIndex | None = None
    date_columns: tuple[int, ...] = ()
    date_pattern: str = ""
    line_dates: pd.DatetimeIndex | None = None
    """The date in each of `date_lines`."""
    date_lines: Integers | None = None
    groups: Integers | None = None
    """For each series, a number that it shares with the series on the same lines."""
    group_columns: tuple[int, ...] = ()
    """The columns that name or describe a group, which an inserted line must repeat."""
    group_lines: Integers = field(default_factory=lambda: np.empty((0, 0), np.intp))
    """For each group and each of `group_columns`, a line that spells the cell out."""
    name_shift: int = 0
    """How far to the left of their columns the header's names stand, as R writes them."""
    has_row_numbers: bool = False
    """Whether a table's first column only counts its rows."""
    attribute_dates: tuple[int, ...] = ()
    """The positions of a table's columns of dates, which are facts about its rows."""
    takes_new_lines: bool = True
    """Not if the series have dates of their own, since no one line could hold a period."""
    resolved: dict[str, Any] = field(default_factory=dict)
    """The reading options that the layout has settled."""
    notes: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lines), len(self.names)

    @property
    def file_grid(self) -> Grid:
        """The grid the right way round."""
        return self.grid.transpose() if self.grid.transposed else self.grid

    def take(self, cells: NDArray[Any], blank: float) -> NDArray[Any]:
        """One of the grid's arrays in the frame's shape. It may be a view of the grid's."""
        lines = np.maximum(self.lines, 0)
        if self.lines.shape[1] == 1 and len(self.columns) == 1:
            taken = block(cells, lines[:, 0], self.columns[0])
        else:
            is_one_column = self.columns.min() == self.columns.max()
            taken = (
                cells[:, self.columns[0, 0]][lines] if is_one_column else cells[lines, self.columns]
            )
        if self.lines.min() < 0:
            taken = np.where(self.lines < 0, cells.dtype.type(blank), taken)
        return taken

    def places(self, rows: Any, series: Any) -> tuple[Integers, Integers]:
        """The grid's lines and columns for cells of the frame."""
        lines, columns = (np.broadcast_to(part, self.shape) for part in (self.lines, self.columns))
        return lines[rows, series], columns[rows, series]

    @property
    def cell_map(self) -> CellMap:
        return CellMap(self.lines, self.columns, self.grid.transposed, self.shape)

    def texts(self, rows: Any, series: Any) -> NDArray[np.object_]:
        lines, columns = self.places(rows, series)
        return np.where(lines < 0, "", self.grid.texts(np.maximum(lines, 0), columns))

    def address(self, row: int, series: int) -> str:
        return self.cell_map.address(row, series)
