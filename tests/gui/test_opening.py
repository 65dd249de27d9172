import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from nsom_gui.document.marks import Mark
from tests.gui import sheets
from tests.gui.user import LEFT, NO_KEYS

PASTE = QKeySequence.StandardKey.Paste


def drop(user, content):
    """The drop's outcome, or None if the window would not take it."""
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    entering = QDragEnterEvent(QPoint(300, 300), actions, content, LEFT, NO_KEYS)
    entering.setDropAction(Qt.DropAction.MoveAction)
    QApplication.sendEvent(user.window, entering)
    if not entering.isAccepted():
        return None
    dropping = QDropEvent(QPointF(300, 300), actions, content, LEFT, NO_KEYS)
    dropping.setDropAction(Qt.DropAction.MoveAction)
    QApplication.sendEvent(user.window, dropping)
    user.settle()
    return dropping.dropAction()


def addresses(*urls):
    content = QMimeData()
    content.setUrls(urls)
    return content


def test_the_example_opens_from_the_start_screen_and_says_it_is_synthetic(user):
    assert not user.window.commands.fill.isEnabled()
    user.click(user.window.start_screen.example_buttons[0])
    assert "synthetic" in user.window.windowTitle()
    assert user.setup.size_line.text() == "120 series × 120 months"
    assert not user.window.start_screen.isVisible()
    assert user.window.preferences.recent_files == []


def test_an_ordinary_file_opens_with_no_question_and_one_line_on_its_reading(user):
    path = user.write(sheets.funds())
    user.click(user.window.start_screen.open_button)
    user.name_file(path)
    assert user.dialogs() == []
    assert user.window.reading_line.summary.text() == user.document.sheet.summary
    assert user.window.windowTitle() == "funds.csv[*] – NSOM"
    assert user.cell(0, 0) == f"{sheets.fund_returns().iat[0, 0]:.2f}%"


def test_a_dropped_file_is_opened_and_never_moved(user):
    path = user.write(sheets.funds())
    assert drop(user, addresses(QUrl.fromLocalFile(str(path)))) == Qt.DropAction.CopyAction
    assert user.document.sheet.path == path


def test_a_dropped_web_address_is_refused(user):
    assert drop(user, addresses(QUrl("https://funds.invalid/returns.csv"))) is None
    assert not user.document.has_sheet


def test_a_pasted_block_opens(user):
    QApplication.clipboard().setText(sheets.funds().replace(",", "\t"))
    user.press(PASTE)
    assert list(user.document.sheet.frame.columns) == sheets.NAMES


def test_pasting_over_an_open_sheet_asks_first(user):
    user.open(sheets.table())
    QApplication.clipboard().setText(sheets.funds().replace(",", "\t"))
    user.press("Ctrl+Shift+V")
    user.answer("Cancel")
    assert "Staff" in user.document.sheet.frame
    user.press("Ctrl+Shift+V")
    user.answer("Open it")
    assert "Alder" in user.document.sheet.frame


def test_pasting_nothing_says_what_to_do(user):
    user.click(user.window.start_screen.paste_button)
    assert "select the table" in user.dialog().text()


def test_recent_files_are_offered_at_the_next_launch(launch):
    first = launch()
    first.open(sheets.table(), "staff, 2024.csv")
    first.window.close()
    second = launch()
    second.click_on("staff, 2024.csv")
    assert "Staff" in second.document.sheet.frame


@pytest.mark.parametrize(("content", "cause"), [("", "is empty"), ("%PDF-1.7 ...", "a PDF")])
def test_an_unreadable_file_names_the_cause_and_leaves_the_work_alone(user, content, cause):
    user.open(sheets.funds())
    user.fill("Column mean")
    user.open(content, "bad.csv")
    assert cause in user.dialog().text()
    assert user.document.current is not None
    assert [path.name for path in user.window.preferences.recent_files] == ["funds.csv"]


def test_a_file_that_has_gone_is_named(user):
    user.window.opener.open(user.folder / "gone.csv")
    user.settle()
    assert "There is no file" in user.dialog().text()


@pytest.mark.parametrize(("answer", "first_date"), [(0, "2024-02-01"), (1, "2024-01-02")])
def test_an_ambiguous_file_is_asked_about(user, answer, first_date):
    user.open(sheets.unclear_dates())
    assert not user.document.has_sheet
    box = user.dialog()
    answers = [b for b in box.buttons() if box.buttonRole(b) == box.ButtonRole.AcceptRole]
    user.click(answers[answer])
    assert user.document.sheet.frame.index[0] == pd.Timestamp(first_date)


def test_another_sheet_of_a_workbook_can_be_chosen(user):
    path = user.folder / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        sheets.fund_returns().to_excel(book, sheet_name="Returns")
        sheets.fund_returns(["W", "X", "Y", "Z"]).to_excel(book, sheet_name="P&L <old>")
    user.window.opener.open(path)
    user.settle()
    assert user.window.reading_line.sheets.currentText() == "Returns"
    user.pick(user.window.reading_line.sheets, "P&L <old>")
    assert list(user.document.sheet.frame.columns) == ["W", "X", "Y", "Z"]


def test_absent_periods_are_offered_and_then_filled(user):
    returns = sheets.fund_returns()
    user.open(sheets.as_csv(returns.drop(returns.index[14])))
    assert sum("2020-03" in text or "Mar" in text for text in user.notices) == 1
    user.click_on("Add them")
    assert len(user.document.sheet.frame) == len(returns)
    user.fill("Interpolation")
    assert user.document.contents.mark(14, 5) == Mark.FILLED


def test_stray_text_is_shown_and_never_filled(user):
    returns = sheets.fund_returns().astype(object)
    returns.iloc[40, 6] = "suspended"
    user.open(sheets.as_csv(returns))
    assert sum("suspended" in text for text in user.notices) == 1
    user.click_on("Show me")
    assert (user.sheet.currentIndex().row(), user.sheet.currentIndex().column()) == (40, 6)
    user.fill("Column mean")
    assert user.cell(40, 6) == "suspended"
    assert "Stray text 1" in user.legend


def test_a_new_file_starts_without_the_last_one_s_choices(user):
    user.open(sheets.funds())
    user.click(user.setup.gaps.boxes["edges"])
    user.pick(user.setup.columns.quantity, "Counts")
    user.fill("Column mean")
    user.open(sheets.navs(), "navs.csv")
    assert user.document.completion is None
    assert not user.setup.gaps.boxes["edges"].isChecked()
    assert user.setup.columns.quantity.currentText() == "NAVs or prices (guess)"
    assert user.setup.method.currentText() == "Column mean"
