"""Every layout gives dates as the index and one column for each series."""

import calendar

import numpy as np
import pandas as pd
import pytest

from nsom_engine.reading import Layout
from nsom_engine.support.errors import ReadError
from tests.files.samples import (
    NAMES,
    assert_reads_as,
    exported,
    lines_of,
    read_back,
    returns,
    said,
    sheet_of,
    text_of,
    workbook_of,
)

PANEL = returns()
MONTHS = list(calendar.month_abbr)[1:]


def cells(values):
    return ",".join("" if np.isnan(value) else str(value) for value in values)


def test_newest_first_keeps_the_files_order():
    sheet = sheet_of(text_of(PANEL[::-1]))
    assert_reads_as(sheet, PANEL[::-1])
    assert sheet.summary == "3 series × 14 months, dates down the rows, newest first"


def test_dates_in_the_last_column_or_after_row_numbers():
    assert_reads_as(sheet_of(PANEL.assign(Date=PANEL.index).to_csv(index=False)), PANEL)
    assert_reads_as(sheet_of(PANEL.reset_index(names="Date").to_csv()), PANEL)


@pytest.mark.parametrize(
    ("titles", "date"),
    [("Year,Month", "%Y,%m"), ("Month,Year", "%B,%Y"), ("year,month,day", "%Y,%m,%d")],
)
def test_dates_in_several_columns(titles, date):
    text = text_of(PANEL, header=[f"{titles},Alder,Birch,Cedar"], date=date)
    assert_reads_as(sheet_of(text), PANEL)


def test_a_year_given_once_for_its_months():
    def date(day):
        return day.strftime("%Y,%b" if day.month == 1 else ",%b")

    assert_reads_as(
        sheet_of(text_of(PANEL, header=["Year,Month,Alder,Birch,Cedar"], date=date)), PANEL
    )


def test_a_date_and_a_time():
    hourly = returns(30, freq="h")
    text = text_of(hourly, header=["Date,Time,Alder,Birch,Cedar"], date="%Y-%m-%d,%H:%M")
    assert_reads_as(sheet_of(text), hourly)


@pytest.mark.parametrize(
    "text",
    [
        "name,born,pay\nAnn,01/02/1990,10\nBob,05/06/1971,\nCy,03/03/1985,12\nDi,11/10/1999,9",
        "kind,mass,year\na,1.5,2007\nb,1.7,2007\na,,2007\nb,1.1,2008\na,1.2,2008\na,1.3,2008",
        "id,x\n200010,1.5\n200011,\n200012,2.5\n200013,1",
        "price,x\n1999,1.5\n2000,\n2001,2.5\n2002,1",
        "time,x\n0.5,1.5\n1.0,\n1.5,2.5\n2.0,1",
        "salary,x\n41000,1.5\n43500,\n45000,2.5\n52000,1",
    ],
)
def test_not_every_date_makes_a_panel(text):
    assert sheet_of(text).options.layout is Layout.TABLE


@pytest.mark.parametrize("date", ["%Y-%m-%d", "%b-%y", "%Y%m", "%d/%m/%Y", "%Y%m%d", "%YM%m"])
@pytest.mark.parametrize(
    ("titles", "described"),
    [
        ("Fund", "{}"),
        ("", "{}"),
        ("Strategy,Fund name,Fee,Launched", "Macro,{},1.5,2001-05-31"),
        ("ISIN,Fund", "LU00{0},{0}"),
    ],
)
def test_dates_across(date, titles, described):
    lines = [f"{titles},{','.join(PANEL.index.strftime(date))},YTD"]
    lines += [f"{described.format(name)},{cells(PANEL[name])},0.5" for name in NAMES]
    sheet = sheet_of("\n".join(["Returns", "", *lines, "", "Source: the funds"]))
    assert sheet.options.layout is Layout.ACROSS
    assert_reads_as(sheet, PANEL)


def test_years_across():
    yearly = returns(8, freq="YE")
    lines = [f"Country,{','.join(yearly.index.strftime('%Y'))}"]
    assert_reads_as(sheet_of("\n".join(lines + [f"{n},{cells(yearly[n])}" for n in NAMES])), yearly)


def test_months_across_under_their_years():
    lines = [",2019" + "," * 12 + "2020,", "Fund," + ",".join(PANEL.index.strftime("%b"))]
    assert_reads_as(sheet_of("\n".join(lines + [f"{n},{cells(PANEL[n])}" for n in NAMES])), PANEL)


def test_dates_across_with_several_rows_for_each_fund():
    rows = [["Fund", "Figure", *PANEL.index.to_pydatetime()]]
    labels = [["Alder", "Net"], [None, "Gross"], ["Birch", "Net"]]
    rows += [[*label, *PANEL[name]] for label, name in zip(labels, NAMES, strict=True)]
    expected = PANEL.set_axis(["Alder Net", "Alder Gross", "Birch Net"], axis=1)
    assert_reads_as(sheet_of(workbook_of(Data=rows)), expected)


@pytest.mark.parametrize("form", ["Return %Y-%m", "X%Y.%m.%d", "%Y-%m-%d net"])
def test_dates_across_with_words_round_them(form):
    lines = [f"Fund,{','.join(PANEL.index.strftime(form))}"]
    assert_reads_as(sheet_of("\n".join(lines + [f"{n},{cells(PANEL[n])}" for n in NAMES])), PANEL)


@pytest.mark.parametrize("form", ["%b-%y,", "%b-%y,%b-%y"])
def test_dates_across_with_several_columns_for_each_date(form, tmp_path):
    both = pd.concat([PANEL.add_prefix("Net "), (PANEL * 2).add_prefix("Gross ")], axis=1)
    given = both.drop(both.index[8])
    lines = [f",{','.join(given.index.strftime(form))}", "Fund" + ",Net,Gross" * len(given)]
    lines += [f"{n},{cells(given.filter(like=n).to_numpy().ravel())}" for n in NAMES]
    assert_reads_as(sheet_of("\n".join(lines)), given)
    copy = exported(sheet_of("\n".join(lines), add_absent=True), tmp_path)[0]
    assert read_back(copy).frame.where(given.notna()).equals(given.reindex(both.index))
    assert read_back(copy).frame.notna().all().all()


LONG = PANEL.rename_axis("date").reset_index().melt("date", var_name="fund").dropna()


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG.sort_values(["date", "fund"]),
        LONG.sort_values(["fund", "date"], ascending=[True, False]),
        LONG[["fund", "date", "value"]],
        LONG.assign(exported="2021-05-03")[["exported", "date", "fund", "value"]],
        LONG.assign(ticker=LONG["fund"].where(LONG.index < 35, "New"))[
            ["date", "ticker", "fund", "value"]
        ],
        LONG[["value", "fund", "date"]],
        LONG.assign(currency="USD", fee=1.5, status=np.resize(["final", "estimate"], len(LONG))),
        LONG.assign(fund=LONG["fund"].mask(LONG["fund"].duplicated())),
        LONG.sort_values(["date", "fund"]).assign(date=lambda t: t.date.mask(t.date.duplicated())),
        LONG.assign(date=LONG["date"].dt.strftime("%Y%m")),
        LONG.assign(fund=LONG["fund"].where(LONG.index != 3, "Alder ")),
        LONG.assign(fund=LONG["fund"].where(LONG.index != 0, "ALDER.")),
    ],
)
@pytest.mark.parametrize("row_numbers", [False, True])
def test_long(table, row_numbers):
    sheet = sheet_of(table.to_csv(index=row_numbers))
    assert sheet.options.layout is Layout.LONG
    assert_reads_as(sheet, PANEL)


def test_long_with_numbers_for_names():
    table = LONG.assign(fund=LONG["fund"].map({"Alder": 10107, "Birch": 14593, "Cedar": 12490}))
    text = table.rename(columns={"fund": "who"}).to_csv(index=False)
    assert_reads_as(sheet_of(text), PANEL.set_axis(["10107", "14593", "12490"], axis=1))


def test_long_with_two_values_or_two_names():
    expected = [f"{name} {part}" for name in NAMES for part in ("value", "size")]
    wide = LONG.assign(size=LONG["value"] * 2)
    assert list(sheet_of(wide.to_csv(index=False)).frame) == expected
    longer = wide.melt(["date", "fund"], value_name="figure")
    assert sorted(sheet_of(longer.to_csv(index=False)).frame) == sorted(expected)


def test_long_keeps_both_figures_for_a_repeated_date():
    sheet = sheet_of(LONG.to_csv(index=False) + "2019-04-30,Birch,0.5\n")
    assert sheet.frame.loc["2019-04-30", "Birch"].tolist() == [PANEL.iloc[3, 1], 0.5]
    assert "Repeated dates" in said(sheet)


def test_a_line_without_a_name_is_not_given_to_the_fund_above():
    table = LONG.sort_values(["date", "fund"])
    table.iloc[1, 1] = ""
    frame = sheet_of(table.to_csv(index=False)).frame
    assert frame["(no name)"].dropna().tolist() == [PANEL.iloc[0, 1]]


def test_long_matches_month_ends_with_last_business_days():
    business = LONG["date"] - pd.offsets.MonthBegin() + pd.offsets.BMonthEnd(0)
    table = LONG.assign(date=LONG["date"].where(LONG["fund"] != "Birch", business))
    expected = PANEL.copy()
    assert_reads_as(sheet_of(table.to_csv(index=False)), expected)


TWO_YEARS = returns(24)


def grid_lines(name, label="{year}"):
    return [
        f"{label.format(year=year, name=name)},{cells(TWO_YEARS.loc[str(year), name])},0.5"
        for year in (2020, 2019)
    ]


@pytest.mark.parametrize(
    "months",
    [MONTHS, list(calendar.month_name)[1:], list("JFMAMJJASOND"), list(map(str, range(1, 13))),
     ["Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"]],
)  # fmt: skip
def test_a_fact_sheet(months):
    lines = ["Net returns", f"Year,{','.join(months)},YTD", *grid_lines("Birch"), "* Estimated"]
    sheet = sheet_of("\n".join(lines))
    assert_reads_as(sheet, TWO_YEARS[["Birch"]].set_axis(["Value"], axis=1))
    assert "YTD" in said(sheet)


def test_a_fact_sheet_with_a_benchmark():
    pairs = zip(grid_lines("Alder", "{year},{name}"), grid_lines("Birch", ",{name}"), strict=True)
    lines = [f",,{','.join(MONTHS)},Year", *(line for pair in pairs for line in pair)]
    assert_reads_as(sheet_of("\n".join(lines)), TWO_YEARS[["Alder", "Birch"]])


def test_a_fact_sheet_with_years_across():
    values = TWO_YEARS["Birch"].to_numpy().reshape(2, 12).T
    lines = [
        "Month,2019,2020",
        *(f"{m},{cells(v)}" for m, v in zip(MONTHS, values, strict=False)),
        "YTD,1,2",
    ]
    assert_reads_as(sheet_of("\n".join(lines)), TWO_YEARS[["Birch"]].set_axis(["Value"], axis=1))


def test_a_financial_year():
    header = f"Year,{','.join(MONTHS[3:] + MONTHS[:3])}"
    frame = sheet_of(f"{header}\n2019/20,{cells(range(12))}\n2020/21,{cells(range(12, 24))}").frame
    assert frame.index.equals(pd.date_range("2019-04-30", periods=24, freq="ME", unit="us"))
    assert frame["Value"].tolist() == list(range(24))


def test_a_young_funds_fact_sheet():
    frame = sheet_of("Year,Sep,Oct,Nov,Dec,YTD\n2019,1.5,,0.5,1,3").frame
    assert frame.index.equals(pd.date_range("2019-09-30", periods=4, freq="ME", unit="us"))


def test_a_fact_sheet_of_numbered_funds():
    lines = grid_lines("Alder", "17,{year}")[:1] + grid_lines("Birch", "23,{year}")
    frame = sheet_of("\n".join([f"Fund id,Year,{','.join(MONTHS)},YTD", *lines])).frame
    assert frame["23"].equals(TWO_YEARS["Birch"])
    assert frame["17"].count() == 12


def test_a_grid_of_quarters():
    frame = sheet_of("Year,Q1,Q2,Q3,Q4,Total\n2019,1,2,,4,7\n2020,5,6,7,8,26").frame
    assert frame.index.equals(pd.date_range("2019-03-31", periods=8, freq="QE", unit="us"))


def test_the_layout_can_be_overruled():
    text = LONG.to_csv(index=False)
    assert sheet_of(text, layout="down").frame.shape == (len(LONG), 2)
    assert sheet_of(text, layout="table").frame.shape == (len(LONG), 3)
    with pytest.raises(ReadError, match="needs a header row of dates"):
        sheet_of("\n".join(["Date,Alder,Birch,Cedar", *lines_of(PANEL)]), layout="across")
