"""Small made-up panels and tables. Values are rounded, so every processor makes the same ones."""

import numpy as np
import pandas as pd


def returns(rows=60, columns=8, seed=1, frequency="ME"):
    """Two factors and noise, with no gap."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(0, 0.03, (rows, 2))
    loadings = rng.uniform([[0.5], [-0.8]], [[1.3], [0.8]], (2, columns))
    values = 0.004 + factors @ loadings + rng.normal(0, 0.01, (rows, columns))
    dates = pd.date_range("2015-01-01", periods=rows, freq=frequency, name="Date")
    return pd.DataFrame(values, dates, [f"Fund {n + 1}" for n in range(columns)]).round(5)


def navs(rows=60, columns=6, seed=2, frequency="ME"):
    return (100 * (1 + returns(rows, columns, seed, frequency) / 2).cumprod()).round(3)


def table(rows=150, seed=3):
    """Three groups of customers: numbers, a count, a yes/no column and a category."""
    rng = np.random.default_rng(seed)
    group, size = rng.integers(0, 3, rows), rng.normal(size=rows)
    return pd.DataFrame(
        {
            "income": np.exp(3 + 0.5 * group + 0.2 * size + rng.normal(0, 0.05, rows)).round(3),
            "spend": (20 + 9 * group + 3 * size + rng.normal(0, 1, rows)).round(3),
            "balance": (6 * (group == 1) - 2 + size + rng.normal(0, 0.5, rows)).round(3),
            "visits": rng.poisson(3 + 6 * group).astype(float),
            "member": (group + rng.normal(0, 0.6, rows) > 1).astype(float),
            "segment": np.array(["basic", "plus", "premium"])[group],
        }
    )


def with_gaps(frame, share=0.05, seed=4):
    """Scattered blanks, with none in the first or the last row."""
    hidden = np.random.default_rng(seed).random(frame.shape) < share
    hidden[[0, -1]] = False
    return frame.mask(hidden)


def ragged(frame):
    """Scattered gaps, a launch, a closure, a run of gaps and a late report."""
    frame = with_gaps(frame, 0.03)
    frame.iloc[:6, 0] = frame.iloc[-7:, 1] = frame.iloc[20:24, 2] = frame.iloc[-1, 3] = np.nan
    return frame


def with_quarterly_reporter():
    frame = returns(60, 6, seed=5)
    quarters = (1 + frame.pop("Fund 6")).rolling(3).apply(np.prod) - 1
    return with_gaps(frame).assign(Private=quarters.iloc[2::3].round(5))


def daily_with_holidays():
    frame = with_gaps((returns(130, 5, seed=6, frequency="B") / 4).round(5), 0.02)
    frame.iloc[[17, 58, 101]] = np.nan
    return frame
