"""Everything that the user can ask for, in the menus, the toolbar and on the keyboard."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton

from nsom_gui.dialogs.about import show_about, show_help
from nsom_gui.document import EXPORTING, Document
from nsom_gui.exporting import CLEAN_KINDS, Exporter
from nsom_gui.icons import icon
from nsom_gui.opening import EXAMPLES, Opener
from nsom_gui.panel_list import PANELS, suitable_panels
from nsom_gui.plain_text import as_caption, as_tooltip, shortened
from nsom_gui.preferences import Preferences
from nsom_gui.theme import APPEARANCES, theme

_KEYS = QKeySequence.StandardKey


class Commands(QObject):
    def __init__(
        self,
        window: QMainWindow,
        document: Document,
        opener: Opener,
        exporter: Exporter,
        preferences: Preferences,
        show_panel: Callable[[str], None],
    ) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self._opener, self._preferences = opener, preferences
        make = self._action
        self.open = make("&Open…", opener.choose_file, _KEYS.Open)
        self.paste = make("&Paste as a new sheet", opener.paste, _KEYS.Paste)
        self.options = make("Reading o&ptions…", opener.edit_options)
        self.fill = make("&Fill gaps", document.fill, "Ctrl+Return", "Ctrl+Enter", "F5")
        self.cancel = make("&Cancel", document.tasks.cancel, "Esc")
        self.export = make("&Export a copy of my file…", exporter.export_copy, _KEYS.Save, "Ctrl+E")
        self.export.setIconText("Export")
        self.clean = {
            suffix: make(f"Export a clean {kind}…", partial(exporter.export_clean, suffix))
            for suffix, kind in CLEAN_KINDS.items()
        }
        self.copy = make("Copy the completed &table", exporter.copy_to_clipboard, "Ctrl+Shift+C")
        self.draws = make("Export several &draws…", exporter.export_draws)
        self.panels = {key: make(name, partial(show_panel, key)) for key, name in PANELS.items()}
        self.recent = QMenu("Open &recent", window, toolTipsVisible=True)
        self.examples = QMenu("Open an e&xample", window)
        for name, (title, _) in EXAMPLES.items():
            self.examples.addAction(make(title, partial(opener.open_example, name)))
        self._fill_menus()
        self.toolbar = self._toolbar()

        # Queued, since the list changes in answer to a click on one of its own entries.
        opener.recent_files_changed.connect(self._list_recent, Qt.ConnectionType.QueuedConnection)
        theme().changed.connect(self._draw_icons)
        for signal in document.state_signals:
            signal.connect(self._enable)
        self._list_recent()
        self._draw_icons()
        self._enable()

    def _action(
        self, caption: str, deed: Callable[[], object], *keys: str | QKeySequence.StandardKey
    ) -> QAction:
        action = QAction(caption, self)
        bindings = (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
            for key in keys
        )
        action.setShortcuts([binding for each in bindings for binding in each])
        action.triggered.connect(lambda: deed())
        return action

    def _fill_menus(self) -> None:
        window, make = self._window, self._action
        leave = make("&Quit", window.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)
        about = make("&About NSOM", partial(show_about, window))
        about.setMenuRole(QAction.MenuRole.AboutRole)
        # macOS would take "options" for the application's preferences.
        self.options.setMenuRole(QAction.MenuRole.NoRole)
        ways_in = [self.open, self.recent.menuAction(), self.examples.menuAction(), self.options]
        menus = {
            "&File": [ways_in, [self.export, *self.clean.values(), self.draws], [leave]],
            "&Edit": [[self.fill, self.cancel], [self.copy, self.paste]],
            "&View": [list(self.panels.values()), self._appearances()],
            "&Help": [[make("&How it works", partial(show_help, window), "F1"), about]],
        }
        for title, groups in menus.items():
            menu = window.menuBar().addMenu(title)
            for group in groups:
                menu.addSeparator()
                menu.addActions(group)

    def _appearances(self) -> list[QAction]:
        group, chosen = QActionGroup(self), self._preferences.text("appearance", "system")
        self.appearances = {
            key: self._action(caption, partial(self._set_appearance, key))
            for key, caption in APPEARANCES.items()
        }
        for key, action in self.appearances.items():
            action.setCheckable(True)
            action.setChecked(key == chosen)
            group.addAction(action)
        return group.actions()

    def _set_appearance(self, appearance: str) -> None:
        self._preferences.remember("appearance", appearance)
        theme().choose(appearance)

    def _toolbar(self) -> QToolBar:
        toolbar = QToolBar("Main", movable=False, iconSize=QSize(18, 18))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        self.open.setIconText("Open")
        toolbar.addActions([self.open, self.fill, self.export])
        other_ways = QMenu(toolbar)
        other_ways.addActions([self.export, *self.clean.values(), self.draws, self.copy])
        export_button = toolbar.widgetForAction(self.export)
        assert isinstance(export_button, QToolButton)
        export_button.setMenu(other_ways)
        export_button.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        toolbar.addSeparator()
        return toolbar

    def _draw_icons(self) -> None:
        for name, action in (("open", self.open), ("fill", self.fill), ("export", self.export)):
            action.setIcon(icon(name))
            action.setIconVisibleInMenu(False)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent_files:
            entry = self.recent.addAction(as_caption(shortened(path.name, 60)))
            entry.setToolTip(as_tooltip(str(path)))
            entry.triggered.connect(lambda _=False, path=path: self._opener.open(path))
        self.recent.addSeparator()
        forget = self.recent.addAction("&Clear this list", self._opener.clear_recent_files)
        forget.setEnabled(bool(self._preferences.recent_files))

    def _enable(self) -> None:
        document = self._document
        # Opening another sheet would stop the export.
        can_open = document.tasks.activity != EXPORTING
        for way_in in (self.open, self.paste, self.recent.menuAction(), self.examples.menuAction()):
            way_in.setEnabled(can_open)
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
