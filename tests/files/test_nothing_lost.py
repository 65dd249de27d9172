"""An export adds nothing unasked, writes what it lists, replaces nothing and exposes nothing."""

import os
import random
import stat

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nsom_engine import impute, read, write
from nsom_engine.cli.main import main
from nsom_engine.projects import Project, save_project
from nsom_engine.reading import ReadOptions, read_block
from nsom_engine.reading.cells.addresses import position_of
from nsom_engine.support.errors import WriteError
from nsom_engine.support.folders import FOLDERS
from nsom_engine.writing import ledger, text_copy
from tests.engine import sheets
from tests.files.samples import filled, workbook_of

LAYOUTS = ["down", "across", "long", "long with two values", "years", "table"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheets.with_holes(sheets.returns(24, 4)).round(4).to_csv("a.csv")

    def run(line):
        status = main([*line.split(), "--method", "mean"])
        return status, "".join(capsys.readouterr())

    return run


def random_table(layout, seed):
    """With lines that are absent, given twice and out of order."""
    rng = np.random.default_rng(seed)
    wide = sheets.with_holes(sheets.returns(36, 3, seed)).round(4)
    wide.index = pd.date_range("2019-01-31", periods=36, freq="ME").strftime("%Y-%m-%d")
    lines = wide.rename_axis("date").reset_index()
    if layout == "table":
        return wide.reset_index(drop=True)
    if layout == "across":
        return wide.drop(wide.index[7]).T.rename_axis("fund").reset_index()
    if layout.startswith("long"):
        lines = lines.melt("date", var_name="fund", value_name="return")
        if layout != "long":
            lines["flow"] = np.where(rng.random(len(lines)) < 0.1, np.nan, rng.normal(size=108))
    elif layout == "years":
        months = pd.date_range("2019-01", periods=12, freq="MS").strftime("%b").tolist()
        rows = [[2019 + y, f, *wide[f].iloc[12 * y : 12 * y + 12]] for y in range(3) for f in wide]
        lines = pd.DataFrame(rows, columns=["Year", "Fund", *months])
    absent = rng.choice(np.arange(1, len(lines) - 1), 1 + len(lines) // 12, replace=False)
    lines = pd.concat([lines.drop(absent), lines.drop(absent).sample(1, random_state=seed)])
    return lines.sample(frac=1, random_state=seed) if seed % 4 == 3 else lines.sort_index()


def cells_in(path):
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        page = book["Data filled" if "Data filled" in book else "Data"]
        return pd.DataFrame(page.values)
    table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return pd.DataFrame([list(table), *table.to_numpy(object).tolist()])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(4))
def test_what_is_said_is_listed_and_what_is_listed_is_written(seed, layout, suffix, tmp_path):
    table, source = random_table(layout, seed), tmp_path / f"in{suffix}"
    if suffix == ".xlsx":
        source.write_bytes(workbook_of(Data=[list(table), *table.to_numpy(object).tolist()]))
    else:
        (table.to_csv if suffix == ".csv" else table.to_parquet)(source, index=False)
    adds = seed == 2 and (layout, suffix) != ("across", ".parquet")
    sheet = read(source, add_absent=adds)
    result = filled(sheet, random.Random(seed).choice(["late", "all"]))
    paths = write(sheet, result, tmp_path / f"out{suffix}")
    listed = pd.read_csv(paths[1]) if paths[1:] else pd.read_excel(paths[0], "NSOM fills")
    listed = listed.dropna(subset="reason")
    before, after = cells_in(source), cells_in(paths[0])

    assert len(listed) == result.filled.sum().sum() > 0 and "neither written" not in " ".join(
        paths.notes
    )
    places = [position_of(cell) for cell in listed["cell"]]
    assert np.allclose([after.iat[place] for place in places], listed["value"], 1e-12, 0)
    if not adds:
        for place in places:
            assert pd.isna(before.iat[place])
            after.iat[place] = None
        assert after.fillna("").to_numpy().tolist() == before.fillna("").to_numpy().tolist()


def test_absent_lines_are_reported_and_added_only_on_request(run):
    lines = random_table("long", 0)
    lines.to_csv("long.csv", index=False)
    status, said = run("long.csv -o out.csv")
    assert status == 0 and "absent cells" in said and "--add-absent" in said
    assert len(pd.read_csv("out.csv")) == len(lines)
    run("long.csv -o out.csv --add-absent")
    assert len(pd.read_csv("out.csv").drop_duplicates(["date", "fund"])) == 108


def test_a_copy_that_lacks_a_listed_fill_is_not_saved(run, tmp_path, monkeypatch):
    sheet, rebuilt = read("a.csv"), text_copy._Copy.text
    monkeypatch.setattr(
        text_copy._Copy,
        "text",
        lambda copy, progress: rebuilt(copy, progress) and sheet.source.data,
    )
    with pytest.raises(WriteError, match="did not read back"):
        write(sheet, filled(sheet), "out.csv")
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("value", [0.5, np.nan])
def test_a_result_made_from_other_data_is_refused(run, value):
    sheet = read("a.csv")
    other = sheet.frame.copy()
    other.iat[tuple(np.argwhere(other.notna())[5])] = value
    with pytest.raises(WriteError, match="other data"):
        write(sheet, impute(other, "mean"), "out.csv")
    assert write(sheet, impute(sheet.frame.astype("Float64"), "mean"), "out.csv")


class TestReplacing:
    @pytest.mark.parametrize("name", ["o.csv", "o.csv.gz", "o.xlsx", "o.parquet", "o.tsv"])
    def test_its_own_export_but_no_other_file(self, run, tmp_path, name):
        assert [run(f"a.csv -o {name} --seed {seed}")[0] for seed in (0, 1)] == [0, 0]
        path = tmp_path / name
        if name == "o.xlsx":
            openpyxl.load_workbook(path).save(path)
        else:
            path.write_bytes(path.read_bytes() + b"\n")
            os.utime(path, (0, 0))
        mine = path.read_bytes()
        status, said = run(f"a.csv -o {name}")
        assert status == 1 and "--overwrite" in said and path.read_bytes() == mine
        assert run(f"a.csv -o {name} --overwrite")[0] == 0

    def test_not_an_older_file_that_was_moved_there(self, run, tmp_path):
        mine = (tmp_path / "a.csv").read_bytes()
        (tmp_path / "old.csv").write_bytes(mine)
        run("a.csv -o o.csv")
        (tmp_path / "old.csv").replace(tmp_path / "o.csv")
        assert run("a.csv -o o.csv")[0] == 1 and (tmp_path / "o.csv").read_bytes() == mine

    @pytest.mark.parametrize(
        ("name", "flags"),
        [("o.fills.csv", ""), ("o.mask.csv", "--clean"), ("o.draw1.csv", "--draws 2")],
    )
    def test_not_a_file_that_is_named_like_one_beside_it(self, run, tmp_path, name, flags):
        (tmp_path / name).write_text("mine")
        assert run(f"a.csv -o o.csv {flags}")[0] == 1
        assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", name]

    def test_only_its_own_mask_is_removed(self, run, tmp_path):
        run("a.csv -o o.csv --clean")
        assert run("a.csv -o o.csv")[0] == 0 and not (tmp_path / "o.mask.csv").exists()
        (tmp_path / "o.mask.csv").write_text("mine")
        assert run("a.csv -o o.csv")[0] == 0 and (tmp_path / "o.mask.csv").exists()

    def test_not_a_project_s_source_wherever_it_lies(self, run, tmp_path):
        (tmp_path / "p").mkdir()
        run("a.csv -o s.csv")
        run("s.csv --project p/s.nsom")
        for line in ("p/s.nsom -o s.csv", "a.csv --like p/s.nsom -o s.csv"):
            status, said = run(line)
            assert status == 1 and "project was made from" in said

    def test_not_a_project_with_edits(self, run):
        assert [run("a.csv --project a.nsom")[0] for _ in range(2)] == [0, 0]
        sheet = read("a.csv")
        result = filled(sheet)
        edits = {tuple(np.argwhere(result.filled)[3].tolist()): 0.02}
        save_project(Project(sheet, ReadOptions(), result.settings, edits, result), "a.nsom")
        status, said = run("a.csv --project a.nsom")
        assert status == 1 and "edits made by hand" in said
        assert run("a.nsom --project a.nsom")[0] == 0
        assert run("a.csv --project a.nsom --overwrite")[0] == 0

    @pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
    def test_not_a_file_that_was_filled_in_place(self, run, tmp_path, name):
        (tmp_path / "b.csv").write_bytes((tmp_path / "a.csv").read_bytes())
        pd.read_csv("a.csv").to_excel("a.xlsx", index=False)
        assert run(f"{name} -o {name} --overwrite")[0] == 0
        assert run(f"b.csv -o {name}")[0] == 1

    def test_not_an_export_that_was_moved_onto_its_source(self, run, tmp_path):
        (tmp_path / "b.csv").write_bytes((tmp_path / "a.csv").read_bytes())
        run("a.csv -o o.xlsx")
        (tmp_path / "o.xlsx").rename("a.xlsx")
        assert run("b.csv -o a.xlsx")[0] == 1

    def test_the_copy_of_a_table_without_gaps_again_and_again(self, run):
        pd.read_csv("a.csv").fillna(0).to_csv("b.csv", index=False)
        assert [run("b.csv -o o.csv")[0] for _ in range(3)] == [0, 0, 0]

    @pytest.mark.parametrize("name", ["o.csv", "o.xlsx"])
    def test_values_set_by_hand_only_by_a_project_that_has_them(self, run, name):
        sheet = read("a.csv")
        result = filled(sheet)
        cell = tuple(np.argwhere(result.filled)[3].tolist())
        for project, value in (("p.nsom", 0.02), ("other.nsom", 0.03)):
            work = Project(sheet, ReadOptions(), result.settings, {cell: value}, result)
            save_project(work, project)
        write(sheet, result.corrected({cell: 0.02}), name)
        pd.read_csv("a.csv")[::-1].to_csv("b.csv", index=False)
        lines = ["a.csv", "other.nsom", "p.nsom", "p.nsom", *["b.csv --like p.nsom"] * 2, "b.csv"]
        assert [run(f"{line} -o {name}")[0] for line in lines] == [1, 1, 0, 0, 0, 0, 1]
        lines = [name, name, "a.csv"]
        assert [run(f"{line} -o again.csv")[0] for line in lines] == [0, 0, 1]

    def test_not_the_export_of_a_pasted_block(self, run, tmp_path):
        sheet = read_block((tmp_path / "a.csv").read_text().replace(",", "\t"))
        write(sheet, filled(sheet), "o.csv")
        assert run("a.csv -o o.csv")[0] == 1

    def test_the_ledger_is_private_bounded_and_names_nothing(self, run, monkeypatch):
        monkeypatch.setattr(ledger, "MOST_ENTRIES", 10)
        for number in range(5):
            run(f"a.csv -o secret{number}.csv")
        entries = list((folder := FOLDERS.user_state_path / "exports").iterdir())
        assert 3 <= len(entries) <= 10 and run("a.csv -o secret4.csv")[0] == 0
        for entry in folder.iterdir():
            assert set(entry.name + entry.read_text()) <= set("0123456789abcdef.\n")
            assert os.name == "nt" or not (entry.stat().st_mode | folder.stat().st_mode) & 0o077

    def test_a_ledger_that_cannot_be_written_stops_no_export(self, run):
        FOLDERS.user_state_path.parent.write_text("no folder")
        lines = ["a.csv -o o.csv", "a.csv -o o.csv", "a.csv -o o.csv --overwrite"]
        assert [run(line)[0] for line in lines] == [0, 1, 0]

    @pytest.mark.parametrize("flags", ["", "--overwrite"])
    def test_not_the_list_of_a_namesake_in_another_format(self, run, tmp_path, flags):
        sheets.with_holes(sheets.returns(30, 3, 1)).to_csv("b.csv")
        for _ in range(2):
            assert run(f"a.csv -o q.csv {flags}")[0] == run(f"b.csv -o q.parquet {flags}")[0] == 0
        for source, export in (("a.csv", "q.csv"), ("b.csv", "q.parquet")):
            assert read(export).frame.isna().equals(read(source).frame.isna())
        lists = {path.name for path in tmp_path.glob("*.fills.csv")}
        assert lists == {"q.fills.csv", "q.parquet.fills.csv"}

    def test_fewer_draws_leave_no_stale_ones(self, run, tmp_path):
        run("a.csv -o o.csv --draws 11")
        (tmp_path / "o.draw7.csv").write_text("mine")
        status, said = run("a.csv -o o.csv --draws 2")
        names = {f"o.draw{seed}{end}" for seed in (0, 1) for end in (".csv", ".fills.csv")}
        assert {path.name for path in tmp_path.iterdir()} == names | {"a.csv", "o.draw7.csv"}
        assert status == 0 and "o.draw7.csv is not one of these draws" in said

    def test_a_folder_run_names_all_that_it_skips(self, run, tmp_path):
        others = ["notes.docx", "order.fills.csv", ".hidden.csv", "~$a.xlsx"]
        for name in others:
            (tmp_path / name).write_text("a,b\n1,2\n")
        (tmp_path / "older").mkdir()
        status, said = run(".")
        assert status == 0 and all(f"Skipped {name}:" in said for name in [*others, "older"])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
class TestPermissions:
    @pytest.fixture(autouse=True)
    def usual_umask(self):
        before = os.umask(0o022)
        yield
        os.umask(before)

    @pytest.mark.parametrize(
        ("given", "made"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644), (0o777, 0o644)]
    )
    def test_nothing_is_more_readable_than_the_source(self, run, tmp_path, given, made):
        run("a.csv -o o.csv")
        (tmp_path / "a.csv").chmod(given)
        for line in (
            "a.csv -o o.csv --clean --project p.nsom",
            "a.csv -o d.xlsx --draws 2",
            "p.nsom -o p.parquet",
        ):
            assert run(line)[0] == 0
        written = [path for path in tmp_path.iterdir() if path.name != "a.csv"]
        assert len(written) == 9
        assert {stat.S_IMODE(path.stat().st_mode) for path in written} == {made}

    @pytest.mark.parametrize("mode", [0o700, 0o750, 0o755])
    def test_no_folder_is_more_open_than_the_source_s(self, run, tmp_path, mode):
        (tmp_path / "in").mkdir(mode)
        (tmp_path / "a.csv").rename("in/a.csv")
        assert run("in -o new/out --project projects")[0] == 0
        made = ("new", "new/out", "projects")
        assert {stat.S_IMODE((tmp_path / folder).stat().st_mode) for folder in made} == {mode}

    def test_a_replaced_file_stays_as_private_as_it_was(self, run, tmp_path):
        run("a.csv -o o.csv")
        (tmp_path / "o.csv").chmod(0o600)
        run("a.csv -o o.csv")
        assert stat.S_IMODE((tmp_path / "o.csv").stat().st_mode) == 0o600

    @pytest.mark.parametrize("may_join", [True, False])
    def test_it_is_not_opened_to_another_group(self, run, tmp_path, monkeypatch, may_join):
        (source := tmp_path / "a.csv").chmod(0o640)
        try:
            os.chown(source, -1, os.getegid() + 1)
        except OSError:
            pytest.skip("this user has no second group")
        if not may_join:
            monkeypatch.delattr(os, "fchown")
        run("a.csv -o o.csv")
        copy = (tmp_path / "o.csv").stat()
        assert stat.S_IMODE(copy.st_mode) == (0o640 if may_join else 0o600)
        assert (copy.st_gid == source.stat().st_gid) == may_join
