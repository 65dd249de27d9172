import subprocess
import sys

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from nsom_engine import impute, read
from nsom_engine.cli.main import main
from tests.engine import sheets
from tests.files.samples import read_back


@pytest.fixture
def source(tmp_path):
    frame = sheets.with_holes(sheets.returns()).round(6)
    frame.iloc[:7, 0] = np.nan
    frame.iloc[7, 0] = 0.01
    frame.to_csv(tmp_path / "funds.csv")
    return tmp_path / "funds.csv"


@pytest.fixture
def run(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


def test_gives_the_same_fills_as_the_python_call_and_says_what_it_did(run, source):
    output = source.with_name("out.csv")
    status, text = run(source, "-o", output, "--seed", 4)
    assert status == 0
    assert_frame_equal(
        read_back(output).frame, impute(read_back(source).frame, seed=4).frame, atol=1e-5
    )
    assert source.with_name("out.fills.csv").exists()
    for words in ("7 cells left blank", "--edges all", "Nested SOM+", "L-SOM", "Column mean"):
        assert words in text


def test_flags_reach_the_run(run, source):
    output = source.with_name("out.xlsx")
    assert run(source, "-o", output, "--method", "mean", "--edges", "all", "-q") == (0, "")
    assert read_back(output).frame.iloc[0, 0] == pytest.approx(
        read_back(source).frame.iloc[:, 0].mean()
    )


def test_the_error_is_given_in_the_sheets_own_unit(run, source):
    (100 * read(source).frame).to_csv(source, float_format="%.2f%%")
    headline = next(line for line in run(source)[1].splitlines() if "Typical error" in line)
    assert 0.5 < float(headline.split("Typical error ")[1].split("%")[0]) < 2


def test_the_input_is_replaced_only_on_request(run, source):
    before = source.read_bytes()
    status, text = run(source, "-o", source, "--method", "mean")
    assert (status, source.read_bytes()) == (1, before)
    assert "--overwrite" in text
    assert run(source, "-o", source, "--method", "mean", "--overwrite")[0] == 0
    assert source.read_bytes() != before


def test_an_ambiguous_file_is_refused_with_the_flag_that_settles_it(run, source):
    source.write_text("date,a,b\n01/02/2024,1.5,2.5\n05/03/2024,,3.5\n09/11/2024,2.5,1.5\n")
    status, text = run(source)
    assert status == 1
    assert "--day-first" in text
    assert run(source, "--day-first")[0] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--kind", "Nobody=level"], "Nobody"),
        (["--epochs", "0"], "epochs"),
        (["--seed=-1"], "seed"),
    ],
)
def test_a_wrong_value_is_named(run, source, words, cause):
    status, text = run(source, *words)
    assert status == 1
    assert cause in text


def test_an_absent_file_is_named(run, tmp_path):
    status, text = run(tmp_path / "nowhere.csv")
    assert status == 1
    assert "nowhere.csv" in text


def test_help_does_not_wait_for_the_heavy_libraries():
    code = "import sys, nsom_engine.cli.main; print({'numba', 'pandas'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_draws_are_numbered_and_differ_only_in_their_fills(run, source):
    assert run(source, "-o", source.with_name("out.csv"), "--draws", 2, "--risk")[0] == 0
    tables = [p for p in sorted(source.parent.glob("out*.csv")) if ".fills" not in p.name]
    first, second = (read_back(path).frame for path in tables)
    assert_frame_equal((first != second) & first.notna(), impute(read(source).frame).filled)


def test_past_only_bounds_and_a_distrusted_cell(run, source):
    output, frame = source.with_name("out.csv"), read(source).frame
    date = frame["Fund 2"].dropna().index[30]
    flags = ["--past-only", "--bounds", "Fund 1=0.5:", "--distrust", f"Fund 2={date:%Y-%m-%d}"]
    assert run(source, "-o", output, *flags)[0] == 0
    made = read_back(output).frame
    assert made["Fund 1"][frame["Fund 1"].isna()].min() == 0.5
    assert made.loc[date, "Fund 2"] != frame.loc[date, "Fund 2"]
    assert made[:6].isna().equals(frame[:6].isna())


def test_a_quarterly_reporter_is_asked_about_and_then_split(run, source):
    frame = sheets.returns().round(5)
    frame["Fund 0"] = frame["Fund 0"].iloc[2::3]
    frame.to_csv(source)
    assert "--covers" in run(source)[1]
    assert run(source, "-o", source.with_name("out.csv"), "--covers", "Fund 0=3")[0] == 0
    made = read_back(source.with_name("out.csv")).frame
    assert made["Fund 0"].count() == 16
    assert made.iloc[:, 1].count() == 48
    assert made.columns[1] == "Fund 0 (monthly estimate)"


def test_the_report_needs_no_display_and_replaces_only_its_own(run, source):
    page = source.with_name("report.html")
    code = "import sys; sys.modules['PySide6'] = None\n"
    code += "from nsom_engine.cli.main import main; sys.exit(main())"
    words = [source, "--method", "mean", "--report", page]
    assert subprocess.run([sys.executable, "-c", code, *words]).returncode == 0
    assert "<svg" in page.read_text() or "image/svg" in page.read_text()
    assert run(*words)[0] == 0
    page.write_text("mine")
    assert run(*words)[0] == 1 and page.read_text() == "mine"
