"""The formulas, defined names and tables of xls and xlsb files, which are chains of records."""

import re
import struct
from collections.abc import Iterator

from nsom_engine.progress import Progress
from nsom_engine.reading.compound_file import stream_of
from nsom_engine.reading.formula_forms import BookFormulas, Formula, Place
from nsom_engine.reading.package import Package
from nsom_engine.reading.parsed_expressions import OTHER_BOOK, Expressions, name_for

Records = Iterator[tuple[int, bytes]]

# [MS-XLS] 2.3.2
_START, _END, _SHEET, _BOOK, _LINKS, _NAME = 0x809, 0x00A, 0x085, 0x1AE, 0x017, 0x018
_FORMULA, _SHARED, _ARRAY, _CONTINUED = 0x006, 0x4BC, 0x221, 0x03C
_THIS_BOOK, _SINCE_97 = b"\x01\x04", b"\0\x06"
# [MS-XLSB] 2.3.2
_B_ROW, _B_NAME, _B_SHEET, _B_TABLE, _B_LINKS, _B_ARRAY, _B_SHARED = 0, 39, 156, 343, 362, 426, 427
_B_IS_THIS_BOOK = {355: False, 357: True, 358: True, 667: False}
_B_TEXT_FORMULA = 8
_B_VALUE_SIZES = {_B_TEXT_FORMULA: 4, 9: 8, 10: 1, 11: 1}

_USES_ANOTHER_CELLS = b"\x01"
# Runs of plain cells, which are passed over without a look at each.
_PLAIN = re.compile(
    rb"(?:\x03\x02\x0e\0.{14}|(?:\x7e\x02|\xfd\0)\x0a\0.{10}|\x01\x02\x06\0.{6})*+", re.S
)
_B_PLAIN = re.compile(rb"(?:\x05\x10.{16}|[\x02\x07]\x0c.{12}|\x01\x08.{8})*+", re.S)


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
        if any(kind == _FORMULA for kind, _ in _xls_records(stream, 0, depth=1)):
            raise ValueError("they are in the format of Excel 95")
        return BookFormulas(lambda _: ())
    expressions = Expressions(is_xlsb=False)
    starts, is_own, defined, links, previous = [], [], [], b"", 0
    for kind, body in _xls_records(stream, 0):
        if kind == _SHEET:
            starts.append(int.from_bytes(body[:4], "little"))
        elif kind == _BOOK:
            is_own.append(body[2:4] == _THIS_BOOK)
        elif kind == _LINKS or (kind, previous) == (_CONTINUED, _LINKS):
            links, kind = links + body, _LINKS
        elif kind == _NAME:
            start = 15 + body[3] * (1 + (body[14] & 1))
            defined.append(body[start : start + int.from_bytes(body[4:6], "little")])
        previous = kind
    expressions.prefixes = _prefixes(links[2:], "<Hhh", is_own, sheets)

    def of_sheet(sheet: str) -> Iterator[Formula]:
        cells = _Cells(expressions)
        for kind, body in _xls_records(stream, starts[sheets.index(sheet)]):
            if kind == _FORMULA:
                (row, column), tokens = struct.unpack_from("<HH", body), _counted(body, 20, 2)
                points = tokens.startswith(_USES_ANOTHER_CELLS)
                first = struct.unpack_from("<HH", tokens, 1) if points else None
                yield from cells.add(row, column, tokens, first)
            elif kind in (_SHARED, _ARRAY):
                cells.share(_counted(body, 12 if kind == _ARRAY else 8, 2), kind == _ARRAY)
        yield from cells.sharing()

    return BookFormulas(of_sheet, _names(expressions, defined))


def _xls_records(stream: bytes, at: int, depth: int = 0) -> Records:
    """Those of the part that starts here; from a depth of 1, those of all later parts too."""
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        depth += (kind == _START) - (kind == _END)  # A chart has a start and an end of its own.
        if not depth:
            return
        yield kind, stream[at + 4 : at + 4 + length]
        at = _past(_PLAIN, stream, at + 4 + length)


def _past(plain: re.Pattern[bytes], stream: bytes, at: int) -> int:
    return run.end() if (run := plain.match(stream, at)) else at


def xlsb_formulas(data: bytes, sheets: list[str], progress: Progress) -> BookFormulas:
    package, expressions = Package(data), Expressions(is_xlsb=True)
    parts, is_own, defined, links = {}, [], [], b""
    order = []
    for kind, body in _xlsb_records(package.read(package.workbook_part, progress)):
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
        for kind, body in _xlsb_records(package.read(table, progress)):
            if kind == _B_TABLE:
                *span, _, number, headers, totals = struct.unpack_from("<8I", body)
                expressions.tables[number] = *span, headers, totals

    def of_sheet(sheet: str) -> Iterator[Formula]:
        cells, row = _Cells(expressions), 0
        for kind, body in _xlsb_records(package.read(parts[sheet], progress)):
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


def _xlsb_records(stream: bytes) -> Records:
    at = 0
    while at < len(stream):
        kind, at = _varying(stream, at)
        length, at = _varying(stream, at)
        yield kind, stream[at : at + length]
        at = _past(_B_PLAIN, stream, at + length)


def _varying(stream: bytes, at: int) -> tuple[int, int]:
    """A number written seven bits to the byte, and where it ends."""
    number = shift = 0
    while stream[at] & 0x80:
        number, shift, at = number | (stream[at] & 0x7F) << shift, shift + 7, at + 1
    return number | stream[at] << shift, at + 1
