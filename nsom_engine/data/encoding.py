"""Between a frame's columns and a method's: those that vary, with categories as yes/no columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats, Integers, Mask, blocks

_MOST_INDICATORS = 24
_RARE_SHARE = 0.005


@dataclass(frozen=True)
class Coding:
    """`cells` always has the frame's columns, with a category's codes in place of its values."""

    sources: Integers
    """The frame position of each of the method's columns."""
    codes: Integers
    """The category that it stands for, or 0 if it holds numbers. The commonest needs no column."""
    lowest: Floats
    """Each frame column's least value: the fill of one that does not vary."""
    coded: dict[int, Floats]
    """The numbers of each column in which they only name things, the most common first."""
    origins: Floats
    """What is taken from each of the method's columns. A rate is moved to below zero, since the
    models take a positive level in logarithms."""

    @classmethod
    def of(
        cls, cells: Floats, categorical: Collection[int], quantities: Sequence[Quantity] = ()
    ) -> "Coding":
        """Without `quantities`, numbers stay as they are, and a category of only rare values is
        left out. The runs in projects of format 1 were made so.
        """
        lowest = np.fmin.reduce(cells, axis=0, initial=np.inf)
        highest = np.fmax.reduce(cells, axis=0, initial=-np.inf)
        kinds, chosen, coded = dict(enumerate(quantities)), [], {}
        for j in np.flatnonzero(highest > lowest).tolist():
            codes, counts = [0], None
            if j in categorical:
                counts = np.bincount(cells[~np.isnan(cells[:, j]), j].astype(int))
            elif kinds.get(j) == Quantity.CODE:
                numbers, counts = np.unique(cells[~np.isnan(cells[:, j]), j], return_counts=True)
                order = np.argsort(-counts, kind="stable")
                coded[j], counts, lowest[j] = numbers[order], counts[order], 0
            if counts is not None:
                common = np.flatnonzero(counts > _RARE_SHARE * counts.sum())
                codes = common[common > 0][:_MOST_INDICATORS].tolist() or [1] * bool(kinds)
            chosen += [(j, code) for code in codes]
        sources, codes_ = np.array(chosen, dtype=np.intp).reshape(-1, 2).T
        is_rate = np.array([kinds.get(j) == Quantity.RATE for j in sources.tolist()], bool)
        origins = np.where(is_rate & (codes_ == 0), highest[sources], 0)
        return cls(sources, codes_, np.where(np.isinf(lowest), np.nan, lowest), coded, origins)

    def as_codes(self, column: int, numbers: Floats) -> Floats:
        """A coded column's places in `coded`, with NaN for a new number. Any other as it is."""
        if column not in self.coded:
            return numbers
        codes = pd.Index(self.coded[column]).get_indexer(pd.Index(numbers))
        return np.where(codes < 0, np.nan, codes)

    @property
    def indicators(self) -> Mask:
        return self.codes > 0

    def quantities(self, of_frame: Sequence[Quantity]) -> tuple[Quantity, ...]:
        pairs = zip(self.sources, self.codes, strict=True)
        return tuple(Quantity.YES_NO if code else of_frame[source] for source, code in pairs)

    def encode(self, cells: Floats) -> Floats:
        values = np.empty((len(cells), len(self.sources)))
        for rows in blocks(*values.shape):
            values[rows] = cells[rows][:, self.sources]
        for j in self.coded:
            values[:, self.sources == j] = self.as_codes(j, cells[:, j])[:, None]
        moved = np.flatnonzero(self.origins)
        values[:, moved] -= self.origins[moved]
        codes = values[:, self.indicators]
        values[:, self.indicators] = np.where(
            np.isnan(codes), np.nan, codes == self.codes[self.indicators]
        )
        return values

    def decode(self, values: Floats) -> Floats:
        """A category gets its likeliest value, and a coded column that value's place in `coded`."""
        cells = np.tile(self.lowest, (len(values), 1))
        cells[:, self.sources] = values + self.origins
        for source in np.unique(self.sources[self.indicators]):
            own = self.sources == source
            cells[:, source] = np.append(0, self.codes[own])[likeliest(values[:, own])]
        return cells


def with_commonest(chances: Floats) -> Floats:
    """A category's yes/no columns, after one for the value that they leave out."""
    chances = np.nan_to_num(chances).clip(0, 1)
    return np.column_stack(((1 - chances.sum(axis=1)).clip(0), chances))


def likeliest(chances: Floats) -> Integers:
    """For each row of a category's yes/no columns: 0 for the commonest value, or 1 + a column."""
    places: Integers = with_commonest(chances).argmax(axis=1)
    return places
