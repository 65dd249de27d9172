"""Takes a Parquet file's values out without loss, and stores a table the way that file does."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nsom_engine.reading.formats.parquet import parquet_file, parquet_table
from nsom_engine.reading.source import Source
from nsom_engine.support.arrays import Integers
from nsom_engine.support.errors import WriteError

SAVE_CLEAN = "Save a clean table instead."

_ARROW_SCHEMA = b"ARROW:schema"
# Programs trust these over the file's own schema, and do without them if they are absent.
_OTHER_SCHEMAS = (
    b"org.apache.spark.sql.parquet.row.metadata",
    b"parquet.avro.schema",
    b"avro.schema",
    b"iceberg.schema",
)
# Arrow has no name for Hadoop's deprecated framing of LZ4, which it reads and does not write.
_CODECS = {"UNCOMPRESSED": "NONE", "UNKNOWN": "LZ4"}


def exact_table(source: Source) -> tuple[Any, list[int]]:
    """As `parquet_table`, with each INT96 column in a unit that holds all of it."""
    table, shown = parquet_table(source)
    leaves = list(parquet_file(source).schema)
    if not any(leaf.physical_type == "INT96" for leaf in leaves):
        return table, shown
    for at, fine in enumerate(parquet_table(source, "ns")[0].columns):
        field, coarse = table.field(at), table.column(at)
        if fine.type == coarse.type:
            continue
        # An unchecked cast wraps round just as the reader does, so only nanoseconds can differ.
        if not are_same(coarse.cast(fine.type, safe=False), fine):
            try:
                coarse.cast(fine.type)
            except pa.ArrowInvalid:
                raise WriteError(
                    f"Column {field.name} has both nanoseconds and dates outside 1677 to 2262, "
                    f"which cannot be copied exactly. {SAVE_CLEAN}"
                ) from None
            coarse = fine
        if not _keeps_int96(leaves) and pa.types.is_timestamp(coarse.type):
            coarse = coarse.cast(pa.timestamp(coarse.type.unit, "UTC"))  # as Spark means it
        table = table.set_column(at, field.with_type(coarse.type), coarse)
    return table, shown


def _keeps_int96(leaves: list[Any]) -> bool:
    """Arrow writes all of a file's timestamps as INT96, or none."""
    kinds = {leaf.logical_type.type for leaf in leaves}
    return "TIMESTAMP" not in kinds and any(leaf.physical_type == "INT96" for leaf in leaves)


def stored_like(source: Source, table: Any) -> bytes:
    file = parquet_file(source)
    about, notes = file.metadata, dict(file.metadata.metadata or {})
    options = _type_options(file) | {
        "store_schema": notes.pop(_ARROW_SCHEMA, None) is not None,
        "use_compliant_nested_type": False,  # which keeps the names of lists' elements
        "data_page_version": "1.0",  # which every program reads
    }
    notes |= table.schema.metadata or {}
    empty = pa.BufferOutputStream()
    pq.ParquetWriter(empty, table.schema, **options).close()
    written = pq.ParquetFile(empty.getvalue(), coerce_int96_timestamp_unit="us")
    if not written.schema_arrow.equals(file.schema_arrow):
        notes = {key: note for key, note in notes.items() if key not in _OTHER_SCHEMAS}
    if b"pandas" in notes:
        notes[b"pandas"] = _pandas_note(notes[b"pandas"], table.schema)
    table = table.replace_schema_metadata(notes)
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    compression = _codecs(groups[0], [leaf.path for leaf in written.schema])
    output = pa.BufferOutputStream()
    with pq.ParquetWriter(output, table.schema, compression=compression, **options) as writer:
        writer.write_table(table, max(group.num_rows for group in groups) if groups[1:] else None)
        if notes and not options["store_schema"]:
            writer.add_key_value_metadata(notes)
    return bytes(output.getvalue())


def _type_options(file: Any) -> dict[str, Any]:
    leaves = list(file.schema)
    kinds = [json.loads(leaf.logical_type.to_json()) for leaf in leaves]
    # Some programs put these types in files that they call version 1, where Arrow would cast them.
    is_later = any(
        kind.get("timeUnit") == "nanoseconds"
        or (kind.get("bitWidth"), kind.get("isSigned")) == (32, False)
        for kind in kinds
    )
    are_in_utc = {kind["isAdjustedToUTC"] for kind in kinds if kind["Type"] == "Time"}
    return {
        "version": "2.6" if is_later or file.metadata.format_version != "1.0" else "1.0",
        "use_deprecated_int96_timestamps": _keeps_int96(leaves),
        "store_decimal_as_integer": any(
            leaf.logical_type.type == "DECIMAL" and leaf.physical_type.startswith("INT")
            for leaf in leaves
        ),
        "write_time_adjusted_to_utc": are_in_utc == {True},
    }


def _codecs(group: Any, paths: list[str]) -> dict[str, str]:
    """A new column gets the commonest."""
    chunks = map(group.column, range(group.num_columns))
    own = {c.path_in_schema: _CODECS.get(c.compression, c.compression) for c in chunks}
    usual = Counter(own.values()).most_common(1)[0][0]
    return {path: own.get(path, usual) for path in paths}


def _pandas_note(note: bytes, schema: Any) -> bytes:
    """pandas would turn a widened column back into whole numbers, and fail."""
    about = json.loads(note)
    floats = {field.name for field in schema if pa.types.is_floating(field.type)}
    for column in about.get("columns", ()):
        if column.get("field_name") in floats and "int" in column.get("pandas_type", "").lower():
            column |= {"pandas_type": "float64", "numpy_type": "Float64"}
    return note if about == json.loads(note) else json.dumps(about).encode()


def taken(column: Any, positions: Integers) -> Any:
    try:
        return column.take(positions)
    except pa.ArrowNotImplementedError:  # for any type with a string or binary view in it
        runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
        return pa.concat_arrays([column.slice(run[0] if len(run) else 0, len(run)) for run in runs])


def are_same(one: Any, other: Any) -> bool:
    """Unlike Arrow's `equals`, it takes NaN for NaN, and looks through a dictionary's codes."""
    if one.equals(other):
        return True
    if pa.types.is_floating(one.type):
        numbers = one.to_numpy(zero_copy_only=False), other.to_numpy(zero_copy_only=False)
        return one.is_null().equals(other.is_null()) and np.array_equal(*numbers, equal_nan=True)
    if pa.types.is_nested(getattr(one.type, "storage_type", one.type)):
        return repr(one.to_pylist()) == repr(other.to_pylist())
    return bool(pa.types.is_dictionary(one.type) and one.to_pylist() == other.to_pylist())
