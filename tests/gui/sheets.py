"""Small made-up sheets, as the text of a CSV file."""

import numpy as np
import pandas as pd

NAMES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gum", "Hazel"]
INNER, LATE, BEFORE_LAUNCH, AFTER_CLOSURE = 5, 2, 6, 8


def fund_returns(names=NAMES, months=48):
    """In percent. Alder has inner gaps, Birch is late, Cedar launches and Damson closes."""
    random = np.random.default_rng(1)
    market = random.normal(0.5, 2, (months, 1))
    dates = pd.date_range("2019-01-31", periods=months, freq="ME", name="Date")
    returns = pd.DataFrame(market + random.normal(0, 0.5, (months, len(names))), dates, names)
    returns.iloc[[3, 10, 11, 20, 30], 0] = np.nan
    returns.iloc[-LATE:, 1] = np.nan
    returns.iloc[:BEFORE_LAUNCH, 2] = np.nan
    returns.iloc[-AFTER_CLOSURE:, 3] = np.nan
    return returns.round(2)


def as_csv(frame, number="%.2f%%"):
    return frame.to_csv(float_format=number, lineterminator="\n")


def funds(names=NAMES):
    return as_csv(fund_returns(names))


def navs():
    returns = fund_returns()
    paths = 100 * (1 + returns.fillna(1) / 100).cumprod()
    return as_csv(paths.mask(returns.isna()), "%.3f")


def daily_prices():
    """Two working days on which nothing was reported, and one ordinary gap."""
    random = np.random.default_rng(2)
    days = pd.bdate_range("2024-01-02", periods=40, name="Date")
    prices = pd.DataFrame(50 + random.normal(0, 0.4, (40, 3)).cumsum(axis=0), days, NAMES[:3])
    prices.iloc[[9, 24]] = np.nan
    prices.iloc[15, 1] = np.nan
    return as_csv(prices, "%.2f")


def table():
    random = np.random.default_rng(3)
    size = random.uniform(1, 9, 60)
    frame = pd.DataFrame(
        {
            "Region": random.choice(["North", "South"], 60),
            "Assets": (1e6 * size).round(2),
            "Staff": pd.array((7 * size + random.integers(0, 3, 60)).astype(int), "Int64"),
            "Fee": (2 - size / 10 + random.normal(0, 0.02, 60)).round(3),
        }
    )
    frame.loc[[4, 17], "Staff"] = None
    frame.loc[[8], "Fee"] = None
    return frame.to_csv(index=False, lineterminator="\n")


def unclear_dates():
    """Every date reads as well day first as month first."""
    days = ["01/02/2024", "03/02/2024", "04/05/2024", "06/07/2024", "07/11/2024", "09/12/2024"]
    lines = [f"{day},{1.5 - at / 2},{'' if at == 2 else at / 4}" for at, day in enumerate(days)]
    return "\n".join(["Date,Alder,Birch", *lines, ""])


def customers(rows=150):
    """Three kinds of customer, with gaps in a category and in two columns of numbers."""
    random = np.random.default_rng(4)
    kind = random.integers(0, 3, rows)
    income = np.array([30, 60, 95])[kind] + random.normal(0, 6, rows)
    frame = pd.DataFrame(
        {
            "Segment": np.array(["Student", "Family", "Retired"], dtype=object)[kind],
            "Age": (np.array([22, 41, 68])[kind] + random.normal(0, 4, rows)).round().astype(int),
            "Income": income.round(1),
            "Savings": (income * np.array([0.2, 0.5, 2])[kind] * random.lognormal(0, 0.2, rows)),
            "Spending": (0.6 * income + random.normal(0, 2, rows)).round(1),
        }
    ).round(1)
    frame.loc[2::15, "Segment"] = None
    frame.loc[1::4, "Income"] = None
    frame.loc[3::10, "Savings"] = None
    return frame.to_csv(index=False, lineterminator="\n")


def with_typing_error():
    """Elm's 1.25% in row 7 was typed as 1250%."""
    returns = fund_returns()
    returns.iloc[7, 4] = 1250
    return as_csv(returns)


def with_quarterly_reporter(number="%.2f%%", columns=slice(None)):
    """Elm reports each quarter's return at its end."""
    returns = fund_returns()
    quarters = 100 * ((1 + returns["Elm"] / 100).rolling(3).apply(np.prod) - 1)
    returns["Elm"] = quarters.where(returns.index.month % 3 == 0)
    return as_csv(returns.loc[:, columns], number)
