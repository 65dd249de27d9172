"""What is worth checking is found, at the right cells, and what is ordinary is not."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine import Settings
from nsom_engine.checks import Kind, things_to_check
from nsom_engine.cli.summary import check_lines
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.structures import survey
from nsom_engine.support.errors import Cancelled
from nsom_engine.support.progress import Progress
from tests.engine.sheets import navs, returns, table, with_holes


def check(frame, progress=None, **settings):
    return things_to_check(frame, survey(Dataset.of(frame), Settings(**settings)), progress)


def only(frame, kind, rows, column):
    before = frame.copy()
    (finding,) = check(frame)
    assert (finding.kind, finding.cells) == (kind, {(row, column) for row in rows})
    assert frame.columns[column] in finding.text
    assert frame.equals(before)
    return finding


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_sheets_have_nothing(seed):
    for frame in (returns(seed=seed), navs(seed=seed), table(seed=seed)):
        assert check(with_holes(frame)) == ()
    assert check((100 * returns(120, seed=seed)).round(1)) == ()


@pytest.mark.parametrize("length", [0, 1, 2, 5])
def test_tiny_and_empty_sheets_have_nothing(length):
    for frame in (returns(), navs(), table(), returns() * np.nan):
        assert check(frame[:length]) == ()


def test_a_crash_is_not_a_finding():
    frame = returns(noise=0.03) / 4
    frame.iloc[20] = np.linspace(-0.45, -0.2, 12)
    assert check(frame) == ()
    assert check(100 * (1 + frame).cumprod()) == ()


def test_money_funds_counts_steps_and_splits_are_not_findings():
    frame = returns()
    frame["Cash"] = np.repeat([0.004, 0.0041, 0, 0.0001, 0.002, 0.003], 8)
    frame["Open"] = np.arange(48) > 40
    frame["Staff"] = np.append(np.repeat([3, 4], [40, 7]), 900)
    assert check(frame) == ()
    levels = navs()
    levels.iloc[30:, 2] /= 10
    levels["Fee"], levels["Rate"] = np.repeat([1.5, 1.4, 1.25], 16), np.repeat([4.5, 4.2, 3.75], 16)
    assert check(levels) == ()
    assert check(table().assign(band=np.repeat([1.5, 2.5], 100))) == ()


def test_a_typing_error_is_named_and_can_be_treated_as_missing():
    frame = returns()
    frame.iloc[3, 1] = -52.7
    finding = only(frame, Kind.TYPING_ERROR, [3], 1)
    assert finding.text.startswith("Fund 1 is -52.7 on 2015-04-30")
    assert finding.can_be_missing
    assert check(frame, distrusted=finding.cells) == ()
    only(frame[::-1], Kind.TYPING_ERROR, [44], 1)


def test_a_typing_error_in_a_table_names_its_row():
    frame = table()
    frame.loc[6, "size"] = 4500.5
    assert "4,500.5 in row 7" in only(frame, Kind.TYPING_ERROR, [6], 0).text


@pytest.mark.parametrize("rows", [[0], [1], [20], [20, 21], [9, 30], [46], [47]])
@pytest.mark.parametrize("factor", [10, 0.1, 100, -1])
def test_a_spike_in_a_nav(rows, factor):
    frame = navs()
    frame.iloc[rows, 4] *= factor
    only(frame, Kind.TYPING_ERROR, rows, 4)


def test_a_wrong_digit_in_a_calm_nav():
    frame = 12 * (1 + returns() / 20).cumprod()
    frame.iloc[20, 4] += 1
    frame.iloc[47, 5] *= 0.9
    only(frame, Kind.TYPING_ERROR, [20], 4)


def test_a_nav_of_zero():
    frame = navs()
    frame.iloc[[7, 30], 4] = 0
    only(frame, Kind.ZEROS, [7, 30], 4)


@pytest.mark.parametrize("rows", [[5], [5, 30], range(10, 16), range(36, 48), range(36)])
def test_percents_among_decimals(rows):
    frame = returns()
    frame.iloc[[5, 30], 2] = 0.021, -0.034
    frame.iloc[list(rows), 2] *= 100
    assert only(frame, Kind.PERCENT, rows, 2).can_be_missing


def test_decimals_among_percents():
    frame = 100 * returns()
    frame.iloc[36:, 2] /= 100
    assert "decimals among percents" in only(frame, Kind.PERCENT, range(36, 48), 2).text


@pytest.mark.parametrize(("unit", "factor"), [(1, 100), (100, 0.01)])
def test_a_whole_column_in_another_unit(unit, factor):
    frame = unit * returns()
    frame["Fund 2"] *= factor
    assert not only(frame, Kind.PERCENT, range(48), 2).can_be_missing


def test_series_of_every_size_are_not_in_another_unit():
    assert check(returns() * np.geomspace(0.1, 1000, 12)) == ()


@pytest.mark.parametrize("make", [returns, navs])
def test_a_stale_run_keeps_its_first_value(make):
    frame = make()
    frame.iloc[10:14, 3] = frame.iloc[10, 3]
    assert "from 2015-11-30 to 2016-02-29" in only(frame, Kind.STALE, [11, 12, 13], 3).text


def test_weekends_carried_forward_are_not_stale():
    frame = navs(200).set_axis(pd.bdate_range("2024-01-01", periods=200))
    assert check(frame.asfreq("D").ffill()) == ()


@pytest.mark.parametrize("rows", [range(20), range(20, 23), [3, 11, 25, 26, 40]])
def test_zeros_that_stand_for_blanks(rows):
    frame = returns()
    frame.iloc[list(rows), 6] = 0
    only(frame, Kind.ZEROS, rows, 6)


@pytest.mark.parametrize("make", [returns, navs])
def test_twins_are_one_finding_for_each_group(make):
    frame = make()
    frame["B"], frame["C"] = 2 * frame["Fund 0"], frame["Fund 0"] + 0.0001
    (finding,) = check(frame)
    assert (finding.kind, set(finding.columns)) == (Kind.TWINS, {0, 12, 13})
    assert finding.text.startswith("Fund 0, B and C ")
    assert not finding.can_be_missing


def test_the_most_serious_come_first_and_the_summary_is_short():
    frame = returns()
    frame["Twin"] = frame["Fund 0"]
    for column in range(1, 6):
        frame.iloc[5 * column : 5 * column + 4, column] = 0
    frame.iloc[40, 9] = 77
    findings = check(frame)
    assert [found.kind for found in findings] == [Kind.TYPING_ERROR, *[Kind.ZEROS] * 5, Kind.TWINS]
    lines = check_lines(findings)
    assert (lines[0], lines[1].strip()) == ("7 things to check:", findings[0].text)
    assert len(lines) == 7 and "2 more" in lines[-1]
    assert check_lines(()) == []


def test_checking_can_be_cancelled():
    progress = Progress(lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        check(returns(), progress)
