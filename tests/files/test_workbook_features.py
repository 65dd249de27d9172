"""What a workbook's copy does about pivot tables, queries, filters, hiding and earlier exports."""

import copy
import datetime
import io
import re
import struct

import openpyxl
import pytest
from lxml import etree
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

from nsom_engine.reading import Source
from nsom_engine.reading.containers import stream_of
from nsom_engine.support.progress import Progress
from nsom_engine.writing import listing
from nsom_engine.writing.cell_mapping import place
from nsom_engine.writing.fills import fills_of
from nsom_engine.writing.workbook.copying import workbook_copy
from nsom_engine.writing.workbook.to_xlsx import Hidden, hidden_in
from tests.files.samples import (
    converted,
    edited_part,
    exported,
    filled,
    parts_of,
    returns,
    rows_of,
    sheet_of,
    workbook_of,
    zip_of,
)

PANEL = returns()
SHORT = PANEL.drop(PANEL.index[8])
"""It lacks the month that belongs in row 10. The gaps of both are C4 and B7."""
SHEET, BOOK = "xl/worksheets/sheet1.xml", "xl/workbook.xml"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"


def copy_of(data, name="funds.xlsx", **options):
    """The copy's bytes, and its notes as one text."""
    sheet = sheet_of(data, name, **options)
    copy, notes = workbook_copy(place(fills_of(sheet, filled(sheet))), Progress())
    return copy, " ".join(notes)


def opened(data):
    return openpyxl.load_workbook(io.BytesIO(data))


def resaved(data, edit):
    edit(book := opened(data))
    book.save(output := io.BytesIO())
    return output.getvalue()


def relations(*links):
    entries = (
        f'<Relationship Id="r{n}" Type="{k}" Target="{t}"/>' for n, (k, t) in enumerate(links)
    )
    return f'<Relationships xmlns="{PACKAGE}">{"".join(entries)}</Relationships>'


def hidden_rows(page):
    return [row for row, look in page.row_dimensions.items() if look.hidden]


def hidden_columns(page):
    looks = page.column_dimensions.values()
    return sorted(at for look in looks if look.hidden for at in range(look.min, look.max + 1))


@pytest.mark.parametrize(("area", "is_inside"), [("A1:B15", True), ("D1:G15", False)])
@pytest.mark.parametrize(
    ("kind", "xml", "called"),
    [
        (
            "pivotTable",
            '<pivotTableDefinition {}><location ref="{}"/></pivotTableDefinition>',
            "pivot",
        ),
        ("table", '<table {} ref="{}" tableType="queryTable"/>', "query"),
        ("table", '<table {} ref="{}" tableType="xml"/>', "query"),
        ("queryTable", '<queryTable {} name="fund prices"/>', "query"),
        ("table", '<table {} ref="{}"/>', None),
    ],
)
def test_nothing_is_written_where_a_refresh_would_undo_it(kind, xml, called, area, is_inside):
    def name_range(book):
        book["Data"].defined_names.add(DefinedName("fund_prices", attr_text=f"Data!{area}"))

    parts = parts_of(workbook_of(name_range, Data=rows_of(PANEL)))
    parts["xl/owner.xml"] = xml.format(f'xmlns="{MAIN}"', area)
    parts["xl/worksheets/_rels/sheet1.xml.rels"] = relations((f"{OFFICE}/{kind}", "../owner.xml"))
    copy, notes = copy_of(zip_of(parts))
    again = sheet_of(copy, "copy.xlsx")
    if called and is_inside:
        assert parts_of(copy)[SHEET] == parts[SHEET].replace(b' tabSelected="1"', b"")
        assert again.options.sheet == "Data filled"
        assert f"because the gap in B7 is part of a {called}" in notes
    else:
        assert (again.options.sheet, notes) == ("Data", "")


def test_the_notes_stand_beside_the_list():
    copy, notes = copy_of(workbook_of(Data=rows_of(SHORT)), add_absent=True)
    assert "new sheet Data filled" in notes
    assert ("note", notes) in [row[-2:] for row in opened(copy)["NSOM fills"].values]


@pytest.mark.parametrize("kind", ["sheet", "table", "advanced", "no condition"])
def test_a_new_sheet_shows_filtered_rows_and_hides_the_other_hidden_ones(kind):
    def filter_rows(book):
        page = book["Data"]
        page["A17"] = "Not for clients"
        for row in (3, 9, 17):
            page.row_dimensions[row].hidden = True
        if kind == "table":
            page.add_table(table := Table(displayName="Funds", ref="A1:D14"))
            table._initialise_columns()
            table.autoFilter.add_filter_column(1, ["0.01"])
            return
        page.auto_filter.ref = "A1:D14"
        if kind == "sheet":
            page.auto_filter.add_filter_column(1, ["0.01"])
        page.sheet_properties.filterMode = kind == "advanced"

    copy, notes = copy_of(workbook_of(filter_rows, Data=rows_of(SHORT)), add_absent=True)
    book, is_filtered = opened(copy), kind != "no condition"
    assert hidden_rows(book["Data"]) == [3, 9, 17]
    assert hidden_rows(book["Data filled"]) == ([18] if is_filtered else [3, 9, 10, 18])
    assert ("filtered out" in notes) == is_filtered


def test_with_dates_across_a_new_sheet_keeps_columns_hidden_and_within_the_sheet():
    columns = [(3, 3, 1), (12, 12, 1), (20, 16382, 0), (16383, 16383, 1), (16384, 16384, 0)]
    tags = "".join(f'<col min="{a}" max="{b}" width="9" hidden="{h}"/>' for a, b, h in columns)
    data = workbook_of(Data=list(zip(*rows_of(SHORT), strict=True)))
    data = edited_part(data, SHEET, b"<sheetData>", f"<cols>{tags}</cols><sheetData>".encode())
    page = opened(copy_of(data, add_absent=True)[0])["Data filled"]
    assert hidden_columns(page) == [3, 13, 16384]
    spans = [(look.min, look.max) for look in page.column_dimensions.values()]
    assert spans == [(3, 3), (13, 13), (21, 16383), (16384, 16384)]


def test_the_new_sheet_of_a_hidden_sheet_is_hidden():
    def hide(book):
        book["Data"].sheet_state = "veryHidden"

    data = workbook_of(hide, Cover=[["Funds"]], Data=rows_of(SHORT))
    book = opened(copy_of(data, sheet="Data", add_absent=True)[0])
    assert (book.active.title, book["Data filled"].sheet_state) == ("Cover", "veryHidden")


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_what_another_format_hides_stays_hidden_and_its_times_stay_times(kind, tmp_path):
    def hide(book):
        book["Data"].column_dimensions["D"].hidden = True
        book["Data"].row_dimensions[5].hidden = True
        book["Notes"].column_dimensions.group("B", "C", hidden=True)
        book["Notes"].row_dimensions.group(2, 4, hidden=True)
        book["Pay"].sheet_state = "hidden"
        book.active = 1

    times = [datetime.time(9, 30), datetime.time()]
    if kind == "xls":  # The reader gives an ods file's longer durations as text.
        times.append(datetime.timedelta(hours=36, seconds=5))
    notes = [times, ["a"], [], ["b", "c"], ["d"]]
    data = workbook_of(hide, Pay=[["Secret"]], Notes=notes, Data=rows_of(PANEL))
    data = converted(data, kind, tmp_path).read_bytes()
    if kind == "xls":  # LibreOffice has no very hidden sheets.
        data, changes = re.subn(rb"(?s)(\x85\0.\0....)\x01(\0\x03\0Pay)", b"\\1\x02\\2", data)
        assert changes == 1
    book = opened(copy_of(data, f"funds.{kind}")[0])
    assert (hidden_rows(book["Data"]), hidden_columns(book["Data"])) == ([5], [4])
    assert (hidden_rows(book["Notes"]), hidden_columns(book["Notes"])) == ([2, 3, 4], [2, 3])
    assert book["Pay"].sheet_state == ("veryHidden" if kind == "xls" else "hidden")
    assert list(next(book["Notes"].values)) == times


def test_what_an_xlsb_hides_is_found():
    def record(kind, body):
        return (
            bytes([kind & 0x7F | 0x80, kind >> 7] if kind > 127 else [kind])
            + bytes([len(body)])
            + body
        )

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    columns = [(0, 0, 2000, 0, 2), (1, 2, 2000, 0, 3), (5, 5, 0, 0, 2)]
    sheet = [record(60, struct.pack("<IIIIH", *each)) for each in columns]
    for row, flags in ((0, 0x2000), (70_000, 0x1000)):
        sheet.append(record(0, struct.pack("<IIHHBI", row, 0, 300, flags, 0, 0)))
    parts = {
        "_rels/.rels": relations((f"{OFFICE}/officeDocument", "xl/workbook.bin")),
        "xl/_rels/workbook.bin.rels": relations((f"{OFFICE}/worksheet", "sheet.bin")),
        "xl/workbook.bin": record(156, struct.pack("<II", 2, 1) + text("r0") + text("Données")),
        "xl/sheet.bin": b"".join(sheet),
    }
    found = hidden_in(Source.from_bytes(zip_of(parts), "funds.xlsb"), ("Données",), Progress())
    assert found == {"Données": Hidden([range(70_000, 70_001)], [range(1, 3), range(5, 6)], True)}


def test_an_xls_stream_is_followed_from_sector_to_sector():
    content, order, end = (
        bytes(n // 512 for n in range(4600)),
        [9, 3, 2, 10, 4, 8, 5, 7, 6],
        2**32 - 2,
    )
    table, sectors = [2**32 - 3, end, *[2**32 - 1] * 126], [b""] * 11
    for n, (sector, following) in enumerate(zip(order, [*order[1:], end], strict=True)):
        table[sector], sectors[sector] = following, content[n * 512 :][:512]
    sectors[0] = struct.pack("<128I", *table)
    name = "Workbook\0".encode("utf-16-le")
    sectors[1] = bytes(128) + struct.pack("<64sHB49xIQ", name, len(name), 2, order[0], len(content))
    header = struct.pack("<30xH12x9I", 9, 1, 1, 0, 4096, end, 0, end, 0, 0).ljust(512, b"\xff")
    data = header + b"".join(sector.ljust(512, b"\0") for sector in sectors)
    assert stream_of(data, "Workbook") == content


@pytest.mark.parametrize(
    ("name", "new"), [("😀" * 15, "😀" * 12), ("a" + "😀" * 15, "a" + "😀" * 11)]
)
def test_a_new_name_has_at_most_31_utf16_units(name, new):
    copy, _ = copy_of(workbook_of(**{name: rows_of(SHORT)}), add_absent=True)
    assert opened(copy).sheetnames[1] == f"{new} filled"


def test_long_names_of_an_ods_are_cut_and_kept_apart(tmp_path):
    data = converted(workbook_of(Data=rows_of(PANEL), Two=[[1]]), "ods", tmp_path).read_bytes()
    data = edited_part(
        data, "content.xml", rb'name="(Data|Two)"', f'name="{"😀" * 16}\\1"'.encode()
    )
    assert opened(copy_of(data, "funds.ods")[0]).sheetnames[:2] == ["😀" * 15, "😀" * 14 + " 2"]


@pytest.mark.parametrize(
    ("formula", "mode", "note"),
    [
        ("=SUM(Data!B:B)+_xlfn.STDEV.S(Data!B:B)", "auto", None),
        ("=\"_xll.BDP(\"&'Old (1)'!A1&Funds[Fee(net)]", "autoNoTable", None),
        ("=SUM(Data!B:B)", "manual", "calculated by hand"),
        ('=IFERROR(_xll.BDP("A","PX_LAST"),0)', "auto", "add-in or a macro (BDP)"),
        ('=[1]!FDS("A")+Sharpe(A2)', "auto", "add-in or a macro (FDS and SHARPE)"),
        ('=RTD("feed",,"A")', "manual", "add-in or a macro (RTD)"),
        ("No formula", "manual", ""),
    ],
)
def test_a_copy_asks_to_be_recalculated_only_where_that_is_safe_and_works(formula, mode, note):
    data = workbook_of(Data=rows_of(PANEL), Summary=[[formula]])
    data = edited_part(data, BOOK, rb"<calcPr[^>]*>", f'<calcPr calcMode="{mode}"/>'.encode())
    copy, notes = copy_of(data)
    settings = etree.fromstring(parts_of(copy)[BOOK]).find("{*}calcPr").attrib
    assert settings == {"calcMode": mode} | ({"fullCalcOnLoad": "1"} if note is None else {})
    assert (note in notes and "Ctrl+Alt+F9" in notes) if note else not notes


def test_a_signature_is_dropped():
    parts, kind = parts_of(workbook_of(Data=rows_of(PANEL))), f"{PACKAGE}/digital-signature"
    parts["_xmlsignatures/origin.sigs"], parts["_xmlsignatures/sig1.xml"] = b"", b"<Signature/>"
    parts["_xmlsignatures/_rels/origin.sigs.rels"] = relations((f"{kind}/signature", "sig1.xml"))
    link = f'<Relationship Id="s" Type="{kind}/origin" Target="_xmlsignatures/origin.sigs"/></Rel'
    data = edited_part(zip_of(parts), "_rels/.rels", b"</Rel", link.encode())
    start = "application/vnd.openxmlformats-package.digital-signature"
    types = (
        f'<Default Extension="sigs" ContentType="{start}-origin"/><Override ContentType='
        f'"{start}-xmlsignature+xml" PartName="/_xmlsignatures/sig1.xml"/></Types>'
    )
    copy, notes = copy_of(edited_part(data, "[Content_Types].xml", b"</Types>", types.encode()))
    assert "no digital signature" in notes
    assert set(parts) - set(parts_of(copy)) == {name for name in parts if "signature" in name}
    assert not any(
        b"signature" in parts_of(copy)[n] for n in ("_rels/.rels", "[Content_Types].xml")
    )


def test_an_added_date_is_stored_like_its_iso_neighbours():
    data = workbook_of(lambda book: setattr(book, "iso_dates", True), Data=rows_of(SHORT))
    assert b't="d"' in parts_of(data)[SHEET]
    page = opened(copy_of(data, add_absent=True)[0])["Data filled"]
    assert page["A10"].value == datetime.datetime(2019, 9, 30)
    assert page["A10"].number_format == page["A9"].number_format


@pytest.mark.parametrize("content", ["", '<fonts count="0"/><fills count="0"/><cellXfs/>'])
def test_an_empty_stylesheet_gets_a_plain_default(content):
    parts = parts_of(workbook_of(Data=[[str(day)[:10], *row] for day, *row in rows_of(PANEL)]))
    parts["xl/styles.xml"] = f'<styleSheet xmlns="{MAIN}">{content}</styleSheet>'
    book = opened(copy_of(zip_of(parts))[0])
    assert (book["Data"]["B2"].font.b, book["Data"]["B2"].fill.fill_type) == (False, None)
    assert (book["Data"]["C4"].font.b, book["Data"]["C4"].fill.fill_type) == (False, "solid")
    assert book["NSOM fills"]["A1"].font.b


def listed_cells(book):
    pages = [page for page in book if page.title.startswith("NSOM fills")]
    return [[row[0] for row in list(page.values)[1:] if row[0]] for page in pages]


def test_the_list_takes_the_place_of_the_earlier_one():
    def use_list(book):
        book["Data"]["D12"] = None
        book.create_sheet("Checks")["A1"] = "=COUNTA('NSOM fills'!A:A)+ROWS(Fills[cell])"
        book["Checks"].print_area = "A1:B2"
        book["NSOM fills"].add_table(Table(displayName="Fills", ref="A1:H3"))

    copy, _ = copy_of(resaved(copy_of(workbook_of(Data=rows_of(PANEL)))[0], use_list))
    book = opened(copy)
    assert book.sheetnames == ["Data", "NSOM fills", "Checks"]
    assert listed_cells(book) == [["C4", "B7", "D12"]]
    assert book["NSOM fills"].tables["Fills"].ref == "A1:H4"
    assert book["Checks"].print_area == "'Checks'!$A$1:$B$2"


@pytest.mark.parametrize("addition", ["comment", "column", "inserted column", "line", "formula"])
def test_a_list_that_the_user_has_added_to_is_kept(addition):
    def annotate(book):
        page = book["NSOM fills"]
        book.create_sheet("Checks")["A1"] = "='NSOM fills'!A2"
        if addition == "comment":
            page["A2"].comment = openpyxl.comments.Comment("Asked the manager", "")
        elif addition == "inserted column":
            page.insert_cols(3)
        cell = {"column": "M2", "inserted column": "C2", "line": "A9", "formula": "G2"}
        if addition in cell:
            page[cell[addition]] = "=1+1" if addition == "formula" else "Asked the manager"

    data = resaved(copy_of(workbook_of(Data=rows_of(PANEL)))[0], annotate)
    assert len(sheet_of(data).earlier.rows) == 2
    copy, notes = copy_of(data)
    book, kept = opened(copy), "Earlier fills with notes"
    assert f"kept as the sheet {kept}" in notes and listed_cells(book) == [["C4", "B7"]]
    assert list(book[kept].values) == list(opened(data)["NSOM fills"].values)
    assert bool(book[kept]["A2"].comment) == (addition == "comment")
    assert book["Checks"]["A1"].value == f"='{kept}'!A2"
    assert opened(copy_of(copy)[0]).sheetnames == book.sheetnames


@pytest.mark.parametrize("adds", [False, True])
def test_a_figure_typed_over_a_fill_loses_the_highlight(adds):
    def type_over(book):
        book["Data"]["C4"] = 0.0421
        book["Data"]["D3"].fill = copy.copy(book["Data"]["C4"].fill)  # the user's own marking

    data = resaved(copy_of(workbook_of(Data=rows_of(SHORT)))[0], type_over)
    page = opened(copy_of(data, add_absent=adds)[0])["Data filled" if adds else "Data"]
    assert [page[at].fill.fill_type for at in ("C4", "B7", "D3")] == [None, "solid", "solid"]


def test_a_page_that_the_list_no_longer_needs_is_emptied(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(listing, "SHEET_ROWS", 2)
        first, _ = copy_of(workbook_of(Data=rows_of(PANEL)))
    assert listed_cells(opened(first)) == [["C4"], ["B7"]]
    assert listed_cells(opened(copy_of(first)[0])) == [["C4", "B7"], []]


def test_an_export_saved_in_another_format_keeps_one_list(tmp_path):
    first, _ = copy_of(workbook_of(Data=rows_of(PANEL)))
    book = opened(copy_of(converted(first, "xls", tmp_path).read_bytes(), "funds.xls")[0])
    assert listed_cells(book) == [["C4", "B7"]]
    assert book["Data"]["C4"].fill.fill_type == "solid"


def test_exporting_again_adds_no_styles():
    first, _ = copy_of(workbook_of(Data=rows_of(PANEL)))
    emptied = edited_part(first, SHEET, rb'(<c r="C4"[^>]*>)<v>[^<]*</v>', rb"\1")
    for data in (first, emptied):
        assert parts_of(copy_of(data)[0])["xl/styles.xml"] == parts_of(first)["xl/styles.xml"]


def test_the_copy_of_a_clean_workbook_has_no_stale_mask(tmp_path):
    def clear_cell(book):
        book["Filled"]["D12"] = None

    (clean,) = exported(sheet_of(workbook_of(Data=rows_of(PANEL)), "f.xlsx"), tmp_path, clean=True)
    copy, notes = copy_of(resaved(clean.read_bytes(), clear_cell))
    book = opened(copy)
    assert book.sheetnames == ["Filled", "NSOM mask", "NSOM fills"]
    assert [row[0][:21] for row in book["NSOM mask"].values] == ["This copy has no mask"]
    assert listed_cells(book) == [["C4", "B7", "D12"]]
    assert "NSOM mask is emptied" in notes
    assert not copy_of(copy)[1]
