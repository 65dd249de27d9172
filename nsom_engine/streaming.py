"""Fills a text table larger than the memory: learns from a sample, then writes in pieces."""

import codecs
import gc
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from io import BufferedIOBase
from pathlib import Path

import numpy as np
import pyarrow as pa

from nsom_engine.data.status import Status
from nsom_engine.data.structures import survey
from nsom_engine.imputation.fitting import Fitted, fit
from nsom_engine.imputation.pipeline import assembled
from nsom_engine.reading import Layout, ReadOptions, Sheet, Source, limits, read_source
from nsom_engine.reading.cells.addresses import column_letters
from nsom_engine.reading.file_names import list_beside, name_parts
from nsom_engine.reading.formats.text import text_grid
from nsom_engine.reading.missing_codes import guess_codes
from nsom_engine.reading.sheet_builder import with_text_columns
from nsom_engine.reading.source import damaged
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import Ranking
from nsom_engine.results.fills import Fills
from nsom_engine.settings import Settings
from nsom_engine.support.errors import ReadError, SettingsError, WriteError
from nsom_engine.support.memory import bytes_left
from nsom_engine.support.permissions import Permissions
from nsom_engine.support.progress import Progress
from nsom_engine.writing import ledger
from nsom_engine.writing.atomic import replacing
from nsom_engine.writing.cell_mapping import place
from nsom_engine.writing.fills import fills_of
from nsom_engine.writing.listing import headings, listing_lines
from nsom_engine.writing.plain_csv import heading_line
from nsom_engine.writing.targets import is_copy_of, targets_for
from nsom_engine.writing.text_copy import text_copy

_PIECE = 2_000_000
_SAMPLE_ROWS, _SAMPLE_BYTES = 40_000, 4_000_000
_MEMORY_PER_CELL, _MEMORY_PER_BYTE = 56, 3
_OPENING_QUOTE = re.compile(rb'(?:^|[,;\t|]) *"(?:[^"]|"")*+$')
_LIST_START = re.compile(rb"(\xef\xbb\xbf)?cell,(date,series|row,column),value,reason,was,lower ")
# The sample settles what a whole column's blanks mean, and each piece those of its own rows.
_BY_ROW = (Status.BLANK_NOT_APPLICABLE, Status.BLANK_SAME_AS_ABOVE)
_WHOLE_COLUMN = (Status.BLANK_MEANS_NONE, Status.BLANK_RARE)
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
    cells = size * (max(map(start.count, b",;\t|")) + start.count(b"\n")) / max(len(start), 1)
    needed = _MEMORY_PER_CELL * cells + _MEMORY_PER_BYTE * size
    return cells > 0.95 * limits.CELLS or size > limits.FILE_BYTES or needed > bytes_left()


class LongFile:
    def __init__(self, path: Path, options: ReadOptions, seed: int, progress: Progress) -> None:
        if options.last_row is not None or options.add_absent:
            raise ReadError(f"{path.name} is read in pieces, so rows cannot be cut off or added.")
        if options.earlier_fills and _has_list(path):
            raise ReadError(
                f"{path.name} is read in pieces, so its earlier fills cannot be told from reported "
                "values. Fill the original, or add --no-earlier-fills to take them as reported."
            )
        self.permissions = Permissions.of(path)
        self._path, self._progress, self._chosen = path.absolute(), progress, options
        start = read_source(self._source(next(self._texts())), options)
        if start.options.layout not in (Layout.TABLE, Layout.DOWN):
            raise ReadError(
                f"{path.name} is too large for the memory, and only a table with a line for each "
                "row can be filled in pieces. Split it."
            )
        fields = start.arrangement.grid.fields
        assert fields is not None and start.options.first_row is not None
        self.heading_lines = lines = start.options.first_row - 1
        self.heading = fields.encode(fields.text[: fields.bounds[fields.firsts[lines]]])
        self.lead, self.lead_lines = self.heading, lines + (not start.options.header_rows)
        """What each piece starts with."""
        shape = ("delimiter", "header_rows", "first_row", "first_column", "layout")
        options = replace(options, **{name: getattr(start.options, name) for name in shape})
        if not options.header_rows:
            # Without a name, a column that is empty in one piece would not be read there.
            names = (f'"Column {column_letters(at)}"' for at in range(fields.lengths.max()))
            self.lead += f"{fields.delimiter.join(names)}\r\n".encode()
            options = replace(options, header_rows=(lines + 1,), first_row=lines + 2)
        progress.begin("Sampling the rows", until=0.1)
        self.sample = read_source(self._source(self.lead + self._sampled(seed)), options)
        self.missing = self.sample.parsed.contents.missing
        """The codes for a gap that have been met so far."""

    def sheets(self) -> Iterator[Sheet]:
        """All are read as the sample was. Each advances the progress by its share."""
        first_row = self.lead_lines + 1
        chosen = replace(self.sample.options, roles=self.sample.roles, first_row=first_row)
        if self.sample.source.data.isascii():
            chosen = replace(chosen, encoding=self._chosen.encoding)
        bodies = self._bodies()
        body = next(bodies, None)
        while body is not None:
            source, body = self._source(self.lead + body), next(bodies, None)
            grid = text_grid(source, chosen, self._progress)
            # Only the file's own end can have notes below the table.
            options = replace(chosen, last_row=None if body is None else grid.height)
            sheet = read_source(source, replace(options, missing=self.missing))
            if rare := self._rare_codes(sheet):
                self.missing += rare
                sheet = read_source(source, replace(options, missing=self.missing))
            yield with_text_columns(sheet, self.sample.texts)

    def _rare_codes(self, sheet: Sheet) -> tuple[str, ...]:
        """Codes for a gap, such as -999, that the sample happened to miss."""
        seen, values = self.sample.values, sheet.values
        if self._chosen.missing is not None or seen.shape[1] != values.shape[1]:
            return ()
        is_number = ~np.isin(np.arange(seen.shape[1]), list(self.sample.texts))
        return guess_codes(np.vstack((seen, values)), is_number, self._chosen.not_missing)

    def _sampled(self, seed: int) -> bytes:
        """Each line draws a lot, and those with the lowest are kept, in the file's order."""
        # A stream of its own, since made-up data may have come from the same seed.
        random = np.random.default_rng(seed).spawn(1)[0]
        lines, lots = np.empty(0, object), np.empty(0)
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


def _has_list(path: Path) -> bool:
    with suppress(OSError), list_beside(path).open("rb") as file:
        return bool(_LIST_START.match(file.read(100)))
    return False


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


@dataclass(frozen=True)
class Streamed:
    rows: int
    filled: int
    left_blank: int
    missing: tuple[str, ...]
    """The codes that were read as gaps."""
    ranking: Ranking | None
    """On the sample."""
    paths: list[Path]


def stream(
    file: LongFile, settings: Settings, output: Path, overwrite_source: bool, progress: Progress
) -> Streamed:
    """Writes a copy of the file and its list of fills, which has no intervals."""
    sample = file.sample
    surveyed = survey(sample.dataset, settings)
    if surveyed.index.has_time:
        raise SettingsError(
            f"{sample.name} is too large for the memory. Filling it in pieces would ignore the "
            "order of its dates, and fill before a launch or after a closure. If that is what you "
            "want, add --as table; otherwise split it."
        )
    if not is_copy_of(sample, output, clean=False):
        raise WriteError(f"{sample.name} is filled in pieces, so only a copy of it can be written.")
    paths = targets_for(sample, output, False, overwrite_source)
    needed = ledger.LOST_INPUTS if sample.source.is_at(output) else ledger.ANY_INPUTS
    fitted = fit(sample.frame, settings)
    has_no_gaps = np.isin(surveyed.status, _WHOLE_COLUMN).any(axis=0)
    fitted = replace(fitted, fillable=fitted.fillable & ~has_no_gaps)
    progress.begin("Filling in pieces", until=1)
    lines, rows, filled, gaps = file.heading_lines, 0, 0, 0
    with (
        replacing(paths, file.permissions, progress) as (copy_file, listing),
        gzip.GzipFile("", "wb", 6, copy_file, 0)
        if name_parts(output)[2]
        else nullcontext(copy_file) as copy,
    ):
        copy.write(file.heading)
        for sheet in file.sheets():
            fills = fills_of(sheet, _completed(sheet, fitted))
            placement = place(fills)
            if not rows:
                mark = b"" if sample.source.data.isascii() else codecs.BOM_UTF8
                listing.write(mark + heading_line(headings(fills), ","))
            copy.write(text_copy(placement, progress)[len(file.lead) :])
            lines -= file.lead_lines
            cells = placement.cells[0] + lines, placement.cells[1]
            listing.writelines(listing_lines(fills.as_written(progress), cells, progress, rows))
            lines += sheet.arrangement.grid.height
            rows, filled = rows + len(sheet.frame), filled + len(fills.rows)
            gc.collect(1)  # a piece's parts refer to each other
            pa.default_memory_pool().release_unused()
            gaps += int(np.count_nonzero(sheet.frame.isna()))
    ledger.record(paths, needed)
    return Streamed(rows, filled, gaps - filled, file.missing, fitted.ranking, paths)


def _completed(sheet: Sheet, fitted: Fitted) -> Completion:
    """A column that is empty in this piece is filled all the same, if the sample had it."""
    surveyed = survey(sheet.dataset, fitted.settings)
    is_filled = sheet.frame.isna().to_numpy() & fitted.fillable & ~sheet.locked
    is_filled &= ~np.isin(surveyed.status, _BY_ROW)
    status = np.where(surveyed.status == Status.OBSERVED, Status.OBSERVED, Status.BLANK_BY_ROLE)
    status[is_filled] = Status.FILLED
    surveyed = replace(surveyed, status=status.astype(np.uint8), categories=fitted.categories)
    places = surveyed.filled
    values = fitted.values_for(sheet.frame)[places.rows, places.columns]
    unknown = np.full(len(values), np.nan)
    fills = Fills(values, values, unknown, unknown)
    return assembled(surveyed, fitted.settings, fills, {}, 0)
