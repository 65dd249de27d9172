"""Chooses known cells to hide."""

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.support.arrays import Mask

KEPT_PER_COLUMN = 3
"""A column always keeps enough cells to have a mean and a spread."""
_FEWEST_SPARE_CELLS = 40


def can_validate(observed: Mask) -> bool:
    spare = np.maximum(observed.sum(axis=0) - KEPT_PER_COLUMN, 0)
    return bool(spare.sum() >= _FEWEST_SPARE_CELLS)


def hide_at_random(observed: Mask, count: int, random: np.random.Generator) -> Cells:
    """`count` observed cells, or fewer if that would leave a column too few."""
    places = np.flatnonzero(observed.T)
    chosen = np.sort(random.choice(places, min(count, len(places)), replace=False))
    columns, rows = np.divmod(chosen, len(observed))
    place_in_column = np.arange(len(columns)) - np.searchsorted(columns, columns)
    allowed = place_in_column < observed.sum(axis=0)[columns] - KEPT_PER_COLUMN
    return rows[allowed], columns[allowed]


def share_of(observed: Mask, share: float) -> int:
    return max(round(share * np.count_nonzero(observed)), 1)
