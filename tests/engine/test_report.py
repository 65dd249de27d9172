import os
import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from lxml import etree, html

from nsom_engine import ClusterSettings, MapSettings, Settings, captions, read, write
from nsom_engine.projects import Project
from nsom_engine.report import build_report, is_own_report, write_report
from nsom_engine.report.blocks import FigureRow, Table
from nsom_engine.report.chart import Axis
from nsom_engine.support.errors import WriteError


def returns(months=36, names="ABCD"):
    values = np.random.default_rng(0).normal(0.005, 0.03, (months, len(names))).round(4)
    dates = pd.date_range("2020-01-31", periods=months, freq="ME", name="Date")
    frame = pd.DataFrame(values, dates, list(names))
    frame.iloc[[5, 9], 0] = frame.iloc[7, 1] = np.nan
    return frame


def project_of(path, frame=None):
    if frame is not None:
        frame.to_csv(path)
    return Project.new(read(path), settings=Settings("mean")).filled()


@pytest.fixture
def project(tmp_path):
    return project_of(tmp_path / "funds.csv", returns())


def tables_of(project):
    return [each for each in build_report(project).blocks if isinstance(each, Table)]


def outcomes_of(project):
    return [(outcome, count) for outcome, _, count, _ in tables_of(project)[0].rows]


def figures_of(project):
    rows = (each for each in build_report(project).blocks if isinstance(each, FigureRow))
    return {each.title: each for row in rows for each in row.figures}


def words_in(figure):
    return [each.text for each in etree.fromstring(figure.svg).iter("{*}text")]


def test_a_report_needs_no_qt_and_its_captions_no_numpy(tmp_path):
    returns().to_csv(tmp_path / "funds.csv")
    code = """
import sys
sys.modules["PySide6"] = None
import nsom_engine.captions, nsom_engine.reading.captions, nsom_engine.report.wording
assert "numpy" not in sys.modules
from pathlib import Path
from tests.engine.test_report import project_of, write_report
write_report(project_of(Path(sys.argv[1], "funds.csv")), Path(sys.argv[1], "report.html"))
"""
    ended = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    page = html.fromstring((tmp_path / "report.html").read_bytes())
    assert page.find_class("lead")[0].text.startswith("Filled 3 cells.")


def test_only_an_untouched_report_is_known_as_one(project, tmp_path):
    path = tmp_path / "report.html"
    assert not any(map(is_own_report, (path, tmp_path, project.sheet.path)))
    write_report(project, path)
    assert is_own_report(path)
    page = path.read_bytes()
    for changed in (page.replace(b"Filled 3", b"Filled 4"), page + b"note", page[:-90], b""):
        path.write_bytes(changed)
        assert not is_own_report(path)


def test_a_report_is_refused_for_the_source_or_another_format(tmp_path):
    project = project_of(tmp_path / "funds.html", returns())
    for name, words in (("funds.html", "the file that was read"), ("a.pdf", "End it in .html")):
        with pytest.raises(WriteError, match=words):
            write_report(project, tmp_path / name)
    assert [each.name for each in tmp_path.iterdir()] == ["funds.html"]


@pytest.mark.skipif(os.name != "posix", reason="it has no such modes")
def test_a_report_is_no_more_readable_than_its_source(tmp_path):
    returns().to_csv(source := tmp_path / "funds.csv")
    source.chmod(0o600)
    write_report(project_of(source), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_mode & 0o777 == 0o600


def test_earlier_fills_are_not_counted_as_blank(project, tmp_path):
    write(project.sheet, project.result, tmp_path / "filled.csv")
    again = project_of(tmp_path / "filled.csv")
    again = replace(again, corrections={(5, 0): None})
    assert outcomes_of(again) == [("Reported", "141"), ("Filled", "2"), ("Earlier fill", "1")]
    assert "Earlier fill 1" in words_in(figures_of(again)["Where the gaps are"])


def test_kept_formulas_and_text_are_not_counted_as_blank(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "funds.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["Date", *"ABCD"])
        for row, (date, values) in enumerate(returns().iterrows(), 1):
            page.write_row(row, 0, [f"{date:%Y-%m-%d}", *values.replace(np.nan, None)])
        page.write_formula("E7", "=B7+C7", None, 0.01)
        page.write("D12", "see the letter")
    outcomes = dict(outcomes_of(project_of(tmp_path / "funds.xlsx")))
    assert outcomes == {"Reported": "139", "Filled": "3", "Formula kept": "1", "Text kept": "1"}


def test_figures_keep_names_as_text_and_have_dates_units_and_legends(tmp_path):
    name = '</text><b a="1">P&L\x0b基金'
    frame = returns(names=[name, *"BCD"]).map(lambda each: f"{each:.2%}", na_action="ignore")
    project = replace(project_of(tmp_path / "funds.csv", frame), corrections={(5, 0): 0.07})
    figures, shown = figures_of(project), " ".join(name.split())
    assert all(words_in(each)[0] == title for title, each in figures.items())
    wanted = {"Return (%)", "2021-01", "Reported", "Filled", "Set by hand", "90% range"}
    assert wanted <= set(words_in(figures[shown]))


def test_a_wide_sheet_s_picture_is_bounded(tmp_path):
    frame = returns(12, [f"Fund {number}" for number in range(2500)])
    figure = figures_of(project_of(tmp_path / "wide.csv", frame))["Where the gaps are"]
    png = b64decode(re.search(r"base64,([^\"]+)", figure.svg)[1])
    assert int.from_bytes(png[16:20]) <= 2000 and len(figure.svg) < 50_000
    assert "Filled 3" in words_in(figure)


@pytest.mark.parametrize(
    ("start", "step", "count", "first"),
    [
        ("2024-03-01 09:31", "min", 25, "2024-03-01 09:35"),
        ("2024-03-01", "D", 10, "2024-03-01"),
        ("2019-02-01", "MS", 60, "2020"),
        ("1500-01-01", "YS", 300, "1500"),
    ],
)
def test_a_date_is_named_where_it_falls(start, step, count, first):
    seconds = pd.date_range(start, periods=count, freq=step, unit="s").to_numpy().astype(float)
    ticks = Axis.of_dates(seconds).ticks
    assert ticks[0][1] == first and 3 <= len(ticks) <= 9
    assert all(np.datetime64(name, "s").astype(float) == at for at, name in ticks)


def test_every_parameter_of_the_maps_and_the_clusters_has_a_caption():
    assert set(captions.MAP_FIELDS) == {each.name for each in fields(MapSettings)}
    assert set(captions.CLUSTER_FIELDS) == {each.name for each in fields(ClusterSettings)}
