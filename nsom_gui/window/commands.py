"""Everything that the user can ask for, as actions with their keys, menus and toolbar."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QToolBar, QToolButton, QWidget

from nsom_engine.support.wording import shortened
from nsom_gui.common.plain_text import as_caption, as_tooltip
from nsom_gui.common.theme import APPEARANCES, icon, theme
from nsom_gui.dialogs.help import show_about, show_help
from nsom_gui.document.document import EXPORTING
from nsom_gui.files.exporting import CLEAN_KINDS
from nsom_gui.files.opening import EXAMPLES
from nsom_gui.panels.registry import PANELS, suitable_panels
from nsom_gui.sheet.commands import SheetCommands

if TYPE_CHECKING:
    from nsom_gui.window.main_window import MainWindow


_KEYS = QKeySequence.StandardKey
_ABOUT_SAVING = "Save the sheet, your edits, the settings and the fills as one project file."


class Commands(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self.sheet = SheetCommands(window, window.document)
        self.fill = self._action(
            "&Fill gaps", window.document.fill, "Ctrl+Return", "Ctrl+Enter", "F5"
        )
        self.cancel = self._action("&Cancel", window.document.tasks.cancel, "Esc")
        self._make_ways_in()
        self._make_ways_out()
        self._make_views()
        self.help = self._action("&How it works", partial(show_help, window), "F1")
        self.about = self._action("&About NSOM", partial(show_about, window))
        self.about.setMenuRole(QAction.MenuRole.AboutRole)
        self.quit = self._action("&Quit", window.close, "Ctrl+Q")
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)

        # Queued, since the list changes in answer to a click on one of its own entries.
        queued = Qt.ConnectionType.QueuedConnection
        window.opener.recent_files_changed.connect(self._list_recent, queued)
        theme().changed.connect(self._draw_icons)
        for signal in (*window.document.state_signals, window.next_month.changed):
            signal.connect(self._enable)
        self._list_recent()
        self._draw_icons()
        self._enable()

    def look_for_abandoned_work(self) -> None:
        self.recover.setVisible(self._window.recovery.has_abandoned_work)

    def _make_ways_in(self) -> None:
        window, opener, make = self._window, self._window.opener, self._action
        self.open = make("&Open…", opener.choose_file, _KEYS.Open)
        self.open.setIconText("Open")
        self.open.setToolTip("Open a sheet or a project.")
        self.paste = make("Paste as a &new sheet", opener.paste)
        self.options = make("Reading o&ptions…", opener.edit_options)
        # macOS would take "options" for the application's preferences.
        self.options.setMenuRole(QAction.MenuRole.NoRole)
        self.recent = QMenu("Open &recent", window, toolTipsVisible=True)
        self.examples = QMenu("Open an e&xample", window)
        for name, (title, _) in EXAMPLES.items():
            self.examples.addAction(make(title, partial(opener.open_example, name)))
        self.recover = make("Recover &unsaved work…", window.recovery.offer)
        self.recover.setVisible(False)
        self.apply = make("", window.next_month.choose_file, "Ctrl+Shift+O")
        self.revisions = make("&Compare with the earlier file", window.next_month.show_list)

    def _make_ways_out(self) -> None:
        window, exporter, make = self._window, self._window.exporter, self._action
        self.save = make("&Save project", window.save_project, _KEYS.Save)
        self.save.setIconText("Save")
        self.save.setToolTip(_ABOUT_SAVING)
        self.save_as = make("Save project &as…", window.saver.save_as, "Ctrl+Shift+S")
        self.export = make("&Export a copy of my file…", exporter.export_copy, "Ctrl+E")
        self.export.setIconText("Export")
        self.clean = {
            suffix: make(f"Export a clean {kind}…", partial(exporter.export_clean, suffix))
            for suffix, kind in CLEAN_KINDS.items()
        }
        self.copy = make("Copy the completed &table", exporter.copy_to_clipboard, "Ctrl+Shift+C")
        self.draws = make("Export several &draws…", exporter.export_draws)
        self.report = window.reporter.action
        self.report.triggered.connect(window.finish_typing)

    def _make_views(self) -> None:
        window, make = self._window, self._action
        self.panels = {
            key: make(name, partial(window.show_panel, key)) for key, name in PANELS.items()
        }
        self.cell_panel = make(
            "&Cell panel", lambda: window.show_cell_panel(self.cell_panel.isChecked()), "Ctrl+I"
        )
        self.cell_panel.setCheckable(True)
        self.reset_layout = make("&Reset layout", window.reset_layout)
        group, chosen = QActionGroup(self), window.preferences.text("appearance", "system")
        self.appearances = {
            key: make(caption, partial(self._set_appearance, key))
            for key, caption in APPEARANCES.items()
        }
        for key, action in self.appearances.items():
            action.setCheckable(True)
            action.setChecked(key == chosen)
            group.addAction(action)

    def _action(
        self, caption: str, callback: Callable[[], object], *keys: str | QKeySequence.StandardKey
    ) -> QAction:
        action = QAction(caption, self)
        action.setShortcuts(_bindings(*keys))

        def act() -> None:
            self._window.finish_typing()
            # What was being typed may have put the fills out of date.
            if action.isEnabled():
                callback()

        action.triggered.connect(act)
        return action

    def _set_appearance(self, appearance: str) -> None:
        self._window.preferences.remember("appearance", appearance)
        theme().choose(appearance)

    def _draw_icons(self) -> None:
        for name in ("open", "fill", "export", "report", "save"):
            action = getattr(self, name)
            action.setIcon(icon(name))
            action.setIconVisibleInMenu(False)

    def _list_recent(self) -> None:
        opener, paths = self._window.opener, self._window.preferences.recent_files
        self.recent.clear()
        for path in paths:
            entry = self.recent.addAction(as_caption(shortened(path.name, 60)))
            entry.setToolTip(as_tooltip(str(path)))
            entry.triggered.connect(lambda _=False, path=path: opener.open(path))
        self.recent.addSeparator()
        forget = self.recent.addAction("&Clear this list", opener.clear_recent_files)
        forget.setEnabled(bool(paths))

    def _enable(self) -> None:
        document = self._document
        lists = self.recent.menuAction(), self.examples.menuAction()
        for way_in in (self.open, self.paste, self.apply, self.recover, *lists):
            # Opening another sheet would stop the export.
            way_in.setEnabled(document.tasks.activity != EXPORTING)
        # Once there is a sheet, the usual keys paste into it.
        usual = () if document.has_sheet else (_KEYS.Paste,)
        self.paste.setShortcuts(_bindings(*usual, "Ctrl+Shift+V"))
        self.apply.setText(f"Apply {'' if document.has_sheet else 'a project '}to a &new file…")
        self.revisions.setEnabled(self._window.next_month.listing is not None)
        for action in (self.save, self.save_as, self.cell_panel):
            action.setEnabled(document.has_sheet)
        self.options.setEnabled(document.has_sheet and not document.tasks.is_busy)
        self.fill.setEnabled(document.can_fill)
        self.cancel.setEnabled(document.tasks.is_busy)
        for way_out in (self.export, *self.clean.values(), self.copy):
            way_out.setEnabled(document.can_export)
        self.draws.setEnabled(document.can_export and document.current is not None)
        copy = "Save a copy of your file, in its own layout, with only the gaps changed."
        self.export.setToolTip(copy if document.can_export else "Fill the gaps first.")
        shown = suitable_panels(document)
        for key, panel in self.panels.items():
            panel.setVisible(key in shown)
            panel.setShortcut(f"Ctrl+{shown.index(key) + 1}" if key in shown else "")


def _bindings(*keys: str | QKeySequence.StandardKey) -> list[QKeySequence]:
    each_key = (
        [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        for key in keys
    )
    return [binding for each in each_key for binding in each]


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
