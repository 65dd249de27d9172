"""A Parquet table as a grid, with its column names as the first row."""

import ast
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nsom_engine.progress import Progress
from nsom_engine.reading import limits
from nsom_engine.reading.grid import Grid
from nsom_engine.reading.parsing import stored_grid
from nsom_engine.reading.source import Source, damaged


def parquet_table(source: Source) -> tuple[Any, list[int]]:
    """The Arrow table, and which of its columns each column of the grid shows."""
    try:
        file = pq.ParquetFile(pa.BufferReader(source.data))
        about = file.metadata
        limits.require_cells(source.name, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.require_unpacked_size(source.name, sum(group.total_byte_size for group in groups))
        table = file.read()
        table.validate(full=True)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(source.name, error) from error
    # pandas stores a frame's index last. Its leftover row numbers are not data.
    shown = [
        at
        for at, field in enumerate(table.schema)
        if not (field.name.startswith("__index_level_") and pa.types.is_integer(field.type))
    ]
    names = table.column_names  # which Arrow builds afresh each time
    return table, sorted(shown, key=lambda at: names[at] not in index)


def parquet_grid(source: Source, progress: Progress) -> Grid:
    if (cached := source.grids.get(None)) is not None:
        return cached
    table, shown = parquet_table(source)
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
            if pa.types.is_decimal(column.type):  # The direct cast is not correctly rounded.
                column = column.cast(pa.string())
            stored[1:, position] = column.cast(pa.float64(), safe=False).to_numpy(False)
        else:
            places[1:, position] = (
                width + 1 + (len(pieces) - 1) * (height - 1) + np.arange(height - 1)
            )
            pieces.append(_as_text(column).fill_null(""))
    cells = pa.concat_arrays(pieces).take(places.ravel())
    limits.require_unpacked_size(source.name, cells.buffers()[2].size)
    grid = source.grids[None] = stored_grid(cells.cast(pa.string()), stored, progress)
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


def _as_text(column: Any) -> Any:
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
