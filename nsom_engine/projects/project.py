"""A piece of work as a value, and the rules for changing it. Light to import.

`nsom-fill` drives one, the window shows one, undo keeps them and a `.nsom` file stores one.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from nsom_engine.reading.options import ReadOptions
from nsom_engine.results.corrections import Corrections, applicable
from nsom_engine.settings import NUMERIC_ROLES, Cell, Role, Settings
from nsom_engine.support.progress import Progress

if TYPE_CHECKING:
    from nsom_engine.data.survey import Survey
    from nsom_engine.reading import Sheet
    from nsom_engine.results.completion import Completion

DEFAULTS = Settings(holidays=False)

_OF_THE_GAPS = ("layout", "edges", "holidays", "past_only")
"""The choices that suit one sheet, and must not pass unseen to another."""
_SECONDS_WORTH_KEEPING = 15


@dataclass(frozen=True)
class Project:
    sheet: Sheet
    options: ReadOptions
    """What the user chose. The sheet's own options also hold what was guessed."""
    settings: Settings
    corrections: Corrections = field(default_factory=dict)
    """Also those that do not fit the settings: they count again once they do."""
    result: Completion | None = None
    """The best estimate, uncorrected. It is out of date if its settings are not `settings`."""
    keeps_risk: bool = False
    """Whether the user works with the draw of the settings' seed, not with the best estimate."""

    @classmethod
    def new(
        cls, sheet: Sheet, options: ReadOptions | None = None, settings: Settings = DEFAULTS
    ) -> Project:
        """Not yet filled. The sheet says what its columns are, where `settings` does not."""
        roles, percent = (
            sheet.roles | dict(settings.roles),
            settings.percent | sheet.dataset.percent,
        )
        return cls(sheet, options or ReadOptions(), replace(settings, roles=roles, percent=percent))

    @property
    def is_out_of_date(self) -> bool:
        return self.result is not None and self.result.settings != self.settings

    @property
    def edited(self) -> set[Cell]:
        """The cells that the user has changed one by one, which only a project can bring back."""
        return {*self.corrections, *self.settings.distrusted}

    @property
    def is_slow_to_redo(self) -> bool:
        settings, result = self.settings, self.result
        is_set_up = (
            self.chosen_roles or settings.quantities or settings.bounds or settings.overruled
        )
        return bool(is_set_up or (result and result.seconds > _SECONDS_WORTH_KEEPING))

    @property
    def chosen_roles(self) -> dict[int, Role]:
        """Those that the user gave the reader, or has set since."""
        as_read = self.sheet.roles
        changed = {at: role for at, role in self.settings.roles.items() if role != as_read.get(at)}
        return {**self.options.roles, **changed}

    @property
    def read_options(self) -> ReadOptions:
        """To read the file again as the user has set it up."""
        return replace(self.options, roles=self.chosen_roles)

    def is_like(self, other: Project | None) -> bool:
        """Whether saving either would store the same."""
        if other is None or self.sheet is not other.sheet or self.result is not other.result:
            return False
        choices = ("options", "settings", "corrections", "keeps_risk")
        return all(getattr(self, name) == getattr(other, name) for name in choices)

    def survey(self, progress: Progress | None = None) -> Survey:
        """What a run would do with each cell."""
        from nsom_engine.data.structures import survey

        return survey(self.sheet.dataset, self.settings, progress)

    def completion(self, progress: Progress | None = None) -> Completion:
        """What an export holds: the kind of fills that the user chose, and the corrections."""
        result = self.filled(progress).result
        assert result is not None
        drawn = result.drawn(self.settings.seed, progress) if self.keeps_risk else result
        return self.applied_to(drawn)

    def applied_to(self, result: Completion) -> Completion:
        return result.corrected(applicable(result.survey, self.corrections))

    def filled(self, progress: Progress | None = None) -> Project:
        """Itself, if its result is up to date."""
        from nsom_engine.imputation import pipeline

        if self.result is not None and not self.is_out_of_date:
            return self
        return replace(self, result=pipeline.complete(self.sheet.dataset, self.settings, progress))

    def with_settings(self, **changes: Any) -> Project:
        """Takes fields of `Settings` by name."""
        return replace(self, settings=replace(self.settings, **changes))

    def with_columns(self, name: str, values: Mapping[int, object]) -> Project:
        """Changes a setting that is kept by column. `None` takes a column out of it."""
        merged = {**getattr(self.settings, name), **values}
        return self.with_settings(**{name: {at: v for at, v in merged.items() if v is not None}})

    def must_read_again_for(self, roles: Mapping[int, Role]) -> bool:
        """The numbers of a column that was read as text are still in the file."""
        return any(role in NUMERIC_ROLES and at in self.sheet.texts for at, role in roles.items())

    def without_idle_covers(self, surveyed: Survey) -> Project:
        """What a figure covers is said only of a slower series, and must fit its rhythm."""
        idle = [
            at
            for at, periods in self.settings.covers.items()
            if at not in surveyed.rhythms or periods not in surveyed.rhythms[at].answers
        ]
        return self.with_columns("covers", dict.fromkeys(idle)) if idle else self

    def corrected(self, corrections: Corrections, without: Iterable[Cell] = ()) -> Project:
        """With these cells set by hand, or rejected for None, and the others' corrections kept."""
        dropped = set(without)
        kept = {cell: new for cell, new in self.corrections.items() if cell not in dropped}
        return replace(self, corrections={**kept, **corrections})

    def distrusting(self, cells: Iterable[Cell]) -> Project:
        return self.with_settings(distrusted=self.settings.distrusted | frozenset(cells))

    def trusting(self, cells: Iterable[Cell]) -> Project:
        """A cell that is trusted again loses the value that was typed over it."""
        trusted = self.settings.distrusted & frozenset(cells)
        project = self.corrected({}, trusted) if trusted & self.corrections.keys() else self
        return project.with_settings(distrusted=self.settings.distrusted - trusted)

    def for_another_file(self, sheet: Sheet, options: ReadOptions) -> Project:
        """Only the method and its parameters are kept."""
        usual = {name: getattr(DEFAULTS, name) for name in _OF_THE_GAPS}
        return Project.new(sheet, options, replace(self.settings.moved({}, {}), **usual))

    def read_again(self, sheet: Sheet, options: ReadOptions) -> Project:
        """For another reading of the same file. Each edit follows its cell, if it is read."""
        from nsom_engine.projects.matching import followed

        old, settings = self.sheet, self.settings
        places = followed(self.edited, old, sheet)
        named = old.dataset.columns_in(sheet.dataset)
        if named and old.options.sheet == sheet.options.sheet:
            is_in_order = sheet.dates is not None or settings.layout == "panel"
            settings = replace(
                settings.moved(named, places),
                roles={},
                percent=frozenset(),
                past_only=settings.past_only and is_in_order,
            )
        else:
            fresh = self.for_another_file(sheet, options).settings
            settings = replace(fresh, distrusted=settings.moved({}, places).distrusted)
        corrections = {places[at]: new for at, new in self.corrections.items() if at in places}
        project = Project.new(sheet, options, settings)
        return replace(project, corrections=corrections, keeps_risk=self.keeps_risk)
