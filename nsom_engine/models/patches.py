"""Cuts a large panel into patches, each fitted alone: a window of dates by a group of series.

A regression costs the cube of its width, so a wide panel is split by principal direction divisive
partitioning of its series' innovations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from nsom_engine.data.gaps import Cells
from nsom_engine.models.interpolation import rows_to_known
from nsom_engine.models.panel import REACH, thinned
from nsom_engine.models.transforms import InnovationTransform
from nsom_engine.support.arrays import Floats, Integers, Mask, Singles
from nsom_engine.support.threads import Context

Item = TypeVar("Item")

_MARGIN, _FEWEST_KNOWN = 50, 100
_MOST_OVERLAP = 2

_USUAL_CELLS, _FEWEST_ROWS = 250_000, 1500
_MOST_AT_ONCE, _MOST_CELLS_AT_ONCE = 32, 4_000_000
_WIDEST_UNSPLIT = 200
_LARGEST_GROUP, _GUESTS = 128, 56
_COMMON, _SHARPNESS, _POWER_ITERATIONS = 0.8, 16, 10


@dataclass(frozen=True)
class Window:
    rows: slice
    places: Integers
    """Which of the cells it answers for."""

    def own(self, cells: Cells) -> Cells:
        """Those cells, by their positions in the window."""
        return cells[0][self.places] - self.rows.start, cells[1][self.places]


def windows_of(known: Mask, cells: Cells, levels: Mask, usual_length: int) -> list[Window]:
    """Each shows enough of every column that it has a cell in, and both ends of a level's gap."""
    (rows, columns), length = cells, len(known)
    whole = [Window(slice(0, length), np.arange(len(rows)))]
    if length < 2 * usual_length or not len(rows):
        return whole
    first, last, on_level = rows.copy(), rows.copy(), levels[columns]
    if on_level.any():
        before, after = rows_to_known(known, (rows[on_level], columns[on_level]))
        first[on_level] -= np.where(before > length, 0, before)
        last[on_level] += np.where(after > length, 0, after)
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


def patches_of(sheet: Floats, cells: Cells, levels: Mask, context: Context) -> list[Patch]:
    """Only those with a cell to estimate."""
    known = ~np.isnan(sheet)

    def cut(window: Window, _: Context) -> list[Patch]:
        rows, columns = window.own(cells)
        present = np.union1d(np.flatnonzero(known[window.rows].any(axis=0)), columns)
        patches = []
        for group in groups_of(sheet[window.rows, present], levels[present]):
            local = np.full(len(levels), -1)
            local[present[group.columns[: group.own]]] = np.arange(group.own)
            if (own := local[columns] >= 0).any():
                inside = rows[own], local[columns[own]]
                chosen = present[group.columns]
                patches.append(Patch(sheet, window.rows, chosen, window.places[own], inside))
        return patches

    windows = windows_of(known, cells, levels, max(_USUAL_CELLS // len(levels), _FEWEST_ROWS))
    return [patch for patches in context.each(cut, windows) for patch in patches]


def batches(items: Sequence[Item], largest_size: int) -> Iterator[tuple[int, Sequence[Item]]]:
    """As many as can be fitted at once in little memory, each with its first position."""
    step = int(np.clip(_MOST_CELLS_AT_ONCE // largest_size, 2, _MOST_AT_ONCE))
    return ((first, items[first : first + step]) for first in range(0, len(items), step))


@dataclass(frozen=True)
class Group:
    columns: Integers
    own: int
    """The first `own` columns are filled here. The rest are guests, which only help."""


def groups_of(values: Floats, levels: Mask) -> list[Group]:
    if len(levels) <= _WIDEST_UNSPLIT:
        return [Group(np.arange(len(levels)), len(levels))]
    innovations = InnovationTransform.of(values, levels, REACH).innovations
    series = _of_unit_length(thinned(np.nan_to_num(innovations)).T)
    # What all series share is in every group anyway.
    common = _of_unit_length(series.sum(axis=0, keepdims=True))
    series -= _COMMON * (series @ common.T) * common
    series = _of_unit_length(series)
    groups = _halved(series, np.arange(len(series)))
    return [Group(np.concatenate((own, _guests(series, own))), len(own)) for own in groups]


def _of_unit_length(series: Singles) -> Singles:
    directions: Singles = series / (np.linalg.norm(series, axis=1, keepdims=True) + 1e-9)
    return directions


def _guests(series: Singles, own: Integers) -> Integers:
    """Another series counts by how near it comes to being the best match of one of `own`."""
    similarity = np.abs(series[own] @ series.T)
    similarity[np.arange(len(own)), own] = 0
    claims = (
        (similarity / (similarity.max(axis=1, keepdims=True) + 1e-9)).clip(0.1) ** _SHARPNESS
    ).sum(axis=0)
    claims[own] = -1
    return np.argsort(-claims, kind="stable")[:_GUESTS]


def _halved(series: Singles, chosen: Integers) -> list[Integers]:
    """Splits, again and again, across the direction in which the chosen series differ most."""
    if len(chosen) <= _LARGEST_GROUP:
        return [np.sort(chosen)]
    centred = series[chosen] - series[chosen].mean(axis=0)
    places = centred @ centred[0]
    for _ in range(_POWER_ITERATIONS):
        places = centred @ (places @ centred) / (np.linalg.norm(places) + np.float32(1e-9))
    parts = -(-len(chosen) // _LARGEST_GROUP)
    middle = len(chosen) * (parts // 2) // parts
    halves = np.split(chosen[np.argsort(places, kind="stable")], [middle])
    return [part for half in halves for part in _halved(series, half)]
