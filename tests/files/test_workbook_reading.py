"""Workbooks that are sound, though unusual: odd merges and packages, and xlsb."""

import struct

import numpy as np
import openpyxl
import pytest

from nsom_engine.reading import read
from nsom_engine.reading.file_names import SUFFIXES
from nsom_engine.reading.source import Format
from tests.files.samples import (
    assert_reads_as,
    edited_part,
    exported,
    parts_of,
    returns,
    rows_of,
    sheet_of,
    workbook_of,
    zip_of,
)

PANEL = returns()
SKIP_A_MONTH = "xl/worksheets/sheet1.xml", b'<row r="10".*?</row>', b""
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def assert_round_trip(data, folder):
    sheet = sheet_of(data, "funds.xlsx")
    assert_reads_as(sheet, PANEL)
    copy = exported(sheet, folder)[0]
    cells = list(openpyxl.load_workbook(copy)["Data"].values)[1:]
    values = np.array([row[1:4] for row in cells[: len(PANEL)]], float)
    assert np.isfinite(values).all()
    assert (values == PANEL)[PANEL.notna()].sum().sum() == PANEL.count().sum()
    return parts_of(copy.read_bytes())


@pytest.mark.parametrize("span", ["E1:F1", "H1:K3", "A20:C21", "F3:G30", "XFC1:XFD1"])
def test_an_empty_merged_range_beyond_the_table(span, tmp_path):
    data = workbook_of(lambda book: book["Data"].merge_cells(span), Data=rows_of(PANEL))
    assert span.encode() in assert_round_trip(data, tmp_path)["xl/worksheets/sheet1.xml"]


@pytest.mark.filterwarnings("ignore:File contains an invalid specification")
@pytest.mark.parametrize("place", [b"(?<=<sheets>)", b"(?=</sheets>)"])
def test_a_sheet_with_no_part(place, tmp_path):
    module = f'<sheet xmlns:r="{RELATIONS}" name="Module1" sheetId="9" state="veryHidden" r:id=""/>'
    data = edited_part(workbook_of(Data=rows_of(PANEL)), "xl/workbook.xml", place, module.encode())
    assert sheet_of(data).sheet_names == ("Data",)
    assert b"Module1" in assert_round_trip(data, tmp_path)["xl/workbook.xml"]
    assert exported(sheet_of(edited_part(data, *SKIP_A_MONTH), add_absent=True), tmp_path, "b.xlsx")


def test_backslashes_in_the_archive(tmp_path):
    parts = parts_of(workbook_of(Data=rows_of(PANEL)))
    data = zip_of({name.replace("/", "\\"): content for name, content in parts.items()})
    copy = assert_round_trip(data, tmp_path)
    assert set(parts) < set(copy)
    assert not any("\\" in name for name in copy)


def record(kind, body=b""):
    def varying(number):
        return bytes([number & 0x7F | 0x80, number >> 7] if number > 0x7F else [number])

    return varying(kind) + varying(len(body)) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def counted(tokens, extra=b""):
    return b"".join(struct.pack("<I", len(part)) + part for part in (tokens, extra))


def xlsb_of(rows):
    """A tuple is a formula: its tokens, their extra bytes, and any record that follows the cell."""
    cells = []
    for row, values in enumerate(rows):
        cells.append(record(0, struct.pack("<IIH7x", row, 0, 300)))
        for column, value in enumerate(values):
            start = struct.pack("<II", column, 0)
            if isinstance(value, tuple):
                shown = struct.pack("<dH", row / 64, 0)
                cells += record(9, start + shown + counted(*value[:2])), *value[2:]
            elif isinstance(value, str):
                cells.append(record(6, start + wide(value)))
            elif value == value:
                cells.append(record(5, start + struct.pack("<d", value)))
    size = record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1))
    sheet = [record(129), size, record(145), *cells, record(146), record(130)]
    entry = record(156, struct.pack("<II", 0, 1) + wide("rId1") + wide("Data"))
    book = [record(131), record(143), entry, record(144), record(132)]

    def relation(kind, target):
        return (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="rId1" Type="{RELATIONS}/{kind}" Target="{target}"/></Relationships>'
        )

    return zip_of(
        {
            "_rels/.rels": relation("officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": b"".join(book),
            "xl/_rels/workbook.bin.rels": relation("worksheet", "worksheets/sheet1.bin"),
            "xl/worksheets/sheet1.bin": b"".join(sheet),
        }
    )


def text_dated_rows():
    header, *rows = rows_of(PANEL)
    return [header, *([f"{day:%Y-%m-%d}", *values] for day, *values in rows)]


def test_xlsb_is_read_and_copied_as_xlsx(tmp_path):
    (path := tmp_path / "funds.xlsb").write_bytes(xlsb_of(text_dated_rows()))
    assert path.suffix in SUFFIXES
    assert read(path).source.format is Format.XLSB
    assert exported(read(path), tmp_path)[0].name == "funds.filled.xlsx"
    (folder := tmp_path / "again").mkdir()
    assert_round_trip(path.read_bytes(), folder)


def test_computed_columns_of_xlsb():
    header, *rows = text_dated_rows()
    header += ["Own", "Shared", "Constant", "Column"]
    three_to_the_left = struct.pack("<BIH", 0x4C, 0, 0xC000 | -3 % 0x4000)
    shared = record(427, struct.pack("<4I", 1, len(rows), 5, 5) + counted(three_to_the_left))
    for row, values in enumerate(rows, 1):
        beside = struct.pack("<BIH", 0x44, row, 0xC001)
        pointer = struct.pack("<BI", 1, 1), struct.pack("<I", 5), *[shared] * (row == 1)
        values += [(beside, b""), pointer, (b"\x1e\x07\0", b""), (beside + b"\x42\x01\x09\0", b"")]
    sheet = sheet_of(xlsb_of([header, *rows]))
    assert [sheet.frame.columns[at] for at in sorted(sheet.parsed.contents.computed)] == [
        "Own",
        "Shared",
    ]
