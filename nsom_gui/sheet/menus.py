"""The menus of a right click on the cells and on a column's heading."""

from collections.abc import Iterable

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from nsom_gui.document import Document
from nsom_gui.sheet.view import SheetView
from nsom_gui.sheet_commands import SheetCommands
from nsom_gui.words import role_choices


def add_groups(menu: QMenu, groups: Iterable[list[QAction]]) -> None:
    for group in groups:
        menu.addSeparator()
        menu.addActions(group)


class SheetMenus(QObject):
    def __init__(self, document: Document, view: SheetView, commands: SheetCommands) -> None:
        super().__init__(view)
        self._document, self._view, self._commands = document, view, commands
        for widget, show in ((view, self._for_cells), (view.horizontalHeader(), self._for_heading)):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(show)

    def _for_cells(self, place: QPoint) -> None:
        menu = self._menu()
        add_groups(menu, self._commands.cell_groups)
        self._add_roles(menu.addMenu("Ro&le of the column"))
        menu.popup(self._view.viewport().mapToGlobal(place))

    def _for_heading(self, place: QPoint) -> None:
        view, commands, header = self._view, self._commands, self._view.horizontalHeader()
        if (section := header.logicalIndexAt(place)) < 0:
            return
        chosen = view.chosen_columns
        if len(chosen) == 1 or view.sheet_model.columns[section] not in chosen:
            view.selectColumn(section)
        menu = self._menu()
        self._add_roles(menu)
        sorts = [*commands.row_sorts, *commands.series_sorts, commands.unsort]
        add_groups(menu, [sorts, [commands.only_gaps], [commands.copy]])
        menu.popup(header.viewport().mapToGlobal(place))

    def _menu(self) -> QMenu:
        menu = QMenu(self._view, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def _add_roles(self, menu: QMenu) -> None:
        document, columns, group = self._document, self._view.chosen_columns, QActionGroup(menu)
        roles = {document.survey.roles[column] for column in columns}
        for role, words in role_choices(roles).items():
            action = group.addAction(words)
            action.setCheckable(True)
            action.setChecked(roles == {role})
            action.setEnabled(role != "date" and bool(columns) and not document.tasks.is_busy)
            action.triggered.connect(lambda _=False, role=role: document.set_role(columns, role))
        menu.addActions(group.actions())
