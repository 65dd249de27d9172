"""What NSOM took the sheet to be: listed before filling, overruled by a tick, and reported."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtTest import QTest

from nsom_engine.data.status import Status
from nsom_engine.reading import Ambiguous, read_block
from nsom_engine.report.gap_picture import GapGrid
from nsom_engine.settings import Assumed, Quantity
from nsom_gui.common.theme import DARK, LIGHT
from nsom_gui.document.marks import Mark, MarkPainter
from nsom_gui.panels.assumptions import FullList
from tests.gui import sheets
from tests.gui.test_cell_panel import look_at
from tests.gui.test_report import rows_of, web_report

NAME = "<b>P&L</b>"


def with_splits(count):
    random = np.random.default_rng(0)
    steps = random.normal(0, 0.006, (90, 1)) + random.normal(0, 0.003, (90, 8))
    dates = pd.bdate_range("2022-01-03", periods=90, name="Date")
    navs = pd.DataFrame(200 * np.exp(steps.cumsum(axis=0)), dates, [NAME, *"BCDEFGH"])
    for at in range(count):
        navs.iloc[30 + 8 * at :, at] /= 4
    navs.iloc[[29, 31], 0] = np.nan
    return navs.round(2).to_csv()


def shown(listing):
    return [line.words.text() for line in listing.lines if line.isVisible()]


def test_a_sheet_with_no_assumption_has_no_list(user):
    user.open(with_splits(1))
    user.open(sheets.funds(), "other.csv")
    assert not user.setup.assumed.isVisible() and not user.setup.explained.isVisible()


def test_a_split_is_named_can_be_turned_off_and_is_in_the_report(user):
    user.open(with_splits(1))
    (line,) = user.setup.assumed.lines
    text = line.words.text()
    assert text.startswith(NAME) and "4:1 split" in text and line.box.isChecked()
    user.fill("Column mean")
    assert text not in user.notices
    assert float(user.cell(29, 0)) == pytest.approx(4 * float(user.cell(31, 0)), abs=0.03)
    assert text in look_at(user, 31, 0) and text in look_at(user, 30, 0)
    assert text not in look_at(user, 5, 0) + look_at(user, 31, 1)
    assert [text, "Applied", "–"] in rows_of(web_report(user))

    user.click(line.box)
    assert user.document.settings.overruled == {(0, Assumed.SPLIT)}
    assert user.document.is_out_of_date and not line.box.isChecked()
    user.fill()
    assert user.cell(29, 0) == user.cell(31, 0) and text not in look_at(user, 31, 0)
    (user.folder / "report.html").unlink()
    assert [text, "Overruled", "–"] in rows_of(web_report(user))
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert not user.document.settings.overruled and line.box.isChecked()


def test_a_tested_cell_s_estimate_is_in_the_unit_of_its_date(user):
    user.open(with_splits(6))
    user.fill("Interpolation")
    ranking, values = user.document.evidence.ranking, user.document.survey.values
    cells = zip(ranking.rows.tolist(), ranking.columns.tolist(), strict=True)
    cell = next((row, at) for row, at in cells if at < 6 and row < 30 + 8 * at)
    estimate = look_at(user, *cell).split("estimated as ")[1].split(".")[0]
    assert float(estimate) == pytest.approx(values[cell], rel=0.05)


def test_explained_blanks_are_counted_and_a_tick_fills_them(user):
    random = np.random.default_rng(0)
    people = pd.DataFrame({"Smoker": random.choice(["yes", "no"], 120)})
    people["Packs"] = np.where(people["Smoker"] == "yes", random.uniform(1, 9, 120), np.nan)
    people["Weight"] = random.normal(75, 9, 120)
    people.loc[[3, 50], "Weight"] = np.nan
    blanks = people.index[people["Packs"].isna()]
    user.open(people.round(1).to_csv(index=False))
    (line,) = user.setup.explained.lines
    assert line.figure.text() == str(len(blanks)) and not line.box.isChecked()
    assert "Smoker" in line.words.text() and line.words.text() in look_at(user, int(blanks[0]), 1)
    assert user.setup.contents_line.text().startswith("2 cells missing")
    assert user.setup.fill_button.text() == "Fill 2 gaps"
    user.click(line.box)
    assert user.setup.fill_button.text() == f"Fill {2 + len(blanks)} gaps"
    assert user.setup.explained.lines[0].box.isChecked()
    user.press("Ctrl+Z")
    assert user.setup.fill_button.text() == "Fill 2 gaps"


def test_a_slower_series_of_any_rhythm_is_asked_about_in_its_own_words(user):
    dates = pd.date_range("2015-01-31", periods=72, freq="ME", name="Date")
    returns = pd.DataFrame(np.random.default_rng(0).normal(0, 0.02, (72, 4)), dates, list("ABCD"))
    returns.loc[dates.month % 6 > 0, "D"] = np.nan
    user.open(returns.round(4).to_csv())
    assert any("only every six months" in each for each in user.notices)
    user.click_on("Six months", user.setup.explained)
    assert user.document.settings.covers == {3: 6}
    assert user.setup.fill_button.text() == "Estimate the months"
    user.click_cell(0, 3)
    user.pick(user.setup.columns.covers, "One month")
    assert user.document.settings.covers == {3: 1}


def test_many_of_a_kind_share_a_line_and_can_be_chosen_one_by_one(user):
    user.open(with_splits(6))
    assert shown(user.setup.assumed) == ["Splits and distributions, in 6 series"]
    user.click_on("Choose which…")
    items = user.dialog(FullList).items
    items.setCurrentRow(2)
    QTest.keyClick(items, Qt.Key.Key_Space)
    user.settle()
    assert user.document.settings.overruled == {(2, Assumed.SPLIT)}
    user.click_on("Close", user.dialog(FullList))
    box = user.setup.assumed.lines[0].box
    assert box.checkState() == Qt.CheckState.PartiallyChecked
    user.click(box)
    assert not user.document.settings.overruled and box.checkState() == Qt.CheckState.Checked
    user.click(box)
    assert len(user.document.settings.overruled) == 6 and not box.isChecked()


def test_a_relation_is_named_in_each_of_its_columns(user):
    random = np.random.default_rng(0)
    costs = pd.DataFrame(random.uniform(5, 90, (40, 3)).round(2), columns=["Rent", "Pay", "Area"])
    costs["Cost"] = (costs["Rent"] + costs["Pay"]).round(2)
    costs.iloc[3, 0] = costs.iloc[5, 1] = costs.iloc[7, 2] = costs.iloc[9, 3] = np.nan
    user.open(costs.to_csv(index=False))
    (text,) = shown(user.setup.assumed)
    named = [text in look_at(user, 3 + 2 * at, at) for at in range(4)]
    assert named == [True, True, False, True]


def test_every_status_has_a_mark_a_tooltip_and_words_in_the_cell_panel(user):
    user.open(sheets.funds())
    opened, cell = user.document.opened, (10, 0)
    for status in Status:
        if status in (Status.OBSERVED, Status.FILLED_BY_HAND, Status.BLANK_REJECTED):
            continue  # these come of a value or of a correction, and are tested with them
        statuses = opened.survey.status.copy()
        statuses[cell] = status
        user.document.restore(replace(opened, survey=replace(opened.survey, status=statuses)))
        words = look_at(user, *cell)
        mark = user.document.contents.mark(*cell)
        assert user.document.survey.status[cell] == status and mark != Mark.NONE
        assert user.cell(*cell, Qt.ItemDataRole.ToolTipRole) and words.split(" | ")[2]
        if mark == Mark.BLANK:
            assert status.reason in words and "fill" in words.split(status.reason)[1]


def test_every_quantity_can_be_chosen_and_heads_its_column(user):
    user.open(sheets.navs())
    user.click_cell(0, 1)
    box, headings = user.setup.columns.quantity, {}
    for text in [box.itemText(at) for at in range(1, box.count())]:
        user.pick(box, text)
        headings[user.document.survey.quantities[1]] = user.document.contents.kind(1)
    assert set(headings) == set(Quantity) and len(set(headings.values())) == len(Quantity)


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_an_earlier_fill_has_another_shape_than_a_missing_cell(qapp, colours):
    def inked(mark):
        image = QImage(24, 15, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            MarkPainter(colours).paint(painter, QRect(0, 0, 24, 15), mark)
        pixels = np.frombuffer(image.constBits(), np.uint32).reshape(15, 24)
        return pixels != pixels[7, 12]

    missing, earlier = inked(Mark.MISSING), inked(Mark.EARLIER)
    assert missing[:7].any() and earlier[7:].any() and not earlier[:7].any()


def doubtful_lines():
    """Sales with so many dates absent that they could as well be separate records."""
    random = np.random.default_rng(0)
    keys = pd.date_range("2020-01-01", periods=60), list("ABCD")
    lines = pd.MultiIndex.from_product(keys, names=["Date", "Item"]).to_frame(index=False)
    lines["Amount"], luck = random.uniform(2, 40, len(lines)).round(2), random.random(len(lines))
    for kept in np.linspace(0.3, 1, 29):
        text = lines[luck < kept].to_csv(index=False)
        try:
            read_block(text)
        except Ambiguous:
            return text
    raise AssertionError("no sheet was in doubt")


@pytest.mark.parametrize(
    ("answer", "columns"),
    [("Separate records", ["Date", "Item", "Amount"]), ("Series over time", list("ABCD"))],
)
def test_a_doubtful_layout_is_a_question(user, answer, columns):
    user.open(doubtful_lines())
    assert "separate records" in user.dialog().text()
    user.answer(answer)
    assert sorted(user.document.sheet.frame) == sorted(columns)
    assert user.document.survey.index.has_time == (answer == "Series over time")


def test_the_gap_picture_does_not_tally_explained_blanks():
    status = np.array([[Status.BLANK_NOT_APPLICABLE, Status.FILLED]] * 3, np.uint8)
    assert GapGrid.of(np.ones_like(status), status).by_column.tolist() == [0, 3]
