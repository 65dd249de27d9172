"""Something slow to work out that follows from the document, such as the risk figures."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from nsom_engine.progress import Progress
from nsom_gui.background.tasks import TaskRunner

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
