"""One format for a column of dates, and the calendar that they make."""

import datetime

import pandas as pd
import pytest

from nsom_engine.data.dates import dates_in
from nsom_engine.reading import Ambiguous
from tests.files.samples import (
    assert_reads_as,
    returns,
    rows_of,
    said,
    sheet_of,
    text_of,
    workbook_of,
)

PANEL = returns()


def dates_of(texts, title="Date", **options):
    lines = [f"{text};{at}.5" for at, text in enumerate(texts)]
    return (
        sheet_of("\n".join([f"{title};x", *lines]), **options)
        .frame.index.strftime("%Y-%m-%d")
        .tolist()
    )


@pytest.mark.parametrize(
    "date",
    [
        "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d", "%Y%m", "%Y-%m",
        "%m/%Y", "%b-%y", "%b %Y", "%B %Y", "%y-%b", "%d-%b-%y", "%d%b%Y", "%B %d, %Y",
        "%a %d %b %Y", "%YM%m", "%y-%m-%d",
        "%Y.%m", "%m/%y", "%b'%y", "%Y-%m-%d 00:00:00", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00 AM",
        "%Y-%m-%d 00:00:00-05:00", "%Y年%m月%d日", "%Y%m.0",
        lambda day: str((day - pd.Timestamp("1899-12-30")).days),
    ],
)  # fmt: skip
@pytest.mark.parametrize("title", ["Date", ""])
def test_formats(date, title):
    header = [f"{title};Alder;Birch;Cedar"]
    if date == "%Y.%m" and not title:
        header = ["Month;Alder;Birch;Cedar"]
    assert_reads_as(sheet_of(text_of(PANEL, header=header, date=date, delimiter=";")), PANEL)


@pytest.mark.parametrize("form", ["{y}Q{q}", "{y}-Q{q}", "Q{q} {y}", "{q}Q{yy}", "{y} T{q}"])
def test_quarters(form):
    quarterly = returns(freq="QE")

    def date(day):
        return form.format(y=day.year, yy=day.year % 100, q=day.quarter)

    assert_reads_as(sheet_of(text_of(quarterly, date=date)), quarterly)


def test_one_late_day_settles_the_whole_column():
    assert dates_of(["01/02/2020", "02/02/2020", "13/02/2020"])[0] == "2020-02-01"
    assert dates_of(["02/01/2020", "02/02/2020", "02/13/2020"])[0] == "2020-02-01"


def test_the_firsts_of_the_months_are_not_the_first_days_of_january():
    starts = pd.date_range("2019-01-01", periods=20, freq="MS")
    for form in ("%d/%m/%Y", "%m/%d/%Y"):
        assert dates_of(starts.strftime(form)) == starts.strftime("%Y-%m-%d").tolist()


def test_truly_ambiguous_dates_are_asked_about():
    texts = ["01/01/2020", "01/02/2020", "01/03/2020"]
    with pytest.raises(Ambiguous, match=r'"01/02/2020" in A3') as question:
        dates_of(texts)
    assert question.value.option == "day_first"
    assert question.value.choices == ((True, "1 February 2020"), (False, "2 January 2020"))
    assert dates_of(texts, day_first=True)[1] == "2020-02-01"
    assert dates_of(texts, day_first=False)[1] == "2020-01-02"
    assert dates_of(texts, "Date (dd/mm/yyyy)")[1] == "2020-02-01"


def test_two_digit_years_cross_the_century():
    assert dates_of(["Nov-99", "Dec-99", "Jan-00"]) == ["1999-11-30", "1999-12-31", "2000-01-31"]
    assert dates_of(["Nov-65", "Dec-65", "Jan-66"])[0] == "1965-11-30"


@pytest.mark.parametrize("mark", ["*", " (e)", " est."])
def test_a_month_marked_as_an_estimate(mark):
    assert dates_of(["Oct-20", "Nov-20", "Dec-20" + mark])[-1] == "2020-12-31"


def test_financial_years():
    assert dates_of(["Jun-15", "Jun-16", "Jun-17"])[0] == "2015-06-30"
    assert dates_of(["FY2015", "FY2016", "FY2017"], "Period")[0] == "2015-12-31"


def test_days_without_a_year_are_not_taken_for_years():
    sheet = sheet_of("Date,x\n01-Jan,1.5\n02-Jan,\n03-Jan,1.7")
    assert sheet.frame["Date"].tolist() == ["01-Jan", "02-Jan", "03-Jan"]
    assert "Read without dates" in said(sheet)


def test_a_workbooks_dates_may_be_partly_text_or_serials():
    rows = rows_of(PANEL)
    rows[3][0], rows[5][0] = "31/03/2019", 43616
    assert_reads_as(sheet_of(workbook_of(Data=rows)), PANEL)


def test_dates_that_a_spreadsheet_turned_round_are_put_right():
    daily = returns(60, freq="B")
    rows = rows_of(daily)
    for row in rows[1:]:
        day = row[0]
        row[0] = f"{day:%d/%m/%Y}" if day.day > 12 else datetime.date(day.year, day.day, day.month)
    sheet = sheet_of(workbook_of(Data=rows))
    assert_reads_as(sheet, daily)
    assert "swapped" in said(sheet)


def test_a_date_typed_in_another_format_is_read_if_it_leaves_no_doubt():
    texts = ["31/01/2020", "29 Feb 2020", "31/03/2020", "30/04/20", "2020-05-31", "30/06/2020"]
    texts += ["31/07/2020", "31/08/2020"]
    assert dates_of(texts) == pd.date_range("2020-01-31", periods=8, freq="ME").astype(str).tolist()


@pytest.mark.parametrize("freq", ["ME", "MS", "BME", "BMS", "QE", "YE", "W-FRI", "D"])
@pytest.mark.parametrize("order", [1, -1])
def test_absent_periods_are_reported_and_can_be_added(freq, order):
    whole = returns(30, freq=freq)
    absent = whole.index[[7, 8, 20]]
    text = text_of(whole.drop(absent)[::order])
    sheet = sheet_of(text)
    assert sheet.absent_dates.equals(absent)
    assert len(sheet.frame) == 27
    assert "3 absent" in said(sheet)
    whole.loc[absent] = float("nan")
    assert_reads_as(sheet_of(text, add_absent=True), whole[::order])


def test_weekends_and_holidays_are_not_absent_but_a_long_hole_is():
    daily = returns(200, freq="B")
    assert not sheet_of(text_of(daily.drop(daily.index[[10, 30, 31]]))).notes
    sheet = sheet_of(text_of(daily.drop(daily.index[50:70])))
    assert sheet.absent_dates.equals(daily.index[50:70])
    assert "29-day hole" in said(sheet)


def test_repeated_dates_are_kept_and_reported():
    twice = PANEL.iloc[[0, 1, 2, 3, 3, 4, 5]]
    sheet = sheet_of(text_of(twice))
    assert_reads_as(sheet, twice)
    assert "Repeated dates are all kept (1): 2019-04-30" in said(sheet)


def test_the_dates_of_a_frame():
    days = pd.DatetimeIndex(["2020-01-31", "2020-02-29"])
    for values in (days.tz_localize("UTC"), days.to_period("M"), days.date, ["Jan-20", "Feb-20"]):
        assert list(dates_in(pd.Series(values))) == list(days)
    for values in ([202001, 202002], ["a", "b"], [1.5, 2.5], ["1.5", "2.5"], [None, None]):
        assert dates_in(pd.Series(values)) is None
