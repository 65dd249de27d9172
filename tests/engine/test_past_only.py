import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nsom_engine import impute
from nsom_engine.data.status import Status
from nsom_engine.registry import METHODS
from nsom_engine.support.errors import SettingsError
from tests.engine import sheets

ABLE = [name for name, method in METHODS.items() if method.past_home]


def past(frame, method="auto", **settings):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return impute(frame, method, past_only=True, **settings)


def mixed():
    """Its later rows overturn every guess that the earlier ones suggest."""
    random, frame = np.random.default_rng(0), sheets.returns(70, 6)
    frame["nav"], frame["count"] = sheets.navs(70).iloc[:, 0], random.poisson(9, 70) * 1.0
    frame["flat"], frame["late"] = 2.5, frame["Fund 1"].iloc[33:] * 2
    frame["mood"] = random.choice(["up", "down"], 70)
    changed = frame.copy()
    changed.iloc[45:, :-1] = random.normal(0, 50, (25, 10))
    changed.iloc[45:, -1] = "flat"
    return sheets.with_holes(frame, 0.2), sheets.with_holes(changed, 0.2)


@pytest.mark.parametrize("method", ABLE)
@pytest.mark.parametrize("edges", ["late", "all"])
def test_changing_or_appending_later_rows_leaves_earlier_fills_identical(method, edges):
    frame, changed = mixed()
    results = [past(f, method, edges=edges) for f in (frame.iloc[:45], frame, changed)]
    assert results[0].filled.sum(axis=None) > 50
    for part in ("frame", "estimate", "lower", "upper", "filled"):
        for result in results[1:]:
            assert_frame_equal(
                getattr(result, part)[:45], getattr(results[0], part), check_exact=True
            )
    assert_frame_equal(results[2].draw(3)[:45], results[0].draw(3), check_exact=True)


def test_each_fill_is_what_a_run_on_that_date_gave():
    frame = sheets.with_holes(sheets.navs(20, 5), 0.2)
    whole = past(frame).frame
    for length in range(1, 20):
        assert_frame_equal(past(frame[:length]).frame, whole[:length], check_exact=True)


@pytest.mark.parametrize("method", ABLE)
def test_keeps_the_common_contract(method):
    gappy = sheets.with_holes(sheets.navs()).join(sheets.returns(width=3).add_suffix(" return"))
    result = past(gappy, method, threads=1)
    assert_frame_equal(result.frame.where(gappy.notna()), gappy, check_exact=True)
    assert_frame_equal(result.frame.notna(), gappy.notna() | result.filled)
    assert_frame_equal(
        past(gappy[::-1], method, threads=3).frame[::-1], result.frame, check_exact=True
    )
    factors = np.where(np.arange(15) == 2, 1e4, 1)
    assert_frame_equal(past(gappy * factors, method).frame / factors, result.frame, rtol=1e-5)


def test_a_blank_is_eligible_by_the_time_since_the_last_report():
    frame = sheets.returns()
    frame.iloc[2, 0] = frame.iloc[20:26, 1] = np.nan
    status = past(frame).status
    assert status[2, 0] == Status.BLANK_SHORT_HISTORY
    assert list(status[20:26, 1]) == [Status.FILLED_LATE] * 3 + [Status.BLANK_SILENT] * 3
    assert past(frame, edges="all").filled.iloc[20:26, 1].all()


def test_a_nav_follows_its_peers_and_is_not_steered_to_its_next_value():
    truth = sheets.navs(96)
    gappy = truth.copy()
    gappy.iloc[80:83, 0] = np.nan
    gappy.iloc[83:, 0] *= 1.5
    assert (past(gappy).frame / truth).iloc[80:83, 0].to_numpy() == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("make", [sheets.returns, sheets.navs])
def test_beats_the_simple_fills_with_honest_intervals(make):
    truth = make(150, 15)
    gappy = sheets.with_holes(truth)
    result = past(gappy)
    simple = min(sheets.scaled_error(past(gappy, m), truth) for m in ("mean", "interpolate"))
    assert sheets.scaled_error(result, truth) < 0.4 * simple
    assert result.evidence.ranking.scores[0] is result.evidence.ranking.used
    inside = ((result.lower <= truth) & (truth <= result.upper)).sum(axis=None)
    assert inside / result.filled.sum(axis=None) == pytest.approx(0.9, abs=0.06)


def test_one_mistyped_figure_does_not_spread():
    truth = sheets.returns(96)
    gappy = sheets.with_holes(truth)
    gappy.iloc[50, 0], gappy.iloc[50:52, 3] = 52.7, np.nan
    assert sheets.scaled_error(past(gappy), truth) < 0.3


def test_a_quarterly_reporter_stays_blank():
    frame = sheets.returns()
    frame["Fund 0"] = frame.iloc[::3, 0]
    assert not past(frame, edges="all").filled.any(axis=None)


@pytest.mark.parametrize(
    ("frame", "method", "cause"),
    [(sheets.table(), "auto", "needs a panel"), (sheets.returns(), "l-som", "not l-som")],
)
def test_says_why_it_cannot(frame, method, cause):
    with pytest.raises(SettingsError, match=cause):
        past(frame, method)


def test_an_empty_panel():
    assert past(pd.DataFrame({"a": []}), layout="panel").frame.empty


def test_the_ranking_calls_the_last_value_by_its_name():
    result = impute(sheets.with_holes(sheets.returns()), past_only=True)
    titles = {score.title for score in result.evidence.ranking.scores}
    assert titles == {"Nested SOM+", "Column mean", "Last value"}
