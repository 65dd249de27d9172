"""A file that comes with its list of fills is read with those fills told apart."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nsom_engine import impute, read, write
from nsom_engine.cli.main import main
from nsom_engine.projects import Project, carry_over, open_project, save_project
from nsom_engine.reading import ReadOptions, Source
from tests.engine import sheets
from tests.files.samples import filled, read_back, rows_of, workbook_of

GAPS = [(0, 3), (4, 0), (9, 1), (15, 2)]
"""The first is before its series starts."""


def funds():
    frame = sheets.returns(24, 4).round(4)
    for cell in GAPS:
        frame.iat[cell] = np.nan
    return frame


def saved(frame, path):
    if path.suffix == ".xlsx":
        path.write_bytes(workbook_of(Data=rows_of(frame)))
    else:
        frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_csv(path)
    return path


def listed(path):
    if path.suffix == ".xlsx":
        pages = pd.read_excel(path, sheet_name=None)
        (name,) = (name for name in pages if name.startswith("NSOM fills"))
        return pages[name].dropna(subset="reason")
    return pd.read_csv(path.with_suffix(".fills.csv"))


def cells(sheet):
    return list(zip(sheet.earlier.rows.tolist(), sheet.earlier.columns.tolist(), strict=True))


@pytest.fixture(params=[".csv", ".xlsx", ".parquet"])
def export(request, tmp_path):
    sheet = read(saved(funds(), tmp_path / f"in{request.param}"))
    result = filled(sheet).corrected({(9, 1): 0.0123456})
    return write(sheet, result, tmp_path / f"out{request.param}")[0]


def test_they_are_not_learnt_from(export):
    sheet, original = read(export), read(export.with_stem("in"))
    assert cells(sheet) == GAPS and "earlier fill" in sheet.notes[0]
    assert sheet.frame.equals(original.frame)
    assert sheet.display(4, 0) == read_back(export).display(4, 0) != ""


@pytest.mark.parametrize("clean", [False, True])
def test_they_are_filled_again_or_kept_and_all_stay_listed(export, clean):
    before = read_back(export).frame
    for _ in range(2):
        assert main([str(export), "-o", str(export), "--overwrite", "--method", "mean", "-q"]
                    + ["--clean"] * clean) == 0  # fmt: skip
        now, entries = read_back(export).frame, listed(export)
        assert list(entries["reason"]) == [
            "earlier fill",
            "gap",
            "set by hand in an earlier export",
            "gap",
        ]
        assert np.allclose(entries["value"].astype(float), [now.iat[cell] for cell in GAPS], 1e-12)
        assert entries["was"].isna().all()
        assert now.iat[0, 3] == before.iat[0, 3] and now.iat[9, 1] == 0.0123456
        assert now.iat[4, 0] == pytest.approx(funds().iloc[:, 0].mean(), abs=1e-4)


def test_a_run_that_was_not_told_of_the_locks_spares_a_value_set_by_hand(export, tmp_path):
    sheet = read(export)
    written = write(sheet, impute(sheet.frame, "mean"), tmp_path / "again.csv")
    assert read_back(written[0]).frame.iat[9, 1] == 0.0123456
    assert "neither written nor listed: 1" in written.notes[0]


def test_a_project_keeps_them_apart_without_the_files(export, tmp_path):
    sheet = read(export)
    result = filled(sheet)
    save_project(Project(sheet, ReadOptions(), result.settings, {}, result), tmp_path / "p.nsom")
    for path in tmp_path.glob("out.*"):
        path.unlink()
    project = open_project(tmp_path / "p.nsom")
    assert cells(project.sheet) == GAPS
    assert len(listed(write(project.sheet, project.result, export)[0])) == len(GAPS)


def test_next_month_grades_only_what_was_reported_since(tmp_path):
    sheet = read(saved(funds(), tmp_path / "january.xlsx"))
    result = filled(sheet)
    (path,) = write(sheet, result, tmp_path / "february.xlsx")
    book = openpyxl.load_workbook(path)
    book["Data"]["B6"] = 0.0421
    book["Data"].insert_cols(2)
    book["Data"].insert_rows(2)
    for row in range(1, 27):
        book["Data"].cell(row, 2, "New" if row == 1 else row / 1000)
    book["Data"]["A2"] = sheet.frame.index[0] - pd.offsets.MonthEnd()
    book.save(path)
    carried = carry_over(
        Project(sheet, ReadOptions(), result.settings, {}, result), Source.open(path)
    )
    assert cells(carried.project.sheet) == [(1, 4), (10, 2), (16, 3)]
    assert [(each.row, each.column, each.reported) for each in carried.revisions] == [
        (5, 1, 0.0421)
    ]


def test_the_list_keeps_what_a_distrusted_cell_held_at_first(tmp_path):
    path, first = saved(funds(), tmp_path / "a.csv"), funds().iat[2, 0]
    name = f"{funds().columns[0]}={funds().index[2]:%Y-%m-%d}"
    for more in (["--distrust", name], []):
        assert main([str(path), "-o", str(path), "--overwrite", "--method", "mean", *more]) == 0
        assert listed(path)["was"].dropna().tolist() == [first]


@pytest.mark.parametrize("seed", range(5))
def test_a_reported_value_is_not_taken_for_a_fill_once_a_table_is_sorted(seed, tmp_path):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((200, 3)) < 0.2, columns=list("abc")).astype("Int64")
    table.mask(random.random(table.shape) < 0.2).to_csv(
        tmp_path / "a.csv", index=False, na_rep="NA"
    )
    sheet = read(tmp_path / "a.csv")
    path = write(sheet, impute(sheet.frame, "mean"), tmp_path / "b.csv")[0]
    assert len(cells(read(path))) == sheet.frame.isna().sum().sum()
    pd.read_csv(path).sample(frac=1, random_state=seed).to_csv(path, index=False)
    assert not cells(read(path)) and "count as reported" in read(path).notes[0]
    count = len(listed(path))
    sheet = read(path)
    write(sheet, impute(sheet.frame, "mean"), path, overwrite_source=True)
    assert list(listed(path)["reason"]) == ["earlier fill, not found in the file"] * count
    assert not cells(read(path))


def customers(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((120, 2)) < 0.2, columns=["a", "b"]).astype("Int64")
    table["region"] = random.choice(["north", "south"], 120)
    table = table.mask(random.random(table.shape) < 0.15)
    return table.assign(income=random.permutation(120) * 10.5)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("change", ["sorted", "first row gone", "late row gone", "typed over"])
@pytest.mark.parametrize("seed", range(3))
def test_the_rows_of_a_table_without_dates_are_followed(seed, change, suffix, tmp_path):
    gaps = customers(seed).isna()
    customers(seed).to_csv(tmp_path / "a.csv", index=False)
    sheet = read(tmp_path / "a.csv")
    path = write(sheet, impute(sheet.frame, "mean"), tmp_path / f"b{suffix}")[0]
    table = pd.read_csv(path) if suffix == ".csv" else pd.read_parquet(path)
    if change == "sorted":
        table = table.sort_values("income")
    elif change == "typed over":
        row = gaps.index[gaps["a"]][0]
        table.loc[row, "a"], gaps.loc[row, "a"] = 1 - table.loc[row, "a"], False
    else:
        table = table.drop(0 if change == "first row gone" else gaps.index[gaps["a"]][-1])
    (table.to_csv if suffix == ".csv" else table.to_parquet)(path, index=False)
    for _ in range(2):
        assert (read(path).frame.isna().to_numpy() == gaps.loc[table.index].to_numpy()).all()
        assert main([str(path), "-o", str(path), "--overwrite", "--method", "mean", "-q"]) == 0


def test_a_reported_twin_of_a_removed_row_is_not_taken_for_it(tmp_path):
    table = customers(0).dropna().reset_index(drop=True)
    table.loc[[3, 40]] = [0, 0, "north", 7.25]
    table.loc[[3, 9, 20], "a"] = None
    table.to_csv(tmp_path / "a.csv", index=False)
    sheet = read(tmp_path / "a.csv")
    path = write(sheet, impute(sheet.frame, "mean"), tmp_path / "b.csv")[0]
    pd.read_csv(path).drop(3).to_csv(path, index=False)
    assert cells(read(path)) == [(8, 0), (19, 0)]


@pytest.mark.parametrize("part", ["--last-row 9", "--last-column C", "--first-row 8"])
def test_fills_outside_what_is_read_stay_listed(export, part):
    before = listed(export)["cell"]
    for _ in range(2):
        line = [str(export), "-o", str(export), "--overwrite", "--method", "mean", "-q"]
        assert main([*line, *part.split(), "--header-rows", "1"]) == 0
        assert sorted(listed(export)["cell"]) == sorted(before)
    assert cells(read(export)) == GAPS and read(export).earlier.by_hand.sum() == 1


def test_an_original_beside_its_export_s_list_gets_no_note(tmp_path):
    sheet = read(saved(funds(), tmp_path / "a.csv"))
    write(sheet, filled(sheet), tmp_path / "a.parquet")
    assert read(tmp_path / "a.csv").notes == sheet.notes


def test_a_rejected_new_fill_is_named_in_the_earlier_one_s_reason(export, tmp_path):
    sheet = read(export)
    path = write(sheet, filled(sheet).corrected({(4, 0): None}), export.with_stem("again"))[0]
    assert listed(path)["reason"].iloc[1] == "earlier fill; its new fill was rejected"
    assert cells(read(path)) == GAPS


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_monthly_estimates_are_filled_again_in_their_own_column(suffix, tmp_path):
    frame = sheets.returns(36, 4).round(4).set_axis(list("WXYZ"), axis=1)
    frame.loc[frame.index.month % 3 > 0, "X"] = np.nan
    path = saved(frame, tmp_path / f"a{suffix}")
    for _ in range(2):
        flags = ["--overwrite", "--covers", "X=3", "--method", "mean", "-q"]
        assert main([str(path), "-o", str(path), *flags]) == 0
        now = read_back(path).frame
        assert list(now) == ["W", "X", "X (monthly estimate)", "Y", "Z"]
        assert set(listed(path)["reason"]) == {"monthly estimate from a quarterly figure"}
        assert np.allclose(listed(path)["value"].astype(float), now.iloc[:, 2].dropna())


def test_a_workbook_s_fills_are_followed_when_its_rows_are_sorted(tmp_path):
    table = funds().reset_index(drop=True) / 7
    (tmp_path / "a.xlsx").write_bytes(workbook_of(Data=[list(table), *table.to_numpy().tolist()]))
    sheet = read(tmp_path / "a.xlsx")
    (path,) = write(sheet, impute(sheet.frame, "mean"), tmp_path / "b.xlsx")
    book = openpyxl.load_workbook(path)
    for row, values in enumerate(list(book["Data"].values)[:0:-1], 2):
        for column, value in enumerate(values, 1):
            book["Data"].cell(row, column, value)
    book.save(path)
    assert cells(read(path)) == sorted((23 - row, column) for row, column in GAPS)


def test_another_export_does_not_take_the_source_s_list(tmp_path):
    sheet = read(saved(funds(), tmp_path / "a.csv"))
    again = read(write(sheet, filled(sheet), tmp_path / "b.csv")[0])
    before = (tmp_path / "b.fills.csv").read_bytes()
    assert write(again, filled(again), tmp_path / "b.parquet")[1].name == "b.parquet.fills.csv"
    assert (tmp_path / "b.fills.csv").read_bytes() == before


def test_a_file_that_only_has_the_list_s_name_is_passed_over(tmp_path):
    path = saved(funds(), tmp_path / "a.csv")
    for content in (b"", b"\0\1\2" * 50, b"order,filled\n1,yes\n"):
        (tmp_path / "a.fills.csv").write_bytes(content)
        assert not cells(read(path))
