"""The table is found among whatever surrounds it."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine.reading import Layout
from nsom_engine.settings import Role
from nsom_engine.support.errors import ReadError
from tests.files.samples import (
    NAMES,
    assert_reads_as,
    lines_of,
    returns,
    rows_of,
    said,
    sheet_of,
    text_of,
    workbook_of,
)

PANEL = returns()
HEADER = "Date,Alder,Birch,Cedar"

ABOVE = {
    "title": ["Monthly returns"],
    "padded title and blank": ["Monthly returns,,,", ",,,"],
    "title with commas": ["Returns, net of fees, in USD", ""],
    "title off to the right": [",Monthly returns,,"],
    "export details": ["Exported:,2020-03-01", "Rows:,14", "Account,12345", ""],
    "details with no blank line": ["Client,Acme", "Rows,14"],
    "a date as the title": ["31 March 2020", ""],
    "a year as the title": ["2019", ""],
    "comments": ["# made by a script", "# columns: 3"],
    "Excel's separator line": ["sep=,"],
    "group names": [",Equity,,Bonds"],
    "a small table": ["Fund,Fee", "Alder,1.5", "Birch,2", ""],
    "a row of weights": ["Weight,0.5,0.25,0.25"],
    "a row of fund numbers": [",1,2,3"],
}
BELOW = {
    "total": ["Total,0.1,0.2,0.3"],
    "unlabelled total": [",0.1,0.2,0.3"],
    "statistics": ["", "Mean,0.1,0.2,0.3", "Best month,0.1,0.2,0.3", "Std dev,1,2,3"],
    "footnotes": ["", "Source: the funds, and our estimates", "* Net of fees, 2019"],
    "a printing date": ["", "Printed on,2020-03-05"],
    "a lone printing date": ["", "2020-03-05"],
    "bare separators": [",,,", ",,,"],
    "yearly table": ["", "Annual", HEADER, "2019,0.1,0.2,0.3", "2020,0.1,0.2,0.3"],
    "second table": ["", "Gross of fees", HEADER, *lines_of(returns(seed=1))],
    "second table with no title": ["", HEADER, *lines_of(returns(seed=1))],
    "narrow dated table": ["", "Paid on,Dividend", "2019-06-14,0.5", "2019-12-13,0.6"],
    "correlations": ["", ",Alder,Birch,Cedar", "Alder,1,0.2,0.3", "Birch,0.2,1,0.1"],
}


@pytest.mark.parametrize("above", ABOVE.values(), ids=ABOVE)
def test_what_stands_above_the_table_is_not_read(above):
    assert_reads_as(sheet_of(text_of(PANEL, above=above)), PANEL)


@pytest.mark.parametrize("below", BELOW.values(), ids=BELOW)
def test_what_stands_below_the_table_is_not_read(below):
    assert_reads_as(sheet_of(text_of(PANEL, below=below)), PANEL)


@pytest.mark.parametrize(
    "inside",
    [
        [""],
        [",,,"],
        ["   "],
        [HEADER],
        ["", "Page 2", HEADER],
        ["2019"],
        ["2019,0.1,0.2,0.3"],
        ["Q2 2019,0.1,0.2,0.3"],
        ["Subtotal,1,2,3"],
        ["", "After the merger,,,"],
        ["", ",New manager,,"],
    ],
)
def test_interruptions_do_not_end_the_table(inside):
    lines = lines_of(PANEL)
    assert_reads_as(sheet_of("\n".join([HEADER, *lines[:6], *inside, *lines[6:]])), PANEL)


@pytest.mark.parametrize(
    "under",
    [",%,%,%", ",(USD),(USD),(EUR)", "Currency,USD,USD,EUR", "Date,,,", "", "----,----,----,----",
     "Transform:,5,5,2", "Launched,2001-01-31,2005-06-30,2011-03-31", "Code,LU01,LU02,LU03"],
)  # fmt: skip
def test_rows_under_the_names_are_not_data(under):
    assert_reads_as(sheet_of(text_of(PANEL, header=[HEADER, under])), PANEL)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["Field,Close,Close,Open", "Ticker,X,Y,X", "Date,,,"], ["Close X", "Close Y", "Open X"]),
        ([",Alder,,Birch", "Date,Net,Gross,Net"], ["Alder Net", "Alder Gross", "Birch Net"]),
        (["Date,Alder,,Birch", ",Net,Gross,"], ["Alder Net", "Alder Gross", "Birch"]),
        (["Date,A,A,A (2)"], ["A", "A (3)", "A (2)"]),
        (["Date,A,,C"], ["A", "Column C", "C"]),
        (["Date,1,5,10"], ["1", "5", "10"]),
        (["Yields", "Date,0.25,0.5,1"], ["0.25", "0.5", "1"]),
        ([",10107,14593,12490"], ["10107", "14593", "12490"]),
        (["Date,1 Mo,3 Mo,1 Yr"], ["1 Mo", "3 Mo", "1 Yr"]),
        (["Date,NA,EU,-"], ["NA", "EU", "-"]),
        (["Date,2030,2035,2040"], ["2030", "2035", "2040"]),
        (["Date,Mar-20,Jun-20,Sep-20"], ["Mar-20", "Jun-20", "Sep-20"]),
        (['Date,"Alder\nFund", Birch ,"C, Ltd"'], ["Alder Fund", "Birch", "C, Ltd"]),
        (["Alder,Birch,Cedar"], NAMES),
        ([], ["Column B", "Column C", "Column D"]),
    ],
)
def test_names(header, names):
    assert_reads_as(sheet_of(text_of(PANEL, header=header)), PANEL.set_axis(names, axis=1))


def test_a_merged_header_names_only_the_columns_that_it_spans():
    rows = [[None, "Alder", None, None], ["Date", "Net", "Gross", "Net"], *rows_of(PANEL)[1:]]
    data = workbook_of(lambda book: book.active.merge_cells("B1:C1"), Data=rows)
    assert list(sheet_of(data).frame) == ["Alder Net", "Alder Gross", "Net"]


def test_side_notes_and_spacers():
    rows = [[None, *row[:3], None, row[3]] for row in rows_of(PANEL)]
    for row, aside in zip(
        rows, [["Statistic", "Value"], ["Mean", 0.1], ["Risk", 0.2]], strict=False
    ):
        row += [None, *aside]
    sheet = sheet_of(workbook_of(Data=[[], [None, "Returns"], [], *rows]))
    assert_reads_as(sheet, PANEL)
    assert "Columns H and I are not read" in said(sheet)


def test_series_with_dates_of_their_own_are_never_misaligned():
    left, right = lines_of(PANEL[["Cedar"]]), lines_of(returns(start="2019-03-31")[["Cedar"]])
    header = "Date,Alder,,Date,Birch"
    sheet = sheet_of("\n".join([header, *(f"{a},,{b}" for a, b in zip(left, right, strict=False))]))
    assert sheet.frame["Alder"].dropna().equals(PANEL["Cedar"])
    assert sheet.frame["Birch"].dropna().equals(returns(start="2019-03-31")["Cedar"])
    assert "dates of its own" in said(sheet)
    same = sheet_of("\n".join([header, *(f"{a},,{a}" for a in left)]))
    assert list(same.frame) == ["Alder", "Birch"]


def test_a_row_without_a_date_is_named():
    lines = lines_of(PANEL)
    sheet = sheet_of(
        "\n".join([HEADER, "10:40,0.1,-,0.3", *lines[:4], "2019-02-30,1,2,3", *lines[4:]])
    )
    assert_reads_as(sheet, PANEL)
    assert '2 ("10:40") and 7 ("2019-02-30")' in said(sheet)


PEOPLE = ["name,age,height", "Ann,31,1.62", "Bob,,1.8", "Cy,45,", "Di,28,1.7", "Max,50,1.75"]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(PEOPLE),
        "\n".join(["Staff list", "", *PEOPLE, "", "Source: payroll"]),
        "\n".join([*PEOPLE, "Total,154,6.87"]),
        "\n".join([*PEOPLE, ",154,6.87"]),
        "\n".join([*PEOPLE, "Mean,38.5,1.7", "Min,28,1.62", "Max,50,1.8"]),
        "\n".join([*PEOPLE[:3], "Subtotal,31,3.42", *PEOPLE[3:], "Grand total,154,6.87"]),
        "\n".join([*PEOPLE[:3], "East Total,31,3.42", *PEOPLE[3:]]),
        "\n".join([PEOPLE[0], ",years,m", *PEOPLE[1:]]),
        "\n".join([PEOPLE[0], ",-,-", *PEOPLE[1:]]),
        "\n".join([*PEOPLE[:3], PEOPLE[0], *PEOPLE[3:]]),
        "\n".join(["Rows,5", *PEOPLE]),
    ],
)
def test_a_table_without_dates(text):
    expected = pd.DataFrame(
        {
            "name": ["Ann", "Bob", "Cy", "Di", "Max"],
            "age": [31, np.nan, 45, 28, 50],
            "height": [1.62, 1.8, np.nan, 1.7, 1.75],
        }
    )
    assert_reads_as(sheet_of(text), expected)


@pytest.mark.parametrize("row", ["Eve,,", "Eve,n/a,?", "Eve,tbc,tbc", "Eve,tbc,1.5", "Total,3,1.5"])
@pytest.mark.parametrize("at", [1, 3])
def test_odd_rows_of_a_table_are_kept(row, at):
    frame = sheet_of("\n".join([*PEOPLE[:at], row, *PEOPLE[at:]])).frame
    assert list(frame) == ["name", "age", "height"]
    assert len(frame) == 6
    assert frame["name"][at - 1] == row.split(",")[0]


def test_a_row_of_whole_numbers_below_an_empty_one_is_not_the_header():
    frame = sheet_of("name,a,b\nEve,,\nBob,1,2\nCy,1.5,2.5\nDi,0.5,1.5").frame
    assert frame["name"].tolist() == ["Eve", "Bob", "Cy", "Di"]


def test_a_last_row_with_no_numbers_is_kept():
    assert sheet_of("\n".join([*PEOPLE, "Zed,,"])).frame["name"].iloc[-1] == "Zed"


@pytest.mark.parametrize(
    ("text", "names", "height"),
    [
        ("1.5,2.5\n3.5,\n5.5,6.5", ["Column A", "Column B"], 3),
        ("1,2,3\n4,,6\n7,8,9", ["Column A", "Column B", "Column C"], 3),
        ("a,1.5,2\nb,3.5,\nc,5.5,6", ["Column A", "Column B", "Column C"], 3),
        (",0,1\n0,1.5,2.5\n1,,3.5\n2,0.5,1.5", ["Column A", "0", "1"], 3),
        ("0,1,2\n1.5,2.5,1.1\n,3.5,0.2", ["0", "1", "2"], 2),
        ("sample,400,410\na,0.11,0.52\nb,0.13,\nc,0.2,0.4", ["sample", "400", "410"], 3),
        ("x\n1.5\n\n2.5\n", ["x"], 3),
        ("x,y\n1,", ["x", "y"], 1),
        ('"x","y"\n"1",5,6\n"2",7,NA', ["Column A", "x", "y"], 2),
        ("colour,size\nred,big\n,small\nred,?\nblue,", ["colour", "size"], 4),
    ],
)
def test_small_and_bare_tables(text, names, height):
    sheet = sheet_of(text)
    assert (list(sheet.frame), len(sheet.frame)) == (names, height)
    assert sheet.options.layout is Layout.TABLE


def test_row_numbers_are_a_label():
    assert sheet_of(",x\n0,1.5\n1,\n2,0.5").roles == {0: Role.LABEL, 1: Role.NUMBER}


def test_cells_that_have_slipped_sideways_are_refused():
    with pytest.raises(ReadError, match=r"Row 3 .* has 4 cells, but the header has 3"):
        sheet_of("date,A,B\n2020-01-31,950.5,7\n2020-02-29,1,010.5,8\n2020-03-31,990.5,9\n")


def test_a_split_number_is_refused_even_if_only_a_blank_falls_off_the_end():
    text = "date,A,B\n2020-01-31,950.5,7\n2020-02-29,1,010.5,\n2020-03-31,990.5,9\n"
    with pytest.raises(ReadError, match="Row 3"):
        sheet_of(text)
    assert sheet_of(text.replace("1,010.5", "1010.5,8")).frame["B"].tolist() == [7, 8, 9]


def test_gaps_and_stray_text_do_not_split_a_table():
    rows = [f"Person {at},{['', 'unknown', at, at, at][at % 5]}" for at in range(2, 200)]
    assert len(sheet_of("\n".join(["name,age", *rows])).frame) == len(rows)


def test_a_file_that_ends_in_mid_line_is_reported():
    assert "cut short" in said(sheet_of(text_of(PANEL)[:-12]))


def test_the_user_can_choose_another_table():
    second = returns(seed=1)
    text = text_of(PANEL, below=["", "Gross", HEADER, *lines_of(second)])
    assert "another table at row 18" in said(sheet_of(text))
    assert_reads_as(sheet_of(text, first_row=19), second)
    assert_reads_as(sheet_of(text, header_rows=[18]), second)
    assert_reads_as(sheet_of(text, first_row=4, last_row=9, last_column=3), PANEL.iloc[2:8, :2])
