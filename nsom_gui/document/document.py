"""The open project and the selection: all that the panels share.

The rules of the work are `Project`'s. This puts one project in the place of another, emits a signal
for whatever differs, and keeps the survey, the checks and the history in step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from nsom_engine.projects.project import Project
from nsom_engine.reading.options import ReadOptions
from nsom_engine.results.corrections import Corrections, applicable
from nsom_engine.settings import Cell, Role, Settings
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress, Update
from nsom_gui.common.tasks import Derived, TaskRunner
from nsom_gui.document import history
from nsom_gui.document.history import History, Ref, Step
from nsom_gui.document.origin import Opened, Origin
from nsom_gui.document.results import draw_of, filled
from nsom_gui.document.state import Selection, State

if TYPE_CHECKING:
    from nsom_engine.checks import Finding
    from nsom_engine.results.completion import Completion

__all__ = ["EXPORTING", "FILLING", "READING", "TESTING", "Document", "Selection"]

READING, FILLING, TESTING, EXPORTING = "Reading", "Filling", "Testing", "Exporting"

_COLUMNS_IN_VIEW = 6
_REFUSED = "The setting could not be changed"
_OF_COLUMNS = ("layout", "roles", "quantities", "percent", "overruled")
_SURVEYED_SETTINGS = (*_OF_COLUMNS, "edges", "holidays", "past_only", "covers", "distrusted")


class Document(State):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.findings: Derived[tuple[Finding, ...]] = Derived(self)
        """Things to check before filling."""
        self.history = History(self)
        self.previews = TaskRunner(self)
        """Trial readings. They live here since a thread may outlast the dialog that wanted it."""
        self._reading: Ref[Opened] = Ref(None)
        self._lost_result: object = None
        self._idle_corrections = 0
        self.history.moved.connect(self._go_to)
        self.findings.failed.connect(partial(self.failed.emit, "The sheet could not be checked"))
        self.results.kind_chosen.connect(self._keep_risk)
        self.results.draw_dropped.connect(self._drop_draw)
        self.tasks.advanced.connect(self._on_advanced)
        self.tasks.busy_changed.connect(self._drop_growing_search)

    def read(self, origin: Origin, options: ReadOptions) -> None:
        """The open sheet stays until the new one is ready, and if it fails."""
        self.tasks.start(
            READING,
            partial(Opened.read, origin, options, self._opened),
            self.show,
            partial(self.unreadable.emit, origin, options),
        )

    def read_again(self, **changes: Any) -> None:
        """Takes fields of `ReadOptions` by name."""
        self.read(self.opened.origin, replace(self.project.read_options, **changes))

    def show(self, opened: Opened) -> None:
        """Another reading of the same origin is a step that can be undone, and keeps the edits."""
        before, sheet, options = self._project, opened.sheet, opened.options
        if before is None or self.opened.origin is not opened.origin:
            project = before.for_another_file(sheet, options) if before else opened.project
            self.restore(replace(opened, project=project))
            return
        project = before.read_again(sheet, options)
        self._commit(project, "Read the file again", reading=Ref(opened))
        lost = len(before.edited) - len(project.edited)
        self._caution(history.not_found(lost) if lost else "")

    def restore(self, opened: Opened) -> None:
        """Starts on other work, with nothing to undo and nothing unsaved."""
        # Held for every step, the reading must not keep a result that the history lets go of.
        reading = Ref(replace(opened, project=replace(opened.project, result=None)))
        self._become(opened.project, reading)
        self.history.begin(Step(self.project, reading))
        self.work_changed.emit()
        self._caution()

    def change(self, **changes: Any) -> None:
        """Takes fields of `Settings` by name."""
        self._change(lambda project: project.with_settings(**changes))

    def set_for_columns(self, name: str, columns: Iterable[int], value: object) -> None:
        """Changes a setting that is kept by column. `None` takes the columns out of it."""
        self._change(lambda project: project.with_columns(name, dict.fromkeys(columns, value)))

    def set_role(self, columns: tuple[int, ...], role: Role) -> None:
        if self.project.must_read_again_for(chosen := dict.fromkeys(columns, role)):
            self.read_again(roles=self.project.chosen_roles | chosen)
        else:
            self.set_for_columns("roles", columns, role)

    def distrust(self, cells: Iterable[Cell], is_missing: bool = True) -> None:
        self._change(lambda work: work.distrusting(cells) if is_missing else work.trusting(cells))

    def correct(self, corrections: Corrections, without: Iterable[Cell] = ()) -> None:
        """Sets cells by hand, or rejects their fills with None. Reported cells are passed over."""
        new = applicable(self.survey, corrections)
        name = history.name_of_corrections(new) if new else "Delete"
        self._commit(self.project.corrected(new, without), name)

    def uncorrect(self, cells: Iterable[Cell]) -> None:
        project = self.project.corrected({}, cells)
        count = len(self.corrections) - len(project.corrections)
        self._commit(project, history.name_of_restoring(count))

    def select(
        self, columns: tuple[int, ...], row: int | None = None, rows: tuple[int, ...] = ()
    ) -> None:
        if (selection := Selection(columns, row, rows)) != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def fill(self) -> None:
        project = replace(self.project, result=None)

        def work(progress: Progress) -> tuple[Completion | None, Completion | None]:
            best = filled(project, progress).result
            return best, draw_of(best, progress) if best and project.keeps_risk else None

        def on_filled(results: tuple[Completion | None, Completion | None]) -> None:
            self._commit(replace(self.project, result=results[0]), "Fill gaps", drawn=results[1])

        on_error = partial(self.failed.emit, "The gaps could not be filled")
        self.tasks.start(FILLING, work, on_filled, on_error)

    def _keep_risk(self, keeps_risk: bool) -> None:
        name = "Keep risk realistic" if keeps_risk else "Use the best estimate"
        self._commit(replace(self.project, keeps_risk=keeps_risk), name)

    def _drop_draw(self) -> None:
        """As no step of its own, since undoing that would only fail again."""
        self._commit(replace(self.project, keeps_risk=False), None)

    def _change(self, change: Callable[[Project], Project]) -> None:
        try:
            project = change(self.project)
        except SettingsError as error:
            self.settings_changed.emit()  # so that the widget goes back
            self.failed.emit(_REFUSED, error)
        else:
            self._commit(project, history.name_of_change(self.settings, project.settings))

    def _commit(
        self,
        project: Project,
        name: str | None,
        reading: Ref[Opened] | None = None,
        drawn: Completion | None = None,
    ) -> None:
        """Without a name, the change follows from the last step and is undone with it."""
        if project.is_like(self.project):
            return
        reading = reading or self._reading
        self._become(project, reading, drawn)
        step = Step(self.project, reading)
        if name is None:
            self.history.amend(step)
        else:
            self.history.record(name, step)
        self.work_changed.emit()

    def _go_to(self, step: Step) -> None:
        is_lost = step.lost_result not in (None, self._lost_result)
        self._lost_result = step.lost_result
        self._become(step.project, step.reading)
        self.work_changed.emit()
        self._caution(history.RESULT_NOT_KEPT if is_lost else "")

    def _become(
        self, project: Project, reading: Ref[Opened], drawn: Completion | None = None
    ) -> None:
        before, was_open, opened = self._project, self._opened, reading.value
        assert opened is not None
        is_another_sheet = reading is not self._reading
        if is_another_sheet:
            self.tasks.cancel()
        if before is None:
            self.first_sheet_coming.emit()
        self._project, self._opened, self._reading = project, opened, reading
        if is_another_sheet:
            self._select_at_first(was_open)
        self.results.follow(project, drawn)
        if (wanted := _surveyed(project.settings)) == _surveyed(opened.settings):
            self.surveys.cancel()
        elif is_another_sheet or not before or wanted != _surveyed(before.settings):
            self._survey_again()
        if is_another_sheet:
            self._idle_corrections = 0
            self._check_sheet()
            self.sheet_changed.emit()
        if before is None or project.settings != before.settings:
            self.settings_changed.emit()
        if is_another_sheet or before is None or _shows_another_result(before, project):
            self.results.changed.emit()
        if is_another_sheet and not self.surveys.is_busy:
            self._drop_idle_covers()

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
        self._drop_idle_covers()
        self._caution()

    def _on_survey_failed(self, error: Exception) -> None:
        self._commit(self.project.with_settings(**_surveyed(self.opened.settings)), None)
        self.failed.emit(_REFUSED, error)

    def _drop_idle_covers(self) -> None:
        """A column that no longer counts as slower has no field to take its answer back."""
        self._commit(self.project.without_idle_covers(self.survey), None)

    def _caution(self, words: str = "") -> None:
        """Adds a word on the corrections that have just stopped counting."""
        if not self.surveys.is_busy:
            idle = len(self.corrections) - len(self.contents.own)
            if idle > self._idle_corrections:
                words = f"{words} {history.set_aside(idle)}".strip()
            self._idle_corrections = idle
        if words:
            self.cautioned.emit(words)

    def _on_advanced(self, update: Update) -> None:
        if self.tasks.activity == FILLING and update.search is not self._growing_search:
            self._growing_search = update.search
            self.search_changed.emit()

    def _drop_growing_search(self) -> None:
        if self._growing_search is not None:
            self._growing_search = None
            self.search_changed.emit()


def _surveyed(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in _SURVEYED_SETTINGS}


def _shows_another_result(before: Project, now: Project) -> bool:
    parts = ("corrections", "keeps_risk", "is_out_of_date")
    differs = any(getattr(before, name) != getattr(now, name) for name in parts)
    return differs or before.result is not now.result
