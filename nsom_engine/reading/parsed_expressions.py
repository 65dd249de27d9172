"""The references in the tokens that xls and xlsb files keep in place of a formula's text.

The two formats differ in the widths of a few fields ([MS-XLS] 2.5.198, [MS-XLSB] 2.5.97).
"""

import struct
from dataclasses import dataclass, field

from nsom_engine.reading.addresses import SHEET_COLUMNS, SHEET_ROWS, column_letters

OTHER_BOOK = "[1]Sheet!"

_TEXT, _EXTENDED, _ATTRIBUTE, _NAME, _OTHER_NAME = 0x17, 0x18, 0x19, 0x23, 0x39
_FUNCTION, _VARIADIC = 0x21, 0x22
_CELL, _RANGE, _NEAR_CELL, _NEAR_RANGE, _CELL_3D, _RANGE_3D = 0x24, 0x25, 0x2C, 0x2D, 0x3A, 0x3B
_CHOOSE, _TABLE = 0x04, 0x19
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
        at = end_of_last = 0
        while at < len(tokens):
            # From 0x20 on, each type comes in three classes.
            kind = tokens[at] & 0x1F | 0x20 if tokens[at] >= 0x20 else tokens[at]
            body, end = at + 1, at + 1 + self._size(kind, tokens, at + 1)
            if text := self._spelled(kind, tokens[body:end], row):
                found.append(text)
                end_of_last = end
            elif kind in (_FUNCTION, _VARIADIC) and found and at == end_of_last:
                has_argument = kind == _FUNCTION or tokens[body] == 1
                if has_argument and int.from_bytes(tokens[end - 2 : end], "little") in _PLACE_ONLY:
                    found.pop()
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
