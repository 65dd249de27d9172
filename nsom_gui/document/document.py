"""The open sheet, its settings, its result and the selection: all that the panels share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from nsom_engine.reading.options import ReadOptions
from nsom_engine.results.corrections import Cell, Corrections, applicable
from nsom_engine.settings import NUMERIC_ROLES, Role, Settings
from nsom_engine.support.progress import Progress, Update
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.document import steps
from nsom_gui.document.history import Held, Snapshot
from nsom_gui.document.origin import Opened, Origin
from nsom_gui.document.results import draw_of, fill_sheet
from nsom_gui.document.state import Selection
from nsom_gui.document.tracking import TrackedState, surveyed_settings

if TYPE_CHECKING:
    from nsom_engine.results.completion import Completion

__all__ = ["EXPORTING", "FILLING", "READING", "TESTING", "Document", "Selection"]

READING, FILLING, TESTING, EXPORTING = "Reading", "Filling", "Testing", "Exporting"


class Document(TrackedState):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.previews = TaskRunner(self)
        """Trial readings. They live here since a thread may outlast the dialog that wanted it."""
        self.results.kind_chosen.connect(self._on_kind_chosen)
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
        self.read(self.opened.origin, replace(self.read_options, **changes))

    def show(self, opened: Opened) -> None:
        """Another reading of the same origin is a step that can be undone, and keeps the edits."""
        settings = replace(self.settings, **surveyed_settings(opened.settings))
        before = self._opened
        if before is None or before.origin is not opened.origin:
            self.restore(opened, _without_columns(settings), {}, None, keeps_risk=False)
            return
        from nsom_gui.document.following import followed

        edited = {*self.corrections, *self.settings.distrusted}
        places = followed(edited, before.sheet, opened.sheet)
        corrections = {places[at]: new for at, new in self.corrections.items() if at in places}
        distrusted = frozenset(places[at] for at in self.settings.distrusted if at in places)
        if not before.sheet.frame.columns.equals(opened.sheet.frame.columns):
            settings = _without_columns(settings)
        settings = replace(settings, distrusted=distrusted)
        self._take(Snapshot(Held(opened), settings, corrections, None, self.results.keeps_risk))
        self._record("Read the file again")
        lost = len(edited) - len(places)
        self._caution(steps.not_found(lost) if lost else "")

    def change(self, **changes: Any) -> None:
        """Takes fields of `Settings` by name."""
        before = self.settings
        if self._change(**changes):
            name = steps.name_of_change(before, self.settings)
            self._record(name, merges=name in steps.BY_DEGREES)

    def correct(self, corrections: Corrections, without: Iterable[Cell] = ()) -> None:
        """Sets cells by hand, or rejects their fills with None. Reported cells are passed over."""
        new, kept = applicable(self.survey, corrections), self._corrections_without(without)
        name = steps.name_of_corrections(new) if new else "Delete"
        self._set_corrections({**kept, **new}, name)

    def uncorrect(self, cells: Iterable[Cell]) -> None:
        kept = self._corrections_without(cells)
        self._set_corrections(kept, steps.name_of_restoring(len(self.corrections) - len(kept)))

    def distrust(self, cells: Iterable[Cell], is_missing: bool = True) -> None:
        """A cell that is trusted again loses the value that was typed over it."""
        chosen, distrusted = frozenset(cells), self.settings.distrusted
        if not is_missing and (trusted := chosen & distrusted):
            self.results.corrections = self._corrections_without(trusted)
            self.result_changed.emit()
        self.change(distrusted=distrusted | chosen if is_missing else distrusted - chosen)

    def set_role(self, columns: tuple[int, ...], role: Role) -> None:
        chosen, kinds = dict.fromkeys(columns, role), self.sheet.frame.dtypes
        if role in NUMERIC_ROLES and any(kinds.iloc[each].kind not in "fiub" for each in columns):
            # These were read as text, so their numbers are still in the file.
            self.read_again(roles={**self.read_options.roles, **chosen})
        else:
            self.change(roles={**self.settings.roles, **chosen})

    def set_for_columns(self, name: str, columns: Iterable[int], value: object) -> None:
        """Changes a setting that is kept by column. `None` takes the columns out of it."""
        chosen = set(columns)
        kept = {at: each for at, each in getattr(self.settings, name).items() if at not in chosen}
        self.change(**{name: kept if value is None else kept | dict.fromkeys(chosen, value)})

    def select(
        self, columns: tuple[int, ...], row: int | None = None, rows: tuple[int, ...] = ()
    ) -> None:
        if (selection := Selection(columns, row, rows)) != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def fill(self) -> None:
        sheet, settings, keeps_risk = self.sheet, self.settings, self.results.keeps_risk

        def work(progress: Progress) -> tuple[Completion, Completion | None]:
            best = fill_sheet(sheet, settings, progress)
            return best, draw_of(best, progress) if keeps_risk else None

        on_error = partial(self.failed.emit, "The gaps could not be filled")
        self.tasks.start(FILLING, work, self._on_filled, on_error)

    def _corrections_without(self, cells: Iterable[Cell]) -> Corrections:
        dropped = set(cells)
        return {cell: new for cell, new in self.corrections.items() if cell not in dropped}

    def _set_corrections(self, corrections: Corrections, name: str) -> None:
        if corrections != self.corrections:
            self.results.corrections = corrections
            self.result_changed.emit()
            self._record(name)

    def _on_filled(self, results: tuple[Completion, Completion | None]) -> None:
        self._run = Held(results[0])
        self.results.take(*results)
        self.result_changed.emit()
        self._record("Fill gaps")

    def _on_kind_chosen(self) -> None:
        self._record("Keep risk realistic" if self.results.keeps_risk else "Use the best estimate")

    def _on_advanced(self, update: Update) -> None:
        if self.tasks.activity == FILLING and update.search is not self._growing_search:
            self._growing_search = update.search
            self.search_changed.emit()

    def _drop_growing_search(self) -> None:
        if self._growing_search is not None:
            self._growing_search = None
            self.search_changed.emit()


def _without_columns(settings: Settings) -> Settings:
    """For another sheet, where the same positions would mean other columns."""
    clusters = settings.clusters
    criterion = "validation" if clusters.criterion == "target" else clusters.criterion
    return replace(
        settings, bounds={}, clusters=replace(clusters, criterion=criterion, target=None)
    )
