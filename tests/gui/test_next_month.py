"""A project applied to a newer file."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from nsom_gui.dialogs.revisions import RevisionsDialog
from tests.gui import sheets

NAMES = ["Alder", "=Birch <b>", *sheets.NAMES[2:]]


@pytest.fixture
def newer(user):
    """Birch's two late months have come in, a month is added, and the first column has gone."""
    returns = sheets.fund_returns(NAMES)
    user.open(sheets.as_csv(returns[:-1]))
    user.document.set_for_columns("bounds", [4], (-0.5, 0.5))
    user.document.change(seed=7)
    user.fill("Column mean")
    user.document.correct({(10, 0): 0.02})
    user.save_project()
    returns.iloc[[46, 47], 1] = 1.0, 2.0
    returns.iloc[[3, 10], 0] = -40.0, 2.5
    return user.write(sheets.as_csv(returns[[*NAMES[1:], "Alder"]]), "newer.csv")


def lines_of(dialog):
    model = dialog.table.view.model()
    columns = range(model.columnCount())
    return [[model.index(row, at).data() for at in columns] for row in range(model.rowCount())]


def test_the_set_up_is_applied_and_the_earlier_fills_are_judged(user, newer):
    user.press("Ctrl+Shift+O")
    user.name_file(newer)
    document, dialog = user.document, user.dialog(RevisionsDialog)
    assert (document.settings.seed, document.settings.bounds) == (7, {3: (-0.5, 0.5)})
    assert document.can_fill and user.window.saver.path is None
    assert dialog.summary.text().startswith("3 earlier fills now have a reported value.")
    assert "0 of 1 kept" in dialog.notes.text()
    dialog.table.view.horizontalHeader().setSortIndicator(4, Qt.SortOrder.DescendingOrder)
    lines = lines_of(dialog)
    assert (lines[0][:2], lines[0][3], lines[0][7]) == (["Alder", "2019-04-30"], "-40.00%", "No")
    assert ["Alder", "2019-11-30", "2.00%", "2.50%", "-0.50%", "", "", "", "Yes"] in lines
    user.click_cell(0, 0, view=dialog.table.view)
    assert (document.selection.row, document.selection.columns) == (3, (7,))

    user.click(dialog.copy_button)
    heading, *copied = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert heading[:5] == ["Series", "Date", "Filled", "Reported", "Off by"]
    assert copied == [[cell.replace("=Birch", "'=Birch") for cell in line] for line in lines]


def test_the_list_can_be_shown_again_until_another_file_is_opened(user, newer):
    again = user.window.commands.revisions
    assert not again.isEnabled()
    user.window.next_month.apply(newer)
    user.settle()
    user.click_on("Close", user.dialog(RevisionsDialog))
    user.document.read_again(last_row=30)
    user.settle()
    again.trigger()
    user.click_cell(1, 0, view=user.dialog(RevisionsDialog).table.view)
    assert (user.document.selection.row, user.document.selection.columns) == (10, (7,))
    user.open(sheets.table(), "other.csv")
    assert not again.isEnabled() and not user.dialogs()


def test_a_saved_project_is_applied_from_the_start_screen(user, newer, launch):
    later = launch()
    later.click_on("Apply to a new file…")
    later.name_file(newer)
    assert later.document.settings.seed == 7 and len(lines_of(later.dialog(RevisionsDialog))) == 3


def test_a_doubt_about_the_new_file_is_asked_and_a_wrong_file_explained(user):
    user.open(sheets.table())
    user.window.next_month.apply(user.save_project())
    user.settle()
    assert "work.nsom is a project" in user.dialog().text()
    user.answer("OK")
    user.window.next_month.apply(user.write(sheets.unclear_dates(), "unclear.csv"))
    user.settle()
    box = user.dialog()
    user.click(next(b for b in box.buttons() if box.buttonRole(b) == box.ButtonRole.AcceptRole))
    assert user.document.sheet.name == "unclear.csv"
    assert "had not been filled" in user.dialog(RevisionsDialog).summary.text()
