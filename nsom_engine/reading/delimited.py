"""Splits delimited text into cells, keeping the place of each so that a copy can be exact."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsom_engine.progress import Progress
from nsom_engine.reading import limits
from nsom_engine.reading.dialect import decode, guess_delimiter
from nsom_engine.reading.grid import Grid
from nsom_engine.reading.options import ReadOptions
from nsom_engine.reading.parsing import Bytes, Offsets, build_grid, text_array
from nsom_engine.reading.source import Source
from nsom_engine.reading.waiting import on_every_core
from nsom_engine.support.arrays import Integers, Mask

_QUOTE, _CR, _LF, _SPACE, _TAB = b'"\r\n \t'
_PIECE = 1 << 19
_QUOTED = r'(?s)^ *"((?:[^"]|"")*)" *$'


@dataclass(frozen=True, eq=False)
class Fields:
    text: bytes
    """In UTF-8, without a byte-order mark."""
    encoding: str
    byte_order_mark: bytes
    delimiter: str
    bounds: Offsets
    """Where each field starts, and lastly where the text ends."""
    firsts: Integers
    """The number of each row's first field, and lastly the count of all fields."""
    raw: Any
    """An Arrow array of the fields as they stand, each with its delimiter or line end."""

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.firsts)

    @cached_property
    def _width(self) -> int:
        return int(self.lengths.max())

    def spans(self, fields: Integers) -> tuple[Integers, Integers]:
        """Where fields start and stop in `text`, with their quotes and padding."""
        starts, stops = self.bounds[fields].astype(np.intp), self.bounds[fields + 1] - np.intp(1)
        before = np.frombuffer(self.text, np.uint8)[stops - 1]
        return starts, stops - ((before == _CR) & (stops > starts))

    def take(self, cells: Integers) -> Any:
        """The text of cells that are numbered as if every row were as long as the longest."""
        beyond = None
        if len(self.raw) < len(self.lengths) * self._width:
            rows, columns = np.divmod(cells, self._width)
            cells, beyond = self.firsts[rows] + columns, columns >= self.lengths[rows]
        taken = self.raw.take(pa.array(cells, mask=beyond)).view(pa.binary())
        texts = pc.binary_slice(taken, 0, -1).view(pa.string()).fill_null("")
        if (np.frombuffer(texts.buffers()[2] or b"", np.uint8) == _QUOTE).any():
            distinct = texts.dictionary_encode()
            texts = _unquoted(distinct.dictionary).take(distinct.indices)
        return texts

    def encode(self, text: bytes) -> bytes:
        """Text in UTF-8 as the file itself would hold it."""
        if self.encoding != "utf-8":
            text = text.decode().encode(self.encoding)
        return self.byte_order_mark + text


def _unquoted(texts: Any) -> Any:
    texts = pc.ascii_trim_whitespace(texts)
    inner = pc.replace_substring(pc.utf8_slice_codeunits(texts, 1, -1), '""', '"')
    return pc.if_else(pc.match_substring_regex(texts, _QUOTED), inner, texts)


def _unwrap(field: str) -> tuple[int, str, int]:
    text = field[:-1].removesuffix("\r")
    quoted = re.match(_QUOTED, text) if '"' in text else None
    start, stop = quoted.span(1) if quoted else (0, len(text))
    return start, text[start:stop], len(field) - stop


def text_grid(source: Source, options: ReadOptions, progress: Progress) -> Grid:
    for grid in list(source.grids.values()):
        known = grid.fields
        if known and (options.encoding, options.delimiter) == (known.encoding, known.delimiter):
            return grid
    key = (options.encoding, options.delimiter)
    if (cached := source.grids.get(key)) is not None:
        return cached
    text, encoding, byte_order_mark = decode(source, options.encoding)
    delimiter = options.delimiter or guess_delimiter(text)
    fields = fields_of(text, delimiter, source.name, progress)
    limits.require_cells(source.name, len(fields.lengths), int(fields.lengths.max()))
    fields = replace(fields, encoding=encoding, byte_order_mark=byte_order_mark)
    grid = build_grid(fields.raw, fields.firsts, fields.take, _unwrap, progress)
    source.grids = {key: (grid := replace(grid, fields=fields))}
    return grid


def fields_of(text: bytes, delimiter: str, name: str, progress: Progress) -> Fields:
    """Of text in UTF-8."""
    ended = text if text.endswith((b"\n", b"\r")) else text + b"\n"
    bounds, firsts = _split(ended, delimiter, name, progress)
    return Fields(text, "utf-8", b"", delimiter, bounds, firsts, text_array(bounds, ended))


def _split(text: bytes, delimiter: str, name: str, progress: Progress) -> tuple[Offsets, Integers]:
    """`Fields.bounds` and `Fields.firsts` of text that ends with a line end."""
    raw = np.frombuffer(text, np.uint8)
    starts = range(0, len(raw), _PIECE)
    quotes, spaces = np.empty(0, np.int32), _space_delimiters(raw) if delimiter == " " else None
    if b'"' in text:
        found = on_every_core(
            lambda at: _where(raw[at : at + _PIECE] == _QUOTE, at), starts, progress
        )
        quotes = _enclosing(np.concatenate(found), text, raw, delimiter)
    has_returns, counts = b"\r" in text, []

    def split_piece(start: int) -> tuple[Offsets, Integers]:
        piece = raw[start : (stop := start + _PIECE)]
        line_ends = piece == _LF
        if has_returns:
            returns = np.flatnonzero(piece == _CR)
            line_ends[returns] = raw[np.minimum(start + returns + 1, len(raw) - 1)] != _LF
        if spaces is None:
            marks = line_ends | (piece == ord(delimiter))
        else:
            marks = line_ends.copy()
            marks[spaces[slice(*np.searchsorted(spaces, [start, stop]))] - start] = True
        before, until = np.searchsorted(quotes, np.array([start, stop], np.int32))
        if before % 2 or until > before:
            runs = np.diff(quotes[before:until], prepend=start, append=start + len(piece))
            marks &= np.repeat((before + np.arange(len(runs))) % 2 == 0, runs)
        ends = np.flatnonzero(marks)
        counts.append(len(ends))
        limits.require_count(name, sum(counts))
        return ends.astype(np.int32) + np.int32(start + 1), np.flatnonzero(line_ends.take(ends))

    pieces = on_every_core(split_piece, starts, progress)
    bounds = np.concatenate([np.zeros(1, np.int32), *(ends for ends, _ in pieces)])
    earlier = np.cumsum([1] + [len(ends) for ends, _ in pieces])
    firsts = np.concatenate(
        [[0], *(lasts + n for (_, lasts), n in zip(pieces, earlier, strict=False))]
    )
    return bounds, firsts


def _where(found: Mask, start: int) -> Offsets:
    return np.flatnonzero(found).astype(np.int32) + np.int32(start)


def _space_delimiters(raw: Bytes) -> Integers:
    """The first of each run of spaces that lies between two cells. The rest are padding."""
    blank = np.concatenate([[False], (raw == _SPACE) | (raw == _TAB), [False]])
    edges = np.flatnonzero(blank[1:] != blank[:-1])
    starts, stops = edges[::2], edges[1::2]
    line_end = np.append((raw == _LF) | (raw == _CR), True)
    return np.compress(~line_end[starts - 1] & ~line_end[stops], starts)


def _enclosing(quotes: Offsets, text: bytes, raw: Bytes, delimiter: str) -> Offsets:
    """The quotes that enclose fields or are doubled inside them."""
    borders = np.zeros(256, bool)
    borders[[ord(delimiter), _CR, _LF, _QUOTE]] = True
    opening, closing = quotes[::2], quotes[1::2]
    if (
        len(opening) == len(closing)
        and borders[raw[opening[opening > 0] - 1]].all()
        and borders[raw[closing[closing < len(raw) - 1] + 1]].all()
    ):
        return quotes
    # Some are padded, or are mere text, as in 5" pipe.
    inside = b"[^%s\r\n]" % re.escape(delimiter.encode())
    field = re.compile(rb'(?<!%s) *+"(?:[^"]++|"")*+"(?= *(?!%s))' % (inside, inside))
    bounds = np.array([at for match in field.finditer(text) for at in match.span()], np.intp)
    return np.compress(np.searchsorted(bounds, quotes, side="right") & 1 == 1, quotes)
