"""The self-test cannot flatter, and the default does not lose clearly to a simple fill."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine import impute
from nsom_engine.results.summary import column_verdict, headline


def quick(frame, **settings):
    return impute(frame, effort="quick", **settings)


def holed(frame, share=0.1, columns=None):
    hidden = pd.DataFrame(np.random.default_rng(1).random(frame.shape) < share, frame.index)
    hidden.columns = frame.columns
    return frame.mask(hidden & frame.columns.isin(columns or frame.columns))


def dated(values):
    return pd.DataFrame(values, pd.date_range("1990-01", periods=len(values), freq="MS"))


def test_a_wandering_series_is_compared_with_a_line_and_not_with_its_mean():
    walks = dated(100 + np.random.default_rng(0).normal(size=(300, 2)).cumsum(axis=0))
    result = quick(holed(walks))
    ranking = result.evidence.ranking
    assert ranking.gain_on(ranking.mean) > 0.7 and ranking.gain < 0.1
    assert "filling with a straight line." in headline(result)
    assert column_verdict(result, 0, str).endswith("filling with a straight line")


def test_fills_of_noise_are_called_no_better_than_a_guess():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)))
    assert "no better than filling with each column’s me" in headline(quick(holed(noise)))


@pytest.mark.parametrize(
    ("sizes", "shifts", "is_one"),
    [
        ([0.02, 0.03, 0.01, 0.05, 0.02], 0, True),
        ([1e10, 2e10, 3e10, 1, 2], 0, False),
        ([1e10, 2e10, 3e10, 1, 2], 20, False),
        ([2, 3, 2, 4, 1], [0, 0, 0, 0, 50], False),
    ],
)
def test_errors_are_added_up_only_in_one_unit(sizes, shifts, is_one):
    frame = dated((np.random.default_rng(0).normal(size=(60, 5)) + shifts) * sizes)
    result = impute(holed(frame), "interpolate")
    assert result.evidence.ranking.one_unit == is_one
    assert (" SD" in headline(result)) != is_one


def test_a_few_huge_cells_do_not_carry_the_gain():
    random = np.random.default_rng(0)
    shared = 12 * (random.random((1500, 1)) < 0.04)
    ranking = quick(holed(pd.DataFrame(shared + random.normal(size=(1500, 4))))).evidence.ranking
    assert 1 - ranking.used.scaled_error / ranking.rival.scaled_error > 0.45
    assert 0.1 < ranking.gain < 0.4


@pytest.mark.parametrize("method", ["auto", "kmeans"])
def test_the_share_of_categories_right_counts_rare_ones(method):
    random = np.random.default_rng(0)
    rare = [f"rare {n}" for n in random.integers(150, size=900)]
    kinds = np.where(random.random(900) < 0.5, "usual", rare)
    kinds[:60] = "second"
    truth = pd.DataFrame({"kind": kinds, "x": random.normal(size=900)}).sample(
        frac=1, random_state=0
    )
    gappy = holed(truth, 0.2, ["kind"])
    result = quick(gappy, method=method, roles={0: "category"})
    right = (result.frame["kind"] == truth["kind"])[gappy["kind"].isna()].mean()
    assert result.category_shares[0][0] == pytest.approx(right, abs=0.15)
    assert "Categories were right" in headline(result) and "Typical" not in headline(result)


def test_the_headline_sets_categories_beside_the_commonest():
    x = np.random.default_rng(0).normal(size=300)
    table = holed(pd.DataFrame({"x": x, "side": np.where(x > 0, "up", "down")}))
    assert "% for the commonest." in headline(quick(table))
