"""Whether a column of dates is a table's time axis, or only a fact about each of its rows."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from nsom_engine.support.arrays import Integers

_ATTRIBUTE = re.compile(
    r"(?i)birth|geburt|naissance|nacimiento|(?<![a-z])(?:born|dob|hired?|joined|admi[st]|discharg"
    r"|enrol|regist|sign.?up|built|founded|inception|launch|vintage|cohort|matur|expir|died"
    r"|surveyed|interview|diagnos)"
)
_LEAST_REGULAR, _STEADY = 0.6, 0.75
"""Of the steps between working days, four in five are one day."""
_LEAST_ORDERED = 0.9
_FEW_REPEATS, _MANY_REPEATS = 0.1, 1 / 3
_ROWS_SAMPLED, COLUMNS_SAMPLED = 500, 40


def is_time_axis(dates: pd.DatetimeIndex, frame: pd.DataFrame) -> bool:
    """`dates` has a date or NaT for each row of `frame`, which may hold their column too."""
    own = [at for at, name in enumerate(frame.columns[:COLUMNS_SAMPLED]) if name != dates.name]
    name = dates.name if dates.name is not None or frame.empty else frame.columns[0]
    return rows_are_periods(dates, str(name), lambda rows: frame.iloc[rows, own])


def rows_are_periods(
    dates: pd.DatetimeIndex, name: str, cells: Callable[[Integers], pd.DataFrame]
) -> bool:
    """`cells` gives some rows of the other columns, and is asked only if the dates leave doubt."""
    dated = np.flatnonzero(dates.notna())
    stamps = dates.to_numpy(f"datetime64[{dates.unit}]")[dated].astype(np.int64)
    order = np.argsort(stamps, kind="stable")
    steps = np.diff(stamps[order])
    repeats = np.count_nonzero(steps == 0)
    share = repeats / len(stamps) if repeats > 1 else 0.0
    regular = regularity(steps[steps > 0])
    keeps_a_rhythm = regular >= _LEAST_REGULAR
    is_calendar = keeps_a_rhythm and share <= _FEW_REPEATS and len(stamps) > 3
    if names_an_attribute(name):
        # As in a count of each day's admissions.
        return is_calendar and regular >= _STEADY and is_in_order(stamps)
    if is_calendar:
        return True
    rows = order[:_ROWS_SAMPLED]
    sample = cells(dated[rows])
    numbers = sample.select_dtypes("number")
    if share > _FEW_REPEATS:
        # A line that was sent twice is one line.
        is_new = (
            ~sample.set_axis(range(sample.shape[1]), axis=1).assign(on=stamps[rows]).duplicated()
        )
        share = float(pd.Index(stamps[rows][is_new.to_numpy()]).duplicated().mean())
    if share > _MANY_REPEATS:
        return False
    if _runs_smoothly(numbers):
        return True
    if _has_entries(sample) or (share > _FEW_REPEATS and regular < _STEADY):
        return len(stamps) <= 3
    return is_in_order(stamps) or keeps_a_rhythm


def names_an_attribute(name: str) -> bool:
    return bool(_ATTRIBUTE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def regularity(steps: Integers) -> float:
    """The share of steps that are about as long as the usual one."""
    if not steps.size:
        return 1.0
    usual = np.quantile(steps, 0.5, method="lower")
    return float(np.mean(abs(steps / usual - 1) <= 0.2))


def is_in_order(stamps: Integers) -> bool:
    """Oldest or newest first, but for a few rows."""
    steps = np.diff(stamps)
    against = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    return bool(against <= max(len(steps) > 4, (1 - _LEAST_ORDERED) * len(steps)))


def _runs_smoothly(numbers: pd.DataFrame) -> bool:
    """Whether most columns are near their last value, as levels are and separate cases are not."""
    ranks = numbers.loc[:, (numbers.nunique() > 5).to_numpy()].rank()
    if ranks.empty:
        return False
    # Von Neumann's ratio is 2 for values in random order.
    return bool(((ranks.diff() ** 2).mean() / ranks.var() < 0.8).mean() > 0.5)


def _has_entries(sample: pd.DataFrame) -> bool:
    """Whether some text says what each row is, and changes from one to the next, as in a log."""
    for _, column in sample.select_dtypes(exclude=["number", "datetime", "datetimetz"]).items():
        words = column.dropna().astype(str)
        words = words[words.str.contains(r"[^\W\d]")]
        changes = np.count_nonzero(words.to_numpy()[1:] != words.to_numpy()[:-1])
        if len(words) > 0.7 * len(column) and changes > 0.25 * len(column):
            return True
    return False
