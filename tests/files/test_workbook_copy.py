"""The copy of a workbook keeps everything that the user had in it."""

import datetime
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from python_calamine import load_workbook

from nsom_engine import impute
from nsom_engine.reading import read
from nsom_engine.reading.formulas.syntax import shifted
from nsom_engine.support.errors import WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing import suggested_path
from nsom_engine.writing.cell_mapping import place
from nsom_engine.writing.fills import fills_of
from nsom_engine.writing.workbook import sheet_filling
from nsom_engine.writing.workbook.copying import workbook_copy
from tests.files.samples import (
    converted,
    edited_part,
    exported,
    filled,
    parts_of,
    read_back,
    returns,
    rows_of,
    sheet_of,
    workbook_of,
    zip_of,
)

pytestmark = pytest.mark.filterwarnings("ignore:Sparkline Group")

PANEL = returns()
SHEET = "xl/worksheets/sheet1.xml"


def rich_workbook(frame=PANEL, macros=None, **options):
    """With formats, formulas and their values, a chart, a text box, sparklines and a comment."""
    book = xlsxwriter.Workbook(output := io.BytesIO(), options)
    data, summary = book.add_worksheet("Data"), book.add_worksheet("Summary")
    date, percent = (book.add_format({"num_format": code}) for code in ("mmm-yy", "0.00%"))
    data.write_row(0, 0, ["Date", *frame])
    for row, (day, values) in enumerate(frame.iterrows(), 1):
        data.write_datetime(row, 0, day, date)
        for column, value in enumerate(values, 1):
            if not np.isnan(value):
                data.write_number(row, column, value, percent)
    data.write_formula("C4", "=NA()", None, "#N/A")
    data.write_formula("D2", "=A2*0+" + str(frame.iloc[0, 2]), percent, frame.iloc[0, 2])
    data.write_comment("B2", "Checked")
    data.conditional_format("B2:D15", {"type": "3_color_scale"})
    summary.write_formula("A1", "=COUNT(Data!B2:D99)", None, int(frame.count().sum()))
    summary.write_rich_string("A2", "Net ", book.add_format({"bold": True}), "returns")
    summary.add_sparkline("A3", {"range": "Data!B2:B15"})
    summary.insert_textbox("C1", "Draft")
    chart = book.add_chart({"type": "line"})
    chart.add_series({"values": "=Data!$B$2:$B$15"})
    summary.insert_chart("C9", chart)
    book.define_name("Alder", "=Data!$B$2:$B$15")
    if macros:
        book.add_vba_project(io.BytesIO(macros), is_stream=True)
    book.close()
    return output.getvalue()


def values_in(path, name):
    return load_workbook(path).get_sheet_by_name(name, load_merged_cells=False).to_python()


def test_everything_else_survives_byte_for_byte(tmp_path):
    sheet = sheet_of(source := rich_workbook(macros=b"macros"), "funds.xlsm")
    (copy,) = exported(sheet, tmp_path)
    old, new = parts_of(source), parts_of(copy.read_bytes())
    edited = {SHEET, "xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"}
    assert {name for name in old if old[name] != new[name]} == edited | {"[Content_Types].xml"}
    assert copy.name == "funds.filled.xlsm"
    assert b"macroEnabled" in new["[Content_Types].xml"]
    assert old[SHEET].split(b"</sheetData>")[1] == new[SHEET].split(b"</sheetData>")[1]
    assert values_in(copy, "Data")[1][3] == PANEL.iloc[0, 2]
    assert openpyxl.load_workbook(copy)["Data"]["D2"].value.startswith("=A2*0")
    with pytest.raises(WriteError, match="macros"):
        exported(sheet, tmp_path, "funds.xlsx")


def test_fills_are_formatted_highlighted_and_listed(tmp_path):
    sheet = sheet_of(rich_workbook(), "funds.xlsx")
    (copy,) = exported(sheet, tmp_path, completion=(completion := filled(sheet)))
    book = openpyxl.load_workbook(copy)
    for name, value in (("C4", completion.frame.iloc[2, 1]), ("B7", completion.frame.iloc[5, 0])):
        cell = book["Data"][name]
        assert (cell.value, cell.number_format, cell.fill.fill_type) == (value, "0.00%", "solid")
    assert book["Data"]["B2"].fill.fill_type is None
    assert book.calculation.fullCalcOnLoad
    listing = values_in(copy, "NSOM fills")
    assert listing[1][:6] == [
        "C4",
        "2019-03-31",
        "Birch",
        completion.frame.iloc[2, 1],
        "gap",
        "=NA()",
    ]
    assert {row[9]: row[10] for row in listing}["Method"] == "Interpolation (interpolate)"


@pytest.mark.parametrize("adds_rows", [False, True])
def test_libreoffice_opens_the_copy(adds_rows, tmp_path):
    frame = PANEL.drop(PANEL.index[8]) if adds_rows else PANEL
    sheet = sheet_of(rich_workbook(frame), "funds.xlsx", add_absent=True)
    (copy,) = exported(sheet, tmp_path, completion=(completion := filled(sheet)))
    saved = converted(copy.read_bytes(), "xlsx", tmp_path)
    pd.testing.assert_frame_equal(read_back(saved).frame, completion.frame, atol=1e-14)
    assert openpyxl.load_workbook(saved)["Summary"]["A1"].value == "=COUNT(Data!B2:D99)"
    assert any("chart" in name for name in parts_of(saved.read_bytes()))


@pytest.mark.parametrize("date_1904", [False, True])
def test_added_rows_go_on_a_new_sheet_so_that_no_formula_shifts(date_1904, tmp_path):
    source = rich_workbook(PANEL.drop(PANEL.index[8]), date_1904=date_1904)
    (copy,) = exported(sheet_of(source, "funds.xlsx", add_absent=True), tmp_path)
    assert parts_of(copy.read_bytes())[SHEET] == parts_of(source)[SHEET].replace(
        b' tabSelected="1"', b""
    )
    book = openpyxl.load_workbook(copy)
    assert book.active.title == "Data filled"
    assert [page.title for page in book if page.sheet_view.tabSelected] == ["Data filled"]
    added = book.active["A10"]
    assert (added.value, added.number_format) == (datetime.datetime(2019, 9, 30), "mmm-yy")
    assert book.active["D2"].value == PANEL.iloc[0, 2]
    assert any("In place of some formulas" in str(row[-1]) for row in book["NSOM fills"].values)


def test_a_shared_formula_outlives_the_cell_that_spelled_it(tmp_path):
    data = rich_workbook()
    master = b'<f t="shared" ref="C4:C6" si="0">IF(B4&lt;9,$D4+D$2,"B4")</f>'
    data = edited_part(data, SHEET, rb"<f>NA\(\)</f>", master)
    data = edited_part(data, SHEET, rb'(<c r="C[56]"[^>]*>)', rb'\1<f t="shared" si="0"/>')
    (copy,) = exported(sheet_of(data, "funds.xlsx"), tmp_path)
    assert openpyxl.load_workbook(copy)["Data"]["C6"].value == '=IF(B6<9,$D6+D$2,"B4")'
    assert values_in(copy, "Data")[5][2] == PANEL.iloc[4, 1]


@pytest.mark.parametrize(
    ("formula", "moved"),
    [
        ("A1+$B$2+Z$3+$C4", "B3+$B$2+AA$3+$C6"),
        ("SUM(A:B,2:3,A1:B2)", "SUM(B:C,4:5,B3:C4)"),
        ("LOG10(A1)*1E5+Q1!A1+'Q1 A2'!A1", "LOG10(B3)*1E5+Q1!B3+'Q1 A2'!B3"),
        ("Funds[A1]&amp;&quot;A1&quot;&amp;A1", "Funds[A1]&amp;&quot;A1&quot;&amp;B3"),
    ],
)
def test_references_move_as_in_a_spreadsheet(formula, moved):
    assert shifted(formula, 2, 1) == moved


def test_part_of_an_array_formula_is_never_replaced(tmp_path):
    array = b'<f t="array" ref="C4:C5">A4:A5/0</f>'
    data = edited_part(rich_workbook(), SHEET, rb"<f>NA\(\)</f>", array)
    (copy,) = exported(sheet_of(data, "funds.xlsx"), tmp_path)
    assert array in parts_of(copy.read_bytes())[SHEET]
    assert read(copy).options.sheet == "Data filled"
    assert read_back(copy).frame.notna().all().all()


def test_the_calculation_chain_goes_with_a_replaced_formula(tmp_path):
    parts = parts_of(rich_workbook())
    kind = b"http://schemas.openxmlformats.org/officeDocument/2006/relationships/calcChain"
    parts["xl/calcChain.xml"] = b'<calcChain><c r="C4" i="1"/></calcChain>'
    relation = b'<Relationship Id="x" Type="%s" Target="calcChain.xml"/></Rel' % kind
    data = edited_part(zip_of(parts), "xl/_rels/workbook.xml.rels", b"</Rel", relation)
    (copy,) = exported(sheet_of(data, "funds.xlsx"), tmp_path)
    copied = parts_of(copy.read_bytes())
    assert not any(b"calcChain" in name.encode() + content for name, content in copied.items())


@pytest.mark.parametrize("adds_rows", [False, True])
@pytest.mark.parametrize("habit", ["prefixes", "no addresses", "no styles"])
def test_workbooks_from_other_programs(habit, adds_rows, tmp_path):
    frame = PANEL.drop(PANEL.index[8]) if adds_rows else PANEL
    rows = [
        [str(row[0])[:10], *("n/a" if v != v else v for v in row[1:])] for row in rows_of(frame)
    ]
    data = workbook_of(Data=rows)
    if habit == "prefixes":
        data = edited_part(data, SHEET, rb"<(/?)(?=\w)", rb"<\1x:")
        data = edited_part(data, SHEET, b"xmlns=", b"xmlns:x=")
    elif habit == "no addresses":
        data = edited_part(data, SHEET, rb' r="\w+"', b"")
    else:
        data = edited_part(
            data, "xl/_rels/workbook.xml.rels", rb"<Relationship [^>]*styles[^>]*>", b""
        )
        data = edited_part(data, "[Content_Types].xml", rb"<Override [^>]*styles[^>]*>", b"")
        data = zip_of({name: part for name, part in parts_of(data).items() if "styles" not in name})
    sheet = sheet_of(data, "funds.xlsx", add_absent=True)
    (copy,) = exported(sheet, tmp_path)
    assert read_back(copy).frame.equals(filled(sheet).frame)
    assert openpyxl.load_workbook(copy)[read(copy).options.sheet]["C4"].fill.fill_type == "solid"


def test_numbers_kept_as_text_get_fills_like_them(tmp_path):
    rows = rows_of(PANEL)
    rows[1:] = [[day, *(v if v != v else f"{v:.2%}" for v in row)] for day, *row in rows[1:]]
    sheet = sheet_of(workbook_of(Data=rows), "funds.xlsx")
    (copy,) = exported(sheet, tmp_path)
    written = values_in(copy, "Data")[3][2]
    assert written == f"{filled(sheet).frame.iloc[2, 1]:.2%}"
    assert values_in(copy, "NSOM fills")[1][3] == float(written[:-1] + "e-2")


def test_an_export_reopens_on_its_sheet_and_can_be_exported_again(tmp_path):
    data = workbook_of(**{"First": rows_of(returns(seed=1)), "O'Neil & Co": rows_of(PANEL)})
    (copy,) = exported(sheet_of(data, "funds.xlsx", sheet="O'Neil & Co"), tmp_path)
    (again,) = exported(read(copy), tmp_path)
    assert read(again).options.sheet == "O'Neil & Co"
    assert read(again).sheet_names[2:] == ("NSOM fills",)


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_older_and_open_workbooks_are_saved_as_xlsx(kind, tmp_path):
    data = workbook_of(Notes=[["Ours", "=1+1", True]], Data=[["Returns"], [], *rows_of(PANEL)])
    sheet = read(converted(data, kind, tmp_path))
    assert suggested_path(sheet).name == "book.filled.xlsx"
    (copy,) = exported(sheet, tmp_path)
    assert read_back(copy).frame.equals(filled(sheet).frame)
    assert values_in(copy, "Notes")[0][:2] == ["Ours", 2]
    assert values_in(copy, "Data")[0][0] == "Returns"


def mixed_table():
    """With a gap among stored numbers, among numbers kept as text and among categories."""
    rows = [[n + 0.25, f"{n}.5%", "Equity" if n % 4 else "Bond"] for n in range(1, 21)]
    rows[4][0] = rows[8][1] = rows[13][2] = None
    return sheet_of(workbook_of(Data=[["Size", "Fee", "Kind"], *rows]), "funds.xlsx")


@pytest.mark.parametrize("spoilt", ["A3", "A6", "B10", "C15"])
def test_a_copy_that_does_not_read_back_is_not_saved(spoilt, tmp_path, monkeypatch):
    honest, sheet = sheet_filling.SheetFiller.in_place, mixed_table()
    completion = impute(sheet.frame, "mean")
    (copy,) = exported(sheet, tmp_path, completion=completion)
    assert [row[0] for row in values_in(copy, "NSOM fills")[1:4]] == ["A6", "B10", "C15"]
    copy.unlink()
    cell = re.compile(rb'<c r="%s".*?</c>' % spoilt.encode())
    wrong = b'<c r="%s"><v>7</v></c>' % spoilt.encode()
    monkeypatch.setattr(
        sheet_filling.SheetFiller, "in_place", lambda self: cell.sub(wrong, honest(self))
    )
    with pytest.raises(WriteError, match="did not read back"):
        exported(sheet, tmp_path, completion=completion)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("word", ["=1+1", "A & <B>", "two\r\nlines", "_x0041_", " padded ", "😀"])
def test_any_category_reads_back(word, tmp_path):
    sheet = mixed_table()
    placement = place(fills_of(sheet, impute(sheet.frame, "mean")))
    placement.fills.words[-1] = word
    (copy := tmp_path / "copy.xlsx").write_bytes(workbook_copy(placement, Progress())[0])
    assert values_in(copy, "Data")[14][2] == word


def test_a_fill_without_a_cell_of_its_own_is_an_error():
    sheet = sheet_of(rich_workbook(), "funds.xlsx")
    placement = place(fills_of(sheet, filled(sheet)))
    placement.lines[1], placement.columns[1] = 3, placement.columns[0]
    with pytest.raises(WriteError, match="read back"):
        workbook_copy(placement, Progress())
