"""Project format 2: what `project.json` holds, with its arrays beside it in NumPy's format.

These classes are the format, and nothing else in NSOM is. They name no other class, no field has a
default, and an unknown key is refused. To change one, raise `FORMAT_VERSION` and add a migration.
Columns are named by their ids, and rows by their positions in the stored table.
"""

import io
import json
from dataclasses import dataclass
from typing import Any, TypeVar, get_origin

import numpy as np
from cattrs.preconf.json import JsonConverter, make_converter
from numpy.typing import NDArray

from nsom_engine.projects.archive import Parts

Stored = TypeVar("Stored")
Array = NDArray[Any]

RECORD = "project.json"
MAIN_TABLE = "main"
"""The id of the table that is filled."""


@dataclass(frozen=True)
class Options:
    sheet: str | None
    encoding: str | None
    delimiter: str | None
    header_rows: tuple[int, ...] | None
    first_row: int | None
    last_row: int | None
    first_column: int | None
    last_column: int | None
    layout: str | None
    date_columns: tuple[int, ...] | None
    name_columns: tuple[int, ...] | None
    decimal: str | None
    day_first: bool | None
    percent: bool | None
    missing: tuple[str, ...] | None
    not_missing: tuple[str, ...]
    roles: dict[int, str]
    """By position, since they are given to the reader before any column has an id."""
    add_absent: bool
    earlier_fills: bool
    edition: int


@dataclass(frozen=True)
class Note:
    text: str
    topic: str | None


@dataclass(frozen=True)
class Texts:
    """Each text is `labels[code]`, or is missing if its code is -1."""

    labels: list[str]
    codes: Array


@dataclass(frozen=True)
class Notation:
    decimals: int
    shown_decimals: int
    accurate_decimals: int
    trims_zeros: bool
    percent: bool
    mark: str
    grouping: str
    positive: tuple[str, str]
    negative: tuple[str, str]
    leading_zero: bool
    exponent: str
    is_text: bool
    number_format: str
    magnitudes: tuple[str, ...]


@dataclass(frozen=True)
class Column:
    id: str
    role: str
    in_percent: bool
    notation: Notation
    texts: Texts | None
    """None for a column of numbers."""


@dataclass(frozen=True)
class EarlierFills:
    rows: Array
    columns: Array
    by_hand: Array
    was: Texts
    lower: Array
    upper: Array
    lower_title: str
    pages: tuple[str, ...]
    listed: int


@dataclass(frozen=True)
class Table:
    """As it was read. Its file's bytes are the part `source`, and its list `source.fills`."""

    source_name: str
    was_a_file: bool
    chosen_options: Options
    resolved_options: Options
    sheet_names: tuple[str, ...]
    summary: str
    notes: list[Note]
    columns: list[Column]
    values: Array
    dates: Array | None
    dates_title: str | None
    date_format: str
    frequency: str | None
    absent_dates: Array
    locks: Array
    """The numbers of `Status`, which never change."""
    from_gaps: Array | None
    """The formulas whose results depend on a gap."""
    earlier: EarlierFills
    lines: Array
    fields: Array
    is_across: bool
    """With the two above, where each cell is in the file."""
    spelled_cells: Array
    """Counted row by row: those whose text is not implied by their value, such as n/a."""
    spelled: Texts


@dataclass(frozen=True)
class Maps:
    algorithm: str | None
    epochs: int | None
    smallest_side: int
    largest_side: int
    l_side: int | None
    x_side: int | None
    folds: int | None
    validation_share: float
    test_share: float
    robust: bool
    resamples: int | None
    candidates: int | None
    dropped_share: float


@dataclass(frozen=True)
class Clusters:
    count: int | None
    most: int | None
    criterion: str
    target: str | None
    assignment: str | None
    basis: str
    covariance: str


@dataclass(frozen=True)
class Settings:
    method: str
    seed: int
    edges: str
    holidays: bool | None
    layout: str
    effort: str
    roles: dict[str, str]
    quantities: dict[str, str]
    bounds: dict[str, tuple[float | None, float | None]]
    covers: dict[str, int]
    distrusted: list[tuple[int, str]]
    percent: list[str]
    past_only: bool
    coverage: float
    clusters: Clusters
    maps: Maps
    threads: int | None
    overruled: list[tuple[str, str]]


@dataclass(frozen=True)
class ColumnInRun:
    """What the run took a column to be. A later version may guess differently."""

    role: str
    quantity: str
    filled_as: str
    categories: list[str | float] | None
    """The labels that its fills are positions in."""


@dataclass(frozen=True)
class AddedColumn:
    name: str
    values: Array


@dataclass(frozen=True)
class Draw:
    """Of the settings' seed. A later version may draw other values."""

    values: Array
    added: dict[str, AddedColumn]


@dataclass(frozen=True)
class Run:
    settings: Settings
    seconds: float
    columns: dict[str, ColumnInRun]
    learnt_from: int | None
    """The CRC-32 of the numbers that the method saw, which a new draw must see too. None if it was
    given the table's own, since no relations or splits were looked for."""
    has_time: bool
    dates: Array | None
    holidays: Array
    status: Array
    estimates: Array
    """Like the next three, one for each filled cell of `status`: column by column, from the top."""
    values: Array
    lower: Array
    upper: Array
    notes: list[Note]
    added: dict[str, AddedColumn]
    draw: Draw | None


@dataclass(frozen=True)
class Correction:
    row: int
    column: str
    value: float | str | None


@dataclass(frozen=True)
class Record:
    tables: dict[str, Table]
    """By id, so that tables which only help can join the main one."""
    settings: Settings
    corrections: list[Correction]
    keeps_risk: bool
    run: Run | None


def put(parts: Parts, name: str, stored: object) -> None:
    """Adds the JSON part `name`, and a part for each array in it."""
    plain = _converter(parts, name).unstructure(stored)
    parts[name] = json.dumps(plain, default=np.generic.item).encode()


def take(parts: Parts, name: str, kind: type[Stored]) -> Stored:
    """The arrays' bytes leave `parts`, so that a large project is not held twice."""
    return structured(parts, json.loads(parts[name]), kind)


def structured(parts: Parts, plain: object, kind: type[Stored]) -> Stored:
    return _converter(parts, "").structure(plain, kind)


def _converter(parts: Parts, owner: str) -> JsonConverter:
    def store(array: Array) -> str:
        name, content = f"{owner.removesuffix('.json')}/{len(parts)}.npy", io.BytesIO()
        np.save(content, array, allow_pickle=False)
        parts[name] = content.getvalue()
        return name

    def load(name: str, _: object) -> Any:
        return np.load(io.BytesIO(parts.pop(name)), allow_pickle=False)

    converter = make_converter(detailed_validation=False, forbid_extra_keys=True)
    converter.register_unstructure_hook_func(_is_array, store)
    converter.register_structure_hook_func(_is_array, load)
    return converter


def _is_array(annotation: object) -> bool:
    return get_origin(annotation) in (np.ndarray, get_origin(Array))
