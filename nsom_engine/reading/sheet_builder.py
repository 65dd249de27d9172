"""From a grid of cells to a `Sheet`: region, arrangement, contents, earlier fills and roles."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.data.columns import guess_role
from nsom_engine.data.dataset import distinct
from nsom_engine.data.row_index import Frequency
from nsom_engine.data.status import Status
from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.contents import Contents, contents_of, text_column
from nsom_engine.reading.earlier_fills import EarlierFills, find_earlier_fills
from nsom_engine.reading.formats.parquet import opaque_columns
from nsom_engine.reading.layouts.arrangement import ABSENT, NOWHERE, Arrangement
from nsom_engine.reading.layouts.detection import arrange
from nsom_engine.reading.layouts.periods import (
    absent_cell_notes,
    absent_dates,
    calendar_notes,
    frequency_in,
    with_absent,
)
from nsom_engine.reading.layouts.region import find_region
from nsom_engine.reading.layouts.sections import with_units
from nsom_engine.reading.notation import Notation
from nsom_engine.reading.numbers import are_in_percent
from nsom_engine.reading.options import DELIMITERS, Layout, ReadOptions
from nsom_engine.reading.sheet import Parsed, Sheet, frame_of
from nsom_engine.reading.source import Format, Source
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Codes
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted, listed, quoted, some


@np.errstate(invalid="ignore", over="ignore")  # A cell may hold an infinity.
def build_sheet(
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
        frequency = frequency_in(dates, options.edition)
        absent = absent_dates(dates, frequency)
        if arrangement.layout is Layout.YEAR_BY_MONTH:
            absent = absent[absent.month.isin(dates.month)]  # A grid has no place for the others.
        if not arrangement.takes_new_lines:
            absent = absent[:0]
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
            and are_in_percent(contents.values, arrangement.names, options.edition)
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
    roles = _roles_of(frame, arrangement, contents, options.edition)
    if source.format is Format.PARQUET and options.edition > 1 and not arrangement.grid.transposed:
        is_opaque = np.isin(arrangement.places(0, slice(None))[1], opaque_columns(source))
        roles |= dict.fromkeys(np.flatnonzero(is_opaque).tolist(), Role.IGNORED)
    in_percent = ~contents.shows_percent & bool(percent)
    in_percent[list(contents.texts)] = False
    return Sheet(
        source=source,
        options=options,
        sheet_names=sheet_names,
        summary=_summary(frame, contents, frequency, options) + _about_dates(arrangement),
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


def _roles_of(
    frame: pd.DataFrame, arrangement: Arrangement, contents: Contents, edition: int
) -> dict[int, Role]:
    roles = dict.fromkeys(range(frame.shape[1]), Role.NUMBER)
    guessed = set(roles if arrangement.layout is Layout.TABLE else contents.texts)
    if edition >= 2 and arrangement.layout is Layout.DOWN:  # whole numbers may be ids
        guessed.update(np.flatnonzero(~(contents.values[:100] % 1 > 0).any(axis=0)).tolist())
    for at in guessed:
        roles[at] = guess_role(frame.iloc[:, at], edition)
    labels = [at for at in contents.texts if roles[at] is Role.NUMBER]
    labels += arrangement.attribute_dates
    roles |= dict.fromkeys(contents.computed, Role.IGNORED)
    return roles | dict.fromkeys(labels + [0] * arrangement.has_row_numbers, Role.LABEL)


def _about_dates(arrangement: Arrangement) -> str:
    if not (positions := arrangement.attribute_dates):
        return ""
    names = some(positions, lambda at: quoted(arrangement.names[at]))
    return (
        f". {names} {'are dates' if positions[1:] else 'is a date'} about each row, not a time axis"
    )


def _summary(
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
        is_stated = str(options.encoding).startswith("utf")
        parts.append(f"{'' if is_stated else 'taken to be '}{options.encoding} text")
    if options.decimal == ",":
        parts.append("decimal commas")
    if contents.shows_percent.any():
        parts.append("1% read as 0.01")
    elif options.percent:
        parts.append("in percent")
    if options.missing:
        parts.append(f"{listed(options.missing)} read as missing")
    return ", ".join(parts)
