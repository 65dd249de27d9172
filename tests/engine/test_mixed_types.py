import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from nsom_engine import Imputer, MapSettings, impute
from nsom_engine.registry import METHODS
from nsom_engine.support.errors import SettingsError
from tests.engine import sheets

SMALL_MAPS = MapSettings(largest_side=5, folds=2, resamples=3, candidates=2)
WITH_MODELS = [name for name, method in METHODS.items() if method.fills_new_rows]


def firms(length=240, seed=0):
    random = np.random.default_rng(seed)
    kind = random.choice(3, length, p=[0.5, 0.3, 0.2])
    return pd.DataFrame(
        {
            "id": [f"{row:05}" for row in range(length)],
            "strategy": np.array(["Equity", "Macro", "=Credit"])[kind],
            "beta": np.array([1, 0.1, -0.6])[kind] + random.normal(0, 0.05, length),
            "fee": np.array([1.0, 2, 0.5])[kind] + random.normal(0, 0.05, length),
            "debt": (random.normal(0.2, 1, length) + kind).clip(0),
            "note": [f"note {row}" for row in range(length)],
        }
    )


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_each_kind_of_column_to_its_own_values(method):
    truth = firms()
    gappy = sheets.with_holes(truth)
    result = impute(gappy, method, maps=SMALL_MAPS, bounds={3: (0.8, 1.5)})
    assert list(result.filled.any()) == [False, True, True, True, True, False]
    for frame in (result.frame, result.draw(0)):
        assert set(frame["strategy"]) == set(truth["strategy"])
        assert frame["debt"].min() == 0
        assert frame["fee"][result.filled["fee"]].between(0.8, 1.5).all()
    assert result.lower["strategy"].isna().all()


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_categories_and_numbers_fill_each_other(dtype):
    truth = firms().astype({"strategy": dtype})[["strategy", "beta"]]
    gappy = truth.copy()
    gappy.loc[0::6, "strategy"] = gappy.loc[3::6, "beta"] = np.nan
    result = impute(gappy)
    assert result.frame["strategy"].equals(truth["strategy"])
    assert (result.frame["beta"] - truth["beta"]).abs().max() < 0.25
    assert result.evidence.ranking.categories_right[0] > 0.9


def test_a_category_in_a_panel_is_filled_and_a_lone_mark_is_not():
    frame = sheets.with_holes(sheets.returns())
    frame["mood"] = np.where(sheets.returns().mean(axis=1) > 0, "up", "down")
    frame["checked"] = ["yes", None, "yes"] * 16
    frame.iloc[[10, 20], -2] = None
    result = impute(frame)
    assert result.frame["mood"].isin(["up", "down"]).all()
    assert not result.filled["checked"].any()


def test_a_fund_that_has_shown_no_loss_can_have_one():
    frame = sheets.returns(60)
    frame.iloc[:, 0] = frame.iloc[:, 0].where(frame.iloc[:, 0] > 0)
    assert impute(frame, edges="all").frame.iloc[:, 0].min() < 0


def test_a_nearly_empty_column_is_filled_with_a_caution():
    gappy = sheets.table()
    gappy.loc[15:, "price"] = np.nan
    result = impute(gappy, "mean")
    assert result.frame["price"].notna().all()
    assert any("Caution" in note and "price" in note for note in result.notes)


@pytest.mark.parametrize("method", ["auto", "mean"])
def test_the_imputer_passes_scikit_learns_checks(method):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(Imputer(method, effort="quick"), on_fail=None)
    assert len(results) > 30
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("method", WITH_MODELS)
def test_the_imputer_learns_from_complete_rows_and_fills_new_ones(method):
    imputer = pickle.loads(pickle.dumps(Imputer(method).fit(firms())))
    truth = firms(60, seed=1)
    gappy = sheets.with_holes(truth)
    completed = imputer.transform(gappy)
    assert completed.iloc[:, 1:5].notna().all(axis=None)
    assert completed.where(gappy.notna()).equals(gappy)
    errors = (completed["beta"] - truth["beta"])[gappy["beta"].isna()]
    assert method == "mean" or errors.abs().mean() < 0.25


def test_the_imputer_works_in_a_pipeline_and_is_not_misled_by_a_wild_value():
    table = sheets.table()
    gappy = sheets.with_holes(table).drop(columns="size")
    pipeline = make_pipeline(Imputer(effort="quick"), Ridge()).fit(gappy, table["size"])
    assert pipeline.score(gappy, table["size"]) > 0.8
    row = gappy.dropna().iloc[[0]].assign(curve=np.nan)
    outliers = pipeline[0].transform(row.assign(price=1e9))
    assert outliers[0, 1] == pipeline[0].transform(row.assign(price=np.nan))[0, 1]
    assert outliers[0, 2] == 1e9


def test_a_method_that_cannot_fill_new_rows_says_so():
    with pytest.raises(SettingsError, match="interpolate cannot fill rows"):
        Imputer("interpolate").fit(sheets.table())
