"""Chooses the rows of a long sheet to learn from."""

import numpy as np

from nsom_engine.preparing.windows import widened
from nsom_engine.support.arrays import Integers, Mask

MOST_ROWS = 8000
_FEWEST_OF_EACH = 200
_PANEL_CELLS, _FEWEST_PANEL_ROWS = 1_000_000, 1500


def learning_stretch(known: Mask, wanted: Mask) -> Integers:
    """Of a large panel, the rows around its middle gap: enough of them to show every series."""
    length = max(_PANEL_CELLS // known.shape[1], _FEWEST_PANEL_ROWS)
    if len(known) <= 3 * length:
        return np.arange(len(known))
    gaps = wanted.sum(axis=1).cumsum()
    middle = int(np.searchsorted(gaps, gaps[-1] / 2))
    start = int(np.clip(middle - length // 2, 0, len(known) - length))
    needed = np.minimum(known.sum(axis=0), _FEWEST_OF_EACH)
    rows = widened(slice(start, start + length), 0, known, needed)
    return np.arange(rows.start, rows.stop)


def learning_rows(known: Mask, random: np.random.Generator, most: int = MOST_ROWS) -> Integers:
    """A random sample, topped up so that it misses no sparse column and no rare kind of gap."""
    if len(known) <= most:
        return np.arange(len(known))
    order = random.permutation(len(known))
    chosen = [order[:most]]
    for marks in (known, ~known):
        for j in np.flatnonzero(marks[order[:most]].sum(axis=0) < _FEWEST_OF_EACH):
            chosen.append(order[marks[:, j][order]][:_FEWEST_OF_EACH])
    return np.unique(np.concatenate(chosen))
