"""What can be asked of the document. The ways to change it are in `document`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal, SignalInstance

from nsom_engine.data.status import Status
from nsom_engine.projects.project import DEFAULTS, Project
from nsom_engine.reading.units import Unit, shared_unit
from nsom_engine.settings import NUMERIC_ROLES, Role, Settings
from nsom_engine.support.progress import Progress
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.document.results import Results, filled

if TYPE_CHECKING:
    from nsom_engine.data.rhythms import Rhythm
    from nsom_engine.data.survey import Survey
    from nsom_engine.reading import Sheet
    from nsom_engine.results.completion import Completion
    from nsom_engine.results.corrections import Corrections
    from nsom_engine.results.evidence import Evidence, SizeSearch
    from nsom_gui.document.contents import Contents
    from nsom_gui.document.origin import Opened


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


class State(QObject):
    first_sheet_coming = Signal()
    """Sent just before the first `sheet_changed`, in time to make the widgets that hear it."""
    sheet_changed = Signal()
    settings_changed = Signal()
    survey_changed = Signal()
    result_changed = Signal()
    """A result arrived, was corrected, went out of date or became current again."""
    work_changed = Signal()
    """Something that a project stores has changed."""
    search_changed = Signal()
    selection_changed = Signal()
    unreadable = Signal(object, object, object)
    """The origin, the options that were tried, and the exception."""
    failed = Signal(str, object)
    """What could not be done, and the exception."""
    cautioned = Signal(str)
    """A change had a consequence that the user may not expect."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.results = Results(self)
        self.selection = Selection()
        self.tasks = TaskRunner(self)
        """Reading, filling, testing and exporting, which exclude each other."""
        self.surveys = TaskRunner(self)
        self._project: Project | None = None
        self._opened: Opened | None = None
        self._contents: Contents | None = None
        self._growing_search: SizeSearch | None = None
        self.results.changed.connect(self.result_changed)
        self.results.failed.connect(partial(self.failed.emit, "The fills could not be drawn"))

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
    def project(self) -> Project:
        assert self._project is not None
        return self._project

    @property
    def settings(self) -> Settings:
        return self._project.settings if self._project else DEFAULTS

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
        """The last result, with the kind of fills that the user chose and the corrections."""
        return self.results.shown

    @property
    def corrections(self) -> Corrections:
        """Also those that do not fit the present settings: they count again once they do."""
        return self._project.corrections if self._project else {}

    @property
    def contents(self) -> Contents:
        from nsom_gui.document.contents import Contents

        stale = self.is_out_of_date
        now = Contents(self.sheet, self.survey, self.completion, stale, self.corrections)
        if self._contents is None or not now.is_like(self._contents):
            self._contents = now
        return self._contents

    @property
    def cells_to_fill(self) -> int:
        return sum(count for status, count in self.survey.counts.items() if status.is_filled)

    @property
    def open_gaps(self) -> int:
        """The cells to fill, less those that the user has set by hand or rejected."""
        status, own = self.survey.status, self.contents.own
        return self.cells_to_fill - sum(Status(status[cell]).is_filled for cell in own)

    @property
    def has_work(self) -> bool:
        """Gaps to fill, or a slower series' figures to split."""
        return self.cells_to_fill > 0 or any(each > 1 for each in self.settings.covers.values())

    @property
    def open_rhythms(self) -> dict[Rhythm, list[int]]:
        """The slower series for which the user has not said what a figure covers."""
        columns: dict[Rhythm, list[int]] = {}
        for at, rhythm in self.survey.rhythms.items():
            if at not in self.settings.covers:
                columns.setdefault(rhythm, []).append(at)
        return columns

    @property
    def is_out_of_date(self) -> bool:
        return self._project is not None and self._project.is_out_of_date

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

    def result_to_export(self) -> Callable[[Progress], Completion]:
        """To call on a worker. With nothing to fill there may have been no run, so it makes one."""
        project, result = self.project, self.current
        return lambda progress: result or filled(project, progress).completion(progress)
