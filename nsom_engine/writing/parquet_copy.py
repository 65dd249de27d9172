"""A copy of a Parquet file with its own columns, types and order."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nsom_engine.reading.cells.vocabulary import tidy
from nsom_engine.reading.formats.parquet import as_numbers, as_text, holds_numbers
from nsom_engine.reading.source import Source
from nsom_engine.support.arrays import Floats, Integers, Mask, grouped
from nsom_engine.support.errors import WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing.cell_mapping import NewField, NewLine, Placement
from nsom_engine.writing.date_formatting import DateSpelling
from nsom_engine.writing.fills import ExportedFills
from nsom_engine.writing.parquet_storage import (
    SAVE_CLEAN,
    are_same,
    exact_table,
    stored_like,
    taken,
)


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


_MOST_DIGITS = 38


def parquet_copy(placement: Placement, progress: Progress) -> tuple[bytes, ExportedFills]:
    """The copy, and the fills as its columns' types hold them."""
    sheet = placement.fills.sheet
    if placement.new_lines and placement.is_across:
        raise WriteError(f"Periods cannot be added to {sheet.name} as columns. {SAVE_CLEAN}")
    original, shown = exact_table(sheet.source)
    table = original
    try:
        if placement.new_lines:
            table = _with_new_rows(table, shown, placement)
        if placement.new_fields and placement.is_across:
            table = _with_series_rows(table, shown, placement)
        elif placement.new_fields:
            table, shown = _with_series_columns(table, shown, placement)
        data = stored_like(sheet.source, _with_fills(table, shown, placement, progress))
        return data, fills_in_copy(data, original, shown, placement, progress)
    except pa.ArrowException as error:
        raise WriteError(
            f"The columns' types cannot take the fills ({error}). {SAVE_CLEAN}"
        ) from error


def _with_fills(table: Any, shown: list[int], placement: Placement, progress: Progress) -> Any:
    (rows, places), columns = placement.cells, table.columns
    for place, cells in grouped(places):
        progress.check()
        column = columns[shown[place]].combine_chunks()
        new = _typed(placement.fills, cells, column)
        columns[shown[place]] = _replaced(column.cast(new.type), rows[cells] - 1, new)
    return _with_columns(table, columns)


def _typed(fills: ExportedFills, cells: Integers, column: Any) -> Any:
    """In the column's type, or in a wider one if they need it."""
    kind, numbers, has_words = column.type, fills.numbers[cells], fills.words[cells].any()
    if pa.types.is_duration(kind) and not has_words:  # It is read as a count of its unit.
        return pa.array(numbers.round()).cast(pa.int64()).cast(kind)
    if pa.types.is_null(kind):
        return pa.array(fills.all_texts(cells), pa.string()) if has_words else pa.array(numbers)
    if not holds_numbers(kind):
        return _spelt(fills.all_texts(cells).tolist(), column)
    if has_words:
        numbers = pa.array(fills.all_texts(cells), pa.string()).cast(pa.float64()).to_numpy()
    if pa.types.is_decimal(kind):
        return _decimals(numbers, fills.by_hand[cells], kind)
    new = pa.array(numbers)
    return new.cast(kind) if pa.types.is_floating(kind) or _fits(new, kind) else new


def _spelt(texts: list[str], column: Any) -> Any:
    """The values that read as `texts`."""
    if column.type in (pa.string(), pa.large_string(), pa.string_view()):
        return pa.array(texts, column.type)
    # Few types can be parsed from text, but a category is a value that its column already has.
    own = as_text(column)
    distinct = own.drop_null().unique()
    firsts = pc.index_in(distinct, own).to_pylist()
    rows = dict(zip(map(tidy, distinct.to_pylist()), firsts, strict=True))
    if others := [text for text in dict.fromkeys(texts) if text not in rows]:
        rows |= {text: len(column) + at for at, text in enumerate(others)}
        column = pa.concat_arrays([column, _cast(pa.array(others), column.type)])
    return taken(column, np.array([rows[text] for text in texts]))


def _cast(values: Any, kind: Any) -> Any:
    return values.cast(kind.value_type if pa.types.is_dictionary(kind) else kind).cast(kind)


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
        raise WriteError(f"A fill has more digits than its column can hold. {SAVE_CLEAN}")
    return texts.cast(pa.decimal128(whole + scale, scale))


def _fits(values: Any, kind: Any) -> bool:
    try:
        return bool(values.cast(kind).cast(values.type).equals(values))
    except pa.ArrowException:
        return False


def _replaced(column: Any, rows: np.ndarray, new: Any) -> Any:
    positions = np.arange(len(column))
    positions[rows] = len(column) + np.arange(len(rows))
    return taken(pa.concat_arrays([column, _cast(new, column.type)]), positions)


def _with_new_rows(table: Any, shown: list[int], placement: Placement) -> Any:
    spelling, lines = DateSpelling(placement.arrangement), placement.new_lines
    befores, new_rows = [line.before - 1 for line in lines], np.array(list(placement.inserted)) - 1
    columns = []
    for position, column in enumerate(table.columns):
        at = shown.index(position) if position in shown else -1
        grown = _grown(column, befores, [line.copied.get(at, 0) - 1 for line in lines])
        grown = _labelled(grown, at, placement.inserted)
        if at in placement.arrangement.date_columns:
            models = taken(
                column.combine_chunks(), np.array([spelling.source(line, at) - 1 for line in lines])
            )
            if pa.types.is_time(column.type):
                moments = [pd.Timestamp(spelling.texts(line)[at]).time() for line in lines]
                dates = pa.array(moments, column.type)
            elif pa.types.is_temporal(column.type):
                dates = _later(models, [spelling.later(line, at) for line in lines])
            else:
                dates = pa.array([spelling.texts(line)[at] for line in lines])
            grown = _replaced(grown, new_rows, dates)
        columns.append(grown)
    return _with_columns(table, columns)


def _later(dates: Any, later: list[pd.Timedelta]) -> Any:
    steps = pa.array(pd.to_timedelta(later).to_numpy("timedelta64[s]"))
    if pa.types.is_date(dates.type):
        return pc.add(dates.cast("timestamp[s]"), steps)
    if not dates.type.tz:
        return pc.add(dates, steps)
    # By the local clock, or a change to winter time would turn a midnight into the day before.
    local = pc.add(pc.local_timestamp(dates), steps)
    return pc.assume_timezone(local, dates.type.tz, ambiguous="earliest", nonexistent="latest")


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
    with_null = pa.concat_arrays([*column.chunks, pa.nulls(1, column.type)])
    return taken(with_null, np.where(sources < 0, len(column), sources))


def _labelled(column: Any, at: int, inserted: Mapping[int, NewLine | NewField]) -> Any:
    labels = {row - 1: new.labels[at] for row, new in inserted.items() if at in new.labels}
    if not labels:
        return column
    return _replaced(column, np.array(list(labels)), pa.array(list(labels.values())))


def _with_columns(table: Any, columns: list[Any]) -> Any:
    fields = [
        field.with_type(column.type).with_nullable(field.nullable or column.null_count > 0)
        for field, column in zip(table.schema, columns, strict=True)
    ]
    return pa.table(columns, schema=pa.schema(fields, table.schema.metadata))
