"""Made-up sheets of the sizes that whole databases have. Each gives the truth and a gappy copy."""

import numpy as np
import pandas as pd


def _factor_returns(random, rows, columns, styles=25):
    market = random.standard_t(5, (rows, 1)) * 0.025
    own_style = random.standard_t(5, (rows, styles))[:, random.integers(styles, size=columns)]
    noise = random.standard_t(5, (rows, columns)) * random.uniform(0.004, 0.02, columns)
    return 0.004 + market * random.uniform(0.2, 1.3, columns) + 0.012 * own_style + noise


def vendor(funds=5000, navs=False, seed=0):
    """Funds launch and close all through 240 months, and miss 4% of their reports."""
    random, months = np.random.default_rng(seed), np.arange(240)[:, None]
    values = _factor_returns(random, 240, funds)
    launch = random.integers(-60, 215, funds).clip(0)
    end = launch + 24 + random.exponential(130, funds)
    truth = pd.DataFrame(
        (100 * np.cumprod(1 + values, axis=0) if navs else values).round(5),
        pd.date_range("2005-01-31", periods=240, freq="ME", name="Date"),
    ).add_prefix("Fund ")
    truth = truth.mask((months < launch) | (months > end))
    return truth, truth.mask(random.random(truth.shape) < 0.04)


def long_panel(rows=30_000, columns=400, step="D", seed=0):
    random = np.random.default_rng(seed)
    dates = pd.date_range("1940-01-01", periods=rows, freq=step, name="Date")
    values = _factor_returns(random, rows, columns, max(columns // 16, 3)).round(5)
    truth = pd.DataFrame(values, dates).add_prefix("Fund ")
    return truth, truth.mask(random.random(truth.shape) < 0.1)


def _curved(random, rows, columns):
    hidden = (
        random.normal(size=(rows, 8)) + random.normal(size=(5, 8))[random.integers(5, size=rows)]
    )
    values = hidden @ random.normal(size=(8, columns)) / 3 + random.normal(0, 0.4, (rows, columns))
    values[:, 1::4] = np.exp(values[:, 1::4] / 2)
    values[:, 2::4] += np.abs(hidden[:, :1])
    return values


def wide_table(rows=30_000, columns=390, gappy=93, seed=0):
    """Numbers, counts, yes/no columns and 15 of categories. A gappy column lacks up to half."""
    random = np.random.default_rng(seed)
    values = _curved(random, rows, columns)
    truth = pd.DataFrame(values.round(3)).add_prefix("c")
    for j in range(3, columns, 8):
        truth[f"c{j}"] = random.poisson(np.exp(values[:, j].clip(-3, 3) / 2 + 1)).astype(float)
    for j in range(7, columns, 32):
        truth[f"c{j}"] = (values[:, j] > 0).astype(float)
    for j in range(0, columns, 26):
        kinds = pd.qcut(values[:, j], random.integers(2, 9), labels=False)
        truth[f"c{j}"] = np.array(list("ABCDEFGH"))[kinds]
    holes = np.zeros(truth.shape, bool)
    holes[:, random.permutation(columns)[:gappy]] = random.random((rows, gappy)) < random.uniform(
        0.01, 0.5, gappy
    )
    return truth, truth.mask(holes)


def tall_table(rows=1_000_000, columns=20, seed=0):
    random = np.random.default_rng(seed)
    truth = pd.DataFrame(_curved(random, rows, columns).round(3)).add_prefix("c")
    return truth, truth.mask(random.random(truth.shape) < 0.1)
