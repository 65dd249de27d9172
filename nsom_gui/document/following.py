"""Finds cells again after the same file has been read with other options."""

from collections.abc import Collection

import numpy as np

from nsom_engine.reading import Sheet
from nsom_engine.results.corrections import Cell


def followed(cells: Collection[Cell], before: Sheet, now: Sheet) -> dict[Cell, Cell]:
    """By their place in the file; by date and name if it has none. The rest are left out."""
    old, new = before.options, now.options
    if not cells or (old.sheet, old.delimiter) != (new.sheet, new.delimiter):
        return {}
    rows, columns = np.array(list(cells)).T
    down, across = before.cell_map.in_file(rows, columns)
    new_rows, new_columns = now.cell_map.in_frame(down, across)
    is_absent = np.minimum(down, across) < 0
    if before.dates is not None and now.dates is not None and now.dates.is_unique:
        new_rows[is_absent] = now.dates.get_indexer(before.dates[rows[is_absent]])
        new_columns[is_absent] = now.frame.columns.get_indexer(
            before.frame.columns[columns[is_absent]]
        )
    places = zip(cells, is_absent, new_rows.tolist(), new_columns.tolist(), strict=True)
    return {
        cell: (row, column)
        for cell, was_absent, row, column in places
        if min(row, column) >= 0 and not (was_absent and now.address(row, column))
    }
