"""A workbook's sheets as grids of their stored values."""

import datetime
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import python_calamine as calamine

from nsom_engine.reading import limits
from nsom_engine.reading.cells.addresses import address, position_of
from nsom_engine.reading.cells.context import in_context
from nsom_engine.reading.cells.grid import Grid, stored_grid, text_array
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.containers import FAULTS, Package, tag_prefix
from nsom_engine.reading.formats.far_cells import (
    is_mostly_empty,
    ods_without_far_cells,
    without_far_cells,
    xls_without_far_cells,
)
from nsom_engine.reading.formulas.binary import xls_formulas, xlsb_formulas
from nsom_engine.reading.formulas.precedents import Precedents
from nsom_engine.reading.formulas.references import BookFormulas
from nsom_engine.reading.formulas.xml import has_formulas, ods_formulas, xlsx_formulas
from nsom_engine.reading.options import EDITION
from nsom_engine.reading.source import Format, Source, damaged, encrypted
from nsom_engine.support.arrays import Mask
from nsom_engine.support.errors import ReadError
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted, not_read, some

FILLS_SHEET = "NSOM fills"
MASK_SHEET = "NSOM mask"
UNCOMPUTED = "(formula with no stored value)"

_CELLS_PER_PIECE = 1 << 16
_FORMATS_FROM_BYTES = 1 << 23
_BYTES_PER_PIECE = 1 << 22
# The workbook reader gives a formula's value, but not the formula.
_FORMULAS: dict[Format, Callable[[bytes, list[str], Progress], BookFormulas]] = {
    Format.XLSX: xlsx_formulas,
    Format.XLSM: xlsx_formulas,
    Format.XLSB: xlsb_formulas,
    Format.XLS: xls_formulas,
    Format.ODS: ods_formulas,
}


class Workbook:
    def __init__(self, source: Source, progress: Progress, edition: int = EDITION) -> None:
        self._source, self._progress, self._edition = source, progress, edition
        with self._explained():
            data, self._far_count = source.data, 0
            if source.format is Format.ODS:
                data, self._far_count = ods_without_far_cells(data)
            elif source.format is Format.XLS:
                data, self._far_count = xls_without_far_cells(data, source.name)
            zipped = source.format in (Format.XLSX, Format.XLSM)
            self._package = Package(data) if zipped else None
            data = self._package.readable() if self._package else data
            self._book = calamine.load_workbook(io.BytesIO(data))
        self._sheets = [
            sheet
            for sheet in self._book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        self.sheet_names = tuple(sheet.name for sheet in self._sheets)
        visible = calamine.SheetVisibleEnum.Visible
        self.hidden_names = {sheet.name for sheet in self._sheets if sheet.visible != visible}

    def candidates(self) -> list[str]:
        """The sheets that may hold the data, in order."""
        names = [n for n in self.sheet_names if not n.startswith((FILLS_SHEET, MASK_SHEET))]
        with self._explained():
            if self._package and (filled := self._package.table_sheet) in names:
                return [str(filled)]
        if MASK_SHEET in self.sheet_names:
            return names[:1]
        return [name for name in names if name not in self.hidden_names] or names

    def grid(self, name: str) -> Grid:
        cached = self._source.grids.get(name)
        if cached is None or cached.edition != self._edition:
            with self._explained():
                cached = self._source.grids[name] = self._load(name)
        return cached

    def values(self, name: str) -> Iterator[tuple[int, int, list[object]]]:
        """Each row's number, first column and typed values."""
        with self._explained():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            yield from _rows(sheet)

    def _load(self, name: str) -> Grid:
        book, package, progress = self._book, self._package, self._progress
        notes: tuple[str, ...] = ()
        if self._far_count:
            notes = (f"Not read: {counted(self._far_count, 'cell')} far from any table.",)
        formulas, number_format, may_have_formulas = [], None, True
        if package:
            part = package.sheet_parts[name]
            xml = package.read(part, progress)
            if is_mostly_empty(xml, progress):
                xml, far = without_far_cells(xml)
                book = calamine.load_workbook(io.BytesIO(package.readable({part: xml})))
                if far:
                    notes = (not_read("Cell", far, str, "far from the table"),)
            if may_have_formulas := has_formulas(xml):
                formulas = _uncomputed_formulas(xml, progress)
            number_format = partial(package.number_format, xml[:_FORMATS_FROM_BYTES])
            del xml
        can_merge = self._source.format is not Format.ODS
        sheet = book.get_sheet_by_name(name, load_merged_cells=can_merge)
        grid = _grid_of(
            sheet, formulas, f"Sheet {name} of {self._source.name}", progress, self._edition
        )
        if formulas:
            notes += (
                f"The workbook holds no value for {counted(len(formulas), 'formula')} "
                f"({some(formulas, lambda cell: address(*cell))}). Open it in a spreadsheet "
                "program and save it, so that they are calculated.",
            )
        merged = tuple(sheet.merged_cell_ranges) if can_merge else ()
        precedents = self._precedents(name) if may_have_formulas else None
        return replace(
            grid, merged=merged, number_format=number_format, notes=notes, precedents=precedents
        )

    def _precedents(self, name: str) -> Precedents:
        # The grid outlives this workbook, and must hold neither it nor the source's other grids.
        source, sheets = replace(self._source, grids={}), self._book.sheet_names
        formulas = partial(_FORMULAS[source.format], source.data, sheets)
        return Precedents(sheets, name, formulas, partial(_filled_cells, source))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        name = self._source.name
        try:
            yield
        except calamine.PasswordError as error:
            raise encrypted(name) from error
        except (calamine.CalamineError, *FAULTS) as error:
            if "limit exceeded" in str(error):
                raise ReadError(
                    f"A sheet of {name} spans more than the limit of {limits.CELLS:,} cells. "
                    "Press Ctrl+End in it to find any cell far from the table, and delete that."
                ) from error
            raise damaged(name, error) from error
        except BaseException as error:
            if type(error).__name__ == "PanicException":  # Rust's, which no module exports
                raise damaged(name, error) from error
            raise


def _filled_cells(source: Source, names: list[str], progress: Progress) -> Iterator[Mask]:
    book = Workbook(source, progress)
    for name in names:
        yield book.grid(name).kinds != Kind.EMPTY.value
        source.grids.clear()


def _rows(sheet: calamine.CalamineSheet) -> Iterator[tuple[int, int, list[object]]]:
    if sheet.start is None:
        return
    # Rows come from the sheet's top, but columns from the first one that is used.
    for row, values in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True)):
        yield row, sheet.start[1], list(values)


def _grid_of(
    sheet: calamine.CalamineSheet,
    formulas: list[tuple[int, int]],
    name: str,
    progress: Progress,
    edition: int,
) -> Grid:
    corners = [*formulas, sheet.end or (-1, -1)]
    height, width = (max(corner[axis] for corner in corners) + 1 for axis in (0, 1))
    limits.require_cells(name, height, width)
    stored = np.full((height, width), np.nan)
    texts = {row * width + column: UNCOMPUTED for row, column in formulas}
    rows = _rows(sheet)
    while piece := list(islice(rows, max(1, _CELLS_PER_PIECE // max(width, 1)))):
        progress.check()
        top, left, first = piece[0]
        values = np.array(list(chain.from_iterable(row[2] for row in piece)), object)
        types = np.fromiter(map(id, map(type, values)), np.intp, len(values))
        is_number = (types == id(float)) | (types == id(int))
        numbers = np.full(len(values), np.nan)
        numbers[is_number] = values[is_number]
        stored[top : top + len(piece), left : left + len(first)] = numbers.reshape(len(piece), -1)
        others = np.flatnonzero(~is_number & (types != id(type(None))))
        down, across = np.divmod(others, len(first))
        places = ((top + down) * width + left + across).tolist()
        texts |= {
            at: text for at, v in zip(places, values[others], strict=True) if (text := _text(v))
        }
    order = sorted(texts)
    spelled = [texts[at].encode(errors="replace") for at in order]
    limits.require_unpacked_size(name, sum(map(len, spelled)))
    offsets = np.zeros(height * width + 1, np.int32)
    offsets[np.array(order, np.intp) + 1] = list(map(len, spelled))
    cells = text_array(np.cumsum(offsets, out=offsets), b"".join(spelled))
    return in_context(stored_grid(cells, stored, progress, edition))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, calamine.CellError):
        return value.value if value.value.startswith("#") else "#ERROR!"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


def _uncomputed_formulas(xml: bytes, progress: Progress) -> list[tuple[int, int]]:
    """Programs that do not calculate leave these. They read as blanks, but are not gaps."""
    p = tag_prefix(xml)
    valueless = rb"<%sf(?:\s[^>]*)?(?:/>|>[^<]*</%sf>)\s*(?:<%sv\s*/>|<%sv></%sv>)?\s*</%sc>"
    pattern, cells, stop = re.compile(valueless % ((p,) * 6)), [], 0
    while (start := stop) < len(xml):
        progress.check()
        stop = xml.find(b"</%srow>" % p, start + _BYTES_PER_PIECE) % (len(xml) + 1)
        for match in pattern.finditer(xml, start, stop):
            tag = xml[xml.rfind(b"<%sc " % p, 0, match.start()) : match.start()]
            if b't="str"' not in tag and (reference := re.search(rb'\br="(\w+)"', tag)):
                cells.append(position_of(reference[1].decode()))
    return cells
