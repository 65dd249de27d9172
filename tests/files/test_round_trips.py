"""Seeded random files: reading gives the panel that made them, and writing changes only gaps."""

import calendar
import csv
import io
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.files.samples import assert_reads_as, exported, filled, read_back, sheet_of, workbook_of

NUMBERS = [
    "{:.4f}".format,
    "{:9.4f}".format,
    "{:.2%}".format,
    str,
    lambda v: f"({-v:.4f})" if v < 0 else f"{v:.4f}",
    lambda v: f"{v:.4f}".replace(".", ","),
]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b-%y", "%Y%m", "%B %d, %Y"]
LAYOUTS = ["down", "across", "long by series", "long by date", "years"]


class Case:
    def __init__(self, seed, skips):
        self.choose = choose = random.Random(seed).choice
        rng = np.random.default_rng(seed)
        self.layout = LAYOUTS[seed % len(LAYOUTS)]
        dates = pd.date_range(f"{choose([1998, 2015])}-01-31", periods=48, freq="ME", unit="us")
        values = rng.normal(0.004, 0.02, (48, choose([2, 3, 6]))).round(4)
        values[1:-1][rng.random(values[1:-1].shape) < 0.15] = np.nan
        values[(np.isnan(values)).all(axis=1), 0] = 0.01
        self.whole = pd.DataFrame(
            values, dates, [f"Fonds {c} é" for c in "ABCDEF"][: values.shape[1]]
        )
        skipped = dates[12:24] if self.layout == "years" else dates[[5, 6, 30]]
        self.skipped = skipped if skips else dates[:0]
        self.whole.loc[self.skipped] = np.nan
        self.order = choose([1, -1])
        self.omits_gaps = skips

    @property
    def expected(self):
        return self.whole[:: self.order] if self.layout in ("down", "across") else self.whole

    def rows(self, date, number):
        frame = self.whole.drop(self.skipped)[:: self.order]
        if self.layout == "years":
            rows = [["Year", "Fund", *calendar.month_abbr[1:], "YTD"]]
            for year in frame.index.year.unique():
                for name, values in self.whole.loc[str(year)].items():
                    rows.append([year, name, *map(number, values), number(0.1)])
        elif self.layout.startswith("long"):
            lines = [(day, name) for name in frame for day in frame.index]
            if self.layout == "long by date":
                lines = [(day, name) for day in frame.index for name in frame]
            rows = [["Date", "Fund", "Currency", "Return"]]
            for day, name in lines:
                if not (self.omits_gaps and np.isnan(frame.loc[day, name])):
                    rows.append([date(day), name, "EUR", number(frame.loc[day, name])])
        else:
            rows = [["Date", *frame]]
            rows += [[date(day), *map(number, values)] for day, values in frame.iterrows()]
            if self.layout == "across":
                rows = [list(row) for row in zip(*rows, strict=True)]
        return (
            self.choose([[], [["Net returns"], []]])
            + rows
            + self.choose([[], [[], ["Source: us"]]])
        )

    def text(self):
        choose = self.choose
        spell, gap, form = choose(NUMBERS), choose(["", "NA", "#N/A", "-", "-99.99"]), choose(DATES)
        rows = self.rows(
            lambda d: d.strftime(form), lambda v: gap if np.isnan(v) else spell(float(v))
        )
        self.delimiter, self.encoding = (
            choose(",;\t"),
            choose(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
        )
        text, end = io.StringIO(), choose(["\n", "\r\n", "\r"])
        quoting = choose([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(text, delimiter=self.delimiter, lineterminator=end, quoting=quoting).writerows(
            rows
        )
        return text.getvalue().removesuffix(choose(["", end])).encode(self.encoding)

    def cells(self, data):
        return list(
            csv.reader(io.StringIO(data.decode(self.encoding), ""), delimiter=self.delimiter)
        )


def assert_reopens(path, completion, sheet, tolerance):
    again, is_fill = read_back(path), completion.filled.to_numpy()
    assert again.options.layout is sheet.options.layout
    pd.testing.assert_frame_equal(again.frame, completion.frame, atol=tolerance, rtol=0)
    assert np.array_equal(again.frame.to_numpy()[~is_fill], sheet.frame.to_numpy()[~is_fill])


@pytest.mark.parametrize("seed", range(60))
def test_text_changes_only_in_its_gaps(seed, tmp_path):
    case = Case(seed, skips=False)
    sheet = sheet_of(source := case.text())
    assert_reads_as(sheet, case.expected)
    copy, listing = exported(sheet, tmp_path, completion=(completion := filled(sheet)))
    assert_reopens(copy, completion, sheet, 0.5001e-4)

    # The listed cells differ, and every character outside them is the same.
    lines = copy.read_bytes().decode(case.encoding).splitlines(keepends=True)
    old, new = case.cells(source), case.cells(copy.read_bytes())
    fills = pd.read_csv(listing)
    assert len(fills) == sheet.frame.isna().sum().sum()
    changed = {
        f"{openpyxl.utils.get_column_letter(column + 1)}{row + 1}"
        for row, pair in enumerate(zip(old, new, strict=True))
        for column, (before, after) in enumerate(zip(*pair, strict=True))
        if before != after
    }
    assert changed == set(fills["cell"])
    for row, line in enumerate(source.decode(case.encoding).splitlines(keepends=True)):
        assert skeleton(line, old[row], new[row]) == skeleton(lines[row], new[row], old[row])
    assert copy.read_bytes()[:3] == source[:3]


def skeleton(line, cells, others):
    """The line's own characters, without the cells that differ from `others`."""
    pieces, at = [], 0
    for cell, other in zip(cells, others, strict=True):
        length = len(cell) + 2 * line.startswith('"', at)
        pieces.append(line[at : at + length] if cell == other else "")
        pieces.append(line[at + length : at + length + 1])
        at += length + 1
    return [*pieces, line[at:]]


@pytest.mark.parametrize("seed", range(100, 160))
def test_absent_periods_and_cells_are_inserted_in_order(seed, tmp_path):
    case = Case(seed, skips=True)
    sheet = sheet_of(case.text(), add_absent=True)
    assert_reads_as(sheet, case.expected)
    copy = exported(sheet, tmp_path, completion=(completion := filled(sheet)))[0]
    assert_reopens(copy, completion, sheet, 0.5001e-4)

    # The copy has the lines that the same program would have written had nothing been absent.
    complete = Case(seed, skips=False)
    written, expected = case.cells(copy.read_bytes()), complete.cells(complete.text())
    keys = slice(0, {"down": 1, "years": 2}.get(case.layout, 3))
    if case.layout == "across":
        assert max(written, key=len) == max(expected, key=len)
    else:
        assert [row[keys] for row in written] == [row[keys] for row in expected]


@pytest.mark.parametrize("seed", range(200, 220))
@pytest.mark.parametrize("skips", [False, True])
def test_a_workbook_changes_only_in_its_gaps(seed, skips, tmp_path):
    case = Case(seed, skips)
    gap, date = (
        case.choose([None, "#N/A", "n/a"]),
        case.choose([pd.Timestamp.date, "{:%b-%y}".format]),
    )
    rows = case.rows(date, lambda value: gap if np.isnan(value) else float(value))
    sheet = sheet_of(
        source := workbook_of(Notes=[["Ours"]], Data=rows), "funds.xlsx", add_absent=True
    )
    assert_reads_as(sheet, case.expected)
    (copy,) = exported(sheet, tmp_path, completion=(completion := filled(sheet)))
    assert_reopens(copy, completion, sheet, 0)

    old, new = openpyxl.load_workbook(io.BytesIO(source)), openpyxl.load_workbook(copy)
    listed = {row[0].value for row in new["NSOM fills"].iter_rows(min_row=2)} - {None}
    table = new["Data filled" if skips else "Data"]
    assert listed == {cell.coordinate for row in table for cell in row if cell.fill.fill_type}
    assert len(listed) == sheet.frame.isna().sum().sum()
    changed = {
        c.coordinate
        for row in new["Data"]
        for c in row
        if c.value != old["Data"][c.coordinate].value
    }
    assert changed == (set() if skips else listed)
