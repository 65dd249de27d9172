"""How a formula spells its references (ECMA-376 part 1, 18.17.2), and how they are respelled."""

import re
from collections.abc import Callable

from nsom_engine.reading.cells.addresses import (
    SHEET_COLUMNS,
    SHEET_ROWS,
    column_letters,
    column_position,
)

# Columns end at XFD and rows at 1,048,576. Beyond them, YTD2020 is a name like any other.
_COLUMN = r"\$?(?:[A-W][A-Z]{2}|X[A-E][A-Z]|XF[A-D]|[A-Z]{1,2})"
_ROW = r"\$?(?:104857[0-6]|10485[0-6]\d|1048[0-4]\d\d|104[0-7]\d{3}|10[0-3]\d{4}|[1-9]\d{0,5})"
_CELL = _COLUMN + _ROW
_END = r"(?![\w.(!\[])"
_CORNER = rf"(?:{_CELL}|{_COLUMN}|{_ROW})"
_SHEET = rf"'(?:[^']|'')*'|(?!{_CELL}:)(?:\[\d+\])?[\w.]*(?::[\w.]+)?"
_IN_BRACKETS = r"'.|[^\[\]']"

# Text and errors come first, so as to be passed over. The formula may still be escaped for XML.
TOKEN = re.compile(
    r""""[^"]*"|&quot;.*?&quot;|&apos;.*?&apos;|#[A-Z/0]+[!?]"""
    rf"|(?<![\w.$])(?:(?P<sheet>{_SHEET})!)?(?:"
    rf"(?=(?:{_CELL}|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW}){_END})"
    rf"(?P<first>{_CORNER})(?::(?:(?P=sheet)!)?(?P<last>{_CORNER}){_END})?"
    rf"|(?=[^\W\d]|[\\\[])(?P<name>[\w.\\?]*)"
    rf"(?P<brackets>\[(?:{_IN_BRACKETS}|\[(?:{_IN_BRACKETS})*\])*\])?"
    r")",
    re.S,
)
"""A cell or range from `first` to `last`; or a `name`, with `brackets` if it is a table's."""

_COORDINATE = re.compile(r"(\$?)(?:([A-Z]+)|(\d+))")

Coordinate = tuple[int, bool]
"""A row or column from 0, and whether it is relative."""


def coordinates(corner: str) -> tuple[Coordinate | None, Coordinate | None]:
    """The row and the column. A whole column has no row, and a whole row no column."""
    row = column = None
    for fixed, letters, digits in _COORDINATE.findall(corner):
        if letters:
            column = column_position(letters), not fixed
        else:
            row = int(digits) - 1, not fixed
    return row, column


def with_relative_parts(
    formula: str, spell_row: Callable[[int], str], spell_column: Callable[[int], str]
) -> str:
    """The formula with each row and column that has no $ spelled anew, from left to right."""

    def spell(match: re.Match[str]) -> str:
        fixed, letters, digits = match.groups()
        if fixed:
            return match[0]
        return spell_column(column_position(letters)) if letters else spell_row(int(digits) - 1)

    pieces: list[str] = []
    done = 0
    for token in TOKEN.finditer(formula):
        for corner in ("first", "last"):
            if token[corner]:
                pieces += formula[done : token.start(corner)], _COORDINATE.sub(spell, token[corner])
                done = token.end(corner)
    return "".join([*pieces, formula[done:]])


def shifted(formula: str, down: int, across: int) -> str:
    """The formula as it reads when copied to another cell."""
    return with_relative_parts(
        formula,
        lambda row: str((row + down) % SHEET_ROWS + 1),
        lambda column: column_letters((column + across) % SHEET_COLUMNS),
    )


def moved_corner(corner: str, row_at: Callable[[int], int], column_at: Callable[[int], int]) -> str:
    """After rows and columns have been inserted, which moves a part with a $ too."""

    def move(match: re.Match[str]) -> str:
        fixed, letters, digits = match.groups()
        if letters:
            return f"{fixed}{column_letters(column_at(column_position(letters)))}"
        return f"{fixed}{row_at(int(digits) - 1) + 1}"

    return _COORDINATE.sub(move, corner)


_ARGUMENT_PART = re.compile(r""""[^"]*"|'[^']*'|[^"'(){}\[\],;]+|.""", re.S)


def arguments_at(text: str, start: int) -> list[str]:
    """Of the call whose first argument starts here."""
    arguments, depth = [""], 0
    for part in _ARGUMENT_PART.findall(text, start):
        depth += (part in "({[") - (part in ")}]")
        if depth < 0:
            break
        if part in ",;" and not depth:
            arguments.append("")
        else:
            arguments[-1] += part
    return [argument.strip() for argument in arguments]
