"""A member joins the blend by one class and one line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nsom_engine import Imputer, impute
from nsom_engine.explaining import explain
from nsom_engine.methods.auto import regressions
from nsom_engine.methods.auto.base import Member
from nsom_engine.methods.auto.members import MEMBERS
from nsom_engine.projects import open_project
from nsom_engine.registry import title_of
from nsom_engine.support.scaling import column_means
from tests.engine import sheets

STORED = sorted((Path(__file__).parents[1] / "files/projects/format-1").glob("*.nsom"))


class SameMonth(Member):
    def suits(self, task):
        return task.index.dates is not None

    def predict(self, task):
        def estimate(values, index, cells, context):
            means = pd.DataFrame(values).groupby(index.dates.month).transform("mean")
            return means.fillna(0).to_numpy()[cells]

        return task.cross_validated(self, estimate)


class OwnRowsOnly(Member):
    def suits(self, task):
        return True

    def predict(self, task):
        return task.cross_validated(self, lambda values, _, at, __: column_means(values)[at[1]])


@pytest.fixture
def register():
    before = MEMBERS.copy()
    yield MEMBERS.append
    MEMBERS[:] = before


def seasonal():
    random, dates = np.random.default_rng(0), pd.date_range("2000-01", periods=180, freq="MS")
    seasons = random.normal(size=(12, 4))[dates.month - 1]
    return pd.DataFrame(seasons + random.normal(0, 0.1, seasons.shape), dates)


def test_a_new_member_sees_the_dates_and_earns_its_weight_whatever_its_title(register):
    truth = seasonal()
    gappy = sheets.with_holes(truth)
    before = sheets.scaled_error(impute(gappy), truth)
    register(SameMonth("same-month", "Column mean", "This month in other years."))
    result = impute(gappy)
    heaviest = result.evidence.weights[0]
    assert heaviest.id == "same-month" and heaviest.weight > 0.7
    assert sheets.scaled_error(result, truth) < before / 5
    votes = explain(result, *np.argwhere(result.filled)[0].tolist()).votes
    assert votes[0].description == "This month in other years."
    assert len({vote.description for vote in votes}) == len(votes)


def test_a_new_regression_shares_the_fit_of_the_others(register, monkeypatch):
    fits, seen, make = [], [], regressions.PanelModel.__init__

    def counted(fit, *arguments):
        fits.append(fit)
        make(fit, *arguments)

    def refine(fit):
        seen.append(fit)
        return fit.finished(fit.model, history=False)

    monkeypatch.setattr(regressions.PanelModel, "__init__", counted)
    gappy = sheets.with_holes(seasonal())
    impute(gappy)
    usual = len(fits)
    register(regressions.Regression("plain-peers", "Plain peers", "", refine))
    assert "plain-peers" in impute(gappy).evidence.predictions.members
    assert len(fits) == 2 * usual and set(seen) == set(fits[usual:])


def test_a_member_that_cannot_fill_new_rows_is_left_out_of_an_imputer_only(register):
    table = sheets.with_holes(seasonal()).reset_index(drop=True)
    before = Imputer(effort="quick").fit_transform(table)
    register(OwnRowsOnly("own-rows", "Own rows", ""))
    assert np.array_equal(Imputer(effort="quick").fit_transform(table), before)
    assert "own-rows" in impute(table, effort="quick").evidence.predictions.members


def test_ids_are_distinct():
    assert len({member.id for member in MEMBERS}) == len(MEMBERS)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_an_old_project_gets_the_ids_that_a_run_gives_today(path):
    evidence = open_project(path).result.evidence
    assert evidence.ranking.mean.id == "mean"
    assert all(score.title == title_of(score.id) for score in evidence.ranking.scores)
    titles = {member.id: member.title for member in MEMBERS}
    assert all(member.title == titles[member.id] for member in evidence.weights)
    predicted = evidence.predictions.members if evidence.predictions else ()
    assert set(predicted) == {member.id for member in evidence.weights}
