"""The project's result as it is shown: its best estimate, or a draw that is made on a worker."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from nsom_engine.projects.project import Project
from nsom_engine.support.progress import Progress
from nsom_gui.common.loading import load_method
from nsom_gui.common.tasks import TaskRunner

if TYPE_CHECKING:
    from nsom_engine.results.completion import Completion


class Results(QObject):
    changed = Signal()
    kind_chosen = Signal(bool)
    """Whether the user wants the draw. The document decides."""
    draw_dropped = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.draws = TaskRunner(self)
        self._project: Project | None = None
        self._drawn: Completion | None = None
        self._shown: Completion | None = None

    @property
    def best(self) -> Completion | None:
        """Without the corrections."""
        return self._project.result if self._project else None

    @property
    def keeps_risk(self) -> bool:
        return self._project is not None and self._project.keeps_risk

    @property
    def shown(self) -> Completion | None:
        """The best estimate stands in while the draw is being made."""
        plain = self._drawn if self.keeps_risk and self._drawn else self.best
        if self._shown is None or self._shown.uncorrected is not plain:
            self._shown = self._project.applied_to(plain) if self._project and plain else None
        return self._shown

    @property
    def is_waiting(self) -> bool:
        return self.keeps_risk and self.draws.is_busy

    def keep_risk(self, keeps_risk: bool) -> None:
        self.kind_chosen.emit(keeps_risk)

    def follow(self, project: Project, drawn: Completion | None = None) -> None:
        before, self._project = self._project, project
        if before is None or project.corrections is not before.corrections:
            self._shown = None
        if before is None or project.result is not before.result:
            self._drawn = drawn
            self.draws.cancel()
        # A draw that is under way is kept for the next time.
        if project.keeps_risk and self.best and self._drawn is None and not self.draws.is_busy:
            self.draws.start(
                "Drawing", partial(draw_of, self.best), self._on_drawn, self._on_failed
            )

    def _on_drawn(self, drawn: Completion) -> None:
        self._drawn = drawn
        self.changed.emit()

    def _on_failed(self, error: Exception) -> None:
        self.draw_dropped.emit()
        self.failed.emit(error)


def filled(project: Project, progress: Progress) -> Project:
    """On a worker."""
    load_method(project.settings.method, progress)
    project = project.filled(progress)
    assert project.result is not None
    _ready(project.result)
    return project


def draw_of(best: Completion, progress: Progress) -> Completion:
    return _ready(best.drawn(best.settings.seed, progress))


def _ready(completion: Completion) -> Completion:
    _ = completion.counts  # cached here, and not on the window's thread
    return completion
