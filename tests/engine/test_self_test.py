"""The self-test cannot flatter, and the default does not lose clearly to a simple fill."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine import Imputer, impute
from nsom_engine.explaining import explain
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


def mean_error(filled, truth, gappy):
    return (filled - truth).abs()[gappy.isna()].mean()


def wandering(rows=600):
    random = np.random.default_rng(0)
    return pd.DataFrame({"walk": random.normal(size=rows).cumsum(), "noise": random.random(rows)})


@pytest.mark.parametrize("rows", [600, 12_000])
def test_a_table_in_order_is_filled_as_well_as_by_a_line(rows):
    truth = wandering(rows)
    gappy = holed(truth)
    result = quick(gappy)
    line = mean_error(gappy.interpolate(limit_direction="both"), truth, gappy)
    assert mean_error(result.frame, truth, gappy)["walk"] < 1.15 * line["walk"]
    assert result.evidence.ranking.column_rival(0).id == "interpolate"


def test_shuffled_rows_and_an_imputer_use_no_neighbours():
    gappy = holed(wandering())
    scores = quick(gappy.sample(frac=1, random_state=0)).evidence.ranking.scores
    assert "interpolate" not in {score.id for score in scores}
    imputer = Imputer(effort="quick").fit(gappy)
    assert np.allclose(imputer.transform(gappy[::-1])[::-1], imputer.transform(gappy))


def test_a_value_that_holds_for_a_block_of_rows_is_taken_from_its_own_block():
    random = np.random.default_rng(0)
    truth = pd.DataFrame(random.normal(size=(100, 4)).repeat(5, axis=0))
    gappy = holed(truth, 0.05)
    line = mean_error(gappy.interpolate(limit_direction="both"), truth, gappy)
    assert mean_error(quick(gappy).frame, truth, gappy).mean() < 0.5 * line.mean()


@pytest.mark.parametrize(
    ("rows", "method"), [(3000, "auto"), (12_000, "auto"), (3000, "interpolate")]
)
def test_long_gaps_in_an_ordered_table_are_tested_as_long_gaps(rows, method):
    truth = wandering(rows)
    gappy = truth.assign(walk=truth["walk"].mask((truth.index + 100) % 230 < 30))
    result = quick(gappy, method=method)
    true = ((result.frame - truth)[gappy.isna()]["walk"] ** 2).mean() ** 0.5
    assert 0.7 < result.evidence.ranking.used.column_errors[0] / true < 1.7


def test_blanks_that_sorting_put_last_are_not_taken_for_the_smallest_values():
    gappy = holed(wandering().sample(frac=1, random_state=0), columns=["noise"])
    gappy = gappy.sort_values("noise", ascending=False, ignore_index=True)
    result = quick(gappy)
    assert result.frame["noise"][gappy["noise"].isna()].mean() == pytest.approx(0.5, abs=0.1)
    assert result.evidence.ranking.gain < 0.1


def test_a_column_of_mostly_zeros_does_not_lose_to_its_median():
    random = np.random.default_rng(0)
    claims = random.exponential(100, 2000) * (random.random(2000) < 0.15)
    truth = pd.DataFrame({"claims": claims, "age": random.normal(size=2000)})
    gappy = holed(truth)
    median = mean_error(gappy.fillna(0), truth, gappy)["claims"]
    result, alone = quick(gappy), Imputer(effort="quick").fit_transform(gappy)
    for filled in (result.frame, pd.DataFrame(alone, columns=truth.columns)):
        assert mean_error(filled, truth, gappy)["claims"] < 1.2 * median
    story = explain(result, int(gappy["claims"].isna().idxmax()), 0)
    assert story.votes[0].title == "Column median"
    assert sum(vote.weight * vote.estimate for vote in story.votes) == pytest.approx(story.value)


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_rows_of_dollars_do_not_leak_into_rows_of_percentages(is_shuffled):
    random = np.random.default_rng(0)
    sizes = np.where(np.arange(90) % 3, random.uniform(2, 80, 90), random.lognormal(24, 2, 90))
    truth = pd.DataFrame(sizes[:, None] * np.exp(random.normal(0.02, 0.03, (90, 8)).cumsum(axis=1)))
    truth = truth.sample(frac=1, random_state=0) if is_shuffled else truth
    gappy = holed(truth)
    result, gaps = quick(gappy), gappy.isna().to_numpy()
    for filled in (result.frame, Imputer(effort="quick").fit_transform(gappy)):
        assert np.abs(filled / truth - 1).to_numpy()[gaps].max() < 0.25
    for made in (result.draw(1), result.lower, result.upper):
        assert np.abs(made / truth - 1).to_numpy()[gaps].max() < 0.6
    assert ((result.lower <= truth) & (truth <= result.upper)).to_numpy()[gaps].mean() > 0.75
    assert explain(result, *np.argwhere(gaps)[0].tolist()).votes == ()


def test_the_hidden_cells_are_in_rows_like_those_with_gaps():
    random = np.random.default_rng(0)
    size = random.random(2000)
    truth = pd.DataFrame({"size": size, "cost": random.normal(size=2000) * size**3})
    gappy = truth.assign(cost=truth["cost"].mask(random.random(2000) < 0.5 * size**4))
    result = quick(gappy)
    true = ((result.frame - truth)[gappy.isna()]["cost"] ** 2).mean() ** 0.5
    assert result.evidence.ranking.used.column_errors[1] == pytest.approx(true, rel=0.25)
