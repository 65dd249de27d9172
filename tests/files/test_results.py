"""Exports carry intervals, categories, distrusted cells, added series and draws."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nsom_engine import impute
from nsom_engine.reading import read
from nsom_engine.support.errors import SettingsError, WriteError
from nsom_engine.writing import as_clipboard_text, draw_paths, write_draws
from nsom_engine.writing.targets import SourceOverwrite
from tests.files.samples import (
    exported,
    read_back,
    returns,
    rows_of,
    sheet_of,
    text_of,
    workbook_of,
)

PANEL = returns(36).rename_axis("Date")
QUARTERLY = PANEL.assign(Dale=PANEL["Alder"].fillna(0)[::-1].to_numpy())
QUARTERLY = QUARTERLY[["Alder", "Cedar", "Dale", "Birch"]]
QUARTERLY.loc[QUARTERLY.index.month % 3 > 0, ["Cedar", "Dale"]] = np.nan


def run(sheet, **settings):
    return impute(sheet.frame, "mean", locked=sheet.locked, roles=sheet.roles, **settings)


def listed_in(paths):
    if paths[0].suffix == ".xlsx":
        return pd.read_excel(paths[0], "NSOM fills", engine="openpyxl").dropna(subset="cell")
    return pd.read_csv(paths[1], keep_default_na=False, na_values="")


def source_of(table, kind, **options):
    """`table` has the file's own rows and columns."""
    if kind == "xlsx":
        data = workbook_of(Data=[list(table.columns), *table.astype(object).to_numpy().tolist()])
    else:
        data = table.to_csv(index=False) if kind == "csv" else table.to_parquet(index=False)
    return sheet_of(data, f"funds.{kind}", **options)


def long_of(frame):
    return frame.reset_index().melt("Date", var_name="Fund", value_name="Return").dropna()


def year_grid_of(frame):
    long = long_of(frame).assign(
        Year=lambda t: t["Date"].dt.year, Month=lambda t: t["Date"].dt.month
    )
    grid = long.pivot(index=["Fund", "Year"], columns="Month", values="Return")
    return grid.set_axis(frame.index[:12].strftime("%b"), axis=1).reset_index()


LAYOUTS = {
    "down": lambda frame: frame.reset_index(),
    "newest first": lambda frame: frame[::-1].reset_index(),
    "across": lambda frame: frame.set_axis(frame.index.astype(str)).T.reset_index(names="Fund"),
    "long by fund": long_of,
    "long by date": lambda frame: long_of(frame).sort_values("Date", kind="stable"),
    "year grid": year_grid_of,
}


def split_quarters(sheet):
    """The completion, and the table that every export of it should hold."""
    reporters = [sheet.frame.columns.get_loc(name) for name in ("Cedar", "Dale")]
    completion = run(sheet, covers=dict.fromkeys(reporters, 3))
    expected = completion.frame.copy()
    for reporter in sorted(reporters, reverse=True):
        monthly = completion.added[reporter]
        assert monthly.count() == len(monthly)
        expected.insert(reporter + 1, monthly.name, monthly)
    return completion, expected


def assert_holds(path, expected):
    pd.testing.assert_frame_equal(
        read_back(path).frame,
        expected,
        atol=1e-4,
        check_names=False,
        check_freq=False,
        check_like=True,
    )


@pytest.mark.parametrize("absent", [False, True])
@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_monthly_estimates_go_beside_their_reporter(layout, kind, absent, tmp_path):
    frame = QUARTERLY.drop(QUARTERLY.index[15]) if absent else QUARTERLY
    sheet = source_of(LAYOUTS[layout](frame), kind, add_absent=absent)
    completion, expected = split_quarters(sheet)
    if (layout, kind, absent) == ("across", "parquet", True):
        with pytest.raises(WriteError, match="clean table"):
            exported(sheet, tmp_path, completion=completion)
        return
    paths = exported(sheet, tmp_path, completion=completion)
    assert_holds(paths[0], expected)

    again, listed = read_back(paths[0]), listed_in(paths)
    assert len(listed) == completion.filled.sum().sum() + 72
    labels = [again.row_label(row) for row in range(len(again.frame))]
    for cell, date, series, value in listed.iloc[:, :4].to_numpy():
        at = labels.index(date), again.frame.columns.get_loc(series)
        assert (again.address(*at), again.frame.iat[at]) == (cell, pytest.approx(value))
    if "long" not in layout:
        assert list(again.frame.columns) == list(expected.columns)
    if kind == "xlsx":
        book = openpyxl.load_workbook(paths[0])
        marked = {c.coordinate for row in book["Data filled"] for c in row if c.fill.fill_type}
        assert marked == set(listed["cell"])
        assert read(paths[0], sheet="Data", add_absent=absent).frame.equals(sheet.frame)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_clean_table_has_the_monthly_estimates(suffix, tmp_path):
    sheet = sheet_of(text_of(QUARTERLY))
    completion, expected = split_quarters(sheet)
    paths = exported(sheet, tmp_path, f"clean.{suffix}", completion, clean=True)
    assert_holds(paths[0], expected)
    mask = read(paths[0], sheet="NSOM mask") if suffix == "xlsx" else None
    mask = pd.read_parquet(paths[2]) if suffix == "parquet" else (mask or read(paths[2])).frame
    assert mask.sum().tolist() == [1, 0, 36, 0, 36, 1]
    assert listed_in(paths)["cell"][:2].tolist() == ["D2", "F2"]
    assert as_clipboard_text(sheet, completion).split("\n")[0].split("\t")[1:] == list(expected)


@pytest.mark.parametrize(
    "header", ['"Date";"Alder";"Cedar";"Dale";"Birch"', '"Alder";"Cedar";"Dale";"Birch"']
)
def test_a_new_column_is_written_like_its_reporter(header, tmp_path):
    def percent(value):
        return f"{100 * value:.2f}%".replace(".", ",")

    text = text_of(QUARTERLY, ["Funds"], ["", "Net of fees"], [header], ";", number=percent)
    completion, expected = split_quarters(sheet := sheet_of(text))
    copy = exported(sheet, tmp_path, completion=completion)[0]
    assert_holds(copy, expected)
    lines = copy.read_text().splitlines()
    assert lines[1].endswith(";".join(f'"{name}"' for name in expected))
    assert lines[2].split(";")[3].endswith("%")
    assert (lines[0], lines[-2:]) == ("Funds", ["", "Net of fees"])


def test_a_new_column_shifts_no_formula_and_no_width(tmp_path):
    def edit(book):
        book["Data"]["H1"] = "=SUM(E2:E9)"
        book["Data"].column_dimensions["E"].width = 33

    sheet = sheet_of(workbook_of(edit, Data=rows_of(QUARTERLY)), "funds.xlsx", last_column=5)
    book = openpyxl.load_workbook(exported(sheet, tmp_path, completion=split_quarters(sheet)[0])[0])
    assert book["Data"]["H1"].value == "=SUM(E2:E9)"
    assert book["Data filled"]["G1"].value == "Birch"
    assert book["Data filled"].column_dimensions["G"].width == 33


def test_a_fact_sheet_without_names_cannot_take_a_new_series(tmp_path):
    grid = year_grid_of(QUARTERLY)
    sheet = source_of(grid[grid["Fund"] == "Cedar"].drop(columns="Fund"), "csv")
    with pytest.raises(WriteError, match="no place for the name"):
        exported(sheet, tmp_path, completion=run(sheet, covers={0: 3}))


@pytest.mark.parametrize("clean", [False, True])
@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_a_distrusted_cell_is_replaced_and_intervals_are_listed(kind, clean, tmp_path):
    frame = PANEL.copy()
    frame.iloc[9, 2] = -52.7
    sheet = source_of(frame.reset_index(), kind)
    completion = run(sheet, distrusted=frozenset({(9, 2)}), coverage=0.8)
    paths = exported(sheet, tmp_path, completion=completion, clean=clean)
    assert_holds(paths[0], completion.frame)
    assert abs(completion.frame.iloc[9, 2]) < 0.1
    listed = listed_in(paths).set_index("cell")
    assert float(listed.loc["D11", "was"]) == -52.7
    assert listed.loc["D11", "reason"] == "reported, but treated as missing"
    for title, ends in (("lower 80%", completion.lower), ("upper 80%", completion.upper)):
        assert listed[title].tolist() == pytest.approx(ends.to_numpy()[completion.filled], abs=1e-4)
    if kind == "xlsx":
        assert openpyxl.load_workbook(paths[0]).active["D11"].fill.fill_type == "solid"


def mixed_table(usual):
    kinds = [usual] * 14 + ["other"] * 6
    staff = np.random.default_rng(0).integers(5, 40, 20)
    table = pd.DataFrame({"id": [f"{n:05}" for n in range(20)], "kind": kinds, "staff": staff})
    table = table.astype({"kind": object, "staff": "Int64"})
    table.loc[3, "kind"], table.loc[5, "staff"] = None, None
    return table


@pytest.mark.parametrize("name", ["copy.csv", "clean.csv", "clean.xlsx", "clean.parquet"])
@pytest.mark.parametrize("usual", ['Long, "short"', "Crédit €", "=1+1", "+"])
def test_categories_counts_and_ids(usual, name, tmp_path):
    sheet = sheet_of(mixed_table(usual).to_csv(index=False).encode("cp1252"))
    paths = exported(sheet, tmp_path, name, run(sheet), clean="clean" in name)
    again, listed = read_back(paths[0]).frame, listed_in(paths)
    assert again.loc[3, ["id", "kind"]].tolist() == ["00003", usual]
    assert again.loc[5, "staff"] % 1 == 0
    assert listed["lower 90%"].isna().tolist() == [True, False]
    if name == "copy.csv":
        lines = paths[0].read_text("cp1252").splitlines()
        spelled = "'=1+1" if usual == "=1+1" else lines[1][6:].rsplit(",", 1)[0]
        assert lines[4].startswith(f"00003,{spelled},")
        assert lines[6].rsplit(",", 1)[1].isdigit()
    if name == "clean.xlsx":
        book = openpyxl.load_workbook(paths[0])
        assert "f" not in {cell.data_type for page in book for row in page for cell in row}


@pytest.mark.parametrize("usual", ["<b>&", True, pd.Timestamp("2020-05-01")])
def test_a_workbook_stores_a_category_like_its_other_cells(usual, tmp_path):
    table = mixed_table(usual).astype({"staff": float})
    sheet = source_of(table, "xlsx", layout="table")
    page = openpyxl.load_workbook(exported(sheet, tmp_path, completion=run(sheet))[0])["Data"]
    assert (page["B5"].value, page["B5"].fill.fill_type) == (usual, "solid")


@pytest.mark.parametrize(
    ("usual", "kind"), [("Equity", "category"), ("Equity", "str"), (True, "boolean")]
)
def test_a_parquet_column_of_categories_keeps_its_type(usual, kind, tmp_path):
    table = mixed_table(usual)
    if usual is True:
        table.loc[14:, "kind"] = False
    sheet = source_of(table := table.astype({"kind": kind}), "parquet")
    copy = pd.read_parquet(exported(sheet, tmp_path, completion=run(sheet))[0])
    assert copy.loc[3, "kind"] == usual
    assert copy.dtypes.equals(table.dtypes)


def settings_in(path):
    rows = openpyxl.load_workbook(io.BytesIO(path.read_bytes()))["NSOM fills"].values
    return {row[-2]: row[-1] for row in rows}


def test_the_settings_that_were_used_are_listed(tmp_path):
    sheet = sheet_of(text_of(QUARTERLY))
    plain = settings_in(exported(sheet, tmp_path, "a.xlsx", run(sheet))[0])
    assert (plain["Fills"], plain["Past only"], plain["Ranges hold"]) == (
        "Best estimate",
        "No",
        "90%",
    )
    assert not any(str(name).startswith(("Limits", "Covers", "Treated")) for name in plain)
    completion = run(
        sheet, bounds={0: (-0.5, None), 3: (-1, 1)}, covers={1: 3}, distrusted=frozenset({(8, 0)})
    )
    chosen = settings_in(exported(sheet, tmp_path, "b.xlsx", completion.drawn(4))[0])
    assert chosen.items() >= {
        ("Fills", "Keep risk realistic, seed 4"),
        ("Limits: -0.5 to none", "Alder"),
        ("Limits: -1 to 1", "Birch"),
        ("Covers: Three months", "Cedar"),
        ("Treated as missing", "1 cell"),
    }


def test_draws_go_into_numbered_files(tmp_path):
    completion = run(sheet := sheet_of(text_of(PANEL)))
    paths = write_draws(sheet, completion, tmp_path / "out.csv", 2)
    names = ["out.draw0.csv", "out.draw1.csv", "out.draw0.fills.csv", "out.draw1.fills.csv"]
    assert [path.name for path in paths] == names
    for seed in range(2):
        assert_holds(paths[seed], completion.draw(seed))
        assert listed_in(paths[seed::2])["draw seed"].tolist() == [seed, seed]
    assert paths[0].read_bytes() != paths[1].read_bytes()
    assert draw_paths("a.csv.gz", 11)[3].name == "a.draw03.csv.gz"


def test_draws_never_replace_the_source(tmp_path):
    (source := tmp_path / "out.draw1.csv").write_text(text_of(PANEL))
    completion = run(sheet := read(source))
    with pytest.raises(SourceOverwrite):
        write_draws(sheet, completion, tmp_path / "out.csv", 2)
    with pytest.raises(SettingsError, match="number of draws"):
        write_draws(sheet, completion, tmp_path / "out.csv", 0)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_new_column_stays_under_its_groups_heading(kind, tmp_path):
    def merge(book):
        book["Data"].merge_cells("B1:C1")
        book["Data"].merge_cells("D1:E1")

    header = [["", "Equity", "", "Macro", ""], ["Date", "A", "B", "A", "B"]]
    data = text_of(QUARTERLY, header=map(",".join, header))
    if kind == "xlsx":
        data = workbook_of(merge, Data=[*header, *rows_of(QUARTERLY)[1:]])
    completion = run(sheet := sheet_of(data, f"funds.{kind}"), covers={1: 3, 2: 3})
    names = read_back(exported(sheet, tmp_path, completion=completion)[0]).frame.columns
    assert list(names[[2, 4]]) == [completion.added[1].name, completion.added[2].name]
    assert list(names.delete([2, 4])) == list(sheet.frame.columns)
