"""Lets the window close, or the user log out, only once nothing would be lost."""

from PySide6.QtCore import QEventLoop, QObject, Qt
from PySide6.QtGui import QGuiApplication, QSessionManager
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from nsom_gui.dialogs.messages import ask
from nsom_gui.files.project_saver import ProjectSaver
from nsom_gui.files.recovery import Recovery
from nsom_gui.model.document import EXPORTING, Document


class Closing(QObject):
    def __init__(
        self, window: QWidget, document: Document, saver: ProjectSaver, recovery: Recovery
    ) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self._saver, self._recovery = saver, recovery
        self._is_agreed = False
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.commitDataRequest.connect(self.log_out, Qt.ConnectionType.DirectConnection)

    def may_close(self) -> bool:
        """If not, the user is asked, and the window is closed again once they agree."""
        if self._document.tasks.activity == EXPORTING:
            detail = "If you quit now, the file will not be saved."
            answers = {"Quit anyway": self._quit_anyway}
            ask(self._window, "The export has not finished.", detail, answers)
            return False
        if self._saver.tasks.is_busy or (self._saver.is_unsaved and not self._is_agreed):
            self._saver.protect(self.close_unasked)
            return False
        return True

    def close_unasked(self) -> None:
        self._is_agreed = True
        self._window.close()
        self._is_agreed = False

    def log_out(self, manager: QSessionManager) -> None:
        """The session waits only until this returns, so the answer is awaited here."""
        saver = self._saver
        if not (saver.is_unsaved or saver.tasks.is_busy):
            return
        self._await_writing()
        self._recovery.keep_now()
        self._await_writing()
        if not saver.is_unsaved or not manager.allowsInteraction():
            return
        agreed: list[bool] = []
        earlier = self._open_dialogs()
        saver.protect(lambda: agreed.append(True))
        while not agreed and (saver.tasks.is_busy or self._open_dialogs() - earlier):
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        if agreed:
            manager.release()
            self.close_unasked()
        else:
            manager.cancel()

    def _await_writing(self) -> None:
        flags = QEventLoop.ProcessEventsFlag
        while self._saver.tasks.is_busy or self._recovery.tasks.is_busy:
            QApplication.processEvents(flags.WaitForMoreEvents | flags.ExcludeUserInputEvents)

    def _open_dialogs(self) -> set[QDialog]:
        return {each for each in self._window.findChildren(QDialog) if each.isVisible()}

    def _quit_anyway(self) -> None:
        self._document.tasks.cancel()
        self._window.close()
