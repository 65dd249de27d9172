"""What only a process of its own can show."""

import sys
from collections import Counter

import pytest
from numba.core import config

from nsom_engine.projects import open_project
from tests.files import samples
from tests.files.projects.making import STORED
from tests.gui import sheets
from tests.steadiness.processes import printed_by, started

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's folders and limits")

FOLDERS = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
COMPILE = """
import nsom_engine.models.graphical_lasso
from nsom_engine.support.compiling import KERNELS, Progress, compile_kernels
compile_kernels(Progress())
print(sum(len(kernel.stats.cache_hits) for kernel, _ in KERNELS), "from the cache")
"""


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "mes données 基金 (قديم)").mkdir()
    (path := folder / "Ταμεία 2024 #1 100%.csv").write_text(sheets.funds())
    return path


def launched(source, name, home):
    """The compiled engine stays where it is: a window would compile all of it."""
    words = "-m", "tests.steadiness.launching", "interpolate", source, source.with_name(name)
    return started(*words, HOME=home, NUMBA_CACHE_DIR=config.CACHE_DIR, **dict.fromkeys(FOLDERS))


def assert_filled_and_saved(path):
    assert samples.read_back(path).frame["Alder"].notna().all()
    assert open_project(path.with_suffix(".nsom")).result.frame["Alder"].notna().all()


def test_a_kill_during_an_export_or_a_save_leaves_the_old_file_or_the_new(source):
    left = Counter(printed_by(started("-m", "tests.steadiness.killing", source)).splitlines())
    assert set(left) == {"copy.csv old", "copy.csv new", "work.nsom old", "work.nsom new"}


def test_the_window_works_with_a_home_that_cannot_be_written_to(source, tmp_path):
    # Permissions do not stop root, but nobody can make a folder inside a file.
    (home := tmp_path / "home").write_text("")
    assert "Traceback" not in printed_by(launched(source, "a.csv", home))
    assert_filled_and_saved(source.with_name("a.csv"))


def test_two_windows_share_one_new_home(source, tmp_path):
    (home := tmp_path / "Дом 家").mkdir()
    copies = {name: launched(source, name, home) for name in ("a.csv", "b.csv")}
    for name, copy in copies.items():
        assert "Traceback" not in printed_by(copy)
        assert_filled_and_saved(source.with_name(name))
    assert not list(home.rglob("*.nsom"))


def test_two_copies_compile_into_one_empty_cache_that_a_third_then_uses(tmp_path):
    def compiling():
        return started("-c", COMPILE, XDG_CACHE_HOME=tmp_path / "кэш 1", NUMBA_CACHE_DIR=None)

    for copy in (compiling(), compiling()):
        printed_by(copy)
    assert printed_by(compiling()) == "1 from the cache\n"


def test_a_mutated_file_is_filled_or_refused_in_little_memory_and_time(tmp_path):
    frame = samples.returns()
    (tmp_path / "a.csv").write_text(samples.text_of(frame, ["Funds", ""], ["", "Source: us"]))
    (tmp_path / "b.csv").write_text(sheets.customers(20))
    (tmp_path / "a.xlsx").write_bytes(samples.workbook_of(A=samples.rows_of(frame)))
    frame.assign(Kind=["a", "b"] * 7).to_parquet(tmp_path / "a.parquet", compression=None)
    (tmp_path / "a.nsom").write_bytes((STORED / "past.nsom").read_bytes())
    files = sorted(tmp_path.iterdir(), key=lambda path: path.suffix != ".xlsx")
    lines = printed_by(started("-m", "tests.steadiness.mutating", "0:20", *files)).splitlines()
    assert [line for line in lines if not line.endswith(("filled", "refused"))] == []
    assert Counter(line.split()[-1] for line in lines)["filled"] > 20
