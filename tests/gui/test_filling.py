import sys
import threading

import pandas as pd
import pytest
from PySide6.QtCore import Qt

from nsom_engine import impute
from nsom_engine.imputation import pipeline
from nsom_engine.results.summary import headline
from nsom_gui.common.progress_strip import time_left_text
from nsom_gui.common.tasks import TaskRunner
from tests.gui import sheets

TOOLTIP = Qt.ItemDataRole.ToolTipRole


def test_the_window_fills_as_the_engine_does_and_says_so(user):
    user.open(sheets.funds())
    assert user.legend == ["Missing 7", "Left blank 14"]
    user.fill()
    result = user.document.current
    pd.testing.assert_frame_equal(result.frame, impute(user.document.sheet.frame).frame)
    assert user.legend == ["Filled 5", "Assumed late 2", "Left blank 14"]
    assert float(user.cell(3, 0).rstrip("%")) == round(100 * result.frame.iat[3, 0], 2)
    assert user.outcome == headline(result, lambda error: f"{100 * error:.3g}%")


def test_each_cell_gives_its_reason(user):
    user.open(sheets.funds())
    user.fill("Column mean")
    assert "left blank (before the series starts)" in user.cell(0, 2, TOOLTIP)
    assert "assumed late" in user.cell(47, 1, TOOLTIP)
    user.click_cell(47, 3)
    assert user.workspace.sheet.cell_line.text().endswith("left blank (after the series ends)")


def test_one_click_fills_what_stayed_blank_at_the_edges(user):
    user.open(sheets.funds())
    user.fill("Column mean")
    assert user.workspace.outcome.left_blank.text().startswith("14 cells left blank")
    user.click(user.workspace.outcome.fill_more)
    assert user.outcome.startswith("Filled 21 cells")
    assert user.setup.gaps.boxes["edges"].isChecked()
    assert not user.workspace.outcome.fill_more.isVisible()


def test_one_click_fills_the_holidays(user):
    user.open(sheets.daily_prices())
    user.fill("Interpolation")
    assert user.workspace.outcome.left_blank.text() == "6 cells left blank on possible holidays."
    user.click(user.workspace.outcome.fill_more)
    assert user.legend == ["Filled 7"]


def test_a_result_goes_out_of_date_and_comes_back(user):
    user.open(sheets.funds())
    user.fill("Column mean")
    user.click(user.setup.gaps.boxes["edges"])
    assert "out of date" in user.outcome and "out of date" in user.notices[0]
    assert user.legend == ["Missing 14", "Out of date 7"]
    assert "Filled (out of date)" in user.show_panel(user.workspace.series).plot.legend.names
    assert user.workspace.out_of_date.isVisible()
    assert not user.window.commands.export.isEnabled()
    user.click(user.setup.gaps.boxes["edges"])
    assert user.outcome.startswith("Filled 7 cells")
    assert not user.workspace.out_of_date.isVisible()
    assert user.window.commands.export.isEnabled()


def test_the_notice_of_an_out_of_date_result_fills_again(user):
    user.open(sheets.funds())
    user.fill("Column mean")
    user.pick(user.setup.method, "Interpolation")
    user.click_on("Fill again")
    assert user.document.current.settings.method == "interpolate"


def test_a_sheet_too_small_to_test_says_so(user):
    user.open("Date,A,B\n2024-01-31,1.5,2.5\n2024-02-29,,-1.5\n2024-03-31,-0.5,0.25\n")
    user.press("F5")
    assert any("too little data" in text for text in user.notices)
    assert "too little data" in user.show_panel(user.workspace.validation).message.text()


@pytest.fixture
def held_run(user, monkeypatch):
    """A run that waits halfway until it is released or cancelled."""
    release, complete = threading.Event(), pipeline.complete

    def held(dataset, settings, progress):
        assert threading.current_thread() is not threading.main_thread()
        progress.begin("Halfway", until=0.5)
        progress.begin("Waiting", until=0.5)
        while not release.wait(0.005):
            progress.check()
        return complete(dataset, settings, progress)

    monkeypatch.setattr(pipeline, "complete", held)
    user.open(sheets.funds())
    user.pick(user.setup.method, "Column mean")
    user.click(user.setup.fill_button, wait=False)
    user.wait_until(lambda: user.setup.progress.stage.text() == "Waiting…")
    return release


def test_progress_shows_the_stage_the_share_done_and_the_time_left(user, held_run):
    progress = user.setup.progress
    assert progress.bar.value() == progress.bar.maximum() / 2
    assert progress.time_left.text().endswith("left")
    assert not user.window.commands.fill.isEnabled()


@pytest.mark.parametrize("by_key", [False, True])
def test_cancel_frees_the_window_at_once_and_ends_the_thread(user, held_run, by_key):
    if by_key:
        user.press("Esc", wait=False)
    else:
        user.click(user.setup.progress.cancel, wait=False)
    assert user.setup.fill_button.isVisible()
    user.settle()
    assert user.document.completion is None
    assert user.dialogs() == []


def test_a_change_during_a_run_makes_its_result_out_of_date(user, held_run):
    user.click(user.setup.gaps.boxes["edges"], wait=False)
    held_run.set()
    user.settle()
    assert user.document.is_out_of_date


def test_a_run_never_lands_on_the_next_sheet(user, held_run):
    user.window.opener.open(user.write(sheets.table(), "table.csv"))
    held_run.set()
    user.settle()
    assert user.document.completion is None
    assert "Staff" in user.document.sheet.frame


def test_closing_in_mid_run_leaves_no_thread(user):
    user.click(user.window.start_screen.example_buttons[0])
    user.pick(user.setup.method, "Nested SOM")
    user.click(user.setup.fill_button, wait=False)
    user.wait_until(lambda: user.document.is_searching)
    assert user.window.close()
    assert not [each for each in threading.enumerate() if each.name.startswith("nsom")]
    user.settle()
    assert not any(runner.has_threads for runner in user.window.findChildren(TaskRunner))
    assert user.document.completion is None


def test_a_fault_is_shown_and_logged_and_the_sheet_stays(launch, monkeypatch):
    user = launch()
    monkeypatch.setattr(pipeline, "complete", lambda *_: 1 / 0)
    user.open(sheets.funds())
    user.click(user.setup.fill_button)
    log = user.window.faults.log_path
    assert str(log) in user.dialog().text()
    assert "ZeroDivisionError" in log.read_text()
    assert user.setup.fill_button.isEnabled()


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (None, ""),
        (3, "A few seconds left"),
        (23, "About 25 seconds left"),
        (200, "About 3 minutes left"),
    ],
)
def test_the_time_left_is_rounded(seconds, text):
    assert time_left_text(seconds) == text


@pytest.mark.qt_no_exception_capture
def test_a_fault_in_drawing_is_told_once_and_the_window_lives(launch, monkeypatch):
    user = launch()
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    user.window.faults.catch_unhandled()
    user.open(sheets.funds())
    monkeypatch.setattr(user.workspace.maps, "draw", lambda: ()[0])
    for _ in range(2):
        user.workspace.maps.refresh()
        user.workspace.show_panel("maps")
        user.workspace.show_panel("series")
    user.settle()
    assert "IndexError" in user.dialog().text()
