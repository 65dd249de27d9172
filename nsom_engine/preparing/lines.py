"""Looks along each column, from a gap to the values on either side of it."""

import numpy as np

from nsom_engine.arrays import Floats, Integers, Mask


def straight_lines(values: Floats, known: Mask, times: Floats | None = None) -> Floats:
    """Joins each column's known cells; past an end, the nearest one's value."""
    times = np.arange(len(values), dtype=float) if times is None else times
    lines = np.zeros(values.shape, order="F")
    for j in np.flatnonzero(known.any(axis=0)):
        lines[:, j] = np.interp(times, times[known[:, j]], values[known[:, j], j])
    return lines


def rows_since_known(known: Mask) -> Integers:
    """0 for a known cell; more than the number of rows before a column's first."""
    rows = np.arange(len(known))[:, None]
    since: Integers = rows - np.maximum.accumulate(np.where(known, rows, -len(known) - 1))
    return since


def persistence(standard: Floats, known: Mask) -> Floats:
    """Each centred column's correlation with itself one row earlier, where both are known."""
    both = known[1:] & known[:-1]
    now, before = np.where(both, standard[1:], 0), np.where(both, standard[:-1], 0)
    sizes = np.sqrt((now * now).sum(axis=0) * (before * before).sum(axis=0))
    correlations: Floats = (now * before).sum(axis=0) / (sizes + 1e-9)
    return correlations
