"""Reads a long text file as a sample of its rows, and as small sheets that share its heading."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from nsom_engine.errors import ReadError
from nsom_engine.memory import bytes_left
from nsom_engine.progress import Progress
from nsom_engine.reading import Layout, ReadOptions, Sheet, Source, limits, read_source
from nsom_engine.reading.delimited import text_grid
from nsom_engine.reading.source import damaged

_PIECE = 2_000_000
_SAMPLE_ROWS, _SAMPLE_BYTES = 40_000, 6_000_000
_MEMORY_PER_CELL, _MEMORY_PER_BYTE = 56, 3
_OPENING_QUOTE = re.compile(rb'(?:^|[,;\t|]) *"(?:[^"]|"")*+$')
_NOT_TEXT = (b"PK", b"\xd0\xcf", b"PAR", b"\xff\xfe", b"\xfe\xff")


def is_long_text(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size < _PIECE:
        return False
    with _opened(path) as (stream, _):
        return not stream.read(4).startswith(_NOT_TEXT)


def needs_streaming(path: Path) -> bool:
    """Whether a long text is past the limits, or more than the memory can hold."""
    with _opened(path) as (stream, file):
        start = stream.read(_PIECE)
        size = path.stat().st_size * len(start) // max(file.tell(), 1)
    cells = size * max(map(start.count, b",;\t|")) / len(start) + size * start.count(b"\n") / len(
        start
    )
    needed = _MEMORY_PER_CELL * cells + _MEMORY_PER_BYTE * size
    return cells > 0.95 * limits.CELLS or size > limits.FILE_BYTES or needed > bytes_left()


class LongFile:
    def __init__(self, path: Path, options: ReadOptions, seed: int, progress: Progress) -> None:
        if options.last_row is not None or options.add_absent:
            raise ReadError(f"{path.name} is read in pieces, so rows cannot be cut off or added.")
        self._path, self._progress, self._encoding = path.absolute(), progress, options.encoding
        start = read_source(self._source(next(self._texts())), options)
        if start.options.layout not in (Layout.TABLE, Layout.DOWN):
            raise ReadError(
                f"{path.name} is too large for the memory, and only a table with a line for each "
                "row can be filled in pieces. Split it."
            )
        fields = start.arrangement.grid.fields
        assert fields is not None and start.options.first_row is not None
        self.heading_lines = start.options.first_row - 1
        self.heading = fields.encode(
            fields.text[: fields.bounds[fields.firsts[self.heading_lines]]]
        )
        shape = ("delimiter", "header_rows", "first_row", "first_column", "layout")
        options = replace(options, **{name: getattr(start.options, name) for name in shape})
        progress.begin("Sampling the rows", until=0.1)
        self.sample = read_source(self._source(self.heading + self._sampled(seed)), options)

    def sheets(self) -> Iterator[Sheet]:
        """All are read as the sample was. Each advances the progress by its share."""
        chosen = replace(self.sample.options, roles=self.sample.roles, encoding=self._encoding)
        bodies = self._bodies()
        body = next(bodies, None)
        while body is not None:
            source, body = self._source(self.heading + body), next(bodies, None)
            grid = text_grid(source, chosen, self._progress)
            # Only the file's own end can have notes below the table.
            options = replace(chosen, last_row=None if body is None else grid.height)
            yield read_source(source, options)

    def _sampled(self, seed: int) -> bytes:
        """Each line draws a lot, and those with the lowest are kept, in the file's order."""
        random, lines, lots = np.random.default_rng(seed), np.empty(0, object), np.empty(0)
        for body in self._bodies():
            new = _lines(body)
            lines = np.append(lines, np.array(new, object))
            lots = np.append(lots, random.random(len(new)))
            most = min(_SAMPLE_ROWS, _SAMPLE_BYTES * len(new) // len(body) + 1)
            kept = np.sort(np.argsort(lots)[:most])
            lines, lots = lines[kept], lots[kept]
        return b"".join(lines)

    def _bodies(self) -> Iterator[bytes]:
        for number, text in enumerate(self._texts(advancing=True)):
            if body := text if number else text[len(self.heading) :]:
                yield body

    def _texts(self, advancing: bool = False) -> Iterator[bytes]:
        """Whole lines. The last piece takes in a short rest, which may be no more than a note."""
        size, done = self._path.stat().st_size, 0
        with _opened(self._path) as (stream, file):
            text = stream.read(_PIECE)
            while len(more := stream.read(_PIECE)) == _PIECE:
                if len(rest := _lines(text)[-1]) > 10 * _PIECE:
                    raise ReadError(f"{self._path.name} has a line that is too long to be a row.")
                if len(rest) < len(text):
                    yield text[: -len(rest)]
                text = rest + more
                self._progress.advance(advancing * (file.tell() - done) / size)
                done = file.tell()
            yield text + more

    def _source(self, text: bytes) -> Source:
        return Source.from_bytes(text, self._path.name, self._path)


def _lines(text: bytes) -> list[bytes]:
    """With their ends. A line end inside quotes does not count, unless the quote is a stray one."""
    lines = text.splitlines(keepends=True)
    if b'"' not in text:
        return lines
    joined: list[bytes] = []
    open_lines: list[bytes] = []
    for line in lines:
        if open_lines or (line.count(b'"') % 2 and _OPENING_QUOTE.search(line)):
            open_lines.append(line)
            if len(open_lines) > 1 and line.count(b'"') % 2:
                joined.append(b"".join(open_lines))
                open_lines = []
        else:
            joined.append(line)
    return joined + [b"".join(open_lines)] * bool(open_lines)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BufferedIOBase, BufferedIOBase]]:
    """The content, and the file that it may be packed in."""
    try:
        with path.open("rb") as file:
            yield (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file), file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise damaged(path.name, error) from error
    except OSError as error:
        raise ReadError(f"{path} cannot be read: {error.strerror}.") from error
