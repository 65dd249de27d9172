"""Keeps Cancel prompt during a library call that cannot be interrupted."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from nsom_engine.progress import Progress

T = TypeVar("T")

_SECONDS_BETWEEN_CHECKS = 0.05


def patiently(work: Callable[[], T], progress: Progress) -> T:
    """`work` must change nothing, since after a cancel it runs on and its result is dropped."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # A Rust library's panic is not an Exception.
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], _SECONDS_BETWEEN_CHECKS).done:
        progress.check()
    return outcome.result()
