"""The cluster methods, from a frame to its fills."""

import pickle
from argparse import ArgumentParser

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

from nsom_engine import Settings, impute
from nsom_engine.cli.cluster_flags import add_cluster_flags, clusters_from
from nsom_engine.cluster_settings import ASSIGNMENTS, ClusterSettings
from nsom_engine.imputation.fitting import fit
from nsom_engine.methods.clusters import run
from nsom_engine.support.errors import SettingsError
from tests.engine import sheets

pytestmark = pytest.mark.filterwarnings("error")
WAYS = [(method, way) for method, ways in ASSIGNMENTS.items() for way in ways]


def groups(length=300, seed=0):
    """Three groups. In the last two columns, which have gaps, they are far apart."""
    random = np.random.default_rng(seed)
    labels = np.arange(length) % 3
    middles = np.array([[-8, 0, 0, 9], [0, 8, -9, 0], [8, 0, 9, -9]])
    truth = pd.DataFrame(middles[labels] + random.normal(size=(length, 4)), columns=list("abcd"))
    return truth, truth.mask((random.random(truth.shape) < 0.2) & (np.arange(4) > 1)), labels


def filled(frame, method, **choices):
    return impute(frame, method, threads=1, clusters=ClusterSettings(**choices))


@pytest.mark.parametrize("basis", ["observed", "complete-columns", "mean-filled"])
@pytest.mark.parametrize(("method", "assignment"), WAYS)
def test_every_variant_is_far_better_than_the_mean(method, assignment, basis):
    truth, gappy, _ = groups()
    result = filled(gappy, method, assignment=assignment, basis=basis, most=4)
    assert sheets.scaled_error(result, truth) < (0.4 if basis == "mean-filled" else 0.05)
    assert result.evidence.ranking.gain > 0.3


@pytest.mark.parametrize("method", ["gmm", "gmm-mml"])
def test_diagonal_mixtures(method):
    truth, gappy, _ = groups()
    assert sheets.scaled_error(filled(gappy, method, covariance="diagonal", most=6), truth) < 0.05


def test_the_articles_recipe_gives_each_row_its_clusters_mean():
    _, gappy, labels = groups()
    result = filled(gappy, "kmeans", count=3, basis="complete-columns", assignment="nearest")
    assert_allclose(
        result.estimate, gappy.fillna(gappy.groupby(labels).transform("mean")), 1e-3, 1e-3
    )


@pytest.mark.parametrize("basis", ["observed", "complete-columns"])
def test_conditional_means_follow_a_slope_within_the_clusters(basis):
    truth, gappy, labels = groups()
    truth["d"] = truth["a"] * np.where(labels == 1, -5, 1)
    gappy = truth.mask(gappy.isna() & (truth.columns == "d"))
    errors = [
        sheets.scaled_error(filled(gappy, "gmm", count=3, basis=basis, assignment=way), truth)
        for way in ("conditional", "weighted")
    ]
    assert errors[0] < errors[1] / 3


@pytest.mark.parametrize("criterion", ["validation", "aic", "bic", "icl", "nec"])
@pytest.mark.parametrize("method", ["kmeans", "gmm"])
def test_each_criterion_sees_the_three_groups(method, criterion):
    search = filled(groups()[1], method, criterion=criterion, most=6).evidence.clusters.search
    assert list(search.counts) == [1, 2, 3, 4, 5, 6]
    assert search.chosen == search.counts[np.nanargmin(search.scores)]
    assert search.scores[2] < search.scores[0]
    if method == "gmm" and criterion in (
        "bic",
        "icl",
    ):  # the groups are not round, as k-means's are
        assert search.chosen == 3


def test_a_target_chooses_the_count_and_does_not_leak_into_the_fills():
    truth, gappy, labels = groups(150)
    gappy["kind"] = np.array(["x", "y", "z"])[labels]
    result = filled(gappy, "gmm", criterion="target", target=4, most=1)
    assert result.evidence.clusters.search.measure == "Log loss of the target"
    gappy["kind"] = np.sort(gappy["kind"])
    unrelated = filled(gappy, "gmm", criterion="target", target=4, most=1)
    assert_frame_equal(result.estimate[truth.columns], unrelated.estimate[truth.columns])
    assert result.evidence.clusters.search.scores < unrelated.evidence.clusters.search.scores / 5


@pytest.mark.parametrize("method", ASSIGNMENTS)
def test_the_evidence_shows_the_groups_despite_a_mistyped_value(method):
    truth, gappy, labels = groups()
    gappy.iloc[gappy["c"].isna().argmax(), 0] = 1e6
    gappy.insert(0, "note", [f"row {n}" for n in range(len(gappy))])
    result = filled(gappy, method, **({} if method == "gmm-mml" else {"count": 3}))
    clusters = result.evidence.clusters
    assert adjusted_rand_score(labels[clusters.rows], clusters.labels) > 0.97
    assert list(clusters.columns) == [1, 2, 3, 4]
    standard = (truth - truth.mean()) / truth.std()
    assert_allclose(clusters.profiles, standard.groupby(clusters.labels).mean(), atol=0.15)
    assert clusters.points.shape == (300, 2)
    assert clusters.points[:, 0].var() > clusters.points[:, 1].var() > 0.5
    assert np.abs(result.estimate[truth.columns] - truth)[gappy.isna()].max(axis=None) < 5


def test_categories_are_filled_and_a_column_with_one_gap_is_tested():
    _, gappy, labels = groups()
    kinds = pd.Series(np.array(["x", "y", "z"])[labels])
    gappy["kind"] = kinds.mask(kinds.index % 7 == 0)
    gappy.iloc[5, 0] = np.nan
    result = filled(gappy, "gmm", count=3)
    assert result.frame["kind"].eq(kinds).all()
    assert result.evidence.ranking.categories_right[4] > 0.95
    assert (result.evidence.ranking.columns == 0).sum() >= 30


@pytest.mark.parametrize("method", ASSIGNMENTS)
def test_a_pickled_model_fills_new_rows_with_gaps_anywhere(method):
    settings = Settings(method, threads=1, clusters=ClusterSettings(most=4))
    fitted = pickle.loads(pickle.dumps(fit(groups()[1], settings)))
    truth = groups(60, seed=1)[0]
    gappy = truth.mask(np.arange(60)[:, None] % 4 == np.arange(4))
    made = fitted.fill(gappy)
    assert (made - truth).abs().max(axis=None) < 5
    assert_frame_equal(fitted.fill(gappy.iloc[7:8]), made.iloc[7:8])


def test_a_long_table_is_learnt_from_a_sample_and_filled_whole(monkeypatch):
    monkeypatch.setattr(run, "MOST_ROWS", 1000)
    truth, gappy, _ = groups(30_000)
    result = filled(gappy, "gmm", count=3)
    assert len(result.evidence.clusters.rows) < 1500
    assert sheets.scaled_error(result, truth) < 0.03


def test_more_clusters_than_the_rows_bear_are_noted():
    frame = pd.DataFrame([[1.5, 2.5], [3.5, 7.5]] * 20 + [[1.5, np.nan]])
    result = filled(frame, "kmeans", count=9)
    assert result.frame.iloc[-1, 1] == pytest.approx(2.5, abs=0.01)
    assert any("only 2 of the 9" in note for note in result.notes)


@pytest.mark.parametrize(
    ("method", "choices", "advice"),
    [
        ("kmeans", {"basis": "complete-columns"}, "mean-filled"),
        ("kmeans", {"assignment": "conditional"}, "weighted or nearest"),
        ("gmm-mml", {"count": 3}, "finds its own"),
        ("gmm-mml", {"criterion": "bic"}, "finds its own"),
        ("gmm", {"criterion": "target"}, "pick a column"),
        ("gmm", {"count": 0}, "from 1 to"),
        ("gmm", {"covariance": "tied"}, "full, diagonal"),
    ],
)
def test_a_senseless_choice_says_what_to_choose(method, choices, advice):
    with pytest.raises(SettingsError, match=advice):
        filled(sheets.with_holes(sheets.table()), method, **choices)


def test_flags():
    parser = ArgumentParser()
    add_cluster_flags(parser)

    def parsed(words):
        return clusters_from(parser.parse_args(words.split()), ["a", "b"])

    assert parsed("") == ClusterSettings()
    assert parsed("--criterion target --target b --most-clusters 9") == ClusterSettings(
        most=9, criterion="target", target=1
    )
    for words in ("--criterion target", "--compare gmm", "--compare gmm --target c", "--target a"):
        with pytest.raises(SettingsError, match="--target"):
            parsed(words)
