"""Gets everything ready while the user is still choosing a file."""

import gc
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import chain

from PySide6.QtCore import QObject, QTimer

from nsom_gui.common.faults import Faults
from nsom_gui.common.loading import PREPARING, load_libraries, load_method
from nsom_gui.common.tasks import TaskRunner

# These use Qt, so they are imported on the window's thread, which has a turn after each.
_WINDOW_MODULES = (
    "PySide6.QtSvg",
    "PySide6.QtOpenGLWidgets",
    "pyqtgraph",
    "nsom_gui.sheet.pane",
    "nsom_gui.window.workspace",
    "nsom_gui.dialogs.reading_options",
)


class WarmUp(QObject):
    def __init__(self, parent: QObject, faults: Faults, *steps: Callable[[], object]) -> None:
        """`steps` are taken on the window's thread, once the modules are there."""
        super().__init__(parent)
        self._faults = faults
        self._method = ""
        self._steps: Iterator[Callable[[], object]] = chain(
            (partial(import_module, name) for name in _WINDOW_MODULES), steps
        )
        self._tasks = TaskRunner(self)
        self._timer = QTimer(self, interval=10)
        self._timer.timeout.connect(self._take_step)

    def start(self, method: str) -> None:
        self._method = method
        self._tasks.start(PREPARING, load_libraries, lambda _: self._timer.start(), self._log)

    def stop(self) -> None:
        self._timer.stop()
        self._tasks.cancel()

    def _take_step(self) -> None:
        if (step := next(self._steps, None)) is not None:
            step()
            return
        self._timer.stop()
        # The libraries stay for good, and looking through them for garbage would be felt.
        work = partial(load_method, self._method)
        self._tasks.start(PREPARING, work, lambda _: gc.freeze(), self._log)

    def _log(self, error: Exception) -> None:
        """The user hears of it when their own work meets the same fault."""
        self._faults.log("The engine could not be prepared", error)
