from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import kurtosis

from nsom_engine import MapSettings, NsomError, impute
from nsom_engine.data.status import Status
from nsom_engine.models.correlation import twin_pairs
from nsom_engine.registry import METHODS
from nsom_engine.support.errors import SettingsError
from tests.engine import sheets


def coverage(result, truth):
    inside = (result.lower <= truth) & (truth <= result.upper)
    return inside.to_numpy()[result.filled.to_numpy()].mean()


@pytest.mark.parametrize("method", METHODS)
def test_every_fill_lies_in_its_interval_and_draws_keep_the_reported_cells(method):
    truth = sheets.returns(240, 24)
    gappy = sheets.with_holes(truth)
    result = impute(gappy, method, maps=MapSettings(largest_side=6, folds=2))
    assert_frame_equal(result.lower.notna(), result.filled)
    assert coverage(result, result.frame) == 1
    assert coverage(result, truth) == pytest.approx(0.9, abs=0.07)
    assert_frame_equal(result.draw(1).where(gappy.notna()), gappy, check_exact=True)


@pytest.mark.parametrize("make", [sheets.returns, sheets.navs])
@pytest.mark.parametrize("share", [0.5, 0.95])
def test_intervals_hold_the_share_asked_for(make, share):
    truth = make(160, 24)
    result = impute(sheets.with_holes(truth), coverage=share)
    assert coverage(result, truth) == pytest.approx(share, abs=0.07)


def test_a_sheet_too_small_to_test_still_gets_intervals():
    result = impute(pd.DataFrame({"a": [1.5, np.nan, 2.5, 4.5], "b": [2.5, 3.5, 3.0, 5.5]}))
    assert result.lower.iloc[1, 0] < result.frame.iloc[1, 0] < result.upper.iloc[1, 0]


def test_wider_for_a_volatile_series_and_a_turbulent_date():
    truth = sheets.returns(120, 24)
    truth.iloc[:, 0] *= 4
    truth.iloc[5::10] *= 3
    result = impute(sheets.with_holes(truth))
    widths = result.upper - result.lower
    assert widths.iloc[:, 0].mean() > 2.5 * widths.iloc[:, 1:].mean(axis=None)
    assert widths.iloc[5::10, 1:].mean(axis=None) > 1.5 * widths.iloc[3::10, 1:].mean(axis=None)


def test_wider_in_the_middle_of_a_long_gap_in_a_nav():
    gappy = sheets.with_holes(sheets.navs(120), 0.05)
    gappy.iloc[39:66, 0] = sheets.navs(120).iloc[39:66, 0]
    gappy.iloc[40:65, 0] = np.nan
    result = impute(gappy)
    widths = ((result.upper - result.lower) / result.frame).iloc[:, 0]
    assert widths.iloc[50:55].mean() > 1.5 * widths.iloc[[40, 64]].mean()


@pytest.fixture(scope="module")
def late_starters():
    """Six funds share noise that the others lack, and all miss their first years."""
    random, truth = np.random.default_rng(0), sheets.returns(400, 18)
    truth.iloc[:, :6] += 0.015 * (random.standard_t(4, (400, 1)) + random.standard_t(4, (400, 6)))
    gappy = truth.copy()
    gappy.iloc[:160, :6] = np.nan
    return truth, impute(gappy, edges="all")


def test_draws_restore_volatility_correlation_and_tails(late_starters):
    truth, result = late_starters
    draws = [result.draw(seed) for seed in range(6)]
    assert (result.frame.std() / truth.std()).iloc[:6].median() < 0.94
    ratios = [(draw.std() / truth.std()).iloc[:6].median() for draw in draws]
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)
    noises = [(draw - result.frame).iloc[:160, :6] for draw in draws]
    assert np.mean([noise.corr().iloc[0, 1:] for noise in noises]) > 0.2
    assert kurtosis(noises, axis=None) > 0.5


def test_a_draw_depends_on_its_seed_alone(late_starters):
    truth, result = late_starters
    again = impute(truth.mask(result.filled), edges="all", threads=1)
    assert not result.draw(7).equals(result.draw(8))
    assert_frame_equal(again.draw(8), result.drawn(8).frame, check_exact=True)


def test_a_drawn_nav_has_ordinary_returns_up_to_both_ends_of_its_gap():
    truth = sheets.navs(120)
    gappy = sheets.with_holes(truth, 0.05)
    gappy.iloc[40:80, 0] = np.nan
    result = impute(gappy)
    rests = [(result.draw(seed) / result.frame).pct_change().iloc[40:81, 0] for seed in range(8)]
    assert np.std(rests) == pytest.approx(0.009, rel=0.4)
    assert np.abs(np.array(rests)[:, [0, -1]]).max() < 0.04


@pytest.mark.parametrize("method", ["auto", "nested-som"])
def test_twins_do_not_flatter_the_error_of_gaps_that_they_share(method):
    truth = sheets.returns(120, 12, noise=0.02)
    gappy = sheets.with_holes(truth)
    truth, gappy = (pd.concat([f, f.add_suffix(" B") - 0.0002], axis=1) for f in (truth, gappy))
    result = impute(gappy, method)
    reported = result.evidence.ranking.used.scaled_error**2
    assert reported == pytest.approx(sheets.scaled_error(result, truth), rel=0.3)


def test_a_shared_crash_makes_no_twins():
    values = sheets.returns(48, 12, noise=0.004).to_numpy(copy=True)
    values[20], values[:, 5] = -0.6, values[:, 2]
    assert twin_pairs(values, np.zeros(12, bool)) == [(2, 5)]


def test_a_distrusted_cell_is_estimated_without_it():
    frame = sheets.returns()
    frame.iloc[7, 2] = 0.9
    result = impute(frame, distrusted=frozenset({(7, 2)}))
    assert result.status[7, 2] == Status.FILLED_DISTRUSTED
    assert result.filled.sum(axis=None) == 1
    assert result.frame.iloc[7, 2] == pytest.approx(sheets.returns().iloc[7, 2], abs=0.03)


@pytest.fixture
def quarterly():
    frame = sheets.returns(72, 9, noise=0.003)
    frame["Slow"] = (1 + frame.pop("Fund 0")).rolling(3).apply(np.prod).iloc[2::3] - 1
    return frame


def test_a_quarterly_reporter_stays_blank_until_the_user_says(quarterly):
    result = impute(quarterly, edges="all")
    assert not result.filled.any(axis=None)
    assert any("Slow" in note for note in result.notes)
    assert impute(quarterly, edges="all", covers={8: 1}).frame.notna().all(axis=None)


@pytest.mark.parametrize("unit", [1, 100])
def test_monthly_estimates_compound_to_each_quarter(quarterly, unit):
    quarterly.iloc[29, -1] = np.nan
    percent = frozenset({8} if unit == 100 else ())
    result = impute(unit * quarterly[::-1], covers={8: 3}, percent=percent)
    assert_frame_equal(result.frame, unit * quarterly[::-1])
    best, drawn = (made.added[8][::-1] / unit for made in (result, result.drawn(0)))
    assert not best.equals(drawn)
    for months, similarity in ((best, 0.97), (drawn, 0.9)):
        compounded = (1 + months).rolling(3).apply(np.prod).iloc[2::3] - 1
        assert compounded.to_numpy() == pytest.approx(quarterly["Slow"].iloc[2::3], nan_ok=True)
        assert months.corr(sheets.returns(72, 9, noise=0.003)["Fund 0"]) > similarity


def test_a_fund_that_changed_from_quarterly_to_monthly(quarterly):
    quarterly.iloc[36:, -1] = sheets.returns(72, 9).iloc[36:, 0]
    quarterly.iloc[50, -1] = np.nan
    assert list(np.flatnonzero(impute(quarterly).filled["Slow"])) == [50]


def test_a_quarterly_nav_and_random_gaps_are_not_ambiguous():
    navs = sheets.navs(72)
    navs["Fund 0"] = navs.iloc[::3, 0]
    assert impute(navs, "mean").survey.quarterly == ()
    assert impute(sheets.with_holes(sheets.returns(120, 100), 0.6), "mean").survey.quarterly == ()
    with pytest.raises(SettingsError, match="Fund 1 does not report on a slower rhythm"):
        impute(navs, "mean", covers={1: 3})


def test_a_navs_range_widens_faster_past_its_end_than_a_random_walk_would():
    frame = sheets.with_holes(sheets.navs(120))
    frame["Fund 0"] = sheets.navs(120).iloc[:21, 0]
    result = impute(frame, "interpolate", edges="all")
    widths = (result.upper - result.estimate).iloc[21:, 0].to_numpy()
    scales = result.fills.spread.scales[np.nonzero(frame.isna().to_numpy())[1] == 0]
    assert len(scales) == 99
    growth = widths / scales / (widths / scales)[0]
    assert growth == pytest.approx(np.sqrt((20 + np.arange(1, 100)) / 21), rel=1e-6)


def test_uncertain_fills_without_their_spread_refuse_a_new_draw():
    result = impute(sheets.with_holes(sheets.returns(60, 5)), "mean")
    own = result.draw(0)
    stripped = replace(result, fills=replace(result.fills, spread=None))
    assert stripped.draw(0).equals(own)
    with pytest.raises(NsomError, match="Fill the gaps again"):
        stripped.draw(1)
