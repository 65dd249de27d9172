"""The risk figures of a panel."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nsom_engine.preparing.calendar import DAILY
from nsom_engine.preparing.columns import numbers_in
from nsom_engine.preparing.survey import Survey
from nsom_engine.progress import Progress
from nsom_engine.results.completion import Completion, filled_cells
from nsom_engine.results.status import Status
from nsom_engine.risk.clock import Clock, clock_of
from nsom_engine.risk.correlating import pairwise_correlations
from nsom_engine.risk.history import History
from nsom_engine.risk.kinds import returns_and_navs
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask

_MONTHS_IN_QUARTER = 3
_LARGEST_WITH_A_MEANING = 1e9


@dataclass(frozen=True, eq=False)
class Risk:
    """Each array has an entry for each of `columns`: a fraction, or NaN where it is unknown."""

    columns: Integers
    """The frame positions of the returns and NAVs."""
    annual_return: Floats
    volatility: Floats
    drawdown: Floats
    """The deepest fall from a peak: 0.25 is a loss of a quarter."""
    autocorrelation: Floats
    share_filled: Floats
    returns: Floats = field(repr=False)
    """Of single periods, oldest first; NaN where unknown."""

    def correlations(self, progress: Progress | None = None) -> Floats:
        return pairwise_correlations(self.returns, progress or Progress())


def risk_of(
    survey: Survey,
    completion: Completion | None = None,
    percent: Collection[int] = frozenset(),
    progress: Progress | None = None,
) -> Risk:
    """From the reported cells, with the fills of `completion` if there is one.

    `percent` holds the positions of the columns in which 1.2 stands for 1.2%.
    """
    progress = progress or Progress()
    are_returns, are_navs = returns_and_navs(survey)
    columns = np.flatnonzero(are_returns | are_navs)
    values, filled, quarters = _cells(survey, completion, columns)
    share_filled = filled.sum(axis=0) / (~np.isnan(values)).sum(axis=0).clip(1)
    values, spans, clock = _by_period(survey, values, quarters)

    figures = np.full((4, len(columns)), np.nan)
    returns = np.full(values.shape, np.nan, order="F")
    for place, column in enumerate(columns.tolist()):
        progress.check()
        series = values[:, place]
        if are_navs[column]:
            history = History.of_navs(series, clock)
        else:
            unit = 100 if column in percent else 1
            history = History.of_returns(series / unit, spans[:, place], clock)
        figures[:, place] = (
            history.annual_return(),
            history.volatility(),
            history.drawdown(),
            history.autocorrelation(),
        )
        returns[history.rows, place] = np.where(history.single, history.returns, np.nan)
    figures[np.abs(figures) > _LARGEST_WITH_A_MEANING] = np.nan
    annual_return, volatility, drawdown, autocorrelation = figures
    return Risk(
        columns, annual_return, volatility, drawdown, autocorrelation, share_filled, returns
    )


def _cells(
    survey: Survey, completion: Completion | None, columns: Integers
) -> tuple[Floats, Mask, Mask]:
    """The values, which of them are fills, and which cover a quarter."""
    surveyed = survey if completion is None else completion.survey
    status, stretches = surveyed.status[:, columns], surveyed.stretches[:, columns]
    quarters: Mask = stretches & (status == Status.BLANK_WITHIN_QUARTER).any(axis=0)
    unexplained = stretches & (status == Status.BLANK_QUARTERLY).any(axis=0)
    values: Floats = np.where(unexplained, np.nan, surveyed.values[:, columns])
    if completion is None:
        return values, np.zeros(values.shape, bool), quarters
    filled = filled_cells(completion.status[:, columns])
    for place, column in enumerate(columns.tolist()):
        if (rows := filled[:, place]).any():
            values[rows, place] = numbers_in(completion.frame.iloc[:, column])[rows]
        if column in completion.added:
            monthly = numbers_in(completion.added[column])
            rows = ~np.isnan(monthly)
            values[rows, place] = monthly[rows]
            filled[rows, place], quarters[rows, place] = True, False
    return values, filled, quarters


def _by_period(survey: Survey, values: Floats, quarters: Mask) -> tuple[Floats, Codes, Clock]:
    """The values and the periods that each covers, oldest first and without holidays.

    A repeated date counts once, with its last value.
    """
    rows = survey.order
    if survey.frequency == DAILY:
        rows = rows[~np.isnan(values[rows]).all(axis=1)]
    values = values.T.take(rows, axis=1).T
    dates = None if survey.dates is None else survey.dates[rows]
    if dates is not None and dates.has_duplicates:
        values = pd.DataFrame(values).groupby(dates).last().to_numpy()
        rows, dates = rows[~dates.duplicated(keep="last")], dates.unique()
    spans = np.where(quarters[rows], np.uint8(_MONTHS_IN_QUARTER), np.uint8(1))
    return values, spans, clock_of(dates, survey.frequency, len(rows))
