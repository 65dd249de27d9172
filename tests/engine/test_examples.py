from importlib.resources import files

import numpy as np
import pytest

from nsom_engine.data.status import Status
from nsom_engine.data.structures import survey
from nsom_engine.examples import example_files, synthetic_returns
from nsom_engine.reading import read
from nsom_engine.settings import Quantity, Role, Settings

SHIPPED = files("nsom_resources") / "examples"


def surveyed(name):
    sheet = read(SHIPPED / name)
    return survey(sheet.dataset, Settings(roles=sheet.roles))


def test_the_shipped_examples_are_the_generators():
    shipped = {each.name: each.read_text(encoding="utf-8") for each in SHIPPED.iterdir()}
    assert shipped == example_files()


def test_the_navs_are_taken_for_navs_and_have_every_kind_of_gap():
    navs = surveyed("synthetic_fund_navs.csv")
    assert set(navs.quantities) == {Quantity.LEVEL}
    kinds = {Status.FILLED, Status.FILLED_LATE, Status.BLANK_BEFORE_START, Status.BLANK_AFTER_END}
    assert set(navs.counts) == {Status.OBSERVED, *kinds}


def test_the_customers_are_a_table_with_gaps_in_its_categories():
    customers = surveyed("synthetic_customers.csv")
    assert not customers.index.has_time and customers.roles[0] == Role.LABEL
    assert len(customers.categories) == 3
    assert (customers.status[:, list(customers.categories)] == Status.FILLED).any(axis=0).all()


def test_the_example_is_like_the_papers_funds():
    returns = synthetic_returns()
    correlations = returns.corr().to_numpy()[np.triu_indices(120, 1)]
    assert returns.shape == (120, 120)
    assert correlations.mean() == pytest.approx(0.1, abs=0.03)
    assert (correlations.min(), correlations.max()) == pytest.approx((-0.6, 0.8), abs=0.1)
    assert returns.kurt().median() > 0.5
