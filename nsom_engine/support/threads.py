"""Runs work on every core, with prompt cancelling and results that do not depend on the cores."""

import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from nsom_engine.support.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_BETWEEN_CHECKS = 0.05
_MOST_THREADS_FOR_PIECES = 8
_THREAD_LIMIT: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@dataclass(frozen=True)
class Context:
    """What one piece of work needs from its run: random numbers, threads and a way to stop."""

    seed: tuple[int, ...]
    progress: Progress
    pool: ThreadPoolExecutor | None = None

    def branch(self, *names: str | int) -> "Context":
        """A context whose random numbers depend on these names and not on the order of work."""
        keys = (zlib.crc32(str(name).encode()) for name in names)
        return replace(self, seed=(*self.seed, *keys))

    def random(self) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed))

    def each(
        self,
        work: Callable[[Item, "Context"], Result],
        items: Iterable[Item],
        share: float = 0,
        aside: bool = False,
    ) -> Iterator[Result]:
        """Start `work` on all items, each in its own branch, and give the results in order.

        Together they advance the progress by `share` of its stage. A lone item runs on this thread,
        when its result is asked for and with the pool for itself, unless it is set `aside`.
        """
        listed = list(items)
        # Work inside a task stays on its thread: waiting on the pool from within would deadlock.
        is_here = len(listed) == 1 and not aside
        inner = self if is_here else replace(self, pool=None)

        def run(place: int) -> Result:
            self.progress.check()
            result = work(listed[place], inner.branch(place))
            self.progress.advance(share / len(listed))
            return result

        if self.pool is None or is_here:
            return map(run, range(len(listed)))
        return self.pool.map(run, range(len(listed)))

    def meanwhile(
        self, work: Callable[["Context"], Result], aside: bool = True
    ) -> Iterator[Result]:
        """Starts one piece of work beside this thread's. `next` waits for its result."""
        return self.each(lambda _, inner: work(inner), [None], aside=aside)


@cache
def _native_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (numba's BLAS must be loaded to be found)

    return ThreadpoolController()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Caps the threads of all work that is started inside. None keeps the limit in force."""
    token = _THREAD_LIMIT.set(threads or _THREAD_LIMIT.get())
    try:
        yield
    finally:
        _THREAD_LIMIT.reset(token)


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Every pool is made here, and none of its threads outlives it."""
    allowed = min(threads, _THREAD_LIMIT.get() or threads)
    pool = ThreadPoolExecutor(allowed, thread_name_prefix="nsom")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


class _SerialBlas:
    """The limit is the whole process's, so runs that overlap must share it."""

    def __init__(self) -> None:
        self._lock, self._runs, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._runs:
                self._limit.enter_context(_native_pools().limit(limits=1, user_api="blas"))
            self._runs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._runs -= 1
            if not self._runs:
                self._limit.close()


_SERIAL_BLAS = _SerialBlas()


@contextmanager
def running(seed: int, threads: int | None, progress: Progress) -> Iterator[Context]:
    """BLAS is held to one thread: the cores are ours, and its sums vary with its thread count."""
    with _SERIAL_BLAS, _pool(threads or _THREAD_LIMIT.get() or _cores()) as pool:
        yield Context((int(seed),), progress, pool)


def on_every_core(work: Callable[[int], Result], pieces: range, progress: Progress) -> list[Result]:
    """For short pieces of work that is done in numpy and Arrow, outside the interpreter's lock."""

    def run(piece: int) -> Result:
        progress.check()
        return work(piece)

    if len(pieces) < 2:
        return list(map(run, pieces))
    with _pool(min(_cores(), _MOST_THREADS_FOR_PIECES)) as pool:
        return list(pool.map(run, pieces))


def patiently(work: Callable[[], Result], progress: Progress) -> Result:
    """`work` must change nothing: after a cancel it runs on to its next check, unheeded."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # A Rust library's panic is not an Exception.
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,)).start()
    try:
        while not wait([outcome], _SECONDS_BETWEEN_CHECKS).done:
            progress.check()
    except KeyboardInterrupt:
        progress.cancel()
        raise
    return outcome.result()
