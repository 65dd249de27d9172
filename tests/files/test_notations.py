"""Periods, clocks, flags, magnitudes, dashes and missing codes, as providers write them."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nsom_engine.data.dates import dates_in
from nsom_engine.data.row_index import FREQUENCIES
from nsom_engine.reading.notation import typed_number, written_in_full
from nsom_engine.reading.options import Layout, ReadOptions
from nsom_engine.reading.reader import read, read_source
from nsom_engine.reading.source import Source
from nsom_engine.support.errors import ReadError
from tests.files.samples import exported


def sheet_of(lines, **options):
    data = "".join(f"{line}\n" for line in lines).encode()
    return read_source(Source.from_bytes(data, "a.csv"), ReadOptions(**options))


def figure(row, column):
    return f"{50 + 7 * np.sin(row + 2 * column) + column:.1f}"


def dated(labels, across, title="Period"):
    rows = [[title, "A", "B", "C"]]
    rows += [[label, *(figure(at, c) for c in range(3))] for at, label in enumerate(labels)]
    return [",".join(row) for row in (zip(*rows, strict=True) if across else rows)]


def column_of(cells, **options):
    lines = [f"Line {at};{cell};{figure(at, 1)}" for at, cell in enumerate(cells)]
    return sheet_of(["Item;X;Y", *lines], **options)


def completed(tmp_path, lines):
    (tmp_path / "a.csv").write_text("\n".join(lines) + "\n")
    return copy_of(tmp_path / "a.csv").read_text().splitlines()


def copy_of(path):
    return exported(read(path, add_absent=True), path.parent, f"copy{path.suffix}")[0]


YEARS = range(2008, 2016)
WEEKS = [day.isocalendar()[:2] for day in pd.date_range("2020-12-06", periods=8, freq="W")]
HALVES = [(year, half) for year in range(2017, 2021) for half in (1, 2)]
PERIODS = [
    *(
        ([form.format(y, y + 1, (y + 1) % 100) for y in YEARS], "yearly", "2008-12-31")
        for form in ("{0} [YR{0}]", "YR{0}", "FY{0}", "Y{0}", "{0}/{2:02}", "{0}-{1}", "{0}-{2:02}")
    ),
    ([*map(str, YEARS[:-2]), "2014 (p)", "2015E"], "yearly", "2008-12-31"),
    ([f"2019M{m:02} [2019M{m:02}]" for m in range(1, 9)], "monthly", "2019-01-31"),
    *(
        ([form.format(*week) for week in WEEKS], "weekly", "2020-12-06")
        for form in ("{}-W{:02}", "{}W{:02}", "{} week {}", "KW {1:02}/{0}", "W{1}-{0}")
    ),
    *(
        ([form.format(*half) for half in HALVES], "half-yearly", "2017-06-30")
        for form in ("{}-S{}", "{}H{}", "H{1} {0}")
    ),
]


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize(("labels", "frequency", "first"), PERIODS, ids=lambda v: v[-1])
def test_periods_are_read_and_an_added_one_is_spelled_alike(
    tmp_path, labels, frequency, first, across
):
    sheet = sheet_of(dated(labels, across))
    assert sheet.frame.shape == (8, 3)
    assert (sheet.frequency.name, sheet.dates[0]) == (frequency, pd.Timestamp(first))
    assert read_source(sheet.source, sheet.options).frame.equals(sheet.frame)
    copy = completed(tmp_path, dated(labels[:5] + labels[6:], across))
    found = copy[0].split(",") if across else [line.split(",")[0] for line in copy]
    assert found[1:] == labels


def test_weeks_may_have_a_column_beside_their_year_and_date_a_frame():
    lines = ["Year,Week,A", *(f"{y},{w},{figure(w, 0)}" for y, w in WEEKS)]
    days = pd.date_range("2020-12-06", periods=8, freq="W")
    assert list(sheet_of(lines).dates) == list(days)
    assert list(dates_in(pd.Series([f"{y}-W{w:02}" for y, w in WEEKS]))) == list(days)


@pytest.mark.parametrize("form", ["F{}", "{}A", "{}-17", "Room {}"])
def test_numbered_items_are_no_years(form):
    sheet = sheet_of(dated([form.format(n) for n in range(2001, 2009)], False, "Item"))
    assert sheet.options.layout is Layout.TABLE


HOURS = pd.date_range("2021-05-13", periods=96, freq="h")


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Date,Time", "%d/%m/%Y,%H.%M.%S"),
        ("Date,Heure", "%d/%m/%Y,%Hh%M"),
        ("Date,Time", "%Y-%m-%d,%H%M"),
        ("Date,Hour", "%Y-%m-%d,%H"),
        ("Time,Date", "%H:%M,%Y-%m-%d"),
        ("Date,Time", "%m/%d/%Y,%I:%M %p"),
        ("Year,Month,Day,Hour", "%Y,%m,%d,%H"),
        ("When", "%d.%m.%Y %H.%M.%S"),
        ("When", "%Y-%m-%d %H:%M:%S"),
        ("When", "%Y-%m-%dT%H:%MZ"),
        ("When", "%Y-%m-%dT%H:%M:%S+02:00"),
    ],
)
def test_absent_hours_are_added_and_spelled_alike(tmp_path, header, form):
    lines = [f"{header},A", *(f"{t:{form}},{figure(at, 0)}" for at, t in enumerate(HOURS))]
    kept = lines[:44] + lines[52:]
    sheet = sheet_of(kept)
    assert FREQUENCIES[sheet.frequency.name].period_name == "hour"
    assert (sheet.frame.shape, len(sheet.absent_dates)) == ((88, 1), 8)
    copy = completed(tmp_path, kept)
    assert [line.rpartition(",")[0] for line in copy] == [ln.rpartition(",")[0] for ln in lines]


@pytest.mark.parametrize("is_apart", [False, True])
@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_absent_times_are_added_to_stored_dates(tmp_path, suffix, is_apart):
    times = pd.date_range("2021-05-13", periods=300, freq="15min")
    when = {"Date": times.date, "Time": times.time} if is_apart else {"When": times}
    frame = pd.DataFrame({**when, "A": np.sin(np.arange(300)) + 5}).drop(range(94, 99))
    path = tmp_path / f"a{suffix}"
    if suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (frame.columns, *frame.itertuples(index=False)):
            book.active.append(list(row))
        book.save(path)
    else:
        frame.to_parquet(path, index=False)
    assert list(read(copy_of(path)).dates) == list(times)


def test_closed_hours_weekends_holidays_and_clock_changes_are_not_absent():
    def absent(times):
        return list(sheet_of(["t,A", *(f"{t},{t.hour}.5" for t in times)]).absent_dates)

    every = pd.date_range("2021-03-01", "2021-04-09", freq="h")
    weekdays = every[every.day_of_week < 5]
    office = weekdays[(weekdays.hour >= 9) & (weekdays.hour < 17) & (weekdays.day != 17)]
    for times in (office, office[:16], office[:60], weekdays, weekdays[:200]):
        assert absent(times) == []
    assert absent(every.drop(pd.Timestamp("2021-03-28 02:00"))) == []
    assert absent(office.delete([20, 21])) == list(office[20:22])
    seconds = np.random.default_rng(0).integers(1, 900, 200).cumsum()
    assert absent(every[0] + pd.to_timedelta(seconds, unit="s")) == []


def test_a_duration_or_a_second_date_is_no_time_of_day():
    days = pd.date_range("2021-01-13", periods=9)
    for name, form in (("Time", "{0.day}.30"), ("Due", "{0:%d.%m.%y}")):
        lines = [f"Date,{name},A", *(f"{d:%Y-%m-%d},{form.format(d)},1.5" for d in days)]
        assert sheet_of(lines).options.date_columns == (1,)


@pytest.mark.parametrize("flag", [" p", " bep", "*", " (e)", "[1]", "E", "†"])
def test_a_flagged_figure_is_its_number_and_a_fill_has_no_flag(flag):
    cells = [f"79.5{flag}", f"78.5{flag}", ": c", "77.5", f"76.5{flag}", ":", "[x]"]
    sheet = column_of(cells)
    assert sheet.frame["X"].fillna(0).tolist() == [79.5, 78.5, 0, 77.5, 76.5, 0, 0]
    assert not sheet.stray
    assert sheet.notation(1).write(75) == "75.0"


def test_magnitudes_are_read_and_written_back():
    sheet = column_of(["950K", "1.71M", "", "2.1B", "-510.05K", "812", "1.15M"])
    assert sheet.frame["X"].dropna().tolist() == [950e3, 1.71e6, 2.1e9, -510_050, 812, 1.15e6]
    notation = sheet.notation(1)
    assert [notation.write(v) for v in (1_234_567, -45_600, 3e9)] == ["1.23M", "-45.6K", "3B"]
    assert written_in_full(notation, 1_234_567) == "1.234567M"
    assert typed_number("1.5M", notation, False) == 1.5e6
    values = 10 ** np.random.default_rng(0).uniform(1, 11, 200)
    again = column_of(map(notation.write, values)).frame["X"]
    assert again.tolist() == notation.all_rounded(values).tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["1M", "3M", "6M", "1M", "12M"],
        ["12B", "14K", "3B", "22K"],
        ["12b", "3a", "7b", "14b"],
        ["1.5m", "2.5m", "1.8m"],
    ],
)
def test_tenors_seats_houses_and_metres_stay_text(cells):
    assert column_of(cells).frame["X"].tolist() == cells


def test_units_and_headers_keep_their_meaning():
    for unit in ("K", "bn", "s"):
        sheet = column_of([f"{n}.5 {unit}" for n in (300, 301, 305)])
        assert sheet.frame["X"].tolist() == [300.5, 301.5, 305.5]
        assert sheet.notation(1).write(302) == f"302.0 {unit}"
    lines = dated(pd.date_range("2020-01-01", periods=8).strftime("%Y-%m-%d"), False)
    assert list(sheet_of(["Date,1M,7 d,3M", *lines[1:]]).frame) == ["1M", "7 d", "3M"]


@pytest.mark.parametrize(
    ("dash", "form", "is_zero"),
    [
        (" -   ", " {:,.2f} ", True),
        (" $-   ", " ${:,.2f} ", True),
        (" - ", " {:,.0f} ", True),
        ("-", "{:,.2f}", False),
        (" - ", " {:.1f} ", False),
        ("      -", "{:7.1f}", False),
    ],
)
def test_only_an_accounting_dash_is_zero(dash, form, is_zero):
    cells = [*map(form.format, (7804, 95, 1226, 987)), dash]
    assert column_of(cells).frame["X"].fillna(-1).iloc[-1] == (0 if is_zero else -1)
    assert np.isnan(column_of(cells, missing=("-",)).frame["X"].iloc[-1])


def test_values_below_a_limit_stay_text_among_numbers_however_many():
    sheet = column_of(["0.77", *["<0.5"] * 9, "0.58", "<0.2", ""])
    assert sheet.frame["X"].dropna().tolist() == [0.77, 0.58]
    assert len(sheet.stray) == 10


def codes_in(code, spans, rows=(3, 9), **options):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({f"c{at}": rng.uniform(*s, 40).round(1) for at, s in enumerate(spans)})
    frame.iloc[list(rows)] = code
    return sheet_of(frame.to_csv(index=False).splitlines(), **options).options.missing


@pytest.mark.parametrize(
    ("code", "spans"),
    [
        (-200, [(0, 12), (600, 2000), (-2, 40)]),
        (-9.99, [(0, 1)]),
        (-32768, [(-50, 50), (0, 900)]),
        (-9, [(0, 50), (0, 70)]),
        (99, [(1, 5)]),
    ],
)
def test_a_code_is_found_by_its_evidence(code, spans):
    assert codes_in(code, spans) == (str(code),)
    assert codes_in(code, spans, not_missing=(str(code),)) == ()
    assert codes_in(code, spans, edition=1) == ()


@pytest.mark.parametrize(
    ("code", "spans"),
    [
        (-200, [(0, 12), (0, 9), (-400, 400)]),
        (-500, [(10, 90)]),
        (-100, [(-5, 5), (-4, 6)]),
        (-9.99, [(-6, 6)]),
        (0, [(900, 1000), (50, 55)]),
        (99, [(18, 80)]),
        (-40.3, [(-3, 3), (-3, 3)]),
    ],
)
def test_a_value_that_could_be_real_is_no_code(code, spans):
    assert codes_in(code, spans) == ()


def test_the_first_edition_reads_as_it_did():
    assert sheet_of(dated([f"2020-W{w}" for w in range(10, 18)], False), edition=1).dates is None
    assert len(column_of(["1.5", "2.5", "3.5 p", "1.7M", ": c", "4", "5"], edition=1).stray) == 3
    hours = [f"{t},1.5" for t in HOURS.delete(50)]
    assert len(sheet_of(["t,A", *hours], edition=1, add_absent=True).frame) == 95


def test_a_statistics_package_file_is_named():
    frame, starts = pd.DataFrame({"a": [1.5]}), {}
    for version in (114, 118):
        frame.to_stata(data := io.BytesIO(), version=version)
        starts[data.getvalue()] = "Stata"
    frame.to_feather(data := io.BytesIO())
    starts |= {data.getvalue(): "Feather", b"$FL2@(#) IBM": "SPSS", b"RDX3\nX\n": "an R data"}
    starts[bytes(12) + b"\xc2\xea\x81\x60\xb3"] = "SAS"
    for start, name in starts.items():
        with pytest.raises(ReadError, match=name):
            Source.from_bytes(start, "survey")


def test_minus_one_is_a_code_where_it_piles_up_or_comes_with_another():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"days": rng.integers(5, 31, 60), "spread": rng.uniform(0, 9, 60)})

    def codes(days, spread):
        changed = frame.round(2)
        changed.iloc[:8] = days, spread
        return sheet_of(changed.to_csv(index=False).splitlines()).options.missing

    assert codes(-1, -1) == ("-1",)
    assert codes(-1, -9.99) == ("-9.99", "-1")
    assert codes(-1, 2.5) == ()


def test_epidemiological_weeks_keep_their_fifty_third(tmp_path):
    labels = [f"2014-W{n}" for n in range(50, 54)] + [f"2015-W0{n}" for n in range(1, 5)]
    days = pd.date_range("2014-12-13", periods=8, freq="7D")
    assert list(sheet_of(dated(labels, False)).dates) == list(days)
    copy = completed(tmp_path, dated(labels[:4] + labels[5:], False))
    assert [line.split(",")[0] for line in copy[1:]] == labels


def test_events_a_month_apart_on_average_have_no_absent_months():
    steps = np.random.default_rng(3).permutation(np.arange(2, 60))
    days = pd.Timestamp("2001-01-01") + pd.to_timedelta(steps.cumsum(), unit="D")
    sheet = sheet_of(dated(days.strftime("%Y-%m-%d"), False))
    assert sheet.frequency is None and sheet.absent_dates.empty


def test_first_rows_of_limits_are_no_header():
    rows = ["<0.5,<1,<2", "<0.5,1.5,<2", "0.7,<1,2.5", "0.9,2.5,<2", "<0.5,<1,3.5", ",<1,<2"]
    sheet = sheet_of(["sample,a,b,c", *(f"S{at},{row}" for at, row in enumerate(rows))])
    assert list(sheet.frame) == ["sample", "a", "b", "c"]
    assert (len(sheet.frame), len(sheet.stray), list(sheet.texts)) == (6, 11, [0])


def test_hour_twenty_four_ends_its_day():
    lines = [f"2020-01-{day},{hour},{hour}.5" for day in (13, 14, 15) for hour in range(1, 25)]
    hours = pd.date_range("2020-01-13 01:00", periods=72, freq="h")
    assert list(sheet_of(["Date,Hour,Load", *lines]).dates) == list(hours)


def test_a_respondent_keeps_the_number_that_is_a_code_among_answers():
    lines = [f"{n},{n % 5 + 1 if n % 9 else 99},{n % 7 if n % 11 else -9}" for n in range(1, 130)]
    sheet = sheet_of(["id,q1,q2", *lines])
    assert sheet.frame.isna().sum().tolist() == [0, 14, 11]
    assert read_source(sheet.source, sheet.options).frame.equals(sheet.frame)
