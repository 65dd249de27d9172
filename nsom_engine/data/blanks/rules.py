"""What every rule for blanks looks at, what it finds, and how it is tested against chance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import lgamma, log

import numpy as np
import pandas as pd

from nsom_engine.data.columns import Categories
from nsom_engine.data.status import Status
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Floats, Integers, Mask

FALSE_ALARMS = 0.0002
"""For each kind of rule, the share of sheets with random gaps in which it may be found."""

_MOST_ROWS = 2000
_FEWEST_TO_CORRELATE = 6


@dataclass(frozen=True, eq=False)
class View:
    """Some rows of a sheet, oldest first in a panel. The fields are of the whole sheet."""

    frame: pd.DataFrame
    roles: tuple[Role, ...]
    values: Floats
    categories: Mapping[int, Categories]
    codes: Mapping[int, Floats]
    has_time: bool
    rows: Integers
    reported: Mask

    def take(self, rows: Integers) -> "View":
        return replace(self, rows=rows)

    @cached_property
    def present(self) -> Mask:
        if np.array_equal(self.rows, np.arange(len(self.reported))):
            return self.reported
        return self.reported.T.take(self.rows, axis=1).T

    @cached_property
    def counts(self) -> Integers:
        """Of each column's reported cells."""
        return np.asarray(np.count_nonzero(self.present, axis=0))

    @cached_property
    def fillable(self) -> Mask:
        has_role = np.array([role in (Role.NUMBER, Role.CATEGORY) for role in self.roles], bool)
        return np.asarray(has_role & (self.counts > 0) & (self.counts < len(self.rows)))

    @cached_property
    def sample(self) -> "View":
        """Few enough rows to search. They are drawn at random, as a stride could hit a rhythm."""
        if len(self.rows) <= _MOST_ROWS:
            return self
        chosen = np.random.default_rng(0).choice(len(self.rows), _MOST_ROWS, replace=False)
        return self.take(self.rows[np.sort(chosen)])

    def name(self, column: int) -> str:
        return str(self.frame.columns[column])

    def numbers(self, column: int) -> Floats:
        """Codes, for categories."""
        return self.codes.get(column, self.values[:, column])[self.rows]

    def life(self, column: int) -> slice:
        """In a panel, what lies outside a series' first and last report is no evidence."""
        if not self.has_time:
            return slice(0, len(self.rows))
        present = self.present[:, column]
        return slice(int(present.argmax()), len(present) - int(present[::-1].argmax()))


@dataclass(frozen=True)
class Rule:
    column: int
    status: Status
    text: str
    holds: Callable[[View], Mask | bool] = lambda _: True
    """In which rows it explains a blank. They need not be the rows in which it was found."""


def is_beyond_chance(log_chance: float, tries: float) -> bool:
    return log_chance < log(FALSE_ALARMS / max(tries, 1))


def log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def log_chance_apart(one: Mask, other: Mask, in_runs: bool) -> float:
    """A bound on Fisher's exact test that two sets of rows overlap as little as they do.

    With `in_runs`, neighbouring rows are not independent, so a run counts about as one row.
    """
    total, a, b, both = len(one), int(one.sum()), int(other.sum()), int((one & other).sum())
    if both * total >= a * b:
        return 0
    chance = log_choose(a, both) + log_choose(total - a, b - both) - log_choose(total, b)
    runs = np.count_nonzero(one[1:] != one[:-1]) / (2 * a * (1 - a / total))
    return float((chance + log(both + 1)) * (min(runs, 1) if in_runs else 1))


def wanders(figures: Floats) -> bool:
    """Whether figures that may be far apart in time build on each other, as a NAV's do."""
    if len(figures) < 2 or figures.min() <= 0:
        return False
    logs = np.log(figures)
    steps = np.abs(np.diff(logs))
    if np.mean(steps == 0) > 0.3 or np.median(steps) > 0.3:
        return False
    # The mean squared step of independent figures is twice their variance.
    return len(figures) < _FEWEST_TO_CORRELATE or bool(np.mean(steps**2) < 1.5 * logs.var())
