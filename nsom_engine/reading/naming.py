"""Names for series that lie along rows, from the columns that tell those rows apart."""

import numpy as np
import pandas as pd

from nsom_engine.reading.dating import carried_down
from nsom_engine.reading.grid import Grid
from nsom_engine.reading.shapes import Kind
from nsom_engine.reading.spellings import slips_in
from nsom_engine.reading.vocabulary import tidy_name
from nsom_engine.support.arrays import Integers


class Labels:
    """A column's texts as numbers. A blank continues the label above, as merged cells do."""

    def __init__(self, grid: Grid, rows: Integers, column: int) -> None:
        self.column = column
        self.given = grid.kinds[:, column][rows] != Kind.EMPTY.value
        # An odd blank among labels that are otherwise all written out is not the one above.
        is_carried = self.given.mean() < (1 if grid.merged else 0.8)
        spelled = carried_down(self.given) if is_carried else slice(None)
        self.lines = rows[spelled]
        raw, texts = pd.factorize(grid.series(rows, column))
        names = pd.Series([tidy_name(text) for text in texts.tolist()], dtype=object)
        counts = pd.Series(np.bincount(raw)).groupby(names).sum()
        self.slips = slips_in(dict(zip(counts.index, counts.tolist(), strict=True)))
        tidied, self.texts = pd.factorize(names.replace(self.slips).to_numpy())
        self.codes = tidied[raw[spelled]]


def combined(labels: list[Labels], count: int) -> Integers:
    """A number for each combination of labels, in order of first appearance."""
    if len(labels) == 1 and labels[0].given.all():
        return np.asarray(labels[0].codes, np.intp)
    codes = np.zeros(count, np.intp)
    for label in labels:
        codes = pd.factorize(codes * len(label.texts) + label.codes)[0]
    return codes


def name_at(labels: list[Labels], position: int) -> str:
    return " ".join(filter(None, (label.texts[label.codes[position]] for label in labels)))
