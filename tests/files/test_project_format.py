"""A project stays whole when the reader, the guesses or the engine's own classes change."""

import json
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nsom_engine import ClusterSettings, MapSettings, Settings, read, write
from nsom_engine.cli.main import main
from nsom_engine.data.columns import Categories
from nsom_engine.projects import Project, open_project, save_project, storing
from nsom_engine.projects.archive import packed, unpacked
from nsom_engine.reading import reader, sheet_builder
from nsom_engine.support.errors import NsomError, ProjectError, ReadsDifferently
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import topic_of
from tests.engine import sheets
from tests.files.samples import read_back, rows_of, workbook_of

GAP = (3, 0)


def funds():
    frame = sheets.returns(24, 4).round(4)
    frame.iat[GAP] = frame.iat[7, 2] = np.nan
    return frame


def people():
    table = sheets.table(40).round(2)
    return sheets.with_holes(table.assign(large=np.where(table["large"], "très grand", "small")))


FILES = {
    "marks.csv": lambda: funds().to_csv(na_rep="n/a").replace("n/a", "closed", 1),
    "across.csv": lambda: funds().T.to_csv(float_format="%.3f%%"),
    "long.csv": lambda: funds().stack().rename("Return")[1:].drop(funds().index[5]).to_csv(),
    "people.csv": lambda: people().to_csv(index=False, sep=";", decimal=","),
    "book.xlsx": lambda: workbook_of(Data=rows_of(funds())),
}


def saved(folder, name="marks.csv", **settings):
    content = FILES[name]()
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    project = Project.new(read(folder / name)).with_settings(effort="quick", **settings).filled()
    save_project(project, folder / "p.nsom")
    return project, folder / "p.nsom"


def edited(path, part, change):
    parts, _ = unpacked(path, Progress())
    change(plain := json.loads(parts[part]))
    path.write_bytes(packed(parts | {part: json.dumps(plain).encode()}, Progress()))
    return path


def exports(project, folder, name, **choices):
    folder.mkdir()
    paths = write(project.sheet, project.completion(), folder / name, **choices)
    return [path.read_bytes() for path in paths]


@pytest.mark.parametrize("name", FILES)
def test_it_opens_and_gives_its_clean_table_without_the_reader(name, tmp_path, monkeypatch):
    before, path = saved(tmp_path, name, distrusted=frozenset({(1, 1)}))
    monkeypatch.delattr(reader, "_read_source")
    save_project(open_project(path), path)
    after = open_project(path)
    assert_frame_equal(after.sheet.frame, before.sheet.frame, check_exact=True)
    for each in ("summary", "notes", "roles", "options", "stray", "frequency", "percent_columns"):
        assert getattr(after.sheet, each) == getattr(before.sheet, each)
    assert [*map(topic_of, after.sheet.notes)] == [*map(topic_of, before.sheet.notes)]
    for cell in np.ndindex(before.sheet.frame.shape):
        assert after.sheet.display(*cell) == before.sheet.display(*cell)
        assert after.sheet.address(*cell) == before.sheet.address(*cell)
    made = [exports(p, tmp_path / d, "t.csv", clean=True) for p, d in ((before, "a"), (after, "b"))]
    assert made[0] == made[1]


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".csv")])
def test_its_copy_is_the_one_made_before_saving(name, tmp_path):
    before, path = saved(tmp_path, name)
    assert exports(open_project(path), tmp_path / "b", name) == exports(
        before, tmp_path / "a", name
    )


def test_if_the_reader_has_changed_the_user_chooses(tmp_path, monkeypatch, capsys):
    before, path = saved(tmp_path)
    contents_of = sheet_builder.contents_of

    def in_percent(*arguments):
        contents = contents_of(*arguments)
        return replace(contents, values=100 * contents.values)

    monkeypatch.setattr(sheet_builder, "contents_of", in_percent)
    project, out = open_project(path), tmp_path / "out.csv"
    with pytest.raises(ReadsDifferently):
        write(project.sheet, project.result, out)
    assert main([str(path), "-o", str(out)]) == 1
    assert "--clean or --read-again" in capsys.readouterr().err
    assert main([str(path), "-o", str(out), "--clean"]) == 0
    assert pd.read_csv(out, index_col=0).iat[7, 2] == pytest.approx(before.result.frame.iat[7, 2])
    assert main([str(path), "-o", str(out), "--read-again"]) == 0
    assert pd.read_csv(out, index_col=0).iat[7, 2] == pytest.approx(
        100 * before.result.frame.iat[7, 2], rel=0.01
    )


def test_fills_keep_their_labels_when_categories_are_ordered_otherwise(tmp_path, monkeypatch):
    before, path = saved(tmp_path, "people.csv")
    commonest_first = Categories.of
    monkeypatch.setattr(
        Categories, "of", lambda cells: Categories(commonest_first(cells).values[::-1])
    )
    after = open_project(path)
    assert before.result.filled["large"].any()
    assert_frame_equal(after.result.frame, before.result.frame)
    assert_frame_equal(after.result.draw(1), before.result.draw(1))


def test_every_setting_is_stored(tmp_path):
    project, path = saved(tmp_path, method="mean")
    clusters = ClusterSettings(3, 5, "target", 2, "nearest", "mean-filled", "diagonal")
    maps = MapSettings("batch", 3, 3, 9, 4, 5, 2, 0.1, 0.2, False, 6, 7, 0.3)
    by_column = {1: "used"}, {2: "level"}, {0: (None, 1.0)}, {3: 1}
    cells = frozenset({(1, 2)}), frozenset({3})
    settings = Settings(
        "mean", 5, "all", True, "panel", "quick", *by_column, *cells, True, 0.8, clusters, maps, 1
    )
    settings = replace(settings, overruled=frozenset({(2, "split")}))
    for chosen in (settings, clusters, maps):
        usual = type(chosen)()
        assert all(getattr(chosen, f.name) != getattr(usual, f.name) for f in fields(chosen))
    save_project(replace(project, settings=settings), path)
    assert vars(open_project(path).settings) == vars(settings)


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record["settings"].update(from_past=record["settings"].pop("past_only")),
        lambda record: record["settings"].pop("past_only"),
        lambda record: record.update(weights={}),
    ],
)
def test_a_key_that_is_unknown_or_lacking_is_refused(change, tmp_path):
    with pytest.raises(ProjectError):
        open_project(edited(saved(tmp_path, method="mean")[1], "project.json", change))


def test_it_opens_though_its_method_is_gone(tmp_path):
    def rename(record):
        record["settings"]["method"] = record["run"]["settings"]["method"] = "retired"

    before, path = saved(tmp_path, method="mean")
    after = open_project(edited(path, "project.json", rename))
    assert_frame_equal(after.completion().frame, before.result.frame)
    assert "made by retired" in after.result.notes[-1]


def test_it_opens_though_its_evidence_no_longer_fits(tmp_path):
    before, path = saved(tmp_path)
    after = open_project(edited(path, "cache.json", lambda cache: cache["evidence"].update(old=1)))
    for name in ("frame", "lower", "upper"):
        assert_frame_equal(getattr(after.result, name), getattr(before.result, name))
    assert after.result.evidence.ranking is None and "cannot be shown" in after.result.notes[-1]
    with pytest.raises(NsomError, match="again"):
        after.result.draw(1)


def test_it_gives_no_new_draw_if_it_would_now_learn_from_other_cells(tmp_path, monkeypatch):
    before, path = saved(tmp_path)
    monkeypatch.setattr(storing, "_learnt_from", lambda *_: "other cells")
    after = open_project(path)
    assert_frame_equal(after.result.frame, before.result.frame)
    with pytest.raises(NsomError, match="again"):
        after.result.draw(1)


def test_columns_keep_their_set_up_when_fewer_are_read(tmp_path):
    _, path = saved(tmp_path, bounds={2: (0.5, None)})
    out = tmp_path / "out.csv"
    assert main([str(path), "-o", str(out), "--read-again", "--last-column", "D", "-q"]) == 0
    assert read_back(out).frame.iat[7, 2] == 0.5


def test_a_choice_that_changes_no_fill_puts_no_result_out_of_date(tmp_path):
    project, _ = saved(tmp_path, method="mean")
    assert project.with_settings(threads=1).filled().result is project.result
    assert project.with_settings(seed=1).is_out_of_date


@pytest.mark.parametrize(
    ("name", "limit", "value"),
    [("marks.csv", "5%", 0.05), ("marks.csv", "0.05", 0.05), ("across.csv", "5%", 0.05)],
)
def test_a_limit_is_typed_like_a_cell(name, limit, value, tmp_path):
    saved(tmp_path, name, method="mean")
    out = tmp_path / "out.csv"
    assert main([str(tmp_path / name), "-o", str(out), "--bounds", f"all={limit}:", "-q"]) == 0
    assert read_back(out).frame.iat[7, 2] == value
