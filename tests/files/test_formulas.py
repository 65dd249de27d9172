"""A formula that depends on the table's own values, or on a gap, is no reported value."""

import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from nsom_engine.projects import Project, open_project, save_project
from nsom_engine.reading import read
from nsom_engine.reading.cells.addresses import address, column_letters, position_of
from nsom_engine.reading.formulas import references as formula_forms
from nsom_engine.reading.formulas.syntax import shifted
from nsom_engine.settings import Role, Settings
from tests.files.samples import (
    converted,
    edited_part,
    exported,
    parts_of,
    read_back,
    returns,
    rows_of,
    said,
    sheet_of,
    zip_of,
)

PANEL = returns()  # in A1:D15, with gaps in C4 and B7
ROWS = range(2, len(PANEL) + 2)
SHEET = "xl/worksheets/sheet1.xml"


def workbook(cells, rows=None, edit=None, **others):
    """`cells` are by address, as are those of `others`. A formula may come with what it shows."""
    book = xlsxwriter.Workbook(output := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"})
    raw = rows_of(returns(seed=1).fillna(0.01))
    sheets = {"Data": (rows or rows_of(PANEL), cells), "Raw": (raw, others.pop("Raw", {}))}
    for name, (table, more) in (sheets | {k: ([], v) for k, v in others.items()}).items():
        page = book.add_worksheet(name.replace("_", " "))
        given = {address(r, c): v for r, row in enumerate(table) for c, v in enumerate(row)}
        for at, value in (given | more).items():
            if isinstance(value, tuple):
                page.write_formula(at, value[0], None, value[1])
            elif str(value).startswith(("=", "{=")):
                page.write_formula(at, value, None, position_of(at)[0] ** 2 % 17 / 1000 + 0.0001)
            elif value is not None and value == value:
                page.write(at, value)
    if edit:
        edit(book)
    book.close()
    # XlsxWriter takes YTD2020 for a cell, and does not mark a result of "" as text.
    parts = parts_of(output.getvalue())
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b"YTD_2020", b"YTD2020")
    parts[SHEET] = re.sub(rb"(?=><f>[^<]*</f><v></v>)", b' t="str"', parts[SHEET])
    return zip_of(parts)


def column(formula, letter="E", rows=ROWS):
    """A formula for the first of the rows, copied down."""
    copies = {f"{letter}{row}": shifted(formula, row - rows[0], 0) for row in rows}
    return {f"{letter}1": f"Series {letter}"} | copies


def found(data, **options):
    """The names of the computed series, and the addresses of the kept formulas."""
    sheet = sheet_of(data, **{"sheet": "Data"} | options)
    assert "could not be followed" not in said(sheet)
    kept = (
        ()
        if sheet.parsed.contents.formulas is None
        else np.argwhere(sheet.parsed.contents.formulas)
    )
    names = [sheet.frame.columns[at] for at in sorted(sheet.parsed.contents.computed)]
    return names, [sheet.address(*cell) for cell in kept]


def define_names(book):
    book.define_name("Funds", "=Data!$B$2:$D$15")
    book.define_name("Everything", "=Funds")
    book.define_name("Beside", "=Data!$B1")
    book.define_name("YTD_2020", "=Data!$C$2:$C$13")
    book.define_name("Dates", "=Data!$A$2:$A$15")
    book.define_name("Local", "=Raw!$B$2")
    book.define_name("Data!Local", "=Data!$B$2")


HELPERS = column("=Data!B2*2", "B") | column("=B2+1", "C") | column("=Raw!B2", "D")
COMPUTED = [
    "=SUM(B2:D2)/3",
    '=IF(B2="","",B2*100%)',
    "=Data!$C2",
    "=AVERAGE(B:B)",
    "=SUM(3:3)*0+B$2",
    "=VLOOKUP(A2,$A$2:$D$15,3,0)",
    "='My calc'!C2",
    "=SUM('My calc'!A2:E2)",
    "=SUM(Data:Raw!B2)",
    "=SUM(Everything)",
    "=Beside",
    "=SUM(YTD2020)",
    "=Local",
    "=CHOOSE(2,1.5,SUM({1,2}),D2)",
    '=INDIRECT("B"&ROW())',
    '=INDIRECT("Data!C"&ROW())*2',
    "=OFFSET($A$1,ROW()-1,2)",
]
REPORTED = [
    "=0.0123",
    "=Raw!B2",
    "=Raw!B2/$H$1",
    "=Raw!B2*(1+Raw!$K$1)",
    "='My calc'!D2",
    "=VLOOKUP($A2,Raw!$A:$D,COLUMN(B2),0)",
    "=VLOOKUP($A2,Raw!$A:$D,COLUMNS($A2:B2),0)",
    "=INDEX(Raw!B:B,MATCH(INDEX(2:2,1),Dates,0)+1)",
    "=INDEX(Raw!$A$1:$D$15,MATCH($A2,Raw!$A:$A,0),MATCH(B$1,$A$1:$D$1,0))",
    '=INDIRECT("Raw!B"&ROW())',
    "=OFFSET(Raw!$A$1,ROW()-1,2)",
    '=LEN("B2 and ""C2""")+LOG10(Raw!B2+1)',
]


@pytest.mark.parametrize("formula", [*COMPUTED, "=OFFSET(A2,0,2)", "=SUM(Data!A2:Data!B2)"])
def test_a_column_computed_from_the_table_is_found(formula):
    data = workbook(column(formula), edit=define_names, My_calc=HELPERS)
    assert found(data) == (["Series E"], [])


@pytest.mark.parametrize(
    "formula",
    [*REPORTED, '=_xll.BDH(E$1,"PX_LAST",$A2)', "=[1]Data!B2", "=Raw!B2*YEAR(OFFSET(B2,0,-1))"],
)
def test_a_figure_fetched_from_elsewhere_is_reported(formula):
    data = workbook(column(formula) | {"H1": 100}, edit=define_names, My_calc=HELPERS)
    assert found(data) == ([], [])


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_every_format_gives_the_same_answer(kind, tmp_path):
    # Each formula is tried in one cell, so that none of them uses another.
    formulas = [f for f in (*COMPUTED, *REPORTED) if "$K$1" not in f and "3:3" not in f]
    cells = {}
    for at, formula in enumerate(formulas, 8):
        letter = column_letters(at)
        cells |= column(formula.replace("$H$1", "$A$1"), letter)
    cells |= column("=Raw!C2", "E") | column("=Raw!D2", "F") | {"G1": "Array", "H1": "Typed"}
    cells |= {f"H{row}": row / 100 for row in ROWS} | {"H5": "=(H4+H6)/2"}

    def edit(book):
        define_names(book)
        book.worksheets()[0].write_array_formula("G2:G15", "{=B2:B15*2}")

    data = workbook(cells, edit=edit, My_calc=HELPERS, Raw={"C9": None})
    names, kept = found(converted(data, kind, tmp_path).read_bytes(), last_row=15)
    derived = [column_letters(at) for at, f in enumerate(formulas, 8) if f in COMPUTED]
    assert names == ["Array", *(f"Series {letter}" for letter in derived)]
    assert {"H5", "E9"} <= set(kept)
    assert {cell for cell in kept if re.sub(r"\d", "", cell) not in derived} == {"H5", "E9"}


def test_a_computed_column_keeps_its_values_and_is_ignored():
    cells = column("=B2/C2") | {"E2": 0.5, "E4": ("=B4/C4", "#DIV/0!"), "E7": ("=B7/C7", "")}
    cells |= {"E9": None}
    sheet = sheet_of(data := workbook(cells))
    assert found(data) == (["Series E"], ["E4", "E7"])
    assert sheet.roles[3] is Role.IGNORED
    assert sheet.frame["Series E"].count() == len(PANEL) - 3
    assert 'neither used nor filled: "Series E"' in said(sheet)
    assert "nor overwritten: E4 and E7" in said(sheet)
    assert found(data, edition=1) == ([], [])


def test_single_formulas_among_reported_values_are_kept_whatever_they_show():
    cells = {"B4": "=(B3+B5)/2", "C8": ("=B7/B7", "#DIV/0!"), "D9": ('=IF(B7,1,"x")', "x")}
    cells |= {"D3": "=0.01+0.02", "D5": ("=NA()", "#N/A")}
    assert found(data := workbook(cells)) == ([], ["B4", "C8", "D9"])
    assert not sheet_of(data).parsed.contents.stray.any()


def test_a_link_to_an_empty_cell_is_kept_even_through_another_sheet():
    links = column("=Raw!B2") | column("=Calc!B2", "F") | column("=VLOOKUP(A2,Calc!A:B,2,0)", "G")
    links |= {"D3": "=Raw!$B$6", "D4": "=Raw!Z900"}
    data = workbook(links, Raw={"B6": None}, Calc=column("=Raw!B2", "B"))
    assert found(data) == ([], ["D3", "D4", "E6", "F6"])


def test_a_late_launch_does_not_make_a_linked_column_computed():
    data = workbook(column("=Raw!B2"), Raw={f"B{row}": None for row in range(2, 12)})
    assert found(data) == ([], [f"E{row}" for row in range(2, 12)])


def test_a_chain_of_returns_from_elsewhere_is_reported_until_it_meets_a_gap():
    chain = column("=E2*(1+Raw!B3)", rows=ROWS[1:]) | {"E2": 100}
    assert found(workbook(chain)) == ([], [])
    assert found(workbook(chain, Raw={"B14": None})) == ([], ["E14", "E15"])
    assert found(workbook(chain | {"E13": None})) == ([], ["E14", "E15"])
    assert found(workbook(chain, Raw={"B4": None})) == (["Series E"], [])
    for formula in ("=E2*(1+B3)", "=E2*1.01", "=E2*(1+Raw!$B$3)"):
        assert found(workbook(chain | column(formula, rows=ROWS[1:]))) == (["Series E"], [])
    assert found(workbook({"D5": "=D4*(1+Raw!B5)"})) == ([], ["D5"])


def test_a_date_that_is_shown_only_beside_a_figure_is_still_a_date():
    rows = [[day.year * 100 + day.month, *row] for day, *row in rows_of(PANEL)[1:]]
    dates = {f"A{at}": (f'=IF(D{at}="","",Raw!A{at})', row[0]) for at, row in enumerate(rows, 2)}
    data = workbook(dates | column("=VLOOKUP(A2,Raw!A:B,2,0)"), [rows_of(PANEL)[0], *rows])
    assert found(data) == ([], [])


def test_shared_formulas_are_followed_from_their_first_cell():
    data = workbook(column("=Raw!B2") | column("=B2+C2", "F"), Raw={"B6": None})
    for number, (first, others) in enumerate(
        [(rb"Raw!B2", rb"Raw!B\d+"), (rb"B2\+C2", rb"B\d.*?")]
    ):
        tag = b'<f t="shared" si="%d"' % number
        data = edited_part(data, SHEET, b"<f>(%s)<" % first, tag + rb' ref="E2:F15">\1<')
        data = edited_part(data, SHEET, b"<f>%s</f>" % others, tag + b"/>")
    assert found(data) == (["Series F"], ["E6"])


def test_every_cell_of_a_spill_is_a_formula():
    def spill(book):
        book.worksheets()[0].write_dynamic_array_formula("E2:E15", "=B2:B15*2")
        book.worksheets()[2].write_dynamic_array_formula("A2:A15", "=Data!C2:C15")

    cells = {"E1": "Spill"} | column("=Calc!A9", "F") | column("=SUM(ANCHORARRAY(Calc!$A$2))", "G")
    cells |= {f"F{row}": "=Calc!A9" for row in ROWS}
    assert found(workbook(cells, edit=spill, Calc={}))[0] == ["Spill", "Series F", "Series G"]


@pytest.mark.parametrize(
    ("formula", "is_computed"),
    [
        ("=Funds[[#This Row],[Birch '[A']]]", True),
        ("=SUM(Funds[[#This Row],[Date]:[Alder]])", True),
        ("=AVERAGE(Funds[Cedar])", True),
        ("=[Cedar]*2", True),
        ("=VLOOKUP(Funds[[#This Row],[Date]],Prices[],2,0)", False),
        ("=VLOOKUP(A2,Prices,MATCH(Funds[[#Headers],[Alder]],Prices[#Headers],0),0)", False),
    ],
)
def test_structured_references(formula, is_computed):
    def add_tables(book):
        titles = [{"header": name} for name in ("Date", "Alder", "Birch [A]", "Cedar", "Series E")]
        book.worksheets()[0].add_table("A1:E15", {"name": "Funds", "columns": titles})
        book.worksheets()[1].add_table("A1:D15", {"name": "Prices", "columns": titles[:4]})

    assert found(workbook(column(formula), edit=add_tables)) == (["Series E"] * is_computed, [])


def test_a_computed_series_in_each_layout():
    across = [list(row) for row in zip(*rows_of(PANEL), strict=True)]
    totals = {address(4, at): shifted("=SUM(B2:B4)", 0, at - 1) for at in range(1, 15)}
    assert found(workbook(totals | {"A5": "Blend", "E2": "=D2"}, across)) == (["Blend"], ["E2"])

    long = [["Date", "Fund", "Return"]]
    for day, *values in rows_of(PANEL)[1:]:
        long += [[day, name, value] for name, value in zip(PANEL, values, strict=True)]
        long += [[day, "Blend", f"=SUM(C{len(long) - 2}:C{len(long)})"]]
    assert found(workbook({"C6": "=C2"}, long)) == (["Blend"], ["C6"])


def test_a_lookup_by_id_is_reported_in_a_table_without_dates():
    rows = [["ID", "Name", "Height"], *([7 * at, f"Item {at}", at / 8] for at in range(1, 15))]
    cells = column("=VLOOKUP(A2,Raw!A:B,2,0)", "D") | column("=VLOOKUP(B2,Raw!A:B,2,0)", "E")
    cells |= column('=IF(C2>1,"Tall","Short")', "F")
    cells |= {f"F{row}": (cells[f"F{row}"], "Tall" if row > 9 else "Short") for row in ROWS}
    assert found(workbook(cells, rows)) == (["Series F"], [])


def test_cells_without_addresses_and_with_a_prefix():
    full = rows_of(PANEL.fillna(0.01))
    data = edited_part(workbook(column("=B2") | {"C5": "=C4"}, full), SHEET, rb' r="\w+"', b"")
    data = edited_part(data, SHEET, rb"<(/?)(?=[a-z])", rb"<\1x:")
    assert found(edited_part(data, SHEET, b"xmlns=", b"xmlns:x=")) == (["Series E"], ["C5"])


def test_long_chains_are_followed_and_each_form_is_parsed_once(monkeypatch):
    parsed, areas = [], formula_forms.Forms._areas
    monkeypatch.setattr(
        formula_forms.Forms, "_areas", lambda *given: parsed.append(given[1]) or areas(*given)
    )
    chain = column("=SUM(A2:B2)", "B", range(3, 5000)) | {"B2": "=Data!B2"}
    assert found(workbook({"D3": "=Calc!B4999"}, Calc=chain)) == ([], ["D3"])
    assert parsed == ["Calc!B4999", "Data!B2", "SUM(A2:B2)"]


def test_formulas_that_cannot_be_followed_do_not_refuse_the_file(tmp_path):
    data = workbook(column("=SUM(Calc!A:A)"), Calc={"A1": "{=1}"})
    data = edited_part(data, "xl/worksheets/sheet3.xml", b'array" ref="A1', b'array" ref="?')
    (path := tmp_path / "book.xlsx").write_bytes(data)
    sheet = read(path)
    pd.testing.assert_frame_equal(sheet.frame, read(path, edition=1).frame)
    assert "could not be followed" in said(sheet)


@pytest.mark.parametrize(
    ("formula", "moved"),
    [
        ("YTD2020+XFE1+A1048577+XFC1+A1048574", "YTD2020+XFE1+A1048577+XFD3+B1048576"),
        ("SUM(Jan:Mar!A1,Q1.Sales,FY2020_A,1E5)", "SUM(Jan:Mar!B3,Q1.Sales,FY2020_A,1E5)"),
        ("SUM(Raw2!A1:Raw2!B2,A1:INDEX(B:B,2))", "SUM(Raw2!B3:Raw2!C4,B3:INDEX(C:C,2))"),
        ("T[[#This Row],[Q1]]&amp;'Q1 it''s'!Q1", "T[[#This Row],[Q1]]&amp;'Q1 it''s'!R3"),
    ],
)
def test_only_cells_are_shifted(formula, moved):
    assert shifted(formula, 2, 1) == moved


def test_a_clean_table_is_blank_where_a_result_depends_on_a_gap(tmp_path):
    cells = column("=Raw!C2") | column("=SUM(B2:D2)", "F") | {"E7": ("=Raw!C7", 0), "D9": "=D8"}
    sheet = sheet_of(workbook(cells, Raw={"C7": None}), sheet="Data")
    assert "gap in the sheet Raw are neither used nor overwritten: E7" in said(sheet)
    save_project(Project(sheet, sheet.options, Settings()), tmp_path / "p.nsom")
    paths = exported(open_project(tmp_path / "p.nsom").sheet, tmp_path, "clean.csv")
    blanks = np.argwhere(pd.read_csv(paths[0]).isna())
    assert [address(row + 1, at) for row, at in blanks] == ["F4", "E7", "F7"]
    assert "F4, E7 and F7" in paths.notes[0]


@pytest.mark.parametrize(
    ("formula", "in_last_row"),
    [
        ("=SUM(B2:D2)/Data!$B$14", "=SUM(B15:D15)/$B$15"),
        ('=IF(B2<0,"a&b",B2*Raw!C2)', '=IF(B15<0,"a&b",B15*Raw!C14)'),
        *((f, "(formula on Data)") for f in ("=Beside", "='My calc'!C2", '=INDIRECT("B"&ROW())')),
    ],
)
def test_formulas_do_not_become_reported_values_on_a_new_sheet(formula, in_last_row, tmp_path):
    rows = rows_of(PANEL.drop(PANEL.index[8]))
    cells = column(formula, rows=ROWS[:-1]) | {"D12": "=(D11+D13)/2", "D3": "=Raw!D3"}
    data = workbook(cells, rows, define_names, My_calc=HELPERS)
    (path,) = exported(sheet_of(data, "a.xlsx", sheet="Data", add_absent=True), tmp_path)
    page = openpyxl.load_workbook(path)["Data filled"]
    assert (page["E15"].value, page["D13"].value) == (in_last_row, "=(D12+D14)/2")
    again = read_back(path)
    assert again.roles[3] in (Role.IGNORED, Role.LABEL)
    assert again.locked[11, 2] and not again.locked[1, 2]


def test_a_copy_without_formulas_has_no_result_that_depends_on_a_gap(tmp_path):
    data = workbook(column("=Raw!C2"), rows_of(PANEL.drop(PANEL.index[3])), Raw={"C7": None})
    sheet = read(converted(data, "xls", tmp_path), sheet="Data", last_row=14, add_absent=True)
    book = openpyxl.load_workbook(exported(sheet, tmp_path)[0])
    assert book["Data"]["E7"].value == book["Data filled"]["E8"].value == "(formula on a gap)"
