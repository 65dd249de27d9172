"""A run's result, as its best estimate or as a draw that keeps the risk."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from nsom_engine.results.corrections import Corrections, applicable
from nsom_engine.settings import Settings
from nsom_engine.support.progress import Progress
from nsom_gui.common.loading import load_method
from nsom_gui.common.tasks import TaskRunner

if TYPE_CHECKING:
    from nsom_engine.reading import Sheet
    from nsom_engine.results.completion import Completion


class Results(QObject):
    changed = Signal()
    kind_chosen = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.keeps_risk = False
        self.best: Completion | None = None
        """Without the corrections."""
        self.corrections: Corrections = {}
        self.draws = TaskRunner(self)
        self._drawn: Completion | None = None
        self._shown: Completion | None = None
        self._shown_corrections: Corrections = {}

    @property
    def shown(self) -> Completion | None:
        """The best estimate stands in while the draw is being made."""
        plain, shown = self._drawn if self.keeps_risk and self._drawn else self.best, self._shown
        is_same = shown is not None and shown.uncorrected is plain
        if not is_same or self._shown_corrections is not self.corrections:
            self._shown = plain and corrected(plain, self.corrections)
            self._shown_corrections = self.corrections
        return self._shown

    @property
    def is_waiting(self) -> bool:
        return self.keeps_risk and self.draws.is_busy

    def take(self, best: Completion | None, drawn: Completion | None = None) -> None:
        self.best, self._drawn, self._shown = best, drawn, None
        self.draws.cancel()
        self._draw_if_needed()

    def keep_risk(self, keeps_risk: bool) -> None:
        if keeps_risk != self.keeps_risk:
            self.keeps_risk = keeps_risk
            self._draw_if_needed()
            self.changed.emit()
            self.kind_chosen.emit()

    def go_back_to(self, best: Completion | None, keeps_risk: bool) -> None:
        self.keeps_risk = keeps_risk
        if best is self.best:
            self._draw_if_needed()
        else:
            self.take(best)

    def _draw_if_needed(self) -> None:
        best = self.best
        # A draw that is under way is kept for the next time.
        if self.keeps_risk and best and self._drawn is None and not self.draws.is_busy:
            self.draws.start("Drawing", partial(draw_of, best), self._on_drawn, self._on_failed)

    def _on_drawn(self, drawn: Completion) -> None:
        self._drawn = drawn
        self.changed.emit()

    def _on_failed(self, error: Exception) -> None:
        self.keep_risk(False)
        self.failed.emit(error)


def fill_sheet(sheet: Sheet, settings: Settings, progress: Progress) -> Completion:
    load_method(settings.method, progress)
    from nsom_engine.imputation.pipeline import complete

    return _ready(complete(sheet.dataset, settings, progress))


def corrected(completion: Completion, corrections: Corrections) -> Completion:
    return completion.corrected(applicable(completion.survey, corrections))


def draw_of(best: Completion, progress: Progress) -> Completion:
    return _ready(best.drawn(best.settings.seed, progress))


def _ready(completion: Completion) -> Completion:
    _ = completion.counts  # cached here, and not on the window's thread
    return completion
