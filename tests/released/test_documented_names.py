"""Every name, keyword and flag in the manual of release 0.1.0. Add to these; never take away."""

import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nsom_engine
from nsom_engine import MapSettings, NsomError, impute, read, write
from nsom_engine.cluster_settings import ClusterSettings
from nsom_engine.explaining import explain
from nsom_engine.projects import Project, carry_over, open_project, revisions_summary, save_project
from nsom_engine.reading import ReadOptions, Source
from tests.released import sheets
from tests.released.program import PROJECT, ROOT, nsom_fill

FUNCTIONS = {
    "nsom_engine": "read impute write Imputer NsomError MapSettings ClusterSettings",
    "nsom_engine.checks": "things_to_check",
    "nsom_engine.cluster_settings": "ClusterSettings",
    "nsom_engine.explaining": "explain",
    "nsom_engine.projects": "Project carry_over open_project revisions_summary save_project",
    "nsom_engine.reading": "Ambiguous ReadOptions Source",
    "nsom_engine.risk": "risk_of",
    "nsom_engine.som": "train",
    "nsom_engine.usefulness": "compare by_share_hidden",
    "nsom_engine.writing": "write_draws",
}
FLAGS = """
    -o --output --project --like --clean --overwrite --memory -q --quiet --version --help
    --method --seed --edges --holidays --as --effort --threads
    --past-only --coverage --draws --risk --kind --bounds --covers --distrust
    --algorithm --epochs --smallest-side --largest-side --l-side --x-side --folds
    --validation-share --test-share --resamples --candidates --dropped-share --no-robust
    --clusters --most-clusters --criterion --assignment --basis --covariance
    --target --compare --share-hidden
    --sheet --encoding --delimiter --header-rows --first-row --last-row --first-column --last-column
    --layout --date-columns --name-columns --decimal --day-first --month-first --percent
    --no-percent --missing --not-missing --role --add-absent
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    funds = sheets.with_quarterly_reporter().set_axis([*"ABCDE", "Q"], axis=1)
    funds.iloc[:4, 0] = funds.iloc[-1, 1] = funds.iloc[20:23, 2] = np.nan
    funds.to_csv("funds.csv")
    sheets.daily_with_holidays().to_csv("daily.csv")
    sheets.with_gaps(sheets.navs(30, 3), 0.1).to_csv("navs.csv")
    table = sheets.table(80)
    sheets.with_gaps(table).assign(spend=table["spend"]).to_csv("table.csv", index=False)


def _filled(path, options=None, **settings):
    sheet = read(path, **options or {})
    return sheet, impute(sheet.frame, roles=sheet.roles, locked=sheet.locked, **settings)


def _assert_same_export(path, flags, sheet, result):
    """As clean tables, which hold every digit."""
    assert nsom_fill(path, "-o", "by flag.tsv", *flags) == 0
    write(sheet, result, "by keyword.tsv")
    for suffix in (".tsv", ".fills.csv"):
        assert Path(f"by flag{suffix}").read_bytes() == Path(f"by keyword{suffix}").read_bytes()


@pytest.mark.parametrize("module", FUNCTIONS)
def test_names_are_imported_from_where_they_were(module):
    for name in FUNCTIONS[module].split():
        assert callable(pkgutil.resolve_name(f"{module}:{name}")), name


def test_importing_the_package_is_enough_to_reach_a_map():
    program = "import nsom_engine; nsom_engine.som.train"
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode == 0


def test_the_window_has_its_command():
    assert callable(pkgutil.resolve_name(PROJECT["gui-scripts"]["nsom"]))


def test_the_help_lists_every_flag(capsys):
    assert nsom_fill("--help") == 0
    assert set(FLAGS.split()) <= set(re.findall(r"-[-\w]+", capsys.readouterr().out))


def test_the_exit_status_tells_a_refusal_from_a_mistyped_flag():
    assert nsom_fill("absent.csv") == 1
    assert nsom_fill("funds.csv", "--coverage", "0.2") == 1
    assert nsom_fill("funds.csv", "--no-such-flag") == 2


def _clusters(flag, **settings):
    (value,) = settings.values()
    keywords = {"method": "gmm", "clusters": ClusterSettings(**settings)}
    return "table.csv", f"--method gmm {flag} {value}", keywords


SETTINGS = [
    *(("funds.csv", f"--effort {e}", {"effort": e}) for e in ("quick", "normal", "thorough")),
    *(("funds.csv", f"--edges {e}", {"edges": e}) for e in ("none", "late", "all")),
    *(("funds.csv", f"--as {layout}", {"layout": layout}) for layout in ("panel", "table")),
    ("funds.csv", "--method l-som --seed 4", {"method": "l-som", "seed": 4}),
    ("funds.csv", "--threads 1 --memory 64GB", {"threads": 1}),
    ("funds.csv", "--past-only --coverage 0.95", {"past_only": True, "coverage": 0.95}),
    ("funds.csv", "--bounds B=0: --bounds C=:0", {"bounds": {1: (0, None), 2: (None, 0)}}),
    ("funds.csv", "--bounds all=0:0.01", {"bounds": dict.fromkeys(range(6), (0, 0.01))}),
    *(("funds.csv", f"--covers Q={months}", {"covers": {5: months}}) for months in (1, 3)),
    ("funds.csv", "--distrust C=2015-08-31", {"distrusted": {(7, 2)}}),
    ("table.csv", "--distrust spend=8", {"distrusted": {(7, 1)}}),
    ("funds.csv", "--l-side 2 --x-side 5", {"maps": MapSettings(l_side=2, x_side=5)}),
    ("daily.csv", "--holidays", {"holidays": True}),
    ("daily.csv", "--edges all", {"edges": "all", "holidays": False}),
    ("daily.csv", "--edges all --holidays", {"edges": "all"}),
    *(
        ("navs.csv", f"--kind all={kind}", {"quantities": dict.fromkeys(range(3), kind)})
        for kind in ("return", "level", "count", "other")
    ),
    ("table.csv", "--kind member=yes-no", {}),
    *(_clusters("--assignment", assignment=a) for a in ("conditional", "weighted", "nearest")),
    *(_clusters("--basis", basis=b) for b in ("observed", "complete-columns", "mean-filled")),
    *(_clusters("--covariance", covariance=c) for c in ("full", "diagonal")),
    *(_clusters("--criterion", criterion=c) for c in ("validation", "aic", "bic", "icl", "nec")),
    _clusters("--clusters", count=5),
    _clusters("--most-clusters", most=2),
]


@pytest.mark.parametrize(("path", "flags", "settings"), SETTINGS, ids=[s[1] for s in SETTINGS])
def test_a_flag_fills_as_its_keyword_does(path, flags, settings):
    _assert_same_export(path, flags.split(), *_filled(path, **settings))


PLAIN = "Date,A,B\n2020-01-31,1.5,4\n2020-02-29,,5\n2020-03-31,3.5,6\n2020-04-30,2.5,7\n"
ROWS = [[1.5, 4], [None, 5], [3.5, 6], [2.5, 7]]
SLASHED = "Date,A\n01/02/2024,1.5\n02/01/2024,2.5\n03/03/2024,\n"
LONG = "Date,Fund,X\n2020-01-31,A,1.5\n2020-01-31,B,4\n2020-02-29,A,\n2020-02-29,B,5\n"
ACROSS = "Fund,2020-01-31,2020-02-29\nA,1.5,\nB,4,5\n"
# The file, the flags, the keywords of `read`, and the rows that it then holds.
READINGS = [
    (PLAIN.replace(",", ";"), "--delimiter semicolon", {"delimiter": ";"}, ROWS),
    ("x,y,z\n" + PLAIN, "--header-rows 1,2", {"header_rows": (1, 2)}, ROWS),
    (PLAIN[9:], "--header-rows none", {"header_rows": ()}, ROWS),
    (PLAIN, "--first-row 3 --last-row 4", {"first_row": 3, "last_row": 4}, ROWS[1:3]),
    (PLAIN, "--first-column B", {"first_column": 2}, ROWS),
    (PLAIN, "--last-column 2", {"last_column": 2}, [row[:1] for row in ROWS]),
    (PLAIN, "--layout down", {"layout": "down"}, ROWS),
    ("A,B\n1.5,4\n,5\n", "--layout table", {"layout": "table"}, ROWS[:2]),
    (ACROSS, "--layout across", {"layout": "across"}, ROWS[:2]),
    (LONG, "--layout long --name-columns B", {"layout": "long", "name_columns": (2,)}, ROWS[:2]),
    (
        "Year,Q1,Q2,Q3,Q4\n2020,1.5,,3.5,2.5\n",
        "--layout year-by-month",
        {"layout": "year-by-month"},
        [row[:1] for row in ROWS],
    ),
    (
        "Y,M,A,B\n2020,1,1.5,4\n2020,2,,5\n",
        "--date-columns A,B",
        {"date_columns": (1, 2)},
        ROWS[:2],
    ),
    ("A;B\n1,500;4\n;5\n", "--decimal comma", {"decimal": ","}, ROWS[:2]),
    (PLAIN.replace(",,", ",-7,"), "--missing=-7", {"missing": ["-7"]}, ROWS),
    (
        PLAIN.replace(",,", ",-9999,"),
        "--not-missing=-9999",
        {"not_missing": ["-9999"]},
        [ROWS[0], [-9999, 5], *ROWS[2:]],
    ),
    (
        PLAIN.replace("2020-02-29,,5\n", "") + "2020-05-31,1,2\n2020-06-30,3,4\n",
        "--add-absent",
        {"add_absent": True},
        [ROWS[0], [None, None], *ROWS[2:], [1, 2], [3, 4]],
    ),
]


def _read_both_ways(text, flags, options, path="given.csv"):
    if text:
        Path(path).write_text(text, options.get("encoding", "utf-8"))
    sheet, result = _filled(path, options, method="mean")
    _assert_same_export(path, ["--method", "mean", *flags.split()], sheet, result)
    return sheet, result


@pytest.mark.parametrize(
    ("text", "flags", "options", "rows"), READINGS, ids=[r[1] for r in READINGS]
)
def test_a_flag_reads_as_its_keyword_does(text, flags, options, rows):
    sheet, _ = _read_both_ways(text, flags, options)
    np.testing.assert_array_equal(sheet.frame.to_numpy(float), np.array(rows, float))


def test_the_encoding_can_be_named():
    text = PLAIN.replace("A", "Фонд")
    sheet, _ = _read_both_ways(text, "--encoding cp1251", {"encoding": "cp1251"})
    assert list(sheet.frame) == ["Фонд", "B"]


def test_the_sheet_can_be_named():
    with pd.ExcelWriter("book.xlsx") as book:
        sheets.navs(12, 2).to_excel(book, sheet_name="NAVs")
        sheets.with_gaps(sheets.returns(20, 3)).to_excel(book, sheet_name="Returns")
    sheet, _ = _read_both_ways(None, "--sheet Returns", {"sheet": "Returns"}, "book.xlsx")
    assert sheet.frame.shape == (20, 3)


@pytest.mark.parametrize(("flag", "month"), [("--day-first", 2), ("--month-first", 1)])
def test_the_order_of_day_and_month_can_be_given(flag, month):
    sheet, _ = _read_both_ways(SLASHED, flag, {"day_first": month == 2})
    assert sheet.frame.index[sheet.frame["A"] == 1.5][0].month == month


def test_a_file_that_reads_two_ways_is_refused_with_the_flag_to_give(capsys):
    Path("given.csv").write_text("Date,A\n01/02/2024,1.5\n")
    with pytest.raises(pkgutil.resolve_name("nsom_engine.reading:Ambiguous")) as refusal:
        read("given.csv")
    assert isinstance(refusal.value, NsomError)
    assert nsom_fill("given.csv") == 1
    assert "--day-first" in capsys.readouterr().err


@pytest.mark.parametrize(("flag", "percent"), [("--percent", True), ("--no-percent", False)])
def test_returns_can_be_said_to_be_in_percent(flag, percent):
    sheet, _ = _read_both_ways(None, flag, {"percent": percent}, "daily.csv")
    assert list(sheet.percent) == [percent] * 5


@pytest.mark.parametrize("role", ["label", "number", "category", "used", "ignored"])
def test_a_role_decides_whether_a_column_is_filled(role):
    _, result = _read_both_ways(None, f"--role 5={role}", {"roles": {4: role}}, "table.csv")
    assert result.filled["member"].any() == (role in ("number", "category"))


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("", "funds.filled.csv funds.filled.fills.csv"),
        ("-o out.csv --clean", "out.csv out.fills.csv out.mask.csv"),
        ("-o out.parquet", "out.parquet out.fills.csv out.mask.parquet"),
        ("-o out.xlsx --project out.nsom", "out.xlsx out.nsom"),
        ("-o o.csv --draws 2", "o.draw0.csv o.draw0.fills.csv o.draw1.csv o.draw1.fills.csv"),
        ("-o funds.csv --overwrite", "funds.fills.csv"),
    ],
)
def test_the_files_written_keep_their_names(flags, names, capsys):
    before = set(Path().iterdir())
    assert nsom_fill("funds.csv", "--method", "mean", "--quiet", *flags.split()) == 0
    assert {path.name for path in set(Path().iterdir()) - before} == set(names.split())
    assert capsys.readouterr().out == ""


def test_the_lists_of_fills_keep_their_sheets_and_columns():
    sheet, result = _filled("funds.csv", method="mean")
    write(sheet, result, "clean.xlsx")
    assert {"NSOM fills", "NSOM mask"} <= set(pd.ExcelFile("clean.xlsx", "calamine").sheet_names)
    pkgutil.resolve_name("nsom_engine.writing:write_draws")(sheet, result, "out.csv", 2)
    listed = pd.read_csv("out.draw1.fills.csv")
    assert {"cell", "date", "series", "value", "reason", "lower 90%", "upper 90%"} <= set(listed)
    assert set(listed["draw seed"]) == {1}


@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("funds.csv", "--risk"),
        ("table.csv", "--target spend --compare kmeans"),
        ("table.csv", "--share-hidden kmeans"),
        ("table.csv", "--target spend --criterion target --most-clusters 2"),
    ],
)
def test_a_study_changes_what_is_printed(path, flags, capsys):
    printed = []
    for more in ([], flags.split()):
        assert nsom_fill(path, "--method", "kmeans", *more) == 0
        printed.append(set(re.findall(r"[a-z]+", capsys.readouterr().out)))
    assert printed[1] - printed[0]


def test_a_sheet_and_a_result_keep_their_attributes():
    sheet, result = _filled("funds.csv", covers={5: 3}, effort="quick")
    assert "60 months" in sheet.summary
    assert all(isinstance(note, str) for note in (*sheet.notes, *result.notes))
    tables = ("frame", "estimate", "filled", "reasons", "lower", "upper")
    for table in (*(getattr(result, name) for name in tables), result.draw(1)):
        assert table.index.equals(sheet.frame.index) and table.columns.equals(sheet.frame.columns)
    assert result.drawn(1).frame.equals(result.draw(1))
    assert list(result.added) == [5] and len(result.added[5]) == 60
    assert result.evidence is not None
    first, second = map(tuple, np.argwhere(result.filled)[:2].tolist())
    corrected = result.corrected({first: 0.5, second: None}).frame
    assert corrected.iat[first] == 0.5 and np.isnan(corrected.iat[second])
    assert _filled("table.csv", method="kmeans")[1].evidence.clusters is not None


def test_an_explanation_keeps_its_attributes():
    _, result = _filled("funds.csv", effort="quick")
    cell = tuple(np.argwhere(result.filled)[0].tolist())
    story = explain(result, *cell)
    assert story.value == result.frame.iat[cell]
    assert tuple(story.interval) == (result.lower.iat[cell], result.upper.iat[cell])
    assert story.votes[0] and story.peers[0] and story.similar_rows[0] and story.maps
    assert explain(result, 0, 0).status.reason == result.reasons.iat[0, 0] != ""
    _, result = _filled("table.csv", effort="quick")
    assert len(explain(result, int(result.filled["segment"].argmax()), 5).chances) == 3


def test_the_checks_and_the_risk_figures_take_a_survey():
    frame = sheets.with_gaps(sheets.returns())
    frame.iloc[0, 0] = 52.7
    result = impute(frame, "mean")
    assert pkgutil.resolve_name("nsom_engine.checks:things_to_check")(frame, result.survey)
    assert pkgutil.resolve_name("nsom_engine.risk:risk_of")(result.survey, result)


def test_a_project_is_carried_over_to_a_newer_file():
    sheet, result = _filled("funds.csv", method="mean")
    save_project(Project(sheet, ReadOptions(), result.settings, {}, result), "work.nsom")
    sheet.frame.fillna({"C": 0.01}).to_csv("newer.csv")
    carried = carry_over(open_project("work.nsom"), Source.open("newer.csv"))
    assert len(carried.revisions) == result.filled["C"].sum() > 0
    assert revisions_summary(carried) and all(isinstance(note, str) for note in carried.notes)
    save_project(carried.project, "newer.nsom")
    assert nsom_fill("newer.nsom", "-o", "newer.tsv") == 0


def test_a_refusal_names_its_cause():
    with pytest.raises(nsom_engine.NsomError, match="no-such-method"):
        impute(sheets.returns(), "no-such-method")
