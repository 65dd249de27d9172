"""Cuts a large panel into patches of similar series and neighbouring dates, each fitted alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.methods.auto.groups import groups_of
from nsom_engine.models.interpolation import rows_to_known
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.threads import Context

_MARGIN, _FEWEST_KNOWN = 50, 100
_MOST_OVERLAP = 2


@dataclass(frozen=True)
class Window:
    rows: slice
    places: Integers
    """Which of the cells it answers for."""

    def own(self, cells: tuple[Integers, Integers]) -> tuple[Integers, Integers]:
        """Those cells, by their positions in the window."""
        return cells[0][self.places] - self.rows.start, cells[1][self.places]


def windows_of(
    known: Mask, cells: tuple[Integers, Integers], paths: Mask, usual_length: int
) -> list[Window]:
    """Each shows enough of every column that it has a cell in, and both ends of a path's gap."""
    (rows, columns), length = cells, len(known)
    whole = [Window(slice(0, length), np.arange(len(rows)))]
    if length < 2 * usual_length or not len(rows):
        return whole
    first, last, on_path = rows.copy(), rows.copy(), paths[columns]
    if on_path.any():
        before, after = rows_to_known(known, (rows[on_path], columns[on_path]))
        first[on_path] -= np.where(before > length, 0, before)
        last[on_path] += np.where(after > length, 0, after)
    order, totals = np.argsort(rows, kind="stable"), known.sum(axis=0)
    edges = np.linspace(0, length, length // usual_length + 1)[1:-1]
    windows, covered = [], 0
    for places in filter(len, np.split(order, np.searchsorted(rows[order], edges))):
        has_cells = np.bincount(columns[places], minlength=len(totals)) > 0
        span = slice(int(first[places].min()), int(last[places].max()) + 1)
        spare = max(usual_length - (span.stop - span.start), 0) // 2
        needed = np.minimum(totals, _FEWEST_KNOWN) * has_cells
        windows.append(Window(widened(span, _MARGIN + spare, known, needed), places))
        covered += windows[-1].rows.stop - windows[-1].rows.start
        if covered > _MOST_OVERLAP * length:
            return whole
    return windows


def widened(rows: slice, margin: int, known: Mask, needed: Integers) -> slice:
    """By `margin` on each side, and further until each column has its `needed` known cells."""
    wider = slice(max(rows.start - margin, 0), min(rows.stop + margin, len(known)))
    is_enough = (known[wider].sum(axis=0) >= needed).all()
    return wider if is_enough else widened(rows, 2 * margin + 1, known, needed)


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
