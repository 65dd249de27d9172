"""The command line's flag for each reading option."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields

from nsom_engine.reading.cells.addresses import column_position
from nsom_engine.reading.options import Ambiguous, Layout, ReadOptions
from nsom_engine.settings import Role

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_DECIMALS = {"point": ".", "comma": ","}
_SWITCHES: dict[str, dict[object, str]] = {
    "day_first": {True: "--day-first", False: "--month-first"},
    "decimal": {".": "--decimal point", ",": "--decimal comma"},
    "layout": {layout: f"--layout {layout}" for layout in Layout},
}

# The program's own flags share the namespace, so these are stored under a prefix.
_PREFIX = "reading_"


def add_reading_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading the file",
        "Each is guessed unless given. Rows count from 1; columns are letters or count from 1.",
    )

    def add(flag: str, metavar: str, text: str, field: str = "", **details: object) -> None:
        dest = _PREFIX + (field or flag[2:].replace("-", "_"))
        group.add_argument(flag, dest=dest, metavar=metavar, help=text, **details)  # type: ignore[arg-type]

    def add_either(field: str, *switches: tuple[str, str]) -> None:
        either = group.add_mutually_exclusive_group()
        for (flag, text), value in zip(switches, (True, False), strict=False):
            either.add_argument(
                flag, dest=_PREFIX + field, action="store_const", const=value, help=text
            )

    add("--sheet", "NAME", "the workbook's sheet")
    add("--encoding", "NAME", "of a text file, such as utf-8 or cp1252")
    add("--delimiter", "MARK", "comma, semicolon, tab, bar, space or a character", type=_delimiter)
    add("--header-rows", "ROWS", "that name the columns: 4, 1,2 or none", type=_rows)
    add("--first-row", "ROW", "of data, below the header", type=int)
    add("--last-row", "ROW", "of data", type=int)
    add("--first-column", "COLUMN", "of the table", type=_column)
    add("--last-column", "COLUMN", "of the table", type=_column)
    add("--layout", "LAYOUT", ", ".join(Layout), choices=[str(layout) for layout in Layout])
    add("--date-columns", "COLUMNS", "A, or A,B for a year and a month", type=_columns)
    add("--name-columns", "COLUMNS", "that name each row's series", type=_columns)
    add("--decimal", "MARK", "point or comma", type=lambda text: _DECIMALS.get(text, text))
    add_either(
        "day_first",
        ("--day-first", "01/02/2024 is 1 February"),
        ("--month-first", "01/02/2024 is 2 January"),
    )
    add_either(
        "percent",
        ("--percent", "a return of 1.2 is 1.2%%"),
        ("--no-percent", "a return of 0.012 is 1.2%%"),
    )
    add("--missing", "CODE", "marks a gap, as in --missing=-99; repeatable", action="append")
    add("--not-missing", "CODE", "does not mark a gap; repeatable", action="append")
    add(
        "--role",
        "N=ROLE",
        f"of the Nth series, or a table's Nth column: {', '.join(_roles())}; repeatable",
        "roles",
        type=_role,
        action="append",
    )
    add_either("add_absent", ("--add-absent", "add and fill the periods or lines that it skips"))
    group.add_argument(
        "--no-earlier-fills",
        dest=_PREFIX + "earlier_fills",
        action="store_const",
        const=False,
        help="take the fills of an earlier export for reported values",
    )


def options_from(arguments: Namespace) -> ReadOptions:
    given = {
        field.name: value
        for field in fields(ReadOptions)
        if (value := getattr(arguments, _PREFIX + field.name, None)) is not None
    }
    given["roles"] = dict(given.get("roles", ()))
    return ReadOptions(**given)


def advice(error: Ambiguous) -> str:
    """One sentence that names the flags which settle the question."""
    flags = _SWITCHES[error.option]
    return f"Add {' or '.join(f'{flags[value]} ({label})' for value, label in error.choices)}."


def _delimiter(text: str) -> str:
    return _DELIMITERS.get(text.lower(), text)


def _rows(text: str) -> tuple[int, ...]:
    if text.lower() in ("none", "0"):
        return ()
    if not re.fullmatch(r"\d+(,\d+)*", text):
        raise ArgumentTypeError(f"give row numbers such as 4 or 1,2, or none; not {text!r}")
    return tuple(map(int, text.split(",")))


def _column(text: str) -> int:
    if re.fullmatch(r"[A-Za-z]{1,3}", text):
        return column_position(text) + 1
    if not re.fullmatch(r"\d+", text):
        raise ArgumentTypeError(f"give a column's letter or number, such as B or 2; not {text!r}")
    return int(text)


def _columns(text: str) -> tuple[int, ...]:
    return () if text.lower() == "none" else tuple(map(_column, text.split(",")))


def _roles() -> list[Role]:
    return [role for role in Role if role is not Role.DATE]


def _role(text: str) -> tuple[int, Role]:
    column, _, role = text.partition("=")
    if role not in _roles():
        raise ArgumentTypeError(f"give N=ROLE with one of {', '.join(_roles())}; not {text!r}")
    return _column(column) - 1, Role(role)
