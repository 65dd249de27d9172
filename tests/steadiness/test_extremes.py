import numpy as np
import pytest

from nsom_engine import impute, read, write
from nsom_engine.cli.summary import report_lines, risk_lines
from nsom_engine.explaining import explain
from nsom_engine.projects import Project, open_project, save_project
from nsom_engine.registry import METHODS
from tests.files import samples
from tests.files.samples import read_back
from tests.gui.test_panels import QUICK_MAPS
from tests.gui.test_report import web_report
from tests.steadiness.extremes import EXTREMES, assert_sound, saved

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NONSENSE = ("nan", "inf")


def filled(sheet, method, **settings):
    quickly = {"effort": "quick", "maps": QUICK_MAPS, "edges": "all"}
    return impute(sheet.frame, method, roles=sheet.roles, **quickly, **settings)


def assert_plain(text):
    """No figure is longer than a checksum, or not a number."""
    assert [word for word in text.split() if len(word) > 64 or word.strip("-%") in NONSENSE] == []


@pytest.mark.parametrize("extreme", EXTREMES)
def test_every_method_fills_draws_and_explains(extreme, tmp_path):
    sheet = read(saved(EXTREMES[extreme](), tmp_path / "a.csv"))
    runs = [(name, False) for name in METHODS]
    runs += [(name, True) for name, each in METHODS.items() if each.past_home and sheet.frequency]
    for method, past_only in runs:
        result = filled(sheet, method, past_only=past_only)
        assert_sound(result)
        assert_sound(result.drawn(1))
        for cell in np.argwhere(result.filled.to_numpy()).tolist()[:1]:
            found = explain(result, *cell)
            assert found.estimate == found.value
            assert np.isfinite([peer.share for peer in found.peers]).all()


@pytest.mark.parametrize("extreme", EXTREMES)
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_every_export_and_a_project_give_the_fills_back(extreme, kind, tmp_path):
    source = saved(EXTREMES[extreme](), tmp_path / "a.csv")
    if kind == "xlsx":
        frame = read(source).frame
        frame.to_excel(source := tmp_path / "a.xlsx", index=frame.index.dtype.kind == "M")
    sheet = read(source)
    result = filled(sheet, "mean")
    for name in ("b.csv", "b.xlsx", "b.parquet")[: 2 if kind == "xlsx" else 3]:
        write(sheet, result, tmp_path / name)
        back = read_back(tmp_path / name).frame
        numbers = (frame.select_dtypes("number") for frame in (back, result.frame))
        np.testing.assert_allclose(*numbers, rtol=1e-3)
    save_project(Project(sheet, sheet.options, result.settings, {}, result), tmp_path / "a.nsom")
    assert open_project(tmp_path / "a.nsom").result.frame.equals(result.frame)
    assert_plain(" ".join([*report_lines(sheet, result), *risk_lines(sheet, result)]))


def test_a_workbooks_tiny_and_huge_numbers_are_shown_with_an_exponent():
    rows = [["a", "b"], *([n * 1.5e-300, n * 1.5e300] for n in range(1, 5))]
    sheet = samples.sheet_of(samples.workbook_of(A=rows))
    assert (sheet.display(0, 0), sheet.display(0, 1)) == ("1.50000e-300", "1.50000e+300")


def test_the_window_reports_on_a_sheet_with_a_huge_cell(user):
    user.open(saved(EXTREMES["one huge cell"](), user.folder / "made.csv").read_text())
    user.fill("Column mean")
    assert_plain(" ".join(web_report(user).xpath("//body//text()")))
