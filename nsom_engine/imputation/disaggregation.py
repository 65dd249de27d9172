"""Splits a return that covers a quarter into three months that compound to it."""

import numpy as np
import pandas as pd

from nsom_engine.data.encoding import Coding
from nsom_engine.data.outliers import wild_cells
from nsom_engine.data.row_index import MONTHLY
from nsom_engine.data.survey import Survey
from nsom_engine.methods.auto.regressions import SharedFit
from nsom_engine.models.covariance import sparse
from nsom_engine.settings import Quantity, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.threads import Context

_MOST_PEERS = 40
_LEAST_GROWTH = 1e-9


def monthly_columns(
    frame: pd.DataFrame,
    surveyed: Survey,
    settings: Settings,
    context: Context,
    seed: int | None = None,
) -> dict[int, pd.Series]:
    """For each column whose figures cover three months, the column to add beside it.

    With a `seed`, the months are drawn with their noise put back.
    """
    added = {}
    for column in sorted(j for j, months in settings.covers.items() if months == 3):
        if column not in surveyed.quarterly:
            raise SettingsError(f"{frame.columns[column]} does not report every third month.")
        unit = 100 if column in settings.percent else 1
        growth = 1 + surveyed.values[surveyed.rows, column] / unit
        if (growth < 0).any():
            raise SettingsError(f"{frame.columns[column]} loses over 100%. Is it in percent?")
        months = np.full(len(frame), np.nan)
        months[surveyed.rows] = unit * _split(growth, column, surveyed, settings, context, seed)
        name = f"{frame.columns[column]} (monthly estimate)"
        added[column] = pd.Series(months, frame.index, name=name)
    return added


def _split(
    growth: Floats,
    column: int,
    surveyed: Survey,
    settings: Settings,
    context: Context,
    seed: int | None,
) -> Floats:
    """The quarters make a NAV that is known every third month, which is filled like any other."""
    ends = _quarter_ends(growth, column, surveyed)
    returns = np.full(len(growth), np.nan)
    if not ends.size:
        return returns
    logs = np.log(growth[ends].clip(_LEAST_GROWTH))
    quarters = ends[:, None] - np.arange(3)
    even = np.full(len(growth), logs.mean() / 3)
    even[quarters] = logs[:, None] / 3
    # Row 0 stands before the sheet's first month. It is shifted below zero to stay a plain sum.
    total, pinned = np.append(0, even.cumsum()), np.concatenate((ends + 1, ends - 2))
    path = np.full(len(total), np.nan)
    path[pinned] = total[pinned] - total.max() - 1

    cells = surveyed.cells(settings.covers)
    coding = Coding.of(cells, surveyed.categories)
    peers = coding.encode(cells)
    paths = np.array([q == Quantity.LEVEL for q in coding.quantities(surveyed.filled_as)], bool)
    peers[wild_cells(peers, paths)] = np.nan
    chosen = _likest(peers, paths, quarters, logs)
    values = np.column_stack((path, np.vstack((np.full(len(chosen), np.nan), peers[:, chosen]))))
    paths = np.append(True, paths[chosen])
    fit = SharedFit(values, paths, paths, context.branch("quarters", column))
    # With two months in three unknown, strong shrinkage would feed on itself round after round.
    chain = fit.improved(fit.chain, sparse(0.01, fading=0), 60)
    fills = chain.fills
    if seed is not None:
        fills = fills + chain.drawn(context.branch("draw", seed, column).random())[0]
    returns[quarters] = np.expm1(np.diff(fit.view.restore(fills)[:, 0]))[quarters]
    return returns


def _quarter_ends(growth: Floats, column: int, surveyed: Survey) -> Integers:
    """The figures whose three months each have a row."""
    months = (np.asarray(surveyed.index_of_rows.time) / MONTHLY.days).round()
    ends = np.flatnonzero(surveyed.stretches[surveyed.rows, column] & ~np.isnan(growth))
    ends = ends[ends >= 2]
    is_whole: Mask = (months[ends] - months[ends - 1] == 1) & (months[ends] - months[ends - 2] == 2)
    return ends[is_whole]


def _likest(peers: Floats, paths: Mask, quarters: Integers, logs: Floats) -> Integers:
    moves = np.where(paths, np.diff(peers, axis=0, prepend=np.nan), peers)
    by_quarter = pd.DataFrame(moves[quarters].sum(axis=1))
    with np.errstate(all="ignore"):
        likeness = by_quarter.assign(own=logs).corr(min_periods=3)["own"].to_numpy()[:-1]
    return np.argsort(-np.abs(np.nan_to_num(likeness)), kind="stable")[:_MOST_PEERS]
