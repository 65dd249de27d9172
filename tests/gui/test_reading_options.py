from nsom_engine.settings import Role
from nsom_gui.dialogs.reading_options import ReadingOptionsDialog
from nsom_gui.document.marks import Mark
from tests.gui import sheets


def options_dialog(user):
    user.click(user.window.reading_line.options_button)
    return user.dialog(ReadingOptionsDialog)


def type_option(user, dialog, name, text):
    user.type_in(dialog.fields.typed[name], text)
    user.wait_until(lambda: dialog.summary.text() != "Reading…")


def test_every_reading_option_can_be_changed(user):
    user.open(sheets.funds())
    offered = {*options_dialog(user).fields.values(), "roles", "edition"}
    assert offered == set(vars(user.document.sheet.options))


def test_the_guesses_are_shown(user):
    user.open("Monthly returns\n\n" + sheets.funds().replace(",", ";").replace(".", ","))
    fields = options_dialog(user).fields
    assert fields.picked["delimiter"].currentText() == "Semicolons (guess)"
    assert fields.picked["decimal"].currentText() == "Comma: 1.234,5 (guess)"
    assert fields.typed["header_rows"].placeholderText() == "3 (guess)"
    assert fields.typed["date_columns"].placeholderText() == "A (guess)"


def test_the_preview_follows_a_change_and_the_sheet_waits_for_the_button(user):
    user.open(sheets.funds())
    dialog = options_dialog(user)
    type_option(user, dialog, "last_column", "d")
    assert dialog.view.model().columnCount() == 3
    assert user.sheet.model().columnCount() == 8
    user.click(dialog.use_button)
    assert list(user.document.sheet.frame.columns) == sheets.NAMES[:3]
    assert options_dialog(user).fields.typed["last_column"].text() == "D"


def test_a_code_of_the_user_s_own_becomes_a_gap(user):
    returns = sheets.fund_returns()
    returns.iloc[7, 5] = 7.77
    user.open(sheets.as_csv(returns, "%.2f"))
    dialog = options_dialog(user)
    assert dialog.view.contents.mark(7, 5) == Mark.NONE
    type_option(user, dialog, "missing", "7.77")
    assert dialog.view.contents.mark(7, 5) == Mark.MISSING


def test_cancelling_or_changing_nothing_keeps_the_fills(user):
    user.open(sheets.funds())
    user.fill("Column mean")
    dialog = options_dialog(user)
    type_option(user, dialog, "last_row", "20")
    assert dialog.loss.text() == "The gaps will need filling again."
    user.click_on("Cancel", dialog)
    user.click(options_dialog(user).use_button)
    assert user.document.current is not None


def test_a_value_that_makes_no_sense_is_explained_in_place(user):
    user.open(sheets.funds())
    dialog = options_dialog(user)
    type_option(user, dialog, "first_row", "top")
    assert dialog.problem.text() == "“First row” takes a row’s number, such as 4."
    assert not dialog.use_button.isEnabled()
    user.click(dialog.reset_button)
    user.wait_until(dialog.use_button.isEnabled)
    assert dialog.view.model().rowCount() == 48


def test_a_role_set_in_the_preview_reaches_the_sheet(user):
    user.open(sheets.funds())
    dialog = options_dialog(user)
    user.click_cell(0, 2, view=dialog.view)
    user.pick(dialog.role, "Ignored")
    user.wait_until(dialog.use_button.isEnabled)
    user.click(dialog.use_button)
    assert user.document.survey.roles[2] == Role.IGNORED


def test_a_role_set_in_the_window_survives_another_reading(user):
    user.open(sheets.funds())
    user.pick(user.setup.columns.role, "Used, not filled")
    dialog = options_dialog(user)
    type_option(user, dialog, "last_row", "30")
    user.click(dialog.use_button)
    assert user.document.survey.roles[0] == Role.USED


def test_the_file_itself_is_shown_at_its_own_addresses(user):
    user.open("Monthly returns\n\n" + sheets.funds())
    cells = options_dialog(user).file_view.model()
    assert cells.index(0, 0).data() == "Monthly returns"
    assert cells.index(2, 1).data() == "Alder"


def test_closing_the_dialog_while_it_reads_is_safe(user):
    user.open(sheets.funds())
    user.click(user.window.reading_line.options_button, wait=False)
    user.dialog(ReadingOptionsDialog).reject()
    user.settle()
    assert user.dialogs() == []
