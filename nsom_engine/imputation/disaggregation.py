"""Temporal disaggregation: splits a quarter's return into three months that compound to it.

The cumulative sum of log(1 + return) is a level that is known at each quarter's end. `PanelModel`
fills it beside its peers, and the months are the differences.
"""

import numpy as np
import pandas as pd

from nsom_engine.data.encoding import Coding
from nsom_engine.data.outliers import outlier_cells
from nsom_engine.data.row_index import MONTHLY
from nsom_engine.data.survey import Survey
from nsom_engine.models.correlation import correlations_with
from nsom_engine.models.covariance import sparse
from nsom_engine.models.panel import PanelModel
from nsom_engine.settings import Quantity, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.threads import Context

_MOST_PEERS = 40
_PENALTY, _ROUNDS = 0.01, 60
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
    level = np.full(len(total), np.nan)
    level[pinned] = total[pinned] - total.max() - 1

    cells = surveyed.cells(settings.covers)
    coding = Coding.of(cells, surveyed.categories)
    peers = coding.encode(cells)
    levels = np.array([q == Quantity.LEVEL for q in coding.quantities(surveyed.filled_as)], bool)
    peers[outlier_cells(peers, levels)] = np.nan
    chosen = _most_similar(peers, levels, quarters, logs)
    values = np.column_stack((level, np.vstack((np.full(len(chosen), np.nan), peers[:, chosen]))))
    levels = np.append(True, levels[chosen])
    fit = PanelModel(values, levels, levels, context.branch("quarters", column))
    # With two months in three unknown, strong shrinkage would feed on itself round after round.
    model = fit.fit_em(fit.model, sparse(_PENALTY, fading=0), _ROUNDS)
    fills = model.fills
    if seed is not None:
        fills = fills + model.drawn(context.branch("draw", seed, column).random())[0]
    returns[quarters] = np.expm1(np.diff(fit.transform.restore(fills)[:, 0]))[quarters]
    return returns


def _quarter_ends(growth: Floats, column: int, surveyed: Survey) -> Integers:
    """The figures whose three months each have a row."""
    months = (np.asarray(surveyed.index_of_rows.time) / MONTHLY.days).round()
    ends = np.flatnonzero(surveyed.stretches[surveyed.rows, column] & ~np.isnan(growth))
    ends = ends[ends >= 2]
    is_whole: Mask = (months[ends] - months[ends - 1] == 1) & (months[ends] - months[ends - 2] == 2)
    return ends[is_whole]


def _most_similar(peers: Floats, levels: Mask, quarters: Integers, logs: Floats) -> Integers:
    moves = np.where(levels, np.diff(peers, axis=0, prepend=np.nan), peers)
    similarity = correlations_with(logs, moves[quarters].sum(axis=1))
    return np.argsort(-np.abs(np.nan_to_num(similarity)), kind="stable")[:_MOST_PEERS]
