"""Unsaved work outlives a crash."""

import stat
import sys
from types import SimpleNamespace

import pytest

from nsom_gui.application import create_window
from nsom_gui.files import recovery
from tests.gui import sheets
from tests.gui.test_start import run
from tests.gui.user import User

GAP = (3, 0)

_EDIT_AND_DIE = """
import os, signal, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from nsom_gui.files import recovery
from nsom_gui.application import create_application, create_window

recovery._SHORTEST_PAUSE_SECONDS = 0
application, home = create_application(), Path(sys.argv[1])
window = create_window(home / "settings", home / "logs")
window.opener.open(Path(sys.argv[2]))
edit = lambda: window.document.correct({(3, 0): 0.5})
window.document.sheet_changed.connect(lambda: QTimer.singleShot(0, edit))
tasks = window.recovery.tasks
tasks.busy_changed.connect(lambda: tasks.is_busy or os.kill(os.getpid(), signal.SIGKILL))
application.exec()
"""


@pytest.fixture(autouse=True)
def _no_pause(monkeypatch):
    monkeypatch.setattr(recovery, "_SHORTEST_PAUSE_SECONDS", 0)
    monkeypatch.setattr(recovery, "_PAUSE_PER_SECOND_OF_WRITING", 0)


def copies(user):
    user.qtbot.wait(5)
    user.settle()
    return list((user.folder / "home").rglob("work.nsom"))


def edit(user):
    path = user.open(sheets.funds())
    user.document.correct({GAP: 0.5})
    user.wait_until(lambda: copies(user))
    return path


def abandon(user):
    """As if the window's process had gone."""
    user.window.recovery._copy.release()
    user.window.recovery._copy = None
    user.quit()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal or permissions")
def test_work_is_offered_after_a_kill_and_belongs_where_it_did(user):
    source, home = user.write(sheets.funds()), user.folder / "home"
    assert run(home, "-c", _EDIT_AND_DIE, home, source).returncode == -9
    (copy,) = copies(user)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (copy, copy.parent)] == [0o600, 0o700]
    user.window.begin(None)
    assert "unsaved work on funds.csv" in user.dialog().text()
    user.answer("Recover")
    assert user.document.corrections == {GAP: 0.5} and user.document.sheet.path == source
    assert user.window.isWindowModified() and copies(user) == [copy]
    user.save_project("kept.nsom")
    assert list(copy.parents[1].iterdir()) == []


def test_a_second_window_never_takes_the_first_one_s_work(user, launch):
    edit(user)
    second = launch()
    second.window.begin(None)
    assert not second.dialogs()
    second.window.close()
    assert len(copies(user)) == 1


def test_the_copy_goes_once_it_is_not_needed(user):
    edit(user)
    user.press("Ctrl+Z")
    assert copies(user) == []
    edit(user)
    user.open(sheets.table(), "other.csv")
    assert copies(user) == []
    edit(user)
    user.window.close()
    user.answer("Discard")
    assert copies(user) == []


def test_the_offer_can_be_put_off_and_the_work_discarded_later(user, launch):
    edit(user)
    abandon(user)
    second = launch()
    second.window.begin(second.write(sheets.table(), "other.csv"))
    second.answer("Not now")
    assert second.document.sheet.name == "other.csv" and copies(second)
    commands = second.window.commands
    commands.look_for_abandoned_work()
    commands.recover.trigger()
    second.answer("Discard")
    commands.look_for_abandoned_work()
    assert copies(second) == [] and not commands.recover.isVisible()


def test_a_damaged_copy_is_explained_and_can_be_discarded(user, launch):
    edit(user)
    abandon(user)
    copies(user)[0].write_bytes(b"PK")
    second = launch()
    second.window.begin(None)
    second.answer("Recover")
    assert second.dialog().text().startswith("The work could not be recovered.")
    second.answer("OK")
    second.window.recovery.offer()
    second.answer("Discard")
    assert copies(second) == []


def test_a_fault_names_the_log_and_keeps_even_a_quick_fill(launch):
    user = launch()
    user.open(sheets.funds())
    user.fill("Column mean")
    assert copies(user) == []
    user.window.faults.report("Something went wrong", KeyError("x"))
    assert len(copies(user)) == 1 and user.document.current is not None
    assert str(user.window.faults.log_path) in user.dialog().text()


def test_a_log_out_that_allows_no_question_leaves_a_copy(user, monkeypatch):
    monkeypatch.setattr(recovery, "_SHORTEST_PAUSE_SECONDS", 300)
    user.open(sheets.funds())
    user.document.correct({GAP: 0.5})
    user.window.closing.log_out(SimpleNamespace(allowsInteraction=lambda: False))
    assert list((user.folder / "home").rglob("work.nsom")) and not user.dialogs()


def test_a_home_that_cannot_be_written_to_stops_nothing(qtbot, tmp_path):
    # No folder can be made inside a file, even by an administrator.
    home = tmp_path / "home"
    home.touch()
    window = create_window(home / "settings", home / "logs")
    qtbot.addWidget(window, before_close_func=lambda _: user.quit())
    window.show()
    user, cautions = User(qtbot, window, tmp_path), []
    window.document.cautioned.connect(cautions.append)
    window.begin(user.write(sheets.funds()))
    user.settle()
    user.fill("Column mean")
    user.document.correct({GAP: 0.5})
    user.wait_until(lambda: cautions)
    window.exporter.save(tmp_path / "out.csv", clean=False)
    user.settle()
    assert "50.00%" in (tmp_path / "out.csv").read_text() and not user.dialogs()
    assert len(cautions) == 1 and "in case of a crash" in cautions[0]
