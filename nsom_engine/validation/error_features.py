"""Signs of how large the error of a fill may be, from the cells that are known."""

from typing import cast

import numpy as np

from nsom_engine.job import Cells
from nsom_engine.methods.auto.patches import Window, windows_of
from nsom_engine.models.autoregression import nearby_sums
from nsom_engine.models.innovations import ShockView
from nsom_engine.models.interpolation import rows_to_known
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.scaling import column_means
from nsom_engine.support.threads import Context

USUAL_SLOPES = np.array([0, 0.4, 0.5, 0, 0, 0, 0])
"""How the log error moves with each hint after the first, before a sheet shows otherwise."""
_MEMORY = 0.9
_CELLS_AT_ONCE, _FEWEST_ROWS = 500_000, 1500


def hints_for(
    visible: Floats, cells: Cells, fills: Floats, paths: Mask | None, context: Context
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
    known = ~np.isnan(visible)[order]
    hints = np.empty((len(fills), 1 + len(USUAL_SLOPES)), np.float32)

    def fill(window: Window, _: Context) -> None:
        part, places = visible[order[window.rows]], window.places
        hints[places] = _hints(part, window.own(cells), fills[places], paths)

    levels = np.zeros(width, bool) if paths is None else paths
    list(context.each(fill, windows_of(known, cells, levels, usual)))
    return cast("Floats", hints)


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
    hints = _with_column(hints, hints[:, 0] - np.log(spreads))
    hints[:, 0] = np.log(spreads)
    return hints


def with_disagreement(hints: Floats, apart: Floats) -> Floats:
    """`apart` is how far several estimates of each cell lie from their median, on average."""
    relative = apart / np.exp(hints[:, 0], dtype=float)
    return _with_column(hints, np.log(relative.clip(0, 30) + 0.002))


def _with_column(hints: Floats, column: Floats) -> Floats:
    """A large sheet's hints stay in single precision."""
    return np.hstack((hints, column[:, None]), dtype=hints.dtype)
