"""The menus of a right click on the cells and on a column's heading."""

from collections.abc import Iterable

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from nsom_engine.results.status import Status
from nsom_gui.common.words import role_choices
from nsom_gui.model.document import Document
from nsom_gui.sheet.choice import MOST_CELLS_EDITED
from nsom_gui.sheet.commands import SheetCommands
from nsom_gui.sheet.view import SheetView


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
        idle, groups = self._idle_actions(), self._commands.cell_groups
        add_groups(menu, ([each for each in group if each not in idle] for group in groups))
        menu.addSeparator()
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

    def _idle_actions(self) -> list[QAction]:
        """Those that would do nothing to a selection that is small enough to look through."""
        document, commands, choice = self._document, self._commands, self._view.choice
        if choice.count > MOST_CELLS_EDITED:
            return []
        cells, status = set(choice.cells(choice.chosen)), document.contents.status
        found = {Status(status[cell]) for cell in cells if cell[1] < status.shape[1]}
        is_useful = {
            (commands.type_over,): found - {Status.OBSERVED},
            (commands.reject,): any(each.is_filled for each in found),
            (commands.restore,): cells & document.corrections.keys(),
            (commands.distrust, commands.test): Status.OBSERVED in found,
            (commands.trust,): cells & document.settings.distrusted,
        }
        return [each for actions, useful in is_useful.items() if not useful for each in actions]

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
