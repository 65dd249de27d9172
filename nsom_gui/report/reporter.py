"""The command that saves a report. Light to import: the rest loads when it is first used."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from nsom_engine import report
from nsom_engine.reading.file_names import stem_of
from nsom_engine.support.progress import Progress
from nsom_gui.common.loading import load_libraries
from nsom_gui.common.messages import choose_place
from nsom_gui.common.preferences import Preferences
from nsom_gui.document.document import EXPORTING, Document

_KINDS = {".pdf": "PDF document", ".html": "Web page, in one file"}
_ABOUT = "Save what was missing, what was done and how well it tested, as a PDF or a web page."
_MODULES = ("nsom_engine.imputation.pipeline", "nsom_engine.report.writer")
_FAILED = "The report could not be saved"

T = TypeVar("T")
_SECONDS_BETWEEN_CHECKS = 0.02


class MainThreadInvoker(QObject):
    """Lets a worker have short pieces of its work done on the window's thread."""

    _sent = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._sent.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def call(self, step: Callable[[], T], progress: Progress) -> T:
        """For the worker to call. A cancel ends the wait, so the window may wait for the worker."""
        future: Future[T] = Future()
        self._sent.emit(step, future)
        try:
            while not wait([future], _SECONDS_BETWEEN_CHECKS).done:
                progress.check()
        finally:
            future.cancel()
        return future.result()

    def post(self, step: Callable[[], object]) -> None:
        """For tidying up: it is done later, even after a cancel."""
        self._sent.emit(step, Future())

    def _run(self, step: Callable[[], Any], future: Future[Any]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(step())
            except Exception as error:
                future.set_exception(error)


class Reporter(QObject):
    written = Signal(object)
    """The report's `Path`."""

    def __init__(self, window: QWidget, document: Document, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._document, self._preferences = window, document, preferences
        self._invoker = MainThreadInvoker(self)
        self.action = QAction("Save a repor&t…", self)
        self.action.setIconText("Report")
        self.action.setShortcut(QKeySequence("Ctrl+R"))
        self.action.triggered.connect(self._choose_place)
        for signal in document.state_signals:
            signal.connect(self._enable)
        self._enable()

    def save(self, path: Path) -> None:
        """A PDF, unless the name ends in .html."""
        from nsom_gui.report.pdf import render_pdf  # it uses Qt, so no worker may import it

        document = self._document
        if not self._can_report:
            return
        self._preferences.remember("report", path.suffix.lower())
        project = document.project
        render = None if path.suffix.lower() == ".html" else partial(render_pdf, self._invoker)

        def work(progress: Progress) -> Path:
            load_libraries(progress, *_MODULES)
            report.write_report(project, path, progress, render)
            return path

        document.tasks.start(
            EXPORTING, work, self.written.emit, partial(document.failed.emit, _FAILED)
        )

    @property
    def _can_report(self) -> bool:
        return self._document.can_export and self._document.current is not None

    def _enable(self) -> None:
        self.action.setEnabled(self._can_report)
        self.action.setToolTip(_ABOUT if self._can_report else "Fill the gaps first.")

    def _choose_place(self) -> None:
        sheet, last = self._document.sheet, self._preferences.text("report")
        folder = sheet.path.parent if sheet.path else self._preferences.folder
        stem = stem_of(sheet.name)
        path = folder / f"{stem}.report{last if last in _KINDS else '.pdf'}"
        choose_place(self._window, "Save a report", path, _KINDS, self.save)
