import numpy as np
import pandas as pd
import pytest

from nsom_engine.data.dataset import Dataset
from nsom_engine.settings import Settings
from nsom_engine.spot_check import spot_check
from nsom_engine.support.errors import SettingsError

MEAN = Settings(method="mean")


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 2)) * [1, 1000], columns=["Small", "Large"])
    frame["Kind"] = ["usual", "usual", "rare"] * 20
    frame.iloc[5, 0] = np.nan
    return frame


def test_the_estimates_know_nothing_of_the_hidden_cells(frame):
    before = frame.copy()
    check = spot_check(Dataset.of(frame), [(row, 0) for row in range(10)], MEAN)
    rest, truth = frame["Small"][10:].mean(), frame["Small"][:10].dropna()
    assert check.numbers.truth.tolist() == truth.tolist() and check.untested == 1
    assert check.numbers.estimates == pytest.approx(rest)
    error = np.sqrt(((truth - rest) ** 2).mean())
    best = min(
        np.sqrt(((truth - fill) ** 2).mean())
        for fill in (rest, frame["Small"][10:].median(), frame["Small"][10])
    )
    assert check.verdict().startswith(f"Typical error {error:.3g}, against {best:.3g}")
    pd.testing.assert_frame_equal(frame, before)


def test_columns_in_different_units_are_pooled_in_standard_deviations(frame):
    assert " SD, against" in spot_check(Dataset.of(frame), [(0, 0), (0, 1)], MEAN).verdict()


def test_categories_are_right_or_wrong(frame):
    check = spot_check(Dataset.of(frame), [(row, 2) for row in range(6)], MEAN)
    assert check.verdict().startswith("Categories right: 4 of 6, against 4")


def test_a_whole_column_cannot_be_tested(frame):
    with pytest.raises(SettingsError, match="only a part"):
        spot_check(Dataset.of(frame), [(row, 1) for row in range(60)], MEAN)
