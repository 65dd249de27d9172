"""Typing, pasting, rejecting and testing in the sheet."""

import pytest
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nsom_engine.data.structures import survey
from nsom_engine.reading import ReadOptions, read_block
from nsom_engine.settings import Settings
from nsom_engine.support.errors import SettingsError
from nsom_gui.document.document import TESTING
from nsom_gui.sheet import selection as choice
from nsom_gui.sheet.entering import read_entry
from nsom_gui.sheet.spot_check import SpotCheckDialog
from tests.gui import sheets


def select(user, top, left, bottom, right):
    user.click_cell(top, left)
    index, how = user.sheet.model().index, QItemSelectionModel.SelectionFlag.ClearAndSelect
    user.sheet.selectionModel().select(QItemSelection(index(top, left), index(bottom, right)), how)
    user.sheet.setFocus()


def type_keys(user, text, last="Return"):
    user.sheet.setFocus()
    user.come_back(user.window)
    for letter in text:
        QTest.keyClicks(QApplication.focusWidget(), letter)
    user.press(last)


def remark(user):
    return user.workspace.sheet.remark.text


def paste(user, text):
    QApplication.clipboard().setText(text)
    user.press("Ctrl+V")


@pytest.mark.parametrize(
    ("cells", "text", "value"),
    [
        ("1.25% -0.50%", "1.1", 0.011),
        ("1.25% -0.50%", "(2,5%)", -0.025),
        ("0.0125 -0.005", "1.1%", 0.011),
        ("1,25 0,50", "1,234", 1.234),
        ("1,25 0,50", "1.234,5", 1234.5),
        ("1.25 0.50", "1,234", 1234),
        ("1.25 0.50", "0,234", 0.234),
        ("1.25 0.50", "−$1e3", -1000),
        ("1.25 0.50", "1.2.3", None),
        ("1.25 0.50", "inf", None),
        ("1.25 0.50", "1e999", None),
        ("North South", "north", "North"),
    ],
)
def test_an_entry_is_read_in_its_column_s_notation(cells, text, value):
    lines = [f"{cell}\t{at * 7 % 5}" for at, cell in enumerate(cells.split() * 6)]
    sheet = read_block("\n".join(["First\tSecond", *lines]), ReadOptions())
    arguments = sheet, survey(sheet.dataset, Settings(roles=sheet.roles)), 0, text
    if value is None:
        with pytest.raises(SettingsError, match="not a number"):
            read_entry(*arguments)
    else:
        assert read_entry(*arguments) == value


def test_a_typed_value_is_marked_survives_a_run_and_never_replaces_a_reported_one(user):
    user.open(sheets.funds())
    user.click_cell(3, 0)
    type_keys(user, "1.2345")
    assert user.cell(3, 0) == "1.2345%" and user.sheet.current_cell == (4, 0)
    assert user.legend[:2] == ["Missing 6", "Set by hand 1"]
    type_keys(user, "7")
    assert "never changed" in remark(user) and list(user.document.corrections) == [(3, 0)]
    user.fill("Column mean")
    assert user.document.current.frame.iat[3, 0] == 0.012345 and "Set by hand 1" in user.legend

    user.click_cell(10, 0)
    type_keys(user, "abc")
    assert "not a number" in remark(user) and user.workspace.sheet.editor.isVisible()
    for keys in ("Esc", "F2", "Return"):
        user.press(keys)
    assert len(user.document.corrections) == 1 and not user.workspace.sheet.editor.isVisible()


def test_ranges_are_rejected_restored_set_aside_and_set(user, monkeypatch):
    user.open(sheets.funds())
    user.fill("Column mean")
    fill, document = user.cell(10, 0), user.document
    select(user, 9, 0, 12, 1)
    user.press("Del")
    assert document.corrections == {(10, 0): None, (11, 0): None} and user.cell(10, 0) == ""
    user.press("Ctrl+Backspace")
    assert user.cell(10, 0) == fill
    user.press("Ctrl+Del")
    assert len(document.settings.distrusted) == 6
    type_keys(user, "0", "Ctrl+Return")
    assert list(document.corrections.values()) == [0] * 8
    user.window.commands.sheet.trust.trigger()
    user.settle()
    assert len(document.corrections) == 2 and not document.is_out_of_date

    monkeypatch.setattr(choice.SelectedCells.cells, "__defaults__", (100,))
    user.press("Ctrl+A")
    user.press("Ctrl+Del")
    assert "the limit is 100" in remark(user) and not document.settings.distrusted


def test_copy_and_paste(user):
    user.open(sheets.funds())
    frame = sheets.fund_returns()
    select(user, 2, 0, 3, 1)
    user.press("Ctrl+C")
    expected = f"{frame.iat[2, 0]}%\t{frame.iat[2, 1]}%\n\t{frame.iat[3, 1]}%\n"
    assert QApplication.clipboard().text() == expected
    select(user, 0, 1, 47, 1)
    user.press("Ctrl+C")
    assert QApplication.clipboard().text().startswith("Date\tBirch\n2019-01-31\t")

    user.click_cell(9, 0)
    paste(user, "5\t5\r\n1,5%\t5\r\nsoon\t\r\n")
    assert user.document.corrections == {(10, 0): 0.015}
    assert "3 reported, and never overwritten; 1 not a value" in remark(user)
    paste(user, "Date\tBirch\tAlder\n2022-12-31\t2\t\n2019-04-30\t\t3\n2030-01-31\t1\t\n")
    assert user.document.corrections == {(10, 0): 0.015, (47, 1): 0.02, (3, 0): 0.03}
    assert "1 outside the sheet" in remark(user)


def test_sorting_and_filtering_change_only_the_view(user):
    user.open(sheets.funds())
    commands, document = user.window.commands.sheet, user.document
    user.click_cell(0, 0)
    commands.row_sorts[1].trigger()
    best = int(sheets.fund_returns()["Alder"].argmax())
    assert document.selection.row == best and user.cell(47, 0) == ""
    user.press("F3")
    assert user.sheet.currentIndex().row() == 43
    type_keys(user, "9")
    assert document.corrections == {(3, 0): 0.09} and user.cell(43, 0) == "9.00%"

    def names():
        model = user.sheet.model()
        return [
            model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())
        ]

    user.press("Ctrl+G")
    assert names() == ["Alder", "Birch"]
    document.select((5, 7), 2, (2, 6))
    assert names()[2:] == ["Fir", "Hazel"] and user.sheet.current_cell == (2, 5)
    assert (user.sheet.highlights.rows, user.sheet.highlights.columns) == ({2, 6}, {5, 7})
    user.press("Ctrl+F")
    user.type_in(user.workspace.sheet.bar.finder, "gu")
    QTest.keyClick(user.workspace.sheet.bar.finder, Qt.Key.Key_Return)
    assert document.selection.columns == (6,) and "Gum" in names()
    user.click(user.workspace.sheet.way_back)
    assert names() == sheets.NAMES and user.cell(3, 0) == "9.00%"
    assert document.history.count() == 1

    commands.looks["original"].trigger()
    assert user.cell(3, 0) == ""
    plain = user.sheet.grab().toImage()
    commands.looks["heat"].trigger()
    assert user.cell(3, 0) == "9.00%" and user.sheet.grab().toImage() != plain


def test_my_own_test_changes_nothing_and_leads_to_its_cells(user):
    user.open(sheets.customers())
    user.fill("Column mean")
    document = user.document
    before = document.settings, document.completion, document.history.index()
    select(user, 3, 0, 8, 1)
    user.press("Ctrl+T")
    dialog = user.dialog(SpotCheckDialog)
    assert "range held" in dialog.verdict.text() and "Categories right" in dialog.verdict.text()
    assert dialog.table.view.model().rowCount() == 12 and not dialog.grab().isNull()
    user.click_cell(8, 0, view=dialog.table.view)
    assert user.sheet.current_cell == (5, 0)
    assert (document.settings, document.completion, document.history.index()) == before

    dialog.close()
    user.window.commands.sheet.test.trigger()
    assert document.tasks.activity == TESTING
    user.window.commands.cancel.trigger()
    user.settle()
    assert not user.dialogs() and document.completion is before[1]


def test_the_fill_button_counts_only_the_gaps_that_are_still_open(user):
    user.open("a,b\n1,2\n3,\n,5\n4,6\n")
    user.document.correct({(1, 1): 4.0})
    assert (user.setup.fill_button.text(), user.outcome) == ("Fill 1 gap", "1 gap to fill.")
    user.document.correct({(2, 0): 2.0})
    assert user.setup.fill_button.text() == "Fill, keeping my values"
    user.fill("Column mean")
    assert user.document.can_export


def test_a_column_widens_to_show_every_digit_of_a_value_set_by_hand(user):
    user.open(sheets.funds())
    other = user.sheet.columnWidth(1)
    user.document.correct({(3, 0): 0.0123456789})
    assert user.sheet.columnWidth(0) > user.sheet.fontMetrics().horizontalAdvance("1.23456789%")
    assert user.sheet.columnWidth(1) == other
