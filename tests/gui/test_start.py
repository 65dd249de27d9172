"""The program as a whole, in a process of its own."""

import gc
import os
import subprocess
import sys
import threading

import pytest

from nsom_engine.imputation import pipeline
from nsom_engine.registry import DEFAULT_METHOD
from nsom_gui.system_advice import import_advice, platform_advice
from tests.gui import sheets

_WATCH_THE_LAUNCH = """
import sys
from nsom_gui import start
from nsom_gui.window.main_window import MainWindow

prepare = MainWindow.prepare_engine

def watch(window):
    heavy = {"numpy", "pandas", "numba", "pyqtgraph"} & set(sys.modules)
    print(window.isVisible(), sorted(heavy))
    window.document.sheet_changed.connect(lambda: print(window.document.sheet.frame.shape))
    window.document.sheet_changed.connect(window.close)
    prepare(window)

MainWindow.prepare_engine = watch
sys.exit(start.main(sys.argv[1:]))
"""

_WORK_WITHOUT_QT = """
import sys
sys.modules["PySide6"] = None
from nsom_engine.support.progress import Progress
from nsom_engine.reading.options import ReadOptions
from nsom_gui.common.loading import load_method
from nsom_gui.document.origin import Opened, Origin
import nsom_gui.document.origin, nsom_gui.document.revision_list, nsom_engine.projects.matching

load_method("mean", Progress())
example = Origin.example("synthetic_fund_returns.csv")
print(Opened.read(example, ReadOptions(), None, Progress()).sheet.frame.shape)
"""


def run(folder, *arguments, **environment):
    folders = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
    environment = {**os.environ, **dict.fromkeys(folders, str(folder)), **environment}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@pytest.mark.skipif(sys.platform == "win32", reason="its user folders cannot be redirected")
def test_the_window_shows_first_then_opens_the_file_and_closes_while_compiling(tmp_path):
    path = tmp_path / "funds.csv"
    path.write_text(sheets.funds())
    ended = run(tmp_path, "-c", _WATCH_THE_LAUNCH, path, NUMBA_CACHE_DIR=str(tmp_path / "kernels"))
    assert ended.returncode == 0, ended.stderr
    assert ended.stdout.splitlines()[-2:] == ["True []", "(48, 8)"]
    assert [each.name for each in tmp_path.rglob("nsom.*")] == ["nsom.ini"]


@pytest.mark.skipif(sys.platform == "win32", reason="its user folders cannot be redirected")
def test_a_project_opens_from_the_command_line(user, tmp_path):
    user.open(sheets.funds()).unlink()
    ended = run(tmp_path / "elsewhere", "-c", _WATCH_THE_LAUNCH, user.save_project())
    assert (ended.returncode, ended.stdout.splitlines()[-1]) == (0, "(48, 8)"), ended.stderr


def test_what_a_worker_imports_never_touches_qt(tmp_path):
    ended = run(tmp_path, "-c", _WORK_WITHOUT_QT)
    assert ended.stdout.strip() == "(120, 120)", ended.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_without_a_display_there_is_advice_and_no_crash(tmp_path):
    ended = run(tmp_path, "-m", "nsom_gui", QT_QPA_PLATFORM="xcb", DISPLAY="", WAYLAND_DISPLAY="")
    assert ended.returncode == 1
    assert "there is no display" in ended.stderr and "nsom-fill" in ended.stderr


def test_the_engine_is_prepared_at_launch_off_the_window_s_thread(user, monkeypatch):
    calls = []
    monkeypatch.setattr(
        pipeline, "prepare_method", lambda name, _: calls.append((name, threading.get_ident()))
    )
    monkeypatch.setattr(gc, "freeze", lambda: None)
    user.window.prepare_engine()
    user.wait_until(lambda: calls)
    user.settle()
    ((method, thread),) = calls
    assert method == DEFAULT_METHOD and thread != threading.get_ident()


def test_what_the_window_s_thread_imports_never_waits_for_numba(tmp_path):
    code = "import sys; sys.modules['numba'] = None; import nsom_gui.window.workspace"
    ended = run(tmp_path, "-c", code)
    assert ended.returncode == 0, ended.stderr


def test_without_qt_there_is_advice_and_no_traceback(tmp_path):
    code = "import sys; sys.modules['PySide6'] = None; import nsom_gui.__main__"
    ended = run(tmp_path, "-c", code)
    assert ended.returncode == 1
    assert ended.stderr.startswith("NSOM cannot load Qt")


def test_an_absent_library_is_named_with_its_package():
    error = ImportError("libEGL.so.1: cannot open shared object file: No such file or directory")
    assert "sudo apt install libegl1" in import_advice(error)


def test_qt_s_own_complaint_is_passed_on():
    assert "xcb-cursor0 is needed" in platform_advice(["xcb-cursor0 is needed"], {"DISPLAY": ":0"})
