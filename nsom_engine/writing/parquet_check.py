"""Reads a Parquet copy back: every fill must be there, and every other cell as it was."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from nsom_engine.errors import WriteError
from nsom_engine.progress import Progress
from nsom_engine.reading.parquet import as_numbers, as_text, holds_numbers
from nsom_engine.reading.source import Source
from nsom_engine.reading.vocabulary import tidy
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.writing.fills import ExportedFills, grouped
from nsom_engine.writing.parquet_storage import SAVE_CLEAN, are_same, exact_table, taken
from nsom_engine.writing.placing import Placement


def fills_in_copy(
    data: bytes, original: Any, shown: list[int], placement: Placement, progress: Progress
) -> ExportedFills:
    """`shown` are the copy's columns in the order of the grid."""
    fills, (rows, places) = placement.fills, placement.cells
    copy = exact_table(Source.from_bytes(data, fills.sheet.name))[0]
    is_across = placement.is_across
    moved = placement.moved_fields if is_across else placement.moved
    new_rows = placement.new_fields if is_across else placement.new_lines
    new_columns = {shown[place] for place in placement.inserted_fields if not is_across}
    names = [name for at, name in enumerate(copy.column_names) if at not in new_columns]
    if names != original.column_names or len(copy) != len(original) + len(new_rows):
        raise WriteError(f"The copy would not have the table's rows and columns. {SAVE_CLEAN}")

    old_rows, old_columns = moved(len(original) + 1)[1:] - 1, iter(original.columns)
    by_column = {shown[place]: cells for place, cells in grouped(places)}
    numbers = fills.numbers.copy()
    for at, (name, chunks) in enumerate(zip(copy.column_names, copy.columns, strict=True)):
        progress.check()
        column, cells = chunks.combine_chunks(), by_column.get(at, rows[:0])
        if at not in new_columns:
            kept = np.flatnonzero(~np.isin(old_rows, rows[cells] - 1))
            before = taken(next(old_columns).combine_chunks(), kept)
            if not _is_unchanged(before, taken(column, old_rows[kept])):
                raise WriteError(f"The copy would change cells of column {name}. {SAVE_CLEAN}")
        if cells.size:
            if (held := _held(taken(column, rows[cells] - 1), fills, cells)) is None:
                raise WriteError(f"Column {name} cannot hold its fills. {SAVE_CLEAN}")
            numbers[cells] = held
    return replace(fills, numbers=numbers)


def _is_unchanged(before: Any, after: Any) -> bool:
    """In a column that may have been widened."""
    if pa.types.is_null(before.type):
        return bool(after.null_count == len(after))
    return are_same(before, after if after.type == before.type else after.cast(before.type))


def _held(values: Any, fills: ExportedFills, cells: Integers) -> Floats | None:
    """The numbers that `values` hold, NaN for words; None unless they are these fills."""
    kind, numbers = values.type, fills.numbers[cells]
    is_word = np.isnan(numbers)
    if values.null_count:
        return None
    if pa.types.is_duration(kind):
        values = values.cast(pa.int64())
    if not holds_numbers(values.type):
        texts = fills.all_texts(cells)
        if list(map(tidy, as_text(values).to_pylist())) != list(map(tidy, texts)):
            return None
        rounded = numbers.copy()
        for column, own in grouped(fills.columns[cells]):
            rounded[own] = fills.sheet.notation(column).all_rounded(numbers[own])
        return np.where(fills.by_hand[cells], numbers, rounded)
    numbers[is_word] = fills.words[cells][is_word].astype(float)
    held = as_numbers(values)
    # A type may round a fill by one of its own steps.
    if pa.types.is_floating(kind):
        step = np.abs(np.spacing(values.to_numpy()))
    else:
        step = 10.0 ** -getattr(kind, "scale", 0) * (not pa.types.is_integer(kind))
    return np.where(is_word, np.nan, held) if (np.abs(held - numbers) <= step).all() else None
