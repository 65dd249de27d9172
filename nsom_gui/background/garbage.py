"""Keeps Python's garbage collector on the window's thread.

Left alone, it runs on whichever thread happens to allocate, and Qt can crash when a worker
destroys a plot's discarded items.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_MILLISECONDS_BETWEEN_COLLECTIONS = 300
_ROUNDS_BETWEEN_FULL_COLLECTIONS = 100


class Collector(QObject):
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
