"""Splits delimited text into cells, keeping the place of each so that a copy can be exact."""

import codecs
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import charset_normalizer
import numpy as np
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect
from numpy.typing import NDArray

from nsom_engine.arrays import Integers
from nsom_engine.errors import ReadError
from nsom_engine.progress import Progress
from nsom_engine.reading import limits
from nsom_engine.reading.grid import Grid, build_grid, text_array
from nsom_engine.reading.options import ReadOptions
from nsom_engine.reading.source import Source

Bytes = NDArray[np.uint8]

# With more candidates, sheets of numbers are often misjudged.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_QUOTE, _CR, _LF, _SPACE, _TAB = b'"\r\n \t'
_SAMPLE_LINES = 60
_SAMPLE_LINE_LENGTH = 400
_PIECE = 1 << 20


@dataclass(frozen=True, eq=False)
class Fields:
    text: bytes
    """In UTF-8, without a byte-order mark."""
    encoding: str
    byte_order_mark: bytes
    delimiter: str
    ends: Integers
    """The position of the delimiter or line end after each field."""
    firsts: Integers
    """The number of each row's first field, and lastly the count of all fields."""

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.firsts)

    def spans(self, fields: Integers) -> tuple[Integers, Integers]:
        """Where fields start and stop in `text`, with their quotes and padding."""
        starts = np.where(fields > 0, self.ends[fields - 1] + 1, 0)
        stops = self.ends[fields]
        before = np.frombuffer(self.text, np.uint8)[stops - 1]
        return starts, stops - ((before == _CR) & (stops > starts))

    def encode(self, text: bytes) -> bytes:
        """Text in UTF-8 as the file itself would hold it."""
        if self.encoding != "utf-8":
            text = text.decode().encode(self.encoding)
        return self.byte_order_mark + text


def text_grid(source: Source, options: ReadOptions, progress: Progress) -> Grid:
    for grid in list(source.grids.values()):
        known = grid.fields
        if known and (options.encoding, options.delimiter) == (known.encoding, known.delimiter):
            return grid
    key = (options.encoding, options.delimiter)
    if (cached := source.grids.get(key)) is not None:
        return cached
    text, encoding, byte_order_mark = _decode(source, options.encoding)
    delimiter = options.delimiter or _guess_delimiter(text)
    ends, firsts, cells = _split(text, delimiter, source.name, progress)
    fields = Fields(text, encoding, byte_order_mark, delimiter, ends, firsts)
    grid = replace(build_grid(cells, int(fields.lengths.max()), progress), fields=fields)
    source.grids = {key: grid}
    return grid


def _decode(source: Source, encoding: str | None) -> tuple[bytes, str, bytes]:
    data = source.data
    if encoding is None:
        # Its score for garbled text misjudges sheets of numbers, so it is given nothing to score.
        match = charset_normalizer.from_bytes(
            data, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS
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
        if not (encoding == "utf-8" and text.isascii()):
            text = text.decode(encoding).encode()
    except UnicodeError:
        raise _not_text(source, encoding) from None
    if text.count(b"\0", 0, 4096) > min(len(text), 4096) / 5:
        raise _not_text(source, encoding)
    if not text or text.isspace():
        raise ReadError(f"{source.name} is empty.")
    return text, encoding, mark


def _not_text(source: Source, encoding: str) -> ReadError:
    return ReadError(
        f"{source.name} is not a workbook, nor text in {encoding}. If it is text, choose its "
        "encoding in the reading options, or save it as UTF-8."
    )


def _guess_delimiter(text: bytes) -> str:
    if hint := re.match(rb'"?sep=([ -~\t])"?[,;]*[\r\n]', text):
        return hint[1].decode()
    lines = [line for line in text[: 1 << 22].splitlines() if line.strip()]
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
    number = r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?%?"
    ending = re.compile(rf"\s*[^\s,]*[^\s,](?: +(?:{number}|[^\s,]+))* +(?:{number}|NA|\.)\s*")
    month_and_year = re.compile(r"\s*(\d\d? )?[A-Za-z]+ \d{4}\s*")
    spaced = [ending.fullmatch(line[:200].rpartition(" ")[0] if len(line) > 200 else line)
              and not month_and_year.fullmatch(line) for line in lines]  # fmt: skip
    # "31 Jan 2020 12" has spaces too, but so would "31 Jan 2020,12" before its comma.
    has_comma_header = "," in lines[0] and lines[0].count(",") == lines[-1].count(",") > 0
    return 2 * sum(map(bool, spaced)) >= len(lines) and not has_comma_header


def _is_one_column_with_decimal_commas(lines: list[str]) -> bool:
    return "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?%?", line) for line in lines[1:])


def _split(
    text: bytes, delimiter: str, name: str, progress: Progress
) -> tuple[Integers, Integers, Any]:
    """The fields' ends, the rows' first fields, and the unquoted cells padded to a rectangle."""
    raw = np.frombuffer(text, np.uint8)
    kept = np.empty(len(raw), bool)
    for start in range(0, len(raw), _PIECE):
        progress.check()
        piece = raw[start : start + _PIECE]
        np.logical_or(piece == ord(delimiter), piece == _LF, out=kept[start : start + _PIECE])
    if delimiter == " ":
        kept = raw == _LF
        kept[_space_delimiters(raw)] = True
    returns = np.flatnonzero(raw == _CR) if b"\r" in text else np.empty(0, np.intp)
    paired = raw[np.minimum(returns + 1, len(raw) - 1)] == _LF
    kept[returns[~paired]] = True
    if np.count_nonzero(kept) > 2 * limits.CELLS:
        rows = text.count(b"\n") + 1
        limits.require_cells(name, rows, int(np.count_nonzero(kept)) // rows + 1)
    ends, dropped = np.flatnonzero(kept), returns[paired]
    progress.check()

    if b'"' in text:
        quotes = _quotes(text, raw, delimiter)
        quoted = np.searchsorted(quotes, ends) & 1 == 1
        kept[ends[quoted]] = False
        ends = ends[~quoted]
        # Of a doubled quote inside a field, the second stays.
        doubled = 2 + 2 * np.flatnonzero(quotes[2::2] == quotes[1:-1:2] + 1)
        dropped = dropped[np.searchsorted(quotes, dropped) & 1 == 0]
        dropped = np.sort(np.concatenate([dropped, np.delete(quotes, doubled)]), kind="stable")
    marks = raw[ends]
    lasts = np.flatnonzero((marks == _LF) | (marks == _CR))
    if not (len(lasts) and ends[lasts[-1]] == len(raw) - 1):
        ends, lasts = np.append(ends, len(raw)), np.append(lasts, len(ends))
    firsts = np.append(0, lasts + 1)
    lengths = np.diff(firsts)
    width = int(lengths.max())
    limits.require_cells(name, len(lengths), width)
    progress.check()

    kept[dropped] = True
    content = raw[np.logical_not(kept, out=kept)]
    offsets = np.arange(1, -len(ends), -1)
    offsets[0] = 0
    offsets[1:] += ends
    if len(dropped):
        offsets[1:] -= np.searchsorted(dropped, ends)
    if (lengths < width).any():
        repeats = np.ones(len(offsets), np.intp)
        repeats[firsts[1:]] += width - lengths
        offsets = np.repeat(offsets, repeats)
    return ends, firsts, text_array(offsets, content)


def _space_delimiters(raw: Bytes) -> Integers:
    """The first of each run of spaces that lies between two cells. The rest are padding."""
    blank = np.concatenate([[False], (raw == _SPACE) | (raw == _TAB), [False]])
    edges = np.flatnonzero(blank[1:] != blank[:-1])
    starts, stops = edges[::2], edges[1::2]
    line_end = np.append((raw == _LF) | (raw == _CR), True)
    return np.compress(~line_end[starts - 1] & ~line_end[stops], starts)


def _quotes(text: bytes, raw: Bytes, delimiter: str) -> Integers:
    """The positions of the quotes that enclose fields or are doubled inside them."""
    quotes = np.flatnonzero(raw == _QUOTE)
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
