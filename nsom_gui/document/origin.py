"""Where a sheet came from, and the sheet once it has been read and looked over."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nsom_engine import reading
from nsom_engine.reading.file_names import PASTED
from nsom_engine.reading.options import Ambiguous, ReadOptions
from nsom_engine.settings import Settings
from nsom_engine.support.errors import ReadError
from nsom_engine.support.progress import Progress
from nsom_gui.common.loading import load_libraries

if TYPE_CHECKING:
    from nsom_engine.checks import Finding
    from nsom_engine.data.survey import Survey
    from nsom_engine.projects import Project
    from nsom_engine.reading import Sheet, Source


@dataclass(eq=False)
class Origin:
    """A file, an example or a pasted block. It can be read again with other options."""

    name: str
    path: Path | None = None
    pasted: str | None = None
    source: Source | None = field(default=None, repr=False)
    """The file's content, once it has been loaded."""
    sheet_names: tuple[str, ...] = ()
    """Known even if the sheet that was tried cannot be read, so that another can be chosen."""

    @classmethod
    def file(cls, path: Path) -> Origin:
        return cls(path.name, path.absolute())

    @classmethod
    def example(cls, name: str) -> Origin:
        return cls(name)

    @classmethod
    def block(cls, text: str) -> Origin:
        return cls(PASTED, pasted=text)

    @classmethod
    def of_sheet(cls, sheet: Sheet) -> Origin:
        """One that a project holds, whose file may be gone."""
        if sheet.path is None and sheet.name == PASTED:
            return cls.block(sheet.source.data.decode(errors="replace"))
        return cls(sheet.name, sheet.path, None, sheet.source, sheet.sheet_names)

    @property
    def is_loaded(self) -> bool:
        return self.source is not None or self.pasted is not None

    def read(self, options: ReadOptions, progress: Progress) -> Sheet:
        load_libraries(progress)
        if self.pasted is not None:
            return reading.read_block(self.pasted, options, progress)
        if self.source is None and self.path is not None:
            self.source = reading.Source.open(self.path, progress)
        elif self.source is None:
            # With no path, an export is never offered a place inside NSOM's own folder.
            content = files("nsom_resources").joinpath("examples", self.name).read_bytes()
            self.source = reading.Source.from_bytes(content, self.name)
        try:
            sheet = reading.read_source(self.source, options, progress)
        except ReadError:
            if self.source.format.is_workbook and not self.sheet_names:
                self.sheet_names = _sheet_names(self.source, progress)
            raise
        self.sheet_names = sheet.sheet_names
        return sheet


@dataclass(frozen=True)
class Opened:
    origin: Origin
    options: ReadOptions
    """What the user chose. The sheet's own options also hold what was guessed."""
    sheet: Sheet
    survey: Survey
    settings: Settings
    """Those that the survey was made with."""

    @classmethod
    def read(
        cls, origin: Origin, options: ReadOptions, before: Opened | None, progress: Progress
    ) -> Opened:
        """The choices made for an earlier reading of the same origin are kept where they fit."""
        sheet = origin.read(options, progress)
        _learn_notations(sheet, progress)
        settings = Settings(holidays=False)
        if before is not None and before.origin is origin:
            settings = _settings_after(before, sheet)
        percent = sheet.percent_columns
        settings = replace(settings, roles=sheet.roles, percent=percent)
        return cls(origin, options, sheet, _survey(sheet, settings), settings)

    @classmethod
    def of_project(cls, project: Project, progress: Progress) -> Opened:
        sheet, settings = project.sheet, project.settings
        _learn_notations(sheet, progress)
        origin = Origin.of_sheet(sheet)
        return cls(origin, project.options, sheet, _survey(sheet, settings), settings)

    def with_settings(self, settings: Settings) -> Opened:
        return replace(self, survey=_survey(self.sheet, settings), settings=settings)

    def things_to_check(self, progress: Progress) -> tuple[Finding, ...]:
        """In the sheet as reported, so that a finding stays listed once it is dealt with."""
        from nsom_engine.checks import things_to_check

        survey = self.survey
        if self.settings.distrusted:
            survey = _survey(self.sheet, replace(self.settings, distrusted=frozenset()))
        return things_to_check(self.sheet.frame, survey, progress, self.sheet.show)


def answers_to(question: Ambiguous, options: ReadOptions) -> dict[str, ReadOptions]:
    """The options for each answer, by its words."""
    choices: dict[str, Any] = {words: value for value, words in question.choices}
    return {
        words[:1].upper() + words[1:]: replace(options, **{question.option: value})
        for words, value in choices.items()
    }


def _settings_after(before: Opened, sheet: Sheet) -> Settings:
    from nsom_gui.document.following import followed

    settings, frame = before.settings, sheet.frame
    distrusted = frozenset(followed(settings.distrusted, before.sheet, sheet).values())
    is_same_sheet = sheet.options.sheet == before.sheet.options.sheet
    if not (is_same_sheet and frame.columns.equals(before.sheet.frame.columns)):
        return Settings(holidays=False, distrusted=distrusted)
    is_in_order = frame.index.dtype.kind == "M" or settings.layout == "panel"
    return replace(settings, distrusted=distrusted, past_only=settings.past_only and is_in_order)


def _learn_notations(sheet: Sheet, progress: Progress) -> None:
    for column in range(sheet.frame.shape[1]):
        progress.check()
        sheet.notation(column)  # cached here, and not on the window's thread


def _sheet_names(source: Source, progress: Progress) -> tuple[str, ...]:
    from nsom_engine.reading.formats.workbooks import Workbook

    return Workbook(source, progress).sheet_names


def _survey(sheet: Sheet, settings: Settings) -> Survey:
    from nsom_engine.data.survey import survey

    surveyed = survey(sheet.dataset, settings)
    _ = surveyed.counts, surveyed.quarterly  # likewise cached
    return surveyed
