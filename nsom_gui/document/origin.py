"""Where a sheet came from, and a worker's part in opening and saving. Nothing here uses Qt."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nsom_engine import projects, reading
from nsom_engine.projects.project import Project
from nsom_engine.reading.file_names import PASTED
from nsom_engine.reading.options import Ambiguous, ReadOptions
from nsom_engine.settings import Settings
from nsom_engine.support.errors import ReadError
from nsom_engine.support.progress import Progress
from nsom_gui.common.loading import load_libraries, load_projects

if TYPE_CHECKING:
    from nsom_engine.checks import Finding
    from nsom_engine.data.survey import Survey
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
        if sheet.source.is_pasted:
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
    """A project, and the survey for its settings."""

    origin: Origin
    project: Project
    survey: Survey

    @property
    def sheet(self) -> Sheet:
        return self.project.sheet

    @property
    def options(self) -> ReadOptions:
        return self.project.options

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @classmethod
    def read(
        cls, origin: Origin, options: ReadOptions, before: Opened | None, progress: Progress
    ) -> Opened:
        """The choices made for an earlier reading of the same origin are kept where they fit."""
        sheet = origin.read(options, progress)
        if before is not None and before.origin is origin:
            return cls.of(before.project.read_again(sheet, options), progress, origin)
        return cls.of(Project.new(sheet, options), progress, origin)

    @classmethod
    def of(cls, project: Project, progress: Progress, origin: Origin | None = None) -> Opened:
        """What is slow to work out is cached here, and not on the window's thread."""
        sheet = project.sheet
        for column in range(sheet.frame.shape[1]):
            progress.check()
            sheet.notation(column)
        if project.result is not None:
            _ = project.result.counts
        return cls(origin or Origin.of_sheet(sheet), project, _survey(project))

    @classmethod
    def stored(cls, path: Path, progress: Progress) -> Opened:
        return cls.of(read_project(path, progress), progress)

    def with_settings(self, settings: Settings) -> Opened:
        project = replace(self.project, settings=settings)
        return Opened(self.origin, project, _survey(project))

    def things_to_check(self, progress: Progress) -> tuple[Finding, ...]:
        from nsom_engine.checks import in_reported

        return in_reported(self.survey, self.settings, progress, self.sheet.show)


def read_project(path: Path, progress: Progress) -> Project:
    load_projects(progress)
    return projects.open_project(path, progress)


def write_project(project: Project, path: Path, progress: Progress) -> None:
    load_projects(progress)
    projects.save_project(project, path, progress)


def written_at(path: Path) -> float:
    """In seconds since the epoch; 0 if there is no such file to be seen."""
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def answers_to(question: Ambiguous, options: ReadOptions) -> dict[str, ReadOptions]:
    """The options for each answer, by its words."""
    choices: dict[str, Any] = {words: value for value, words in question.choices}
    return {
        words[:1].upper() + words[1:]: replace(options, **{question.option: value})
        for words, value in choices.items()
    }


def _sheet_names(source: Source, progress: Progress) -> tuple[str, ...]:
    from nsom_engine.reading.formats.workbooks import Workbook

    return Workbook(source, progress).sheet_names


def _survey(project: Project) -> Survey:
    surveyed = project.survey()
    _ = surveyed.counts, surveyed.rhythms, surveyed.assumptions
    return surveyed
