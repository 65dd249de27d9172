"""Undo and redo. Each step remembers the whole work, whose large parts the steps share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

if TYPE_CHECKING:
    from nsom_engine.results.completion import Completion
    from nsom_engine.results.corrections import Corrections
    from nsom_engine.settings import Settings
    from nsom_gui.document.origin import Opened

Value = TypeVar("Value")

MOST_STEPS, MOST_RUNS, MOST_READINGS = 200, 3, 4


@dataclass(eq=False)
class Held(Generic[Value]):
    """Something large, which can be exchanged or let go of for all the steps at once."""

    value: Value | None


@dataclass(frozen=True, eq=False)
class Snapshot:
    reading: Held[Opened]
    """With its latest survey, which may be for other settings."""
    settings: Settings
    corrections: Corrections
    run: Held[Completion] | None
    keeps_risk: bool


class History(QUndoStack):
    """Qt's commands carry only the names. Clean means that nothing is unsaved."""

    moved = Signal(object)
    """The `Snapshot` that an undo or a redo has come to."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._works: list[Snapshot] = []
        """One before the first step, and one after each."""
        self._at = 0
        self.indexChanged.connect(self._on_index)

    def begin(self, work: Snapshot) -> None:
        self._works, self._at = [work], 0
        self.clear()

    def record(self, name: str, work: Snapshot, merges: bool = False) -> None:
        """With `merges`, a step that repeats the last one becomes part of it."""
        if merges and self.undoText() == name and not (self.isClean() or self.canRedo()):
            self.amend(work)
            return
        self._works[self._at + 1 :] = [work]
        self._forget_oldest()
        self._at += 1
        self.push(QUndoCommand(name))

    def amend(self, work: Snapshot) -> None:
        if self._works and self._works[self._at].reading is work.reading:
            self._works[self._at] = work

    def _forget_oldest(self) -> None:
        latest_first = self._works[::-1]
        runs = list(dict.fromkeys(work.run for work in latest_first if work.run))
        for run in runs[MOST_RUNS:]:
            run.value = None
        readings = list(dict.fromkeys(work.reading for work in latest_first))[:MOST_READINGS]
        kept = [work for work in self._works[-MOST_STEPS - 1 :] if work.reading in readings]
        if dropped := len(self._works) - len(kept):
            self._works = kept
            self._drop_steps(dropped)

    def _drop_steps(self, count: int) -> None:
        """Qt cannot take steps off the bottom of a stack, so the rest are pushed anew."""
        names, clean = [self.text(at) for at in range(count, self._at)], self.cleanIndex() - count
        self._at = len(names)
        with QSignalBlocker(self):
            self.clear()
            self.resetClean()
            for at in range(len(names) + 1):
                if at:
                    self.push(QUndoCommand(names[at - 1]))
                if at == clean:
                    self.setClean()

    def _on_index(self, index: int) -> None:
        if index != self._at:
            self._at = index
            self.moved.emit(self._works[index])
