from PySide6.QtGui import QAction, QKeySequence

from nsom_gui.common.theme import DARK, theme
from nsom_gui.dialogs.help import HelpWindow
from nsom_gui.document.marks import CAPTIONS
from tests.gui import sheets


def help_page(user):
    user.press("F1")
    return user.dialog(HelpWindow).page


def test_help_opens_once_with_no_sheet_names_every_mark_and_follows_the_theme(user):
    page = help_page(user)
    assert all(caption in page.toPlainText() for caption in CAPTIONS.values())
    assert "http" not in page.toHtml().split("<body")[1]
    theme().choose("dark")
    user.settle()
    assert help_page(user) is page and DARK.accent in page.toHtml()


def test_help_lists_every_command_s_key(user):
    user.open(sheets.funds())
    lines = help_page(user).toPlainText().splitlines()
    listed = {key for line in lines for key in line.split(" or ")}
    keys = {
        each.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")
        for each in user.window.findChildren(QAction)
    }
    assert len(keys) > 25 and keys - {""} <= listed


def test_help_speaks_only_of_commands_that_exist(user):
    user.open(sheets.funds())
    captions = [each.text().replace("&", "") for each in user.window.findChildren(QAction)]
    text = help_page(user).toPlainText()
    for name in ("Test it myself", "Reject fill", "Treat as missing", "Apply to a new file"):
        assert name in text and any(each.startswith(name) for each in captions)
