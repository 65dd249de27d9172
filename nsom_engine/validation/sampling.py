"""Chooses the rows of a long table to learn from."""

import numpy as np

from nsom_engine.arrays import Integers, Mask

MOST_ROWS = 8000
_FEWEST_OF_EACH = 200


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
