"""The window: the start screen until a sheet is open, and the workspace from then on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget

from nsom_gui.commands import Commands
from nsom_gui.dialogs.messages import ask, tell
from nsom_gui.document import EXPORTING, Document
from nsom_gui.exporting import Exporter
from nsom_gui.faults import Faults
from nsom_gui.opening import Opener, origin_in
from nsom_gui.plain_text import as_window_title
from nsom_gui.preferences import Preferences
from nsom_gui.reading_line import ReadingLine
from nsom_gui.start_screen import StartScreen
from nsom_gui.tasks import TaskRunner
from nsom_gui.theme import theme
from nsom_gui.warming import WarmUp

if TYPE_CHECKING:
    from nsom_gui.workspace import Workspace

_USUAL_SIZE = QSize(1440, 900)


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences, faults: Faults) -> None:
        super().__init__()
        self.preferences, self.faults = preferences, faults
        theme().choose(preferences.text("appearance", "system"))
        self.document = document = Document(self)
        document.first_sheet_coming.connect(self._make_workspace)
        document.sheet_changed.connect(self._on_sheet)
        self.opener = Opener(self, document, preferences)
        self.exporter = Exporter(self, document, preferences)
        self.commands = Commands(
            self, document, self.opener, self.exporter, preferences, self._show_panel
        )
        self.reading_line = ReadingLine(document, self.opener.edit_options)
        self.start_screen = StartScreen(self.opener, preferences, document.tasks)
        self.workspace: Workspace | None = None
        self._warm_up = WarmUp(self, faults)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_screen)
        self.setCentralWidget(self._pages)
        self.commands.toolbar.addWidget(self.reading_line)
        self.addToolBar(self.commands.toolbar)
        self.commands.toolbar.hide()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setWindowTitle("NSOM")
        self.setAcceptDrops(True)
        if not self.restoreGeometry(preferences.state("geometry")):
            self._fit_screen()
        document.failed.connect(faults.report)
        # Queued, since a fault may come in the middle of painting.
        faults.explained.connect(self._tell, Qt.ConnectionType.QueuedConnection)

    def prepare_engine(self) -> None:
        self._warm_up.start(self.document.settings.method)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.commands.open.isEnabled() and origin_in(event.mimeData()) is not None:
            # Never a move, after which the other program would delete the user's cells or file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.start_screen.show_dropping(True)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.start_screen.show_dropping(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.start_screen.show_dropping(False)
        if (origin := origin_in(event.mimeData())) is not None:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.opener.take(origin)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.document.tasks.activity == EXPORTING:
            event.ignore()
            detail = "If you quit now, the file will not be saved."
            ask(self, "The export has not finished.", detail, {"Quit anyway": self._quit_anyway})
            return
        self.preferences.remember("geometry", self.saveGeometry())
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        # Hidden first, since a library's single long call cannot be interrupted.
        self.hide()
        self._warm_up.stop()
        runners = self.findChildren(TaskRunner)
        for runner in runners:
            runner.cancel()
        for runner in runners:
            runner.wait()

    def _quit_anyway(self) -> None:
        self.document.tasks.cancel()
        self.close()

    def _fit_screen(self) -> None:
        room = self.screen().availableSize()
        self.resize(_USUAL_SIZE.boundedTo(room * 0.9))
        if room.width() < _USUAL_SIZE.width():
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _make_workspace(self) -> None:
        from nsom_gui.workspace import Workspace

        self.workspace = Workspace(self.document, self.exporter)
        self.statusBar().addWidget(self.workspace.outcome, 1)
        self.statusBar().setSizeGripEnabled(False)
        self.commands.toolbar.show()
        self._pages.addWidget(self.workspace)
        self._pages.removeWidget(self.start_screen)

    def _on_sheet(self) -> None:
        self.setWindowTitle(as_window_title(f"{self.document.opened.origin.name} – NSOM"))
        if self.workspace is not None:
            self.workspace.sheet.view.setFocus()

    def _show_panel(self, key: str) -> None:
        if self.workspace is not None:
            self.workspace.show_panel(key)

    def _tell(self, heading: str, text: str) -> None:
        tell(self, f"{heading}.", text)
