"""New workbooks, made with XlsxWriter."""

import datetime
import io
import math
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from nsom_engine.reading.cells.addresses import SHEET_COLUMNS, SHEET_ROWS
from nsom_engine.support.errors import WriteError
from nsom_engine.writing.fills import HIGHLIGHTS

_FIRST_DAY = datetime.datetime(1900, 3, 1)
"""Spreadsheets have no dates before 1900, and disagree about that year's first two months."""
_LONGEST_NAME = 31
"""In UTF-16 units, of which an emoji takes two."""


def require_sheet_size(rows: int, columns: int) -> None:
    if rows > SHEET_ROWS or columns > SHEET_COLUMNS:
        raise WriteError(
            f"A workbook's sheet holds at most {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns, "
            f"and the table has {rows:,} and {columns:,}. Save it as CSV or Parquet."
        )


def free_sheet_name(stem: str, taken: Iterable[str], ending: str = "") -> str:
    """A name that Excel allows and that no other sheet has, with as much of `stem` as fits."""
    lowered = {name.lower() for name in taken}
    units = (re.sub(r"[\[\]:*?/\\\0-\x1f]", " ", stem).lstrip("'") or "Sheet").encode("utf-16-le")
    endings = (ending + f" {number}" * (number > 1) for number in count(1))
    names = (
        (units[: 2 * (_LONGEST_NAME - len(end))].decode("utf-16-le", "ignore") + end).rstrip("'")
        for end in endings
    )
    return next(name for name in names if name.lower() not in lowered)


class Composer:
    """Each sheet must be written from the top down."""

    def __init__(self, book: Any) -> None:
        self.book = book
        self.style = cache(self._add_style)

    def _add_style(self, code: str = "", kind: int = 0, bold: bool = False) -> Any:
        highlight = {"bg_color": "#" + HIGHLIGHTS[kind]} if kind else {}
        return self.book.add_format({"num_format": code or "General", "bold": bold, **highlight})

    def put(self, sheet: Any, row: int, column: int, value: object, style: Any = None) -> None:
        """Text is always written as text, never as a formula or a link."""
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value, style)
        elif isinstance(value, int):
            sheet.write_number(row, column, value, style)
        elif isinstance(value, float):
            if math.isfinite(value):
                sheet.write_number(row, column, _Exact(value), style)
            elif math.isinf(value):
                sheet.write_string(row, column, str(value), style)
        elif isinstance(value, datetime.date):
            self._put_date(sheet, row, column, value)
        elif isinstance(value, datetime.time):
            sheet.write_datetime(row, column, value, self.style("hh:mm:ss"))
        elif isinstance(value, datetime.timedelta):
            days = _Exact(value / datetime.timedelta(days=1))
            sheet.write_number(row, column, days, self.style("[h]:mm:ss"))
        elif value is not None and value != "":
            sheet.write_string(row, column, str(value), style)

    def _put_date(self, sheet: Any, row: int, column: int, date: datetime.date) -> None:
        if not isinstance(date, datetime.datetime):
            date = datetime.datetime.combine(date, datetime.time())
        has_time = date.time() != datetime.time()
        if date < _FIRST_DAY:
            sheet.write_string(row, column, str(date if has_time else date.date()))
        else:
            style = self.style("yyyy-mm-dd hh:mm:ss" if has_time else "yyyy-mm-dd")
            sheet.write_datetime(row, column, date, style)


class _Exact(float):
    """XlsxWriter prints 16 digits, and some numbers need 17 to come back unchanged."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


@contextmanager
def composing() -> Iterator[tuple[Composer, io.BytesIO]]:
    """The buffer holds the workbook once the block has ended."""
    output = io.BytesIO()
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
            book = xlsxwriter.Workbook(output, options)
            try:
                yield Composer(book), output
                book.close()
            finally:
                for sheet in book.worksheets():
                    sheet.row_data_fh.close()
    except (OSError, FileCreateError) as error:
        raise WriteError(
            f"The workbook cannot be put together in {tempfile.gettempdir()} ({error}). "
            "If that disk is full, free some space."
        ) from error
