"""The methods that fill a panel from its past only. Each forecasts one stretch of rows."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nsom_engine.data.gaps import SHORTEST_HISTORY
from nsom_engine.data.outliers import tamed
from nsom_engine.methods.auto.groups import groups_of
from nsom_engine.methods.auto.regressions import SharedFit
from nsom_engine.models.interpolation import rows_since_known
from nsom_engine.models.kalman import filtered
from nsom_engine.models.state_space import Chain
from nsom_engine.results.fills import Link
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.threads import Context

_LONGEST_HISTORY = 1000
_ROUNDS = 5


@dataclass(frozen=True)
class Stretch:
    values: Floats
    """The whole panel up to the stretch's last row."""
    start: int
    paths: Mask
    """Guessed from the rows before `start`."""


@dataclass(frozen=True)
class Forecast:
    """For every cell of a stretch, from the earlier rows and the other cells of its own."""

    estimates: Floats
    spreads: Floats
    """In proportion to the errors to expect."""
    links: list[Link] = field(default_factory=list)


def fill_with_mean(stretch: Stretch, context: Context) -> Forecast:
    return _simple(stretch)[0]


def fill_with_last(stretch: Stretch, context: Context) -> Forecast:
    return _simple(stretch)[1]


def fill(stretch: Stretch, context: Context) -> Forecast:
    """A series too young for the model gets whichever simple forecast has served it better."""
    mean, last = _simple(stretch)
    estimates = np.where(last.spreads < mean.spreads, last.estimates, mean.estimates)
    forecast = Forecast(estimates, np.fmin(mean.spreads, last.spreads))
    history = stretch.values[max(stretch.start - _LONGEST_HISTORY, 0) : stretch.start]
    history = tamed(history, stretch.paths)
    varies = np.fmax.reduce(history, axis=0) > np.fmin.reduce(history, axis=0)
    active = np.flatnonzero(varies & ((~np.isnan(history)).sum(axis=0) >= SHORTEST_HISTORY))
    for group in groups_of(history[:, active], stretch.paths[active]) if active.size else ():
        columns, own = active[group.columns], slice(group.own)
        past, paths = np.ascontiguousarray(history[:, columns]), stretch.paths[columns]
        fit = SharedFit(past, paths, paths, context, _ROUNDS)
        chains = fit.on_peers_by_era(), fit.on_own_last_value()
        rows = stretch.values[stretch.start :, columns]
        made = np.mean([_forward(fit, chain, rows, context) for chain in chains], axis=0)
        forecast.estimates[:, columns[own]], forecast.spreads[:, columns[own]] = made[:, :, own]
        forecast.links.append(Link(columns[own], chains[0].precisions[-1][own, own].copy()))
    return forecast


def _forward(fit: SharedFit, chain: Chain, rows: Floats, context: Context) -> tuple[Floats, Floats]:
    view, precision = fit.view, chain.precisions[-1]
    origin = view.offsets[-1]
    logs = np.log(np.where(rows > 0, rows, np.nan))
    standard = (np.where(view.logged, logs, rows) - origin) / view.spread
    doubt = rows_since_known(view.known)[-1].clip(max=np.where(view.paths, np.inf, 1))
    estimates, variances = filtered(
        standard,
        chain.fills[-1],
        doubt / precision.diagonal(),
        chain.carry,
        chain.mean_shock() + view.means * view.paths,
        np.linalg.inv(precision),
        context.progress,
    )
    estimates, spreads = estimates * view.spread + origin, np.sqrt(variances) * view.spread
    estimates[:, view.logged] = np.exp(estimates[:, view.logged].clip(max=700))
    return estimates, spreads * np.where(view.logged, estimates, 1)


def _simple(stretch: Stretch) -> tuple[Forecast, Forecast]:
    """The mean so far and the last value, each with its own mean error so far."""
    values = pd.DataFrame(stretch.values)

    def mean_so_far(table: pd.DataFrame) -> pd.DataFrame:
        return (table.fillna(0).cumsum() / table.notna().cumsum()).shift()

    def forecast(estimates: pd.DataFrame) -> Forecast:
        spreads = mean_so_far((values - estimates).abs())
        rows = slice(stretch.start, None)
        return Forecast(estimates[rows].to_numpy(copy=True), spreads[rows].to_numpy(copy=True))

    return forecast(mean_so_far(values)), forecast(values.ffill().shift())
