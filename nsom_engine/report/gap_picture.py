"""The whole sheet as one image of bounded size, in which no gap is lost."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil

import numpy as np

from nsom_engine.data.status import EXPLAINED
from nsom_engine.support.arrays import Codes, Floats, Integers
from nsom_engine.support.progress import Progress

FAINTEST = 0.5
"""The strength of a block's colour when a single one of its many cells has the mark."""
_PIXELS_TO_A_BLOCK = 2
_MOST_ENLARGED = 50
Colour = tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class GapGrid:
    """A mark for each cell; 0 for a reported one."""

    marks: Codes
    counts: Integers
    """By mark."""
    by_row: Integers
    """The cells that were not reported, less the blanks that a rule explains."""
    by_column: Integers

    @classmethod
    def of(cls, marks: Codes, status: Codes | None = None) -> "GapGrid":
        gaps = marks != 0
        counts = np.bincount(marks[gaps], minlength=1)
        counts[0] = marks.size - counts.sum()
        if status is not None:
            gaps &= ~np.isin(status, EXPLAINED)
        return cls(marks, counts, gaps.sum(axis=1), gaps.sum(axis=0))


@dataclass(frozen=True)
class Stretch:
    """Some rows or some columns, in blocks of `step`."""

    first: int
    end: int
    step: int

    @classmethod
    def seen(cls, low: float, high: float, count: int, pixels: float) -> "Stretch":
        """Cell `i` is centred on `i`. Blocks stay put as the view moves, or they would shimmer."""
        crowding = min(high - low, count) / max(pixels, 1)
        step = 1 if crowding <= 1 else ceil(_PIXELS_TO_A_BLOCK * crowding)
        first = int(np.clip(low + 0.5, 0, count - 1)) // step * step
        return cls(first, int(np.clip(ceil((high + 0.5) / step) * step, first + 1, count)), step)

    @property
    def cells(self) -> slice:
        return slice(self.first, self.end)

    @property
    def starts(self) -> Integers:
        """Of the blocks, counted from `first`."""
        return np.arange(0, self.end - self.first, self.step)

    @property
    def sizes(self) -> Integers:
        return np.diff(self.starts, append=self.end - self.first)

    def most(self, counts: Integers) -> Integers:
        return np.maximum.reduceat(counts[self.cells], self.starts)


def picture_of(
    grid: GapGrid, rows: Stretch, columns: Stretch, inks: Mapping[int, Colour], progress: Progress
) -> Codes:
    """Red, green and blue for each block. Later marks in `inks` are laid over earlier ones."""
    marks, sizes = grid.marks[rows.cells, columns.cells], np.outer(rows.sizes, columns.sizes)
    picture: Floats = np.full((*sizes.shape, 3), inks[0], dtype=float)
    for mark, ink in inks.items():
        if mark == 0 or mark >= len(grid.counts) or not grid.counts[mark]:
            continue
        progress.check()
        counts = np.add.reduceat(marks == mark, rows.starts, axis=0, dtype=np.int32)
        shares = np.add.reduceat(counts, columns.starts, axis=1) / sizes
        if rows.step * columns.step > 1:
            shares = _with_lone_blocks_enlarged(shares, int(rows.step > 1), int(columns.step > 1))
        strength = np.where(shares > 0, FAINTEST + (1 - FAINTEST) * shares, 0)
        picture += strength[..., None] * (np.array(ink) - picture)
    return picture.round().astype(np.uint8)


def _with_lone_blocks_enlarged(shares: Floats, tall: int, wide: int) -> Floats:
    """A speck of two pixels is easily missed. Where there are many, they are seen as they are.

    It grows only along a reduced axis: along the other, it would mark a neighbour that has no gap.
    """
    held = np.pad(shares > 0, 1)
    rows, columns = np.nonzero(shares)
    around = sum(held[rows + down, columns + across] for down, across in np.ndindex(3, 3))
    lone = np.column_stack([rows, columns])[around == 1]
    for row, column in lone if len(lone) <= _MOST_ENLARGED else ():
        top, left = max(row - tall, 0), max(column - wide, 0)
        shares[top : row + tall + 1, left : column + wide + 1] = shares[row, column]
    return shares
