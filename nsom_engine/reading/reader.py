"""Reading from start to finish: bytes, grid, region, arrangement, contents, sheet."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nsom_engine.data.columns import guess_role
from nsom_engine.data.dataset import distinct
from nsom_engine.data.row_index import Frequency, frequency_of
from nsom_engine.data.status import Status
from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.cells.shapes import TO_SHAPE, Kind, classify
from nsom_engine.reading.contents import Contents, contents_of, text_column
from nsom_engine.reading.earlier_fills import EarlierFills, find_earlier_fills
from nsom_engine.reading.file_names import PASTED
from nsom_engine.reading.fill_list import is_list, lists_about
from nsom_engine.reading.formats.parquet import opaque_series, parquet_grid
from nsom_engine.reading.formats.text import text_grid
from nsom_engine.reading.formats.workbooks import FILLS_SHEET, Workbook
from nsom_engine.reading.layouts.arrangement import ABSENT, NOWHERE, Arrangement
from nsom_engine.reading.layouts.detection import arrange
from nsom_engine.reading.layouts.periods import (
    absent_cell_notes,
    absent_dates,
    calendar_notes,
    with_absent,
)
from nsom_engine.reading.layouts.region import NoTable, find_region
from nsom_engine.reading.layouts.sections import with_units
from nsom_engine.reading.limits import ADVICE_ON_MEMORY
from nsom_engine.reading.notation import Notation
from nsom_engine.reading.numbers import are_in_percent
from nsom_engine.reading.options import DELIMITERS, Layout, ReadOptions
from nsom_engine.reading.sheet import Parsed, Sheet, frame_of
from nsom_engine.reading.source import Format, Source
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Codes
from nsom_engine.support.errors import ReadError, ReadsDifferently, SettingsError
from nsom_engine.support.memory import explained_if_exhausted
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import patiently
from nsom_engine.support.wording import counted, listed, some


def summary_of(
    frame: pd.DataFrame, contents: Contents, frequency: Frequency | None, options: ReadOptions
) -> str:
    height, width = frame.shape
    if options.layout is Layout.TABLE or options.layout is None:
        parts = [f"{counted(height, 'row')} × {counted(width, 'column')}"]
    else:
        periods = counted(height, frequency.period_name if frequency else "date")
        series = counted(width - len(contents.texts), "series", "series")
        parts = [f"{series} × {periods}", options.layout.label]
        if contents.texts:
            parts.insert(1, counted(len(contents.texts), "column") + " of text")
        if frame.index[0] > frame.index[-1]:
            parts.append("newest first")
    if options.sheet is not None:
        parts.append(f"sheet {options.sheet}")
    if options.day_first is not None:
        parts.append("day first" if options.day_first else "month first")
    if options.header_rows == ():
        parts.append("no header")
    elif options.header_rows and options.header_rows != (1,):
        noun = "rows" if len(options.header_rows) > 1 else "row"
        parts.append(f"header in {noun} {listed(options.header_rows)}")
    if options.delimiter not in (None, ",") and width > 1:
        parts.append(f"separated by {DELIMITERS.get(options.delimiter or '', options.delimiter)}")
    if options.encoding not in (None, "utf-8"):
        parts.append(f"{options.encoding} text")
    if options.decimal == ",":
        parts.append("decimal commas")
    if contents.shows_percent.any():
        parts.append("1% read as 0.01")
    elif options.percent:
        parts.append("in percent")
    if options.missing:
        parts.append(f"{listed(options.missing)} read as missing")
    return ", ".join(parts)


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
    return _read_grid(source, grid, replace(options, sheet=None), (), lists, progress)


def _looks_for_fills(options: ReadOptions) -> bool:
    return options.earlier_fills and options.edition > 1


def _read_workbook(source: Source, options: ReadOptions, progress: Progress) -> Sheet:
    book = Workbook(source, progress)

    def read_sheet(name: str) -> Sheet:
        chosen = replace(options, sheet=name)
        names = book.sheet_names
        pages = [n for n in names if n.startswith(FILLS_SHEET) and _looks_for_fills(options)]
        lists = dict(lists_about(name, names, {n: book.grid(n) for n in pages if n != name}))
        return _read_grid(source, book.grid(name), chosen, names, lists, progress)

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


@np.errstate(invalid="ignore", over="ignore")  # A cell may hold an infinity.
def _read_grid(
    source: Source,
    grid: Grid,
    options: ReadOptions,
    sheet_names: tuple[str, ...],
    lists: dict[str, Grid],
    progress: Progress,
) -> Sheet:
    """`lists` are those of earlier fills, by their sheets' names."""
    name = source.name if options.sheet is None else f"Sheet {options.sheet} of {source.name}"
    region = find_region(with_units(grid), options, name)
    progress.check()
    arrangement = arrange(region, options, name)
    progress.check()
    notes = [*grid.notes, *region.notes, *arrangement.notes]
    dates, frequency, absent = arrangement.dates, None, pd.DatetimeIndex([])
    if dates is not None:
        frequency = frequency_of(dates)
        absent = absent_dates(dates, frequency)
        if arrangement.layout is Layout.YEAR_BY_MONTH:
            absent = absent[absent.month.isin(dates.month)]  # A grid has no place for the others.
        notes += calendar_notes(dates, frequency, absent, options.add_absent)
        if options.add_absent and len(absent):
            arrangement = with_absent(arrangement, absent)
    contents = contents_of(arrangement, options, progress)
    parsed, ids = Parsed(arrangement, contents), tuple(distinct(arrangement.names))
    frame = frame_of(contents.values, contents.texts, arrangement.dates, ids)

    def rounding(column: int) -> Notation | None:
        notation = parsed.notation(column)
        is_coarser = notation.is_text if source.format.is_workbook else grid.fields is None
        return notation if is_coarser else None

    earlier, leftovers = find_earlier_fills(lists, frame, arrangement, rounding)
    locks = _locks(arrangement, contents, earlier, options)
    if len(earlier.rows) or contents.formulas is not None:
        frame = frame.mask(locks > 0)
    if not _adds_lines(options):
        notes += absent_cell_notes(arrangement)
    if renamed := sorted(set(frame.columns) - set(arrangement.names)):
        notes.append(f"Repeated names are numbered: {some(renamed, str)}.")

    percent = options.percent
    if percent is None:
        has_units = region.grid.kinds is not grid.kinds
        percent = (
            dates is not None
            and not has_units
            and are_in_percent(contents.values, arrangement.names)
        )
    resolved: dict[str, Any] = {
        "first_row": int(region.rows[0]) + 1,
        "last_row": int(region.rows[-1]) + 1,
        "first_column": int(region.columns[0]) + 1,
        "last_column": int(region.columns[-1]) + 1,
        "layout": arrangement.layout,
        "decimal": contents.decimal,
        "percent": percent,
        "missing": contents.missing,
    }
    options = replace(options, **resolved | arrangement.resolved)
    roles = _roles_of(frame, arrangement, contents)
    if source.format is Format.PARQUET and options.edition > 1:
        roles |= dict.fromkeys(opaque_series(source, arrangement), Role.IGNORED)
    in_percent = ~contents.shows_percent & bool(percent)
    in_percent[list(contents.texts)] = False
    return Sheet(
        source=source,
        options=options,
        sheet_names=sheet_names,
        summary=summary_of(frame, contents, frequency, options),
        notes=(*earlier.notes, *notes, *contents.notes),
        ids=ids,
        dates=arrangement.dates,
        date_format=_date_format(arrangement),
        frequency=frequency,
        absent_dates=absent,
        values=contents.values,
        texts=contents.texts,
        roles=roles | dict(options.roles),
        percent=in_percent,
        locks=locks,
        earlier=earlier,
        cell_map=arrangement.cell_map,
        spelling=replace(parsed, leftovers=leftovers),
        from_gaps=contents.from_gaps,
    )


def _date_format(arrangement: Arrangement) -> str:
    dates, pattern = arrangement.dates, arrangement.date_pattern
    if dates is not None and (dates != dates.normalize()).any():
        return "%Y-%m-%d %H:%M:%S" if dates.second.to_numpy().any() else "%Y-%m-%d %H:%M"
    if pattern == "%Y" and dates is not None and (dates.month == 12).all():
        return "%Y"
    return "%Y-%m" if "%" in pattern and "%d" not in pattern else "%Y-%m-%d"


def _adds_lines(options: ReadOptions) -> bool:
    return options.add_absent or options.edition == 1


def _locks(
    arrangement: Arrangement, contents: Contents, earlier: EarlierFills, options: ReadOptions
) -> Codes:
    locks = np.zeros(arrangement.shape, np.uint8)
    locks[contents.stray] = Status.BLANK_STRAY_TEXT
    if arrangement.lines.min() < 0 and options.edition > 1:
        lines = np.broadcast_to(arrangement.lines, arrangement.shape)
        locks[lines == NOWHERE] = Status.BLANK_NO_PLACE
        locks[(lines == ABSENT) & (not options.add_absent)] = Status.BLANK_ABSENT
    locks[earlier.rows, earlier.columns] = np.where(
        earlier.by_hand, Status.BLANK_EARLIER_BY_HAND, Status.BLANK_EARLIER_FILL
    )
    if contents.formulas is not None:
        locks[contents.formulas] = Status.BLANK_FORMULA
    return locks


def with_text_columns(sheet: Sheet, columns: Iterable[int]) -> Sheet:
    """For part of a file, in which a column of text may happen to be empty or to hold figures."""
    contents, options = sheet.parsed.contents, sheet.options
    if not (others := sorted(set(columns) - set(contents.texts))):
        return sheet
    values, stray, texts = contents.values.copy(), contents.stray.copy(), dict(contents.texts)
    values[:, others], stray[:, others] = np.nan, False
    for at in others:
        texts[at] = text_column(sheet.arrangement, at, contents.missing, options.not_missing)
    contents = replace(contents, values=values, stray=stray, texts=texts)
    locks = _locks(sheet.arrangement, contents, sheet.earlier, options)
    spelling = Parsed(sheet.arrangement, contents)
    return replace(sheet, values=values, texts=texts, locks=locks, spelling=spelling)


def _roles_of(frame: pd.DataFrame, arrangement: Arrangement, contents: Contents) -> dict[int, Role]:
    roles = dict.fromkeys(range(frame.shape[1]), Role.NUMBER)
    for at in roles if arrangement.layout is Layout.TABLE else contents.texts:
        roles[at] = guess_role(frame.iloc[:, at])
    labels = [at for at in contents.texts if roles[at] is Role.NUMBER]
    roles |= dict.fromkeys(contents.computed, Role.IGNORED)
    return roles | dict.fromkeys(labels + [0] * arrangement.has_row_numbers, Role.LABEL)
