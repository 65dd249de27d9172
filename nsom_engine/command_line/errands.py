"""Which files a call fills, and where each one's output goes."""

import re
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from nsom_engine.errors import ReadError, SettingsError, WriteError
from nsom_engine.projects import SUFFIX, is_project
from nsom_engine.reading.file_names import SUFFIXES, name_parts, stem_of

_OUR_OUTPUT = re.compile(r"\.(filled|fills|mask)\.", re.I)


@dataclass(frozen=True)
class Errand:
    input: Path
    output: Path | None
    """None for the usual name."""
    project: Path | None
    folder: Path | None = None
    """Where the usual name goes, if not beside the input."""
    has_namesake: bool = False
    """Another input differs only in its format, so the usual name must say which this was."""

    def output_for(self, usual: Path) -> Path:
        name = usual.name
        if self.has_namesake:
            name = self.input.name + name[name.rindex(".filled") :]
        return self.output or (self.folder or usual.parent) / name


def errands_from(arguments: Namespace) -> list[Errand]:
    source, output, project = arguments.input, arguments.output, arguments.project
    if not source.is_dir():
        if project and not is_project(project):
            raise SettingsError(f"--project takes a name that ends in {SUFFIX}; not {project}.")
        if output and is_project(output):
            raise SettingsError("To save a project, give its name with --project.")
        is_folder = output and output.is_dir()
        return [
            Errand(source, None if is_folder else output, project, output if is_folder else None)
        ]

    sheets = _sheets_in(source)
    for folder in filter(None, (output, project)):
        _make_folder(folder)
    stems = Counter(stem_of(path).casefold() for path in sheets)
    errands = []
    for path in sheets:
        has_namesake = stems[stem_of(path).casefold()] > 1
        name = (path.name if has_namesake else stem_of(path)) + SUFFIX
        errands.append(Errand(path, None, project and project / name, output, has_namesake))
    return errands


def _sheets_in(folder: Path) -> list[Path]:
    try:
        named = sorted(path for path in folder.iterdir() if _is_sheet(path))
    except OSError as error:
        raise ReadError(f"{folder} cannot be opened: {error.strerror}.") from error
    sheets = [path for path in named if path.is_file() and not _OUR_OUTPUT.search(path.name)]
    if not sheets:
        raise ReadError(f"{folder} holds no CSV or text file, workbook or Parquet file to fill.")
    return sheets


def _make_folder(folder: Path) -> None:
    if not folder.is_dir() and (_is_sheet(folder) or is_project(folder)):
        raise SettingsError(f"For a folder of sheets, give a folder to write to; not {folder}.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WriteError(f"The folder {folder} cannot be made: {error.strerror}.") from error


def _is_sheet(path: Path) -> bool:
    return name_parts(path)[1].lower() in SUFFIXES and not path.name.startswith((".", "~"))
