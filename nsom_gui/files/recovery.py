"""Loses no unsaved work: keeps a copy in case of a crash, and asks before the window closes."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QSessionManager
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from nsom_engine.projects.project import Project
from nsom_gui.common.faults import Faults
from nsom_gui.common.messages import Callback, ask, ask_to_recover
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.document.document import EXPORTING, Document
from nsom_gui.document.origin import Opened
from nsom_gui.files.opening import Opener
from nsom_gui.files.project_saver import ProjectSaver
from nsom_gui.files.recovery_store import Label, RecoveryCopy

_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2, 300
# A huge sheet is copied less often, so that copying never takes over a twentieth of the time.
_PAUSE_PER_SECOND_OF_WRITING = 20


class Recovery(QObject):
    unavailable = Signal()
    """Sent once, if no copy can be written."""

    def __init__(
        self,
        window: QWidget,
        document: Document,
        saver: ProjectSaver,
        opener: Opener,
        faults: Faults,
        store: Path,
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._saver = window, document, saver
        self._opener, self._store = opener, store
        self.tasks = TaskRunner(self)
        self._copy: RecoveryCopy | None = None
        self._offered: RecoveryCopy | None = None
        self._kept: Project | None = None
        self._is_after_fault = self._has_failed = self._has_ended = False
        self._started = 0.0
        # The quicker of two counts: the first write also loads libraries, and any may be held up.
        self._seconds_to_write = (0.0, 0.0)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.keep_now)
        saver.changed.connect(self._follow)
        document.sheet_changed.connect(self._on_sheet)
        document.tasks.busy_changed.connect(self._release_later)
        faults.unexpected.connect(self._on_fault)

    @property
    def has_abandoned_work(self) -> bool:
        if copy := RecoveryCopy.abandoned(self._store):
            copy.release()
        return copy is not None

    def offer(self, otherwise: Callback = lambda: None) -> None:
        """`otherwise` follows unless work is recovered."""
        if (copy := RecoveryCopy.abandoned(self._store)) is None:
            otherwise()
            return

        def discard() -> None:
            copy.remove()
            self.offer(otherwise)

        def leave() -> None:
            copy.release()
            otherwise()

        def recover() -> None:
            # Not held through the next question, which the user may cancel.
            copy.release()
            self._saver.protect(partial(self._recover, copy))

        question = f"Recover your unsaved work on {copy.label.name}?"
        when = time.strftime("%Y-%m-%d at %H:%M", time.localtime(copy.written_at))
        detail = f"NSOM did not close properly. It kept a copy on {when}."
        ask_to_recover(self._window, question, detail, recover, discard, leave)

    def keep_now(self) -> None:
        self._timer.stop()
        if self.tasks.is_busy or not self._is_behind:
            return
        work, saver = self._document.project, self._saver
        label = Label(saver.name, str(work.sheet.path or ""), str(saver.path or ""))
        try:
            self._copy = self._copy or RecoveryCopy.new(self._store)
        except OSError as error:
            self._on_failed(error)
            return
        self._started = time.monotonic()
        write = partial(self._copy.write, work, label)
        self.tasks.start("Keeping a copy", write, lambda _: self._on_kept(work), self._on_failed)

    def end(self) -> None:
        """The work was saved or given up, and the window is closing."""
        self._has_ended = True
        self._timer.stop()
        self.tasks.cancel()
        self.tasks.wait()
        self._remove()
        self._release()

    @property
    def _is_needed(self) -> bool:
        if self._has_ended or not self._document.has_sheet:
            return False
        return self._saver.is_unsaved or (self._is_after_fault and not self._saver.is_saved)

    @property
    def _is_behind(self) -> bool:
        return self._is_needed and not self._document.project.is_like(self._kept)

    def _follow(self) -> None:
        if self.tasks.is_busy:
            return
        if not self._is_needed:
            # Later, since one change may pass through a state that needs no copy.
            QTimer.singleShot(0, self, self._remove_if_needless)
        elif self._is_behind and not self._timer.isActive():
            # The timer is not restarted, or steady typing would put the copy off for ever.
            pause = _PAUSE_PER_SECOND_OF_WRITING * min(self._seconds_to_write)
            pause = min(max(pause, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
            self._timer.start(round(1000 * pause))

    def _remove_if_needless(self) -> None:
        if not (self._is_needed or self.tasks.is_busy):
            self._timer.stop()
            self._remove()

    def _remove(self) -> None:
        if self._copy is not None:
            self._copy.remove()
        self._copy = self._kept = None

    def _on_sheet(self) -> None:
        self._is_after_fault = False
        self._seconds_to_write = (0.0, 0.0)

    def _on_fault(self) -> None:
        self._is_after_fault = True
        self.keep_now()

    def _on_kept(self, work: Project) -> None:
        self._kept = work
        self._seconds_to_write = self._seconds_to_write[1], time.monotonic() - self._started
        self._follow()

    def _on_failed(self, _: Exception) -> None:
        """It is tried again at the next change."""
        self._remove_if_needless()
        if not self._has_failed:
            self._has_failed = True
            self.unavailable.emit()

    def _recover(self, copy: RecoveryCopy) -> None:
        self._release()
        if copy.claim():
            self._offered = copy
            on_error = partial(self._document.failed.emit, "The work could not be recovered")
            self._opener.bring(copy.read, partial(self._show, copy), on_error)

    def _show(self, copy: RecoveryCopy, reopened: Opened) -> None:
        self.tasks.cancel()
        self.tasks.wait()
        self._remove()
        # It was released if the user had to be asked again, after it was read.
        is_held = self._offered is copy or copy.claim()
        self._copy, self._offered = copy if is_held else None, None
        self._document.restore(reopened)
        project = copy.label.project
        self._saver.note_recovered(Path(project) if project else None, copy.written_at)
        self._kept = self._document.project if is_held else None

    def _release_later(self) -> None:
        """A copy whose reading failed or was cancelled can be offered again."""
        if self._offered is not None:
            QTimer.singleShot(0, self, self._release_if_idle)

    def _release_if_idle(self) -> None:
        if not self._document.tasks.is_busy:
            self._release()

    def _release(self) -> None:
        if self._offered is not None:
            self._offered.release()
        self._offered = None


class CloseGuard(QObject):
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
