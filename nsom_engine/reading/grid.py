"""Every cell of one sheet at its own address, whichever kind of file it came from."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from nsom_engine.arrays import Codes, Floats, Integers, Mask
from nsom_engine.progress import Progress
from nsom_engine.reading.addresses import address
from nsom_engine.reading.shapes import EMPTY, STORED, TEXT, TO_SHAPE, Kind, Shape, classify

if TYPE_CHECKING:
    from nsom_engine.reading.delimited import Fields

Texts = NDArray[np.object_]
ShapeCodes = NDArray[np.int32]
Span = tuple[tuple[int, int], tuple[int, int]]

STORED_CODE = 1
_CELLS_PER_PIECE = 1 << 17
_PLAIN_FORMS: dict[int, int | None] = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF1A)}
_PLAIN_FORMS |= dict.fromkeys((0x200B, 0x200E, 0x200F, 0x202A, 0x202C, 0x202D, 0xFEFF))


@dataclass(frozen=True, eq=False)
class Grid:
    kinds: Codes
    """A `Kind` for each cell."""
    numbers: Floats
    """NaN where there is none. A doubtful 1,234 is held as 1.234."""
    codes: ShapeCodes
    """Positions in `shapes`."""
    shapes: list[Shape]
    cells: Any
    """An Arrow array of the cells' text, row by row; empty for stored numbers."""
    transposed: bool = False
    fields: "Fields | None" = None
    """Where the cells lie in a text file."""
    merged: tuple[Span, ...] = ()
    number_format: Callable[[int, int], str] | None = None
    """A workbook's format code for a row and column."""
    notes: tuple[str, ...] = ()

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
        taken = pc.utf8_trim_whitespace(self.cells.take(flat.ravel()))
        texts: Texts = taken.to_numpy(zero_copy_only=False).reshape(flat.shape)
        stored = self.codes[row, column] == STORED_CODE
        if stored.any():
            texts[stored] = [plain(value) for value in self.numbers[row, column][stored].tolist()]
        return texts

    def series(self, rows: Integers, column: int) -> "pd.Series[str]":
        """Like `texts` for a column, and fast however long it is."""
        flat = column * self.height + rows if self.transposed else rows * self.width + column
        taken = pc.utf8_trim_whitespace(self.cells.take(flat))
        stored = self.codes[rows, column] == STORED_CODE
        if stored.any():
            spelled = pa.array(self.numbers[rows, column]).cast(pa.large_string())
            taken = pc.if_else(stored, spelled, taken)
        return pd.Series(pd.array(taken, dtype="str"))

    def text(self, row: int, column: int) -> str:
        if self.codes[row, column] == STORED_CODE:
            return plain(float(self.numbers[row, column]))
        flat = column * self.height + row if self.transposed else row * self.width + column
        return str(self.cells[int(flat)].as_py()).strip()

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


def text_array(offsets: NDArray[np.int64], content: object) -> Any:
    buffers = pa.py_buffer(offsets), pa.py_buffer(content)
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)


def build_grid(cells: Any, width: int, progress: Progress, stored: Floats | None = None) -> Grid:
    """Classify and parse an Arrow array of large strings, given row by row.

    `stored` holds the numbers that the file keeps as numbers, and NaN for its other cells.
    """
    count = len(cells)
    codes = np.zeros(count, np.int32)
    kinds = np.zeros(count, np.uint8)
    numbers = np.full(count, np.nan)
    catalogue = _Catalogue()
    for start in range(0, count, _CELLS_PER_PIECE):
        progress.check()
        piece = slice(start, min(start + _CELLS_PER_PIECE, count))
        own = _in_plain_digits(cells[piece])
        bounds = np.frombuffer(own.buffers()[1], np.int64)[own.offset :][: len(own) + 1]
        shaped = _content(own).translate(TO_SHAPE)
        encoded = text_array(bounds - bounds[0], shaped).dictionary_encode()
        found = np.array([catalogue.code(text) for text in encoded.dictionary.to_pylist()])
        shapes = [catalogue.shapes[code] for code in found]
        which = encoded.indices.to_numpy().astype(np.intp)
        codes[piece] = found.astype(np.int32)[which]
        kinds[piece] = np.array([shape.kind for shape in shapes], np.uint8)[which]
        _parse(own, shapes, which, numbers[piece])
    if stored is not None:
        held = ~np.isnan(stored.ravel())
        np.copyto(numbers, stored.ravel(), where=held)
        codes[held], kinds[held] = STORED_CODE, Kind.NUMBER
    size = (count // width if width else 0, width)
    return Grid(
        kinds.reshape(size), numbers.reshape(size), codes.reshape(size), catalogue.shapes, cells
    )


def _content(cells: Any) -> bytes:
    offsets = np.frombuffer(cells.buffers()[1], np.int64)[cells.offset :]
    return bytes(memoryview(cells.buffers()[2] or b"")[offsets[0] : offsets[len(cells)]])


def _in_plain_digits(cells: Any) -> Any:
    """Without the full-width forms and invisible marks that typing and web pages leave."""
    if _content(cells).isascii():
        return cells
    unusual = pc.match_substring_regex(cells, f"[{''.join(map(chr, _PLAIN_FORMS))}]")
    texts = [text.translate(_PLAIN_FORMS) for text in cells.filter(unusual).to_pylist()]
    return pc.replace_with_mask(cells, unusual, pa.array(texts, cells.type)) if texts else cells


class _Catalogue:
    """Numbers the shapes. All free text shares one, so that their count stays small."""

    def __init__(self) -> None:
        self.shapes = [EMPTY, STORED, TEXT]
        self._by_shape = {shape: code for code, shape in enumerate(self.shapes)}
        self._by_text: dict[str, int] = {}

    def code(self, text: str) -> int:
        code = self._by_text.get(text)
        if code is None:
            shape = classify(text)
            code = self._by_text[text] = self._by_shape.setdefault(shape, len(self.shapes))
            if code == len(self.shapes):
                self.shapes.append(shape)
        return code


def _parse(cells: Any, shapes: list[Shape], which: NDArray[np.intp], numbers: Floats) -> None:
    """Fill `numbers`, taking together the shapes that need the same trimming."""
    recipes: dict[tuple[int, int, bool, str, bool], list[int]] = defaultdict(list)
    for position, shape in enumerate(shapes):
        if shape.digits:
            bare = shape.prefix in ("", "-") and not shape.suffix
            lead = 0 if bare else len(shape.prefix.encode())
            trim = lead, len(shape.suffix.encode()), shape.negative and not bare
            recipes[*trim, shape.grouping, shape.mark == ","].append(position)
    for (lead, tail, negative, grouping, comma), positions in recipes.items():
        wanted = np.zeros(len(shapes), bool)
        wanted[positions] = True
        chosen = wanted[which]
        only_chosen = pa.py_buffer(np.packbits(chosen, bitorder="little"))
        if lead or tail or grouping or comma:
            digits = cells.filter(chosen).view(pa.large_binary())
            if lead or tail:
                digits = pc.binary_slice(digits, lead, -tail if tail else 1 << 30)
            if grouping:
                digits = pc.replace_substring(digits, grouping, "")
            if comma:
                digits = pc.replace_substring(digits, ",", ".")
            values = digits.cast(pa.float64()).to_numpy()
            numbers[chosen] = -values if negative else values
        else:
            # Marking the other cells as null spares a copy of the text.
            offsets, content = cells.buffers()[1:]
            own = offsets.slice(8 * cells.offset)
            digits = pa.LargeStringArray.from_buffers(len(cells), own, content, only_chosen)
            values = np.frombuffer(digits.cast(pa.float64()).buffers()[1], float, len(cells))
            np.copyto(numbers, values, where=chosen)
