"""How long work reports what it is doing, and learns that it should stop."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nsom_engine.support.errors import Cancelled

if TYPE_CHECKING:
    from nsom_engine.support.arrays import Halves

_SECONDS_BETWEEN_UPDATES = 0.05
_SHARE_NEEDED_FOR_ESTIMATE = 0.05


@dataclass(frozen=True)
class Update:
    stage: str
    fraction: float
    """Of the whole job, from 0 to 1."""
    seconds_left: float | None
    search: Any
    """The validation curves so far, as a `SizeSearch`; None until there are any."""
    maps: "Mapping[str, Halves]"
    """By "L" and "X", the latest snapshot of that map while it trains."""


class Progress:
    """Shared by the threads of one job. The listener is called on whichever thread advances."""

    def __init__(self, listener: Callable[[Update], None] | None = None) -> None:
        self._listener = listener
        self._cancelled = threading.Event()
        self._lock = threading.RLock()
        self._stage = ""
        self._fraction = self._stage_start = self._stage_end = 0.0
        self._search: object = None
        self._maps: Mapping[str, Halves] = {}
        self._started: float | None = None
        self._last_sent = 0.0

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        """Raise `Cancelled` if the job should stop. Call it between short pieces of work."""
        if self._cancelled.is_set():
            raise Cancelled

    def begin(self, stage: str, until: float) -> None:
        """Start a stage that ends when the share `until` of the whole job is done."""
        self.check()
        with self._lock:
            self._stage = stage
            self._fraction = self._stage_start = self._stage_end
            self._stage_end = max(until, self._stage_start)
            # Stages with no share, such as compiling, must not distort the time estimate.
            if self._started is None and until > 0:
                self._started = time.monotonic()
            self._send()

    def advance(self, share_of_stage: float) -> None:
        self.check()
        with self._lock:
            step = share_of_stage * (self._stage_end - self._stage_start)
            self._fraction = min(self._fraction + step, self._stage_end)
            self._send_if_due()

    def show_search(self, search: object) -> None:
        with self._lock:
            self._search = search
            self._send()

    def show_map(self, name: str, frame: "Halves") -> None:
        with self._lock:
            self._maps = {**self._maps, name: frame}
            self._send_if_due()

    def _send_if_due(self) -> None:
        if time.monotonic() - self._last_sent >= _SECONDS_BETWEEN_UPDATES:
            self._send()

    def _send(self) -> None:
        if self._listener is None:
            return
        self._last_sent = now = time.monotonic()
        seconds_left = None
        if self._started is not None and self._fraction >= _SHARE_NEEDED_FOR_ESTIMATE:
            seconds_left = (now - self._started) * (1 - self._fraction) / self._fraction
        self._listener(Update(self._stage, self._fraction, seconds_left, self._search, self._maps))
