"""What the user can ask of the sheet, for the menus and the keyboard. Light to import."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QWidget

from nsom_engine.report.wording import column_nouns
from nsom_gui.common.plain_text import as_tooltip
from nsom_gui.common.theme import icon, theme
from nsom_gui.common.words import LOOKS
from nsom_gui.document.document import EXPORTING, READING, Document

if TYPE_CHECKING:
    from nsom_gui.sheet.pane import SheetPane


class SheetCommands(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._document = document
        self._pane: SheetPane | None = None
        self._on_sheet: list[QAction] = []
        self.undo = self._action("&Undo", "", lambda _: document.history.undo(), "Ctrl+Z")
        self.redo = self._action("&Redo", "", lambda _: document.history.redo(), "Ctrl+Y")
        self.redo.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])
        self._make_edits()
        self._make_views()
        self.cell_groups = [
            [self.copy, self.paste],
            [self.type_over, self.reject, self.restore],
            [self.distrust, self.trust],
            [self.test],
        ]
        self.edit_groups = [[self.undo, self.redo], *self.cell_groups]
        self.view_groups = [
            list(self.looks.values()),
            [self.find_series, self.next_gap, self.previous_gap, self.only_gaps],
            [*self.row_sorts, *self.series_sorts, self.unsort],
        ]
        self.toolbar_actions = [self.undo, self.redo]
        for signal in (*document.state_signals, document.work_changed):
            signal.connect(self._enable)
        theme().changed.connect(self._draw_icons)
        self._draw_icons()
        self._enable()

    def attach(self, pane: SheetPane) -> None:
        self._pane = pane
        # Elsewhere in the window these keys have their own meaning.
        for action in (self.copy, self.reject):
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            pane.addAction(action)
        pane.offer(self)

    def _make_edits(self) -> None:
        make = self._action
        self.copy = make("Cop&y", "", lambda pane: pane.edits.copy(), "Ctrl+C")
        self.paste = make("&Paste into the gaps", "", lambda pane: pane.edits.paste(), "Ctrl+V")
        self.type_over = make(
            "Type my own &value",
            "Or just start typing. Ctrl+Enter puts the value into all the selected gaps.",
            lambda pane: pane.type_over(),
            "F2",
        )
        self.reject = make(
            "Re&ject fill", "The cell stays blank.", lambda pane: pane.edits.reject(), "Del"
        )
        self.restore = make(
            "Rest&ore fill",
            "Takes back a value set by hand, or a rejection.",
            lambda pane: pane.edits.restore(),
            "Ctrl+Backspace",
        )
        self.distrust = make(
            "Treat as &missing",
            "The reported value is left out of the learning, and filled.",
            lambda pane: pane.edits.distrust(),
            "Ctrl+Del",
        )
        self.trust = make("Use as r&eported", "", lambda pane: pane.edits.trust())
        self.test = make(
            "Test &it myself",
            "Hides the selected reported cells, fills them, and compares with the truth. "
            "Nothing is changed.",
            lambda pane: pane.edits.test(),
            "Ctrl+T",
        )

    def _make_views(self) -> None:
        make, group = self._action, QActionGroup(self)
        self.looks = {
            key: make(caption, tip, partial(_show_look, key))
            for key, (caption, tip) in LOOKS.items()
        }
        for action in self.looks.values():
            group.addAction(action).setCheckable(True)
        self.find_series = make("", "", lambda pane: pane.bar.start_finding(), "Ctrl+F")
        self.next_gap = make("&Next gap", "", lambda pane: pane.go_to_gap(1), "F3")
        self.previous_gap = make("&Previous gap", "", lambda pane: pane.go_to_gap(-1), "Shift+F3")
        self.only_gaps = make("", "", lambda pane: pane.toggle_only_gaps(), "Ctrl+G")
        self.only_gaps.setCheckable(True)
        self.row_sorts = [
            make("Sort by this column, smallest first", "", lambda pane: pane.sort_rows(False)),
            make("Sort by this column, largest first", "", lambda pane: pane.sort_rows(True)),
        ]
        self.series_sorts = [
            make("", "", lambda pane: pane.arrange(columns_by="name")),
            make("", "", lambda pane: pane.arrange(columns_by="gaps")),
        ]
        self.unsort = make("Back to the file’s order", "", lambda pane: pane.unsort())

    def _action(
        self, caption: str, tip: str, callback: Callable[[SheetPane], object], key: str = ""
    ) -> QAction:
        action = QAction(caption, self)
        action.setShortcut(key)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        if words := tip or caption.replace("&", ""):
            action.setToolTip(as_tooltip(words + f" ({keys})" * bool(keys)))
        action.triggered.connect(lambda: self._pane and callback(self._pane))
        self._on_sheet.append(action)
        return action

    def _draw_icons(self) -> None:
        for name, action in (("undo", self.undo), ("redo", self.redo)):
            action.setIcon(icon(name))
            action.setIconText(name.title())
            action.setIconVisibleInMenu(False)

    def _enable(self) -> None:
        document, history = self._document, self._document.history
        for action in self._on_sheet:
            action.setEnabled(document.has_sheet)
        self.test.setEnabled(document.has_sheet and not document.tasks.is_busy)
        # Going back to another reading would stop either.
        is_free = document.tasks.activity not in (READING, EXPORTING)
        for action, verb, step in (
            (self.undo, "Undo", history.undoText()),
            (self.redo, "Redo", history.redoText()),
        ):
            action.setText(f"&{verb} {step}".strip())
            action.setToolTip(f"{verb} {step}".strip())
            action.setEnabled(is_free and bool(step))
        one, many = column_nouns(document.survey) if document.has_sheet else ("series", "series")
        self.find_series.setText(f"F&ind a {one}")
        self.only_gaps.setText(f"Only {many} with &gaps")
        for action, words in zip(self.series_sorts, ("by name", "by gaps"), strict=True):
            action.setText(f"Sort {many} {words}")


def _show_look(key: str, pane: SheetPane) -> None:
    pane.show_look(key)
