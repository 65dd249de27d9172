"""An xls, xlsb or ods workbook as an xlsx of its values, in which a copy can then be made."""

import io
import struct
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from lxml import etree
from python_calamine import CellError

from nsom_engine.reading.cells.addresses import SHEET_COLUMNS, SHEET_ROWS
from nsom_engine.reading.containers import Package, stream_of, xls_records, xlsb_records
from nsom_engine.reading.formats.workbooks import Workbook
from nsom_engine.reading.source import Format, Source
from nsom_engine.support.arrays import Mask
from nsom_engine.support.progress import Progress
from nsom_engine.writing.workbook.new_workbook import composing, free_sheet_name, require_sheet_size

FROM_A_GAP = "(formula on a gap)"

_WIDTH, _WIDENED = 12, 256
_VERY_HIDDEN = 2
# MS-XLS 2.3: BoundSheet8, Row and ColInfo.
_XLS_SHEET, _XLS_ROW, _XLS_COLUMNS = 0x085, 0x208, 0x07D
# MS-XLSB 2.3: BrtBundleSh, BrtRowHdr and BrtColInfo.
_XLSB_SHEET, _XLSB_ROW, _XLSB_COLUMNS = 156, 0, 60
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Hidden:
    """Of one sheet. A column without width is as hidden as one that is flagged."""

    rows: list[range] = field(default_factory=list)
    columns: list[range] = field(default_factory=list)
    is_very_hidden: bool = False
    """Excel does not offer to show such a sheet."""


def hidden_in(source: Source, names: tuple[str, ...], progress: Progress) -> dict[str, Hidden]:
    """`names` are those of all the worksheets, in order."""
    if source.format is Format.ODS:
        return dict(zip(names, _in_ods(source.data, progress), strict=True))
    try:
        if source.format is Format.XLS:
            return dict(zip(names, _in_xls(source.data, progress), strict=True))
        return dict(_in_xlsb(source.data, names, progress))
    except struct.error as error:
        raise ValueError("a record is cut short") from error


def _in_xls(data: bytes, progress: Progress) -> Iterator[Hidden]:
    stream = stream_of(data, "Workbook") or stream_of(data, "Book")
    for kind, body in xls_records(stream, 0):
        if kind == _XLS_SHEET:
            start, state, sheet_type = struct.unpack_from("<IBB", body)
            if not sheet_type:
                yield _in_xls_sheet(stream, start, Hidden([], [], state & 3 == _VERY_HIDDEN))
            progress.check()


def _in_xls_sheet(stream: bytes, start: int, hidden: Hidden) -> Hidden:
    for kind, body in xls_records(stream, start):
        if kind == _XLS_ROW:
            row, flags = struct.unpack_from("<H10xH", body)
            if flags & 0x20:
                hidden.rows.append(range(row, row + 1))
        elif kind == _XLS_COLUMNS:
            first, last, width, flags = struct.unpack_from("<HHH2xB", body)
            if flags & 1 or not width:
                hidden.columns.append(range(first, last + 1))
    return hidden


def _in_xlsb(
    data: bytes, names: tuple[str, ...], progress: Progress
) -> Iterator[tuple[str, Hidden]]:
    package = Package(data)
    book, targets = package.read(package.workbook_part, progress), package.targets
    for kind, body in xlsb_records(book):
        if kind == _XLSB_SHEET:
            link, after = _xlsb_text(body, 8)
            if (name := _xlsb_text(body, after)[0]) in names:
                hidden = _in_xlsb_sheet(package.read(targets[link], progress), progress)
                hidden.is_very_hidden = body[0] == _VERY_HIDDEN
                yield name, hidden


def _in_xlsb_sheet(sheet: bytes, progress: Progress) -> Hidden:
    hidden = Hidden()
    for kind, body in xlsb_records(sheet):
        if kind == _XLSB_ROW:
            progress.check()
            row, flags = struct.unpack_from("<I6xH", body)
            if flags & 0x1000:
                hidden.rows.append(range(row, row + 1))
        elif kind == _XLSB_COLUMNS:
            first, last, width, flags = struct.unpack_from("<III4xB", body)
            if flags & 1 or not width:
                hidden.columns.append(range(first, last + 1))
    return hidden


def _xlsb_text(part: bytes, at: int) -> tuple[str, int]:
    """The text, and where it ends. A length of -1 stands for none."""
    end = at + 4 + 2 * max(0, struct.unpack_from("<i", part, at)[0])
    return part[at + 4 : end].decode("utf-16-le", "replace"), end


def _in_ods(data: bytes, progress: Progress) -> Iterator[Hidden]:
    tags = [_ODS + name for name in ("table", "table-row", "table-column")]
    hidden, counts = Hidden(), {"row": 0, "column": 0}
    with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("content.xml") as content:
        for _, node in etree.iterparse(content, tag=tags, resolve_entities=False, huge_tree=True):
            progress.check()
            above = list(node.iterancestors())
            axis = node.tag.removeprefix(_ODS + "table").lstrip("-")
            # A cell or a drawing may hold a table of its own.
            if sum(parent.tag == tags[0] for parent in above) != bool(axis):
                continue
            if axis:
                repeats = int(node.get(f"{_ODS}number-{axis}s-repeated", "1"))
                lines = range(counts[axis], counts[axis] + repeats)
                is_folded = any(group.get(_ODS + "display") == "false" for group in above)
                if is_folded or node.get(_ODS + "visibility", "visible") != "visible":
                    (hidden.rows if axis == "row" else hidden.columns).append(lines)
                counts[axis] = lines.stop
            else:
                if node.get(_ODS + "name") is not None:  # A link's stored values have no name.
                    yield hidden
                hidden, counts = Hidden(), dict.fromkeys(counts, 0)
            node.clear()


def as_xlsx(
    source: Source, table_sheet: str, from_gaps: Collection[tuple[int, int]], progress: Progress
) -> tuple[bytes, dict[str, str]]:
    """Each value keeps its address, and what was hidden stays so. Also each sheet's name there.

    `from_gaps` are cells of the table whose formulas' results would pass for reported values.
    """
    book = Workbook(source, progress)
    hidden = hidden_in(source, book.sheet_names, progress)
    shown = [name for name in book.sheet_names if name not in book.hidden_names]
    in_front = shown[0] if shown and table_sheet not in shown else table_sheet
    names: dict[str, str] = {}
    with composing() as (composer, output):
        for name in book.sheet_names:
            names[name] = free_sheet_name(name, names.values())
            page = composer.book.add_worksheet(names[name])
            if name == in_front:
                page.activate()
            elif hidden[name].is_very_hidden:
                page.very_hidden()
            elif name in book.hidden_names:
                page.hide()
            _set_columns(page, hidden[name].columns)
            is_hidden = _mask(hidden[name].rows, SHEET_ROWS)
            for row, left, values in book.values(name):
                progress.check()
                require_sheet_size(row + 1, left + len(values))
                if is_hidden[row]:
                    page.set_row(row, options={"hidden": True})
                    # XlsxWriter passes over a row that has no cell.
                    page.write_blank(row, left, None, composer.style())
                for column, value in enumerate(values, left):
                    if name == table_sheet and (row, column) in from_gaps:
                        value = FROM_A_GAP
                    composer.put(
                        page, row, column, value.value if isinstance(value, CellError) else value
                    )
    return output.getvalue(), names


def _set_columns(page: Any, hidden: list[range]) -> None:
    page.set_column(0, _WIDENED - 1, _WIDTH)
    for column in np.flatnonzero(_mask(hidden, SHEET_COLUMNS)).tolist():
        page.set_column(column, column, _WIDTH, options={"hidden": True})


def _mask(stretches: list[range], size: int) -> Mask:
    mask = np.zeros(size, bool)
    for stretch in stretches:
        mask[stretch.start : stretch.stop] = True
    return mask
