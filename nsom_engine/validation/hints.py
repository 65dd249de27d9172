"""Signs of how large the error of a fill may be, from the cells that are known."""

import numpy as np

from nsom_engine.arrays import Floats, Mask
from nsom_engine.job import Cells
from nsom_engine.preparing.lines import rows_to_known
from nsom_engine.preparing.shocks import ShockView
from nsom_engine.preparing.windows import windows_of
from nsom_engine.progress import Progress
from nsom_engine.regression.history import nearby_sums
from nsom_engine.scaling import column_means

USUAL_SLOPES = np.array([0, 0.4, 0.5, 0, 0, 0, 0])
"""How the log error moves with each hint after the first, before a sheet shows otherwise."""
_MEMORY = 0.9
_CELLS_AT_ONCE, _FEWEST_ROWS = 1_000_000, 1500


def hints_for(
    visible: Floats, cells: Cells, fills: Floats, paths: Mask | None, progress: Progress
) -> Floats:
    """Cells × hints. The first is the log of a first guess at the error, in the sheet's unit.

    `paths` is None for a table.
    """
    (length, width), usual = visible.shape, max(_CELLS_AT_ONCE // visible.shape[1], _FEWEST_ROWS)
    if length < 2 * usual:
        return _hints(visible, cells, fills, paths)
    order = np.arange(length)
    if paths is None:
        # A table may be sorted, and each part should look like the whole.
        order = np.argsort(order % (length // usual), kind="stable")
        cells = np.argsort(order)[cells[0]], cells[1]
    known, hints = ~np.isnan(visible)[order], np.empty((len(fills), 1 + len(USUAL_SLOPES)))
    for window in windows_of(
        known, cells, np.zeros(width, bool) if paths is None else paths, usual
    ):
        progress.check()
        part, places = visible[order[window.rows]], window.places
        hints[places] = _hints(part, window.own(cells), fills[places], paths)
    return hints


def _hints(visible: Floats, cells: Cells, fills: Floats, paths: Mask | None) -> Floats:
    rows, columns = cells
    view = ShockView.of(visible, np.zeros(visible.shape[1], bool) if paths is None else paths, 6)
    is_path, is_logged = view.paths[columns], view.logged[columns]
    sizes = np.abs(view.shocks)
    known = (~np.isnan(sizes)).astype(float, order="C")
    counts = known.sum(axis=1)
    turbulence = (column_means(sizes.T) * counts + 1) / (counts + 1)
    volatility, reach = np.ones(len(rows)), np.ones(len(rows))
    if paths is not None:
        totals = nearby_sums(np.ascontiguousarray(np.nan_to_num(sizes)), _MEMORY)
        volatility = (totals[cells] + 2) / (nearby_sums(known, _MEMORY)[cells] + 2)
        # The variance of a random walk that is tied down at one end or at both.
        sides = rows_to_known(view.known, cells)
        reach /= np.where(np.greater(sides, len(known)), 1e-6, np.divide(1, sides)).sum(axis=0)
    first_guess = np.log(view.spread[columns]) + is_path * np.log(reach) / 2
    first_guess[is_logged] += np.log(
        np.maximum(fills, np.fmin.reduce(visible, axis=0)[columns] / 100)[is_logged]
    )
    with np.errstate(over="ignore"):
        unusual = np.abs(fills - view.offsets[cells]) / view.spread[columns]
    return np.column_stack(
        (
            first_guess,
            is_path,
            np.log(turbulence[rows]),
            np.log(volatility),
            np.log(reach) * is_path,
            np.log(reach) * ~is_path,
            np.log((counts[rows] + 1) / (visible.shape[1] + 1)),
            np.log1p(np.where(is_path, 0, unusual).clip(0, 30)),
        )
    )


def with_spreads(hints: Floats, spreads: Floats) -> Floats:
    """A model's own standard deviation is a better first guess: it knows which peers are absent."""
    return np.column_stack((np.log(spreads), hints[:, 1:], hints[:, 0] - np.log(spreads)))


def with_disagreement(hints: Floats, apart: Floats) -> Floats:
    """`apart` is how far several estimates of each cell lie from their median, on average."""
    return np.column_stack((hints, np.log((apart / np.exp(hints[:, 0])).clip(0, 30) + 0.002)))
