"""Which files a call fills, and where each one's output goes."""

import re
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from nsom_engine.projects import SUFFIX, is_project
from nsom_engine.reading.file_names import SUFFIXES, name_parts, stem_of
from nsom_engine.support.errors import ReadError, SettingsError, WriteError
from nsom_engine.support.permissions import Permissions, make_folder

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


def errands_from(arguments: Namespace) -> tuple[list[Errand], dict[Path, str]]:
    """Also what a folder holds besides, each with why it is skipped."""
    source, output, project = arguments.input, arguments.output, arguments.project
    if not source.is_dir():
        if project and not is_project(project):
            raise SettingsError(f"--project takes a name that ends in {SUFFIX}; not {project}.")
        if output and is_project(output):
            raise SettingsError("To save a project, give its name with --project.")
        is_folder = output and output.is_dir()
        folder = output if is_folder else None
        return [Errand(source, None if is_folder else output, project, folder)], {}

    sheets, skipped = _sheets_in(source)
    for folder in filter(None, (output, project)):
        _make_folder(folder, source)
    stems = Counter(stem_of(path).casefold() for path in sheets)
    errands = []
    for path in sheets:
        has_namesake = stems[stem_of(path).casefold()] > 1
        name = (path.name if has_namesake else stem_of(path)) + SUFFIX
        errands.append(Errand(path, None, project and project / name, output, has_namesake))
    return errands, skipped


def _sheets_in(folder: Path) -> tuple[list[Path], dict[Path, str]]:
    try:
        reasons = {path: _why_skipped(path) for path in sorted(folder.iterdir())}
    except OSError as error:
        raise ReadError(f"{folder} cannot be opened: {error.strerror}.") from error
    skipped = {path: reason for path, reason in reasons.items() if reason}
    if len(skipped) == len(reasons):
        lines = "".join(f"\n  {path.name}: {reason}." for path, reason in skipped.items())
        raise ReadError(
            f"{folder} holds no CSV or text file, workbook or Parquet file to fill.{lines}"
        )
    return [path for path in reasons if path not in skipped], skipped


def _why_skipped(path: Path) -> str:
    if not path.is_file():
        return "a folder" if path.is_dir() else "not an ordinary file"
    if path.name.startswith((".", "~")):
        return "a hidden or temporary file"
    if not _is_sheet(path):
        return "its name does not end like a sheet’s"
    return "named like NSOM’s own output" if _OUR_OUTPUT.search(path.name) else ""


def _make_folder(folder: Path, source: Path) -> None:
    if not folder.is_dir() and (_is_sheet(folder) or is_project(folder)):
        raise SettingsError(f"For a folder of sheets, give a folder to write to; not {folder}.")
    try:
        make_folder(folder, Permissions.of(source))
    except OSError as error:
        raise WriteError(f"The folder {folder} cannot be made: {error.strerror}.") from error


def _is_sheet(path: Path) -> bool:
    return name_parts(path)[1].lower() in SUFFIXES
