"""The header is told from the comments, titles and descriptions that adjoin it."""

import csv
import io
import json

import numpy as np
import pytest

from nsom_engine.reading import Layout
from tests.files.samples import said, sheet_of
from tests.files.test_weighing import MONTHS, grid_of, read_twice

SPACED = [f"  {day.year}  {day.month:2}  {day.month + 0.5:5}  {day.day}.25" for day in MONTHS]


def quoted_lines(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def test_comments_with_a_word_for_each_column_are_no_header():
    text = "\n".join(
        ["# Levels at the weir", "#", "#   mean peak of", "#   level the day", *SPACED]
    )
    assert list(read_twice(text).frame.index) == list(MONTHS)
    assert sheet_of(text, edition=1).dates is None


def test_a_hash_below_comments_may_head_row_numbers():
    rows = [f"{n} {n}.5 {n}.25" for n in range(1, 9)]
    frame = read_twice("\n".join(["# Two gauges, read by hand", "# A B", *rows])).frame
    assert list(frame) == ["#", "A", "B"]


@pytest.mark.parametrize("units", [[], ["            m     m3"]])
@pytest.mark.parametrize(
    "titles",
    [
        ["Alder weir", "Height 25m, opened 1931", "Gaps are marked with --- in this file."],
        ["Levels and flows at the weir on the Alder, by month", ""],
        ["Levels at Alder weir"],
        ["Station 4711", "Levels at weir"],
    ],
)
def test_titles_above_columns_that_spaces_separate(titles, units):
    frame = read_twice("\n".join([*titles, "  yyyy  mm  level  flow", *units, *SPACED])).frame
    assert list(frame) == ["level", "flow"] and list(frame.index) == list(MONTHS)


@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize("has_numbers", [False, True])
def test_questions_and_settings_under_the_names_are_not_answers(count, has_numbers):
    names = ["Id", "Q1", "Q2"]
    above = [names, ["Response", "How many?", "Why,\nif so?"]]
    above += [[json.dumps({"key": name}) for name in names]]
    rows = [[f"R_{n}", n % 5 if has_numbers else "Few", "Habit"] for n in range(count)]
    sheet = read_twice(quoted_lines(above + rows))
    assert list(sheet.frame) == names and len(sheet.frame) == count
    assert "a description of the columns" in said(sheet)
    chosen = sheet_of(quoted_lines(above + rows), header_rows=(1,), first_row=2)
    assert len(chosen.frame) == count + 2


def test_rows_that_all_hold_json_are_data():
    rows = [[json.dumps({"a": n}), json.dumps({"b": n})] for n in range(8)]
    assert len(read_twice(quoted_lines([["Sent", "Received"], *rows])).frame) == 8


def under(heading):
    return "\n".join([*heading, *(f"{day:%F},1.5,{day.month}.5,3.5,4.5" for day in MONTHS)])


def test_names_broken_over_many_rows_take_no_words_from_a_title_or_a_neighbour():
    heading = ["Our survey,,,Real,", "By the office,,,Total,", ",Spot,,Return,Bond"]
    frame = read_twice(under([*heading, "Date,Price,Yield,Price,Yield"])).frame
    assert list(frame) == ["Spot Price", "Yield", "Real Total Return Price", "Bond Yield"]


def test_a_title_beside_the_names_of_groups_is_none_of_them():
    heading = ["Prices as they stood at the close,,,Real,", "Date,Bid,Ask,Bid,Ask"]
    assert list(read_twice(under(heading)).frame) == ["Bid", "Ask", "Real Bid", "Real Ask"]


def test_groups_on_many_levels_still_span_their_columns():
    heading = [",Europe,,Asia,", ",Equity,,Equity,", ",Large,,Large,", "Date,Bid,Ask,Bid,Ask"]
    assert list(read_twice(under(heading)).frame)[1] == "Europe Equity Large Ask"


def test_no_length_of_series_makes_up_for_a_lost_column():
    rng = np.random.default_rng(0)
    lines = grid_of(Town=list("ABC"), Date=np.datetime64("2020-01-01") + np.arange(100))
    lines["Heat"] = rng.uniform(5, 25, len(lines)).round(1)
    assert read_twice(lines).options.layout is Layout.LONG
    lines["Sky"] = rng.choice(["Rain", "Fog", "", ""], len(lines))
    assert '"Sky" would be lost' in said(read_twice(lines))
    assert read_twice(lines.rename(columns={"Sky": "Flag"})).options.layout is Layout.LONG


def test_a_subjects_number_with_gaps_is_no_series():
    lines = grid_of(Site=list("ABCD"), Year=range(1990, 2020))
    lines["Zone"] = lines["Site"].map(ord)
    lines["Depth"] = np.random.default_rng(0).uniform(5, 9, len(lines)).round(2)
    assert list(read_twice(lines).frame) == list("ABCD")
    sheet = read_twice(lines.assign(Zone=lines["Zone"].mask(lines.index % 11 == 5)))
    assert sheet.frame.shape == (120, 4) and "never changes" in said(sheet)
