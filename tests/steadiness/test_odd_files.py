from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from nsom_engine import read, write
from nsom_engine.support.errors import WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import running
from tests.files import samples
from tests.files.samples import read_back


def test_a_far_cell_of_an_xls_file_sets_no_memory_aside(tmp_path):
    def add_far_cell(book):
        book["A"]["IV65536"] = '="far"'

    book = samples.workbook_of(add_far_cell, A=samples.rows_of(samples.returns()))
    sheet = read(samples.converted(book, "xls", tmp_path))
    samples.assert_reads_as(sheet, samples.returns())
    assert (sheet.arrangement.grid.height, sheet.arrangement.grid.width) == (15, 4)
    assert "1 cell far from any table" in samples.said(sheet)


def test_a_workbook_with_a_damaged_part_gives_a_clean_table_but_no_copy(tmp_path):
    book = samples.workbook_of(A=samples.rows_of(samples.returns()))
    sheet = samples.sheet_of(samples.edited_part(book, "[Content_Types].xml", b"</Types>", b""))
    with pytest.raises(WriteError, match=r"damaged .* Save a clean table"):
        samples.exported(sheet, tmp_path, "b.xlsx")
    (table,) = samples.exported(sheet, tmp_path, "b.xlsx", clean=True)
    assert read_back(table).frame.notna().all(axis=None)


@pytest.mark.parametrize(("by_hand", "fill"), [({}, "10.57"), ({(1, 0): 123.456}, "123.456")])
def test_fixed_decimals_stay_exact_in_a_parquet_copy(by_hand, fill, tmp_path):
    prices = [Decimal("1.15"), None, Decimal("19.99")]
    pq.write_table(pa.table({"price": pa.array(prices, pa.decimal128(4, 2))}), tmp_path / "a.pq")
    sheet = read(tmp_path / "a.pq")
    assert sheet.frame["price"].dropna().tolist() == [1.15, 19.99]
    write(sheet, samples.filled(sheet).corrected(by_hand), tmp_path / "b.pq")
    prices[1] = Decimal(fill)
    assert pq.read_table(tmp_path / "b.pq")["price"].to_pylist() == prices


def test_a_copy_that_replaces_a_clean_table_takes_its_mask_away(tmp_path):
    sheet = samples.sheet_of(samples.text_of(samples.returns()))
    for clean in (True, False):
        written = samples.exported(sheet, tmp_path, "b.csv", clean=clean)
        assert set(tmp_path.iterdir()) == set(written)


def test_runs_that_overlap_hold_blas_to_one_thread_until_the_last_ends():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = (running(0, 1, Progress()) for _ in range(2))
    with running(0, 1, Progress()):
        pass  # which loads every BLAS that is used
    with threadpool_limits(2, "blas"):
        before = threads()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == before
