"""How much time passes between a panel's rows, and how many periods make a year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nsom_engine.preparing.calendar import DAILY, YEARLY, Frequency, days_since_first
from nsom_engine.support.arrays import Floats

_TRADING_DAYS = {6: 302, 7: 365}
"""In a year, by the days in a week on which there are reports."""
_USUAL_TRADING_DAYS = 252
_LONGEST_CLOSURE_DAYS = 11
_PERIOD_TOLERANCE = 0.3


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
