"""Totals, shares, indicators, orderings, running counts and detection limits."""

import numpy as np
import pandas as pd
import pytest

import nsom_engine
from nsom_engine import impute
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.structures import survey
from nsom_engine.settings import Assumed, Quantity, Settings

RELATION = Assumed.RELATION


def said(frame, kind=RELATION, **settings):
    found = survey(Dataset.of(frame), Settings(**settings)).assumptions
    return [each.text for each in found if each.kind == kind]


def hidden(frame, share=0.1, seed=1):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def monthly(frame):
    return frame.set_axis(pd.date_range("2001-01-31", periods=len(frame), freq="ME"))


def regions(rows=120, decimals=1, seed=0):
    random = np.random.default_rng(seed)
    parts = random.gamma(4, [20, 8, 3], (rows, 3)).round(decimals)
    frame = pd.DataFrame(parts, columns=["North", "South", "East"])
    return frame.assign(Staff=random.normal(50, 9, rows).round(1), Total=parts.sum(axis=1).round(6))


def imbalance(frame):
    return (frame.North + frame.South + frame.East - frame.Total).abs().max()


@pytest.mark.parametrize("decimals", [0, 1])
def test_a_total_solves_one_gap_and_binds_several(decimals):
    truth = regions(decimals=decimals)
    gappy = hidden(truth, 0.2)
    assert said(gappy) == ["Total is North + South + East."]
    result, gaps = impute(gappy, "mean"), gappy.drop(columns="Staff").isna()
    lone = gaps[gaps.sum(axis=1) == 1].reindex_like(gappy).eq(True).to_numpy()
    for table in result.frame, result.estimate, result.lower, result.upper, result.draw(1):
        assert np.array_equal(table.to_numpy()[lone], truth.to_numpy()[lone])
    for table in result.frame, result.draw(1), result.draw(2):
        assert imbalance(table) < 1e-6
        assert table.min(axis=None) >= 0
        assert decimals or (table.drop(columns="Staff") % 1 == 0).all(axis=None)
    assert not (result.upper.North > gappy.Total + 1e-6).any()


def test_cells_that_a_total_does_not_decide_keep_an_honest_range():
    truth = regions(400)
    gappy = hidden(truth, 0.15)
    gaps = gappy.isna().assign(Staff=False)
    several = gaps.mul(gaps.sum(axis=1) > 1, axis=0).to_numpy()
    result = impute(gappy, effort="quick")
    assert ((truth >= result.lower) & (truth <= result.upper)).to_numpy()[several].mean() > 0.78
    drawn, real = ((each - result.frame).to_numpy()[several] for each in (result.draw(1), truth))
    assert 0.6 < drawn.std() / real.std() < 1.5


def test_the_parts_of_a_large_total_get_wider_ranges():
    random = np.random.default_rng(0)
    parts = np.exp(random.normal(4, 0.7, (1500, 1)) + random.normal(0, 0.5, (1500, 3))).round(1)
    truth = pd.DataFrame(parts).assign(Total=parts.sum(axis=1).round(1))
    gaps = (gappy := hidden(truth, 0.15)).isna()
    several = gaps.mul((gaps.sum(axis=1) > 1) & (truth.Total > truth.Total.median()), axis=0)
    result = impute(gappy, effort="quick")
    inside = (truth >= result.lower) & (truth <= result.upper)
    assert inside.to_numpy()[several].mean() > 0.82


def test_the_less_certain_fill_moves_more():
    gappy = regions()
    row = gappy.North.idxmax()
    gappy.loc[row, ["North", "East"]] = np.nan
    moves = impute(gappy, "mean").frame.loc[row] - gappy.mean()
    assert moves.North > 10 * moves.East > 0


def test_a_bound_holds_against_a_total():
    gappy = hidden(regions(), 0.2)
    result = impute(gappy, "mean", bounds={0: (None, 60)})
    for table in result.frame, result.upper, result.draw(1):
        assert table.North[gappy.North.isna()].max() <= 60


def test_an_overruled_relation_is_listed_and_not_used():
    gappy, overruled = hidden(regions()), frozenset({(4, RELATION)})
    assert said(gappy, overruled=overruled) == said(gappy)
    fills = impute(gappy, "mean", overruled=overruled).frame.North[gappy.North.isna()]
    assert fills.nunique() == 1


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("column", ["South", "Total"])
def test_a_mistyped_row_does_not_hide_a_total(seed, column):
    gappy = hidden(regions(seed=seed), seed=seed)
    gappy.loc[gappy.dropna().index[3], column] *= 100
    assert said(gappy) == ["Total is North + South + East."]


@pytest.mark.parametrize("seed", range(5))
def test_relations_are_found_with_no_complete_row(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(50, 10, (150, 40)).round(1)).add_prefix("c")
    frame["c30"] = (frame.c3 - frame.c17 - frame.c9).round(1)
    frame["c22"] = (1.8 * frame.c1 + 32).round(1)
    gappy = hidden(frame, 0.2, seed)
    assert gappy.dropna().empty
    assert sorted(said(gappy)) == ["c22 is 1.8 × c1 + 32.", "c3 is c9 + c17 + c30."]


def test_rounded_shares_give_a_range_as_wide_as_their_rounding():
    truth = pd.DataFrame(100 * np.random.default_rng(0).dirichlet([3] * 4, 90), columns=[*"ABCD"])
    gappy = hidden(truth := truth.round(1))
    assert said(gappy) == ["A, B, C and D add up to 100."]
    result, lone = impute(gappy, "mean"), gappy.isna().sum(axis=1) == 1
    assert 0 < (result.upper - result.lower)[lone].max(axis=None) <= 0.41
    assert not ((truth < result.lower) | (truth > result.upper))[lone].any(axis=None)


@pytest.mark.parametrize("seed", range(20))
def test_chance_and_near_misses_give_no_relation(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([8, 15, 40, 200])
    common = random.normal(size=(rows, 1))
    parts = [
        random.integers(0, 3, (rows, 4)),
        random.random((rows, 4)) < 0.05,
        (common + 0.05 * random.normal(size=(rows, 3))).round(2),
        random.normal([10, 100, 1000], 3, (rows, 3)).round(1),
        (100 * np.exp(random.normal(0.01, 0.02, (rows, 3)).cumsum(axis=0))).round(2),
    ]
    frame = pd.DataFrame(np.hstack(parts))
    frame["Nearly"] = (frame[11] + frame[12] + random.normal(0, 0.5, rows)).round(1)
    frame["Product"] = (frame[0] > 0) * random.normal(10, 0.3, rows).round(3)
    frame[0] = (frame[0] > 0) * 1.0
    assert said(hidden(frame, seed=seed)) == []


def money_funds(seed, rows=40, width=25):
    random = np.random.default_rng(seed)
    moves = random.normal(0, 3e-4, (rows, 3)).cumsum(axis=0) @ random.dirichlet([1] * 3, width).T
    rates = random.normal(0.006, 3e-4, width) + moves + random.normal(0, 1e-4, moves.shape)
    starts = random.choice([10, 20, 1000], width) * random.uniform(1, 2, width)
    return monthly(pd.DataFrame(starts * np.exp(rates.cumsum(axis=0))).add_prefix("F").round(2))


@pytest.mark.parametrize("seed", range(4))
def test_smooth_series_give_no_equation(seed):
    assert said(hidden(money_funds(seed), 0.02)) == []


def test_a_real_equation_among_smooth_series_is_found():
    random, frame = np.random.default_rng(0), money_funds(0, 120, 4)
    frame[["A", "B"]] = (50 * np.exp(random.normal(0.01, 0.02, (120, 2)).cumsum(axis=0))).round(2)
    frame["Held"] = (0.35 * frame.A + 1.2 * frame.B).round(2)
    frame["C"] = (15 + 8 * np.sin(np.arange(120) / 8) + random.normal(0, 0.1, 120)).round(1)
    frame["F"] = (1.8 * frame.C + 32).round(1)
    assert sorted(said(hidden(frame, 0.05))) == [
        "F is 1.8 × C + 32.",
        "Held is 0.35 × A + 1.2 × B.",
    ]


def test_indicators_get_one_1_and_draws_keep_their_shares():
    random = np.random.default_rng(0)
    truth = pd.get_dummies(random.choice([*"abcd"], 600, p=[0.6, 0.2, 0.15, 0.05]), dtype=float)
    gappy = hidden(truth.assign(age=random.normal(40, 9, 600)))
    gappy.iloc[:200, :4] = np.nan
    assert said(gappy) == ["Exactly one of a, b, c and d is 1."]
    result = impute(gappy, "mean")
    for table in result.frame, result.draw(1):
        assert table.iloc[:, :4].isin([0, 1]).all(axis=None)
        assert (table.iloc[:, :4].sum(axis=1) == 1).all()
    assert np.allclose(result.estimate.iloc[:, :4].sum(axis=1), 1)
    assert result.frame.a[:200].all()
    assert np.allclose(result.draw(1).iloc[:200, :4].mean(), truth.mean(), atol=0.1)


@pytest.mark.parametrize(("total", "blanks"), [("sum", 6), ("weighted", 1), ("average", 2)])
def test_a_total_that_left_out_the_blank_does_not_pull_its_fill(total, blanks):
    random = np.random.default_rng(0)
    funds = random.normal(0.005, 0.03, (72, 1)) + random.normal(0, 0.008, (72, 6))
    funds[-blanks:] += 0.08
    truth = monthly(pd.DataFrame(funds.round(4), columns=[*"ABCDEF"]))
    gappy = truth.copy()
    gappy.iloc[-blanks:, 2] = np.nan
    weights = [0.1, 0.2, 0.3, 0.15, 0.05, 0.2] if total == "weighted" else 1
    gappy["Portfolio"] = gappy.mean(axis=1) if total == "average" else (gappy * weights).sum(axis=1)
    assert "leaves out a blank" in said(gappy, edges="all")[0]
    result = impute(gappy, edges="all", effort="quick")
    alone = impute(gappy[truth.columns], edges="all", effort="quick")
    assert np.allclose(result.frame.C, alone.frame.C)
    assert np.allclose(result.upper.C, alone.upper.C, equal_nan=True)


def test_a_grand_total_is_as_misleading_as_its_subtotal():
    gappy = regions()
    gappy.loc[:5, "South"] = np.nan
    gappy["Total"] = gappy[["North", "South", "East"]].sum(axis=1).round(1)
    gappy["Grand"] = (gappy.Total + gappy.Staff).round(1)
    seen = survey(Dataset.of(gappy), Settings()).for_learning().values
    assert len(np.unique(seen[:6, 4:], axis=0)) == 1 or np.isnan(seen[:6, 4:]).all()
    assert impute(gappy, "mean").frame.South[0] == pytest.approx(gappy.South.mean())


def test_a_total_of_many_weighted_parts_is_found_and_an_imputer_can_fill_it():
    random = np.random.default_rng(0)
    funds = pd.DataFrame(random.normal(0, 0.03, (90, 25)).round(4)).add_prefix("Fund ")
    funds.iloc[40:43, 5] = np.nan
    funds["Portfolio"] = (funds * random.uniform(0.02, 0.06, 25).round(3)).sum(axis=1).round(6)
    assert "leaves out a blank" in said(funds)[0]
    imputer = nsom_engine.Imputer("mean").fit(funds)
    assert not np.isnan(imputer.transform(funds.assign(Portfolio=np.nan))).any()


def test_a_scale_in_a_total_gets_values_that_occur():
    truth = regions()
    truth["East"] = np.random.default_rng(0).choice([0, 2.5, 5, 10], len(truth))
    truth["Total"] = (truth.North + truth.South + truth.East).round(1)
    result = impute(hidden(truth, 0.2), "mean", quantities={2: Quantity.SCALE})
    assert result.frame.East.isin(truth.East).all()
    assert result.draw(1).East.isin(truth.East).all()


def test_a_mistyped_total_solves_nothing():
    gappy = regions()
    gappy.loc[7, ["South", "Total"]] = np.nan, 100 * gappy.Total[7]
    assert said(gappy) == ["Total is North + South + East."]
    assert impute(gappy, "mean").frame.South[7] == pytest.approx(gappy.South.mean())


def test_an_honest_total_solves_a_part_as_zero():
    truth = regions()
    truth.loc[::4, "East"] = 0
    truth["Total"] = (truth.North + truth.South + truth.East).round(1)
    gappy = truth.copy()
    gappy.loc[[0, 1, 4, 6, 8], "East"] = np.nan
    assert impute(gappy, "mean").frame.equals(truth)


def test_high_and_low_bound_fills_ranges_and_draws():
    random = np.random.default_rng(0)
    paths = 100 + random.normal(0, 0.3, 200 * 12).cumsum().reshape(200, 12)
    prices = paths[:, 0], paths.max(axis=1), paths.min(axis=1), paths[:, -1]
    frame = pd.DataFrame(np.transpose(prices).round(2), columns=["Open", "High", "Low", "Close"])
    gappy = monthly(hidden(frame, 0.2))
    result = impute(gappy, "mean", edges="all")
    for table in result.frame, result.estimate, result.draw(1):
        assert table.High.equals(table.max(axis=1))
        assert table.Low.equals(table.min(axis=1))
    assert not (result.lower.High < gappy.max(axis=1)).any()
    assert not (result.upper.Low > gappy.min(axis=1)).any()


def test_a_least_and_a_most_need_not_meet():
    random = np.random.default_rng(0)
    low = random.normal(10, 8, 60).round(1)
    frame = hidden(pd.DataFrame({"Tmin": low, "Tmax": low + random.uniform(6, 12, 60)}))
    assert said(frame) == ["Tmax is at least Tmin."]
    assert said(frame.set_axis(["A", "B"], axis=1)) == []


def counts():
    random = np.random.default_rng(0)
    cases = (random.poisson(20, 90) * (random.random(90) < 0.5)).cumsum()
    nav = (100 * np.exp(random.uniform(0.001, 0.01, 90).cumsum())).round(2)
    return hidden(monthly(pd.DataFrame({"Cases": cases, "Fund": nav})), 0.3)


@pytest.mark.parametrize("step", [1, -1])
def test_a_running_count_never_falls(step):
    gappy = counts()
    assert [text.split()[0] for text in said(gappy[::step])] == ["Cases"]
    result = impute(gappy[::step], "mean", edges="all")
    for table in result.frame, result.estimate, result.draw(1):
        assert table.Cases[::step].is_monotonic_increasing
    assert (result.frame.Cases % 1 == 0).all()
    assert not (result.lower.Cases[::step] < gappy.Cases.ffill()).any()
    assert not (result.upper.Cases[::step] > gappy.Cases.bfill()).any()


@pytest.mark.parametrize("place", ["last", "first"])
def test_a_sorted_column_is_no_running_count(place):
    random = np.random.default_rng(0)
    age = random.integers(18, 80, 200)
    truth = pd.DataFrame({"Age": age, "Pay": 20 + age + random.normal(0, 2, 200)})
    gappy = truth.assign(Age=hidden(truth).Age).sort_values("Age", na_position=place)
    assert said(gappy) == []
    errors = impute(gappy, effort="quick", edges="all").frame.Age - truth.Age
    assert errors[gappy.Age.isna()].abs().mean() < 4


def test_a_dated_or_named_count_runs_on_into_its_last_blanks():
    counts = np.append(np.random.default_rng(0).poisson(5, 40).cumsum(), [np.nan] * 2)
    frame = pd.DataFrame({"Cases": counts, "Other": np.sin(np.arange(42))})
    for each in monthly(frame), frame.rename(columns={"Cases": "Cumulative"}):
        assert "never falls" in said(each, edges="all")[0]


def test_from_the_past_a_count_is_bound_by_what_came_before_alone():
    gappy = counts()
    fallen = gappy.copy()
    fallen.iloc[80:, 0] = 0
    results = [impute(each, "mean", past_only=True) for each in (gappy, fallen)]
    assert results[0].frame[:80].equals(results[1].frame[:80])
    assert results[0].frame.Cases[45:].dropna().is_monotonic_increasing
    assert said(monthly(hidden(regions())), past_only=True) == []


def assays(limit=1.0):
    random = np.random.default_rng(0)
    lead = np.exp(random.normal(-0.2, 0.8, 300)).round(2)
    frame = pd.DataFrame({"zinc": (10 * lead * np.exp(random.normal(0, 0.1, 300))).round(1)})
    frame["lead"] = pd.Series(lead, dtype=object).mask(lead < limit, f"<{limit}")
    frame.loc[::10, "lead"] = np.nan
    return frame, lead


@pytest.mark.parametrize("written", ["<1.0", "< 1,0", "≤1", "<=1"])
def test_values_below_a_limit_are_kept_and_inform_the_fills(written):
    frame, lead = assays()
    frame["lead"] = frame.lead.replace("<1.0", written)
    result = impute(frame, "mean")
    assert result.frame.lead[frame.lead.notna()].equals(frame.lead.dropna())
    assert result.frame.lead[0] == pytest.approx(lead.mean(), rel=0.08)
    overruled = frozenset({(1, Assumed.DETECTION_LIMIT)})
    assert impute(frame, "mean", overruled=overruled).frame.lead[0] > 1.6 * lead.mean()


def test_values_above_a_limit_raise_the_fills():
    frame, lead = assays(0)
    frame["lead"] = frame.lead.mask(frame.lead > 1.5, ">1.5")
    assert impute(frame, "mean").frame.lead[0] == pytest.approx(lead.mean(), rel=0.15)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_a_files_limits_reach_impute(tmp_path, separator, mark):
    frame, lead = assays()
    path = tmp_path / "assays.csv"
    path.write_text(frame.to_csv(index=False, sep=separator).replace(".", mark))
    sheet = nsom_engine.read(path)
    result = impute(sheet.frame, effort="quick", roles=sheet.roles, locked=sheet.locked)
    assert result.filled.lead.equals(frame.lead.isna())
    assert result.frame.lead[frame.lead.isna() & (lead < 0.6)].max() < 1
