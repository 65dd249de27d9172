"""Small made-up files that release 0.1.0 misreads or fills wrongly. See `make_projects`."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from tests.released import sheets

FILES = {}


def file(suffix):
    """Registers a maker. It is given a generator, and returns text or bytes."""
    return lambda maker: FILES.setdefault(maker.__name__ + suffix, maker)


def funds(rows=18, columns=3):
    return sheets.with_gaps(sheets.returns(rows, columns).round(4), 0.1, seed=9)


def prices(rows=18, columns=3, frequency="ME"):
    return sheets.with_gaps(sheets.navs(rows, columns, frequency=frequency).round(2), 0.1, seed=9)


def _holed(values, *places):
    return pd.Series(values).mask(pd.RangeIndex(len(values)).isin(places))


def _csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False, float_format="%g")


def _long(frame):
    return frame.rename_axis(columns="Fund").stack().rename("Return").reset_index()


def _days(rng, start, span, count):
    return pd.Timestamp(start) + pd.to_timedelta(rng.choice(span, count, replace=False), "D")


@file(".csv")
def absent_cells(rng):
    return _long(funds()).drop([7, 20, 21, 40]).to_csv(index=False)


@file(".csv")
def sales_as_long_layout(rng):
    lines = _long(sheets.returns(14, 3, frequency="D")).sample(frac=0.6, random_state=rng)
    lines = lines.sort_index().reset_index(drop=True)
    amounts = _holed(rng.uniform(5, 90, len(lines)).round(2), 11)
    return _csv(Day=lines["Date"], Till=lines["Fund"].str.replace("Fund", "Till"), Amount=amounts)


@file(".csv")
def repeated_line(rng):
    lines = _long(funds())
    again = lines.loc[[lines["Return"].isna().idxmax(), 10]].assign(Return=[np.nan, np.nan])
    return pd.concat([lines, again]).sort_index(kind="stable").to_csv(index=False)


@file(".csv")
def birth_dates(rng):
    born, weights = _days(rng, "1950-01-01", 15_000, 7), rng.normal(75, 9, 7).repeat(3)
    return _csv(
        Patient=[f"P{n:02}" for n in range(7) for _ in range(3)],
        Born=born.repeat(3),
        Visit=[1, 2, 3] * 7,
        Weight=_holed((weights + rng.normal(size=21)).round(1), 4, 15),
    )


@file(".csv")
def hire_dates(rng):
    grades = rng.integers(1, 6, 20)
    return _csv(
        Hired=_days(rng, "2008-01-01", 5000, 20).sort_values(),
        Grade=grades,
        Salary=_holed((9000 * grades + rng.normal(30_000, 900, 20)).round(-1), 0, 9, 19),
    )


@file(".csv")
def key_as_series(rng):
    rain = rng.normal(700, 60, 24).round(1)
    return _csv(
        Year=[*range(2011, 2019)] * 3,
        Gauge=np.repeat([4021, 4388, 4390, 5107], [8, 5, 3, 8]),  # one was replaced
        Valley=np.repeat(["Upper", "Middle", "Lower"], 8),
        Rain=_holed(rain, 3, 12),
        Runoff=_holed((0.4 * rain + rng.normal(0, 5, 24)).round(1), 18),
    )


@file(".csv")
def section_rows(rng):
    lines = ["Branch,Sales,Wages,Rent"]
    for region in ("Coast", "Hills", "Plains"):
        figures = (rng.uniform(200, 600, (5, 1)) * rng.normal([1, 0.4, 0.1], 0.02, (5, 3))).round()
        rows = [[f"{region} {n + 1}", *(f"{x:.0f}" for x in row)] for n, row in enumerate(figures)]
        rows[2][2] = ""
        total = ",".join(f"{x:.0f}" for x in figures.sum(axis=0))
        lines += [f"{region.upper()},,,", *map(",".join, rows), f"Subtotal,{total}", ",,,"]
    return "\n".join(lines[:-1]) + "\n"


@file(".csv")
def years_with_codes(rng):
    names = pd.MultiIndex.from_product(
        [["Norland", "Sudia", "Estmark", "Westany"], ["Output", "Literacy"]],
        names=["Country Name", "Series Name"],
    )
    values = np.array([[4e6], [70]] * 4) * rng.normal(1.01, 0.01, (8, 6)).cumprod(axis=1)
    frame = pd.DataFrame(values, names, [f"{year} [YR{year}]" for year in range(2014, 2020)])
    frame.iloc[1, 2] = frame.iloc[3, 3:5] = frame.iloc[4, 1] = np.nan
    return frame.round(1).to_csv(na_rep="..")


@file(".tsv")
def flagged_figures(rng):
    cells = (prices(10, 4, "YE").T - 20).map("{:.1f} ".format).replace("nan ", ": ")
    cells.iloc[:2, -1] += "p"
    cells.iloc[2, 3] = ": c"
    cells.columns = cells.columns.year
    return cells.to_csv(sep="\t", index_label="geo\\time")


@file(".csv")
def volumes_in_millions(rng):
    volumes = [f"{x / 1000:.2f}M" if x > 999 else f"{x:.2f}K" for x in rng.uniform(400, 2500, 18)]
    return prices(18, 2, "B").assign(Volume=_holed(volumes, 6).to_numpy()).to_csv()


@file(".csv")
def minus_200_with_times(rng):
    hours, wave = pd.date_range("2019-03-14", periods=36, freq="h"), np.sin(np.arange(36) / 4)
    return _csv(
        Date=hours.strftime("%d/%m/%Y"),
        Time=hours.strftime("%H.%M.%S"),
        Ozone=_holed((90 + 60 * wave + rng.normal(0, 4, 36)).round(), 8, 9, 22).fillna(-200),
        Warmth=_holed((12 + 4 * wave + rng.normal(0, 0.4, 36)).round(1), 14),
    )


@file(".csv")
def iso_weeks(rng):
    return prices().set_axis([f"2021-W{n:02}" for n in range(1, 19)]).to_csv(index_label="Week")


@file(".csv")
def dates_for_each_series(rng):
    both = sheets.navs(20, 2, frequency="W").round(2)
    first, second = (both[name].drop(both.index[n]) for name, n in zip(both, (4, 11), strict=True))
    pairs = [first.reset_index(), second.reset_index()]
    pairs[0].iloc[13, 1] = np.nan
    return pd.concat(pairs, axis=1).to_csv(index=False)


@file(".txt")
def hash_comments(rng):
    lines = ["# Made-up readings, by month", "# A missing reading is -9.99", "# year month a b"]
    for date, (a, b) in prices(18, 2).fillna(-9.99).iterrows():
        lines.append(f"{date.year:6}{date.month:4}{a:10.2f}{b:10.2f}")
    return "\n".join(lines) + "\n"


@file(".csv")
def accounting_dash(rng):
    fees = [" -   " if n % 4 == 1 else f" {x:,.2f} " for n, x in enumerate(rng.uniform(9, 2e3, 18))]
    return prices(18, 2).assign(Fees=fees).to_csv()


@file(".csv")
def cp1251(rng):
    frame = funds().set_axis(["Фонд", "Индекс", "Облигации"], axis=1).rename_axis("Дата")
    return frame.to_csv(sep=";", decimal=",", lineterminator="\r\n").encode("cp1251")


@file(".csv")
def half_yearly(rng):
    return funds(36).assign(Property=sheets.returns(36, 1, 5).iloc[5::6, 0].round(4)).to_csv()


@file(".csv")
def skip_pattern(rng):
    has_car = rng.random(36) < 0.5
    return _csv(
        Age=rng.integers(20, 70, 36),
        Car=np.where(has_car, "yes", "no"),
        Mileage=np.where(has_car, rng.integers(30, 200, 36) * 100, np.nan),
        Height=_holed(rng.normal(172, 8, 36).round(1), 5, 21),
    )


@file(".csv")
def coded_category(rng):
    codes = rng.choice([100, 200, 500, 900], 36)
    return _csv(
        Department=_holed(codes, 3, 17, 28),
        Hours=rng.normal(38, 3, 36).round(1),
        Pay=(codes / 90 + rng.normal(20, 2, 36)).round(2),
    )


@file(".csv")
def many_categories(rng):
    towns = rng.permutation(np.arange(27).repeat(3))
    return _csv(
        County=_holed([f"County {town}" for town in towns], 2, 30, 55, 71),
        Distance=(10 * towns + rng.normal(0, 0.5, len(towns))).round(1),
    )


@file(".csv")
def negative_rates(rng):
    rates = np.linspace(0.9, -0.5, 24)[:, None] + [0, 0.45, 1.1] + rng.normal(0, 0.02, (24, 3))
    frame = pd.DataFrame(rates.round(2), funds(24).index, ["1Y", "5Y", "10Y"])
    frame.iloc[14:22, 0] = frame.iloc[19:23, 1] = np.nan
    return frame.to_csv()


@file(".csv")
def split_in_gap(rng):
    frame = prices(24)
    frame.iloc[13:, 1] /= 5
    frame.iloc[11:14, 1] = np.nan
    return frame.round(2).to_csv()


def _workbook(frame, formulas=lambda row, values: ()):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.set_properties({"created": datetime(2020, 1, 1)})
        sheet = book.add_worksheet("Returns")
        sheet.write_row(0, 0, ["Date", *frame])
        for row, (date, values) in enumerate(frame.iterrows(), 1):
            sheet.write_row(row, 0, [date, *(None if np.isnan(x) else x for x in values)])
            for column, (name, formula, value) in enumerate(formulas(row + 1, values), 4):
                sheet.write(0, column, name)
                sheet.write_formula(row, column, formula, None, value)
    return data.getvalue()


@file(".xlsx")
def computed_columns(rng):
    def formulas(row, values):
        ratio = "#DIV/0!" if np.isnan(values.iloc[1]) else values.fillna(0).iloc[0] / values.iloc[1]
        double = "" if np.isnan(values.iloc[2]) else 2 * values.iloc[2]
        yield "Portfolio", f"=(B{row}+C{row}+D{row})/3", values.sum() / 3
        yield "Ratio", f"=B{row}/C{row}", ratio
        yield "Geared", f'=IF(D{row}="","",2*D{row})', double

    frame = sheets.returns(18, 3).round(4)
    frame.iloc[4, 0] = frame.iloc[9, 1] = frame.iloc[13, 2] = np.nan
    return _workbook(frame, formulas)


def workbook():
    return _workbook(funds())


@file(".parquet")
def int96_dates(rng):
    table = sheets.with_gaps(sheets.table(24)[["income", "spend"]], 0.1)
    until = [datetime(9999, 12, 31) if n % 3 else datetime(2021, 1 + n // 3, 9) for n in range(24)]
    columns = {**table.to_dict("series"), "valid_until": pa.array(until, pa.timestamp("us"))}
    data = io.BytesIO()
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table(columns), data, compression="gzip", **options)
    return data.getvalue()
