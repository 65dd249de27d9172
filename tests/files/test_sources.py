"""Kinds of file, their dialects, and those that must be refused."""

import argparse
import gzip
import threading
from dataclasses import fields

import pandas as pd
import pytest

import nsom_engine
from nsom_engine.cli.reading_flags import add_reading_flags, advice, options_from
from nsom_engine.reading import Ambiguous, ReadOptions, limits, read, read_block
from nsom_engine.support.errors import Cancelled, ReadError, SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import patiently
from tests.files.samples import (
    assert_reads_as,
    converted,
    edited_part,
    returns,
    rows_of,
    said,
    sheet_of,
    text_of,
    workbook_of,
    zip_of,
)

PANEL = returns()
ACCENTED = PANEL.set_axis(["Société Générale", "Zürich €", "“C” – 1"], axis=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_dialects(encoding, line_end, delimiter):
    text = text_of(ACCENTED, above=["Net returns, in euros"], delimiter=delimiter)
    assert_reads_as(sheet_of(text.replace("\n", line_end).encode(encoding)), ACCENTED)


@pytest.mark.parametrize("delimiter", ";\t|")
def test_commas_inside_the_cells_do_not_hide_the_delimiter(delimiter):
    named = PANEL.set_axis(["A, net", "B, net", "C, net"], axis=1)
    text = text_of(named, delimiter=delimiter, number=lambda v: f"{v:.4f}".replace(".", ","))
    assert_reads_as(sheet_of(text), named)


def test_columns_lined_up_with_spaces():
    assert_reads_as(sheet_of(PANEL.to_string(float_format="{:.4f}".format)), PANEL)
    with pytest.raises(ReadError, match="write NA in each gap"):
        sheet_of(PANEL.to_string(na_rep=""))


def test_a_wide_spaced_table_that_ends_in_text():
    lines = [" ".join(f"c{n}" for n in range(41)), *[" ".join(["1.5"] * 40) + " a,b"] * 3]
    assert sheet_of("\n".join(lines)).frame.shape == (3, 41)


def test_quotes():
    frame = sheet_of('name,x\n"a, ""b""",1\n5" pipe,2\n "c,d" ,"3"\n"e\r\nf",\n').frame
    assert frame["name"].tolist() == ['a, "b"', '5" pipe', "c,d", "e\r\nf"]
    assert frame["x"].tolist()[:3] == [1, 2, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_a_file(encoding):
    text = "name,x\n" + "plain,1.5\n" * 60_000 + "Zürich,2.5\n"
    assert sheet_of(text.encode(encoding)).frame.iloc[-1].tolist() == ["Zürich", 2.5]


def test_quoted_cells_across_the_pieces_of_a_large_file():
    texts = [f'line {n},\r\n"{"x" * (n % 50)}"' for n in range(30_000)]
    table = pd.DataFrame({"note": texts, "x": [n / 8 for n in range(len(texts))]})
    assert_reads_as(sheet_of(table.to_csv(index=False, lineterminator="\r\n")), table)


def test_another_encoding_can_be_named():
    data = text_of(PANEL.set_axis(["Ольха", "Берёза", "Кедр"], axis=1)).encode("cp1251")
    assert list(sheet_of(data, encoding="cp1251").frame) == ["Ольха", "Берёза", "Кедр"]


def test_the_public_way_in_judges_by_content_and_not_by_name(tmp_path):
    contents = {
        "text.xlsx": text_of(PANEL).encode(),
        "book.csv": workbook_of(Data=rows_of(PANEL)),
        "packed.csv.gz": gzip.compress(text_of(PANEL).encode()),
        "table.parquet": PANEL.to_parquet(),
        "periods.parquet": PANEL.to_period("M").to_parquet(),
        "zoned.parquet": PANEL.tz_localize("Asia/Tokyo").reset_index().to_parquet(),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        assert_reads_as(nsom_engine.read(tmp_path / name), PANEL)


def test_a_pasted_block():
    sheet = read_block(text_of(PANEL, delimiter="\t", number="{:.2%}").replace("\n", "\r\n"))
    assert_reads_as(sheet, PANEL)
    assert sheet.path is None
    assert read_block("1,5\n2,25\n\n3").frame.iloc[:, 0].fillna(0).tolist() == [1.5, 2.25, 0, 3]


def test_a_workbook_opens_on_a_visible_sheet_with_data():
    data = workbook_of(
        lambda book: setattr(book["Old"], "sheet_state", "hidden"),
        Cover=[["Report"], ["Version", 2], ["Funds", 3]],
        Empty=[],
        Risk=[["Fund", "Mean", "Risk"], *([f"Fund {n}", 0.1, 0.2] for n in range(20))],
        Names=[["code", "name"], ["A", "Alder"], ["B", "Birch"]],
        Old=rows_of(returns(seed=1)),
        Data=rows_of(PANEL),
    )
    sheet = sheet_of(data)
    assert_reads_as(sheet, PANEL)
    assert sheet.sheet_names == ("Cover", "Empty", "Risk", "Names", "Old", "Data")
    assert_reads_as(sheet_of(data, sheet="old"), returns(seed=1))
    with pytest.raises(ReadError, match=r"no sheet called X\. Its sheets are Cover, Empty"):
        sheet_of(data, sheet="X")


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_older_and_open_workbooks(kind, tmp_path):
    rows = [[], [None, "Returns"], *([None, *row] for row in rows_of(PANEL))]
    rows[5][3] = "=NA()"
    sheet = read(converted(workbook_of(Notes=[["About"]], Data=rows), kind, tmp_path))
    assert_reads_as(sheet, PANEL)
    assert sheet.address(2, 1) == "D6"


def test_a_formula_that_was_never_calculated_is_not_a_gap():
    rows = rows_of(PANEL)
    rows[3][2] = "=B4*2"
    sheet = sheet_of(workbook_of(Data=rows))
    assert list(sheet.stray) == [(2, 1)]
    assert "no value for 1 formula (C4)" in said(sheet)


@pytest.mark.parametrize("corner", ["XFD1048576", "XFD3", "B1048576"])
@pytest.mark.parametrize("states_size", [True, False])
def test_one_cell_in_a_far_corner(corner, states_size):
    data = workbook_of(lambda book: book.active.__setitem__(corner, "x"), Data=rows_of(PANEL))
    if not states_size:
        data = edited_part(
            data, "xl/worksheets/sheet1.xml", rb"<dimension[^>]*>", b'<dimension ref="A1:B2"/>'
        )
    sheet = sheet_of(data)
    assert_reads_as(sheet, PANEL)
    assert sheet.arrangement.grid.kinds.size < 1 << 21


def test_far_cells_in_an_ods(tmp_path):
    def scatter(book):
        book.active["AMJ60000"] = book.active["AMJ3"] = "x"

    sheet = read(converted(workbook_of(scatter, Data=rows_of(PANEL)), "ods", tmp_path))
    assert_reads_as(sheet, PANEL)
    assert "2 cells far from" in said(sheet)


BOOK = workbook_of(Data=rows_of(PANEL))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (b",,,\n,,,\n", "no cells"),
        (b"Date,A,B\n", "no rows of data"),
        (b"Dear all,\nhere it is.\nRegards\n", "no rows of numbers"),
        (BOOK[: len(BOOK) // 2], "cut short"),
        (edited_part(BOOK, "xl/worksheets/sheet1.xml", rb'(?s)<row r="9".*', b""), "cut short"),
        (gzip.compress(text_of(PANEL).encode())[:-30], "cut short"),
        (PANEL.to_parquet()[:-50], "cut short"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "password"),
        (
            zip_of({"mimetype": "spreadsheet", "META-INF/manifest.xml": "encryption-data"}),
            "password",
        ),
        (PANEL.to_parquet().replace(b"Alder", b"\x93lder"), "damaged"),
        (b"%PDF-1.7\n", "a PDF"),
        (b"<html><table><tr><td>1</td></tr></table>", "a web page"),
        (zip_of({"inner.csv": "a,b\n1,2"}), "zip archive"),
        (bytes(range(256)) * 20, "not a workbook, nor text"),
        (bytes(5000), "not a workbook, nor text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gets_its_cause(content, cause):
    with pytest.raises(ReadError, match=cause):
        sheet_of(content, "funds.xlsx")


def test_no_file_or_a_folder(tmp_path):
    with pytest.raises(ReadError, match="There is no file"):
        read(tmp_path / "funds.csv")
    with pytest.raises(ReadError, match="is a folder"):
        read(tmp_path)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(ReadError, match="over the limit of 1,000 MB"):
        read(path)


@pytest.mark.parametrize("content", [gzip.compress(b"1,2\n" * 5000), BOOK], ids=["gzip", "xlsx"])
def test_the_unpacked_size_is_limited(content, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    with pytest.raises(ReadError, match="unpacks to more"):
        sheet_of(content)


@pytest.mark.parametrize("content", [text_of(PANEL), BOOK, PANEL.to_parquet()], ids=range(3))
def test_the_cell_count_is_limited(content, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 50)
    with pytest.raises(ReadError, match="over the limit of 50 cells"):
        sheet_of(content)


def test_one_very_long_line_cannot_make_a_huge_rectangle():
    with pytest.raises(ReadError, match="over the limit"):
        sheet_of("," * 20_000 + "\n1" * 20_000)


def test_cancel_does_not_wait_for_a_library_call():
    progress, release = Progress(), threading.Event()
    with pytest.raises(Cancelled):
        patiently(lambda: (progress.cancel(), release.wait()), progress)
    release.set()


def parsed(*arguments):
    add_reading_flags(parser := argparse.ArgumentParser())
    return options_from(parser.parse_args(arguments))


def test_every_option_has_a_flag():
    options = parsed(
        *("--sheet=Data", "--encoding=cp1252", "--delimiter=tab", "--header-rows=1,2"),
        *("--first-row=4", "--last-row=9", "--first-column=B", "--last-column=5", "--layout=long"),
        *("--date-columns=B", "--name-columns=C,D", "--decimal=comma", "--month-first"),
        *("--percent", "--missing=-99", "--not-missing=-", "--role=2=ignored", "--add-absent"),
        "--no-earlier-fills",
    )
    assert options == ReadOptions(
        *("Data", "cp1252", "\t", (1, 2), 4, 9, 2, 5, "long", (2,), (3, 4), ",", False, True),
        *(("-99",), ("-",), {1: "ignored"}, True, False),
    )
    unset = [
        f.name for f in fields(options) if getattr(options, f.name) == getattr(parsed(), f.name)
    ]
    assert unset == ["edition"]


def test_the_advice_names_the_flags_that_settle_a_question():
    with pytest.raises(Ambiguous) as question:
        sheet_of("a;b\n1,234;1\n")
    assert advice(question.value) == (
        "Add --decimal point (1234, a whole number) or --decimal comma (1.234, with decimals)."
    )


@pytest.mark.parametrize(
    "options",
    [{"first_row": 99}, {"header_rows": [99]}, {"first_column": 9}, {"date_columns": [9]},
     {"date_columns": [2]}, {"roles": {9: "label"}}, {"delimiter": "ab"}, {"encoding": "none"},
     {"layout": "long"}, {"last_row": 1}, {"encoding": "utf-16"}],
)  # fmt: skip
def test_options_that_do_not_fit_the_file_are_explained(options):
    with pytest.raises((ReadError, SettingsError)):
        sheet_of(text_of(PANEL), **options)


def test_editing_the_frame_does_not_reach_the_sheet():
    sheet = sheet_of(text_of(PANEL))
    sheet.frame.iloc[0, 0] = 9
    assert sheet.display(0, 0) == f"{PANEL.iloc[0, 0]:.4f}"
    assert sheet.row_label(0) == str(pd.Timestamp(PANEL.index[0]).date())
