"""Cuts a long sheet into stretches of rows that can each be worked on alone."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.preparing.lines import rows_to_known
from nsom_engine.support.arrays import Integers, Mask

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
