"""Makes the synthetic example. `python -m nsom_engine.examples FILE` writes it."""

import sys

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


def example_csv() -> str:
    return with_gaps(synthetic_returns()).to_csv(float_format="%.2f%%", lineterminator="\n")


if __name__ == "__main__":
    with open(sys.argv[1], "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        file.write(example_csv())
