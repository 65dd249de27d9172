"""Hides known cells in the shapes of the gaps that a run will fill."""

from math import ceil

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.validation.masks import KEPT_PER_COLUMN, hide_at_random

# Shares of the known cells in one fold: enough to learn from, yet leaving the sheet much as it is.
_LEAST_SHARE, _MOST_SHARE = 0.08, 0.15
_MOST_OF_A_COLUMN = 0.6
_MOST_GROWTH = 0.25
_FEWEST_CELLS = 8
_HOSTS_TRIED = 6
_MOST_HOST_ROWS = 0.3


def panel_folds(
    observed: Mask, wanted: Mask, count: int, random: np.random.Generator
) -> list[Cells]:
    """Folds take turns to keep the gaps in their own series and to give them to others.

    An inner gap moves in time. A late start or an early end grows in its own series, and keeps its
    dates in another.
    """
    (length, width), known = observed.shape, observed.sum(axis=0)
    columns, rows = np.nonzero(wanted.T)
    first, last = observed.argmax(axis=0), length - 1 - observed[::-1].argmax(axis=0)
    beyond = rows - rows.clip(first[columns], last[columns])
    is_inner, runs = beyond == 0, run_numbers((rows, columns))
    mirrored = rows - 2 * beyond + np.sign(beyond)
    can_grow = np.abs(beyond) <= _MOST_GROWTH * known[columns]
    copies = ceil(_LEAST_SHARE * known.sum() / len(rows))
    in_own_columns = max(_MOST_SHARE * length // wanted.sum(axis=0).max(), 1)
    kept_share = _MOST_SHARE * observed.size / len(rows)

    def fold(is_own_turn: bool) -> Cells:
        moved_rows = (rows + random.integers(1, max(length, 2), (copies, 1))) % length
        moved_rows[0, ~is_inner] = (mirrored if is_own_turn else rows)[~is_inner]
        moved = (columns + random.integers(width, size=(copies, 1))) % width
        stays = is_own_turn & (np.arange(copies)[:, None] < in_own_columns)
        moved_columns = np.where(stays, columns, random.permutation(width)[moved])
        kept = (random.random(runs[-1] + 1) < kept_share)[runs] & (can_grow | (not is_own_turn))
        hidden = np.zeros_like(observed)
        hidden[moved_rows[:, kept], moved_columns[:, kept]] = True
        return _allowed(hidden, observed, random)

    return [fold(number % 2 == 0) for number in range(count)]


def table_folds(
    observed: Mask, wanted: Mask, count: int, random: np.random.Generator
) -> list[Cells]:
    """A row's gaps are copied to a host: the fullest of a few rows, so that they stay alike."""
    gappy = np.flatnonzero(wanted.any(axis=1))

    def fold(rows: Integers) -> Cells:
        donors = random.choice(gappy, ceil(min(_MOST_HOST_ROWS * len(observed), len(rows))))
        hosts = random.choice(rows, (_HOSTS_TRIED, len(donors)))
        extra_gaps = [(~observed[tried] & observed[donors]).sum(axis=1) for tried in hosts]
        hidden = np.zeros_like(observed)
        hidden[hosts[np.argmin(extra_gaps, axis=0), np.arange(len(donors))]] = wanted[donors]
        return _allowed(hidden, observed, random)

    return [fold(rows) for rows in np.array_split(random.permutation(len(observed)), count)]


def run_numbers(cells: Cells) -> Integers:
    """Cells that follow each other in one column share a number."""
    rows, columns = cells
    is_first: Mask = (np.diff(rows, prepend=-2) != 1) | (np.diff(columns, prepend=-1) != 0)
    return np.cumsum(is_first, dtype=np.intp) - 1


def _allowed(hidden: Mask, observed: Mask, random: np.random.Generator) -> Cells:
    """Column by column. Where the shapes find too few known cells, scattered ones serve."""
    hidden &= observed
    known = observed.sum(axis=0)
    most = np.minimum(_MOST_OF_A_COLUMN * known, known - KEPT_PER_COLUMN)
    columns, rows = np.nonzero((hidden & (hidden.cumsum(axis=0) <= most)).T)
    if len(rows) < _FEWEST_CELLS:
        count = max(round(_LEAST_SHARE * known.sum()), _FEWEST_CELLS)
        return hide_at_random(observed, count, random)
    return rows, columns
