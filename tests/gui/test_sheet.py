import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

from nsom_engine.reading import Sheet
from nsom_gui.document.marks import Mark
from nsom_gui.sheet.model import SheetModel
from tests.gui import sheets
from tests.gui.test_panels import fill_with_maps, visit_every_view
from tests.gui.user import LEFT, NO_KEYS


def cursor(user):
    return user.sheet.currentIndex().row(), user.sheet.currentIndex().column()


def test_the_legend_leads_from_gap_to_gap_and_round_again(user):
    user.open(sheets.funds())
    visited = []
    for _ in range(8):
        user.click(user.workspace.sheet.legend.buttons[Mark.MISSING])
        visited.append(cursor(user))
    assert visited == [(3, 0), (10, 0), (11, 0), (20, 0), (30, 0), (46, 1), (47, 1), (3, 0)]


def test_the_keyboard_moves_the_selection_everywhere(user):
    user.open(sheets.funds())
    user.show_panel(user.workspace.series)
    user.sheet.setFocus()
    user.press("Right")
    user.press("Down")
    assert user.workspace.series.plot.title.text() == "Birch"
    assert user.workspace.sheet.cell_line.text().startswith("Birch, 2019-02-28")
    user.press("Ctrl+5")
    assert user.workspace.validation.isVisible()


def test_a_click_on_a_heading_chooses_its_column(user):
    user.open(sheets.funds())
    header = user.sheet.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(5) + 20, 10)
    QTest.mouseClick(header.viewport(), LEFT, NO_KEYS, place)
    assert user.document.selection.columns == (5,)


def test_filling_keeps_the_user_s_place(user):
    user.open(sheets.funds())
    user.click_cell(46, 1)
    top = user.sheet.verticalScrollBar().value()
    user.fill("Column mean")
    assert (cursor(user), user.sheet.verticalScrollBar().value()) == ((46, 1), top)


def test_a_newest_first_sheet_keeps_its_order_but_is_drawn_oldest_first(user):
    user.open(sheets.as_csv(sheets.fund_returns()[::-1]))
    user.show_panel(user.workspace.series)
    assert user.sheet.model().headerData(0, Qt.Orientation.Vertical) == "2022-12-31"
    assert (np.diff(user.workspace.series.plot.item.items[0].getData()[0]) > 0).all()


def test_the_bar_gives_way_in_a_narrow_window(user):
    user.open(sheets.funds())
    buttons = user.workspace.sheet.bar.findChildren(QToolButton)
    assert all(each.isVisible() for each in buttons)
    user.workspace.sheet.setFixedWidth(500)
    user.settle()
    shown = [each for each in buttons if each.isVisible()]
    assert 0 < len(shown) < len(buttons)
    assert all(each.width() >= each.sizeHint().width() for each in shown)


@pytest.fixture
def large(user):
    random = np.random.default_rng(0)
    values = random.normal(size=(12_000, 1)) + random.normal(size=(12_000, 30))
    values[random.random(values.shape) < 0.2] = np.nan
    days = pd.date_range("1980-01-01", periods=len(values), name="Date")
    return sheets.as_csv(pd.DataFrame(values, days).add_prefix("Fund "), "%.2f")


def test_a_large_sheet_costs_only_the_cells_in_view(user, large, monkeypatch):
    calls = []

    def counted(real):
        return lambda *arguments: calls.append(None) or real(*arguments)

    for owner, name in ((Sheet, "display"), (Sheet, "row_label"), (SheetModel, "rowCount")):
        monkeypatch.setattr(owner, name, counted(getattr(owner, name)))
    user.open(large)
    for keys in ("Ctrl+End", "Ctrl+A", "x"):
        calls.clear()
        user.press(keys)
        user.window.grab()
        assert len(calls) < 12_000


def test_long_series_and_crowds_of_points_are_drawn(user, large):
    fill_with_maps(user, large)
    user.show_panel(user.workspace.series)
    assert user.workspace.series.plot.legend.names == [
        "Reported",
        "Filled",
        "90% range",
        "Selected date",
    ]
    assert all(not plot.grab().isNull() for plot in visit_every_view(user))
