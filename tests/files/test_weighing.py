"""What a sheet is taken to be, where more than one reading is possible."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine.cli.reading_flags import advice
from nsom_engine.data.time_axis import is_time_axis
from nsom_engine.reading import Ambiguous, Layout, read_source
from nsom_engine.settings import Role
from tests.files.samples import exported, returns, said, sheet_of, text_of

MONTHS = pd.date_range("2019-01-31", periods=24, freq="ME")


def read_twice(content, **options):
    """The resolved options must give the same table again."""
    text = content if isinstance(content, str) else content.to_csv(index=False)
    sheet = sheet_of(text, **options)
    pd.testing.assert_frame_equal(read_source(sheet.source, sheet.options).frame, sheet.frame)
    return sheet


def scattered_days(rng, size, span):
    return pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, span, size), unit="D")


def grid_of(**levels):
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("span", [10, 60, 2000])
@pytest.mark.parametrize("key", ["Product", "Ticker"])
def test_a_log_of_transactions_is_a_table(seed, span, key):
    rng = np.random.default_rng(seed)
    log = pd.DataFrame({"Date": scattered_days(rng, 120, span).sort_values()})
    log[key] = rng.choice(["Tea", "Cake", "Soup", "Milk"], 120)
    log["Amount"] = rng.uniform(2, 40, 120).round(2)
    sheet = read_twice(log)
    assert sheet.frame.shape == (120, 3) and sheet.roles[0] is Role.LABEL
    assert sheet.summary.endswith('"Date" is a date about each row, not a time axis')
    assert not is_time_axis(pd.DatetimeIndex(log["Date"]), log)


@pytest.mark.parametrize(("name", "is_sorted"), [("DOB", True), ("hireDate", True), ("X", False)])
def test_a_date_about_each_person_is_no_time_axis(name, is_sorted):
    rng = np.random.default_rng(0)
    days = scattered_days(rng, 60, 3000)
    people = pd.DataFrame({name: days.sort_values() if is_sorted else days})
    people[["Height", "Pay"]] = rng.normal(170, 9, (60, 2)).round(1)
    assert read_twice(people).options.layout is Layout.TABLE
    assert not is_time_axis(pd.DatetimeIndex(people[name]), people)
    assert sheet_of(people.to_csv(index=False), edition=1).options.layout is Layout.DOWN


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_irregular_valuations_and_shuffled_returns_keep_their_time_axis(is_shuffled):
    rng = np.random.default_rng(0)
    navs = pd.DataFrame({"Date": scattered_days(rng, 60, 3000).unique().sort_values()})
    navs[["A", "B"]] = 100 + rng.normal(1, 1, (len(navs), 2)).cumsum(axis=0).round(2)
    for frame in (navs, returns().reset_index(names="Date")):
        frame = frame.sample(frac=1, random_state=0) if is_shuffled else frame
        assert read_twice(frame).options.layout is Layout.DOWN
        assert is_time_axis(pd.DatetimeIndex(frame["Date"]), frame)


@pytest.mark.parametrize("kept", [1, 0.7, 0.4])
@pytest.mark.parametrize("names", [("Fund", "Return"), ("Manager", "Value")])
def test_long_returns_stay_long_whatever_describes_them(kept, names):
    rng = np.random.default_rng(1)
    key, value = names
    lines = grid_of(Date=MONTHS, **{key: list("ABCDEF")})
    lines["Strategy"] = np.where(lines[key] < "D", "Macro", "Credit")
    lines["Basis"] = rng.choice(["Final", "Early"], len(lines))
    lines[value] = rng.normal(0.005, 0.02, len(lines)).round(4)
    lines.loc[:20:3, value] = np.nan
    sheet = read_twice(lines[rng.random(len(lines)) < kept])
    assert sheet.options.layout is Layout.LONG and sorted(sheet.frame) == list("ABCDEF")


def test_subjects_over_years_are_long_only_if_no_column_is_lost():
    rng = np.random.default_rng(0)
    lines = grid_of(Site=list("ABCDEFGH"), Year=range(2010, 2018))
    lines["Depth"] = rng.uniform(5, 9, len(lines)).round(2)
    assert read_twice(lines).options.layout is Layout.LONG
    assert read_twice(lines.assign(Code=lines["Site"] + "x")).options.layout is Layout.LONG
    sheet = read_twice(lines.assign(Crop=rng.choice(["Rye", "Oats"], len(lines))))
    assert sheet.frame.shape == (64, 4) and '"Crop" would be lost' in said(sheet)
    lines.loc[[7, 8, 20], "Depth"] = np.nan
    assert "blanks would stay unfilled" in said(read_twice(lines))


def test_two_close_readings_are_a_question():
    rng = np.random.default_rng(0)
    lines = grid_of(Date=pd.date_range("2020-01-01", periods=60), Item=list("ABCD"))
    lines["Amount"], luck = rng.uniform(2, 40, len(lines)).round(2), rng.random(len(lines))
    outcomes = []
    for kept in np.linspace(0.3, 1, 29):
        try:
            outcomes.append(sheet_of(lines[luck < kept].to_csv(index=False)).options.layout)
        except Ambiguous as question:
            outcomes.append(None)
            assert "--layout table (separate records) or --layout long" in advice(question)
            for layout, _ in question.choices:
                assert read_twice(lines[luck < kept], layout=layout).options.layout is layout
    assert (outcomes[0], outcomes[-1]) == (Layout.TABLE, Layout.LONG)
    assert 1 <= outcomes.count(None) <= 4


def test_indicators_of_the_month_are_no_grid_of_years():
    lines = pd.DataFrame({"year": MONTHS.year, "month": MONTHS.month, "price": np.arange(24) + 0.5})
    lines = lines.join(pd.get_dummies(MONTHS.strftime("%b"), dtype=int)[MONTHS[:12].strftime("%b")])
    assert read_twice(lines).frame.shape == (24, 13)


def test_months_down_and_years_across_name_the_column_that_is_no_year():
    rows = [f'"{month}", 0.5, 1, 0, {n}' for n, month in enumerate(MONTHS[4:12].strftime("%b"))]
    sheet = read_twice("\n".join(['"Month", "Average", "2005", "2006", "2007"', *rows]))
    assert sheet.frame.shape == (24, 1) and '"Average" is not read' in said(sheet)


def test_dense_dates_of_hire_and_a_log_of_figures_alone_are_tables():
    rng = np.random.default_rng(0)
    hired = pd.DataFrame({"Hired": rng.permutation(MONTHS), "Pay": rng.random(24)})
    log = pd.DataFrame({"Date": scattered_days(rng, 150, 200).sort_values()})
    for frame in (hired, log.assign(Amount=rng.random(150))):
        assert read_twice(frame).options.layout is Layout.TABLE


@pytest.mark.parametrize("label", ["{}", "{0} [YR{0}]"])
def test_an_extract_of_indicators_by_country(label):
    years = ",".join(label.format(year) for year in range(2008, 2014))
    rows = [
        f"{land},{land[:3]},{series},NY.{series[:3]},1.5,..,2.5,2.25,3.5,4.5"
        for land in ("Arvania", "Belmora", "Corvia")
        for series in ("Output", "Prices")
    ]
    header, below = f"Country Name,Country Code,Series Name,Series Code,{years}", "Data from: us"
    frame = read_twice("\n".join([header, *rows, ",,,", below])).frame
    assert frame.shape == (6, 6) and list(frame)[:2] == ["Arvania Output", "Arvania Prices"]


def test_two_years_among_other_measures_are_columns_of_a_table():
    rows = [f"P{n},{20 + n},{150 + n}.5,{n}.1,{n}.7" for n in range(12)]
    assert read_twice("\n".join(["Name,Age,Height,2019,2020", *rows])).frame.shape == (12, 5)


def test_codes_in_the_shape_of_dates_and_empty_first_series():
    header = ",".join(["Code", "Name", *MONTHS.strftime("%Y-%m-%d")])
    rows = [",".join([f"7{n}70-{n}", f"F{n}", *[f"{n}.5"] * 24]) for n in range(1, 7)]
    assert read_twice("\n".join([header, *rows])).frame.shape == (24, 6)
    text = "Land,Code,2005,2006,2007\nAld,A,,,\nBel,B,,,\nCor,C,1.5,2.5,3.1\nDun,D,1.1,,3.2\n"
    assert list(read_twice(text).frame) == ["Ald", "Bel", "Cor", "Dun"]


def sections(heading, total, spacer):
    lines = ["Shop,Sales,Cost,Staff"]
    for part in ("North", "South", "East"):
        lines += [heading.format(part)]
        lines += [f"{part[0]}{n},{10 * n},{'' if n == 2 else n},{n}" for n in (1, 2, 3, 6)]
        lines += [*total, *spacer]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("spacer", [[], [",,,"]])
@pytest.mark.parametrize(
    "total", [[], ["Total,120,12,12"], ["Average,30,3.3,3"], [",120,12,12"], ["Subtotal,120,,"]]
)
def test_headings_and_totals_of_sections_are_not_rows(total, spacer):
    sheet = read_twice(sections("{},,,", total, spacer))
    assert sheet.frame["Shop"].str.fullmatch(r"[NSE]\d").all() and len(sheet.frame) == 12
    assert "a section’s heading" in said(sheet)


@pytest.mark.parametrize("name", ["P{}", "Person"])
def test_a_record_of_which_nothing_is_known_is_still_a_row(name):
    rows = [f"{name.format(n)}{'abcdefghijkl'[n]},{n},{n}.5,7" for n in range(12)]
    for at in (3, 8):
        rows[at] = rows[at].split(",")[0] + ",,,"
    assert len(read_twice("\n".join(["Name,A,B,C", *rows])).frame) == 12


def test_two_month_ends_are_one_month_and_a_fill_goes_on_its_series_line(tmp_path):
    lines = ["Date,A,B"]
    for at, end in enumerate(MONTHS):
        working, b = pd.offsets.BMonthEnd().rollback(end), "" if at == 5 else f"-0.0{at % 7}1"
        if working == end:
            lines += [f"{end:%F},0.0{at % 5}2,{b}"]
        else:
            lines += [f"{working:%F},,{b}", f"{end:%F},0.0{at % 5}2,"]
    sheet = read_twice("\n".join(lines) + "\n")
    assert list(sheet.frame.index) == list(MONTHS) and sheet.frame.isna().sum().sum() == 1
    copy = exported(sheet, tmp_path)[0].read_text().splitlines()
    assert [a for a, b in zip(lines, copy, strict=True) if a != b] == ["2019-06-28,,"]
    assert len(sheet_of("\n".join(lines), edition=1).frame) == len(lines) - 1


@pytest.mark.parametrize("add_absent", [False, True])
@pytest.mark.parametrize("spacer", [",", ",,"])
def test_each_security_with_its_own_dates(tmp_path, spacer, add_absent):
    days = pd.bdate_range("2022-06-01", periods=20)
    left = [f"{day:%F},{50 + at}.25" for at, day in enumerate(days) if at not in (3, 4)]
    right = [f"{day:%F},{'' if at == 9 else 200.5 + at}" for at, day in enumerate(days)]
    pairs = [("ALD,", "BIR,"), ("Date,Last",) * 2, *zip([*left, ",", ","], right, strict=True)]
    lines = [spacer.join(pair) for pair in pairs]
    sheet = read_twice("\n".join(lines) + "\n", add_absent=add_absent)
    assert list(sheet.frame) == ["ALD Last", "BIR Last"] and list(sheet.frame.index) == list(days)
    assert sheet.frame.iloc[19].tolist() == [69.25, 219.5]
    copy = exported(sheet, tmp_path)[0].read_text().splitlines()
    changed = [(a, b) for a, b in zip(lines, copy, strict=True) if a != b]
    assert len(changed) == 1 and changed[0][1].startswith(lines[11])


def test_names_above_a_repeated_header_and_a_title_above_a_plain_one():
    rows = [f"{end:%F},USD,{at}.5,EUR,{at}.7" for at, end in enumerate(MONTHS)]
    sheet = read_twice("\n".join([",Alder,,Birch,", "Date,CCY,NAV,CCY,NAV", *rows]))
    assert list(sheet.frame) == ["Alder CCY", "Alder NAV", "Birch CCY", "Birch NAV"]
    plain = read_twice(text_of(returns(), above=["Report,,,", ""]))
    assert list(plain.frame) == ["Alder", "Birch", "Cedar"]


@pytest.mark.parametrize("mark", [" ", ",", "\t"])
@pytest.mark.parametrize("has_header", [False, True])
def test_comment_lines_are_not_data(mark, has_header):
    lines = ["# Readings, by month, from 2 made-up stations, free to use, and to share", "#"]
    lines += [mark.join(["# year" if mark == " " else "year", "month", "a", "b"])] * has_header
    lines += [mark.join(map(str, (d.year, d.month, 370.5 + d.month, 0.25))) for d in MONTHS]
    lines.insert(12, "# the meter was changed on day 3 of this month")
    sheet = read_twice("\n".join(lines) + "\n")
    assert list(sheet.frame.index) == list(MONTHS)
    assert list(sheet.frame) == (["a", "b"] if has_header else ["Column C", "Column D"])


def test_a_hash_may_head_a_column_or_start_a_label():
    rows = [f"#{n},{n}.5,{n}.25" for n in range(1, 9)]
    frame = read_twice("\n".join(["#,A,B", *rows, "x,1.5,2.5"])).frame
    assert list(frame) == ["#", "A", "B"] and len(frame) == 9


def test_a_line_broken_inside_its_text_does_not_end_the_table():
    rows = [f"Web,{n},Some words,yes,{n},{n}.5,no" for n in range(100)]
    rows[60] = "Web,60,Some\n\nwords,yes,60,60.5,no"
    assert len(read_twice("\n".join(["Source,Id,Text,Seen,A,B,Sent", *rows])).frame) >= 100


@pytest.mark.parametrize(
    ("label", "is_named"), [("R2.4.{}", True), ("2021 uke {}", True), ("7{}0-3", False)]
)
def test_what_looks_like_time_and_is_not_understood_is_named(label, is_named):
    labels = [label.format(n) for n in range(1, 21)]
    down = "\n".join(["When,A,B", *(f"{text},1.5,2.5" for text in labels)])
    assert ('"When" holds text like' in said(sheet_of(down))) == is_named
    across = "\n".join([",".join(["Land", *labels]), *(f"L{n}" + ",1.5" * 20 for n in range(5))])
    assert ("look like periods" in said(sheet_of(across))) == is_named


def test_an_assumed_encoding_is_named():
    text = text_of(returns()).replace("Alder", "Café")
    assert "taken to be cp1252" in sheet_of(text.encode("cp1252")).summary
    assert "taken to be" not in sheet_of(text).summary
