"""Takes stray far cells out of an xls file, whose reader sets memory aside for all in between.

A sheet is a chain of records, each a type, a length and a body; a cell's starts with its row and
column. The chain is followed only where the container holds it in one piece, as is usual.
"""

import re
import struct

import numpy as np

from nsom_engine.reading import limits
from nsom_engine.reading.far_cells import AREA_ALWAYS_READ, MOST_STRAYS, are_near

_SHEET_START = re.compile(rb"\x09\x08\x10\x00\x00\x06\x10\x00")
_START, _END, _SIZE, _BLANK, _FORMULA_TEXT = 0x809, 0x00A, 0x200, 0x201, 0x207
_SEVERAL_NUMBERS = 0x0BD
_CELLS = {0x006, _SEVERAL_NUMBERS, 0x0D6, 0x0FD, 0x203, 0x204, 0x205, 0x27E}
_TWO_WORDS = struct.Struct("<HH")
_LONGEST_BODY = 8224


def xls_without_far_cells(data: bytes, name: str) -> tuple[bytes, int]:
    """The workbook, and how many cells were taken out of it."""
    edited, removed = bytearray(data), 0
    for sheet in _SHEET_START.finditer(data):
        cells, sizes = _cells_and_sizes(data, sheet.start())
        if not cells:
            continue
        places, rows, columns, counts = np.array(cells).T
        is_far = ~are_near(rows, columns)
        area = (rows.max() + 1) * (columns.max() + 1)
        if area <= AREA_ALWAYS_READ or counts[is_far].sum() > MOST_STRAYS:
            is_far[:] = False
        limits.require_cells(name, *(int(each[~is_far].max()) + 1 for each in (rows, columns)))
        removed += int(counts[is_far].sum())
        # The reader passes over a blank's record, and needs no size: a wrong one only misleads it.
        for at in (*places[is_far].tolist(), *sizes):
            struct.pack_into("<H", edited, at, _BLANK)
    return bytes(edited), removed


def _cells_and_sizes(data: bytes, at: int) -> tuple[list[tuple[int, int, int, int]], list[int]]:
    """Each cell record's place, row, column and count of cells; and where the size is stated."""
    cells: list[tuple[int, int, int, int]] = []
    sizes: list[int] = []
    depth = 0
    while at + 8 <= len(data):
        kind, length = _TWO_WORDS.unpack_from(data, at)
        depth += (kind == _START) - (kind == _END)  # A chart has a start and an end of its own.
        if not depth:
            return (cells, sizes) if not length else ([], [])
        if not kind or length > _LONGEST_BODY:
            break
        if kind in _CELLS:
            count = max(length // 6 - 1, 1) if kind == _SEVERAL_NUMBERS else 1
            row, column = _TWO_WORDS.unpack_from(data, at + 4)
            cells.append((at, row, column, count))
        elif kind == _FORMULA_TEXT and cells:
            cells.append((at, *cells[-1][1:3], 0))
        elif kind == _SIZE:
            sizes.append(at)
        at += 4 + length
    return [], []
