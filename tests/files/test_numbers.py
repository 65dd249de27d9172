"""Numbers, gaps and stray text."""

import numpy as np
import pytest

from nsom_engine.reading import Ambiguous
from nsom_engine.settings import Role
from tests.files.samples import (
    assert_reads_as,
    filled,
    returns,
    rows_of,
    said,
    sheet_of,
    text_of,
    workbook_of,
)

PANEL = returns()


def column_of(cells, delimiter=";", **options):
    lines = [f'2020-01-{day:02}{delimiter}"{cell}"' for day, cell in enumerate(cells, 1)]
    return sheet_of("\n".join([f"date{delimiter}x", *lines]), **options)


def values_of(cells, delimiter=";", **options):
    return column_of(cells, delimiter, **options).frame["x"].tolist()


@pytest.mark.parametrize(
    "number",
    [
        "{:.4f}", "{:+.4f}", "{:10.4f}", "{:.2%}", "{:.3e}", "'{}", "${:.4f}", "{:.4f} €",
        "USD {:.4f}", "\u200e{:.4f}",
        lambda v: f"{v:.4f}".replace(".", ","),
        lambda v: f"{100 * v:.2f}\xa0%".replace(".", ","),
        lambda v: f"{v:.4f}".replace("-", "−"),
        lambda v: f"{v:.4f}".replace("0.", "."),
        lambda v: f"({-v:.4f})" if v < 0 else f"{v:.4f} ",
        lambda v: f"({-v:.2%})" if v < 0 else f"{v:.2%}",
        lambda v: f"({-100 * v:.2f})%" if v < 0 else f"{v:.2%}",
        lambda v: f"{-v:.4f}-" if v < 0 else f"{v:.4f}",
        lambda v: f"-£{-v:.4f}" if v < 0 else f"£{v:.4f}",
        lambda v: f"{v:.4f}".translate({ord(c): ord(c) + 0xFEE0 for c in "0123456789.-"}),
    ],
)  # fmt: skip
def test_notations_of_the_same_returns(number):
    assert_reads_as(sheet_of(text_of(PANEL, number=number, delimiter=";")), PANEL)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1,234", "1,5"], [1.234, 1.5]),
        (["1,234", "0,567"], [1.234, 0.567]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["987", "1,004", "1,020"], [987, 1004, 1020]),
        (["$1,234", "$2,500"], [1234, 2500]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5", "12"], [1234.5, 12]),
        (["12,34,567.5", "1,000"], [1234567.5, 1000]),
        (["1,234%", "2,345%"], [0.01234, 0.02345]),
        (["12 kg", "7.5 kg", "9"], [12, 7.5, 9]),
        (["inf", "-Inf", "1"], [np.inf, -np.inf, 1]),
        (["1.2%", "-0.5%", "0.8"], [0.012, -0.005, 0.008]),
        (["1.2", "-0.5", "0.8%"], [1.2, -0.5, 0.8]),
        (["0.012", "-0.005", "0.8%"], [0.012, -0.005, 0.008]),
        (["1.2%", "-0.5%", "0"], [0.012, -0.005, 0]),
        (["1.5", "2.25", "2,5"], [1.5, 2.25, 2.5]),
    ],
)
def test_a_column_settles_its_own_doubts(cells, values):
    assert values_of(cells) == values


@pytest.mark.parametrize(("mark", "delimiter"), [(",", ";"), (",", ","), (",", "\t"), (".", ";")])
def test_a_truly_ambiguous_mark_is_asked_about(mark, delimiter):
    cells = [f"1{mark}234", f"2{mark}345"]
    with pytest.raises(Ambiguous, match="B2") as question:
        values_of(cells, delimiter)
    assert question.value.option == "decimal"
    answers = {
        value: values_of(cells, delimiter, decimal=value) for value, _ in question.value.choices
    }
    assert answers.pop(mark) == [1.234, 2.345]
    assert list(answers.values()) == [[1234, 2345]]


def test_other_columns_settle_a_doubt():
    assert sheet_of("a;b\n1.234;0,5\n2.345;1,5").frame["a"].tolist() == [1234, 2345]
    assert sheet_of("a;b\n1.234;0.5\n2.345;1.5").frame["a"].tolist() == [1.234, 2.345]
    assert sheet_of("a,b\n1.234,5\n2.345,6").frame["a"].tolist() == [1.234, 2.345]


def test_european_dates_put_a_point_in_doubt():
    with pytest.raises(Ambiguous):
        sheet_of("Datum\tUmsatz\n31.01.2020\t1.234\n29.02.2020\t2.345")


def test_percent_or_decimal_units_are_told_and_never_converted():
    in_percent = (PANEL * 100).round(2)
    sheet = sheet_of(text_of(in_percent, number="{:.2f}"))
    assert_reads_as(sheet, in_percent)
    assert sheet.percent.all()
    assert not sheet_of(text_of(PANEL)).percent.any()
    assert not sheet_of(text_of(PANEL, number="{:.2%}")).percent.any()
    assert not sheet_of(text_of(in_percent), percent=False).percent.any()


@pytest.mark.parametrize(
    "gap",
    ["NA", "n/a", "N.A.", "#N/A", "#N/A N/A", "#N/A Field Not Applicable", ".", "..", "-", "--",
     "—", "?", "NaN", "null", "None", "***", "#DIV/0!", "#VALUE!", "#NV", " ", '""',
     "-99.99", "-999", "-9999.0", "-99.990", "-99.99%"],
)  # fmt: skip
def test_markers_of_a_gap(gap):
    sheet = sheet_of(text_of(PANEL, gap=gap))
    assert_reads_as(sheet, PANEL)
    assert not sheet.stray


@pytest.mark.parametrize(
    "cells",
    [[0, 0, 1.5], [-99, -120, 45, -80], [-999, -1500, 2000], [999, 1005, 990, 999],
     [9999, 3, 5, 7, 4], [-99, 140, -20, 310, 95]],
)  # fmt: skip
def test_real_values_are_not_taken_for_codes(cells):
    assert values_of(cells) == cells


def test_a_code_is_announced_and_can_be_overruled():
    text = text_of(PANEL, gap="-99.99")
    assert "-99.99 read as missing" in sheet_of(text).summary
    assert sheet_of(text, not_missing=["-99.99"]).frame.iloc[2, 1] == -99.99
    assert_reads_as(sheet_of(text_of(PANEL, gap="0"), missing=["0"]), PANEL)
    assert not sheet_of(text_of(PANEL, gap="late"), missing=["Late"]).stray
    assert len(sheet_of(text_of(PANEL, gap="-"), not_missing=["-"]).stray) == 2


def test_a_region_called_na_is_not_missing():
    frame = sheet_of("region,x\nNA,1\nEU,NA\n,3\nNone,4\n#N/A,5").frame
    assert frame["region"].fillna("gap").tolist() == ["NA", "EU", "gap", "None", "gap"]
    assert frame["x"].isna().tolist() == [False, True, False, False, False]
    assert '"NA" is kept as text in sex' in said(sheet_of("sex,x\nNA,NA\nf,1\nm,2"))
    assert sheet_of("region,x\nNA,1\nNA,2").frame["region"].tolist() == ["NA", "NA"]


@pytest.mark.parametrize(
    "text", ["closed", "approx 0.01", "0.01?", "<0.01", "1.2.3", "5 bp", "1-2"]
)
def test_stray_text_is_shown_and_never_filled(text):
    sheet = sheet_of(text_of(PANEL, gap=text))
    assert_reads_as(sheet, PANEL)
    assert sheet.stray == {(2, 1): text, (5, 0): text}
    assert sheet.display(2, 1) == text
    assert f'"{text}" in C4' in said(sheet)
    assert not filled(sheet).filled.to_numpy().any()


def test_a_series_that_mostly_says_not_launched_is_still_a_series():
    sheet = column_of(["not launched"] * 8 + ["0.5", "0.7", "0.1"])
    assert sheet.roles == {0: Role.NUMBER}
    assert len(sheet.stray) == 8


def test_a_rare_spelling_of_a_category_is_read_as_the_usual_one():
    rows = ["Equity,AAA,1"] * 6 + ["EQUITY.,Aaa,2", "Macro,AAA,3", "MACRO,AAA,4"]
    sheet = sheet_of("\n".join(["style,rating,x", *rows]))
    assert set(sheet.frame["style"]) == {"Equity", "Macro", "MACRO"}
    assert set(sheet.frame["rating"]) == {"AAA", "Aaa"}
    assert sheet.notes == ('Read "EQUITY." as "Equity".',)


def test_roles():
    text = "code,account,kind,note,n\n" + "".join(
        f"{i:04},{10**17 + i},{'ab'[i % 2]},note {i},{i}\n" for i in range(8)
    )
    sheet = sheet_of(text)
    assert sheet.frame.iloc[1].tolist() == ["0001", "100000000000000001", "b", "note 1", 1]
    assert list(sheet.roles.values()) == ["label", "label", "category", "label", "number"]
    chosen = sheet_of(text, roles={0: "used", 4: "ignored"})
    assert chosen.frame.iloc[1, 0] == 1
    assert (chosen.roles[0], chosen.roles[4]) == (Role.USED, Role.IGNORED)


def test_a_workbook_gives_the_stored_value_and_shows_its_format():
    rows = rows_of(PANEL)
    rows[1][1], rows[2][2], rows[4][3] = 0.0123456789, "1.5%", "#DIV/0!"

    def format_cells(book):
        for row in book.active["B2:D15"]:
            for cell in row:
                cell.number_format = "0.0%;[Red](0.0%)"

    sheet = sheet_of(workbook_of(format_cells, Data=rows))
    assert (sheet.frame.iloc[0, 0], sheet.frame.iloc[1, 1]) == (0.0123456789, 0.015)
    assert np.isnan(sheet.frame.iloc[3, 2])
    assert (sheet.display(0, 0), sheet.display(0, 0, -0.02)) == ("1.2%", "(2.0%)")


@pytest.mark.parametrize(
    ("cells", "value", "written"),
    [
        (["1.25", "-3.50", "4.10"], -1.23456, "-1.23"),
        (["1,25%", "(3,50%)", "4,10%"], -0.0123456, "(1,23%)"),
        (["$1,250.00", "$900.50"], 12345.678, "$12,345.68"),
        ([".25", "-.50", "1.10"], 0.126, ".13"),
        (["+1.25", "−3.50"], 2.0, "+2.00"),
        (["1.25", "3.5", "4"], 2.5, "2.5"),
        (["0.1", "0.2", "0.1", "0.3"], 0.16543, "0.1654"),
        (["10", "30", "25"], 21.0, "21"),
        (["1.25", "-3.50"], -0.0001, "0.00"),
        (["1.250E-03", "-3.500E-02"], 0.00012346, "1.235E-04"),
    ],
)
def test_a_number_is_written_like_its_neighbours(cells, value, written):
    assert column_of(cells).notation(0).write(value) == written
