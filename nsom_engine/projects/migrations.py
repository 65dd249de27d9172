"""Brings the parts of an older project to today's format, one version at a time.

A migration describes a format that no longer changes, so it repeats what that version guessed. The
exception is format 1's table, which only the reader can give: it comes in today's schema, so a
later step must pass over a table that already has the later form.
"""

import io
import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.data.dates import dates_in
from nsom_engine.projects import evidence_cache, schema
from nsom_engine.projects.archive import FORMAT_VERSION, Parts
from nsom_engine.projects.stored_table import source_from, stored_table
from nsom_engine.reading import ReadOptions, Sheet, read_source
from nsom_engine.support.errors import ProjectError
from nsom_engine.support.progress import Progress

Json = dict[str, Any]

_BLANK_HOLIDAY = 19
_TOPICS = {"Caution on ": "sparse-columns", "Left blank in ": "open-quarters"}
"""Format 1 knew a note by how it starts."""


def migrate(parts: Parts, version: int, path: Path, progress: Progress) -> None:
    for step in range(version, FORMAT_VERSION):
        _MIGRATIONS[step](parts, path, progress)


def _from_1(parts: Parts, path: Path, progress: Progress) -> None:
    """Format 1 holds no table, so its source is read by the rules of the first edition."""
    old = json.loads(parts[schema.RECORD])
    source = source_from(parts, old["source_name"], old["was_a_file"], path)
    sheet = read_source(source, ReadOptions(**old["resolved_options"], edition=1), progress)
    if _checksum(sheet) != old["table_checksum"]:
        raise ProjectError(
            f"The sheet in {path.name} does not read as it did when it was saved. "
            "Open it with the version of NSOM that saved it."
        )
    runs = filter(None, (old, old["run"]))
    edited = [(row, at) for each in runs for row, at in each["settings"]["distrusted"]]
    schema.put(parts, "table", stored_table(sheet, ReadOptions(**old["chosen_options"]), edited))
    record = {
        "tables": {schema.MAIN_TABLE: json.loads(parts.pop("table"))},
        "settings": _by_id(old["settings"], sheet.ids),
        "corrections": [
            {"row": row, "column": sheet.ids[at], "value": value}
            for row, at, value in old["corrections"]
        ],
        "keeps_risk": old["keeps_risk"],
        "run": old["run"] and _run_from_1(old["run"], sheet, parts),
    }
    parts[schema.RECORD] = json.dumps(record).encode()


def _checksum(sheet: Sheet) -> int:
    checksum = 0
    for column in sheet.values.T:
        numbers = np.where(np.isnan(column), np.inf, column).astype("<f8")
        checksum = zlib.crc32(numbers.tobytes(), checksum)
    return checksum


def _by_id(settings: Json, ids: tuple[str, ...]) -> Json:
    target = settings["clusters"]["target"]
    by_column = ("roles", "quantities", "bounds", "covers")
    return settings | {
        **{name: _keyed(settings[name], ids) for name in by_column},
        "distrusted": [(row, ids[at]) for row, at in settings["distrusted"]],
        "overruled": [],
        "percent": [ids[at] for at in settings["percent"]],
        "clusters": settings["clusters"] | {"target": None if target is None else ids[target]},
    }


def _keyed(by_position: Json, ids: tuple[str, ...]) -> Json:
    return {ids[int(at)]: value for at, value in by_position.items()}


def _run_from_1(run: Json, sheet: Sheet, parts: Parts) -> Json:
    def stored(name: str, array: np.ndarray) -> str:
        np.save(content := io.BytesIO(), array)
        parts[name] = content.getvalue()
        return name

    fills, settings, ids, frame = run["fills"], run["settings"], sheet.ids, sheet.in_file
    cache = {name: fills[name] for name in ("evidence", "spread", "chances")}
    parts[evidence_cache.PART] = json.dumps({"version": 1, **cache}).encode()
    dates = sheet.dates
    is_first_a_date = run["roles"][0] == "date"
    for at in range(len(ids) if settings["layout"] == "panel" else is_first_a_date):
        if dates is None:
            dates = dates_in(frame.iloc[:, at], labels=False)
    dates = None if settings["layout"] == "table" else dates
    guesses = zip(ids, run["roles"], run["quantities"], run["filled_as"], strict=True)
    columns = {
        name: {
            "role": role,
            "quantity": quantity,
            "filled_as": filled_as,
            "categories": _labels(frame, at, settings) if role == "category" else None,
        }
        for at, (name, role, quantity, filled_as) in enumerate(guesses)
    }
    holidays = (np.load(io.BytesIO(parts[run["status"]])) == _BLANK_HOLIDAY).any(axis=1)
    return {
        "settings": _by_id(settings, ids),
        "seconds": run["seconds"],
        "columns": columns,
        "learnt_from": None,
        "has_time": dates is not None or settings["layout"] == "panel",
        "dates": None if dates is None else stored("dates", dates.to_numpy()),
        "holidays": stored("holidays", holidays),
        "status": run["status"],
        "values": fills["rounded"],
        **{name: fills[name] for name in ("estimates", "lower", "upper")},
        "notes": [{"text": note, "topic": _topic(note)} for note in fills["notes"]],
        "added": _keyed(run["added"], ids),
        "draw": run["draw"] and run["draw"] | {"added": _keyed(run["draw"]["added"], ids)},
    }


def _labels(frame: pd.DataFrame, column: int, settings: Json) -> list[str | float]:
    """Format 1 stored a category by its rank: the commonest first, and then by its spelling."""
    distrusted = [row for row, at in settings["distrusted"] if at == column]
    counts = frame.iloc[:, column].reset_index(drop=True).drop(distrusted).value_counts()
    labels: list[str | float] = counts.index.tolist()
    return [label for _, _, label in sorted(zip(-counts, map(str, labels), labels, strict=True))]


def _topic(note: str) -> str | None:
    return next((topic for start, topic in _TOPICS.items() if note.startswith(start)), None)


_MIGRATIONS: dict[int, Callable[[Parts, Path, Progress], None]] = {1: _from_1}
