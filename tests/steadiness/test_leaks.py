"""A long day in one window. Whatever a run leaves behind must be let go."""

import gc
import weakref

import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from nsom_gui.panels.registry import suitable_panels
from tests.gui import sheets

RUNS, PANELS = 7, 3


def run(user, turn):
    user.document.change(seed=turn + 1)
    user.window.commands.fill.trigger()
    user.settle()
    panels = suitable_panels(user.document)[:PANELS]
    user.workspace.show_panel(panels[turn % len(panels)])
    user.settle()


def run_and_edit(user, turn):
    run(user, turn)
    user.document.correct({(3, 0): turn / 100})
    user.document.distrust([(turn % 40, 5)], True)
    user.settle()


def run_and_reopen(user, turn):
    run(user, turn)
    user.window.saver.save_to(user.folder / "work.nsom")
    user.settle()
    user.window.opener.open(user.folder / "work.nsom")
    user.settle()


def objects_in(window):
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return len(window.findChildren(QObject))


@pytest.mark.parametrize("work", [run_and_edit, run_and_reopen])
def test_earlier_results_and_their_widgets_are_let_go(user, work):
    user.open(sheets.funds())
    user.document.change(method="mean")
    results, counts = [], []
    for turn in range(RUNS):
        work(user, turn)
        results.append(weakref.ref(user.document.completion.fills))
        counts.append(objects_in(user.window))
    gc.collect()
    # A hidden panel may hold the result that it showed last.
    assert [result() for result in results[:2]] == [None, None]
    assert counts[-1] <= max(counts[:-2])
