import threading

import numpy as np
import pandas as pd
import pyqtgraph as pg
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nsom_engine.report.gap_picture import GapGrid, Stretch, picture_of
from nsom_engine.som.nesting import u_matrix
from nsom_engine.support.progress import Progress
from nsom_gui.document.document import FILLING
from nsom_gui.panels import risk
from nsom_gui.plots.dense import VerticalLines
from tests.gui import sheets
from tests.gui.test_panels import drawn, fill_with_maps, rows_of

WHITE_AND_BLACK = {0: (255, 255, 255), 1: (0, 0, 0)}


@pytest.mark.parametrize("shape", [(30_000, 40), (24, 5000), (1, 1)])
def test_a_lone_gap_keeps_its_place_in_a_reduced_picture(shape):
    marks = np.zeros(shape, np.uint8)
    gap = shape[0] - 1, shape[1] // 3
    marks[gap] = 1
    rows, columns = (Stretch.seen(-0.5, count - 0.5, count, 200) for count in shape)
    picture = picture_of(GapGrid.of(marks), rows, columns, WHITE_AND_BLACK, Progress())
    assert max(picture.shape) <= 200
    dark = np.argwhere(picture[..., 0] < 255)
    offsets = np.abs(dark - (gap[0] // rows.step, gap[1] // columns.step)).max(axis=1)
    assert offsets.min() == 0 and offsets.max() <= 1
    assert picture.min() <= 128
    assert rows.step > 1 or set(dark[:, 0]) == {gap[0]}
    assert columns.step > 1 or set(dark[:, 1]) == {gap[1]}


def test_the_overview_counts_names_selects_and_zooms(user):
    user.open(sheets.funds())
    plot, missing = user.workspace.gaps.plot, sheets.fund_returns().isna()
    assert plot.isVisible()
    assert plot.legend.names == ["Reported 363", "Left blank 14", "Missing 7", "Selected"]
    assert list(plot.tallies["top"].opts["y1"]) == [5, 2, 6, 8]
    assert list(plot.grid.by_row) == list(missing.sum(axis=1))
    assert plot.describe(0, 20).startswith("Alder, 2020-09-30: missing")
    user.click_plot(plot, 0, 20)
    assert (user.sheet.currentIndex().row(), user.sheet.chosen_columns) == (20, (0,))
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Right, Qt.Key.Key_Plus, Qt.Key.Key_Plus):
        QTest.keyClick(user.window.focusWidget(), key)
    assert (user.document.selection.row, user.document.selection.column) == (21, 1)
    for _ in range(20):
        plot.view.scaleBy((0.5, 0.5), (3, plot.view.viewRange()[1][0] + 1))
    top, bottom = plot.view.viewRange()[1]
    assert top < 21 < bottom and bottom - top == pytest.approx(10)
    user.click_cell(47, 7)
    (left, right), (top, bottom) = plot.view.viewRange()
    assert left < 7 < right and top < 47 < bottom and bottom - top < 20
    user.fill("Column mean")
    user.document.correct({(3, 0): 0.01, (10, 0): None})
    user.settle()
    marks = ["Filled 3", "Assumed late 2", "Rejected 1", "Set by hand 1"]
    assert plot.legend.names[2:-1] == marks


def test_a_unit_s_members_are_selected_everywhere_and_drawn_with_its_curve(user):
    evidence, document = fill_with_maps(user), user.document
    panel, map_ = user.show_panel(user.workspace.maps), evidence.x_map
    unit = int(np.bincount(map_.best_units).argmax())
    dates = tuple(map_.samples[map_.best_units == unit].tolist())
    user.click_plot(panel.date_plot, *divmod(unit, map_.side)[::-1])
    assert document.selection.rows == dates and document.selection.row == dates[0]
    own, *members = (each.getData()[1] for each in drawn(panel.unit_plot, pg.PlotCurveItem))
    np.testing.assert_allclose(own, map_.codebook[unit])
    returns = sheets.fund_returns()
    standard = (returns - returns.mean()) / returns.std(ddof=0)
    np.testing.assert_allclose(members[-1], standard.iloc[dates[0]], atol=1e-4)
    assert len(members) == len(dates)

    key, step = (Qt.Key.Key_Left, -1) if unit % map_.side else (Qt.Key.Key_Right, 1)
    QTest.keyClick(user.window.focusWidget(), key)
    user.settle()
    own = drawn(panel.unit_plot, pg.PlotCurveItem)[0].getData()[1]
    np.testing.assert_allclose(own, map_.codebook[unit + step])
    user.click_plot(panel.date_plot, *divmod(unit, map_.side)[::-1])
    assert not panel.series_plot.isVisible()
    user.click(panel.both)
    assert panel.series_plot.isVisible() and not panel.unit_plot.isVisible()
    bands = drawn(user.show_panel(user.workspace.series).plot, VerticalLines)[-1]
    assert len(bands.x_places) == len(dates)


def test_the_training_is_replayed_and_shown_live(user, monkeypatch):
    film = fill_with_maps(user).l_map.film
    panel, frames = user.show_panel(user.workspace.maps), []

    def record(grid, *_):
        frames.append(grid)

    def distances(frame):
        return u_matrix(frame.astype(float), int(np.sqrt(len(frame))))

    monkeypatch.setattr(panel.series_plot, "draw_grid", record)
    user.click(panel.view.buttons["film"])
    np.testing.assert_allclose(frames[-1], distances(film[-1]))
    QTest.keyClick(panel.film.slider, Qt.Key.Key_Home)
    user.settle()
    np.testing.assert_allclose(frames[-1], distances(film[0]))
    panel.film.timer.setInterval(1)
    user.click(panel.film.play)
    user.wait_until(lambda: panel.film.play.text() == "Play" and not panel.is_behind)
    np.testing.assert_allclose(frames[-1], distances(film[-1]))

    def train(progress):
        progress.show_search(search)
        while not threading.Event().wait(0.01):
            progress.check()
            progress.show_map("L", film[1])

    search = user.document.evidence.search
    user.show_panel(user.workspace.risk)
    user.document.tasks.start(FILLING, train, print, print)
    user.wait_until(lambda: "training now" in panel.series_plot.title.text())
    np.testing.assert_allclose(frames[-1], distances(film[1]))
    user.document.tasks.cancel()
    user.settle()
    assert user.workspace.risk.isVisible()
    assert "as it trained" in user.show_panel(panel).series_plot.title.text()


def test_validation_and_risk_follow_and_make_the_selection(user):
    user.open(sheets.funds())
    user.fill("Interpolation")
    ranking, document = user.document.evidence.ranking, user.document
    plot = user.show_panel(user.workspace.validation).estimates
    at = int(ranking.truth.argmax())
    point = 100 * ranking.truth[at], 100 * ranking.used.estimates[at]
    user.click_plot(plot, *point)
    assert document.selection.row == ranking.rows[at]
    assert document.selection.columns == (ranking.columns[at],)
    np.testing.assert_allclose(np.ravel(drawn(plot, pg.ScatterPlotItem)[-1].getData()), point)
    assert "hidden for the test" in user.workspace.cell.words.text()

    panel = user.show_panel(user.workspace.risk)
    document.select((5, 1, 2), 0)
    marked = panel.table.view.selectionModel().selectedRows()
    assert sorted(each.row() for each in marked) == [1, 2, 5]
    user.click(panel.view.buttons["correlations"])
    document.select((6,), 0)
    _, frame = drawn(panel.after, pg.PlotCurveItem)
    assert set(frame.getData()[1]) == {0.5, 1.5}


def test_hand_set_values_and_rejected_fills_are_kept_apart(user):
    user.open(sheets.funds())
    user.document.correct({(3, 0): 0.09})
    plot = user.show_panel(user.workspace.series).plot
    assert plot.legend.names == ["Reported", "Set by hand", "Missing", "Selected date"]
    user.fill("Column mean")
    user.document.correct({(20, 0): None})
    user.settle()
    assert "Rejected" in plot.legend.names and "Missing" not in plot.legend.names
    dates = sheets.fund_returns().index.to_period("M").start_time
    bars = drawn(plot, VerticalLines)[0]
    assert list(pd.to_datetime(bars.x_places, unit="s")) == list(dates[[10, 11, 30]])
    assert np.isnan(drawn(plot, pg.PlotCurveItem)[0].getData()[1][[3, 20]]).all()
    alder, birch = rows_of(user.show_panel(user.workspace.risk).table)[:2]
    assert alder[2:4] == ["1", "1"] and birch[2:4] == ["0", "0"]


def test_risk_that_nobody_waits_for_is_dropped_and_measured_again_later(user, monkeypatch):
    def endless(survey, result, percent, progress):
        while not threading.Event().wait(0.01):
            progress.check()

    user.open(sheets.funds())
    with monkeypatch.context() as patch:
        patch.setattr(risk, "risk_of", endless)
        user.workspace.show_panel("risk")
        assert user.workspace.risk.message.text() == "Measuring the risk…"
        user.show_panel(user.workspace.gaps)
    assert len(rows_of(user.show_panel(user.workspace.risk).table)) == len(sheets.NAMES)
