"""Undo and redo. Each step is a whole `Project`, whose large parts the steps share."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from nsom_engine.projects.project import Project
from nsom_engine.results.corrections import Corrections
from nsom_engine.settings import Settings
from nsom_gui.document.origin import Opened

Value = TypeVar("Value")

MOST_STEPS, MOST_RUNS, MOST_READINGS = 200, 3, 4

_SETTINGS = {
    "edges": "the gaps to fill",
    "holidays": "the gaps to fill",
    "layout": "the kind of sheet",
    "roles": "a column’s role",
    "quantities": "what a column holds",
    "overruled": "an assumption",
    "covers": "what a figure covers",
    "past_only": "filling from the past only",
    "coverage": "the range",
    "clusters": "the cluster settings",
    "maps": "the map settings",
}
_BY_DEGREES = (["seed"], ["coverage"])
"""A field that counts up makes one step, and not one for each notch."""
RESULT_NOT_KEPT = "The fills of this earlier run are no longer kept. Fill the gaps to see them."


@dataclass(eq=False)
class Ref(Generic[Value]):
    """Something large, which can be exchanged or let go of for all the steps at once."""

    value: Value | None


@dataclass(frozen=True, eq=False)
class Step:
    project: Project
    reading: Ref[Opened]
    """With its latest survey, which may be for other settings."""
    lost_result: object = None
    """Stands for a result that was let go of, and is shared by the steps that had it."""


class History(QUndoStack):
    """Qt's commands carry only the names. Clean means that nothing is unsaved."""

    moved = Signal(object)
    """The `Step` that an undo or a redo has come to."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._steps: list[Step] = []
        """One before the first step, and one after each."""
        self._at = 0
        self.indexChanged.connect(self._on_index)

    def begin(self, step: Step) -> None:
        self._steps, self._at = [step], 0
        self.clear()

    def record(self, name: str, step: Step) -> None:
        """A step that turns the same dial as the last one becomes part of it."""
        earlier = self._steps[max(self._at - 1, 0) : self._at + 1]
        settings = (each.project.settings for each in (*earlier, step))
        dials = [changed_settings(before, after) for before, after in pairwise(settings)]
        is_repeat = len(dials) == 2 and dials[0] == dials[1] and dials[0] in _BY_DEGREES
        if is_repeat and not (self.isClean() or self.canRedo()):
            self.amend(step)
            return
        self._steps[self._at + 1 :] = [step]
        self._forget_oldest()
        self._at += 1
        self.push(QUndoCommand(name))

    def amend(self, step: Step) -> None:
        if self._steps and self._steps[self._at].reading is step.reading:
            self._steps[self._at] = step

    def _forget_oldest(self) -> None:
        latest_first = self._steps[::-1]
        runs = list(filter(None, dict.fromkeys(step.project.result for step in latest_first)))
        lost: dict[object, object] = {run: object() for run in runs[MOST_RUNS:]}
        for at, step in enumerate(self._steps):
            if (run := step.project.result) in lost:
                self._steps[at] = Step(replace(step.project, result=None), step.reading, lost[run])
        readings = list(dict.fromkeys(step.reading for step in latest_first))[:MOST_READINGS]
        kept = [step for step in self._steps[-MOST_STEPS - 1 :] if step.reading in readings]
        if dropped := len(self._steps) - len(kept):
            self._steps = kept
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
            self.moved.emit(self._steps[index])


def changed_settings(before: Settings, after: Settings) -> list[str]:
    names = (each.name for each in fields(Settings))
    return [name for name in names if getattr(before, name) != getattr(after, name)]


def name_of_change(before: Settings, after: Settings) -> str:
    changed = changed_settings(before, after)
    if changed == ["distrusted"]:
        return "Treat as missing" if after.distrusted - before.distrusted else "Use as reported"
    words = {_SETTINGS.get(name, f"the {name}") for name in changed}
    if changed == ["method", "clusters"] or len(words) == 1:
        return f"Change {_SETTINGS.get(changed[0], f'the {changed[0]}')}"
    return "Change the settings"


def name_of_corrections(corrections: Corrections) -> str:
    if all(each is None for each in corrections.values()):
        return f"Reject {_some(len(corrections), 'fill')}"
    return f"Set {_some(len(corrections), 'value')} by hand"


def name_of_restoring(count: int) -> str:
    return f"Restore {_some(count, 'cell')}"


def not_found(count: int) -> str:
    return (
        f"Edited cells that are not in this reading of the file: {count:,}. "
        "Undo goes back to the earlier reading, with all its edits."
    )


def set_aside(count: int) -> str:
    return (
        f"Cells set by hand or rejected that do not fit these settings: {count:,}. "
        "They are left out for now, and count again as soon as they fit."
    )


def _some(count: int, noun: str) -> str:
    return noun if count == 1 else f"{count:,} {noun}s"
