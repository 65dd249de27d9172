"""Values set by hand, and rejected fills, as each kind of export reads back."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nsom_engine.imputation.pipeline import complete
from nsom_engine.settings import Settings
from nsom_engine.writing import as_clipboard_text, write, write_draws
from tests.files.samples import read_back as read

TYPED = 1.2345678901
CORRECTIONS = {(3, 0): TYPED, (4, 1): None}
REASONS = ["set by hand", "gap", "the fill was rejected"]


def returns():
    dates = pd.date_range("2020-01-31", periods=24, freq="ME", name="Date")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 3)), dates, list("ABC")).round(2)
    frame.iloc[3, 0] = frame.iloc[4, 1] = frame.iloc[9, 2] = np.nan
    return frame


def corrected(path, corrections=CORRECTIONS, **options):
    sheet = read(path, **options)
    result = complete(sheet.dataset, Settings(method="mean", roles=sheet.roles))
    return sheet, result.corrected(corrections)


def saved(frame, path, **options):
    writer = {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}[path.suffix]
    getattr(frame, writer)(path, **options)
    return path


def listing(paths):
    if paths[0].suffix == ".xlsx":
        book = pd.read_excel(paths[0], sheet_name=None, engine="openpyxl")
        return list(book.values())[-1].dropna(subset="reason")
    return pd.read_csv(paths[1])


@pytest.mark.parametrize("clean", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_every_export_keeps_and_lists_the_corrections(tmp_path, suffix, clean):
    sheet, result = corrected(saved(returns(), tmp_path / f"in{suffix}"))
    paths = write(sheet, result, tmp_path / f"out{suffix}", clean=clean)
    back, listed = read(paths[0]).frame, listing(paths)
    assert back.iat[3, 0] == TYPED and back.isna().sum().tolist() == [0, 1, 0]
    assert listed["reason"].tolist() == REASONS and listed["value"][0] == TYPED
    assert listed["lower 90%"].isna().tolist() == [True, False, True]
    assert listed["cell"].tolist() == ["B5", "D11", "C6"] and pd.isna(listed["value"][2])
    if clean and suffix != ".xlsx":
        mask = pd.read_csv(paths[2], index_col=0) if suffix == ".csv" else pd.read_parquet(paths[2])
        assert (mask.iat[3, 0], mask.iat[4, 1], mask.iat[9, 2]) == (2, 0, 1)


@pytest.mark.parametrize("clean", [False, True])
def test_a_workbook_has_its_own_colour_for_them_and_a_legend(tmp_path, clean):
    sheet, result = corrected(saved(returns(), tmp_path / "in.xlsx"))
    book = openpyxl.load_workbook(write(sheet, result, tmp_path / "out.xlsx", clean=clean)[0])
    table = book.worksheets[0]
    assert len({table[cell].fill.fgColor.rgb for cell in ("B5", "D11", "B2")}) == 3
    about = {row[-2]: row[-1] for row in book.worksheets[-1].values}
    assert [about[key] for key in ("cells filled", "cells set by hand", "fills rejected")] == [
        1
    ] * 3
    assert "blue: set by hand" in about["colours"]


def test_the_column_s_notation_is_kept_with_every_typed_digit(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text(returns().to_csv(sep=";", float_format="%.2f%%").replace(".", ","))
    sheet, result = corrected(path, {(3, 0): -0.0123456})
    assert ";-1,23456%;" in write(sheet, result, tmp_path / "out.csv")[0].read_text()
    assert "\t-0,0123456\t" in as_clipboard_text(sheet, result)


def test_every_draw_has_them(tmp_path):
    sheet, result = corrected(saved(returns(), tmp_path / "in.csv"))
    paths = write_draws(sheet, result, tmp_path / "out.csv", 2)
    for main, beside in zip(paths[:2], paths[2:], strict=True):
        assert read(main).frame.iat[3, 0] == TYPED
        assert listing([main, beside])["reason"].tolist() == REASONS


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_value_set_by_hand_is_exported_when_nothing_else_is_to_fill(tmp_path, suffix):
    frame = returns().fillna(0.5)
    frame.iloc[:4, 0] = np.nan
    sheet, result = corrected(saved(frame, tmp_path / f"in{suffix}"), {(3, 0): TYPED})
    paths = write(sheet, result, tmp_path / f"out{suffix}")
    assert read(paths[0]).frame.iloc[:4, 0].fillna(0).tolist() == [0, 0, 0, TYPED]
    assert listing(paths)["reason"].tolist() == ["set by hand"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_long_file_gets_no_line_for_a_rejected_fill(tmp_path, suffix):
    long = returns().rename_axis(columns="Fund").stack().dropna().rename("Return").reset_index()
    sheet, result = corrected(saved(long, tmp_path / f"in{suffix}", index=False), add_absent=True)
    paths = write(sheet, result, tmp_path / f"out{suffix}")
    back = read(paths[0]).frame
    assert back.iat[3, 0] == TYPED and back.isna().sum().tolist() == [0, 1, 0]
    assert listing(paths)["cell"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("clean", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_new_category_and_a_fraction_among_counts(tmp_path, suffix, clean):
    frame = pd.DataFrame({"Kind": ["a", "b"] * 15, "Staff": pd.array(range(0, 90, 3), "Int64")})
    frame.iloc[[3, 4]] = None
    frame["Fee"] = np.linspace(1, 2, 30).round(2)
    corrections = {(3, 0): "c", (4, 0): None, (3, 1): 2.5, (4, 1): None}
    sheet, result = corrected(saved(frame, tmp_path / f"in{suffix}", index=False), corrections)
    back = read(write(sheet, result, tmp_path / f"out{suffix}", clean=clean)[0]).frame
    assert back.iloc[3, :2].tolist() == ["c", 2.5] and back.iloc[4, :2].isna().all()
