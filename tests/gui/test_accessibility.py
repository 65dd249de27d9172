"""Whatever the keyboard can reach has a name for a screen reader to say."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QAbstractItemView, QAbstractSpinBox, QComboBox, QPushButton, QWidget

from tests.gui import sheets
from tests.gui.test_panels import fill_with_maps, visit_every_view


def name_of(widget):
    # A list's own interface would give its present choice.
    if isinstance(widget, QComboBox | QAbstractItemView):
        return widget.accessibleName()
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def unnamed(window):
    """Each with its owners, so that it can be found."""
    found = set()
    for widget in window.findChildren(QWidget):
        is_part = isinstance(widget.parent(), QComboBox | QAbstractSpinBox)
        is_reached = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
        if not is_reached or is_part or widget.focusProxy() or not widget.isVisible():
            continue
        if not any(each.isalnum() for each in name_of(widget)):
            owners = [widget]
            while owners[-1].parent():
                owners.append(owners[-1].parent())
            found.add(" in ".join(type(each).__name__ for each in owners[:6]))
    return found


@pytest.mark.parametrize("sheet", [sheets.with_typing_error, sheets.customers])
def test_every_control_in_the_window_has_a_name(user, sheet):
    found = unnamed(user.window)
    fill_with_maps(user, sheet())
    user.click_cell(3, 0)
    user.press("Ctrl+F")
    for each in user.setup.findChildren(QWidget):
        if each.property("look") == "section":
            user.click(each)
    for _ in visit_every_view(user):
        found |= unnamed(user.window)
    for panel in user.workspace.panels.values():
        if user.workspace.tabs.isTabVisible(user.workspace.tabs.indexOf(panel)):
            found |= unnamed(user.show_panel(panel))
    assert not found


@pytest.mark.parametrize("keys", ["F1", "Ctrl+T", None])
def test_every_control_in_a_dialog_has_a_name(user, keys):
    user.open(sheets.funds())
    user.fill("Column mean")
    user.click_cell(5, 5)
    if keys:
        user.press(keys)
    else:
        user.window.commands.options.trigger()
        user.settle()
    (dialog,) = user.dialogs()
    assert not unnamed(dialog)


def test_a_control_without_a_name_would_be_found(user):
    QPushButton("×", user.window).show()
    assert unnamed(user.window) == {"QPushButton in MainWindow"}
