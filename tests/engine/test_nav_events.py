"""Splits, distributions and mistyped values are named, and kept out of fills and risk figures."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine import impute
from nsom_engine.checks import Kind, things_to_check
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.structures import survey
from nsom_engine.risk import risk_of
from nsom_engine.settings import Assumed, Quantity, Settings


def navs(seed=0, rows=120, columns=5, noise=0.004, freq="B"):
    random = np.random.default_rng(seed)
    steps = random.normal(0, 2 * noise, (rows, 1)) + random.normal(0, noise, (rows, columns))
    dates = pd.date_range("2015-01-01", periods=rows, freq=freq)
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), dates, list("ABCDEFGH")[:columns])


def surveyed(frame, **settings):
    return survey(Dataset.of(frame), Settings(**settings))


def said(frame, kind=Assumed.SPLIT, **settings):
    return [a.text for a in surveyed(frame, **settings).assumptions if a.kind == kind]


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize(
    ("ratio", "name"), [(2, "2:1 split"), (1.5, "3:2 split"), (10, "10:1"), (0.2, "1:5 reverse")]
)
def test_a_split_in_a_gap_is_named_and_is_no_return(ratio, name, newest_first):
    whole = navs(noise=0.002)
    whole.iloc[58:63, 0] = np.nan
    split = whole.copy()
    split.iloc[60:, 0] /= ratio
    if newest_first:
        whole, split = whole[::-1], split[::-1]
    [text] = said(split)
    assert name in text and text.startswith("A ")
    assert risk_of(surveyed(split)).drawdown == pytest.approx(risk_of(surveyed(whole)).drawdown)


def test_fills_ranges_and_draws_are_on_one_scale_or_the_other():
    truth = navs()
    truth.iloc[63:, 0] /= 4
    frame, gaps = truth.copy(), [20, 60, 61, 62, 64, 100]
    frame.iloc[gaps, 0] = np.nan
    result = impute(frame, effort="quick")
    for made in (result.estimate, result.lower, result.upper, result.draw(1)):
        assert made.iloc[gaps, 0].to_numpy() == pytest.approx(truth.iloc[gaps, 0], rel=0.05)
    assert risk_of(result.survey, result).drawdown[0] < 0.3


def test_an_overruled_split_is_listed_and_is_a_loss():
    frame = navs()
    frame.iloc[60:, 0] /= 4
    overruled = frozenset({(0, Assumed.SPLIT)})
    assert said(frame, overruled=overruled)
    assert risk_of(surveyed(frame, overruled=overruled)).drawdown[0] > 0.7


@pytest.mark.parametrize("seed", range(5))
def test_a_crash_is_no_split(seed):
    shared, odd, wild = navs(seed), navs(seed), navs(seed, noise=0.06)
    shared.iloc[60:] *= [0.5, 0.55, 0.5, 0.6, 0.48]
    odd.iloc[60:, 0] *= 0.42
    wild.iloc[60:, 0] *= 0.5
    levels = dict.fromkeys(range(5), Quantity.LEVEL)
    assert not said(shared) + said(odd) + said(wild, quantities=levels)


def test_a_counter_that_starts_again_is_no_split():
    frame = navs(freq="D")
    assert not said(frame.assign(A=frame.index.day), quantities={0: Quantity.LEVEL})


@pytest.mark.parametrize("dip", [[1 / 2], [1 / 2, 1 / 2], [1 / 4, 1 / 4, 1 / 4, 1 / 4, 0.8]])
def test_a_dip_that_soon_ends_is_no_split(dip):
    frame = navs()
    frame.iloc[50 : 50 + len(dip), 0] *= dip
    assert said(frame) == []


def test_a_first_value_long_before_the_next_is_not_mistyped():
    frame = navs()
    frame.iloc[0, 0] /= 7
    assert said(frame, Assumed.TYPO)
    frame.iloc[1:12, 0] = np.nan
    assert not said(frame, Assumed.TYPO)


def test_a_total_loss_is_mistyped_only_if_the_series_goes_on():
    returns = navs().pct_change()[1:]
    returns.iloc[80, 0] = -1
    assert said(returns, Assumed.TYPO)
    returns.iloc[81:, 0] = np.nan
    kinds = [found.kind for found in things_to_check(returns, surveyed(returns))]
    assert not said(returns, Assumed.TYPO) and Kind.TYPING_ERROR not in kinds


def test_a_tall_sheet_s_mistyped_values_are_found_in_full_and_sparse_columns():
    values = np.random.default_rng(0).normal(size=(20_000, 3))
    values[::5, 1] = values[100:, 1] = np.nan
    values[12_346, 0] = values[51, 1] = 80
    found = [text.split(":")[0] for text in said(pd.DataFrame(values), Assumed.TYPO)]
    assert found == ["0 looks mistyped in row 12347", "1 looks mistyped in row 52"]


def test_the_prices_of_one_share_split_together():
    close = navs()["A"]
    reach = np.random.default_rng(1).uniform(1, 1.01, (2, len(close)))
    frame = pd.DataFrame({"High": close * reach[0], "Low": close / reach[1], "Close": close})
    frame.iloc[60:] /= 2
    assert len(said(frame)) == 3


@pytest.mark.parametrize(("freq", "rows", "every"), [("ME", 96, 12), ("ME", 60, 3), ("B", 600, 65)])
def test_distributions_are_regular_drops_of_one_series(freq, rows, every):
    total = navs(rows=rows, freq=freq, noise=0.003)
    kept = 0.96 ** (np.arange(rows) // every)
    paying = total.assign(A=total["A"] * kept)
    [text] = said(paying)
    assert f"{(rows - 1) // every} {'yearly' if every == 12 else 'quarterly'} distributions" in text
    annual = risk_of(surveyed(paying)).annual_return[0]
    assert annual == pytest.approx(risk_of(surveyed(total)).annual_return[0], abs=0.01)

    at_random = np.random.default_rng(0).permutation(np.arange(rows) % every == 0).cumsum()
    assert not said(total.mul(kept, axis=0)) + said(total.assign(A=total["A"] * 0.96**at_random))


@pytest.mark.parametrize("factor", [10, 0.1, 2, -1])
def test_a_flagged_value_is_kept_and_drives_no_fill(factor):
    truth = navs()
    frame = truth.copy()
    frame.iloc[50, 1] *= factor
    frame.iloc[51, 1] = np.nan
    result = impute(frame, method="interpolate")
    findings = things_to_check(frame, result.survey)
    assert [f.cells for f in findings if f.kind == Kind.TYPING_ERROR] == [{(50, 1)}]
    assert said(frame, Assumed.TYPO) and not said(frame)
    assert result.estimate.iloc[50, 1] == frame.iloc[50, 1]
    assert result.estimate.iloc[51, 1] == pytest.approx(truth.iloc[51, 1], rel=0.03)
    trusting = impute(frame, method="interpolate", overruled=frozenset({(1, Assumed.TYPO)}))
    assert abs(trusting.estimate.iloc[51, 1] / truth.iloc[51, 1] - 1) > 0.3


def test_from_the_past_no_later_row_changes_a_fill():
    truth = navs(rows=90)
    truth.iloc[40:, 0] /= 4
    truth.iloc[60:, 2] /= 10
    frame, gaps = truth.copy(), [30, 41, 51, 63, 80]
    frame.iloc[50, 1] *= 10
    frame.iloc[gaps, :3] = np.nan
    whole = impute(frame, past_only=True).estimate
    assert whole.iloc[gaps].to_numpy() == pytest.approx(truth.iloc[gaps].to_numpy(), rel=0.04)
    for stop in (35, 42, 52, 61):
        assert impute(frame[:stop], past_only=True).estimate.equals(whole[:stop])


@pytest.mark.parametrize("quantity", [Quantity.RATE, Quantity.CODE, Quantity.SCALE])
def test_only_returns_and_navs_have_risk_figures(quantity):
    assert risk_of(surveyed(navs(), quantities={0: quantity})).columns.tolist() == [1, 2, 3, 4]
