"""Saves a project, and opens it again without refitting and without its source file."""

import os
import zlib
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from nsom_engine.data.survey import holidays_in, survey
from nsom_engine.imputation.pipeline import assembled
from nsom_engine.projects.archive import damaged, packed, unpacked
from nsom_engine.projects.project import Project
from nsom_engine.projects.record import AddedColumn, OwnDraw, Record, Run, as_parts, from_parts
from nsom_engine.reading import Sheet, Source, read_source
from nsom_engine.results.completion import Completion
from nsom_engine.support.errors import ProjectError, WriteError
from nsom_engine.support.permissions import Permissions
from nsom_engine.support.progress import Progress
from nsom_engine.writing.atomic import require_writable, write_all

_SOURCE, _LISTING = "source", "source.fills"


def save_project(
    project: Project, path: str | os.PathLike[str], progress: Progress | None = None
) -> None:
    """Atomically: whatever happens, `path` holds the old project or the new one."""
    path, progress, sheet = Path(path), progress or Progress(), project.sheet
    require_writable(path)
    if sheet.source.is_at(path):
        raise WriteError(f"{path} is the file that was read. Choose another name.")
    progress.begin(f"Saving {path.name}", until=0)
    record = Record(
        sheet.name,
        sheet.path is not None,
        project.options,
        sheet.options,
        _table_checksum(sheet),
        project.settings,
        tuple((*cell, correction) for cell, correction in project.corrections.items()),
        project.keeps_risk,
        _run_of(project.result) if project.result else None,
    )
    parts = {_SOURCE: sheet.source.data, **as_parts(record)}
    if len(sheet.earlier.rows) and sheet.source.listing:
        parts[_LISTING] = sheet.source.listing
    write_all({path: packed(parts, progress)}, sheet.source.permissions, progress)


def open_project(path: str | os.PathLike[str], progress: Progress | None = None) -> Project:
    """A project keeps no folder's name, so its source counts as lying beside it."""
    path, progress = Path(path).absolute(), progress or Progress()
    progress.begin(f"Opening {path.name}", until=0)
    parts = unpacked(path, progress)
    try:
        record, content = from_parts(parts), parts[_SOURCE]
    except (ValueError, TypeError, LookupError, AttributeError, EOFError) as error:
        raise damaged(path) from error
    # A Windows path takes either kind of slash as the end of a folder's name.
    name = PureWindowsPath(record.source_name).name
    source = Source.from_bytes(content, name, path.parent / name if record.was_a_file else None)
    source.permissions, source.listing = Permissions.of(path), parts.get(_LISTING)
    sheet = read_source(source, record.resolved_options, progress)
    if _table_checksum(sheet) != record.table_checksum:
        raise ProjectError(
            f"The sheet in {path.name} does not read as it did when it was saved. "
            "Open it with the version of NSOM that saved it."
        )
    return Project(
        sheet,
        record.chosen_options,
        record.settings,
        {(row, column): correction for row, column, correction in record.corrections},
        _result_of(record.run, sheet, progress) if record.run else None,
        record.keeps_risk,
    )


def _run_of(result: Completion) -> Run:
    surveyed = result.survey
    drawn = result.kept_draws.get(result.settings.seed)
    draw = OwnDraw(drawn[0], _stored(drawn[1])) if drawn else None
    guesses = surveyed.status, surveyed.roles, surveyed.quantities, surveyed.filled_as
    return Run(result.settings, result.seconds, *guesses, result.fills, _stored(result.added), draw)


def _stored(added: dict[int, pd.Series]) -> dict[int, AddedColumn]:
    return {at: AddedColumn(str(new.name), new.to_numpy(float)) for at, new in added.items()}


def _result_of(run: Run, sheet: Sheet, progress: Progress) -> Completion:
    frame = sheet.frame.copy(deep=False)
    as_then = replace(run.settings, roles=dict(enumerate(run.roles)))
    surveyed = replace(
        survey(sheet.dataset, as_then, progress),
        status=run.status,
        holidays=holidays_in(run.status, frame.notna().to_numpy()),
        quantities=run.quantities,
        filled_as=run.filled_as,
    )

    def series(added: dict[int, AddedColumn]) -> dict[int, pd.Series]:
        return {at: pd.Series(new.values, frame.index, name=new.name) for at, new in added.items()}

    draw = (run.draw.values, series(run.draw.added)) if run.draw else None
    return assembled(surveyed, run.settings, run.fills, series(run.added), run.seconds, draw)


def _table_checksum(sheet: Sheet) -> int:
    """Of the numbers and where they are, which is what fills and edits depend on."""
    checksum = 0
    for column in sheet.values.T:
        numbers = np.where(np.isnan(column), np.inf, column).astype("<f8")
        checksum = zlib.crc32(numbers.tobytes(), checksum)
    return checksum
