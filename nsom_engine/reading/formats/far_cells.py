"""Stray cells far from the table. The workbook reader sets memory aside for all in between.

A sheet is a chain of records, each a type, a length and a body; a cell's starts with its row and
column. The chain is followed only where the container holds it in one piece, as is usual.
"""

import io
import re
import struct
import zipfile

import numpy as np

from nsom_engine.reading import limits
from nsom_engine.reading.cells.addresses import column_position, position_of
from nsom_engine.reading.containers import XLS_END, XLS_START, tag_prefix, with_parts
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.progress import Progress

_BYTES_PER_PIECE = 1 << 22
AREA_ALWAYS_READ = 1 << 20
_FAR_COLUMN = re.compile(rb' r="([A-Z][A-Z][A-Z])')
_FAR_ROWS, _FAR_COLUMNS = 1000, 100
MOST_STRAYS = 10

_ODS_PART = "content.xml"
_ODS_VALUE = b"office:value-type="
_ODS_ROW = re.compile(rb"<table:table-row[ >].*?</table:table-row>", re.S)
# What follows a run of a thousand empty rows or a hundred empty cells, up to the end of its parent.
_ODS_STRETCHES = (
    (re.compile(rb'<table:table-row [^>]*rows-repeated="\d{4,}"[^>]*>'), b"</table:table>"),
    (
        re.compile(rb'<table:table-cell [^>]*columns-repeated="\d{3,}"[^>]*/>'),
        b"</table:table-row>",
    ),
)


def is_mostly_empty(sheet_xml: bytes, progress: Progress) -> bool:
    return _spanned_area(sheet_xml, progress) > max(AREA_ALWAYS_READ, len(sheet_xml) // 8)


def ods_without_far_cells(data: bytes) -> tuple[bytes, int]:
    """The workbook, and how many cells were taken out of it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        xml, removed = archive.read(_ODS_PART), 0
        most = min(MOST_STRAYS, xml.count(_ODS_VALUE) // 4)
        for stretch, closing in _ODS_STRETCHES:
            pieces, done = [], 0
            for match in stretch.finditer(xml):
                start, stop = match.start(), xml.find(closing, match.end())
                if start >= done and 0 < (cells := xml.count(_ODS_VALUE, start, stop)) <= most:
                    is_rows = closing == b"</table:table>"
                    pieces += [xml[done:start], _ODS_ROW.sub(b"", xml[start:stop]) * is_rows]
                    done, removed = stop, removed + cells
            xml = b"".join([*pieces, xml[done:]])
        if not 0 < removed <= most:
            return data, 0
        return with_parts(archive, {_ODS_PART: xml}), removed


def _spanned_area(xml: bytes, progress: Progress) -> int:
    """Of the rectangle from A1 to the last cell."""
    last = max(0, xml.rfind(b"<%srow " % tag_prefix(xml)))
    last_row = re.search(rb'\sr="(\d+)"', xml[last : last + 200])
    # Some programs state a wrong size, so the last row and the farthest columns count too.
    letters = re.findall(rb'dimension ref="\w+:([A-Z]+)', xml[:2000])
    letters += re.findall(rb' r="([A-Z]+)', xml[last:])
    for start in range(0, len(xml), _BYTES_PER_PIECE):
        progress.check()
        letters += set(_FAR_COLUMN.findall(xml, start, start + _BYTES_PER_PIECE + 8))
    width = max((column_position(text.decode()) + 1 for text in letters), default=0)
    return width * int(last_row[1]) if last_row else 0


def without_far_cells(xml: bytes) -> tuple[bytes, list[str]]:
    prefix = tag_prefix(xml)
    filled = re.compile(rb'<%sc\s[^>]*?\br="(\w+)"[^>]*(?<!/)>.*?</%sc>' % (prefix, prefix), re.S)
    references = [reference.decode() for reference in filled.findall(xml)]
    if not references:
        return xml, []
    rows, columns = np.array([position_of(reference) for reference in references]).T
    far = [references[at] for at in np.flatnonzero(~are_near(rows, columns))]
    dropped = {reference.encode() for reference in far}
    return filled.sub(lambda cell: b"" if cell[1] in dropped else cell[0], xml), far


def are_near(rows: Integers, columns: Integers) -> Mask:
    return (rows <= _last_near(rows, _FAR_ROWS)) & (columns <= _last_near(columns, _FAR_COLUMNS))


def _last_near(positions: Integers, far: int) -> int:
    """The last position before the first long empty stretch beyond the bulk of the cells."""
    beyond = np.unique(positions[positions >= np.quantile(positions, 0.5, method="lower")])
    return int(beyond[np.argmax(np.append(np.diff(beyond) > far, True))])


_SHEET_START = re.compile(rb"\x09\x08\x10\x00\x00\x06\x10\x00")
_SIZE, _BLANK, _FORMULA_TEXT = 0x200, 0x201, 0x207
_SEVERAL_NUMBERS = 0x0BD
_CELLS = {0x006, _SEVERAL_NUMBERS, 0x0D6, 0x0FD, 0x203, 0x204, 0x205, 0x27E}
_TWO_WORDS = struct.Struct("<HH")
_LONGEST_BODY = 8224


def xls_without_far_cells(data: bytes, name: str) -> tuple[bytes, int]:
    """The workbook, and how many cells were taken out of it."""
    edited, removed = bytearray(data), 0
    for sheet in _SHEET_START.finditer(data):
        cells, sizes = _cells_and_sizes(data, sheet.start())
        if not cells:
            continue
        places, rows, columns, counts = np.array(cells).T
        is_far = ~are_near(rows, columns)
        area = (rows.max() + 1) * (columns.max() + 1)
        if area <= AREA_ALWAYS_READ or counts[is_far].sum() > MOST_STRAYS:
            is_far[:] = False
        limits.require_cells(name, *(int(each[~is_far].max()) + 1 for each in (rows, columns)))
        removed += int(counts[is_far].sum())
        # The reader passes over a blank's record, and needs no size: a wrong one only misleads it.
        for at in (*places[is_far].tolist(), *sizes):
            struct.pack_into("<H", edited, at, _BLANK)
    return bytes(edited), removed


def _cells_and_sizes(data: bytes, at: int) -> tuple[list[tuple[int, int, int, int]], list[int]]:
    """Each cell record's place, row, column and count of cells; and where the size is stated."""
    cells: list[tuple[int, int, int, int]] = []
    sizes: list[int] = []
    depth = 0
    while at + 8 <= len(data):
        kind, length = _TWO_WORDS.unpack_from(data, at)
        depth += (kind == XLS_START) - (kind == XLS_END)
        if not depth:
            return (cells, sizes) if not length else ([], [])
        if not kind or length > _LONGEST_BODY:
            break
        if kind in _CELLS:
            count = max(length // 6 - 1, 1) if kind == _SEVERAL_NUMBERS else 1
            row, column = _TWO_WORDS.unpack_from(data, at + 4)
            cells.append((at, row, column, count))
        elif kind == _FORMULA_TEXT and cells:
            cells.append((at, *cells[-1][1:3], 0))
        elif kind == _SIZE:
            sizes.append(at)
        at += 4 + length
    return [], []
