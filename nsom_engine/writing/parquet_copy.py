"""A copy of a Parquet file with its own columns, types and order."""

import json
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nsom_engine.errors import WriteError
from nsom_engine.progress import Progress
from nsom_engine.reading.parquet import holds_numbers, parquet_table
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.writing.added_series import NewField
from nsom_engine.writing.date_spelling import DateSpelling
from nsom_engine.writing.fills import grouped
from nsom_engine.writing.placing import NewLine, Placement

_MOST_DIGITS = 38
_SAVE_CLEAN = "Save a clean table instead."


def parquet_copy(placement: Placement, progress: Progress) -> bytes:
    fills = placement.fills
    if placement.new_lines and placement.is_across:
        raise WriteError(f"Periods cannot be added to {fills.sheet.name} as columns. {_SAVE_CLEAN}")
    table, shown = parquet_table(fills.sheet.source)
    rows, columns = placement.cells
    placed = np.flatnonzero(placement.lines >= 0)
    try:
        if placement.new_lines:
            table = _with_new_rows(table, shown, placement)
        if placement.new_fields and placement.is_across:
            table = _with_series_rows(table, shown, placement)
        elif placement.new_fields:
            table, shown = _with_series_columns(table, shown, placement)
        fields, contents = list(table.schema), table.columns
        for place, own in grouped(columns[placed]):
            progress.check()
            position, cells = shown[place], placed[own]
            column = contents[position].combine_chunks()
            if pa.types.is_decimal(column.type):
                new = _decimals(fills.numbers[cells], fills.by_hand[cells], column.type)
                column = column.cast(new.type)
            elif holds_numbers(column.type) or pa.types.is_null(column.type):
                new = pa.array(
                    fills.words[cells] if fills.words[cells].any() else fills.numbers[cells]
                )
                # A column of whole numbers is widened only if it has to be.
                if not pa.types.is_floating(column.type) and not _fits(new, column.type):
                    column = column.cast(pa.float64())
            else:
                new = pa.array(fills.all_texts(cells), pa.string())
            contents[position] = _replaced(column, rows[cells] - 1, new)
            fields[position] = fields[position].with_type(column.type)
        table = pa.table(contents, schema=pa.schema(fields, table.schema.metadata))
    except pa.ArrowException as error:
        raise WriteError(
            f"The columns' types cannot take the fills ({error}). {_SAVE_CLEAN}"
        ) from error
    output = pa.BufferOutputStream()
    pq.write_table(_with_true_metadata(table), output)
    return bytes(output.getvalue())


def _decimals(numbers: Floats, by_hand: Mask, kind: Any) -> Any:
    """Rounded to the column's decimals, to which only a value set by hand adds."""
    figures = [Decimal(repr(number)).normalize() for number in numbers.tolist()]
    scale = max([kind.scale, *(-int(f.as_tuple().exponent) for f in compress(figures, by_hand))])
    whole = max(kind.precision - kind.scale, *(figure.adjusted() + 2 for figure in figures))
    texts = pa.array([f"{figure:.{max(scale, 0)}f}" for figure in figures])
    if scale == kind.scale:
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind)
    if whole + scale > _MOST_DIGITS:
        raise WriteError(f"A fill has more digits than its column can hold. {_SAVE_CLEAN}")
    return texts.cast(pa.decimal128(whole + scale, scale))


def _fits(values: Any, kind: Any) -> bool:
    try:
        return bool(values.cast(kind).cast(values.type).equals(values))
    except pa.ArrowException:
        return False


def _replaced(column: Any, rows: np.ndarray, new: Any) -> Any:
    positions = np.arange(len(column))
    positions[rows] = len(column) + np.arange(len(rows))
    return pa.concat_arrays([column, new.cast(column.type)]).take(positions)


def _with_true_metadata(table: Any) -> Any:
    """pandas would turn a widened column back into whole numbers, and fail."""
    about = table.schema.pandas_metadata
    floats = {field.name for field in table.schema if pa.types.is_floating(field.type)}
    for column in about.get("columns", ()) if about else ():
        if column.get("field_name") in floats and "int" in column.get("pandas_type", ""):
            column |= {"pandas_type": "float64", "numpy_type": "Float64"}
    if not about:
        return table
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(about)})


def _with_new_rows(table: Any, shown: list[int], placement: Placement) -> Any:
    spelling, lines = DateSpelling(placement.arrangement), placement.new_lines
    befores, new_rows = [line.before - 1 for line in lines], np.array(list(placement.inserted)) - 1
    columns = []
    for position, column in enumerate(table.columns):
        at = shown.index(position) if position in shown else -1
        grown = _grown(column, befores, [line.copied.get(at, 0) - 1 for line in lines])
        grown = _labelled(grown, at, placement.inserted)
        if at in placement.arrangement.date_columns:
            models = column.take([spelling.source(line, at) - 1 for line in lines]).combine_chunks()
            if pa.types.is_temporal(column.type):
                days = np.array([spelling.days_later(line) for line in lines], "timedelta64[D]")
                moments = (
                    models if pa.types.is_timestamp(column.type) else models.cast("timestamp[s]")
                )
                dates = pc.add(moments, pa.array(days.astype("timedelta64[s]")))
            else:
                dates = pa.array([spelling.texts(line)[at] for line in lines])
            grown = _replaced(grown, new_rows, dates)
        columns.append(grown)
    return _with_columns(table, columns)


def _with_series_rows(table: Any, shown: list[int], placement: Placement) -> Any:
    befores, columns = [new.before - 1 for new in placement.new_fields], []
    for position, column in enumerate(table.columns):
        at = shown.index(position) if position in shown else -1
        grown = _grown(column, befores, [-1] * len(befores))
        columns.append(_labelled(grown, at, placement.inserted_fields))
    return _with_columns(table, columns)


def _with_series_columns(
    table: Any, shown: list[int], placement: Placement
) -> tuple[Any, list[int]]:
    for place, new in placement.inserted_fields.items():
        position = shown[place - 1] + 1
        field = pa.field(" ".join(new.labels.values()), table.field(position - 1).type)
        table = table.add_column(position, field, pa.nulls(len(table), field.type))
        shown = [at + (at >= position) for at in shown]
        shown.insert(place, position)
    return table, shown


def _grown(column: Any, befores: list[int], copied: list[int]) -> Any:
    """With new rows, each a copy of another or, for -1, null."""
    sources = np.insert(np.arange(len(column)), befores, copied)
    return column.take(pa.array(sources, mask=sources < 0)).combine_chunks()


def _labelled(column: Any, at: int, inserted: Mapping[int, NewLine | NewField]) -> Any:
    labels = {row - 1: new.labels[at] for row, new in inserted.items() if at in new.labels}
    if not labels:
        return column
    return _replaced(column, np.array(list(labels)), pa.array(list(labels.values())))


def _with_columns(table: Any, columns: list[Any]) -> Any:
    fields = [field.with_nullable(True) for field in table.schema]
    return pa.table(columns, schema=pa.schema(fields, table.schema.metadata))
