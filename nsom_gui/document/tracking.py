"""Keeps the survey, the checks and the history in step with the work as it changes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from nsom_engine.results.corrections import Corrections
from nsom_engine.settings import Settings
from nsom_engine.support.errors import SettingsError
from nsom_gui.common.tasks import Derived
from nsom_gui.document import steps
from nsom_gui.document.history import Held, History, Snapshot
from nsom_gui.document.origin import Opened
from nsom_gui.document.state import Selection, State

if TYPE_CHECKING:
    from nsom_engine.checks import Finding
    from nsom_engine.results.completion import Completion

_COLUMNS_IN_VIEW = 6
_REFUSED = "The setting could not be changed"
_OF_COLUMNS = ("layout", "roles", "quantities", "percent")
_SURVEYED_SETTINGS = (*_OF_COLUMNS, "edges", "holidays", "past_only", "covers", "distrusted")


class TrackedState(State):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.findings: Derived[tuple[Finding, ...]] = Derived(self)
        """Things to check before filling."""
        self.history = History(self)
        self._reading: Held[Opened] = Held(None)
        self._run: Held[Completion] | None = None
        self._idle_corrections = 0
        self.history.moved.connect(self._go_to)
        self.findings.failed.connect(partial(self.failed.emit, "The sheet could not be checked"))

    def restore(
        self,
        opened: Opened,
        settings: Settings,
        corrections: Corrections,
        result: Completion | None,
        keeps_risk: bool,
    ) -> None:
        """Starts on other work, with nothing to undo and nothing unsaved."""
        run = None if result is None else Held(result)
        self._take(Snapshot(Held(opened), settings, dict(corrections), run, keeps_risk))
        self.history.begin(self._work)
        self.work_changed.emit()
        self._caution()

    @property
    def _work(self) -> Snapshot:
        keeps_risk = self.results.keeps_risk
        return Snapshot(self._reading, self.settings, self.corrections, self._run, keeps_risk)

    def _record(self, name: str, merges: bool = False) -> None:
        if self.has_sheet:
            self.history.record(name, self._work, merges)
            self.work_changed.emit()

    def _change(self, **changes: Any) -> bool:
        before, was_out_of_date = self.settings, self.is_out_of_date
        try:
            self.settings = replace(before, **changes)
        except SettingsError as error:
            self.settings_changed.emit()  # so that the widget goes back
            self.failed.emit(_REFUSED, error)
        if self.settings == before:
            return False
        if self.has_sheet and surveyed_settings(self.settings) != surveyed_settings(before):
            self._survey_again()
        self.settings_changed.emit()
        if self.is_out_of_date != was_out_of_date:
            self.result_changed.emit()
        return True

    def _adjust(self, **changes: Any) -> None:
        """A change that follows from the last step, and is undone with it."""
        if self._change(**changes):
            self.history.amend(self._work)
            self.work_changed.emit()

    def _go_to(self, work: Snapshot) -> None:
        is_lost = work.run is not self._run and work.run is not None and work.run.value is None
        self._take(work)
        self.work_changed.emit()
        self._caution(steps.RESULT_NOT_KEPT if is_lost else "")

    def _take(self, work: Snapshot) -> None:
        opened, before, settings = work.reading.value, self._opened, self.settings
        assert opened is not None
        is_another_sheet = work.reading is not self._reading
        if is_another_sheet:
            self.tasks.cancel()
            self.surveys.cancel()
        if before is None:
            self.first_sheet_coming.emit()
        self._opened, self._reading, self._run = opened, work.reading, work.run
        self.settings, self.results.corrections = work.settings, work.corrections
        if is_another_sheet:
            self._select_at_first(before)
        self.results.go_back_to(work.run.value if work.run else None, work.keeps_risk)
        if surveyed_settings(self.settings) != surveyed_settings(opened.settings):
            self._survey_again()
        else:
            self.surveys.cancel()
        if is_another_sheet:
            self._idle_corrections = 0
            self._check_sheet()
            self.sheet_changed.emit()
        if self.settings != settings:
            self.settings_changed.emit()
        self.results.changed.emit()
        if is_another_sheet and not self.surveys.is_busy:
            self._drop_idle_answers()

    def _select_at_first(self, before: Opened | None) -> None:
        """A column with gaps, unless the sheet would have to scroll far to reach it."""
        from nsom_engine.data.survey import filled_cells

        is_same_file = before is not None and before.origin is self.opened.origin
        if before and is_same_file and before.sheet.frame.columns.equals(self.sheet.frame.columns):
            self.selection = Selection(self.selection.columns, 0)
            return
        in_view = enumerate(filled_cells(self.survey.status[:, :_COLUMNS_IN_VIEW]).T)
        with_gaps = [column for column, gaps in in_view if gaps.any()]
        self.selection = Selection(((with_gaps or self.numeric_columns or [0])[0],), 0)

    def _check_sheet(self) -> None:
        opened = self.opened
        key = opened.sheet, [getattr(opened.settings, name) for name in _OF_COLUMNS]
        self.findings.ask(key, opened.things_to_check)

    def _survey_again(self) -> None:
        opened, settings = self.opened, self.settings
        self.surveys.start(
            "Finding the gaps",
            lambda _: opened.with_settings(settings),
            self._on_surveyed,
            self._on_survey_failed,
        )

    def _on_surveyed(self, opened: Opened) -> None:
        self._opened = self._reading.value = opened
        self._check_sheet()
        self.survey_changed.emit()
        self._drop_idle_answers()
        self._caution()

    def _drop_idle_answers(self) -> None:
        """A column that no longer counts as quarterly has no field to take its answer back."""
        covers, quarterly = self.settings.covers, self.survey.quarterly
        self._adjust(covers={at: months for at, months in covers.items() if at in quarterly})

    def _caution(self, words: str = "") -> None:
        """Adds a word on the corrections that have just stopped counting."""
        if not self.surveys.is_busy:
            idle = len(self.corrections) - len(self.contents.own)
            if idle > self._idle_corrections:
                words = f"{words} {steps.set_aside(idle)}".strip()
            self._idle_corrections = idle
        if words:
            self.cautioned.emit(words)

    def _on_survey_failed(self, error: Exception) -> None:
        self._adjust(**surveyed_settings(self.opened.settings))
        self.failed.emit(_REFUSED, error)


def surveyed_settings(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in _SURVEYED_SETTINGS}
