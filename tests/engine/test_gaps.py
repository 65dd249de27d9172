import numpy as np
import pandas as pd
import pytest

from nsom_engine import Settings, impute
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.status import Status
from nsom_engine.data.structures import survey
from nsom_engine.settings import Quantity
from nsom_engine.support.errors import SettingsError
from tests.engine import sheets


@pytest.mark.parametrize(
    ("frequency", "silent", "expected"),
    [
        ("ME", 3, Status.FILLED_LATE),
        ("ME", 4, Status.BLANK_AFTER_END),
        ("QE", 1, Status.FILLED_LATE),
        ("QE", 2, Status.BLANK_AFTER_END),
        ("YE", 1, Status.BLANK_AFTER_END),
        ("B", 3, Status.FILLED_LATE),
        ("B", 4, Status.BLANK_AFTER_END),
    ],
)
def test_late_means_at_most_three_periods_and_three_months(frequency, silent, expected):
    frame = sheets.returns(20, 3).set_axis(pd.date_range("2001-01-01", periods=20, freq=frequency))
    frame.iloc[-silent:, 0] = np.nan
    assert set(survey(Dataset.of(frame), Settings()).status[-silent:, 0]) == {expected}


def test_a_day_with_nothing_reported_is_filled_only_on_request():
    frame = sheets.returns(30, 3).set_axis(pd.bdate_range("2024-12-02", periods=30))
    frame.loc["2024-12-25"] = np.nan
    assert impute(frame, "mean").frame.loc["2024-12-25"].isna().all()
    assert impute(frame, "mean", holidays=True).frame.notna().all(axis=None)


def test_a_table_has_no_edges():
    frame = sheets.returns().reset_index(drop=True)
    frame.iloc[:10, 0] = np.nan
    assert impute(frame, "mean").filled.sum(axis=None) == 10
    assert impute(frame, "mean", layout="panel").filled.sum(axis=None) == 0


def test_guesses_what_each_column_holds():
    random, frame = np.random.default_rng(0), sheets.returns(96, 4)
    prices = (1 + sheets.returns(96, 2, seed=1)).cumprod()
    frame["nav"], frame["penny"] = 100 * prices.iloc[:, 0], 0.2 * prices.iloc[:, 1]
    frame["money nav"] = 10 * np.cumprod(np.full(96, 1.003))
    frame["money"] = 0.003 + random.normal(0, 0.0003, 96)
    frame["money in percent"] = 100 * frame["money"]
    frame["smooth money"] = 0.003 + 0.001 * np.sin(np.arange(96) / 12)
    frame["trades"], frame["open"] = random.poisson(5, 96), random.integers(2, size=96)
    guessed = dict(
        zip(frame, survey(Dataset.of(sheets.with_holes(frame)), Settings()).quantities, strict=True)
    )
    assert [name for name in frame if guessed[name] == Quantity.LEVEL] == [
        "nav",
        "penny",
        "money nav",
    ]
    assert guessed["Fund 0"] == guessed["smooth money"] == Quantity.RETURN
    assert (guessed["trades"], guessed["open"]) == (Quantity.COUNT, Quantity.YES_NO)


def test_the_user_overrules_a_guess():
    surveyed = survey(Dataset.of(sheets.navs()), Settings(quantities={1: Quantity.OTHER}))
    assert surveyed.quantities[:2] == surveyed.filled_as[:2] == (Quantity.LEVEL, Quantity.OTHER)


@pytest.mark.parametrize(
    "wrong", [{"method": "magic"}, {"edges": "some"}, {"seed": -1}, {"quantities": {99: "level"}}]
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(SettingsError, match=next(iter(wrong))):
        impute(sheets.returns(), **wrong)


def test_a_distrusted_cell_with_nothing_to_estimate_it_from_stays():
    frame = sheets.returns(30, 3).set_axis(pd.bdate_range("2024-12-02", periods=30))
    frame.loc["2024-12-25"] = np.nan
    frame["day"] = frame.index.day_name()
    holiday = frame.index.get_loc("2024-12-25")
    assert impute(frame, "mean", distrusted=frozenset({(holiday, 3)})).frame.equals(frame)
