"""The known cells that are hidden, to choose the number of clusters and to test the result."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.validation.masks import KEPT_PER_COLUMN, can_validate
from nsom_engine.validation.shaped_masks import panel_folds, table_folds

_PARTS = 4
_ENOUGH_TO_CHOOSE = 1500
_ENOUGH_IN_A_COLUMN, _MOST_ADDED_SHARE = 40, 0.15


@dataclass(frozen=True)
class Hidden:
    test: Cells
    folds: list[Cells]
    """For validation. None of them holds a test cell."""


def hide(
    known: Mask, wanted: Mask, sources: Integers, in_time: bool, random: np.random.Generator
) -> Hidden | None:
    """Like the gaps that are `wanted`, and a category's columns together. None if too few."""
    _, firsts, owners = np.unique(sources, return_index=True, return_inverse=True)
    known, wanted = known[:, firsts], wanted[:, firsts]
    if not (wanted.any() and can_validate(known)):
        return None
    shaped = panel_folds if in_time else table_folds

    def marked(cells: Cells) -> Mask:
        marks = np.zeros_like(known)
        marks[cells] = True
        return marks

    def spread(marks: Mask) -> Cells:
        columns, rows = np.nonzero(marks[:, owners].T)
        return rows, columns

    test = marked(shaped(known, wanted, _PARTS, random)[0])
    _top_up(test, known, wanted, random)
    folds: list[Mask] = []
    for cells in shaped(known & ~test, wanted, _PARTS, random):
        if len(cells[0]) and np.count_nonzero(folds) < _ENOUGH_TO_CHOOSE:
            folds.append(marked(cells))
    return Hidden(spread(test), [spread(fold) for fold in folds]) if test.any() else None


def _top_up(hidden: Mask, known: Mask, wanted: Mask, random: np.random.Generator) -> None:
    """A column with few gaps still needs hidden cells enough to show its errors."""
    for column in np.flatnonzero(wanted.any(axis=0)):
        rows = np.flatnonzero(known[:, column] & ~hidden[:, column])
        enough = min(_ENOUGH_IN_A_COLUMN, round(_MOST_ADDED_SHARE * known[:, column].sum()))
        more = min(enough - hidden[:, column].sum(), len(rows) - KEPT_PER_COLUMN)
        if more > 0:
            hidden[random.choice(rows, more, replace=False), column] = True
