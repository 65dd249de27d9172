"""Risk figures against ones worked by hand."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine import Settings, impute
from nsom_engine.cli.summary import risk_lines
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.structures import survey
from nsom_engine.reading import read
from nsom_engine.risk import risk_of
from nsom_engine.settings import Quantity
from tests.engine import sheets
from tests.engine.sheets import months, navs, returns, table, with_holes

NAN = np.nan
FIGURES = ("annual_return", "volatility", "drawdown", "autocorrelation")
HAND = [0.1, -0.1, -0.2, 0.2]


def risk(frame, percent=frozenset(), **settings):
    return risk_of(survey(Dataset.of(frame), Settings(**settings)), percent=percent)


def figures(found):
    return np.array([getattr(found, name) for name in FIGURES])


def one(values, dates=None, quantity=Quantity.RETURN, **settings):
    frame = pd.DataFrame({"A": values}, months(len(values)) if dates is None else dates)
    return figures(risk(frame, quantities={0: quantity}, **settings))[:, 0]


def test_monthly_returns():
    # Growth is 1.1 × 0.9 × 0.8 × 1.2; the squares sum to 0.1 about a mean of 0.
    expected = [0.9504**3 - 1, np.sqrt(0.1 / 3 * 12), 0.28, -0.11 / np.sqrt(0.14 * 0.26)]
    assert one(HAND) == pytest.approx(expected)


def test_navs_percents_and_newest_first_give_the_same_figures():
    assert one([100, 110, 99, 79.2, 95.04], quantity=Quantity.LEVEL) == pytest.approx(one(HAND))
    assert one([10, -10, -20, 20], percent={0}) == pytest.approx(one(HAND))
    assert one(HAND[::-1], months(4)[::-1]) == pytest.approx(one(HAND))


@pytest.mark.parametrize("absent", [False, True])
def test_a_blank_is_not_a_zero_return(absent):
    series = pd.Series([0.1, -0.1, NAN, -0.2, 0.2], months(5))
    series = series.dropna() if absent else series
    annual, volatility, drawdown, autocorrelation = one(series.to_numpy(), series.index)
    assert (annual, volatility) == pytest.approx(one(HAND)[:2])
    assert drawdown == pytest.approx(0.2)
    assert np.isnan(autocorrelation)


def test_a_first_loss_is_a_drawdown_and_steady_gains_have_none():
    assert one([-0.3, 0.1, 0.1])[2] == pytest.approx(0.3)
    assert one([0.1, 0.2, 0.1])[2] == 0


def test_a_gap_in_a_nav_is_one_return_over_several_months():
    found = one([100, 110, NAN, 88, 96.8, 116.16], quantity=Quantity.LEVEL)
    # The returns 0.1, -0.2 (two months), 0.1 and 0.2 average 0.04 a month.
    variance = (0.06**2 + 0.28**2 / 2 + 0.06**2 + 0.16**2) / 3
    assert found[:3] == pytest.approx([1.1616 ** (12 / 5) - 1, np.sqrt(12 * variance), 0.2])


@pytest.mark.parametrize(
    ("step", "per_year"), [("B", 252), ("D", 365), ("W", 52), ("QE", 4), ("YE", 1)]
)
def test_the_frequency_sets_the_year(step, per_year):
    values = np.tile([0.01, -0.01], 14)
    found = one(values, pd.date_range("2001-01-01", periods=28, freq=step))
    assert found[0] == pytest.approx(0.9999 ** (per_year / 2) - 1)
    assert found[1] == pytest.approx(0.01 * np.sqrt(28 / 27 * per_year))


def test_holidays_break_nothing_but_a_long_hole_does():
    days = pd.bdate_range("2024-01-01", periods=5)
    assert one([0.1, -0.1, NAN, -0.2, 0.2], days)[2:] == pytest.approx(one(HAND)[2:])
    assert one(HAND, days[:2].append(days[2:4] + pd.Timedelta(weeks=9)))[2] == pytest.approx(0.2)


def test_a_daily_nav_grows_by_the_calendar():
    days = pd.bdate_range("2016-01-06", "2020-01-06")
    values = np.linspace(100, 146.41, len(days))
    assert one(values, days, Quantity.LEVEL)[0] == pytest.approx(0.1)


def test_a_repeated_date_counts_once_with_its_last_value():
    dates = months(4)[[0, 1, 1, 2, 2, 3]]
    assert one([0.1, 0.5, -0.1, -0.2, NAN, 0.2], dates) == pytest.approx(one(HAND))


def test_irregular_dates_use_their_mean_step():
    dates = pd.DatetimeIndex(["2024-01-01", "2024-01-16", "2024-02-03", "2024-02-21"])
    assert one(HAND, dates)[1] == pytest.approx(np.sqrt(0.1 / 3 * 365.25 / 17))


def test_without_dates_nothing_is_annualised():
    found = one(HAND, pd.RangeIndex(4), layout="panel")
    assert np.isnan(found[:2]).all()
    assert found[2:] == pytest.approx(one(HAND)[2:])


def test_losing_everything_and_more():
    assert one([0.1, -1, 0.1])[[0, 2]] == pytest.approx([-1, 1])
    assert np.isnan(one([0.1, -52.7, 0.1])[[0, 2]]).all()


@pytest.mark.parametrize("unit", [1, 100])
def test_a_money_fund_counts_among_returns(unit):
    frame = returns()
    frame["Cash"] = 0.004 * np.exp(np.random.default_rng(0).normal(0, 0.02, 48).cumsum())
    expected = (1 + frame["Cash"]).prod() ** (1 / 4) - 1
    frame = (frame * unit).assign(Staff=np.arange(48) % 7, Name="x")
    found = risk(frame, frozenset(range(13) if unit == 100 else ()))
    assert found.columns.tolist() == list(range(13))
    assert found.annual_return[12] == pytest.approx(expected)


def test_a_table_has_no_figures():
    found = risk(table())
    assert (found.columns.size, found.correlations().shape) == (0, (0, 0))


def test_correlations_are_pairwise_and_of_returns():
    frame = with_holes(returns(30, 300), 0.4)
    frame.iloc[2:, 0] = NAN
    expected = frame.corr(min_periods=3).to_numpy()
    found = risk(frame, quantities=dict.fromkeys(range(300), Quantity.RETURN)).correlations()
    np.testing.assert_allclose(found, expected, atol=1e-7)
    levels = with_holes(navs())
    np.testing.assert_allclose(risk(levels).correlations(), (levels / levels.shift() - 1).corr())


@pytest.mark.parametrize("make", [returns, navs])
def test_after_filling_the_fills_count(make):
    frame = with_holes(make())
    frame.iloc[:8, 0] = NAN
    completion = impute(frame, "mean")
    found = risk_of(completion.survey, completion)
    kinds = dict(enumerate(completion.survey.quantities))
    np.testing.assert_allclose(figures(found), figures(risk(completion.frame, quantities=kinds)))
    np.testing.assert_allclose(
        found.share_filled, completion.filled.sum() / completion.frame.count()
    )
    assert not risk(frame).share_filled.any()


def with_quarterly_reporter():
    frame = returns(24)
    frame["Q"] = NAN
    frame.iloc[2::3, 12] = HAND * 2
    return frame


def test_a_quarterly_reporter_depends_on_what_it_covers():
    frame = with_quarterly_reporter()
    assert np.isnan(figures(risk(frame))[:, 12]).all()
    by_quarter = figures(risk(frame, covers={12: 3}))[:, 12]
    assert by_quarter[:3] == pytest.approx([-0.0496, np.sqrt(0.2 / 7 * 4), 1 - 0.9504 * 0.72])
    by_month = figures(risk(frame, covers={12: 1}))[:, 12]
    assert by_month[:3] == pytest.approx([0.9504**3 - 1, np.sqrt(0.2 / 7 * 12), 0.2])


def test_a_half_yearly_figure_counts_for_six_months():
    frame = sheets.returns(72, 5)
    frame["slow"] = np.where(np.arange(72) % 6 == 5, np.tile(np.repeat([0.1, -0.05], 6), 6), np.nan)
    annual_return = figures(risk(frame, covers={5: 6}))[0, 5]
    assert annual_return == pytest.approx(1.1 * 0.95 - 1)


def test_monthly_estimates_keep_a_quarterly_reporters_return():
    completion = impute(with_quarterly_reporter(), "mean", covers={12: 3})
    found = risk_of(completion.survey, completion)
    assert (found.annual_return[12], found.share_filled[12]) == pytest.approx((-0.0496, 1))


def test_the_printed_table(tmp_path):
    path = tmp_path / "returns.csv"
    pd.DataFrame({"A": [10, -10, NAN, -20, 20.0]}, months(5)).to_csv(path)
    sheet = read(path)
    _, titles, row = risk_lines(sheet, impute(sheet.frame, "mean"))
    assert len(titles) == len(row)
    assert " ".join(row.split()).startswith("A 20% -14.2% -> -11.5% 63.2% -> 54.8% 20.0% -> 28.0%")
