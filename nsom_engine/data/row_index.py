"""What the rows of a table are: whose they are, when, and how often they come."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nsom_engine.support.arrays import Floats, Integers


@dataclass(frozen=True)
class Frequency:
    name: str
    period_name: str
    days: float
    """The usual length of one period."""


DAILY = Frequency("daily", "day", 1)
WEEKLY = Frequency("weekly", "week", 7)
MONTHLY = Frequency("monthly", "month", 365.25 / 12)
QUARTERLY = Frequency("quarterly", "quarter", 365.25 / 4)
HALF_YEARLY = Frequency("half-yearly", "half-year", 365.25 / 2)
YEARLY = Frequency("yearly", "year", 365.25)

_CALENDAR = DAILY, WEEKLY, MONTHLY, QUARTERLY, HALF_YEARLY, YEARLY
_COUNTS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 8: "eight", 10: "ten"}
_COUNTS |= {12: "twelve", 15: "fifteen", 20: "twenty", 30: "thirty"}
_CLOCK = {
    count * seconds: Frequency(f"every {period}", period, count * seconds / 86_400)
    for unit, seconds, whole in (("second", 1, 60), ("minute", 60, 60), ("hour", 3600, 24))
    for count, period in ((1, unit), *((n, f"{word}-{unit} step") for n, word in _COUNTS.items()))
    if whole % count == 0
}
"""The steps below a day, by their seconds."""

FREQUENCIES = {each.name: each for each in (*_CALENDAR, *_CLOCK.values())}
"""Projects store these names."""

_TOLERANCE = 0.2


@dataclass(frozen=True, eq=False)
class RowIndex:
    """A cross-section has no time; a panel has a time for each row, shared by all its series."""

    length: int
    has_time: bool = False
    dates: pd.DatetimeIndex | None = None
    """NaT for a row without one. None if the rows are only known to be in order."""
    frequency: Frequency | None = None
    subject: Integers | None = None
    """A code for whose each row is. None if each column is a subject, or each row its own."""

    @classmethod
    def of_dates(cls, dates: pd.DatetimeIndex) -> "RowIndex":
        return cls(len(dates), True, dates, frequency_of(dates))

    @cached_property
    def time(self) -> Floats | None:
        """Days since the first date, or else steps since the first row."""
        if self.dates is not None:
            return days_since_first(self.dates)
        return np.arange(self.length, dtype=float) if self.has_time else None

    @cached_property
    def order(self) -> Integers:
        """The positions of the rows, oldest first, without those that have no date."""
        if (dates := self.dates) is None:
            return np.arange(self.length)
        dated = np.flatnonzero(dates.notna())
        # Turning a newest-first sheet over keeps the rows of a repeated date in their true order.
        if dated.size and dates[dated[0]] > dates[dated[-1]]:
            dated = dated[::-1]
        return dated[dates[dated].argsort(kind="stable")]

    def take(self, rows: Integers | slice) -> "RowIndex":
        return replace(
            self,
            length=len(range(self.length)[rows]) if isinstance(rows, slice) else len(rows),
            dates=None if self.dates is None else self.dates[rows],
            subject=None if self.subject is None else self.subject[rows],
        )


def days_since_first(dates: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray((dates - dates.min()) / pd.Timedelta(days=1), dtype=float)


def frequency_of(dates: pd.DatetimeIndex) -> Frequency | None:
    """Judged by the usual step between dates; None if it is not a day, a week, a month, ..."""
    steps = np.diff(np.unique(days_since_first(dates.dropna())))
    if not steps.size:
        return None
    usual = np.quantile(steps, 0.5, method="lower")
    for frequency in _CALENDAR:
        if abs(usual / frequency.days - 1) <= _TOLERANCE:
            return frequency
    return None


def clock_frequency_of(dates: pd.DatetimeIndex) -> Frequency | None:
    """The step below a day that most dates are apart. Events at odd times have none."""
    steps = np.diff(np.sort(dates.dropna().to_numpy())) / np.timedelta64(1, "s")
    if (steps := steps[steps > 0]).size < 2:
        return None
    usual = float(np.quantile(steps, 0.5, method="lower"))
    is_regular = np.mean(steps == usual) > 0.6 and np.mean(steps % usual == 0) > 0.9
    return _CLOCK.get(int(usual)) if is_regular and usual.is_integer() else None
