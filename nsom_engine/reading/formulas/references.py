"""The references in a formula, relative to the cell that holds it.

A formula that was copied down a column has one form, and is parsed once.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from nsom_engine.reading.cells.addresses import (
    SHEET_COLUMNS,
    SHEET_ROWS,
    column_letters,
)
from nsom_engine.reading.cells.grid import Span
from nsom_engine.reading.formulas.syntax import (
    TOKEN,
    arguments_at,
    coordinates,
    with_relative_parts,
)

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
_WHOLE_NUMBER = re.compile(r"-?\d+")
_WHOLE_SHEET = 0, 0, SHEET_ROWS - 1, SHEET_COLUMNS - 1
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
                yield Area(ELSEWHERE, _WHOLE_SHEET, _FIXED)
                continue
            if token["first"]:
                edges, relative = _edges(token["first"], token["last"] or token["first"], place)
                areas: Iterable[Area] = [Area(number, edges, relative) for number in sheets]
            elif token["name"].upper() == "INDIRECT" and text[end : end + 1] == "(":
                areas = self._indirect(",".join(arguments_at(text, end + 1)), sheet)
            elif token["brackets"] or token["name"].lower() in self._book.tables:
                areas = self._in_table(token["name"], token["brackets"] or "", sheet, place)
            else:
                areas = self._in_name(token["name"].lower(), sheets[0], sheet)
            if _OFFSET.search(text, *before):
                steps = arguments_at(text, start)[1:]
                areas = [part for area in areas for part in _offset(area, steps, sheet)]
            yield from areas

    def _indirect(self, arguments: str, sheet: int) -> Iterator[Area]:
        """Anywhere on the sheets that its texts name, or else on its own unless it has a "!"."""
        texts = re.findall('"([^"]*)"', arguments)
        names = (text.partition("!")[0].strip("'").lower() for text in texts)
        sheets = [self._numbers[name] for name in names if name in self._numbers]
        for number in sheets or [ELSEWHERE if "!" in "".join(texts) else sheet]:
            yield from _offset(Area(number, _WHOLE_SHEET, _FIXED), ["?", "?"], sheet)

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
    sides = [side or (limit, False) for side, limit in zip(given, _WHOLE_SHEET, strict=True)]
    edges = (at - own * moves for (at, moves), own in zip(sides, place * 2, strict=True))
    return tuple(edges), tuple(moves for _, moves in sides)


def _offset(area: Area, steps: list[str], sheet: int) -> Iterator[Area]:
    """Where OFFSET may lead. Along an axis whose step or size is computed, that is anywhere."""
    steps, spans = [*steps, "", "", "", ""], []
    for axis, limit in enumerate(_WHOLE_SHEET[2:]):
        (first, last), moves = area.edges[axis::2], area.relative[axis::2]
        step, size = steps[axis] or "0", steps[axis + 2]
        if not all(map(_WHOLE_NUMBER.fullmatch, (step, size or "0"))):
            # An area that holds the formula's own cell is passed over, so it is cut there.
            cut = [(0, -1, False, True), (0, 0, True, True), (1, limit, True, False)]
            spans.append(cut if area.sheet == sheet else [(0, limit, False, False)])
        elif size:
            spans.append(
                [(first + int(step), first + int(step) + int(size) - 1, moves[0], moves[0])]
            )
        else:
            spans.append([(first + int(step), last + int(step), moves[0], moves[1])])
    for down, across in product(*spans):
        relative = down[2], across[2], down[3], across[3]
        yield Area(area.sheet, (down[0], across[0], down[1], across[1]), relative)


def _pinned(area: Area, place: Place) -> Area:
    sides = zip(area.edges, area.relative, place * 2, strict=True)
    return Area(area.sheet, tuple(at + own * moves for at, moves, own in sides), _FIXED)


def _holds(table: Table, sheet: str, place: Place) -> bool:
    (top, left), (bottom, right) = table.span
    return table.sheet == sheet and top <= place[0] <= bottom and left <= place[1] <= right
