"""Cuts a large panel into patches of similar series and neighbouring dates, each fitted alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.methods.auto.groups import groups_of
from nsom_engine.preparing.windows import Window, windows_of
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.parallel import Context

Item = TypeVar("Item")

_USUAL_CELLS, _FEWEST_ROWS = 250_000, 1500
_MOST_AT_ONCE, _MOST_CELLS_AT_ONCE = 32, 4_000_000


@dataclass(frozen=True)
class Patch:
    sheet: Floats
    rows: slice
    columns: Integers
    places: Integers
    """Which of the sheet's cells to estimate it answers for."""
    cells: Cells
    """Those, by their positions in `values`."""

    @property
    def values(self) -> Floats:
        return np.ascontiguousarray(self.sheet[self.rows, self.columns])

    @property
    def size(self) -> int:
        return int(self.rows.stop - self.rows.start) * len(self.columns)


def patches_of(sheet: Floats, cells: Cells, paths: Mask, context: Context) -> list[Patch]:
    """Only those with a cell to estimate."""
    known = ~np.isnan(sheet)

    def cut(window: Window, _: Context) -> list[Patch]:
        rows, columns = window.own(cells)
        present = np.union1d(np.flatnonzero(known[window.rows].any(axis=0)), columns)
        patches = []
        for group in groups_of(sheet[window.rows, present], paths[present]):
            local = np.full(len(paths), -1)
            local[present[group.columns[: group.own]]] = np.arange(group.own)
            if (own := local[columns] >= 0).any():
                inside = rows[own], local[columns[own]]
                chosen = present[group.columns]
                patches.append(Patch(sheet, window.rows, chosen, window.places[own], inside))
        return patches

    windows = windows_of(known, cells, paths, max(_USUAL_CELLS // len(paths), _FEWEST_ROWS))
    return [patch for patches in context.each(cut, windows) for patch in patches]


def batches(items: Sequence[Item], largest_size: int) -> Iterator[tuple[int, Sequence[Item]]]:
    """As many as can be fitted at once in little memory, each with its first position."""
    step = int(np.clip(_MOST_CELLS_AT_ONCE // largest_size, 2, _MOST_AT_ONCE))
    return ((first, items[first : first + step]) for first in range(0, len(items), step))
