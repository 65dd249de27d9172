"""The references in a formula (ECMA-376 part 1, 18.17.2), relative to the cell that holds it.

A formula that was copied down a column has one form, and is parsed once.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nsom_engine.reading.cells.addresses import (
    SHEET_COLUMNS,
    SHEET_ROWS,
    column_letters,
    column_position,
)
from nsom_engine.reading.cells.grid import Span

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


ELSEWHERE = -1
"""In place of a sheet's number, for another workbook."""

Place = tuple[int, int]
Formula = tuple[int, int, str, Place | None, bool]
"""A row, a column, the text, the cell that it is written for if several cells share it, and
whether it is an array formula, whose references are the same from all of its cells."""


class Table(NamedTuple):
    sheet: str
    span: Span
    header_rows: int
    total_rows: int
    columns: list[str]


@dataclass(frozen=True)
class BookFormulas:
    """A workbook's formulas in the notation of xlsx, whatever its format."""

    of_sheet: Callable[[str], Iterable[Formula]]
    names: dict[tuple[str, str], tuple[str, Place]] = field(default_factory=dict)
    """By sheet ("" for all) and name, in lower case: the text and the cell it is written for."""
    tables: dict[str, Table] = field(default_factory=dict)
    """By name in lower case."""


class Area(NamedTuple):
    sheet: int
    edges: tuple[int, ...]
    """Top, left, bottom and right. A relative one counts from the formula's cell."""
    relative: tuple[bool, ...]


Form = tuple[Area, ...]

_FIXED = (False,) * 4
_NO_DIGITS = str.maketrans("", "", "0123456789")
_PLACE_ONLY = re.compile(r"(?i)(?<![\w.])(?:ROWS?|COLUMNS?)\(\s*$")
_OFFSET = re.compile(r"(?i)(?<![\w.])OFFSET\(\s*$")
_STEPS = re.compile(r"[,; ]+(-?\d+)[,; ]+(-?\d+)(?:[,; ]+(\d+)[,; ]+(\d+))? *\)")
_LOOK_BACK = 12
_TABLE_ITEM = re.compile(r"\[@?((?:'.|[^\[\]'])*)\]")


class Forms:
    def __init__(self, book: BookFormulas, sheets: list[str]) -> None:
        self._book, self._sheets = book, sheets
        self._numbers = {name.lower(): number for number, name in enumerate(sheets)}
        self._named: dict[tuple[int, tuple[str, str]], Form] = {}
        self.found: dict[Form, int] = {}
        """Each form's number, in order."""

    def of_sheet(self, sheet: int) -> Iterator[tuple[int, int, int]]:
        """The row, column and form's number of each formula."""
        shared: dict[tuple[str, Place], int] = {}
        recent: dict[tuple[str, int], tuple[str, list[int], int]] = {}
        for row, column, text, origin, is_array in self._book.of_sheet(self._sheets[sheet]):
            if origin is not None:
                if (number := shared.get((text, origin))) is None:
                    number = shared[text, origin] = self._number(text, sheet, origin, is_array)
            else:
                key = text.translate(_NO_DIGITS), column
                template, steps, number = recent.get(key) or ("", [], None)
                if number is None or template % tuple([row + step for step in steps]) != text:
                    number = self._number(text, sheet, (row, column), False)
                    recent[key] = *_template(text, row), number
            yield row, column, number

    def _number(self, text: str, sheet: int, place: Place, is_array: bool) -> int:
        areas = self._areas(text, sheet, place)
        if is_array:
            areas = (_pinned(area, place) for area in areas)
        return self.found.setdefault(tuple(dict.fromkeys(areas)), len(self.found))

    def _areas(self, text: str, sheet: int, place: Place) -> Iterator[Area]:
        for token in TOKEN.finditer(text):
            start, end = token.span()
            before = max(0, start - _LOOK_BACK), start
            if token.lastgroup is None or _PLACE_ONLY.search(text, *before):
                continue
            sheets = self._sheets_in(token["sheet"]) if token["sheet"] else [sheet]
            if sheets == [ELSEWHERE]:
                yield Area(ELSEWHERE, (0, 0, SHEET_ROWS - 1, SHEET_COLUMNS - 1), _FIXED)
            elif token["first"]:
                edges, relative = _edges(token["first"], token["last"] or token["first"], place)
                if _OFFSET.search(text, *before) and (steps := _STEPS.match(text, end)):
                    edges, relative = _offset(edges, relative, steps)
                yield from (Area(number, edges, relative) for number in sheets)
            elif token["brackets"] or token["name"].lower() in self._book.tables:
                yield from self._in_table(token["name"], token["brackets"] or "", sheet, place)
            else:
                yield from self._in_name(token["name"].lower(), sheets[0], sheet)

    def _sheets_in(self, prefix: str) -> list[int]:
        """Jan:Dec!B2 is on every sheet from Jan to Dec."""
        names = prefix[1:-1].replace("''", "'") if prefix.startswith("'") else prefix
        ends = [self._numbers.get(name, ELSEWHERE) for name in names.lower().split(":")]
        return [ELSEWHERE] if ELSEWHERE in ends else list(range(min(ends), max(ends) + 1))

    def _in_name(self, name: str, scope: int, sheet: int) -> Form:
        keys = (self._sheets[scope].lower(), name), ("", name)
        if (key := next((key for key in keys if key in self._book.names), None)) is None:
            return ()
        if (sheet, key) not in self._named:
            self._named[sheet, key] = ()  # A name may use itself.
            text, place = self._book.names[key]
            self._named[sheet, key] = tuple(dict.fromkeys(self._areas(text, sheet, place)))
        return self._named[sheet, key]

    def _in_table(self, name: str, brackets: str, sheet: int, place: Place) -> Iterator[Area]:
        tables = self._book.tables
        around = (t for t in tables.values() if _holds(t, self._sheets[sheet], place))
        if (table := tables.get(name.lower()) if name else next(around, None)) is None:
            return
        items = [item.lower() for item in _TABLE_ITEM.findall(brackets)]
        named = [re.sub("'(.)", r"\1", item) for item in items if not item.startswith("#")]
        (top, left), (bottom, right) = table.span
        if columns := [at for at, title in enumerate(table.columns, left) if title in named]:
            left, right = columns[0], columns[-1]
        first, last = top + table.header_rows, bottom - table.total_rows
        parts = {"#all": (top, bottom), "#headers": (top, top), "#totals": (bottom, bottom)}
        parts["#data"] = first, last
        rows = [row for item in items for row in parts.get(item, ())] or [first, last]
        is_own_row = "#this row" in items or brackets.startswith("[@")
        top, bottom = (0, 0) if is_own_row else (min(rows), max(rows))
        number = self._numbers.get(table.sheet.lower(), ELSEWHERE)
        yield Area(number, (top, left, bottom, right), (is_own_row, False) * 2)


def _template(text: str, row: int) -> tuple[str, list[int]]:
    """The text with %d for each relative row, and what to add to a cell's row to fill them in."""
    steps = []

    def blank(other: int) -> str:
        steps.append(other + 1 - row)
        return "%d"

    return with_relative_parts(text.replace("%", "%%"), blank, column_letters), steps


def _edges(first: str, last: str, place: Place) -> tuple[tuple[int, ...], tuple[bool, ...]]:
    given = *coordinates(first), *coordinates(last)
    whole = 0, 0, SHEET_ROWS - 1, SHEET_COLUMNS - 1
    sides = [side or (limit, False) for side, limit in zip(given, whole, strict=True)]
    edges = (at - own * moves for (at, moves), own in zip(sides, place * 2, strict=True))
    return tuple(edges), tuple(moves for _, moves in sides)


def _offset(
    edges: tuple[int, ...], relative: tuple[bool, ...], steps: re.Match[str]
) -> tuple[tuple[int, ...], tuple[bool, ...]]:
    down, across, height, width = (int(step or 0) for step in steps.groups())
    top, left = edges[0] + down, edges[1] + across
    if height:
        return (top, left, top + height - 1, left + width - 1), relative[:2] * 2
    return (top, left, edges[2] + down, edges[3] + across), relative


def _pinned(area: Area, place: Place) -> Area:
    sides = zip(area.edges, area.relative, place * 2, strict=True)
    return Area(area.sheet, tuple(at + own * moves for at, moves, own in sides), _FIXED)


def _holds(table: Table, sheet: str, place: Place) -> bool:
    (top, left), (bottom, right) = table.span
    return table.sheet == sheet and top <= place[0] <= bottom and left <= place[1] <= right
