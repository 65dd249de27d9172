"""Linear interpolation along each column, distances to known cells, and autocorrelation.

With a and b the known times on either side of t, and for a centred x:

    x(t) = x(a) + (x(b) − x(a)) (t − a) / (b − a)
    autocorrelation = Σ x[t] x[t − 1] / √(Σ x[t]² Σ x[t − 1]²)
"""

import numpy as np

from nsom_engine.support.arrays import Floats, Integers, Mask


def interpolate_columns(values: Floats, known: Mask, times: Floats | None = None) -> Floats:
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


def rows_to_known(known: Mask, cells: tuple[Integers, Integers]) -> tuple[Integers, Integers]:
    """From unknown cells, up and down their columns; more than the number of rows past an end."""
    length, (rows, columns) = len(known), cells
    # With a row of padding, no run of gaps goes on from one column into the next.
    gaps = np.zeros((known.shape[1], length + 1), bool)
    np.logical_not(known.T, out=gaps[:, :-1])
    changes = np.flatnonzero(np.diff(gaps.ravel(), prepend=False))
    places = columns * (length + 1) + rows
    run = np.searchsorted(changes[::2], places, side="right") - 1
    before, after = places - changes[::2][run] + 1, changes[1::2][run] - places
    return before + length * (before > rows), after + length * (rows + after >= length)


def autocorrelation(standard: Floats, known: Mask) -> Floats:
    """Each centred column's correlation with itself one row earlier, where both are known."""
    both = known[1:] & known[:-1]
    now, before = np.where(both, standard[1:], 0), np.where(both, standard[:-1], 0)
    sizes = np.sqrt((now * now).sum(axis=0) * (before * before).sum(axis=0))
    correlations: Floats = (now * before).sum(axis=0) / (sizes + 1e-9)
    return correlations
