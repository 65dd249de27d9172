"""What Nested SOM+ promises beyond the common contract."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine import impute
from nsom_engine.data.outliers import outlier_cells
from nsom_engine.examples import synthetic_returns, with_gaps
from nsom_engine.results.reconstructing import reconstruct_column
from nsom_engine.validation.masks import panel_folds, run_numbers, table_folds
from nsom_engine.validation.stacking import PredictionMatrix, StackingWeights, cross_stacked
from tests.engine import sheets


@pytest.fixture(scope="module")
def example():
    return impute(with_gaps(synthetic_returns()))


def test_beats_the_paper_on_the_example_and_reports_its_true_error(example):
    truth = synthetic_returns()
    error = sheets.scaled_error(example, truth)
    assert error < sheets.scaled_error(impute(with_gaps(truth), "nested-som"), truth)
    ranking = example.evidence.ranking
    assert ranking.scores[0] is ranking.used
    assert ranking.used.scaled_error**2 == pytest.approx(error, rel=0.2)


def test_shows_the_maps_the_rivals_and_weights_that_sum_to_one(example):
    evidence = example.evidence
    assert (evidence.l_map.side, evidence.x_map.side) == evidence.search.chosen
    assert np.isfinite(reconstruct_column(evidence, 0, len(example.frame)).nested).all()
    assert {score.title for score in evidence.ranking.scores} == {
        *("Nested SOM+", "Nested SOM", "L-SOM", "X-SOM"),
        *("Column mean", "Column median", "Interpolation", "Last value"),
    }
    weights = np.array([member.weight for member in evidence.weights])
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)


def test_says_when_a_series_is_no_better_than_its_mean():
    frame = sheets.returns(120)
    for j in range(8):
        frame[f"Noise {j}"] = np.random.default_rng(j).normal(0, 0.02, 120)
    result = impute(sheets.with_holes(frame))
    weak = frame.columns[result.evidence.ranking.no_better_than_mean]
    assert len(weak) > 0
    assert all(name.startswith("Noise") for name in weak)
    rival = result.evidence.ranking.column_rival(frame.columns.get_loc(weak[0]))
    assert any(weak[0] in note and rival.id in note for note in result.notes)


@pytest.mark.parametrize("length", [24, 120])
def test_a_twin_is_filled_from_its_twin(length):
    truth = sheets.returns(length, 6)
    truth["twin"] = 2 * truth["Fund 0"]
    gappy = truth.copy()
    gappy.iloc[[5, 11], -1] = np.nan
    assert sheets.scaled_error(impute(gappy), truth) < 0.05**2


@pytest.mark.parametrize("unit", [1, 0.002])
def test_a_nav_follows_its_peers_and_meets_its_next_value(unit):
    moves = sheets.returns(60, noise=0.003)
    moves.iloc[30:36, 0] += 0.01  # which its peers do not share
    truth = unit * 100 * (1 + moves).cumprod()
    gappy = truth.copy()
    gappy.iloc[30:35, 0] = np.nan
    implied = impute(gappy).frame.pct_change()
    assert (implied - moves).iloc[30:36, 0].abs().max() < 0.012


def test_returns_implied_by_filled_navs_are_no_worse_than_filled_returns():
    moves = sheets.returns(96, 18)
    gappy = sheets.with_holes(100 * (1 + moves).cumprod())
    unknown = gappy.pct_change().isna()
    unknown.iloc[0] = False
    implied, direct = (
        impute(gappy).frame.pct_change(),
        impute(moves.mask(unknown), edges="all").frame,
    )
    assert ((implied - moves)[unknown] ** 2).sum(axis=None) < ((direct - moves) ** 2).sum(axis=None)


def test_returns_navs_and_other_numbers_help_each_other():
    truth = sheets.returns(96, 9)
    moves = truth.iloc[:, 0].copy()
    truth["nav"], truth["rate"] = 50 * (1 + moves).cumprod(), 900 + 1000 * moves
    gappy = truth.copy()
    gappy.iloc[40:44, [0, -1]] = gappy.iloc[60:63, -2] = np.nan
    assert sheets.scaled_error(impute(gappy), truth) < 0.01


@pytest.mark.parametrize("make", [sheets.returns, sheets.navs, sheets.table])
@pytest.mark.parametrize("factor", [1000, -1000])
def test_one_mistyped_figure_leaves_the_other_fills(make, factor):
    truth = make(96)
    gappy = sheets.with_holes(truth)
    row = np.flatnonzero(gappy.iloc[:, 0].notna() & gappy.isna().any(axis=1))[5]
    mistyped = gappy.copy()
    mistyped.iloc[row, 0] *= factor
    before, after = impute(gappy), impute(mistyped)
    assert after.frame.iloc[row, 0] == mistyped.iloc[row, 0]
    moved = ((after.estimate - before.estimate) / truth.std()).to_numpy()[gappy.isna()]
    assert np.mean(moved**2) < 0.2 * sheets.scaled_error(before, truth)


def test_a_far_out_value_that_the_user_vouches_for_drives_its_row():
    truth = sheets.returns(96)
    gappy = sheets.with_holes(truth)
    row = np.flatnonzero(gappy.iloc[:, 0].notna() & gappy.isna().any(axis=1))[5]
    gappy.iloc[row, 0] = 30
    doubted, vouched = impute(gappy), impute(gappy, overruled={(0, "typo")})
    assert vouched.frame.iloc[row, 1:].sum() > doubted.frame.iloc[row, 1:].sum() + 0.01


def test_a_crash_is_not_wild_and_is_filled_near_its_full_depth():
    depths = []
    for seed in range(4):
        truth = sheets.returns(96, 18, seed)
        betas = truth.apply(truth.mean(axis=1).cov) / truth.mean(axis=1).var()
        truth.iloc[50] = -0.45 * betas
        assert not outlier_cells(truth.to_numpy(), np.zeros(18, bool)).any()
        gappy = sheets.with_holes(truth)
        gappy.iloc[50, :4] = np.nan
        depths.append(impute(gappy).frame.iloc[50, :4].sum() / truth.iloc[50, :4].sum())
    assert np.mean(depths) == pytest.approx(1, abs=0.1)


def test_a_tables_curves_are_learnt():
    truth = sheets.table(600)
    gappy = truth.copy()
    gappy.loc[::5, "curve"] = np.nan
    assert sheets.scaled_error(impute(gappy), truth) < 0.05


def test_a_long_table_is_learnt_from_a_sample_that_misses_no_sparse_column():
    truth = sheets.table(20_000)[["size", "price", "angle"]]
    gappy = truth.copy()
    gappy.loc[40:, "price"] = np.nan
    result = impute(gappy, effort="quick")
    assert sheets.scaled_error(result, truth) < 0.3
    assert len(result.evidence.x_map.samples) < len(truth)


def test_a_wide_panel_is_filled_by_groups():
    truth = sheets.returns(48, 260)
    result = impute(sheets.with_holes(truth), effort="quick")
    noise = (0.008**2 / truth.var()).mean()
    assert sheets.scaled_error(result, truth) < 1.4 * noise


def test_a_tall_panel_gets_the_table_members_and_its_own_history():
    frame = sheets.table(600).set_axis(pd.date_range("2024-01-01", periods=600, freq="h"))
    titles = {member.title for member in impute(sheets.with_holes(frame)).evidence.weights}
    assert {"Trees", "Own history"} <= titles


def test_weights_go_to_the_member_that_is_right_in_each_column():
    random = np.random.default_rng(0)
    columns, kinds = np.arange(4000) % 2, np.zeros(4000, int)
    errors = random.normal(size=(4000, 2)) * np.where(columns[:, None] == [0, 1], 0.1, 1)
    blend = StackingWeights(
        PredictionMatrix(errors, columns, kinds), np.zeros(4000), width=2, prior_weight=10
    )
    weights, sets = blend.weights(columns[:2], kinds[:2])
    assert weights[sets] == pytest.approx(np.eye(2), abs=0.05)


def test_the_blend_is_scored_on_cells_that_did_not_set_its_weights():
    random = np.random.default_rng(0)
    tested = PredictionMatrix(random.normal(size=(30, 8)), np.zeros(30, int), np.zeros(30, int))
    truth, runs = random.normal(size=30), np.arange(30) // 2
    before = cross_stacked(tested, truth, runs, 1, 10)
    truth[0] += 3
    after = cross_stacked(tested, truth, runs, 1, 10)
    assert (after[:2] == before[:2]).all()
    assert (after != before).any()


def test_hidden_cells_take_the_shapes_of_the_gaps_to_fill():
    observed = np.ones((200, 40), bool)
    observed[:80, :10] = observed[100:108, 10:30] = False
    wanted = ~observed & (np.arange(200) >= 100)[:, None]
    for cells in panel_folds(observed, wanted, 2, np.random.default_rng(0)):
        assert observed[cells].all()
        assert np.median(np.bincount(run_numbers(cells))) == 8


def test_columns_that_go_missing_together_are_hidden_together():
    observed = np.ones((300, 5), bool)
    observed[::4, 1:3] = False
    for rows, columns in table_folds(observed, ~observed, 2, np.random.default_rng(0)):
        assert set(columns) == {1, 2}
        assert set(rows[columns == 1]) == set(rows[columns == 2])


def test_a_wide_table_is_filled_by_regression_on_all_its_columns():
    truth = sheets.returns(300, 80).reset_index(drop=True)
    gappy = truth.copy()
    gappy.iloc[:, :6] = sheets.with_holes(truth.iloc[:, :6], 0.3)
    noise = (0.008**2 / truth.var()).iloc[:6].mean()
    assert sheets.scaled_error(impute(gappy, effort="quick"), truth) < 1.5 * noise


def test_a_rows_own_value_does_not_replace_a_line_that_is_clearly_nearer():
    random = np.random.default_rng(0)
    sizes = np.repeat(10 ** random.uniform(-3, 4, 80), 6)[:, None]
    sides = np.repeat(random.normal(size=(80, 2)), 6, axis=0)
    truth = pd.DataFrame(sizes * sides * random.normal(1, 0.3, (480, 2)), columns=["u", "v"])
    result = impute(sheets.with_holes(truth))
    shares = {member.title: member.weight for member in result.evidence.weights}
    assert shares["Own row"] < 0.5
