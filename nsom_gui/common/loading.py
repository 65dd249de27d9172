"""Imports the heavy libraries and compiles the engine, off the window's thread.

Nothing that uses Qt may be imported here. PySide makes each of its classes when it is first named,
and crashes if that happens on one thread while another paints.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from nsom_engine.support.progress import Progress

PREPARING = "Preparing the engine"

_SECONDS_BETWEEN_CHECKS = 0.05
_LIBRARIES = (
    "numpy",
    "pandas",
    "xml.etree.ElementTree",  # with the next, what pyqtgraph needs that is not Qt
    "pydoc",
    "nsom_engine.reading.reader",
    "nsom_engine.data.structures",
    "nsom_engine.checks",
    "nsom_engine.risk",
    "nsom_engine.writing.exporting",
)
_ENGINE = "nsom_engine.imputation.pipeline"
_PROJECTS = ("nsom_engine.projects.storing", "nsom_engine.projects.next_month")
_importing = threading.Lock()
_compiling = threading.Lock()


def load_libraries(progress: Progress, *others: str) -> None:
    """Two threads that import one package by different doors can each see it half made."""
    with _holding(_importing, progress):
        for module in (*_LIBRARIES, *others):
            import_module(module)
            progress.check()


def load_projects(progress: Progress) -> None:
    load_libraries(progress, _ENGINE, *_PROJECTS)


def load_method(name: str, progress: Progress) -> None:
    load_libraries(progress, _ENGINE)
    progress.begin(PREPARING, until=0)
    with _holding(_compiling, progress):
        from nsom_engine.imputation.pipeline import prepare_method

        prepare_method(name, progress)


@contextmanager
def _holding(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """Waits for another thread's turn to end, and can be cancelled meanwhile."""
    while not lock.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
        progress.check()
    try:
        yield
    finally:
        lock.release()
