"""Finds cells again after the same file has been read with other options."""

from collections.abc import Collection
from typing import Any

import numpy as np

from nsom_engine.reading import Sheet
from nsom_engine.results.corrections import Cell
from nsom_engine.support.arrays import Integers


def followed(cells: Collection[Cell], before: Sheet, now: Sheet) -> dict[Cell, Cell]:
    """By their place in the file; by date and name if it has none. The rest are left out."""
    old, new = before.options, now.options
    if not cells or (old.sheet, old.delimiter) != (new.sheet, new.delimiter):
        return {}
    listed = list(cells)
    rows, columns = np.array(listed).T
    lines, fields = before.arrangement.places(rows, columns)
    in_file = lines >= 0
    if before.arrangement.grid.transposed != now.arrangement.grid.transposed:
        lines, fields = fields, lines
    found = _at_places(now, lines[in_file], fields[in_file])
    places = zip(listed, in_file.tolist(), lines.tolist(), fields.tolist(), strict=True)
    moved = {cell: found.get((line, field)) for cell, has, line, field in places if has}
    absent = [cell for cell in listed if cell not in moved]
    return {cell: at for cell, at in moved.items() if at} | _by_date(absent, before, now)


def _at_places(sheet: Sheet, lines: Integers, fields: Integers) -> dict[Cell, Cell]:
    """The cells of the frame, by line and field."""
    arrangement = sheet.arrangement
    near = np.isin(arrangement.lines, lines) & np.isin(arrangement.columns, fields)
    rows, columns = np.nonzero(np.broadcast_to(near, arrangement.shape))
    own_lines, own_fields = arrangement.places(rows, columns)
    width = max(int(arrangement.columns.max()), int(fields.max(initial=0))) + 1
    wanted = np.isin(own_lines * width + own_fields, lines * width + fields)
    parts = (part[wanted].tolist() for part in (own_lines, own_fields, rows, columns))
    return {(line, field): (row, at) for line, field, row, at in zip(*parts, strict=True)}


def _by_date(cells: list[Cell], before: Sheet, now: Sheet) -> dict[Cell, Cell]:
    old: Any = before.frame.index
    new: Any = now.frame.index
    if not cells or old.dtype.kind != "M" or old.dtype != new.dtype or not new.is_unique:
        return {}
    rows = new.get_indexer(old).tolist()
    columns = now.frame.columns.get_indexer(before.frame.columns).tolist()
    places = {cell: (rows[cell[0]], columns[cell[1]]) for cell in cells}
    return {cell: at for cell, at in places.items() if min(at) >= 0 and not now.address(*at)}
