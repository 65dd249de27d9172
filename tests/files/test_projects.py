import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nsom_engine import Settings, read
from nsom_engine.cli.main import main
from nsom_engine.explaining import explain
from nsom_engine.imputation import pipeline
from nsom_engine.imputation.pipeline import complete
from nsom_engine.projects import Project, carry_over, open_project, revisions_summary, save_project
from nsom_engine.reading import ReadOptions, Source
from nsom_engine.registry import METHODS
from nsom_engine.settings import Role
from nsom_engine.support.errors import NsomError, ProjectError
from tests.engine import sheets
from tests.files.samples import read_back


def funds():
    return sheets.with_holes(sheets.returns(36, 6)).round(6)


def customers():
    frame = sheets.table(80).round(3)
    frame["large"] = np.where(frame["large"], "big", "small")
    return sheets.with_holes(frame)


def quarterly():
    frame = funds()
    frame["Quarterly"] = sheets.returns(36, 1, seed=3).round(6).iloc[2::3, 0]
    return frame


def project_of(frame, path, options=None, **settings):
    frame.to_csv(path, index=frame.index.name is not None)
    sheet = read(path, options)
    chosen = Settings(**{"method": "mean", "roles": sheet.roles, **settings})
    result = complete(sheet.dataset, chosen)
    return Project(sheet, options or ReadOptions(), chosen, {}, result)


def assert_same(one, other):
    if dataclasses.is_dataclass(one):
        for field in dataclasses.fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, tuple | dict):
        assert type(one) is type(other)
        for key in one if isinstance(one, dict) else range(len(one)):
            assert_same(one[key], other[key])
        assert len(one) == len(other)
    else:
        np.testing.assert_equal(one, other)


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        *((funds, {"method": method, "effort": "quick"}) for method in METHODS),
        (funds, {"method": "auto", "past_only": True}),
        (funds, {"bounds": {1: (None, 0.0)}, "distrusted": frozenset({(0, 2)})}),
        (quarterly, {"covers": {6: 3}}),
        (customers, {"method": "auto", "effort": "quick"}),
    ],
)
def test_reopens_exactly_without_the_file_and_without_refitting(
    make, settings, tmp_path, monkeypatch
):
    project = project_of(make(), tmp_path / "données 基金.csv", **settings)
    gaps = np.argwhere(project.result.filled.to_numpy()).tolist()
    corrections = {tuple(gaps[0]): 1 / 3, tuple(gaps[1]): None}
    project = dataclasses.replace(project, corrections=corrections, keeps_risk=True)
    save_project(project, tmp_path / "work.nsom")
    project.sheet.path.unlink()
    monkeypatch.delattr(pipeline, "prepare_method")

    again = open_project(tmp_path / "work.nsom")
    for name in ("options", "settings", "corrections", "keeps_risk"):
        assert getattr(again, name) == getattr(project, name)
    assert again.sheet.source.data == project.sheet.source.data
    before, after = project.result, again.result
    assert after.settings == project.settings
    assert_frame_equal(after.frame, before.frame, check_exact=True)
    assert_frame_equal(after.draw(3), before.draw(3), check_exact=True)
    assert_same(before.fills, after.fills)
    assert before.added.keys() == after.added.keys()
    assert all(after.added[at].equals(added) for at, added in before.added.items())
    assert explain(after, *gaps[2]) == explain(before, *gaps[2])
    assert any(after.evidence.ranking.used is score for score in after.evidence.ranking.scores)


def test_holds_no_pickle_and_no_folder_name(tmp_path):
    save_project(project_of(customers(), tmp_path / "a.csv", method="gmm"), tmp_path / "a.nsom")
    with zipfile.ZipFile(tmp_path / "a.nsom") as archive:
        for name in archive.namelist():
            assert tmp_path.name.encode() not in archive.read(name)
            if name.endswith(".json"):
                assert json.loads(archive.read(name))
            elif name != "source":
                assert np.load(archive.open(name), allow_pickle=False).dtype.kind in "fiubM"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, change(name, part))
    return path


def test_a_later_format_and_an_edited_project_are_refused_by_name(tmp_path):
    project, path = project_of(funds(), tmp_path / "a.csv"), tmp_path / "a.nsom"
    save_project(project, path)
    assert open_project(rewritten(path, lambda _, part: part)).settings == project.settings
    with pytest.raises(ProjectError, match="changed by another program"):
        open_project(rewritten(path, lambda _, part: part.replace(b'"seed": 0', b'"seed": 1')))
    with pytest.raises(ProjectError, match="later version of NSOM, in format 3"):
        open_project(rewritten(path, lambda _, part: part.replace(b'"format": 2', b'"format": 3')))


def test_a_mutated_project_opens_whole_or_is_refused(tmp_path):
    project, path = project_of(funds(), tmp_path / "a.csv"), tmp_path / "a.nsom"
    save_project(project, path)
    whole, random, refusals = path.read_bytes(), np.random.default_rng(0), 0
    for turn in range(300):
        content, at = bytearray(whole), random.integers(len(whole))
        content[at : at + (1, 8, len(whole))[turn % 3]] = random.bytes(1)
        path.write_bytes(content)
        try:
            assert_frame_equal(open_project(path).result.frame, project.result.frame)
        except ProjectError:
            refusals += 1
    assert refusals > 200


def test_a_project_never_replaces_its_source(tmp_path):
    project = project_of(funds(), tmp_path / "a.nsom")
    with pytest.raises(NsomError, match="the file that was read"):
        save_project(project, tmp_path / "a.nsom")


class TestNextMonth:
    truth = sheets.returns(38, 6).round(6)

    @pytest.fixture
    def january(self, tmp_path):
        frame = self.truth[:36].copy()
        frame.iloc[35, [1, 2]] = frame.iloc[10, 3] = np.nan
        frame.iloc[5, 4] = 9.0
        roles = {**dict.fromkeys(range(6), Role.NUMBER), 0: Role.USED}
        project = project_of(
            frame,
            tmp_path / "jan.csv",
            ReadOptions(last_row=37),
            seed=7,
            roles=roles,
            bounds={1: (-0.5, 0.5)},
            distrusted=frozenset({(5, 4), (6, 4)}),
        )
        return dataclasses.replace(project, corrections={(35, 2): 0.01, (10, 3): 0.02})

    @pytest.fixture
    def february(self, tmp_path):
        frame = self.truth.copy()
        frame.iloc[10, 3] = frame.iloc[37, 5] = np.nan
        frame["New"] = frame["Fund 0"] / 2
        frame.iloc[::-1, ::-1].to_csv(tmp_path / "feb.csv")
        return tmp_path / "feb.csv"

    def test_follows_columns_by_name_and_rows_by_date(self, january, february):
        carried = carry_over(january, Source.open(february))
        project = carried.project
        assert project.sheet.frame.shape == (38, 7)
        assert (project.settings.seed, project.settings.bounds) == (7, {5: (-0.5, 0.5)})
        assert project.settings.roles[6] == Role.USED
        assert project.corrections == {(27, 3): 0.02}
        assert project.settings.distrusted == {(31, 2)}
        assert "New columns: New." in carried.notes

    def test_lists_the_fills_that_are_now_reported(self, january, february):
        carried = carry_over(january, Source.open(february))
        late, by_hand, mended = carried.revisions
        assert (late.row, late.column, late.reported) == (2, 5, self.truth.iat[35, 1])
        assert late.error == january.result.frame.iat[35, 1] - self.truth.iat[35, 1]
        assert (by_hand.filled, by_hand.was_set_by_hand, by_hand.interval) == (0.01, True, None)
        assert mended.reported == self.truth.iat[5, 4]
        assert revisions_summary(carried).startswith("3 earlier fills now have a reported value.")

    def test_other_data_of_the_same_design_gets_no_edits(self, january, tmp_path):
        other = sheets.returns(36, 6, seed=1)
        other.iloc[10, 3] = np.nan
        other.to_csv(tmp_path / "other.csv")
        carried = carry_over(january, Source.open(tmp_path / "other.csv"))
        assert not (carried.project.corrections or carried.project.settings.distrusted)
        assert carried.revisions == ()
        assert carried.project.settings.seed == 7

    def test_a_tables_rows_are_followed_by_their_ids(self, tmp_path):
        whole = sheets.table(40).round(3).assign(ID=[f"c{n}" for n in range(40)])
        frame = whole.copy()
        frame.iloc[3, 0] = np.nan
        project = project_of(frame, tmp_path / "a.csv")
        whole[::-1].to_csv(tmp_path / "b.csv", index=False)
        (revision,) = carry_over(project, Source.open(tmp_path / "b.csv")).revisions
        assert (revision.row, revision.reported) == (36, whole.iat[3, 0])

    def test_on_the_command_line_a_given_flag_overrules_the_project(
        self, january, february, tmp_path, capsys
    ):
        earlier, later = str(tmp_path / "jan.nsom"), str(tmp_path / "feb.nsom")
        save_project(january, earlier)
        assert main([str(february), "--like", earlier, "--project", later, "--seed", "0"]) == 0
        assert "Fund 2, 2017-12-31: set by hand to 0.01" in capsys.readouterr().out
        saved = open_project(later)
        assert (saved.settings.method, saved.settings.seed) == ("mean", 0)
        assert read_back(tmp_path / "feb.filled.csv").frame.iat[27, 3] == 0.02


def test_the_command_line_exports_a_project_as_it_was_saved(tmp_path, monkeypatch):
    funds().to_csv(tmp_path / "a.csv")
    monkeypatch.chdir(tmp_path)
    assert main(["a.csv", "--method", "kmeans", "--clusters", "3", "--project", "a.nsom"]) == 0
    monkeypatch.delattr(pipeline, "prepare_method")
    assert main(["a.nsom", "-o", "again.csv"]) == 0
    assert Path("again.csv").read_bytes() == Path("a.filled.csv").read_bytes()


def test_a_folder_is_filled_past_a_bad_file_and_namesakes_do_not_collide(tmp_path, capsys):
    funds().to_csv(tmp_path / "a.csv")
    funds().to_parquet(tmp_path / "a.parquet")
    funds().to_csv(tmp_path / "c.csv")
    (tmp_path / "b.csv").write_text("")
    for _ in range(2):
        assert main([str(tmp_path), "--method", "mean", "--project", str(tmp_path / "work")]) == 1
        printed = capsys.readouterr()
        assert "Filled 3 of 4 files." in printed.out
        assert "b.csv is empty" in printed.err
    assert pd.read_parquet(tmp_path / "a.parquet.filled.parquet").notna().all(axis=None)
    assert read_back(tmp_path / "a.csv.filled.csv").frame.equals(
        read_back(tmp_path / "c.filled.csv").frame
    )
    names = sorted(path.name for path in (tmp_path / "work").iterdir())
    assert names == ["a.csv.nsom", "a.parquet.nsom", "c.nsom"]
