"""Makes the synthetic examples. `python -m nsom_engine.examples FOLDER` writes them."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

# Each strategy's funds, its exposure to the market, and its usual monthly volatility.
_STRATEGIES = {
    "Equity": (24, 0.80, 0.030),
    "Event": (16, 0.60, 0.016),
    "Credit": (14, 0.45, 0.013),
    "Emerging": (12, 0.65, 0.040),
    "Macro": (16, 0.10, 0.024),
    "Trend": (14, -0.15, 0.036),
    "Neutral": (18, 0.05, 0.011),
    "Short": (6, -0.90, 0.042),
}
_MONTHS = 120
_DEGREES_OF_FREEDOM = 5

_HOUSES = ("Alder", "Birch", "Cedar", "Damson", "Elm", "Fir")
# Each kind of fund's exposure to the market, its monthly volatility and its mean return.
_MANDATES = {
    "Equity": (0.90, 0.040, 0.008),
    "Small Cap": (0.80, 0.052, 0.009),
    "Balanced": (0.85, 0.021, 0.005),
    "Bond": (0.15, 0.011, 0.002),
    "Gold": (-0.20, 0.045, 0.005),
}
_NAV_MONTHS = 96

# Each segment's share of customers, their usual age, income and household, and shop visits a month.
_SEGMENTS = {
    "Student": (0.20, 22, 14_000, 1.3, 3),
    "Professional": (0.30, 34, 68_000, 1.5, 5),
    "Family": (0.30, 44, 52_000, 3.9, 9),
    "Retired": (0.20, 70, 29_000, 1.7, 12),
}
_CUSTOMERS = 400


def synthetic_returns(seed: int = 0) -> pd.DataFrame:
    """120 made-up funds × 120 months of returns in percent, with nothing missing."""
    random = np.random.default_rng(seed)

    def shocks() -> np.ndarray:
        variance = _DEGREES_OF_FREEDOM / (_DEGREES_OF_FREEDOM - 2)
        return np.asarray(random.standard_t(_DEGREES_OF_FREEDOM, _MONTHS) / np.sqrt(variance))

    def mixed(shared: np.ndarray, exposure: float) -> np.ndarray:
        return np.asarray(exposure * shared + np.sqrt(1 - exposure**2) * shocks())

    market = shocks()
    funds = {}
    for strategy, (count, exposure, volatility) in _STRATEGIES.items():
        factor = mixed(market, exposure)
        for number in range(1, count + 1):
            moves = mixed(factor, random.uniform(0.5, 0.9)) * volatility * random.lognormal(0, 0.25)
            funds[f"{strategy} {number:02}"] = random.normal(0.005, 0.002) + moves
    dates = pd.date_range("2015-01-31", periods=_MONTHS, freq="ME", name="Date")
    return (100 * pd.DataFrame(funds, dates)).round(2)


def with_gaps(returns: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Missed months, silent stretches, late reports, launches and closures."""
    random = np.random.default_rng([seed, 1])
    months, funds = returns.shape
    blank = random.random(returns.shape) < 0.07
    blank[[0, -1]] = False
    silent, late, launched, closed = np.split(random.permutation(funds), [50, 80, 88, 93])[:4]
    for fund in silent:
        start = random.integers(1, months - 12)
        blank[start : start + random.integers(3, 10), fund] = True
    for fund in late:
        blank[-random.integers(1, 4) :, fund] = True
    for fund in launched:
        blank[: random.integers(6, 30), fund] = True
    for fund in closed:
        blank[-random.integers(6, 24) :, fund] = True
    return returns.mask(blank)


def synthetic_navs(seed: int = 0) -> pd.DataFrame:
    """30 made-up funds × 96 months, with launches, closures, missed months and late reports."""
    random = np.random.default_rng([seed, 2])
    market = random.normal(size=_NAV_MONTHS)
    market[37:39], market[39:43] = (-1.8, -3.0), 1.1  # a crash, and the recovery
    returns = {}
    for mandate, (exposure, volatility, mean) in _MANDATES.items():
        factor = exposure * market + np.sqrt(1 - exposure**2) * random.normal(size=_NAV_MONTHS)
        for house in _HOUSES:
            moves = factor + random.normal(0, random.uniform(0.2, 0.45), _NAV_MONTHS)
            returns[f"{house} {mandate}"] = mean + volatility * random.uniform(0.8, 1.2) * moves
    dates = pd.date_range("2017-01-31", periods=_NAV_MONTHS, freq="ME", name="Date")
    navs = (1 + pd.DataFrame(returns, dates)).cumprod()

    blank = random.random(navs.shape) < 0.05
    funds = np.arange(navs.shape[1])
    for fund in funds[::3]:
        start = random.integers(30, 66)
        blank[start : start + random.integers(4, 9), fund] = True
    blank[[0, -1]] = False
    for fund in funds[2::4]:
        blank[: random.integers(6, 40), fund] = True
    for fund in funds[4::7]:
        blank[-random.integers(8, 30) :, fund] = True
    for fund in funds[1::6]:
        blank[-random.integers(1, 3) :, fund] = True
    navs = navs.mask(blank)
    return (100 * navs / navs.bfill().iloc[0]).round(2)


def synthetic_customers(seed: int = 0) -> pd.DataFrame:
    """400 made-up customers of a shop, with gaps in numbers, counts and categories."""
    random = np.random.default_rng([seed, 3])

    def around(usual: np.ndarray, spread: float) -> np.ndarray:
        return np.asarray(usual * random.lognormal(0, spread, _CUSTOMERS))

    habits = np.array(list(_SEGMENTS.values()))
    segment = random.choice(len(habits), _CUSTOMERS, p=habits[:, 0])
    age, income, household, visits = habits[segment, 1:].T
    age, income = around(age, 0.09).clip(18), around(income, 0.22)
    household, visits = around(household, 0.25).round().clip(1), random.poisson(visits)
    spend = around(0.004 * income + 45 * household + 6 * visits, 0.08)
    is_online = around(age + 3 * visits, 0.15) < 60
    customers = pd.DataFrame(
        {
            "Segment": np.array(list(_SEGMENTS))[segment],
            "Age": age.round(),
            "Household": household,
            "Income": income.round(-2),
            "Visits": visits,
            "Monthly spend": spend.round(2),
            "Plan": np.array(["Basic", "Plus", "Premium"])[
                np.digitize(around(spend, 0.08), (250, 400))
            ],
            "Channel": np.where(is_online, "Online", "In store"),
        },
        pd.Index([f"C{number:04}" for number in range(1, _CUSTOMERS + 1)], name="Customer"),
    ).astype(dict.fromkeys(("Age", "Household", "Income", "Visits"), "Int64"))
    chances = np.tile((0.08, 0.06, 0.04, 0.12, 0, 0.08, 0.08, 0.05), (_CUSTOMERS, 1))
    chances[income > 60_000, 3] = 0.3  # High earners keep their income to themselves.
    return customers.mask(random.random(customers.shape) < chances)


def example_files() -> dict[str, str]:
    """The text of each, by its name."""
    tables = {
        "synthetic_fund_returns.csv": (with_gaps(synthetic_returns()), "%.2f%%"),
        "synthetic_fund_navs.csv": (synthetic_navs(), "%.2f"),
        "synthetic_customers.csv": (synthetic_customers(), "%.2f"),
    }
    return {
        name: table.to_csv(float_format=number, lineterminator="\n")
        for name, (table, number) in tables.items()
    }


if __name__ == "__main__":
    for file_name, text in example_files().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8", newline="")
