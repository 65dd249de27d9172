"""The window: the start screen until a sheet is open, and the workspace from then on."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QDialog,
    QLineEdit,
    QMainWindow,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from nsom_gui.common.faults import Faults, guarded
from nsom_gui.common.messages import tell
from nsom_gui.common.plain_text import as_window_title
from nsom_gui.common.preferences import Preferences
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import Dropdown, ElidedLabel, button, label, row, with_tip
from nsom_gui.document.document import Document
from nsom_gui.files.exporting import Exporter, ExportMessage
from nsom_gui.files.next_month import NextMonth
from nsom_gui.files.opening import Opener, origin_in
from nsom_gui.files.project_saver import ProjectSaver
from nsom_gui.files.recovery import CloseGuard, Recovery
from nsom_gui.report.reporter import Reporter
from nsom_gui.window.commands import Commands, fill_menu_bar, toolbar_of
from nsom_gui.window.start_screen import StartScreen
from nsom_gui.window.warming import WarmUp

if TYPE_CHECKING:
    from nsom_gui.window.workspace import Workspace


class ReadingLine(QWidget):
    def __init__(self, document: Document, opener: Opener) -> None:
        super().__init__()
        self._document, self._opener = document, opener
        self.sheets = Dropdown("Sheet", tip="The workbook’s sheet")
        self.sheets.setMinimumContentsLength(14)
        self.sheets.chosen.connect(self._read_sheet)
        self.summary = ElidedLabel(look="muted")
        self.options_button = button("Reading options…", opener.edit_options, "link")
        self.setLayout(row(self.sheets, self.summary, self.options_button, margins=(6, 0, 0, 0)))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        document.sheet_changed.connect(self._refresh)
        document.tasks.busy_changed.connect(self._refresh)

    def _read_sheet(self, name: str) -> None:
        self._opener.read_sheet(name)
        self._refresh()  # the list goes back if the user is asked about their work first

    def _refresh(self) -> None:
        if not self._document.has_sheet:
            return
        sheet, is_idle = self._document.sheet, not self._document.tasks.is_busy
        self.summary.say(sheet.summary)
        self.sheets.setVisible(len(sheet.sheet_names) > 1)
        if is_idle:
            self.sheets.offer({name: name for name in sheet.sheet_names})
            self.sheets.show_value(sheet.options.sheet)
        self.sheets.setEnabled(is_idle)
        self.options_button.setEnabled(is_idle)


_BUILDING_STEPS = 3
_USUAL_SIZE = QSize(1440, 900)
_NO_RECOVERY = "No copy can be kept in case of a crash, so save your project often."


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences, faults: Faults, state_folder: Path) -> None:
        super().__init__()
        self.preferences, self.faults = preferences, faults
        theme().choose(preferences.text("appearance", "system"))
        self.document = document = Document(self)
        document.first_sheet_coming.connect(self._show_workspace)
        document.sheet_changed.connect(self._on_sheet)
        self.saver = saver = ProjectSaver(self, document, preferences)
        self.opener = opener = Opener(self, document, saver, preferences)
        self.exporter = Exporter(self, document, preferences)
        self.reporter = Reporter(self, document, preferences)
        self.next_month = NextMonth(self, document, saver, opener)
        self.recovery = Recovery(self, document, saver, opener, faults, state_folder / "recovery")
        self.closing = CloseGuard(self, document, saver, self.recovery)
        self.commands = Commands(self)
        self.reading_line = ReadingLine(document, opener)
        self.start_screen = StartScreen(opener, self.next_month, preferences, document.tasks)
        self.workspace: Workspace | None = None
        self._building = self._workspace_in_steps()
        self._warm_up = WarmUp(self, faults, *[partial(next, self._building)] * _BUILDING_STEPS)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_screen)
        self.setCentralWidget(self._pages)
        fill_menu_bar(self.menuBar(), self.commands)
        self.toolbar = toolbar_of(self.commands)
        self.toolbar.addWidget(self.reading_line)
        self.addToolBar(self.toolbar)
        self.toolbar.hide()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setWindowTitle("NSOM")
        self.setAcceptDrops(True)
        if not self.restoreGeometry(preferences.state("geometry")):
            self._fit_screen()
        saver.changed.connect(self._show_title)
        saver.saved_as.connect(self._acknowledge)
        self.reporter.written.connect(self._acknowledge)
        self.exporter.exported.connect(saver.note_exported)
        self.recovery.unavailable.connect(self._warn_of_no_recovery)
        document.failed.connect(faults.report)
        # Queued, since a fault may come in the middle of painting.
        faults.explained.connect(self._tell, Qt.ConnectionType.QueuedConnection)

    def prepare_engine(self) -> None:
        self._warm_up.start(self.document.settings.method)

    def begin(self, file: Path | None) -> None:
        """Work that a crash left behind is offered first."""
        self.recovery.offer(partial(self.opener.open, file) if file else lambda: None)

    def save_project(self) -> None:
        self.finish_typing()
        self.saver.save()

    def show_panel(self, key: str) -> None:
        if self.workspace is not None:
            self.workspace.show_panel(key)

    def show_cell_panel(self, is_shown: bool) -> None:
        if self.workspace is not None:
            self.workspace.show_cell_panel(is_shown)

    def reset_layout(self) -> None:
        self.preferences.remember("layout", "")
        self.setWindowState(Qt.WindowState.WindowNoState)
        self._fit_screen()
        if self.workspace is not None:
            self.workspace.reset_layout()

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.commands.open.isEnabled() and origin_in(event.mimeData()) is not None:
            # Never a move, after which the other program would delete the user's cells or file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.start_screen.show_dropping(True)

    @guarded
    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.start_screen.show_dropping(False)

    @guarded
    def dropEvent(self, event: QDropEvent) -> None:
        self.start_screen.show_dropping(False)
        if (origin := origin_in(event.mimeData())) is not None:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.opener.take(origin)

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        # Ignored first, so that a fault in asking never closes the window.
        event.ignore()
        self.finish_typing()
        if not self.closing.may_close():
            return
        event.accept()
        self.preferences.remember("geometry", self.saveGeometry())
        if self.workspace is not None:
            self.preferences.remember("layout", self.workspace.layout_state())
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        # Hidden first, since a library's single long call cannot be interrupted.
        self.hide()
        self._warm_up.stop()
        self.recovery.end()
        runners = self.findChildren(TaskRunner)
        for runner in runners:
            runner.cancel()
        for runner in runners:
            runner.wait()

    def finish_typing(self) -> None:
        """A field, or a cell being typed over, hands in its value when it loses the focus."""
        is_typing = isinstance(self.focusWidget(), QLineEdit | QAbstractSpinBox)
        if is_typing and self.workspace is not None:
            self.workspace.sheet.view.setFocus()

    def _fit_screen(self) -> None:
        room = self.screen().availableSize()
        self.resize(_USUAL_SIZE.boundedTo(room * 0.9))
        if room.width() < _USUAL_SIZE.width():
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _workspace_in_steps(self) -> Iterator[Workspace | None]:
        """Made ahead of the first sheet if there is time, with a turn for the window after each."""
        from nsom_gui.window.workspace import Panels, Workspace

        panels = Panels(self.document)
        yield None
        workspace = Workspace(self.document, self.exporter, panels)
        yield None
        self._pages.addWidget(workspace)
        workspace.ensurePolished()
        yield from repeat(workspace)

    def _show_workspace(self) -> None:
        self.workspace = next(filter(None, self._building))
        self.statusBar().addWidget(self.workspace.outcome, 1)
        self.statusBar().setSizeGripEnabled(False)
        self.commands.sheet.attach(self.workspace.sheet)
        self.workspace.cell_panel_shown.connect(self.commands.cell_panel.setChecked)
        self.workspace.restore_layout(self.preferences.text("layout"))
        self.commands.cell_panel.setChecked(not self.workspace.cell.isHidden())
        self.toolbar.show()
        self._pages.removeWidget(self.start_screen)

    def _on_sheet(self) -> None:
        if self.workspace is not None:
            self.workspace.sheet.view.setFocus()

    def _show_title(self) -> None:
        if not self.document.has_sheet:
            return
        saver = self.saver
        source = f" ({self.document.opened.origin.name})" * (saver.path is not None)
        rest = source + " – Saving…" * saver.tasks.is_busy
        # Qt puts the platform's mark of unsaved changes in the place of [*].
        title = as_window_title(saver.name) + "[*] " + as_window_title(f"{rest} – NSOM")
        self.setWindowTitle(title)
        self.setWindowModified(saver.is_unsaved)

    def _warn_of_no_recovery(self) -> None:
        self.document.cautioned.emit(_NO_RECOVERY)
        reminder = with_tip(label("No crash recovery", "problem"), _NO_RECOVERY)
        reminder.setContentsMargins(6, 0, 10, 0)
        self.statusBar().addPermanentWidget(reminder)

    def _acknowledge(self, path: Path) -> None:
        if self.workspace is not None:
            self.workspace.notices.show_receipt(ExportMessage(f"Saved {path.name}.", path.parent))

    def _tell(self, heading: str, text: str) -> None:
        tell(self, f"{heading}.", text)
