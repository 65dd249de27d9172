"""The formulas, defined names and tables of xls and xlsb files, which are chains of records.

The two formats differ in the widths of a few fields ([MS-XLS] 2.5.198, [MS-XLSB] 2.5.97).
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from nsom_engine.reading.cells.addresses import SHEET_COLUMNS, SHEET_ROWS, column_letters
from nsom_engine.reading.containers import Package, stream_of, xls_records, xlsb_records
from nsom_engine.reading.formulas.references import BookFormulas, Formula, Place
from nsom_engine.support.progress import Progress

OTHER_BOOK = "[1]Sheet!"

_TEXT, _EXTENDED, _ATTRIBUTE, _NAME, _OTHER_NAME = 0x17, 0x18, 0x19, 0x23, 0x39
_FUNCTION, _VARIADIC = 0x21, 0x22
_CELL, _RANGE, _NEAR_CELL, _NEAR_RANGE, _CELL_3D, _RANGE_3D = 0x24, 0x25, 0x2C, 0x2D, 0x3A, 0x3B
_CHOOSE, _TABLE = 0x04, 0x19
_INTEGER, _MINUS, _OFFSET, _INDIRECT = 0x1E, 0x13, 78, 148
_PLACE_ONLY = {8, 9, 76, 77}  # ROW, COLUMN, ROWS and COLUMNS
# How many bytes follow a token's type, in xls and in xlsb. Operators have none.
_SIZES = {
    **dict.fromkeys(range(0x03, _TEXT), (0, 0)),
    **dict.fromkeys((0x1C, 0x1D), (1, 1)),
    **dict.fromkeys((0x1E, _FUNCTION, 0x29), (2, 2)),
    **dict.fromkeys((_ATTRIBUTE, _VARIADIC), (3, 3)),
    **dict.fromkeys((0x01, 0x02, _NAME), (4, 4)),
    **dict.fromkeys((0x26, 0x27, 0x28, _OTHER_NAME), (6, 6)),
    **dict.fromkeys((_CELL, _NEAR_CELL, 0x2A), (4, 6)),
    **dict.fromkeys((_RANGE, _NEAR_RANGE, 0x2B), (8, 12)),
    **dict.fromkeys((_CELL_3D, 0x3C), (6, 8)),
    **dict.fromkeys((_RANGE_3D, 0x3D), (10, 14)),
    _TEXT: (2, 2),
    _EXTENDED: (5, 5),
    0x1F: (8, 8),
    0x20: (7, 14),
}
_HEADERS, _DATA, _TOTALS, _ALL, _OWN_ROW = 0x02, 0x04, 0x08, 0x01, 0x10


def name_for(number: int) -> str:
    """A defined name is known by its place among the others, from 1."""
    return f"_{number}"


@dataclass
class Expressions:
    is_xlsb: bool
    prefixes: dict[int, str] = field(default_factory=dict)
    """Such as 'Raw'!, by place in the workbook's list of links. Not every link has a sheet."""
    tables: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """By id: the first and last row and column, and the numbers of header and total rows."""

    def references(self, tokens: bytes, row: int | None = None) -> str:
        """As text for a cell in `row`. A name or a shared formula has none, and is given for A1."""
        found: list[str] = []
        texts: list[str] = []
        steps: list[int] | None = None  # the constants since the last reference, if nothing else
        at = end_of_last = 0
        while at < len(tokens):
            # From 0x20 on, each type comes in three classes.
            kind = tokens[at] & 0x1F | 0x20 if tokens[at] >= 0x20 else tokens[at]
            body, end = at + 1, at + 1 + self._size(kind, tokens, at + 1)
            number = int.from_bytes(tokens[end - 2 : end], "little")
            function = number if kind in (_FUNCTION, _VARIADIC) else None
            if text := self._spelled(kind, tokens[body:end], row):
                found.append(text)
                end_of_last, steps = end, []
            elif kind == _INTEGER and steps is not None:
                steps.append(number)
            elif kind == _MINUS and steps:
                steps[-1] *= -1
            elif kind != _ATTRIBUTE:
                if kind == _TEXT:
                    is_wide = self.is_xlsb or tokens[body + 1] & 1
                    spelled = tokens[body + 2 : end].decode(
                        "utf-16-le" if is_wide else "latin-1", "replace"
                    )
                    texts.append('"' + spelled.replace('"', "") + '"')
                elif function in _PLACE_ONLY and found and at == end_of_last:
                    if kind == _FUNCTION or tokens[body] == 1:
                        found.pop()
                elif function == _INDIRECT:
                    found.append(f"INDIRECT({'&'.join(texts)})")
                elif function == _OFFSET and steps and len(steps) + 1 == tokens[body]:
                    found[-1] = f"OFFSET({found[-1]},{','.join(map(str, steps))})"
                elif function == _OFFSET and not any("!" in each for each in found):
                    found.append("INDIRECT()")  # Whichever is its anchor, it is on this sheet.
                steps = None
            at = end
        return ",".join(found)

    def _size(self, kind: int, tokens: bytes, at: int) -> int:
        size = _SIZES[kind][self.is_xlsb]
        if kind == _TEXT and self.is_xlsb:
            return size + 2 * int.from_bytes(tokens[at : at + 2], "little")
        if kind == _TEXT:
            return size + tokens[at] * (1 + (tokens[at + 1] & 1))
        if kind == _ATTRIBUTE and tokens[at] & _CHOOSE:
            return size + 2 * (int.from_bytes(tokens[at + 1 : at + 3], "little") + 1)
        return 13 if kind == _EXTENDED and self.is_xlsb and tokens[at] == _TABLE else size

    def _spelled(self, kind: int, body: bytes, row: int | None) -> str:
        if kind in (_CELL, _RANGE, _NEAR_CELL, _NEAR_RANGE):
            return self._area(body, kind >= _NEAR_CELL or row is None)
        if kind in (_CELL_3D, _RANGE_3D):
            prefix = self.prefixes.get(int.from_bytes(body[:2], "little"), "")
            return prefix + self._area(body[2:], row is None)
        if kind == _NAME:
            return name_for(int.from_bytes(body, "little"))
        if kind == _OTHER_NAME:
            entry, number = struct.unpack("<HI", body)
            return "" if self.prefixes.get(entry) == OTHER_BOOK else name_for(number)
        if kind == _EXTENDED and self.is_xlsb and body[0] == _TABLE:
            return self._in_table(body[1:], row or 0)
        return ""

    def _area(self, body: bytes, has_offsets: bool) -> str:
        count = len(body) // (6 if self.is_xlsb else 4)
        fields = struct.unpack(f"<{count}{'I' if self.is_xlsb else 'H'}{count}H", body)
        corners = []
        for row, flagged in zip(fields[:count], fields[count:], strict=True):
            column, moves_across, moves_down = flagged & 0x3FFF, flagged & 0x4000, flagged & 0x8000
            if has_offsets and not self.is_xlsb:  # Its smaller sheet wraps around sooner.
                row = (row ^ 0x8000) - 0x8000 if moves_down else row
                column = (column & 0xFF ^ 0x80) - 0x80 if moves_across else column
            letters = "$" * (not moves_across) + column_letters(column % SHEET_COLUMNS)
            corners.append(f"{letters}{'$' * (not moves_down)}{row % SHEET_ROWS + 1}")
        return ":".join(corners)

    def _in_table(self, body: bytes, row: int) -> str:
        entry, flags, table, first, last = struct.unpack("<HHIHH", body)
        if self.prefixes.get(entry) == OTHER_BOOK or table not in self.tables:
            return ""
        top, bottom, left, right, headers, totals = self.tables[table]
        if flags & 3:
            left, right = left + first, left + (first if flags & 3 == 1 else last)
        chosen, data = flags >> 2 & 0x1F, (top + headers, bottom - totals)
        parts = {_ALL: (top, bottom), _HEADERS: (top,), _DATA: data, _TOTALS: (bottom,)}
        rows = [at for part, ends in parts.items() if chosen & part for at in ends] or data
        ends = (row + 1,) * 2 if chosen & _OWN_ROW else (f"${min(rows) + 1}", f"${max(rows) + 1}")
        area = f"${column_letters(left)}{ends[0]}:${column_letters(right)}{ends[1]}"
        return self.prefixes.get(entry, "") + area


# [MS-XLS] 2.3.2
_SHEET, _BOOK, _LINKS, _DEFINED_NAME = 0x085, 0x1AE, 0x017, 0x018
_FORMULA, _SHARED, _ARRAY, _CONTINUED = 0x006, 0x4BC, 0x221, 0x03C
_THIS_BOOK, _SINCE_97 = b"\x01\x04", b"\0\x06"
# [MS-XLSB] 2.3.2
_B_ROW, _B_NAME, _B_SHEET, _B_TABLE, _B_LINKS, _B_ARRAY, _B_SHARED = 0, 39, 156, 343, 362, 426, 427
_B_IS_THIS_BOOK = {355: False, 357: True, 358: True, 667: False}
_B_TEXT_FORMULA = 8
_B_VALUE_SIZES = {_B_TEXT_FORMULA: 4, 9: 8, 10: 1, 11: 1}

_USES_ANOTHER_CELLS = b"\x01"


class _Cells:
    """A shared or array formula follows its first cell, to which all of its cells point."""

    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions
        self._pointers: list[tuple[Place, Place]] = []
        self._shared: dict[Place, tuple[str, Place, bool]] = {}

    def add(self, row: int, column: int, tokens: bytes, first: Place | None) -> Iterator[Formula]:
        if first is None:
            yield row, column, self._expressions.references(tokens, row), None, False
        else:
            self._pointers.append(((row, column), first))

    def share(self, tokens: bytes, is_array: bool) -> None:
        first = self._pointers[-1][1]
        text = self._expressions.references(tokens, first[0] if is_array else None)
        self._shared[first] = text, first if is_array else (0, 0), is_array

    def sharing(self) -> Iterator[Formula]:
        for (row, column), first in self._pointers:
            text, origin, is_array = self._shared.get(first, ("", first, False))
            yield row, column, text, origin, is_array


def _prefixes(links: bytes, layout: str, is_own: list[bool], sheets: list[str]) -> dict[int, str]:
    prefixes = {}
    for link, (book, first, last) in enumerate(struct.iter_unpack(layout, links)):
        if not is_own[book]:
            prefixes[link] = OTHER_BOOK
        elif 0 <= first <= last < len(sheets):
            names = ":".join(sheets[at] for at in sorted({first, last}))
            prefixes[link] = "'" + names.replace("'", "''") + "'!"
    return prefixes


def _names(
    expressions: Expressions, defined: list[bytes]
) -> dict[tuple[str, str], tuple[str, Place]]:
    return {
        ("", name_for(number)): (expressions.references(tokens), (0, 0))
        for number, tokens in enumerate(defined, 1)
    }


def _counted(body: bytes, at: int, width: int, unit: int = 1) -> bytes:
    """What follows a count of `width` bytes."""
    count = int.from_bytes(body[at : at + width], "little")
    return body[at + width : at + width + count * unit]


def xls_formulas(data: bytes, sheets: list[str], progress: Progress) -> BookFormulas:
    stream = stream_of(data, "Workbook") or stream_of(data, "Book")
    if stream[4:6] != _SINCE_97:
        if any(kind == _FORMULA for kind, _ in xls_records(stream, 0, depth=1)):
            raise ValueError("they are in the format of Excel 95")
        return BookFormulas(lambda _: ())
    expressions = Expressions(is_xlsb=False)
    starts, is_own, defined, links, previous = [], [], [], b"", 0
    for kind, body in xls_records(stream, 0):
        if kind == _SHEET:
            starts.append(int.from_bytes(body[:4], "little"))
        elif kind == _BOOK:
            is_own.append(body[2:4] == _THIS_BOOK)
        elif kind == _LINKS or (kind, previous) == (_CONTINUED, _LINKS):
            links, kind = links + body, _LINKS
        elif kind == _DEFINED_NAME:
            start = 15 + body[3] * (1 + (body[14] & 1))
            defined.append(body[start : start + int.from_bytes(body[4:6], "little")])
        previous = kind
    expressions.prefixes = _prefixes(links[2:], "<Hhh", is_own, sheets)

    def of_sheet(sheet: str) -> Iterator[Formula]:
        cells = _Cells(expressions)
        for kind, body in xls_records(stream, starts[sheets.index(sheet)]):
            if kind == _FORMULA:
                (row, column), tokens = struct.unpack_from("<HH", body), _counted(body, 20, 2)
                points = tokens.startswith(_USES_ANOTHER_CELLS)
                first = struct.unpack_from("<HH", tokens, 1) if points else None
                yield from cells.add(row, column, tokens, first)
            elif kind in (_SHARED, _ARRAY):
                cells.share(_counted(body, 12 if kind == _ARRAY else 8, 2), kind == _ARRAY)
        yield from cells.sharing()

    return BookFormulas(of_sheet, _names(expressions, defined))


def xlsb_formulas(data: bytes, sheets: list[str], progress: Progress) -> BookFormulas:
    package, expressions = Package(data), Expressions(is_xlsb=True)
    parts, is_own, defined, links = {}, [], [], b""
    order = []
    for kind, body in xlsb_records(package.read(package.workbook_part, progress)):
        if kind == _B_SHEET:
            relation = b"" if body[8:12] == b"\xff" * 4 else _counted(body, 8, 4, 2)
            order.append(_counted(body, 12 + len(relation), 4, 2).decode("utf-16-le"))
            if relation:
                parts[order[-1]] = package.targets[relation.decode("utf-16-le")]
        elif kind in _B_IS_THIS_BOOK:
            is_own.append(_B_IS_THIS_BOOK[kind])
        elif kind == _B_LINKS:
            links = body[4:]
        elif kind == _B_NAME:
            defined.append(_counted(body, 13 + len(_counted(body, 9, 4, 2)), 4))
    expressions.prefixes = _prefixes(links, "<Iii", is_own, order)
    for table in (t for part in parts.values() for t in package.all_related(part, "table")):
        for kind, body in xlsb_records(package.read(table, progress)):
            if kind == _B_TABLE:
                *span, _, number, headers, totals = struct.unpack_from("<8I", body)
                expressions.tables[number] = *span, headers, totals

    def of_sheet(sheet: str) -> Iterator[Formula]:
        cells, row = _Cells(expressions), 0
        for kind, body in xlsb_records(package.read(parts[sheet], progress)):
            if kind == _B_ROW:
                row = int.from_bytes(body[:4], "little")
            elif kind in _B_VALUE_SIZES:
                text = _counted(body, 8, 4, 2) if kind == _B_TEXT_FORMULA else b""
                start = 10 + _B_VALUE_SIZES[kind] + len(text)
                tokens = _counted(body, start, 4)
                points = tokens.startswith(_USES_ANOTHER_CELLS)
                first = struct.unpack_from("<I4xI", body, start + 5) if points else None
                yield from cells.add(row, int.from_bytes(body[:4], "little"), tokens, first)
            elif kind in (_B_SHARED, _B_ARRAY):
                cells.share(_counted(body, 17 if kind == _B_ARRAY else 16, 4), kind == _B_ARRAY)
        yield from cells.sharing()

    return BookFormulas(of_sheet, _names(expressions, defined))
