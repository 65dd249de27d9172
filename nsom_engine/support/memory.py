"""How much memory is left, so that work too large for it is refused before it is killed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from nsom_engine.support.errors import TooLarge

# Asking the system takes longer than reading a small sheet.
_TOO_SMALL_TO_ASK = 50_000_000
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}
_allowances: list[int] = []


@contextmanager
def allowing(most: int | None) -> Iterator[None]:
    """Counts the whole process as limited to `most` bytes, if it is given."""
    _allowances[:] = [] if most is None else [most]
    try:
        yield
    finally:
        _allowances.clear()


def bytes_left() -> int:
    process = psutil.Process()
    used = process.memory_info()
    left = [psutil.virtual_memory().available + _free_swap()]
    left += [most - used.rss for most in (*_allowances, *_container_limits())]
    if hasattr(process, "rlimit"):
        most = process.rlimit(psutil.RLIMIT_AS)[0]
        left += [] if most == psutil.RLIM_INFINITY else [most - used.vms]
    return max(min(left), 0)


def require_memory(needed: float, work: str, advice: str) -> None:
    if needed > _TOO_SMALL_TO_ASK and needed > (left := bytes_left()):
        raise TooLarge(
            f"{work} needs about {_size(needed)} of memory, and {_size(left)} is free. {advice}"
        )


@contextmanager
def explained_if_exhausted(work: str, advice: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise TooLarge(f"{work} ran out of memory. {advice}") from None


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def _free_swap() -> int:
    try:
        return psutil.swap_memory().free
    except (RuntimeError, OSError):  # as on Windows with its performance counters turned off
        return 0


def _container_limits() -> Iterator[int]:
    """psutil reports the host's memory, also inside a Linux control group that has less."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, own = line.split(":", 2)
            if name := _LIMIT_FILES.get(controller):
                for group in (Path(own), *Path(own).parents):
                    with suppress(OSError, ValueError):  # "max" stands for no limit
                        yield int(Path(f"/sys/fs/cgroup/{controller}{group}", name).read_text())
