"""The open sheet, its settings, its result and the selection: all that the panels share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal, SignalInstance

from nsom_engine.errors import SettingsError
from nsom_engine.progress import Progress, Update
from nsom_engine.reading.options import ReadOptions
from nsom_engine.reading.units import Unit, shared_unit
from nsom_engine.settings import Role, Settings
from nsom_gui.derived import Derived
from nsom_gui.origin import Opened, Origin
from nsom_gui.results import Results, draw_of, fill_sheet
from nsom_gui.tasks import TaskRunner
from nsom_gui.words import NUMERIC_ROLES

if TYPE_CHECKING:
    from nsom_engine.checks import Finding
    from nsom_engine.completion import Completion
    from nsom_engine.evidence import Evidence, SizeSearch
    from nsom_engine.preparing.survey import Survey
    from nsom_engine.reading import Sheet
    from nsom_gui.sheet.contents import Contents

READING, FILLING, TESTING, EXPORTING = "Reading", "Filling", "Testing", "Exporting"

_COLUMNS_IN_VIEW = 6
_REFUSED = "The setting could not be changed"
_OF_COLUMNS = ("layout", "roles", "quantities", "percent")
_SURVEYED_SETTINGS = (*_OF_COLUMNS, "edges", "holidays", "past_only", "covers", "distrusted")


@dataclass(frozen=True)
class Selection:
    """Positions in the sheet's frame."""

    columns: tuple[int, ...] = ()
    """The chosen series. The first is the one that the others are compared with."""
    row: int | None = None
    """The row of the current cell."""
    rows: tuple[int, ...] = ()
    """Further chosen dates, such as the members of a map's unit. They include `row`."""

    @property
    def column(self) -> int | None:
        return self.columns[0] if self.columns else None


class Document(QObject):
    first_sheet_coming = Signal()
    """Sent just before the first `sheet_changed`, in time to make the widgets that hear it."""
    sheet_changed = Signal()
    settings_changed = Signal()
    survey_changed = Signal()
    result_changed = Signal()
    """A result arrived, went out of date or became current again."""
    search_changed = Signal()
    selection_changed = Signal()
    unreadable = Signal(object, object, object)
    """The origin, the options that were tried, and the exception."""
    failed = Signal(str, object)
    """What could not be done, and the exception."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = Settings(holidays=False)
        self.results = Results(self)
        self.findings: Derived[tuple[Finding, ...]] = Derived(self)
        """Things to check before filling."""
        self.selection = Selection()
        self.tasks = TaskRunner(self)
        """Reading, filling, testing and exporting, which exclude each other."""
        self.surveys = TaskRunner(self)
        self.previews = TaskRunner(self)
        """Trial readings. They live here since a thread may outlast the dialog that wanted it."""
        self._opened: Opened | None = None
        self._contents: Contents | None = None
        self._growing_search: SizeSearch | None = None
        self.results.changed.connect(self.result_changed)
        self.results.failed.connect(partial(self.failed.emit, "The fills could not be drawn"))
        self.findings.failed.connect(partial(self.failed.emit, "The sheet could not be checked"))
        self.tasks.advanced.connect(self._on_advanced)
        self.tasks.busy_changed.connect(self._drop_growing_search)

    @property
    def state_signals(self) -> tuple[SignalInstance, ...]:
        """Those that can change what the user may do next."""
        changes = self.sheet_changed, self.settings_changed, self.survey_changed
        work = self.tasks.busy_changed, self.results.draws.busy_changed
        return *changes, self.result_changed, *work

    @property
    def has_sheet(self) -> bool:
        return self._opened is not None

    @property
    def opened(self) -> Opened:
        assert self._opened is not None
        return self._opened

    @property
    def sheet(self) -> Sheet:
        return self.opened.sheet

    @property
    def survey(self) -> Survey:
        """What a run would do. Just after a change of settings it may be a moment behind."""
        return self.opened.survey

    @property
    def completion(self) -> Completion | None:
        """The last result, with the kind of fills that the user chose."""
        return self.results.shown

    @property
    def contents(self) -> Contents:
        from nsom_gui.sheet.contents import Contents

        now = Contents(self.sheet, self.survey, self.completion, self.is_out_of_date)
        if self._contents is None or not now.is_like(self._contents):
            self._contents = now
        return self._contents

    @property
    def read_options(self) -> ReadOptions:
        """The user's choices for reading, with the roles that were set since."""
        options, as_read = self.opened.options, self.sheet.roles
        roles = {at: role for at, role in self.settings.roles.items() if role != as_read.get(at)}
        return replace(options, roles={**options.roles, **roles})

    @property
    def cells_to_fill(self) -> int:
        return sum(count for status, count in self.survey.counts.items() if status.is_filled)

    @property
    def has_work(self) -> bool:
        """Gaps to fill, or quarters to split into months."""
        return self.cells_to_fill > 0 or 3 in self.settings.covers.values()

    @property
    def open_quarters(self) -> list[int]:
        """The quarterly reporters for which the user has not said what a figure covers."""
        return [at for at in self.survey.quarterly if at not in self.settings.covers]

    @property
    def is_out_of_date(self) -> bool:
        return self.completion is not None and self.completion.settings != self.settings

    @property
    def current(self) -> Completion | None:
        """The result, if it matches the settings. Nothing else may be exported."""
        return None if self.is_out_of_date else self.completion

    @property
    def evidence(self) -> Evidence | None:
        return None if self.completion is None else self.completion.evidence

    @property
    def is_searching(self) -> bool:
        return self._growing_search is not None

    @property
    def search(self) -> SizeSearch | None:
        """The search for map sizes: the one under way, or else the result's."""
        return self._growing_search or (self.evidence.search if self.evidence else None)

    @property
    def can_fill(self) -> bool:
        return self._is_idle and self.current is None and self.has_work

    @property
    def can_export(self) -> bool:
        """A sheet with nothing to fill can still be saved as a clean table."""
        if not self._is_idle or self.results.is_waiting:
            return False
        return self.current is not None or not (self.has_work or self.surveys.is_busy)

    @property
    def numeric_columns(self) -> list[int]:
        return [at for at, role in enumerate(self.survey.roles) if role in NUMERIC_ROLES]

    @property
    def learnable_columns(self) -> list[int]:
        """Those of numbers or of categories."""
        roles = (*NUMERIC_ROLES, Role.CATEGORY)
        return [at for at, role in enumerate(self.survey.roles) if role in roles]

    @property
    def _is_idle(self) -> bool:
        return self.has_sheet and not self.tasks.is_busy

    def column_name(self, column: int) -> str:
        return str(self.sheet.frame.columns[column])

    def holds_numbers(self, column: int) -> bool:
        return self.survey.roles[column] in NUMERIC_ROLES

    def unit(self, *columns: int) -> Unit:
        """The one that these columns share; with none given, that of the whole sheet."""
        return shared_unit(self.sheet, self.survey, columns or self.numeric_columns)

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
        self.surveys.cancel()
        self.tasks.cancel()
        if (before := self._opened) is None:
            self.first_sheet_coming.emit()
        self._opened = opened
        self.results.take(None)
        self.settings = replace(self.settings, **_surveyed(opened.settings))
        columns = opened.sheet.frame.columns
        if before and before.origin is opened.origin and before.sheet.frame.columns.equals(columns):
            self.selection = Selection(self.selection.columns, 0)
        else:
            self.selection = Selection((self._first_to_show(),), 0)
            self.settings = _without_columns(self.settings)
        self._check_sheet()
        self.sheet_changed.emit()
        self._drop_idle_answers()

    def change(self, **changes: Any) -> None:
        """Takes fields of `Settings` by name."""
        before, was_out_of_date = self.settings, self.is_out_of_date
        try:
            self.settings = replace(before, **changes)
        except SettingsError as error:
            self.settings_changed.emit()  # so that the widget goes back
            self.failed.emit(_REFUSED, error)
        if self.settings == before:
            return
        if self.has_sheet and _surveyed(self.settings) != _surveyed(before):
            opened, settings = self.opened, self.settings
            self.surveys.start(
                "Finding the gaps",
                lambda _: opened.with_settings(settings),
                self._on_surveyed,
                self._on_survey_failed,
            )
        self.settings_changed.emit()
        if self.is_out_of_date != was_out_of_date:
            self.result_changed.emit()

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
            return best, draw_of(best) if keeps_risk else None

        on_error = partial(self.failed.emit, "The gaps could not be filled")
        self.tasks.start(FILLING, work, self._on_filled, on_error)

    def _check_sheet(self) -> None:
        opened = self.opened
        key = opened.sheet, [getattr(opened.settings, name) for name in _OF_COLUMNS]
        self.findings.ask(key, opened.things_to_check)

    def _first_to_show(self) -> int:
        """A column with gaps, unless the sheet would have to scroll far to reach it."""
        from nsom_engine.completion import filled_cells

        in_view = enumerate(filled_cells(self.survey.status[:, :_COLUMNS_IN_VIEW]).T)
        with_gaps = [column for column, gaps in in_view if gaps.any()]
        return (with_gaps or self.numeric_columns or [0])[0]

    def _on_surveyed(self, opened: Opened) -> None:
        self._opened = opened
        self._check_sheet()
        self.survey_changed.emit()
        self._drop_idle_answers()

    def _drop_idle_answers(self) -> None:
        """A column that no longer counts as quarterly has no field to take its answer back."""
        self.set_for_columns("covers", self.settings.covers.keys() - self.survey.quarterly, None)

    def _on_survey_failed(self, error: Exception) -> None:
        self.change(**_surveyed(self.opened.settings))
        self.failed.emit(_REFUSED, error)

    def _on_filled(self, results: tuple[Completion, Completion | None]) -> None:
        self.results.take(*results)
        self.result_changed.emit()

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


def _surveyed(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in _SURVEYED_SETTINGS}
