"""Every cell of one sheet at its own address, whichever kind of file it came from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from nsom_engine.reading.addresses import address
from nsom_engine.reading.shapes import Shape
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask

if TYPE_CHECKING:
    from nsom_engine.reading.delimited import Fields
    from nsom_engine.reading.precedents import Precedents

Texts = NDArray[np.object_]
ShapeCodes = NDArray[np.signedinteger]
Span = tuple[tuple[int, int], tuple[int, int]]

STORED_CODE = 1


@dataclass(frozen=True, eq=False)
class Grid:
    kinds: Codes
    """A `Kind` for each cell."""
    numbers: Floats
    """NaN where there is none. A doubtful 1,234 is held as 1.234."""
    codes: ShapeCodes
    """Positions in `shapes`."""
    shapes: list[Shape]
    take: Callable[[Integers], Any]
    """The text of cells, numbered row by row, as an Arrow array; empty for stored numbers."""
    transposed: bool = False
    fields: "Fields | None" = None
    """Where the cells lie in a text file."""
    merged: tuple[Span, ...] = ()
    number_format: Callable[[int, int], str] | None = None
    """A workbook's format code for a row and column."""
    notes: tuple[str, ...] = ()
    precedents: "Precedents | None" = None
    """What a workbook's formulas refer to; None if the sheet is known to have none."""

    @property
    def height(self) -> int:
        return int(self.kinds.shape[0])

    @property
    def width(self) -> int:
        return int(self.kinds.shape[1])

    def transpose(self) -> "Grid":
        return replace(
            self,
            kinds=self.kinds.T,
            numbers=self.numbers.T,
            codes=self.codes.T,
            transposed=not self.transposed,
            merged=tuple(((left, top), (right, end)) for (top, left), (end, right) in self.merged),
        )

    def texts(self, rows: ArrayLike, columns: ArrayLike) -> Texts:
        """The cells' text without padding, for positions that broadcast together."""
        row, column = np.broadcast_arrays(np.asarray(rows, int), np.asarray(columns, int))
        flat = column * self.height + row if self.transposed else row * self.width + column
        taken = pc.utf8_trim_whitespace(self.take(flat.ravel()))
        texts: Texts = taken.to_numpy(zero_copy_only=False).reshape(flat.shape)
        stored = self.codes[row, column] == STORED_CODE
        if stored.any():
            texts[stored] = [plain(value) for value in self.numbers[row, column][stored].tolist()]
        return texts

    def series(self, rows: Integers, column: int) -> "pd.Series[str]":
        """Like `texts` for a column, and fast however long it is."""
        flat = column * self.height + rows if self.transposed else rows * self.width + column
        taken = pc.utf8_trim_whitespace(self.take(flat))
        stored = self.codes[:, column][rows] == STORED_CODE
        if stored.any():
            spelled = pa.array(self.numbers[rows, column]).cast(pa.string())
            taken = pc.if_else(stored, spelled, taken)
        return pd.Series(pd.array(taken.cast(pa.large_string()), dtype="str"))

    def text(self, row: int, column: int) -> str:
        if self.codes[row, column] == STORED_CODE:
            return plain(float(self.numbers[row, column]))
        flat = column * self.height + row if self.transposed else row * self.width + column
        return str(self.take(np.array([flat]))[0].as_py()).strip()

    def address(self, row: int, column: int) -> str:
        return address(column, row) if self.transposed else address(row, column)

    def shapes_where(self, test: Callable[[Shape], object]) -> Mask:
        """A table to index with `codes`."""
        return np.array([bool(test(shape)) for shape in self.shapes])


def block(cells: NDArray[Any], rows: Integers, columns: Integers) -> NDArray[Any]:
    """`cells` at the given rows and columns; a view where they run without a break."""
    return cells[_as_slice(rows)][:, _as_slice(columns)]


def _as_slice(positions: Integers) -> "slice | Integers":
    is_run = positions.size and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if is_run else positions


def plain(value: float) -> str:
    return repr(value).removesuffix(".0")
