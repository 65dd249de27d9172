"""The methods that fill a panel from its past only. Each forecasts one block of rows."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nsom_engine.data.gaps import SHORTEST_HISTORY
from nsom_engine.data.outliers import mask_outliers
from nsom_engine.models.interpolation import rows_since_known
from nsom_engine.models.kalman import kalman_filter
from nsom_engine.models.panel import PanelModel
from nsom_engine.models.patches import groups_of
from nsom_engine.models.state_space import StateSpace
from nsom_engine.models.transforms import LARGEST_LOG
from nsom_engine.results.fills import Link
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.threads import Context

_LONGEST_HISTORY = 1000
_ROUNDS = 5


@dataclass(frozen=True)
class Block:
    values: Floats
    """The whole panel up to the block's last row."""
    start: int
    levels: Mask
    """Guessed from the rows before `start`."""


@dataclass(frozen=True)
class Forecast:
    """For every cell of a block, from the earlier rows and the other cells of its own."""

    estimates: Floats
    spreads: Floats
    """In proportion to the errors to expect."""
    links: list[Link] = field(default_factory=list)


def fill_with_mean(block: Block, context: Context) -> Forecast:
    return _simple(block)[0]


def fill_with_last(block: Block, context: Context) -> Forecast:
    return _simple(block)[1]


def fill(block: Block, context: Context) -> Forecast:
    """A series too young for the model gets whichever simple forecast has served it better."""
    mean, last = _simple(block)
    estimates = np.where(last.spreads < mean.spreads, last.estimates, mean.estimates)
    forecast = Forecast(estimates, np.fmin(mean.spreads, last.spreads))
    history = block.values[max(block.start - _LONGEST_HISTORY, 0) : block.start]
    history = mask_outliers(history, block.levels)
    varies = np.fmax.reduce(history, axis=0) > np.fmin.reduce(history, axis=0)
    active = np.flatnonzero(varies & ((~np.isnan(history)).sum(axis=0) >= SHORTEST_HISTORY))
    for group in groups_of(history[:, active], block.levels[active]) if active.size else ():
        columns, own = active[group.columns], slice(group.own)
        past, levels = np.ascontiguousarray(history[:, columns]), block.levels[columns]
        fit = PanelModel(past, levels, levels, context, _ROUNDS)
        models = fit.on_peers_by_era(), fit.on_own_last_value()
        rows = block.values[block.start :, columns]
        made = np.mean([_forward(fit, model, rows, context) for model in models], axis=0)
        forecast.estimates[:, columns[own]], forecast.spreads[:, columns[own]] = made[:, :, own]
        forecast.links.append(Link(columns[own], models[0].precisions[-1][own, own].copy()))
    return forecast


def _forward(
    fit: PanelModel, model: StateSpace, rows: Floats, context: Context
) -> tuple[Floats, Floats]:
    transform, precision = fit.transform, model.precisions[-1]
    origin = transform.offsets[-1]
    logs = np.log(np.where(rows > 0, rows, np.nan))
    standard = (np.where(transform.logged, logs, rows) - origin) / transform.spread
    state_variances = rows_since_known(transform.known)[-1].clip(
        max=np.where(transform.levels, np.inf, 1)
    )
    estimates, variances = kalman_filter(
        standard,
        model.fills[-1],
        state_variances / precision.diagonal(),
        model.phi,
        model.mean_innovation() + transform.means * transform.levels,
        np.linalg.inv(precision),
        context.progress,
    )
    estimates, spreads = (
        estimates * transform.spread + origin,
        np.sqrt(variances) * transform.spread,
    )
    estimates[:, transform.logged] = np.exp(estimates[:, transform.logged].clip(max=LARGEST_LOG))
    return estimates, spreads * np.where(transform.logged, estimates, 1)


def _simple(block: Block) -> tuple[Forecast, Forecast]:
    """The mean so far and the last value, each with its own mean error so far."""
    values = pd.DataFrame(block.values)

    def mean_so_far(table: pd.DataFrame) -> pd.DataFrame:
        return (table.fillna(0).cumsum() / table.notna().cumsum()).shift()

    def forecast(estimates: pd.DataFrame) -> Forecast:
        spreads = mean_so_far((values - estimates).abs())
        rows = slice(block.start, None)
        return Forecast(estimates[rows].to_numpy(copy=True), spreads[rows].to_numpy(copy=True))

    return forecast(mean_so_far(values)), forecast(values.ffill().shift())
