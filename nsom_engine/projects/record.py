"""What a project file holds, as JSON with its arrays beside it in NumPy's format.

The fields of these classes, and of those that they name, are the file format. Renaming one takes
a new format version and a migration.
"""

import io
import json
from dataclasses import dataclass, replace
from typing import Any, get_origin

import numpy as np
from cattrs.preconf.json import JsonConverter, make_converter

from nsom_engine.projects.archive import Parts
from nsom_engine.reading.options import ReadOptions
from nsom_engine.results.corrections import Correction
from nsom_engine.results.fills import Fills
from nsom_engine.settings import Quantity, Role, Settings
from nsom_engine.support.arrays import Codes, Floats

_RECORD = "project.json"


@dataclass(frozen=True)
class AddedColumn:
    name: str
    values: Floats


@dataclass(frozen=True)
class OwnDraw:
    """Of the settings' seed. A later version may draw other values."""

    values: Floats
    added: dict[int, AddedColumn]


@dataclass(frozen=True)
class Run:
    settings: Settings
    seconds: float
    status: Codes
    """Kept, like the next three, since a later version may guess differently."""
    roles: tuple[Role, ...]
    quantities: tuple[Quantity, ...]
    filled_as: tuple[Quantity, ...]
    fills: Fills
    added: dict[int, AddedColumn]
    draw: OwnDraw | None = None


@dataclass(frozen=True)
class Record:
    source_name: str
    was_a_file: bool
    chosen_options: ReadOptions
    resolved_options: ReadOptions
    table_checksum: int
    settings: Settings
    corrections: tuple[tuple[int, int, Correction], ...]
    keeps_risk: bool
    run: Run | None


def as_parts(record: Record) -> Parts:
    parts: Parts = {}
    plain = _converter(parts).unstructure(record)
    return {_RECORD: json.dumps(plain, default=_python_number).encode(), **parts}


def from_parts(parts: Parts) -> Record:
    plain = json.loads(parts[_RECORD])
    plain["resolved_options"].setdefault("edition", 1)
    record = _converter(parts).structure(plain, Record)
    return replace(record, run=record.run and replace(record.run, fills=_linked(record.run.fills)))


def _converter(parts: Parts) -> JsonConverter:
    def store(array: np.ndarray) -> str:
        name, content = f"arrays/{len(parts)}.npy", io.BytesIO()
        np.save(content, array, allow_pickle=False)
        parts[name] = content.getvalue()
        return name

    def load(name: str, _: object) -> Any:
        return np.load(io.BytesIO(parts.pop(name)), allow_pickle=False)

    converter = make_converter(detailed_validation=False)
    converter.register_unstructure_hook_func(_is_array, store)
    converter.register_structure_hook_func(_is_array, load)
    return converter


def _is_array(annotation: object) -> bool:
    return get_origin(annotation) in (np.ndarray, get_origin(Floats))


def _python_number(number: np.generic) -> object:
    return number.item()


def _linked(fills: Fills) -> Fills:
    """A ranking's `used` and `mean` are two of its `scores`, not copies of them."""
    if (ranking := fills.evidence.ranking) is None:
        return fills
    scores = {score.title: score for score in ranking.scores}
    ranking = replace(ranking, used=scores[ranking.used.title], mean=scores[ranking.mean.title])
    return replace(fills, evidence=replace(fills.evidence, ranking=ranking))
