"""A Parquet table as a grid, with its column names as the first row."""

import ast
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nsom_engine.reading import limits
from nsom_engine.reading.cells.context import in_context
from nsom_engine.reading.cells.grid import Grid, stored_grid
from nsom_engine.reading.options import EDITION
from nsom_engine.reading.source import Source, damaged
from nsom_engine.support.arrays import Floats
from nsom_engine.support.progress import Progress


def parquet_file(source: Source, int96_unit: str = "us") -> Any:
    """In nanoseconds, the INT96 dates of Spark and Impala wrap round outside 1677 to 2262."""
    return pq.ParquetFile(pa.BufferReader(source.data), coerce_int96_timestamp_unit=int96_unit)


def parquet_table(source: Source, int96_unit: str = "us") -> tuple[Any, list[int]]:
    """The Arrow table, and which of its columns each column of the grid shows."""
    try:
        file = parquet_file(source, int96_unit)
        about = file.metadata
        limits.require_cells(source.name, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.require_unpacked_size(source.name, sum(group.total_byte_size for group in groups))
        table = file.read()
        table.validate(full=True)
        return table, _shown(table.schema)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(source.name, error) from error


def _shown(schema: Any) -> list[int]:
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores a frame's index last. Its leftover row numbers are not data.
    shown = [
        at
        for at, field in enumerate(schema)
        if not (field.name.startswith("__index_level_") and pa.types.is_integer(field.type))
    ]
    names = schema.names  # which Arrow builds afresh each time
    return sorted(shown, key=lambda at: names[at] not in index)


def opaque_columns(source: Source) -> list[int]:
    """The grid's columns of lists, structures, maps or packed bytes, whose nulls are not gaps."""
    schema = parquet_file(source).schema_arrow
    return [column for column, at in enumerate(_shown(schema)) if _is_opaque(schema.field(at).type)]


def _is_opaque(kind: Any) -> bool:
    kind = getattr(kind, "storage_type", kind)
    return bool(pa.types.is_nested(kind) or pa.types.is_fixed_size_binary(kind))


def parquet_grid(source: Source, progress: Progress, edition: int = EDITION) -> Grid:
    if (cached := source.grids.get(edition)) is not None:
        return cached
    table, shown = parquet_table(source, "us" if edition >= 2 else "ns")
    height, width = table.num_rows + 1, len(shown)
    stored = np.full((height, width), np.nan)
    names = table.column_names
    pieces = [pa.array(["", *(_name(names[at]) for at in shown)], pa.large_string())]
    places = np.zeros((height, width), np.intp)
    places[0] = np.arange(1, width + 1)
    for position, at in enumerate(shown):
        progress.check()
        column = table.column(at).combine_chunks()
        if holds_numbers(column.type):
            stored[1:, position] = as_numbers(column)
        else:
            places[1:, position] = (
                width + 1 + (len(pieces) - 1) * (height - 1) + np.arange(height - 1)
            )
            pieces.append(as_text(column).fill_null(""))
    cells = pa.concat_arrays(pieces).take(places.ravel())
    limits.require_unpacked_size(source.name, cells.buffers()[2].size)
    grid = in_context(stored_grid(cells.cast(pa.string()), stored, progress, edition))
    source.grids[edition] = grid
    return grid


def holds_numbers(kind: Any) -> bool:
    return bool(
        pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    )


def _name(name: str) -> str:
    if name.startswith("__index_level_"):
        return ""
    if name.startswith("('") and name.endswith("')"):  # How pandas stores several header rows.
        try:
            return " ".join(ast.literal_eval(name)).strip()
        except (ValueError, SyntaxError, TypeError):
            return name
    return name


def as_numbers(column: Any) -> Floats:
    if pa.types.is_decimal(column.type):  # The direct cast is not correctly rounded.
        column = column.cast(pa.string())
    numbers: Floats = column.cast(pa.float64(), safe=False).to_numpy(False)
    return numbers


def as_text(column: Any) -> Any:
    kind = column.type
    if getattr(kind, "extension_name", "") == "pandas.period":
        periods = kind.to_pandas_dtype().__from_arrow__(column)
        column = pa.array(periods.end_time.normalize())
    elif pa.types.is_timestamp(kind) and kind.tz:
        column = pc.local_timestamp(column)
    if pa.types.is_timestamp(column.type):
        text = column.cast(pa.timestamp("us"), safe=False).cast(pa.large_string())
        return pc.replace_substring_regex(text, r"( 00:00:00)?\.000000$", "")
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:  # Lists, structures and raw bytes.
        texts = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.array(texts, pa.large_string())
