"""How often a panel's series report."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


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

_TOLERANCE = 0.2


def days_since_first(dates: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray((dates - dates.min()) / pd.Timedelta(days=1), dtype=float)


def frequency_of(dates: pd.DatetimeIndex) -> Frequency | None:
    """Judged by the usual step between dates; None if it is not a day, a week, a month, ..."""
    steps = np.diff(np.unique(days_since_first(dates.dropna())))
    if not steps.size:
        return None
    usual = np.quantile(steps, 0.5, method="lower")
    for frequency in (DAILY, WEEKLY, MONTHLY, QUARTERLY, HALF_YEARLY, YEARLY):
        if abs(usual / frequency.days - 1) <= _TOLERANCE:
            return frequency
    return None
