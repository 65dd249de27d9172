"""Projects in the window, and the question before work is discarded."""

import os
import threading
from types import SimpleNamespace

import pandas as pd
import pytest
from PySide6.QtCore import QTimer, QUrl
from PySide6.QtWidgets import QApplication, QFileDialog

from nsom_engine import projects
from nsom_engine.imputation import pipeline
from tests.gui import sheets
from tests.gui.test_opening import addresses, drop

GAP = (3, 0)


@pytest.fixture
def edited(user):
    path = user.open(sheets.funds())
    user.fill("Column mean")
    user.document.correct({GAP: 0.0123})
    return path


@pytest.fixture
def slow_disk(monkeypatch):
    """A save waits until this is set."""
    may_go, save = threading.Event(), projects.save_project
    monkeypatch.setattr(projects, "save_project", lambda *given: may_go.wait() and save(*given))
    yield may_go
    may_go.set()


def test_a_project_reopens_exactly_without_its_file_or_a_run(user, edited, launch, monkeypatch):
    document = user.document
    document.distrust([(5, 5)])
    document.results.keep_risk(True)
    user.settle()
    user.fill()
    user.press("Ctrl+S")
    assert user.dialog(QFileDialog).selectedFiles() == [edited.with_suffix(".nsom").as_posix()]
    user.name_file(user.folder / "März 2024")
    assert user.window.windowTitle() == "März 2024.nsom[*] (funds.csv) – NSOM"
    assert not user.window.isWindowModified()
    edited.unlink()
    monkeypatch.setattr(pipeline, "complete", None)

    later = launch()
    later.click_on("März 2024.nsom")
    again = later.document
    assert (again.settings, again.corrections) == (document.settings, {GAP: 0.0123})
    assert again.current.draw_seed is not None
    pd.testing.assert_frame_equal(again.current.frame, document.current.frame)
    assert not later.window.saver.is_unsaved
    later.window.exporter.save(later.folder / "out.csv", clean=False)
    later.settle()
    assert pd.read_csv(later.folder / "out.csv")["Alder"][3] == "1.23%"
    again.read_again(last_row=30)
    later.settle()
    assert len(again.sheet.frame) == 29 and later.window.isWindowModified()
    assert later.window.preferences.recent_files[0].name == "März 2024.nsom"


def test_pasted_cells_can_be_saved_and_read_again(user):
    QApplication.clipboard().setText("Weight\n1,5\n2,5\n\n3,5\n4,5\n")
    user.click(user.window.start_screen.paste_button)
    frame = user.document.sheet.frame
    drop(user, addresses(QUrl.fromLocalFile(str(user.save_project()))))
    assert user.document.sheet.frame is not frame
    user.document.read_again()
    user.settle()
    pd.testing.assert_frame_equal(user.document.sheet.frame, frame)


def test_undoing_back_to_what_was_saved_leaves_nothing_unsaved(user, edited):
    assert user.window.isWindowModified()
    user.save_project()
    user.document.correct({GAP: None})
    assert user.window.isWindowModified()
    user.window.commands.sheet.undo.trigger()
    assert not user.window.isWindowModified() and user.window.close()


def test_a_value_still_being_typed_is_saved_and_asked_about(user):
    user.open(sheets.funds())
    path = user.save_project()
    for row, keys in ((3, "Ctrl+S"), (10, "Ctrl+Q")):
        user.click_cell(row, 0)
        user.press("F2")
        user.type_in(QApplication.focusWidget(), "2")
        user.press(keys)
    assert projects.open_project(path).corrections == {GAP: 0.02} and user.is_asked_to_save


def test_open_fill_and_export_is_never_asked_about(user):
    user.open(sheets.funds())
    user.click(user.setup.gaps.boxes["edges"])
    user.fill("Column mean")
    assert not user.window.isWindowModified() and user.window.close()


def test_a_long_run_is_asked_about_until_it_is_exported(user, monkeypatch):
    monkeypatch.setattr("nsom_engine.projects.project._SECONDS_WORTH_KEEPING", -1)
    user.open(sheets.funds())
    user.fill("Column mean")
    assert not user.window.close()
    user.answer("Cancel")
    user.window.exporter.save(user.folder / "out.csv", clean=False)
    user.settle()
    assert user.window.close()


def test_every_way_of_discarding_edits_asks_first_even_after_an_export(user, edited):
    window, other = user.window, user.write(sheets.table(), "other.csv")
    window.exporter.save(user.folder / "out.csv", clean=False)
    user.settle()
    QApplication.clipboard().setText(sheets.table().replace(",", "\t"))
    for discard in (
        window.close,
        window.commands.quit.trigger,
        window.commands.paste.trigger,
        window.commands.examples.actions()[1].trigger,
        window.commands.recent.actions()[0].trigger,
        lambda: drop(user, addresses(QUrl.fromLocalFile(str(other)))),
        lambda: window.next_month.apply(other),
    ):
        discard()
        assert user.is_asked_to_save
        user.answer("Cancel")
        assert window.isVisible() and user.document.corrections == {GAP: 0.0123}


def test_another_sheet_of_the_workbook_is_other_work(user):
    path = user.folder / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        for name in ("Gross", "Net"):
            sheets.fund_returns().to_excel(book, sheet_name=name)
    user.window.opener.open(path)
    user.settle()
    user.save_project()
    user.document.correct({GAP: 1.0})
    user.pick(user.window.reading_line.sheets, "Net")
    assert user.window.reading_line.sheets.currentText() == "Gross"
    user.answer("Discard")
    assert user.document.sheet.options.sheet == "Net"
    assert not user.document.corrections and user.window.saver.path is None


def test_saving_in_answer_carries_on_only_once_it_has_worked(user, edited):
    user.window.close()
    user.answer("Save")
    user.dialog(QFileDialog).reject()
    user.window.close()
    user.answer("Save")
    user.name_file(user.folder / "no such folder" / "kept.nsom")
    assert user.dialog().text().startswith("The project could not be saved.")
    user.answer("OK")
    user.window.close()
    user.answer("Save")
    user.name_file(user.folder / "kept.nsom")
    assert not user.window.isVisible()
    assert projects.open_project(user.folder / "kept.nsom").corrections == {GAP: 0.0123}


def test_what_another_window_saved_meanwhile_is_not_replaced_unasked(user, edited):
    path = user.save_project()
    path.write_bytes(b"newer work")
    os.utime(path, (0, path.stat().st_mtime + 10))
    user.press("Ctrl+S")
    assert "saved from elsewhere" in user.dialog().text() and path.read_bytes() == b"newer work"
    user.answer("Replace it")
    user.window.commands.save.trigger()
    user.settle()
    assert not user.dialogs() and projects.open_project(path).corrections == {GAP: 0.0123}


def test_a_damaged_project_is_explained_and_the_work_stays_unsaved(user, edited):
    user.open("not a project", "broken.nsom")
    assert "broken.nsom is damaged" in user.dialog().text()
    user.answer("OK")
    assert not user.window.close() and user.is_asked_to_save


def test_edits_made_while_another_file_is_read_are_asked_about(user):
    user.open(sheets.funds())
    user.window.opener.open(user.write(sheets.table(), "other.csv"))
    user.document.correct({GAP: 0.5})
    user.settle()
    user.answer("Cancel")
    assert user.document.corrections == {GAP: 0.5}


def test_nothing_cancels_a_save_and_closing_waits_for_the_last(user, edited, slow_disk):
    window, path = user.window, user.folder / "work.nsom"
    window.saver.save_to(path)
    user.document.change(seed=1)
    user.document.fill()
    user.press("Esc", wait=False)
    window.saver.save_to(path)
    assert "Saving…" in window.windowTitle() and not window.close() and not user.dialogs()
    slow_disk.set()
    user.wait_until(lambda: not window.isVisible())
    assert projects.open_project(path).settings.seed == 1


@pytest.mark.parametrize(("answer", "reply"), [("Cancel", "cancel"), ("Discard", "release")])
def test_logging_out_waits_for_the_answer(user, edited, answer, reply):
    replies = []

    def allows_interaction():
        QTimer.singleShot(0, lambda: user.answer(answer))
        return True

    session = SimpleNamespace(
        allowsInteraction=allows_interaction,
        cancel=lambda: replies.append("cancel"),
        release=lambda: replies.append("release"),
    )
    user.window.closing.log_out(session)
    assert replies == [reply] and user.window.isVisible() == (answer == "Cancel")
