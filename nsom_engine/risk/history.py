"""One series' returns, each with the time that it covers, and the figures that follow."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.risk.clock import Clock
from nsom_engine.risk.correlating import correlation
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask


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
    def of_returns(cls, values: Floats, spans: Codes, clock: Clock) -> "History":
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
        surprises = self.returns - self.spans * (self.returns.sum() / self.spans.sum())
        # Squares of very large or very small numbers leave the range of a float.
        root = np.hypot.reduce(surprises / np.sqrt(self.spans))
        return float(root * np.sqrt(self.per_year / (len(surprises) - 1)))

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
