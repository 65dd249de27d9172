"""Which cells each formula of a sheet uses, followed through the workbook's other sheets."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.addresses import SHEET_COLUMNS, SHEET_ROWS
from nsom_engine.reading.containers import FAULTS
from nsom_engine.reading.formulas.references import ELSEWHERE, BookFormulas, Forms
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.errors import ReadError
from nsom_engine.support.progress import Progress

UNREADABLE = (*FAULTS, ReadError, struct.error, ValueError, IndexError, OverflowError)
"""What following formulas raises in a workbook whose values may well be sound."""

_FORMULAS_PER_PIECE = 1 << 13
_SIZES = np.array([SHEET_ROWS, SHEET_COLUMNS], np.int32)


@dataclass(frozen=True, eq=False)
class Graph:
    """A node is a cell with a formula. A link leads from a node to an area that it uses."""

    sheets: Integers
    places: Integers
    """Each node's row and column."""
    users: Integers
    """Each link's node."""
    targets: Integers
    """Each link's sheet."""
    firsts: Integers
    """The row and column at which each link's area starts."""
    lasts: Integers
    moves: Mask
    """Whether that row and column are relative."""

    @cached_property
    def is_single(self) -> Mask:
        single: Mask = (self.firsts == self.lasts).all(axis=1)
        return single

    @cached_property
    def _corner_nodes(self) -> tuple[Integers, Integers]:
        """The node in each link's first and last cell, or -1."""
        nodes = pd.Index(keys_of(self.sheets, self.places))
        first, last = (keys_of(self.targets, at) for at in (self.firsts, self.lasts))
        return nodes.get_indexer(pd.Index(first)), nodes.get_indexer(pd.Index(last))

    def dependents(self, seeds: Mask, followed: Mask, progress: Progress) -> Mask:
        """The nodes of the `seeds` links, and all that depend on them by the `followed` links.

        Each round follows links to single cells and to ranges' corners to any depth, which is how
        a chain runs down a column. So there are only as many rounds as ranges are nested.
        """
        from scipy.sparse import csr_array  # slow to import
        from scipy.sparse.csgraph import breadth_first_order

        count = len(self.sheets)
        reached = np.zeros(count + 1, bool)
        fresh = self.users[seeds & followed]
        if not fresh.size:
            return reached[:-1]
        first, last = self._corner_nodes
        from_first, from_last = followed & (first >= 0), followed & (last >= 0) & (last != first)
        tails = np.concatenate([first[from_first], last[from_last]])
        heads = np.concatenate([self.users[from_first], self.users[from_last]])
        ranges = np.flatnonzero(followed & ~self.is_single)
        while fresh.size:
            progress.check()
            # One more node leads to all the fresh ones.
            steps = np.append(tails, np.full(len(fresh), count)), np.append(heads, fresh)
            graph = csr_array((np.ones(len(steps[0])), steps), shape=(count + 1, count + 1))
            reached[breadth_first_order(graph, count, return_predecessors=False)] = True
            ranges = ranges[~reached[self.users[ranges]]]
            fresh = self.users[ranges[self._hold_any(ranges, reached[:-1])]]
        return reached[:-1]

    def _hold_any(self, links: Integers, nodes: Mask) -> Mask:
        found = np.zeros(len(links), bool)
        for sheet in np.intersect1d(self.targets[links], self.sheets[nodes]):
            here = self.targets[links] == sheet
            found[here] = self.cover_any(links[here], self.places[nodes & (self.sheets == sheet)])
        return found

    def cover_any(self, links: Integers, cells: Integers) -> Mask:
        """Whether each link's area has any of these rows and columns of its sheet."""
        # A summed-area table, over only the rows and columns that have such a cell.
        rows, down = np.unique(cells[:, 0], return_inverse=True)
        columns, across = np.unique(cells[:, 1], return_inverse=True)
        sums = np.zeros((len(rows) + 1, len(columns) + 1), np.int32)
        sums[down + 1, across + 1] = 1
        sums.cumsum(axis=0, out=sums).cumsum(axis=1, out=sums)
        (top, bottom), (left, right) = self.among(rows, 0, links), self.among(columns, 1, links)
        inside = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return np.asarray(inside > 0)

    def among(
        self, positions: Integers, axis: int, links: "Integers | slice" = slice(None)
    ) -> tuple[Integers, Integers]:
        """Where the links' areas start and stop among sorted rows (axis 0) or columns."""
        return (
            np.searchsorted(positions, self.firsts[links, axis]),
            np.searchsorted(positions, self.lasts[links, axis], "right"),
        )


def keys_of(sheets: Integers, places: Integers) -> Integers:
    """One number for each cell of a workbook."""
    return (sheets.astype(np.intp) * SHEET_ROWS + places[:, 0]) * SHEET_COLUMNS + places[:, 1]


class Precedents:
    """Reads nothing until it is asked, and only the sheets that formulas lead to."""

    def __init__(
        self,
        sheets: list[str],
        sheet: str,
        formulas: Callable[[Progress], BookFormulas],
        filled_cells: Callable[[list[str], Progress], Iterator[Mask]],
    ) -> None:
        self.sheet_names, self._formulas, self._filled_cells = sheets, formulas, filled_cells
        self.sheet = sheets.index(sheet)
        self._cells: dict[int, Integers] = {}
        """For each sheet, its formulas' rows, columns and forms."""
        self._areas: list[list[tuple[int, ...]]] = []
        self._filled: dict[int, Mask] = {}

    def graph(self, is_wanted: Callable[[Integers], bool], progress: Progress) -> Graph | None:
        """None unless the rows and columns of this sheet's formulas are wanted."""
        if not self._cells or (not self._areas and is_wanted(self._cells[self.sheet][:, :2])):
            self._read(is_wanted, progress)
        return self._linked() if is_wanted(self._cells[self.sheet][:, :2]) else None

    def _read(self, is_wanted: Callable[[Integers], bool], progress: Progress) -> None:
        forms = Forms(self._formulas(progress), self.sheet_names)
        cells = {self.sheet: _cells_of(forms, self.sheet, progress)}
        if is_wanted(cells[self.sheet][:, :2]):
            while unread := {a.sheet for form in forms.found for a in form} - {*cells, ELSEWHERE}:
                cells |= {sheet: _cells_of(forms, sheet, progress) for sheet in sorted(unread)}
            self._areas = [[(a.sheet, *a.edges, *a.relative) for a in f] for f in forms.found]
        self._cells = cells

    def _linked(self) -> Graph:
        sheets = np.repeat(list(self._cells), [len(each) for each in self._cells.values()])
        cells = np.concatenate(list(self._cells.values()))
        # Some programs repeat an array's formula in each of its cells.
        is_first = ~pd.Index(keys_of(sheets, cells)).duplicated()
        sheets, places, forms = sheets[is_first], cells[is_first, :2], cells[is_first, 2]
        sizes = np.array([len(areas) for areas in self._areas])
        table = np.array(list(chain.from_iterable(self._areas)), np.int32).reshape(-1, 9)
        counts = sizes[forms]
        users = np.repeat(np.arange(len(forms)), counts)
        shifts = (np.cumsum(sizes) - sizes)[forms] - (np.cumsum(counts) - counts)
        areas = np.arange(len(users)) + shifts[users]
        targets, own = table[areas, 0], places[users]
        one, other = (
            (table[areas, at : at + 2] + table[areas, at + 4 : at + 6] * own) % _SIZES
            for at in (1, 3)
        )
        firsts, lasts = np.minimum(one, other), np.maximum(one, other)
        # To use the values of a range that holds its own cell, a formula would have to be circular.
        kept = (targets != sheets[users]) | ((firsts > own) | (lasts < own)).any(axis=1)
        moves = table[areas[kept], 5:7] > 0
        return Graph(sheets, places, users[kept], targets[kept], firsts[kept], lasts[kept], moves)

    def are_empty(self, sheets: Integers, places: Integers, progress: Progress) -> Mask:
        used = np.unique(sheets).tolist()
        if unread := [sheet for sheet in used if sheet not in self._filled]:
            masks = self._filled_cells([self.sheet_names[sheet] for sheet in unread], progress)
            self._filled |= zip(unread, masks, strict=True)
        empty = np.ones(len(sheets), bool)
        for sheet in used:
            inside = (sheets == sheet) & (places < self._filled[sheet].shape).all(axis=1)
            empty[inside] = ~self._filled[sheet][tuple(places[inside].T)]
        return empty


def _cells_of(forms: Forms, sheet: int, progress: Progress) -> Integers:
    cells, pieces = forms.of_sheet(sheet), [np.empty((0, 3), np.int32)]
    while piece := list(islice(cells, _FORMULAS_PER_PIECE)):
        progress.check()
        pieces.append(np.array(piece, np.int32))
    return np.concatenate(pieces, dtype=np.int32)
