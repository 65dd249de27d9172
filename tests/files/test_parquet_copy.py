"""A Parquet copy holds every fill, and is otherwise the file that it was made from."""

import datetime
import io
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nsom_engine import impute
from nsom_engine.reading.formats.parquet import parquet_grid
from nsom_engine.support.errors import WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing import parquet_copy as copying
from nsom_engine.writing.cell_mapping import place
from nsom_engine.writing.fills import fills_of
from tests.files.samples import exported, returns, sheet_of

PANEL = returns()
SPARK = b"org.apache.spark.sql.parquet.row.metadata"
INT96 = {"use_deprecated_int96_timestamps": True, "store_schema": False}
FAR = [datetime.datetime(9999, 12, 31, 23, 59, 59, 999999), datetime.datetime(1, 1, 1, 3)]


def column(values, kind=None, gap=None):
    cells = [None if at == gap else values[at % len(values)] for at in range(len(PANEL))]
    return pa.array(cells, kind)


def table_of(**columns):
    series = {name: pa.array(PANEL[name]) for name in PANEL}
    return pa.table({"date": pa.array(PANEL.index), **series, **columns})


def stored(table, notes=None, rows=None, **options):
    with pq.ParquetWriter(output := io.BytesIO(), table.schema, **options) as writer:
        writer.write_table(table, rows)
        if notes:
            writer.add_key_value_metadata(notes)
    return output.getvalue()


def opened(data, unit="us"):
    return pq.ParquetFile(io.BytesIO(data), coerce_int96_timestamp_unit=unit)


def placement_of(data, **options):
    sheet = sheet_of(data, "funds.parquet", **options)
    return place(fills_of(sheet, impute(sheet.frame, "mean", roles=sheet.roles)))


def copy_of(data, **options):
    return copying.parquet_copy(placement_of(data, **options), Progress())[0]


def storage(data):
    about = opened(data).metadata
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    leaves = [
        (leaf.path, leaf.physical_type, str(leaf.logical_type), leaf.max_definition_level)
        for leaf in about.schema
    ]
    codecs = [groups[0].column(at).compression for at in range(about.num_columns)]
    notes = {key: key == b"ARROW:schema" or note for key, note in (about.metadata or {}).items()}
    return leaves, codecs, about.format_version, notes, [group.num_rows for group in groups]


@pytest.mark.parametrize(
    "options",
    [
        INT96 | {"version": "1.0", "store_decimal_as_integer": True, "notes": {SPARK: "{}"}},
        {"compression": {"Alder": "gzip", "Birch": "zstd", "date": "lz4", "small": "brotli"}},
        {"use_compliant_nested_type": False, "notes": {"owner": "Risk"}, "rows": 5},
        {"compression": "none", "store_schema": False, "write_time_adjusted_to_utc": True},
    ],
    ids=["spark", "codecs", "lists", "bare"],
)
def test_the_copy_is_stored_as_its_source_is(options, tmp_path):
    prices = [Decimal("1.25"), Decimal("2.50"), Decimal("7.01")]
    table = table_of(
        small=column(prices, pa.decimal128(6, 2), 3),
        medium=column(prices, pa.decimal128(14, 2), 4),
        large=column(prices, pa.decimal128(30, 2), 6),
        seen=column([1, 2], pa.timestamp("ms")),
        opens=column([1, 2], pa.time64("us")),
        tags=column([[1.5], [np.nan, 2]]),
    )
    required = table.schema.set(0, table.field(0).with_nullable(False))
    data = stored(table.cast(required), **options)
    copy = exported(sheet_of(data, "funds.parquet"), tmp_path)[0].read_bytes()
    assert storage(copy) == storage(data)
    assert not any(cells.null_count for cells in opened(copy).read().columns)


def test_int96_dates_keep_their_range_and_their_nanoseconds():
    table = table_of(
        valid_to=column(FAR),
        history=column([[moment] for moment in FAR]),
        seen=column([10**18 + 7, -1], pa.timestamp("ns")),
    )
    data = stored(table, **INT96)
    copy = copy_of(data)
    for name, unit in (("valid_to", "us"), ("history", "us"), ("seen", "ns")):
        assert opened(copy, unit).read()[name].to_pylist() == table[name].to_pylist()
    source = sheet_of(data, "funds.parquet").source
    assert parquet_grid(source, Progress()).text(1, 4) == "9999-12-31 23:59:59.999999"
    assert parquet_grid(source, Progress(), edition=1).text(1, 4).startswith("1816-")


def test_int96_dates_that_no_unit_holds_are_not_rounded():
    data = stored(table_of(valid_to=column(FAR)), compression="none", **INT96)
    micro, nano = ((86_400 * 10**9 - less).to_bytes(8, "little") for less in (1000, 1))
    with pytest.raises(WriteError, match="valid_to has both nanoseconds and dates outside"):
        copy_of(data.replace(micro, nano))


def test_a_schema_in_the_metadata_is_dropped_once_it_is_untrue():
    table = table_of(count=column([-1, 2, 9, 40, -7], pa.int32(), 3))
    copy = opened(copy_of(stored(table, {SPARK: json.dumps({}), "owner": "Risk"}, **INT96)))
    assert copy.schema_arrow.field("count").type == pa.float64()
    assert copy.metadata.metadata == {b"owner": b"Risk"}


TYPES = [
    (["a", "b"], pa.string_view()),
    (["a", "b"], pa.large_string()),
    (["a", "b"], pa.dictionary(pa.int8(), pa.string(), ordered=True)),
    ([b"\xff", b"\xfe"], pa.binary_view()),
    ([b"a", b"b"], pa.binary()),
    ([True, False], pa.bool_()),
    ([60, 60, 60], pa.duration("s")),
    ([datetime.time(8), datetime.time(9, 30)], pa.time32("ms")),
    ([0, 86_400_000], pa.timestamp("ms", "Europe/Paris")),
    ([["a"], ["b", "c"]], pa.list_(pa.string_view())),
    ([{"x": 1}, {"x": 2}], pa.struct([("x", pa.int8())])),
    ([[("k", 1)], []], pa.map_(pa.string(), pa.int8())),
    ([0.5], pa.float16()),
]


@pytest.mark.parametrize("add_absent", [False, True])
@pytest.mark.parametrize(("values", "kind"), TYPES, ids=[str(kind) for _, kind in TYPES])
def test_a_null_of_any_type_stays_or_becomes_one_of_its_columns_values(values, kind, add_absent):
    table = table_of(other=column(values, kind, gap=4))
    data = stored(pa.concat_tables([table[:8], table[9:]]).combine_chunks())
    placement = placement_of(data, add_absent=add_absent)
    copy = opened(copying.parquet_copy(placement, Progress())[0]).read()
    before, after = opened(data).read()["other"], copy["other"].to_pylist()
    assert copy["other"].type == before.type and not copy["Alder"].null_count
    if add_absent:
        assert copy["date"].equals(table["date"])
        assert after.pop(8) in before.to_pylist()
    is_listed = 4 in placement.fills.rows[placement.fills.columns == 3]
    assert after[4] in before.to_pylist() and (after[4] is not None) == is_listed
    assert [*after[:4], None, *after[5:]] == before.to_pylist()


def test_lists_and_packed_bytes_are_told_from_series():
    table = table_of(
        tags=column([[1], [2]]), name=column(["a", "b"]), span=column([b"ab", b"cd"], pa.binary(2))
    )
    sheet = sheet_of(stored(table), "funds.parquet")
    assert [sheet.ids[at] for at, role in sheet.roles.items() if role == "ignored"] == [
        "tags",
        "span",
    ]


def test_an_added_date_keeps_to_the_local_clock():
    whole = PANEL.tz_localize("Europe/Paris")
    data = whole.drop(whole.index[9]).to_parquet()  # October, when the clocks go back
    assert pd.read_parquet(io.BytesIO(copy_of(data, add_absent=True))).index.equals(whole.index)


def test_fills_are_given_back_as_their_columns_hold_them():
    table = table_of(
        price=column([Decimal("1.25"), Decimal("2.51")], pa.decimal128(6, 2), 3),
        single=column([0.1, 0.7, 0.3], pa.float32(), 3),
    )
    placement = placement_of(stored(table))
    data, fills = copying.parquet_copy(placement, Progress())
    cells = opened(data).read().drop_columns("date").to_pandas().to_numpy(float)
    assert np.array_equal(fills.numbers, cells[fills.rows, fills.columns])
    assert not np.array_equal(fills.numbers, placement.fills.numbers)
