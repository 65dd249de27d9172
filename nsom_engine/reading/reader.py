"""The ways to read a file: each finds the grid that holds its table, and its list of fills."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from nsom_engine.reading.cells.shapes import TO_SHAPE, Kind, classify
from nsom_engine.reading.file_names import PASTED
from nsom_engine.reading.fill_list import is_list, lists_about
from nsom_engine.reading.formats.parquet import parquet_grid
from nsom_engine.reading.formats.text import text_grid
from nsom_engine.reading.formats.workbooks import FILLS_SHEET, Workbook
from nsom_engine.reading.layouts.region import NoTable
from nsom_engine.reading.limits import ADVICE_ON_MEMORY
from nsom_engine.reading.options import ReadOptions
from nsom_engine.reading.sheet import Parsed, Sheet
from nsom_engine.reading.sheet_builder import build_sheet
from nsom_engine.reading.source import Format, Source
from nsom_engine.support.errors import ReadError, ReadsDifferently, SettingsError
from nsom_engine.support.memory import explained_if_exhausted
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import patiently
from nsom_engine.support.wording import listed

_ENOUGH_PERIODS = 6
_ENOUGH_NUMBERS = 2000


def read(
    path: str | os.PathLike[str],
    options: ReadOptions | None = None,
    progress: Progress | None = None,
    **overrides: Any,
) -> Sheet:
    """Read a file's table. Any field of `ReadOptions` may be given by name."""
    options = replace(options or ReadOptions(), **overrides)
    return read_source(Source.open(path, progress), options, progress)


def read_block(
    text: str, options: ReadOptions | None = None, progress: Progress | None = None
) -> Sheet:
    """Read cells that were copied from a spreadsheet."""
    if not text.strip():
        raise ReadError("There is nothing to paste. Copy a block of cells first.")
    source = Source.from_bytes(text.encode(errors="replace"), PASTED)
    options = replace(options or ReadOptions(), encoding="utf-8")
    # One column of figures has no tab, and its commas are not delimiters.
    lines = (line.translate(TO_SHAPE).decode() for line in source.data.splitlines()[1:200])
    if options.delimiter is None and all(classify(line).kind <= Kind.NUMBER for line in lines):
        options = replace(options, delimiter="\t")
    return read_source(source, options, progress)


def read_source(
    source: Source, options: ReadOptions | None = None, progress: Progress | None = None
) -> Sheet:
    """Read bytes that are already loaded, such as an open sheet's with other options."""
    options, progress = options or ReadOptions(), progress or Progress()
    progress.begin(f"Reading {source.name}", until=0)
    with explained_if_exhausted(f"Opening {source.name}", ADVICE_ON_MEMORY):
        sheet = patiently(lambda: _read_source(source, options, progress), progress)
    pa.default_memory_pool().release_unused()  # a run would otherwise come on top of it
    return sheet


def reparsed(sheet: Sheet, progress: Progress) -> Sheet:
    """A project's sheet with the reader's view of its file, if the reader still agrees with it."""
    if isinstance(sheet.spelling, Parsed):
        return sheet
    with suppress(ReadError, SettingsError):
        now = _read_source(sheet.source, sheet.options, progress)
        if now.in_file.equals(sheet.in_file) and now.cell_map.is_like(sheet.cell_map):
            return replace(sheet, spelling=now.spelling)
    raise ReadsDifferently(
        f"This version of NSOM reads {sheet.name} differently from the one that saved the project, "
        "so it cannot put the fills into a copy of the file. Export a clean table, which is the "
        "table as it was saved, or read the file again and fill it."
    )


def _read_source(source: Source, options: ReadOptions, progress: Progress) -> Sheet:
    if source.format.is_workbook:
        return _read_workbook(source, replace(options, encoding=None, delimiter=None), progress)
    if source.format is Format.PARQUET:
        grid = parquet_grid(source, progress, options.edition)
        header_rows = (1,) if options.header_rows is None else options.header_rows
        options = replace(options, header_rows=header_rows, encoding=None, delimiter=None)
    else:
        grid = text_grid(source, options, progress)
        assert grid.fields is not None
        options = replace(options, encoding=grid.fields.encoding, delimiter=grid.fields.delimiter)
    lists = {}
    if source.listing and _looks_for_fills(options):
        with suppress(ReadError):  # A file of that name need not be ours.
            beside = text_grid(Source.from_bytes(source.listing, ""), ReadOptions(), progress)
            lists = {"": beside} if is_list(beside) else {}
    return build_sheet(source, grid, replace(options, sheet=None), (), lists, progress)


def _looks_for_fills(options: ReadOptions) -> bool:
    return options.earlier_fills and options.edition > 1


def _read_workbook(source: Source, options: ReadOptions, progress: Progress) -> Sheet:
    book = Workbook(source, progress, options.edition)

    def read_sheet(name: str) -> Sheet:
        chosen = replace(options, sheet=name)
        names = book.sheet_names
        pages = [n for n in names if n.startswith(FILLS_SHEET) and _looks_for_fills(options)]
        lists = dict(lists_about(name, names, {n: book.grid(n) for n in pages if n != name}))
        return build_sheet(source, book.grid(name), chosen, names, lists, progress)

    if options.sheet is not None:
        wanted = options.sheet.strip().lower()
        alike = [name for name in book.sheet_names if name.strip().lower() == wanted]
        if not alike:
            raise ReadError(
                f"{source.name} has no sheet called {options.sheet}. "
                f"Its sheets are {', '.join(book.sheet_names)}."
            )
        return read_sheet(options.sheet if options.sheet in alike else alike[0])

    # Covers, summaries and lists of names come first in many workbooks, and hold few numbers.
    small: list[tuple[int, Sheet]] = []
    refusals: list[NoTable] = []
    for name in book.candidates():
        try:
            sheet = read_sheet(name)
        except NoTable as refusal:
            refusals.append(refusal)
            continue
        numbers = int(np.count_nonzero(~np.isnan(sheet.values)))
        is_dated = sheet.frequency is not None and len(sheet.frame) >= _ENOUGH_PERIODS
        earlier = max((count for count, _ in small), default=0)
        if numbers >= (max(_ENOUGH_PERIODS, earlier / 2) if is_dated else _ENOUGH_NUMBERS):
            return sheet
        small.append((numbers, sheet))
    if small:
        most = max(count for count, _ in small)
        return next(sheet for count, sheet in small if 2 * count >= most)
    if len(refusals) == 1:
        raise refusals[0]
    raise ReadError(f"No sheet of {source.name} holds a table ({listed(book.sheet_names)}).")
