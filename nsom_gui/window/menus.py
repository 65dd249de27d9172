"""Where each command is in the menus and on the toolbar."""

from collections.abc import Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar, QToolBar, QToolButton, QWidget

from nsom_gui.window.commands import Commands


def fill_menu_bar(bar: QMenuBar, commands: Commands) -> None:
    sheet = commands.sheet
    lists = commands.recent.menuAction(), commands.examples.menuAction()
    file = _menu(
        bar,
        "&File",
        [commands.open, *lists, commands.recover, commands.options],
        [commands.save, commands.save_as],
        [commands.apply, commands.revisions],
        [*_exports(commands), commands.report],
        [commands.quit],
    )
    file.aboutToShow.connect(commands.look_for_abandoned_work)
    undoing, clipboard, *of_cells = sheet.edit_groups
    edit = _menu(
        bar,
        "&Edit",
        undoing,
        [commands.fill, commands.cancel],
        [*clipboard, commands.copy, commands.paste],
        *of_cells,
    )
    *of_sheet, sorts = sheet.view_groups
    panels = _menu(bar, "Panel &below the sheet", commands.panels.values())
    view = _menu(
        bar,
        "&View",
        *of_sheet,
        [_menu(bar, "&Sort", sorts).menuAction()],
        [panels.menuAction(), commands.cell_panel, commands.reset_layout],
        [_menu(bar, "&Appearance", commands.appearances.values()).menuAction()],
    )
    for menu in (file, edit, view, _menu(bar, "&Help", [commands.help, commands.about])):
        bar.addMenu(menu)


def toolbar_of(commands: Commands) -> QToolBar:
    toolbar = QToolBar("Main", movable=False, iconSize=QSize(18, 18))
    toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    toolbar.toggleViewAction().setVisible(False)
    for group in (
        [commands.open, commands.fill, commands.export, commands.report, commands.save],
        commands.sheet.toolbar_actions,
    ):
        toolbar.addActions(group)
        toolbar.addSeparator()
    export_button = toolbar.widgetForAction(commands.export)
    assert isinstance(export_button, QToolButton)
    export_button.setMenu(_menu(toolbar, "", [*_exports(commands), commands.copy]))
    export_button.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
    return toolbar


def _exports(commands: Commands) -> list[QAction]:
    return [commands.export, *commands.clean.values(), commands.draws]


def _menu(parent: QWidget, title: str, *groups: Iterable[QAction]) -> QMenu:
    menu = QMenu(title, parent)
    for group in groups:
        menu.addSeparator()
        menu.addActions(list(group))
    return menu
