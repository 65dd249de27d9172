"""Each series' return and risk, from its reported cells or after filling."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nsom_engine.data.columns import numbers_in
from nsom_engine.data.nav_events import nav_events_of
from nsom_engine.data.row_index import DAILY, YEARLY, Frequency, days_since_first
from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.models.correlation import correlation, pairwise_correlations
from nsom_engine.results.completion import Completion
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.progress import Progress

_USUAL_TRADING_DAYS = 252
_LONGEST_CLOSURE_DAYS = 11
_PERIOD_TOLERANCE = 0.3
_LARGEST_WITH_A_MEANING = 1e9


def returns_and_navs(survey: Survey) -> tuple[Mask, Mask]:
    usable = survey.index.has_time & ~np.isnan(survey.values).all(axis=0)
    quantities = np.array(survey.quantities, dtype=object)
    return usable & (quantities == Quantity.RETURN), usable & (quantities == Quantity.LEVEL)


_TRADING_DAYS = {6: 302, 7: 365}
"""In a year, by the days in a week on which there are reports."""


@dataclass(frozen=True, eq=False)
class Clock:
    periods: Floats
    """Since the first row."""
    years: Floats
    """Since the first row; NaN without dates."""
    per_year: float


def clock_of(dates: pd.DatetimeIndex | None, frequency: Frequency | None, length: int) -> Clock:
    """`dates` rise and never repeat."""
    rows = np.arange(length, dtype=float)
    if dates is None or length < 2:
        return Clock(rows, rows * np.nan, np.nan)
    days = days_since_first(dates)
    years, steps = days / YEARLY.days, np.diff(days)
    if frequency is None:
        return Clock(rows, years, (length - 1) / years[-1])
    if frequency == DAILY:
        per_year = _trading_days(dates)
        lengths = np.where(steps > _LONGEST_CLOSURE_DAYS, np.diff(years) * per_year, 1)
        return Clock(np.append(0, lengths.cumsum()), years, per_year)
    per_year, lengths = round(YEARLY.days / frequency.days), steps / frequency.days
    whole = lengths.round().clip(1)
    lengths = np.where(np.abs(lengths - whole) <= _PERIOD_TOLERANCE, whole, lengths)
    periods = np.append(0, lengths.cumsum())
    return Clock(periods, periods / per_year, per_year)


def _trading_days(dates: pd.DatetimeIndex) -> int:
    by_weekday = np.bincount(dates.day_of_week)
    open_days = int(np.count_nonzero(2 * by_weekday >= by_weekday.max()))
    return _TRADING_DAYS.get(open_days, _USUAL_TRADING_DAYS)


@dataclass(frozen=True, eq=False)
class History:
    """Arrays have an entry for each known return, oldest first."""

    rows: Integers
    returns: Floats
    spans: Floats
    """The periods that each return covers."""
    joined: Mask
    """The returns that start where the one before ends."""
    years: float
    """The time that they cover between them."""
    per_year: float

    @classmethod
    def of_returns(cls, values: Floats, spans: Integers, clock: Clock) -> "History":
        rows = np.flatnonzero(~np.isnan(values))
        covered = spans[rows].astype(float)
        joined = np.diff(clock.periods[rows], prepend=-np.inf) < covered + 0.5
        years = covered.sum() / clock.per_year
        return cls(rows, values[rows], covered, joined, years, clock.per_year)

    @classmethod
    def of_navs(cls, values: Floats, clock: Clock) -> "History":
        """The change across a gap is one return over several periods."""
        rows = np.flatnonzero(values > 0)
        returns = values[rows[1:]] / values[rows[:-1]] - 1
        spans, years = np.diff(clock.periods[rows]), float(np.diff(clock.years[rows]).sum())
        return cls(rows[1:], returns, spans, np.arange(len(returns)) > 0, years, clock.per_year)

    @property
    def single(self) -> Mask:
        """The returns that cover one period."""
        return np.abs(self.spans - 1) < 1e-6

    def annual_return(self) -> float:
        if not self._compounds():
            return np.nan
        with np.errstate(over="ignore"):
            annual = float(np.expm1(self._growth().sum() / self.years))
        return annual if np.isfinite(annual) else np.nan

    def volatility(self) -> float:
        """A return over k periods has k times the mean and k times the variance of one."""
        if len(self.returns) < 2:
            return np.nan
        deviations = self.returns - self.spans * (self.returns.sum() / self.spans.sum())
        # Squares of very large or very small numbers leave the range of a float.
        root = np.hypot.reduce(deviations / np.sqrt(self.spans))
        return float(root * np.sqrt(self.per_year / (len(deviations) - 1)))

    def drawdown(self) -> float:
        """Within unbroken stretches: to join two would be to take the blanks between as zeros."""
        if not self._compounds():
            return np.nan
        growth = self._growth()
        # A rise as large as all the losses together puts each stretch above every earlier peak.
        lifts = np.where(self.joined, 0, -growth[growth < 0].sum())
        after = (growth + lifts).cumsum()
        fall = (after - np.maximum.accumulate(after - growth)).min(initial=0)
        return abs(float(np.expm1(fall)))

    def autocorrelation(self) -> float:
        single = self.single
        pairs = self.joined[1:] & single[1:] & single[:-1]
        return correlation(self.returns[1:][pairs], self.returns[:-1][pairs])

    def _compounds(self) -> bool:
        """A loss of more than everything has no meaning."""
        return len(self.returns) > 0 and bool(self.returns.min() >= -1)

    def _growth(self) -> Floats:
        return np.log(np.maximum(1 + self.returns, np.finfo(float).tiny))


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
    values, filled, spans = _cells(survey, completion, columns)
    share_filled = filled.sum(axis=0) / (~np.isnan(values)).sum(axis=0).clip(1)
    if events := nav_events_of(survey if completion is None else completion.survey):
        for place in np.flatnonzero(are_navs[columns]).tolist():
            values[:, place] = events.adjusted(values[:, place], int(columns[place]))
    values, spans, clock = _by_period(survey, values, spans)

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
) -> tuple[Floats, Mask, Integers]:
    """The values, which of them are fills, and the periods that each covers."""
    surveyed = survey if completion is None else completion.survey
    status, stretches = surveyed.status[:, columns], surveyed.stretches[:, columns]
    is_longer = stretches & (status == Status.BLANK_WITHIN_QUARTER).any(axis=0)
    rhythms = surveyed.rhythms
    lengths = [rhythms[j].length if j in rhythms else 1 for j in columns.tolist()]
    spans: Integers = np.where(is_longer, np.array(lengths, np.int16), np.int16(1))
    unexplained = stretches & (status == Status.BLANK_QUARTERLY).any(axis=0)
    values: Floats = np.where(unexplained, np.nan, surveyed.values[:, columns])
    if completion is None:
        return values, np.zeros(values.shape, bool), spans
    filled = filled_cells(completion.status[:, columns])
    for place, column in enumerate(columns.tolist()):
        if (rows := filled[:, place]).any():
            values[rows, place] = numbers_in(completion.frame.iloc[:, column])[rows]
        if column in completion.added:
            monthly = numbers_in(completion.added[column])
            rows = ~np.isnan(monthly)
            values[rows, place] = monthly[rows]
            filled[rows, place], spans[rows, place] = True, 1
    return values, filled, spans


def _by_period(survey: Survey, values: Floats, spans: Integers) -> tuple[Floats, Integers, Clock]:
    """The values and the periods that each covers, oldest first and without holidays.

    A repeated date counts once, with its last value.
    """
    rows = survey.index.order
    if survey.index.frequency == DAILY:
        rows = rows[~np.isnan(values[rows]).all(axis=1)]
    values = values.T.take(rows, axis=1).T
    dates = None if survey.index.dates is None else survey.index.dates[rows]
    if dates is not None and dates.has_duplicates:
        values = pd.DataFrame(values).groupby(dates).last().to_numpy()
        rows, dates = rows[~dates.duplicated(keep="last")], dates.unique()
    return values, spans[rows], clock_of(dates, survey.index.frequency, len(rows))
