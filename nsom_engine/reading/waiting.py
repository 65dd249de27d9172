"""Runs work on other threads while keeping Cancel prompt."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from nsom_engine.progress import Progress

T = TypeVar("T")

_SECONDS_BETWEEN_CHECKS = 0.05
_MOST_THREADS = 8


def on_every_core(work: Callable[[int], T], pieces: range, progress: Progress) -> list[T]:
    """For short pieces of work that is done in numpy and Arrow, outside the interpreter's lock."""

    def run(piece: int) -> T:
        progress.check()
        return work(piece)

    if len(pieces) < 2:
        return list(map(run, pieces))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(run, pieces))


def patiently(work: Callable[[], T], progress: Progress) -> T:
    """`work` must change nothing: after a cancel it runs on to its next check, unheeded."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # A Rust library's panic is not an Exception.
            outcome.set_exception(error)

    threading.Thread(target=run).start()
    try:
        while not wait([outcome], _SECONDS_BETWEEN_CHECKS).done:
            progress.check()
    except KeyboardInterrupt:
        progress.cancel()
        raise
    return outcome.result()
