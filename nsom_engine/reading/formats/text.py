"""Decodes delimited text and splits it into cells, keeping the place of each for an exact copy."""

import codecs
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from nsom_engine.reading import limits
from nsom_engine.reading.cells.context import in_context
from nsom_engine.reading.cells.grid import Bytes, Grid, Offsets, build_grid, text_array
from nsom_engine.reading.options import ReadOptions
from nsom_engine.reading.source import Source
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.errors import ReadError
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import on_every_core

# With more candidates, sheets of numbers are often misjudged.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_LINES = 60
_SAMPLE_LINE_LENGTH = 400
_SAMPLE_BYTES = 1 << 16
_SPACED_CELLS = 30
_SPACED_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?%?|NA|NaN|\.")


def decode(source: Source, encoding: str | None) -> tuple[bytes, str, bytes]:
    """The text in UTF-8, the file's encoding, and its byte-order mark if it has one."""
    data, is_ascii = source.data, source.data.isascii()
    if encoding is None:
        sample = data[:_SAMPLE_BYTES] if is_ascii else data  # The rest would add nothing.
        # Its score for garbled text misjudges sheets of numbers, so it is given nothing to score.
        match = charset_normalizer.from_bytes(
            sample,
            steps=1,
            chunk_size=1,
            threshold=100,
            cp_isolation=_ENCODINGS,
            preemptive_behaviour=False,  # or it obeys words such as "encoding: cp1252" in a cell
        ).best()
        if match is None:
            raise _not_text(source, "a usual encoding")
        encoding = match.encoding
    encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-be" if data.startswith((b"\xfe\xff", b"\0\0\xfe\xff")) else "-le"
    mark = "\ufeff".encode(encoding, "ignore") if encoding.startswith("utf") else b""
    mark = mark if data.startswith(mark) else b""
    text = data[len(mark) :]
    try:
        if not (encoding == "utf-8" and (is_ascii or text.isascii())):
            text = text.decode(encoding).encode()
    except UnicodeError:
        raise _not_text(source, encoding) from None
    if text.count(b"\0", 0, 4096) > min(len(text), 4096) / 5:
        raise _not_text(source, encoding)
    if not text or text.isspace():
        raise ReadError(f"{source.name} is empty.")
    limits.require_unpacked_size(source.name, len(text))
    return text, encoding, mark


def _not_text(source: Source, encoding: str) -> ReadError:
    return ReadError(
        f"{source.name} is not a workbook, nor text in {encoding}. If it is text, choose its "
        "encoding in the reading options, or save it as UTF-8."
    )


def guess_delimiter(text: bytes) -> str:
    if hint := re.match(rb'"?sep=([ -~\t])"?[,;]*[\r\n]', text):
        return hint[1].decode()
    size = _SAMPLE_BYTES
    while size < len(text) and text.count(b"\n", 0, size) < _SAMPLE_LINES and size < 1 << 22:
        size *= 2
    lines = [line for line in text[:size].splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith(b"#")] or lines
    lines = lines[:: max(1, len(lines) // _SAMPLE_LINES)]
    sample = [line.decode(errors="ignore") for line in lines]
    # Quoted text says nothing about the delimiter, and may have been cut by the sampling.
    sample = [re.sub(r'"[^"]*"', "a", line[: 20 * _SAMPLE_LINE_LENGTH]) for line in sample]
    sample = [line.replace('"', "") for line in sample]
    present = [mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) >= len(sample)]
    if present in ([], [","]) and _is_spaced(sample):
        return " "
    if not present:
        return max(",;\t|", key=lambda mark: sum(mark in line for line in sample))
    if present == [","] and _is_one_column_with_decimal_commas(sample):
        return ";"
    # Commas also occur inside numbers and names, so they lose to a mark that is on every line.
    if len(present) > 1 and all(present[0] in line for line in sample[len(sample) // 2 : -2]):
        present = [mark for mark in present if mark != ","]
    if len(present) == 1:
        return present[0]
    dialects = [SimpleDialect(mark, "", "") for mark in present]
    short = "\n".join(line[:_SAMPLE_LINE_LENGTH] for line in sample)
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(short, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q).delimiter)


def _is_spaced(lines: list[str]) -> bool:
    spaced = [_ends_in_spaced_number(line) for line in lines]
    # "31 Jan 2020 12" has spaces too, but so would "31 Jan 2020,12" before its comma.
    has_comma_header = "," in lines[0] and lines[0].count(",") == lines[-1].count(",") > 0
    return 2 * sum(spaced) >= len(lines) and not has_comma_header


def _ends_in_spaced_number(line: str) -> bool:
    cells = line.split()[:_SPACED_CELLS]
    return (
        len(cells) > 1
        and bool(_SPACED_NUMBER.fullmatch(cells[-1]))
        and all("," not in cell or _SPACED_NUMBER.fullmatch(cell) for cell in cells)
        and "," not in cells[0]
        and not re.fullmatch(r"(\d\d? )?[A-Za-z]+ \d{4}", line.strip())
    )


def _is_one_column_with_decimal_commas(lines: list[str]) -> bool:
    return "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?%?", line) for line in lines[1:])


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
        known = grid.fields if grid.edition == options.edition else None
        if known and (options.encoding, options.delimiter) == (known.encoding, known.delimiter):
            return grid
    key = (options.encoding, options.delimiter, options.edition)
    if (cached := source.grids.get(key)) is not None:
        return cached
    text, encoding, byte_order_mark = decode(source, options.encoding)
    delimiter = options.delimiter or guess_delimiter(text)
    fields = fields_of(text, delimiter, source.name, progress)
    limits.require_cells(source.name, len(fields.lengths), int(fields.lengths.max()))
    fields = replace(fields, encoding=encoding, byte_order_mark=byte_order_mark)
    grid = build_grid(fields.raw, fields.firsts, fields.take, _unwrap, progress, options.edition)
    source.grids = {key: (grid := in_context(replace(grid, fields=fields)))}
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
