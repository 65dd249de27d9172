"""The reading options in the user's words, for the window and the report. Light to import."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from nsom_engine.captions import ChoiceField, Field
from nsom_engine.reading.cells.addresses import column_letters, column_position
from nsom_engine.reading.options import DELIMITERS, Layout, ReadOptions

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "mac-roman": "Mac Roman",
    "cp932": "Japanese (cp932)",
    "gb18030": "Chinese (GB18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (cp949)",
}


def _row(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or not int(text):
        raise ValueError("a row’s number, such as 4")
    return int(text)


def _column(text: str) -> int:
    if re.fullmatch(r"[A-Za-z]{1,3}", text):
        return column_position(text) + 1
    if not re.fullmatch(r"[0-9]{1,9}", text) or not int(text):
        raise ValueError("a column’s letter, such as B")
    return int(text)


def _letters(column: int) -> str:
    return column_letters(column - 1)


@dataclass(frozen=True)
class TypedField(Field):
    read: Callable[[str], Any]
    write: Callable[[Any], str] = str
    separator: str = ""
    """Parts the items, in a field that holds several."""

    def value(self, text: str) -> Any:
        if not (text := text.strip()):
            return None
        if not self.separator:
            return self.read(text)
        items = [] if text.lower() == "none" else map(str.strip, text.split(self.separator))
        return tuple(self.read(item) for item in items if item)

    def text(self, value: Any) -> str:
        if value is None or not self.separator:
            return "" if value is None else self.write(value)
        return f"{self.separator} ".join(map(self.write, value)) or "none"


FIELDS: dict[str, TypedField | ChoiceField] = {
    "sheet": ChoiceField("Sheet", "The workbook’s sheet.", {}),
    "encoding": ChoiceField("Encoding", "Change it if names show odd letters.", _ENCODINGS),
    "delimiter": ChoiceField(
        "Separated by", "The delimiter.", {k: v.capitalize() for k, v in DELIMITERS.items()}
    ),
    "layout": ChoiceField("Layout", "", {each: each.label.capitalize() for each in Layout}),
    "header_rows": TypedField("Heading rows", "As in 4, or 1, 2, or none.", _row, str, ","),
    "first_row": TypedField("First row", "Of the data, below the headings.", _row),
    "last_row": TypedField("Last row", "Of the data, above totals and footnotes.", _row),
    "first_column": TypedField("First column", "Its letter in the file.", _column, _letters),
    "last_column": TypedField("Last column", "Its letter in the file.", _column, _letters),
    "date_columns": TypedField(
        "Dates in", "A column, or A, B for a year and a month.", _column, _letters, ","
    ),
    "name_columns": TypedField(
        "Names in", "The columns that name each row’s series.", _column, _letters, ","
    ),
    "decimal": ChoiceField("Decimal mark", "", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "day_first": ChoiceField("Date order", "", {True: "Day first", False: "Month first"}),
    "percent": ChoiceField(
        "Returns",
        "The unit of returns written without a % sign. It never changes a value.",
        {True: "1.2 is 1.2%", False: "0.012 is 1.2%"},
    ),
    "missing": TypedField(
        "Marks a gap", "Codes besides NA and the like, as in -99.99; tbc", str, str, ";"
    ),
    "not_missing": TypedField(
        "Is not a gap", "Usual marks that are no gap in this file, as in -; NA", str, str, ";"
    ),
}
"""By the field of `ReadOptions`."""
SWITCHES = {
    "add_absent": Field("Add the periods or lines that the file skips", ""),
    "earlier_fills": Field("Tell earlier fills from reported values", ""),
}


def describe_options(options: ReadOptions) -> Iterator[tuple[str, str]]:
    """Those that have a value, as the fields show them."""
    for name, field in FIELDS.items():
        value = getattr(options, name)
        if value is None or (value == () and name in ("missing", "not_missing", "name_columns")):
            continue
        yield field.caption, field.text(value)
    yield from (
        (each.caption, each.text(getattr(options, name))) for name, each in SWITCHES.items()
    )
