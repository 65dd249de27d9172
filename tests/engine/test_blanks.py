"""Blanks that a rule explains, and near misses that are still gaps."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nsom_engine import Imputer, Settings, impute, projects
from nsom_engine.cli.main import main
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.status import Status
from nsom_engine.data.survey import survey_cells
from nsom_engine.support.errors import SettingsError
from nsom_engine.usefulness import by_share_hidden
from tests.benchmarks import blank_rules
from tests.engine import sheets


def surveyed(frame, **settings):
    return survey_cells(Dataset.of(frame), Settings(**settings))


def people(length=200, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.integers(5, 80, length),
            "job": random.choice(["clerk", "nurse", "none", "retired"], length),
            "cars": random.poisson(1, length),
            "debt": random.lognormal(5, 1, length) * (random.random(length) < 0.6),
            "pay": random.lognormal(8, 0.3, length),
        }
    )


def ledger(*names):
    random = np.random.default_rng(1)
    kinds, amounts = random.integers(len(names), size=60), random.uniform(5, 500, 60).round(2)
    frame = pd.DataFrame(
        {name: np.where(kinds == k, amounts, np.nan) for k, name in enumerate(names)}
    )
    return frame.assign(Balance=amounts.cumsum()).set_axis(pd.date_range("2020-01-01", periods=60))


def outline(keys, lengths):
    key = pd.Series(np.repeat(keys, lengths), name="Key")
    frame = sheets.table(len(key))[["size", "angle"]]
    return pd.concat([key.where(key != key.shift()), frame], axis=1), key


def with_sparse(frame, name, rows, values):
    return frame.assign(**{name: pd.Series(values, frame.index[rows])})


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("job == 'none'", 'job is "none"'),
        ("job in ('none', 'retired')", " or "),
        ("age < 18", "age is 17 or less"),
        ("age >= 65", "age is 65 or more"),
        ("cars == 0", "cars is 0"),
        ("debt == 0", "debt is 0"),
    ],
)
def test_a_column_that_does_not_apply_keeps_its_blanks_and_has_its_gaps_filled(condition, words):
    frame = people(400)
    skipped = frame.eval(condition).to_numpy()
    lost = ~skipped & (np.arange(400) % 29 == 3)
    frame.loc[skipped | lost, "pay"] = np.nan
    result = impute(frame, "mean")
    assert (result.status[skipped, 4] == Status.BLANK_NOT_APPLICABLE).all()
    assert (result.filled["pay"] == lost).all()
    (rule,) = result.survey.explained
    assert (rule.column, rule.blanks) == (4, skipped.sum())
    assert words in rule.text
    assert any(rule.text in note for note in result.notes)
    overruled = impute(frame, "mean", overruled={(4, "blanks")})
    assert overruled.frame.notna().all(axis=None)
    assert overruled.survey.explained == (rule,)


@pytest.mark.parametrize("seed", range(5))
def test_a_gap_that_is_only_likely_in_a_group_is_a_gap(seed):
    frame, random = people(300, seed), np.random.default_rng(seed + 50)
    for chance in (np.where(frame["job"] == "none", 0.85, 0.1), 1 / (1 + 1.15 ** (frame.age - 30))):
        assert not surveyed(frame.assign(pay=frame.pay.mask(random.random(300) < chance))).explained


@pytest.mark.parametrize("kind", blank_rules.KINDS)
@pytest.mark.parametrize("pattern", ["everywhere", "one column"])
def test_random_gaps_meet_no_rule(kind, pattern):
    random = np.random.default_rng(5)
    for seed, share in enumerate(2 * blank_rules.SHARES):
        frame = blank_rules.KINDS[kind](90, 6, seed)
        hidden = random.random(frame.shape) < blank_rules.chances(pattern, frame, share, random)
        assert not blank_rules.by_rule(frame.mask(hidden))[0].any()


@pytest.mark.parametrize("names", [("In", "Out"), ("Rent", "Food", "Travel", "Other")])
def test_a_row_has_one_of_several_columns(names):
    frame = ledger(*names)
    assert set(surveyed(frame).counts) == {Status.OBSERVED, Status.BLANK_NOT_APPLICABLE}
    frame.iloc[30, :-1] = np.nan
    assert surveyed(frame).counts[Status.FILLED] == len(names)


def test_a_fund_that_succeeds_another_is_no_alternative_to_it():
    frame = sheets.returns(96, 3)
    frame.iloc[48:, 0] = frame.iloc[:48, 1] = np.nan
    assert not surveyed(frame, edges="all").explained


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (with_sparse(sheets.navs(), "Div", [3, 10, 30, 41], [1, 1.2, 0.4, 2]), "MEANS_NONE"),
        (with_sparse(sheets.navs(), "X", slice(2, None, 3), 0.25), "MEANS_NONE"),
        (with_sparse(sheets.navs(), "X", [3, 10, 30, 41], [1, 2.2, 0.4, 2]), "MEANS_NONE"),
        (with_sparse(people(), "Bonus", slice(0, None, 3), np.arange(67) + 9.5), "MEANS_NONE"),
        (with_sparse(people(), "member", slice(0, None, 2), 1.0), "MEANS_NONE"),
        (with_sparse(people(), "alarm", slice(5, None, 20), ["fire", "flood"] * 5), "RARE"),
        (with_sparse(people(), "loss", slice(5, None, 40), [9, 400, 31, 7, 88]), "RARE"),
    ],
)
def test_blanks_that_say_there_was_nothing(frame, expected):
    assert set(surveyed(frame).counts) == {Status.OBSERVED, Status[f"BLANK_{expected}"]}


def test_a_measurement_that_is_seldom_taken_has_gaps():
    frame, navs = people(400), sheets.navs(96)
    assert not surveyed(frame.assign(tax=0.3 * frame["pay"].iloc[::20])).explained
    assert not surveyed(navs.assign(**{"Fund Dividend": navs.iloc[::12, 0]})).explained


@pytest.mark.parametrize(
    ("keys", "lengths"),
    [
        (["N", "S", "E"] * 4, 4),
        (["N", "S", "E"] * 4, [3, 5, 2, 4, 6, 3, 2, 5, 4, 3, 7, 2]),
        (["Asia", "Europe", "Africa", "Oceania"], [9, 14, 6, 11]),
        ([2019.0, 2020, 2021, 2022], 12),
    ],
)
def test_a_key_written_once_stays_or_is_the_one_above(keys, lengths):
    frame, key = outline(keys, lengths)
    assert set(surveyed(frame).counts) == {Status.OBSERVED, Status.BLANK_SAME_AS_ABOVE}
    result = impute(frame, effort="quick", overruled={(0, "blanks")})
    assert list(result.frame["Key"]) == list(result.draw(1)["Key"]) == list(key)


def slower(frequency, length, period):
    """The first series compounded over each calendar period, on its last row."""
    frame = sheets.returns(length, 6, noise=0.002) / 3
    frame.index = pd.date_range("2019-01-01", periods=length, freq=frequency)
    truth, groups = frame.pop("Fund 0"), period(frame.index)
    whole = (1 + truth).groupby(groups).transform("prod") - 1
    return frame.assign(Slow=whole.mask(pd.Index(groups).duplicated(keep="last"))), truth, groups


@pytest.mark.parametrize(
    ("frequency", "length", "period", "answers"),
    [
        ("ME", 96, lambda d: d.year * 2 + (d.month > 6), {1: "One month", 6: "Six months"}),
        ("ME", 60, lambda d: np.arange(60) // 2, {1: "One month", 2: "Two months"}),
        (
            "ME",
            96,
            lambda d: np.arange(96) // 6 - (np.arange(96) == 30),
            {1: "One month", 6: "Six months"},
        ),
        ("QE", 60, lambda d: d.year, {1: "One quarter", 4: "One year"}),
        ("B", 261, lambda d: d.month, {1: "One day", 21: "One month"}),
        ("B", 99, lambda d: d.to_period("W"), {1: "One day", 5: "One week"}),
        ("D", 365, lambda d: d.month, {1: "One day", 30: "One month"}),
        ("W-FRI", 104, lambda d: d.to_period("M"), {1: "One week", 4: "One month"}),
    ],
)
def test_a_slower_return_waits_for_an_answer_and_is_then_split(frequency, length, period, answers):
    frame, truth, groups = slower(frequency, length, period)
    assert not impute(frame, "mean").filled.any(axis=None)
    assert surveyed(frame).rhythms[5].answers == answers
    assert impute(frame, "mean", edges="all", covers={5: 1}).frame.notna().all(axis=None)
    parts = impute(frame, "mean", covers={5: max(answers)}).added[5]
    compounded = (1 + parts).groupby(groups).prod(min_count=1) - 1
    assert compounded.to_numpy() == pytest.approx(frame["Slow"].dropna())
    assert parts.corr(truth) > 0.8
    with pytest.raises(SettingsError, match=f"takes 1 or {max(answers)}"):
        impute(frame, "mean", covers={5: 50})


def test_a_slower_amount_is_split_into_parts_that_add_up_and_a_slower_nav_is_filled():
    navs = sheets.navs(96, 4)
    sales = np.random.default_rng(0).lognormal(8, 0.4, 16)
    frame = with_sparse(navs, "Sales", slice(5, None, 6), sales).assign(Nav=navs.iloc[5::6, 0])
    result = impute(frame, "mean", covers={4: 6})
    assert result.survey.quarterly == (4,)
    assert result.added[4].to_numpy().reshape(-1, 6).sum(axis=1) == pytest.approx(sales)
    assert result.frame["Nav"].iloc[5:].notna().all()


@pytest.mark.parametrize(
    ("frame", "last", "expected"),
    [
        (sheets.returns(), -1, Status.BLANK_WIPED_OUT),
        (100 * sheets.returns(), -100, Status.BLANK_WIPED_OUT),
        (sheets.navs(), 0, Status.BLANK_WIPED_OUT),
        (100 * sheets.returns(), -1, Status.FILLED_LATE),
        (sheets.returns(), -0.6, Status.FILLED_LATE),
    ],
)
@pytest.mark.parametrize("past_only", [False, True])
def test_nothing_follows_a_total_loss(frame, last, expected, past_only):
    frame = frame.copy()
    frame.iloc[-3:, 0] = last, np.nan, np.nan
    assert set(surveyed(frame, past_only=past_only).status[-2:, 0]) == {expected}
    assert impute(frame, "mean", edges="all", past_only=past_only).frame.notna().all(axis=None)


def test_dates_yet_to_come_are_not_late_and_close_no_series():
    frame = sheets.returns()
    frame.iloc[-5:] = frame.iloc[-6:, 0] = frame.iloc[20:, 1] = np.nan
    status = surveyed(frame).status
    assert list(status[-6:, 0]) == [Status.FILLED_LATE] + [Status.BLANK_YET_TO_COME] * 5
    assert set(status[20:, 1]) == {Status.BLANK_AFTER_END}
    assert impute(frame, "mean", edges="all").frame.notna().all(axis=None)
    assert impute(frame[::-1], "mean").filled.sum(axis=None) == 1


def test_from_the_past_a_rule_holds_once_earlier_dates_show_it():
    for frame in (ledger("In", "Out"), slower("ME", 96, lambda d: np.arange(96) // 6)[0]):
        whole = impute(frame, "mean", past_only=True)
        assert not whole.filled[45:].any(axis=None)
        for length in (15, 20, 33, 50):
            part = impute(frame[:length], "mean", past_only=True)
            assert_frame_equal(part.frame, whole.frame[:length], check_exact=True)


def test_the_imputer_fills_everything():
    frame = ledger("In", "Out").reset_index(drop=True)
    assert np.isfinite(Imputer("mean").fit_transform(frame)).all()
    assert Imputer("mean").fit_transform(outline(["N", "S", "E"] * 4, 4)[0]).notna().all(axis=None)


def test_a_study_of_the_share_hidden_fills_what_it_hides():
    frame = with_sparse(people(), "Bonus", slice(0, None, 3), np.arange(67) + 9.5)
    named, plain = (
        by_share_hidden(each, ["mean"], Settings(), shares=[0.3]).errors
        for each in (frame, frame.rename(columns={"Bonus": "Other"}))
    )
    assert named == pytest.approx(plain)


def test_the_command_line_lists_a_group_with_the_flag_that_fills_it(tmp_path, capsys):
    source, copy, project = (tmp_path / name for name in ("in.csv", "out.csv", "work.nsom"))
    ledger("Paid in", "Out").to_csv(source)
    words = [str(source), "-o", str(copy), "--method", "mean", "--overwrite"]
    assert main(words) == 0
    said = capsys.readouterr().out
    assert "Nothing is missing" in said
    assert said.count("Out does not apply where Paid in has a value.") == 1
    assert "--fill-blanks Out" in said
    assert main([*words, "--fill-blanks", "Paid in", "--project", str(project)]) == 0
    assert pd.read_csv(copy)["Paid in"].notna().all()
    result = projects.open_project(project).result
    assert list(result.filled.any()) == [True, False, False]
    assert len(result.survey.explained) == 2
    assert main([*words, "--overrule", "all=blanks"]) == 0
    assert pd.read_csv(copy).notna().all(axis=None)


def test_a_stored_run_that_filled_a_group_knows_no_rule_for_it():
    frame = slower("ME", 96, lambda d: np.arange(96) // 6)[0]
    stored = surveyed(frame).with_status(surveyed(frame, covers={5: 1}).status, Settings())
    assert not (stored.explained or stored.rhythms or stored.stretches.any())
