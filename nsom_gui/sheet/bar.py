"""The bar above the sheet and the menus of a right click: find, look, filter and edit."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QCompleter, QFrame, QLineEdit, QMenu, QToolButton

from nsom_engine.data.status import Status
from nsom_gui.common.faults import guarded
from nsom_gui.common.plain_text import one_line
from nsom_gui.common.widgets import STRETCH, Choices, row, with_tip
from nsom_gui.common.words import LOOKS, role_choices
from nsom_gui.document.document import Document
from nsom_gui.sheet.commands import SheetCommands
from nsom_gui.sheet.selection import MOST_CELLS_EDITED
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


_MARGIN, _SPACING = 6, 2


class SheetBar(QFrame):
    found = Signal(int)
    not_found = Signal(str)
    left = Signal()
    """The user is done with finding."""

    def __init__(self) -> None:
        super().__init__()
        self.finder = with_tip(QLineEdit(), "Type any part of its name (Ctrl+F).")
        digit = self.fontMetrics().horizontalAdvance("0")
        self.finder.setMinimumWidth(9 * digit)
        self.finder.setMaximumWidth(20 * digit)
        self._names: list[str] = []
        self._offered = QStringListModel(self)
        completer = QCompleter(self._offered, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.activated.connect(self._find)
        self.finder.setCompleter(completer)
        self.finder.returnPressed.connect(lambda: self._find(self.finder.text()))
        self.finder.installEventFilter(self)
        self.looks = Choices(LOOKS)
        self._row = row(self.finder, self.looks, spacing=_MARGIN, margins=(_MARGIN, 3, _MARGIN, 3))
        self._dispensable: list[QToolButton] = []
        self._least_width = 0
        self._row.setStretch(0, 3)
        self.setLayout(self._row)

    def offer(self, commands: SheetCommands) -> None:
        commands.only_gaps.setIconText("With gaps")
        commands.previous_gap.setIconText("◂")
        commands.next_gap.setIconText("Next gap ▸")
        back = _button(commands.previous_gap)
        back.setAccessibleName("Previous gap")
        edits, sorts = QMenu(self, toolTipsVisible=True), QMenu(self)
        add_groups(edits, commands.cell_groups)
        add_groups(sorts, [commands.row_sorts, commands.series_sorts, [commands.unsort]])
        only, ahead = _button(commands.only_gaps), _button(commands.next_gap)
        sort, edit = _menu_button("Sort", sorts), _menu_button("Edit", edits)
        test = _button(commands.test)
        self._row.addLayout(row(only, back, ahead, sort, STRETCH, edit, test, spacing=_SPACING), 1)
        self._dispensable = [back, sort, test, ahead, only]
        fixed = self.finder.minimumWidth() + self.looks.sizeHint().width() + edit.sizeHint().width()
        self._least_width = fixed + 4 * _MARGIN + _SPACING
        self._fit()

    def minimumSizeHint(self) -> QSize:
        return QSize(self._least_width, super().minimumSizeHint().height())

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """In a narrow window some buttons give way. The menus have all of them."""
        room = self.width() - self._least_width
        for each in reversed(self._dispensable):
            room -= each.sizeHint().width() + _SPACING
            each.setVisible(room >= 0)

    def list_names(self, names: list[str], noun: str) -> None:
        self.finder.setPlaceholderText(f"Find a {noun}")
        self.finder.setAccessibleName(f"Find a {noun}")
        if (names := list(map(one_line, names))) != self._names:
            self._names = names
            self._offered.setStringList(names)

    def start_finding(self) -> None:
        self.finder.setFocus()
        self.finder.selectAll()

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        return False

    def _find(self, text: str) -> None:
        wanted = text.strip().casefold()
        places = [at for at, name in enumerate(self._names) if wanted in name.casefold()]
        if wanted and places:
            exact = (at for at in places if self._names[at] == text)
            self.found.emit(next(exact, places[0]))
            self.left.emit()
        elif wanted:
            self.not_found.emit(text)


def _button(action: QAction) -> QToolButton:
    made = QToolButton(autoRaise=True)
    made.setDefaultAction(action)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


def _menu_button(caption: str, menu: QMenu) -> QToolButton:
    made = QToolButton(autoRaise=True)
    made.setText(f"{caption} ▾")
    made.setAccessibleName(caption)
    made.setStyleSheet("QToolButton::menu-indicator { image: none; }")
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made
