"""Turns kernels into machine code, once, and keeps it in the user's cache folder."""

import os
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from nsom_engine import __version__
from nsom_engine.support.folders import FOLDERS
from nsom_engine.support.progress import Progress

# Numba notices a change only in a kernel's own file, so the one shared file names the folder too.
_SHARED_CODE = zlib.crc32(Path(__file__).with_name("simd.py").read_bytes())
os.environ.setdefault(
    "NUMBA_CACHE_DIR", str(FOLDERS.user_cache_path / f"kernels-{__version__}-{_SHARED_CODE:08x}")
)

import numba  # noqa: E402
from numba.core import config, event  # noqa: E402

config.reload_config()  # the program that uses us may have imported numba first

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Not `fastmath=True`, which would remove the tests for NaN.
_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
}
KERNELS: list[tuple[Any, str]] = []


def kernel(signature: str) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Marks a function that Python calls, with the argument types that it is compiled for."""

    def register(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        try:
            compiled = numba.njit(cache=True, **_OPTIONS)(function)
        except RuntimeError:  # no folder can be written to
            compiled = numba.njit(**_OPTIONS)(function)
        KERNELS.append((compiled, f"({signature},)"))
        return cast("Callable[Arguments, Result]", compiled)

    return register


def helper(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Marks a function that only kernels of the same file call."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast("Callable[Arguments, Result]", compiled)


class _CancelBetweenPasses(event.Listener):  # type: ignore[misc]
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._thread = threading.get_ident()

    def on_start(self, _: object) -> None:
        if threading.get_ident() == self._thread:
            self._progress.check()

    def on_end(self, _: object) -> None:
        pass


def compile_kernels(progress: Progress) -> None:
    """Compile, or load from the cache, the kernels of every module imported so far."""
    waiting = [(compiled, signature) for compiled, signature in KERNELS if not compiled.signatures]
    if not waiting:
        return
    progress.begin("Preparing the engine", until=0)
    with event.install_listener("numba:run_pass", _CancelBetweenPasses(progress)):
        for compiled, signature in waiting:
            progress.check()
            compiled.compile(signature)
