import pickle

import numpy as np
import pandas as pd
import pytest

from nsom_engine import Imputer, MapSettings, impute, read
from nsom_engine.data.columns import guess_role
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.structures import survey
from nsom_engine.explaining import explain
from nsom_engine.reading import ReadOptions
from nsom_engine.reading.numbers import are_in_percent
from nsom_engine.registry import METHODS
from nsom_engine.settings import Quantity, Role, Settings
from nsom_engine.streaming import LongFile, stream
from nsom_engine.support.progress import Progress

SMALL_MAPS = MapSettings(largest_side=4, folds=2, resamples=2, candidates=2)
QUICK = {"effort": "quick", "maps": SMALL_MAPS}
POINTS = {
    "halves": [1, 1.5, 2, 2.5, 3],
    "sex": [1, 2],
    "cylinders": [3, 4, 6, 8, 12],
    "dose": [0, 3.16, 12.67, 50.68],
    "rock": [70, 10, 30, 20],
}


def holed(frame, share=0.1, seed=0):
    return frame.mask(np.random.default_rng([seed, 9]).random(frame.shape) < share)


def dated(frame):
    return frame.set_axis(pd.date_range("2010-01-31", periods=len(frame), freq="ME"))


def quantities(frame):
    return dict(zip(frame, survey(Dataset.of(frame), Settings()).quantities, strict=True))


def graded(length=200, seed=0):
    random = np.random.default_rng(seed)
    size = random.random(length)
    frame = pd.DataFrame({k: np.take(v, (size * len(v)).astype(int)) for k, v in POINTS.items()})
    return frame.assign(size=size + random.normal(0, 0.03, length))


def places(length=1500, seed=0):
    random = np.random.default_rng(seed)
    town = random.integers(300, size=length)
    county = town // 2
    return pd.DataFrame(
        {
            "county": [f"County {each}" for each in county],
            "town": [f"Town {each}" for each in town],
            "east": county % 15 + random.normal(0, 0.1, length),
            "north": county // 15 + random.normal(0, 0.1, length),
        }
    )


def yields(length=96, seed=0):
    random = np.random.default_rng(seed)
    path = np.linspace(1.5, -0.8, length) + random.normal(0, 0.04, length).cumsum()
    noise = random.normal(0, 0.005, (length, 3))
    return dated(pd.DataFrame(path[:, None] + [0, 0.1, 0.2] + noise, columns=list("abc")))


def assert_only_points(result, rows=slice(None)):
    for frame in (result.frame, result.draw(1), result.lower, result.upper):
        for name, points in POINTS.items():
            assert set(frame[name].iloc[rows].dropna()) <= set(points), name


def test_codes_and_scales_are_told_from_each_other_and_from_counts():
    random = np.random.default_rng(0)
    frame = graded(400).assign(visits=random.geometric(0.25, 400))
    frame["rain"] = np.where(random.random(400) < 0.96, 0, random.random(400))
    assert quantities(holed(frame)) == dict.fromkeys(POINTS, Quantity.SCALE) | {
        "rock": Quantity.CODE,
        "size": Quantity.OTHER,
        "visits": Quantity.COUNT,
        "rain": Quantity.OTHER,
    }


def in_spells(values):
    """Beside a series that differs from value to value, in no order."""
    random = np.random.default_rng(0)
    points, ranks = np.unique(held := np.repeat(values, 12), return_inverse=True)
    other = np.resize([3, -2, 1, -3, 2], len(points))[ranks] + random.normal(0, 0.3, len(held))
    return holed(pd.DataFrame({"held": held, "other": other}))


def test_a_price_that_moves_in_steps_is_no_code():
    price = 75 + 5 * np.r_[0:10, 8:2:-1, 4:9, 7:-1:-1]
    yearly = [12865, 53636, 47563, 84183, 57746]
    for frame in dated(in_spells(price)), in_spells(price), dated(in_spells(yearly)):
        assert quantities(frame)["held"] == Quantity.SCALE


def test_a_code_that_lasts_or_is_sorted_is_still_a_code():
    shifts = np.random.default_rng(0).integers(1, 9, 40)
    for frame in dated(in_spells(shifts)), in_spells(np.sort(shifts)):
        assert quantities(frame)["held"] == Quantity.CODE


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_to_the_values_that_occur(method):
    result = impute(holed(graded()), method, **QUICK)
    assert result.frame.notna().all(axis=None)
    assert_only_points(result)
    assert method == "interpolate" or not set(result.estimate["halves"]) <= set(POINTS["halves"])


def test_the_past_only_keeps_to_the_values_that_have_occurred():
    gappy = dated(holed(graded(150)))
    result = impute(gappy, "mean", past_only=True)
    assert_only_points(result, slice(70, None))
    shorter = impute(gappy[:100], "mean", past_only=True)
    assert shorter.frame[:90].equals(result.frame[:90])


def test_a_code_is_the_likeliest_and_not_the_nearest_to_the_mean():
    frame = pd.DataFrame({"code": [10] * 50 + [40] * 10 + [70] * 40 + [None], "x": 1.0})
    as_code, as_scale = (impute(frame, "mean", quantities={0: q}) for q in ("code", "scale"))
    assert (as_code.frame.iat[-1, 0], as_scale.frame.iat[-1, 0]) == (10, 40)
    assert as_code.estimate.iat[-1, 0] == as_scale.estimate.iat[-1, 0] == pytest.approx(37)
    assert (as_code.lower.iat[-1, 0], as_code.upper.iat[-1, 0]) == (10, 70)
    assert impute(frame, "mean", quantities={0: "other"}).frame.iat[-1, 0] == pytest.approx(37)
    assert impute(frame, "mean", bounds={0: (45, None)}).frame.iat[-1, 0] == 70


def test_the_imputer_keeps_to_codes_and_makes_up_no_id():
    truth = graded(seed=1).assign(zip=np.tile([10001, 60601, 94105, 73301], 50))
    imputer = Imputer(effort="quick").fit(graded().assign(zip=truth["zip"]))
    gappy = holed(truth)
    completed = pd.DataFrame(imputer.transform(gappy), columns=truth.columns)
    assert all(set(completed[name]) == set(truth[name]) for name in (*POINTS, "zip"))
    assert (completed["rock"] == truth["rock"])[gappy["rock"].isna()].mean() > 0.8


@pytest.mark.parametrize("clues", [["town"], ["east", "north"]])
def test_any_of_many_values_can_be_filled(clues):
    truth = places()[["county", *clues]].assign(x=np.random.default_rng(1).normal(size=1500))
    gappy = truth.copy()
    gappy.loc[::10, "county"] = gappy.loc[5::10, "x"] = np.nan
    result = impute(gappy, **QUICK)
    right = (result.frame["county"] == truth["county"])[::10].mean()
    assert right > 0.95
    assert result.evidence.ranking.categories_right[0] == pytest.approx(right, abs=0.06)
    assert explain(result, 10, 0).chances[0][0] == result.frame.iat[10, 0]
    assert (result.draw(0)["county"] == truth["county"])[::10].mean() > 0.8
    imputer = pickle.loads(pickle.dumps(Imputer(effort="quick").fit(gappy)))
    assert (imputer.transform(gappy[::10])["county"] == truth["county"][::10]).mean() > 0.95


def test_a_category_of_only_rare_values_is_filled_and_tested_alone():
    town = np.random.default_rng(0).permutation(2400) % 300
    truth = pd.DataFrame({"county": [f"C{n}" for n in town], "zip": 10_000 + 7 * town})
    gappy = truth.assign(county=truth["county"].mask(np.arange(2400) % 10 == 0))
    result = impute(gappy, **QUICK)
    assert result.frame.equals(truth)
    assert result.category_shares[0][0] > 0.95


def test_a_file_that_is_filled_in_pieces_keeps_to_the_same_values(tmp_path):
    truth = places().join(graded(1500)).assign(phone=2_125_550_000 + np.arange(1500))
    gappy = holed(truth, 0.05).assign(town=truth["town"])
    gappy.to_csv(tmp_path / "long.csv", index=False)
    file = LongFile(tmp_path / "long.csv", ReadOptions(), 0, Progress())
    stream(
        file, Settings(roles=file.sample.roles, **QUICK), tmp_path / "out.csv", False, Progress()
    )
    completed = pd.read_csv(tmp_path / "out.csv")
    assert all(set(completed[name]) == set(points) for name, points in POINTS.items())
    assert (completed["county"] == truth["county"])[gappy["county"].isna()].mean() > 0.9
    assert completed["phone"].isna().equals(gappy["phone"].isna())


def test_a_category_is_tested_without_the_key_that_its_gaps_lack():
    gappy = places()[["county", "town"]].assign(x=np.random.default_rng(1).normal(size=1500))
    gappy.loc[::10, ["county", "town"]] = np.nan
    gappy.loc[5::10, "x"] = np.nan
    assert impute(gappy, **QUICK).evidence.ranking.categories_right[0] < 0.1


def columns_by_name():
    random = np.random.default_rng(0)

    def whole(low, high):
        return random.integers(low, high, 200)

    identifiers = {
        "CustomerID": whole(10000, 10060),
        "patient_id": whole(1, 9),
        "reply_to_user_id_str": whole(1000, 90000),
        "childid": whole(1, 90),
        "Zip": random.choice([10001, 60601, 94105], 200),
        "Postal code": random.choice(["SW1A 1AA", "M1 1AE", "B33 8TH"], 200),
        "Tel.": whole(2_000_000, 9_999_999),
        "Account No": whole(10**7, 10**8),
        "Invoice #": whole(4000, 4100),
        "Kontakt": whole(2 * 10**9, 10**10),
        "V1": random.permutation(200) + 500_000,
        "V2": [f"(212) 555-{each:04}" for each in whole(0, 60)],
    }
    measures = {
        "paid": random.permutation(9000)[:200],
        "phone": whole(0, 2),
        "mobile": random.lognormal(14, 2, 200).round(),
        "account_length": whole(1, 240),
        "childNum": whole(1, 9),
        "region code": whole(1, 6),
        "key": whole(0, 12),
        "Volume": whole(10**9, 10**10),
        "rank": random.permutation(200) + 1,
        "year": np.arange(1800, 2000),
        "V3": random.lognormal(22, 1, 200).round(),
        "Country code": random.choice(["FR", "DE", "FI"], 200),
        "day": [f"2020-03-{each:02}" for each in whole(1, 31)],
    }
    return [
        (*each, kind is identifiers) for kind in (identifiers, measures) for each in kind.items()
    ]


def test_identifiers_are_told_from_measures():
    for name, cells, is_identifier in columns_by_name():
        column = pd.Series(cells, name=name).mask(np.arange(200) % 20 == 3)
        assert (guess_role(column) == Role.LABEL) == is_identifier, name
        assert guess_role(column, edition=1) != Role.LABEL, name


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("past_only", [False, True])
def test_no_return_is_below_a_total_loss(unit, past_only):
    random = np.random.default_rng(0)
    market = random.normal(0.005, 0.04, 72)
    market[60] = -0.45
    frame = dated(pd.DataFrame(market[:, None] * [1, 1, 1, 3] + random.normal(0, 0.002, (72, 4))))
    frame.iloc[60, 3] = np.nan
    percent = frozenset(range(4) if unit == 100 else ())
    result = impute(frame * unit, past_only=past_only, percent=percent, **QUICK)
    for made in (result.frame, result.estimate, result.lower, result.draw(0)):
        assert -unit <= made.iat[60, 3] < -0.5 * unit


@pytest.mark.parametrize("past_only", [False, True])
def test_a_rate_follows_its_neighbours_below_zero(past_only):
    truth = yields()
    gappy = truth.assign(b=truth["b"].where(truth["b"].cummin() > 0.15))
    assert truth["b"].min() < -0.2 and set(quantities(gappy).values()) == {Quantity.RATE}
    chosen = {"quantities": dict.fromkeys(range(3), "rate"), "past_only": True}
    result = impute(gappy, edges="all", **QUICK, **(chosen if past_only else {}))
    assert (result.frame["b"] - truth["b"]).abs().max() < 0.25
    assert result.draw(0)["b"].min() < 0
    ranking = result.evidence.ranking
    assert ranking.truth == pytest.approx(gappy.to_numpy()[ranking.rows, ranking.columns])
    assert np.abs(ranking.used.estimates - ranking.truth).mean() < 0.2


def test_smoothed_returns_and_prices_are_not_rates():
    random = np.random.default_rng(0)
    frame = dated(pd.DataFrame(random.normal(0.003, 0.03, (96, 3))).ewm(alpha=0.35).mean())
    frame["money"] = yields()["a"] / 1200
    assert set(quantities(frame).values()) == {Quantity.RETURN}
    prices = yields().assign(share=100 * np.exp(random.normal(0, 0.04, 96).cumsum()))
    assert quantities(prices)["share"] == Quantity.LEVEL


@pytest.mark.parametrize(
    ("mean", "spread", "places", "is_percent"),
    [(0.03, 0.22, 4, False), (0.25, 0.2, 4, True), (0.03, 0.22, 2, True), (0.5, 3, 4, True)],
)
def test_volatile_decimals_are_not_percent(mean, spread, places, is_percent, tmp_path):
    values = np.random.default_rng(0).normal(mean, spread, (96, 4)).round(places)
    dated(pd.DataFrame(values, columns=list("abcd"))).to_csv(tmp_path / "returns.csv")
    assert read(tmp_path / "returns.csv").options.percent == is_percent
    assert are_in_percent(values, list("abcd"), edition=1)
