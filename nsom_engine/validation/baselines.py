"""The two simple fills that every method is compared with."""

import numpy as np

from nsom_engine.arrays import Floats
from nsom_engine.job import Cells
from nsom_engine.methods import METHODS
from nsom_engine.preparing.lines import straight_lines
from nsom_engine.scaling import column_means


def by_mean(values: Floats) -> Floats:
    return np.broadcast_to(column_means(values), values.shape)


def by_line(values: Floats, days: Floats | None) -> Floats:
    """Straight lines in time (for a table, in row order); past an end, the nearest value."""
    return straight_lines(values, ~np.isnan(values), days)


def baseline_estimates(visible: Floats, days: Floats | None, cells: Cells) -> dict[str, Floats]:
    return {
        METHODS["mean"].title: by_mean(visible)[cells],
        METHODS["interpolate"].title: by_line(visible, days)[cells],
    }
