"""Spreadsheet addresses such as B7, for positions that count from 0."""

from functools import cache

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384


@cache
def column_letters(column: int) -> str:
    before, last = divmod(int(column), 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


@cache
def column_position(letters: str) -> int:
    position = 0
    for letter in letters.upper():
        position = position * 26 + ord(letter) - ord("A") + 1
    return position - 1


def address(row: int, column: int) -> str:
    return f"{column_letters(column)}{row + 1}"


def position_of(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]) - 1, column_position(letters.replace("$", ""))
