"""Runs long work on a thread, and keeps its outcome and the garbage collector on the window's.

Left alone, it runs on whichever thread happens to allocate, and Qt can crash when a worker
destroys a plot's discarded items.
"""

import gc
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from nsom_engine.support.progress import Progress, Update

Outcome = TypeVar("Outcome")

# macOS gives a Qt thread 512 KB, which is too little for OpenBLAS.
_STACK_BYTES = 8 * 1024 * 1024


class _Task(QThread):
    advanced = Signal(object, object)
    ended = Signal(object)

    def __init__(
        self,
        work: Callable[[Progress], Any],
        on_done: Callable[[Any], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        super().__init__()
        self.setStackSize(_STACK_BYTES)
        self.work, self.on_done, self.on_error = work, on_done, on_error
        self.progress = Progress(self._send)
        self.outcome: Any = None
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            self.outcome = self.work(self.progress)
        except Exception as error:
            self.error = error
        except BaseException as error:  # such as a Rust library's panic
            self.error = RuntimeError(repr(error)).with_traceback(error.__traceback__)
        self.ended.emit(self)

    def _send(self, update: Update) -> None:
        self.advanced.emit(self, update)


class TaskRunner(QObject):
    """One task at a time. A new one cancels the last, whose outcome then never arrives."""

    busy_changed = Signal()
    advanced = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.activity = ""
        """What the running task is doing, such as "Reading"; empty when there is none."""
        self._current: _Task | None = None
        self._alive: set[_Task] = set()

    @property
    def is_busy(self) -> bool:
        return self._current is not None

    @property
    def has_threads(self) -> bool:
        """True also while a cancelled task winds down."""
        return bool(self._alive)

    def start(
        self,
        activity: str,
        work: Callable[[Progress], Outcome],
        on_done: Callable[[Outcome], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        """`work` runs on a new thread and must not touch a widget. The other two run on this."""
        if self._current is not None:
            self._current.progress.cancel()
        task = _Task(work, on_done, on_error)
        # Bound methods of a QObject, so that Qt queues the calls to this thread.
        task.advanced.connect(self._on_advanced)
        task.ended.connect(self._on_ended)
        self._alive.add(task)
        self._set_current(task, activity)
        task.start()

    def cancel(self) -> None:
        if self._current is not None:
            self._current.progress.cancel()
            self._set_current(None)

    def wait(self) -> None:
        """Block until every thread has ended. Qt aborts if one outlives the application."""
        for task in self._alive:
            task.wait()

    def _set_current(self, task: _Task | None, activity: str = "") -> None:
        self._current, self.activity = task, activity
        self.busy_changed.emit()

    def _on_advanced(self, task: _Task, update: Update) -> None:
        if task is self._current:
            self.advanced.emit(update)

    def _on_ended(self, task: _Task) -> None:
        task.wait()
        self._alive.discard(task)
        # The task is part of a cycle; a large sheet should not wait for the collector.
        outcome, error, task.outcome, task.error = task.outcome, task.error, None, None
        del task.work
        if task is not self._current:
            return
        self._set_current(None)
        if error is None:
            task.on_done(outcome)
        else:
            task.on_error(error)


Value = TypeVar("Value")


class Derived(QObject, Generic[Value]):
    arrived = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.value: Value | None = None
        self.tasks = TaskRunner(self)
        self._key: object = None

    def ask(self, key: object, work: Callable[[Progress], Value]) -> Value | None:
        """None until the value for this `key` has been worked out, on another thread."""
        if key != self._key:
            self._key, self.value = key, None
            self.tasks.start("Working", work, self._on_done, self._on_error)
        return self.value

    def forget(self) -> None:
        self._key = self.value = None
        self.tasks.cancel()

    def _on_done(self, value: Value) -> None:
        self.value = value
        self.arrived.emit()

    def _on_error(self, error: Exception) -> None:
        self.failed.emit(error)
        self.arrived.emit()


_MILLISECONDS_BETWEEN_COLLECTIONS = 300
_ROUNDS_BETWEEN_FULL_COLLECTIONS = 100


class GarbageCollector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._rounds = 0
        gc.disable()
        timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_COLLECTIONS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        if gc.get_count()[0] < gc.get_threshold()[0]:
            return
        self._rounds += 1
        gc.collect(1 if self._rounds % _ROUNDS_BETWEEN_FULL_COLLECTIONS else 2)
