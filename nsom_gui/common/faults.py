"""Every error reaches the user here. Those that NSOM did not expect also go to the log."""

import logging
import sys
from collections.abc import Callable
from functools import wraps
from logging.handlers import RotatingFileHandler
from pathlib import Path
from traceback import walk_tb
from types import TracebackType
from typing import Any, TypeVar, cast

from PySide6.QtCore import QObject, Signal

from nsom_engine import __version__
from nsom_engine.support.errors import NsomError
from nsom_engine.support.wording import shortened

Method = TypeVar("Method", bound=Callable[..., Any])

_LARGEST_LOG_BYTES = 1_000_000
_LONGEST_FAULT = 300


def guarded(method: Method) -> Method:
    """For a method that Qt calls. An exception that escapes from one can crash PySide."""

    @wraps(method)
    def call(*arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return None

    return cast("Method", call)


class Faults(QObject):
    explained = Signal(str, str)
    """What could not be done, and why."""
    unexpected = Signal()
    """Sent just before the explanation of a fault in NSOM itself."""

    def __init__(self, log_folder: Path) -> None:
        super().__init__()
        self.log_path = log_folder / "nsom.log"
        self._seen: set[object] = set()

    def catch_unhandled(self) -> None:
        sys.excepthook = self._on_unhandled

    def report(self, heading: str, error: BaseException) -> None:
        self.explained.emit(heading, self._explain(heading, error))

    def log(self, heading: str, error: BaseException) -> bool:
        """Says whether the log could be written. It is open only meanwhile: copies share it."""
        details = (type(error), error, error.__traceback__)
        record = logging.LogRecord("nsom", logging.ERROR, "", 0, heading, None, details)
        try:
            self.log_path.parent.mkdir(parents=True, exist_ok=True)
            handler = RotatingFileHandler(self.log_path, "a", _LARGEST_LOG_BYTES, 2, "utf-8")
        except OSError:
            return False
        handler.setFormatter(logging.Formatter(f"%(asctime)s NSOM {__version__}: %(message)s"))
        handler.handle(record)
        handler.close()
        return True

    def _explain(self, heading: str, error: BaseException) -> str:
        if isinstance(error, NsomError):
            return str(error)
        if isinstance(error, MemoryError):
            return "There is not enough memory. Close other programs, or use a smaller sheet."
        is_logged = self.log(heading, error)
        self.unexpected.emit()
        if is_logged:
            where = f"The details are in the log:\n{self.log_path}"
        else:
            where = f"The log could not be written to {self.log_path}."
        fault = shortened(f"{type(error).__name__}: {error}", _LONGEST_FAULT)
        return f"This is a fault in NSOM ({fault}). Your work is still open.\n\n{where}"

    def _on_unhandled(
        self, _: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        # A fault in painting comes again with every cell and every repaint.
        place = type(error), tuple(line for _, line in walk_tb(traceback))
        if place not in self._seen:
            self._seen.add(place)
            self.report("Something went wrong", error.with_traceback(traceback))
