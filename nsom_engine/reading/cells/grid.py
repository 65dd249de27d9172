"""Every cell of one sheet at its own address, classified and parsed, from any kind of file."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from nsom_engine.reading.cells.addresses import address
from nsom_engine.reading.cells.shapes import EMPTY, STORED, TEXT, Kind, Shape, classify
from nsom_engine.reading.options import EDITION
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import on_every_core

if TYPE_CHECKING:
    from nsom_engine.reading.formats.text import Fields
    from nsom_engine.reading.formulas.precedents import Precedents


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
    edition: int = EDITION
    """Of the rules by which the cells were classified."""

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


Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int32]
Unwrap = Callable[[str], tuple[int, str, int]]
"""From a cell as it stands to its text, with the count of bytes before and after that."""

_CELLS_PER_PIECE = 1 << 17
_PLAIN_FORMS: dict[int, int | None] = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF1A)}
_PLAIN_FORMS |= dict.fromkeys((0x200B, 0x200E, 0x200F, 0x202A, 0x202C, 0x202D, 0xFEFF))


def text_array(offsets: Offsets, content: object, valid: object = None) -> Any:
    buffers = pa.py_buffer(offsets), pa.py_buffer(content), valid
    return pa.StringArray.from_buffers(len(offsets) - 1, *buffers)


def stored_grid(cells: Any, stored: Floats, progress: Progress, edition: int) -> Grid:
    """`stored` has the numbers that a file keeps as numbers, and `cells` the text of the rest."""
    height, width = stored.shape
    firsts = np.arange(height + 1) * width
    grid = build_grid(cells, firsts, cells.take, lambda text: (0, text, 0), progress, edition)
    held = ~np.isnan(stored)
    for array, value in ((grid.numbers, stored), (grid.codes, STORED_CODE)):
        np.copyto(array, value, where=held)
    np.copyto(grid.kinds, np.uint8(Kind.NUMBER), where=held)
    return grid


def build_grid(
    cells: Any,
    firsts: Integers,
    take: Callable[[Integers], Any],
    unwrap: Unwrap,
    progress: Progress,
    edition: int,
) -> Grid:
    """`cells` is an Arrow array of strings, in which row `r` starts at `firsts[r]`."""
    lengths = np.diff(firsts)
    size = len(lengths), int(lengths.max(initial=0))
    kinds, codes = np.zeros(size, np.uint8), np.zeros(size, np.int32)
    numbers = np.empty(size, order="F")  # as a frame's columns are, which can then share it
    arrays: list[NDArray[Any]] = [kinds, numbers, codes]
    catalogue, step = _Catalogue(unwrap, edition), max(1, _CELLS_PER_PIECE // max(1, size[1]))

    def parse_rows(top: int) -> None:
        rows = slice(top, min(top + step, size[0]))
        parsed = catalogue.parse(_in_plain_digits(cells[firsts[top] : firsts[rows.stop]]))
        is_ragged = len(parsed[0]) < kinds[rows].size
        if is_ragged:
            numbers[rows] = np.nan
        places = np.arange(size[1]) < lengths[rows, None] if is_ragged else ...
        for array, values in zip(arrays, parsed, strict=True):
            array[rows][places] = values if is_ragged else np.asarray(values).reshape(-1, size[1])

    on_every_core(parse_rows, range(0, size[0] if size[1] else 0, step), progress)
    if len(catalogue.shapes) <= np.iinfo(np.int16).max:
        codes = codes.astype(np.int16)
    return Grid(kinds, numbers, codes, catalogue.shapes, take, edition=edition)


def _buffers(cells: Any) -> tuple[Offsets, Bytes]:
    offsets = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :][: len(cells) + 1]
    content = np.frombuffer(cells.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0], content


def _in_plain_digits(cells: Any) -> Any:
    """Without the full-width forms and invisible marks that typing and web pages leave."""
    if _buffers(cells)[1].max(initial=0) < 0xE2:
        return cells
    unusual = pc.match_substring_regex(cells, f"[{''.join(map(chr, _PLAIN_FORMS))}]")
    texts = [text.translate(_PLAIN_FORMS) for text in cells.filter(unusual).to_pylist()]
    return pc.replace_with_mask(cells, unusual, pa.array(texts, cells.type)) if texts else cells


class _Entry(NamedTuple):
    code: int
    kind: int
    lead: int = 0
    """The bytes before the part that parses as a number."""
    tail: int = 0
    negated: bool = False
    is_simple: bool = False
    """A number with no thousands separators."""
    has_comma: bool = False


class _Catalogue:
    """Numbers the shapes. All free text shares one, so that their count stays small."""

    def __init__(self, unwrap: Unwrap, edition: int) -> None:
        self._edition = edition
        self.shapes = [EMPTY, STORED, TEXT]
        self._unwrap, self._lock = unwrap, threading.Lock()
        self._codes = {shape: code for code, shape in enumerate(self.shapes)}
        self._entries: dict[str, _Entry] = {}

    def parse(self, cells: Any) -> tuple[Bytes, Floats, NDArray[np.int32]]:
        offsets, content = _buffers(cells)
        nines = (content - np.uint8(ord("0")) < 10).view(np.uint8) * np.uint8(ord("9"))
        shaped = text_array(offsets, np.maximum(content, nines, out=nines)).dictionary_encode()
        known = self._entries.get
        entries = [known(text) or self._enter(text) for text in shaped.dictionary.to_pylist()]
        codes, kinds, leads, tails, negated, simple, commas = np.array(entries, np.int32).T.copy()
        which = shaped.indices.to_numpy().astype(np.intp)

        # Every other string of this array is a cell's digits, so the text need not be copied.
        bounds = np.empty((len(cells), 2), np.int32)
        bounds[:, 0] = offsets[:-1] + leads.take(which) if leads.any() else offsets[:-1]
        bounds[:, 1] = offsets[1:] - (tails.take(which) if np.ptp(tails) else tails[0])
        pointed = content + (content == ord(",")).view(np.uint8) * 2 if commas.any() else content
        chosen = simple.astype("<u2").take(which).view(bool)
        valid = pa.py_buffer(np.packbits(chosen, bitorder="little"))
        parsed = text_array(bounds.ravel(), pointed, valid).cast(pa.float64())
        numbers = np.frombuffer(parsed.buffers()[1], float, len(parsed))[::2]
        numbers = numbers * np.where(simple, 1.0 - 2 * negated, np.nan).take(which)

        shapes = [self.shapes[entry.code] for entry in entries]
        for grouping in {shape.grouping for shape in shapes} - {""}:
            at = np.flatnonzero(np.array([shape.grouping == grouping for shape in shapes])[which])
            digits = pc.replace_substring(
                text_array(bounds.ravel(), content).take(2 * at), grouping, ""
            )
            values = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
            numbers[at] = np.where(negated[which[at]], -values, values)
        return kinds.astype(np.uint8).take(which), numbers, codes.take(which)

    def _enter(self, text: str) -> _Entry:
        lead, inner, tail = self._unwrap(text)
        shape = classify(inner, self._edition)
        with self._lock:
            code = self._codes.setdefault(shape, len(self.shapes))
            if code == len(self.shapes):
                self.shapes.append(shape)
        entry = _Entry(code, shape.kind, lead, tail)
        if shape.digits:
            is_bare = shape.prefix == "-"
            lead += 0 if is_bare else len(shape.prefix.encode())
            tail += len(shape.suffix.encode())
            negated, has_comma = shape.negative and not is_bare, shape.mark == ","
            entry = _Entry(code, shape.kind, lead, tail, negated, not shape.grouping, has_comma)
        self._entries[text] = entry
        return entry
