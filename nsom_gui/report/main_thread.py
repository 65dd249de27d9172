"""Lets a worker have short pieces of its work done on the window's thread, as drawing must be."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from nsom_engine.support.progress import Progress

Outcome = TypeVar("Outcome")

_SECONDS_BETWEEN_CHECKS = 0.02


class Errands(QObject):
    _sent = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._sent.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def run(self, errand: Callable[[], Outcome], progress: Progress) -> Outcome:
        """For the worker to call. A cancel ends the wait, so the window may wait for the worker."""
        outcome: Future[Outcome] = Future()
        self._sent.emit(errand, outcome)
        try:
            while not wait([outcome], _SECONDS_BETWEEN_CHECKS).done:
                progress.check()
        finally:
            outcome.cancel()
        return outcome.result()

    def leave(self, errand: Callable[[], object]) -> None:
        """For tidying up: it is done later, even after a cancel."""
        self._sent.emit(errand, Future())

    def _run(self, errand: Callable[[], Any], outcome: Future[Any]) -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(errand())
            except Exception as error:
                outcome.set_exception(error)
