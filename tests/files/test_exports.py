"""Copies of text and Parquet, clean tables, and what happens when the disk says no."""

import errno
import gzip
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nsom_engine.reading import read, read_block
from nsom_engine.support.errors import Cancelled, WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing import as_clipboard_text, listing, suggested_path, write
from nsom_engine.writing.targets import SourceOverwrite
from tests.files.samples import exported, filled, read_back, returns, sheet_of, text_of

PANEL = returns()
AWKWARD = 'id,=name,x,n\n001,=1+1,1.5,3\n002,@SUM(A1),,4\n003,<b>é</b>,tbc,\n004,"-2,""a""",3.5,8\n'


def copy_of(text, tmp_path, **options):
    return exported(sheet_of(text, **options), tmp_path)[0].read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("d,a\n202001,   1.10\n202002, -99.99\n202003,  13.10\n", "202002,   7.10\n"),
        ("d, a\n202001, 1.10\n202002,\n202003, 13.10\n", "202002, 7.10\n"),
        ('d,a\n202001,"1,50"\n202002,\n202003,"1,50"\n', '202002,"1,50"\n'),
        ('d,a\n202001,950.50\n202002,\n202003,"1,950.50"\n', '202002,"1,450.50"\n'),
        ("d,a,b\n202001,1,5\n202002\n202003,1,5", "202002,1,5\n"),
        ("d   a\tb\n202001   1.0\t5\n202002    NA\t7\n202003   1.0\t5", None),
        (
            "d     a    b\n202001   1.0    5\n202002    NA    7\n202003   1.0    5",
            "202002   1.0    7\n",
        ),
    ],
)
def test_a_fill_is_padded_and_quoted_like_its_neighbours(before, after, tmp_path):
    lines = before.splitlines(keepends=True)
    lines[2] = after or lines[2].replace(" NA", "1.0")
    options = {} if after else {"delimiter": " "}
    assert copy_of(before, tmp_path, **options) == "".join(lines)


@pytest.mark.parametrize(
    "dates",
    [
        ["1/31/2020", "2/29/2020", "3/31/2020", "4/30/2020", "5/31/2020"],
        ["1.1.20", "1.2.20", "1.3.20", "1.4.20", "1.5.20"],
        ["31JAN2020", "29FEB2020", "31MAR2020", "30APR2020", "31MAY2020"],
        ["Fri 31st January 2020", "Fri 28th February 2020", "Tue 31st March 2020",
         "Thu 30th April 2020", "Fri 29th May 2020"],
        ["2019Q3", "2019Q4", "2020Q1", "2020Q2", "2020Q3"],
        ["3Q19", "4Q19", "1Q20", "2Q20", "3Q20"],
        ["2020M01", "2020M02", "2020M03", "2020M04", "2020M05"],
        ["2016", "2017", "2018", "2019", "2020"],
        ["43861", "43890", "43921", "43951", "43982"],
        [f"2020-0{month}-15T16:00:00Z" for month in range(1, 6)],
        ["2019,11", "2019,12", "2020,1", "2020,2", "2020,3"],
    ],
)  # fmt: skip
def test_an_added_date_is_spelled_like_the_others(dates, tmp_path):
    lines = ["Year,Month,a" if "," in dates[0] else "Date,a", *(f"{date},1.5" for date in dates)]
    text = "\n".join(lines[:3] + lines[4:])
    assert copy_of(text, tmp_path, add_absent=True) == "\n".join(lines)


def test_the_list_of_fills(tmp_path):
    text = "Date,A,B\n2020-01-31,1.00,2\n2020-02-29,n/a,2\n2020-03-31,1.60,\n"
    lines = exported(sheet_of(text), tmp_path)[1].read_text().splitlines()
    assert [line.rsplit(",", 2)[0] for line in lines] == [
        "cell,date,series,value,reason,was",
        "B3,2020-02-29,A,1.29,gap,n/a",
        "C4,2020-03-31,B,2,assumed late,",
    ]


def test_with_nothing_to_fill_the_copy_is_the_source(tmp_path):
    text = text_of(PANEL.fillna(0), above=["Title"], below=["", "Note"])
    assert copy_of(text, tmp_path) == text


def test_a_gzipped_file_stays_gzipped(tmp_path):
    copy, fills = exported(sheet_of(gzip.compress(text_of(PANEL).encode()), "a.csv.gz"), tmp_path)
    assert (copy.name, fills.name) == ("a.filled.csv.gz", "a.filled.fills.csv")
    assert gzip.decompress(copy.read_bytes()).startswith(b"Date,Alder")


@pytest.mark.parametrize("dates", [lambda d: d, lambda d: d.dt.date, lambda d: d.astype(str)])
def test_a_parquet_copy_keeps_its_layout_and_types(dates, tmp_path):
    long = PANEL.astype("float32").rename_axis("date").reset_index().melt("date")
    long = long.assign(date=dates(long["date"]), variable=long["variable"].astype("category"))
    sheet = sheet_of(long.dropna().to_parquet(index=False), "long.parquet", add_absent=True)
    copy = pd.read_parquet(exported(sheet, tmp_path)[0])
    assert copy["value"].notna().all()
    pd.testing.assert_frame_equal(copy.mask(long.isna()), long)


def test_a_parquet_column_of_whole_numbers_is_widened_only_for_a_fraction(tmp_path):
    table = pd.DataFrame({"n": [1, None, 3, 2], "signed": [-1, None, 2, 2]}, dtype="Int64")
    sheet = sheet_of(table.set_index(PANEL.index[:4]).to_parquet(), "counts.parquet")
    copy = pd.read_parquet(exported(sheet, tmp_path)[0])
    assert copy.dtypes.astype(str).tolist() == ["Int64", "Float64"]
    assert np.array_equal(copy.to_numpy(float), filled(sheet).frame)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    "text",
    [text_of(PANEL / 3, number=str, delimiter=";", above=["Title"]), AWKWARD,
     text_of(returns(start="1899-06-30")), text_of(returns(freq="h"), date="%d.%m.%Y %H:%M")],
    ids=["panel", "table", "old", "hourly"],
)  # fmt: skip
def test_a_clean_table_reopens_exactly_and_has_a_mask(suffix, text, tmp_path):
    sheet = sheet_of(text)
    completion = filled(sheet)
    paths = exported(sheet, tmp_path, f"clean.{suffix}", completion, clean=True)
    again = read_back(paths[0])
    pd.testing.assert_frame_equal(
        again.frame, completion.frame, check_exact=True, check_names=False
    )
    assert again.stray == ({} if suffix == "parquet" else sheet.stray)
    if suffix == "xlsx":
        mask = read(paths[0], sheet="NSOM mask").frame
    else:
        mask = pd.read_parquet(paths[2]) if suffix == "parquet" else read(paths[2]).frame
    assert np.array_equal(mask, completion.filled)


def test_text_never_becomes_a_formula(tmp_path):
    sheet = sheet_of(AWKWARD.replace(",x,", ",+x,"))
    book = openpyxl.load_workbook(exported(sheet, tmp_path, "clean.xlsx")[0])
    assert {cell.data_type for page in book for row in page for cell in row} == {"s", "n"}
    assert [cell.value for cell in book.active[2]] == ["001", "=1+1", 1.5, 3]
    assert book.active["C3"].fill.fill_type == "solid"
    table, fills, _ = exported(sheet, tmp_path, "clean.csv", clean=True)
    assert table.read_text("utf-8-sig").splitlines()[:2] == ["id,'=name,'+x,n", "001,'=1+1,1.5,3"]
    assert ",'+x," in fills.read_text()
    assert as_clipboard_text(sheet, filled(sheet)).splitlines()[2].startswith("002\t'@SUM(A1)\t2.")


def test_the_clipboard_keeps_the_decimal_mark():
    sheet = read_block("Datum\tA\n31.01.2020\t1,5\n29.02.2020\t\n31.03.2020\t1,5\n")
    text = as_clipboard_text(sheet, filled(sheet))
    assert text == "Date\tA\n2020-01-31\t1,5\n2020-02-29\t1,5\n2020-03-31\t1,5\n"
    assert suggested_path(sheet) == Path("Pasted cells.filled.tsv")


def test_a_list_longer_than_a_sheet_runs_on(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "SHEET_ROWS", 2)
    book = openpyxl.load_workbook(exported(sheet_of(text_of(PANEL)), tmp_path, "clean.xlsx")[0])
    assert [book[name]["A2"].value for name in ("NSOM fills", "NSOM fills 2")] == ["C4", "B7"]


@pytest.fixture
def opened(tmp_path):
    (path := tmp_path / "funds.csv").write_text(text_of(PANEL))
    for name in ("out.csv", "out.fills.csv"):
        (tmp_path / name).write_text("earlier")
    return read(path)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_refused(sheet, name, cause, error=WriteError, **choices):
    before = files_in(folder := sheet.path.parent)
    with pytest.raises(error, match=cause):
        write(sheet, filled(sheet), folder / name, **choices)
    assert files_in(folder) == before


def test_the_source_is_replaced_only_when_confirmed(opened, tmp_path):
    os.link(opened.path, tmp_path / "alias.csv")
    for name in ("funds.csv", "alias.csv"):
        assert_refused(opened, name, "file that was read", SourceOverwrite)
    write(opened, filled(opened), opened.path, overwrite_source=True)
    assert read_back(opened.path).frame.notna().all().all()


def test_the_list_of_fills_never_replaces_the_source(opened, tmp_path):
    sheet = read(opened.path.rename(tmp_path / "a.fills.csv"))
    assert_refused(sheet, "a.csv", "file that was read", overwrite_source=True)


def test_a_full_disk(opened, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    assert_refused(opened, "out.csv", "disk is full")


def test_a_file_that_windows_has_locked(opened, monkeypatch):
    replace = Path.replace

    def refuse(source, target):
        if target.name == "out.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse)
    assert_refused(opened, "out.csv", "out.csv cannot be written.*open in Excel")


def test_a_file_that_is_open_in_a_spreadsheet_program(opened, tmp_path):
    (tmp_path / "~$out.csv").touch()
    assert_refused(opened, "out.csv", "is open in a spreadsheet")


def test_a_read_only_folder(opened, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).is_dir())
    assert_refused(opened, "out.csv", "folder is read-only")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no/out.csv", "does not exist"),
        ("out.xls", "End its name in"),
        ("x" * 300 + ".csv", "too long"),
    ],
)
def test_a_name_that_cannot_be_used(opened, name, cause):
    assert_refused(opened, name, cause)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_cancel_at_any_moment_leaves_nothing_behind(opened, name, tmp_path):
    class CancelledAfter(Progress):
        def __init__(self, checks):
            super().__init__()
            self.checks = iter(range(checks))

        def check(self):
            if next(self.checks, None) is None:
                raise Cancelled

    completion, before, cancels = filled(opened), files_in(tmp_path), 0
    while True:
        try:
            write(opened, completion, tmp_path / name, progress=CancelledAfter(cancels))
            break
        except Cancelled:
            assert files_in(tmp_path) == before
            cancels += 1
    assert cancels > 3


def test_a_result_for_another_reading_is_refused(opened, tmp_path):
    with pytest.raises(WriteError, match="Fill it again"):
        write(opened, filled(read(opened.path, last_row=9)), tmp_path / "out.csv")
