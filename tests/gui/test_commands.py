"""The menus, the toolbar, their keys, and the remembered layout."""

from collections import Counter

import pytest
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QToolButton

from nsom_gui.files.opening import EXAMPLES
from tests.gui import sheets


def menus_in(menu):
    yield menu
    for action in menu.actions():
        if action.menu():
            yield from menus_in(action.menu())


def repeated(keys):
    return [key for key, count in Counter(keys).items() if key and count > 1]


@pytest.mark.parametrize("make", [None, sheets.funds, sheets.customers])
def test_no_key_has_two_meanings(user, make):
    if make:
        user.open(make())
    window = user.window
    for menu in menus_in(window.menuBar()):
        captions = [action.text() for action in menu.actions()]
        assert not repeated(QKeySequence.mnemonic(each).toString() for each in captions), captions
    usable = [each for each in window.findChildren(QAction) if make or each.isEnabled()]
    keys = [key for action in usable for key in action.shortcuts()]
    keys += [key for shortcut in window.findChildren(QShortcut) for key in QShortcut.keys(shortcut)]
    keys += [QKeySequence.mnemonic(action.text()) for action in window.menuBar().actions()]
    assert repeated(key.toString() for key in keys) == []


def test_every_command_is_in_a_menu(user):
    commands = user.window.commands
    listed = {action for menu in menus_in(user.window.menuBar()) for action in menu.actions()}
    actions = {*commands.findChildren(QAction), *commands.sheet.findChildren(QAction)}
    assert [each.text() for each in {*actions, commands.report} - listed] == []


def test_the_toolbar_fits_a_small_screen(user):
    user.open(sheets.funds())
    toolbar = user.window.toolbar
    buttons = [toolbar.widgetForAction(each) for each in toolbar.actions()]
    assert all(each.isVisible() for each in buttons) and user.window.width() == 1366
    captions = [each.text() for each in buttons if isinstance(each, QToolButton)]
    assert captions == ["Open", "Fill gaps", "Export", "Report", "Save", "Undo", "Redo"]


def test_every_example_opens_with_gaps_to_fill(user):
    for name, action in zip(EXAMPLES, user.window.commands.examples.actions(), strict=True):
        action.trigger()
        user.settle()
        assert user.document.sheet.name == name and user.document.can_fill


def test_the_layout_is_remembered_and_can_be_reset(launch):
    first = launch()
    first.open(sheets.funds())
    usual = first.workspace.stack.sizes()
    first.workspace.stack.moveSplitter(usual[0] - 40, 1)
    moved = first.workspace.stack.sizes()
    first.press("Ctrl+I")
    assert moved != usual and not first.workspace.cell.isVisible()
    first.window.close()

    second = launch()
    second.open(sheets.funds())
    assert second.workspace.stack.sizes() == pytest.approx(moved, abs=2)
    assert not second.workspace.cell.isVisible()
    assert not second.window.commands.cell_panel.isChecked()
    second.window.commands.reset_layout.trigger()
    assert second.workspace.cell.isVisible() and second.window.commands.cell_panel.isChecked()
