"""The two simple fills that every method is compared with."""

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.methods import METHODS
from nsom_engine.preparing.lines import straight_lines
from nsom_engine.support.arrays import Floats
from nsom_engine.support.blocks import blocks
from nsom_engine.support.scaling import column_means


def by_line(values: Floats, days: Floats | None, cells: Cells) -> Floats:
    """Straight lines in time (for a table, in row order); past an end, the nearest value."""
    (rows, columns), fills = cells, np.empty(len(cells[0]))
    for part in blocks(*values.shape[::-1]):
        own = np.flatnonzero((columns >= part.start) & (columns < part.stop))
        block = np.asfortranarray(values[:, part])
        lines = straight_lines(block, ~np.isnan(block), days)
        fills[own] = lines[rows[own], columns[own] - part.start]
    return fills


def baseline_estimates(visible: Floats, days: Floats | None, cells: Cells) -> dict[str, Floats]:
    return {
        METHODS["mean"].title: column_means(visible)[cells[1]],
        METHODS["interpolate"].title: by_line(visible, days, cells),
    }
