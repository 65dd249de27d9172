"""Saves a project, and opens it again without reading, without fitting and without its source."""

import os
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.cluster_settings import ClusterSettings
from nsom_engine.data.columns import Categories
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.row_index import RowIndex
from nsom_engine.data.structures import with_structures
from nsom_engine.data.survey import Survey, survey_cells
from nsom_engine.imputation.pipeline import assembled
from nsom_engine.projects import schema
from nsom_engine.projects.archive import MISFITS, Parts, damaged, packed, unpacked
from nsom_engine.projects.evidence_cache import put_cache, with_cache
from nsom_engine.projects.migrations import migrate
from nsom_engine.projects.project import Project
from nsom_engine.projects.stored_table import (
    notes_from,
    options_from,
    sheet_from,
    source_from,
    source_parts,
    stored_notes,
    stored_table,
)
from nsom_engine.registry import DEFAULT_METHOD, METHODS
from nsom_engine.results.completion import Completion
from nsom_engine.results.fills import Fills
from nsom_engine.settings import Assumed, MapSettings, Quantity, Role, Settings
from nsom_engine.support.errors import WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing.atomic import require_writable, write_all

Ids = tuple[str, ...]

_BY_COLUMN = ("roles", "quantities", "bounds", "covers")


def save_project(
    project: Project, path: str | os.PathLike[str], progress: Progress | None = None
) -> None:
    """Atomically: whatever happens, `path` holds the old project or the new one."""
    path, progress = Path(path), progress or Progress()
    sheet, result, ids = project.sheet, project.result, project.sheet.ids
    require_writable(path)
    if sheet.source.is_at(path):
        raise WriteError(f"{path} is the file that was read. Choose another name.")
    progress.begin(f"Saving {path.name}", until=0)
    edited = project.settings.distrusted | (result.settings.distrusted if result else set())
    record = schema.Record(
        tables={schema.MAIN_TABLE: stored_table(sheet, project.options, edited)},
        settings=_stored_settings(project.settings, ids),
        corrections=[
            schema.Correction(row, ids[column], value)
            for (row, column), value in project.corrections.items()
        ],
        keeps_risk=project.keeps_risk,
        run=_stored_run(result, ids) if result else None,
    )
    parts = source_parts(sheet)
    schema.put(parts, schema.RECORD, record)
    if result:
        put_cache(parts, result.fills)
    write_all({path: packed(parts, progress)}, sheet.source.permissions, progress)


def open_project(path: str | os.PathLike[str], progress: Progress | None = None) -> Project:
    path, progress = Path(path).absolute(), progress or Progress()
    progress.begin(f"Opening {path.name}", until=0)
    parts, version = unpacked(path, progress)
    try:
        migrate(parts, version, path, progress)
        record = schema.take(parts, schema.RECORD, schema.Record)
        (table,) = record.tables.values()
        sheet = sheet_from(table, source_from(parts, table.source_name, table.was_a_file, path))
        places = sheet.dataset.positions
        return Project(
            sheet,
            options_from(table.chosen_options),
            _settings_from(record.settings, places),
            {(each.row, places[each.column]): each.value for each in record.corrections},
            _result_from(record.run, sheet.dataset, parts, progress) if record.run else None,
            record.keeps_risk,
        )
    except MISFITS as error:
        raise damaged(path) from error


def _stored_settings(settings: Settings, ids: Ids) -> schema.Settings:
    """A setting that the schema lacks, or knows by another name, fails here."""
    target = settings.clusters.target
    clusters: dict[str, Any] = {"target": None if target is None else ids[target]}
    converted: dict[str, Any] = {
        **{name: _rekeyed(getattr(settings, name), ids) for name in _BY_COLUMN},
        "distrusted": [(row, ids[column]) for row, column in sorted(settings.distrusted)],
        "overruled": [(ids[column], kind) for column, kind in sorted(settings.overruled)],
        "percent": [ids[column] for column in sorted(settings.percent)],
        "clusters": schema.Clusters(**vars(settings.clusters) | clusters),
        "maps": schema.Maps(**vars(settings.maps)),
    }
    return schema.Settings(**vars(settings) | converted)


def _settings_from(stored: schema.Settings, places: dict[str, int]) -> Settings:
    target = stored.clusters.target
    clusters: dict[str, Any] = {"target": None if target is None else places[target]}
    converted: dict[str, Any] = {
        "method": stored.method if stored.method in METHODS else DEFAULT_METHOD,
        **{name: _rekeyed(getattr(stored, name), places) for name in ("bounds", "covers")},
        "roles": {places[name]: Role(role) for name, role in stored.roles.items()},
        "quantities": {places[name]: Quantity(kind) for name, kind in stored.quantities.items()},
        "distrusted": frozenset((row, places[name]) for row, name in stored.distrusted),
        "overruled": frozenset((places[name], Assumed(kind)) for name, kind in stored.overruled),
        "percent": frozenset(places[name] for name in stored.percent),
        "clusters": ClusterSettings(**vars(stored.clusters) | clusters),
        "maps": MapSettings(**vars(stored.maps)),
    }
    return Settings(**vars(stored) | converted)


def _rekeyed(by_column: Mapping[Any, Any], keys: Ids | dict[str, int]) -> dict[Any, Any]:
    return {keys[column]: value for column, value in by_column.items()}


def _stored_run(result: Completion, ids: Ids) -> schema.Run:
    def stored(added: dict[int, pd.Series]) -> dict[str, schema.AddedColumn]:
        return {
            ids[at]: schema.AddedColumn(str(new.name), new.to_numpy(float))
            for at, new in added.items()
        }

    surveyed, fills, dates = result.survey, result.fills, result.survey.index.dates
    labels = {at: categories.values.tolist() for at, categories in surveyed.categories.items()}
    guesses = zip(surveyed.roles, surveyed.quantities, surveyed.filled_as, strict=True)
    drawn = result.kept_draws.get(result.settings.seed)
    return schema.Run(
        settings=_stored_settings(result.settings, ids),
        seconds=result.seconds,
        columns={
            ids[at]: schema.ColumnInRun(*own, labels.get(at)) for at, own in enumerate(guesses)
        },
        learnt_from=None if surveyed.structures is None else _learnt_from(surveyed),
        has_time=surveyed.index.has_time,
        dates=None if dates is None else dates.to_numpy(),
        holidays=surveyed.holidays,
        status=surveyed.status,
        estimates=fills.estimates,
        values=fills.rounded,
        lower=fills.lower,
        upper=fills.upper,
        notes=stored_notes(fills.notes),
        added=stored(result.added),
        draw=schema.Draw(drawn[0], stored(drawn[1])) if drawn else None,
    )


def _learnt_from(surveyed: Survey) -> int:
    """In single precision, since a fitted stand-in's last digits vary with the processor."""
    checksum = 0
    for column in surveyed.for_learning().values.T:
        with np.errstate(over="ignore"):
            numbers = np.where(np.isnan(column), np.inf, column).astype("<f4")
        checksum = zlib.crc32(numbers.tobytes(), checksum)
    return checksum


def _result_from(run: schema.Run, dataset: Dataset, parts: Parts, progress: Progress) -> Completion:
    """What the run guessed stands, whatever this version would guess."""

    def series(added: dict[str, schema.AddedColumn]) -> dict[int, pd.Series]:
        return {
            dataset.positions[name]: pd.Series(new.values, dataset.frame.index, name=new.name)
            for name, new in added.items()
        }

    settings = _settings_from(run.settings, dataset.positions)
    columns = [run.columns[name] for name in dataset.ids]
    roles = {at: Role(column.role) for at, column in enumerate(columns)}
    as_then = replace(settings, roles=roles, layout="panel" if run.has_time else "table")
    index = RowIndex(len(dataset.frame), run.has_time)
    surveyed = replace(
        survey_cells(dataset, as_then, progress).with_status(run.status, settings),
        index=index if run.dates is None else RowIndex.of_dates(pd.DatetimeIndex(run.dates)),
        holidays=run.holidays,
        quantities=tuple(Quantity(column.quantity) for column in columns),
        filled_as=tuple(Quantity(column.filled_as) for column in columns),
    ).with_categories(
        {
            at: Categories(pd.Index(column.categories, dtype=object))
            for at, column in enumerate(columns)
            if column.categories is not None
        }
    )
    if run.learnt_from is not None:
        surveyed = with_structures(surveyed, settings, progress)
    notes = notes_from(run.notes)
    if run.settings.method not in METHODS:
        notes += (
            f"These fills were made by {run.settings.method}, a method that NSOM has no more.",
        )
    fills = with_cache(Fills(run.estimates, run.values, run.lower, run.upper, notes=notes), parts)
    if run.learnt_from is not None and run.learnt_from != _learnt_from(surveyed):
        fills = replace(fills, spread=None)
    draw = (run.draw.values, series(run.draw.added)) if run.draw else None
    return assembled(surveyed, settings, fills, series(run.added), run.seconds, draw)
