from dataclasses import replace

import numpy as np
import pandas as pd
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from nsom_engine.imputation import pipeline
from nsom_engine.registry import METHODS
from nsom_engine.results.evidence import MemberWeight
from nsom_engine.results.reconstructing import reconstruct_column
from nsom_engine.settings import MapSettings
from nsom_gui.panels.registry import suitable_panels
from nsom_gui.plots.plot import Plot
from tests.gui import sheets

QUICK_MAPS = MapSettings(largest_side=5, folds=2, resamples=3, candidates=2)


def fill_with_maps(user, content=None):
    user.open(content or sheets.funds())
    user.document.change(maps=QUICK_MAPS)
    user.fill("Nested SOM")
    return user.document.evidence


def drawn(plot, kind):
    return [item for item in plot.item.items if isinstance(item, kind)]


def rows_of(table):
    model = table.view.model()
    columns = range(model.columnCount())
    return [[model.index(row, at).data() for at in columns] for row in range(model.rowCount())]


def visit_every_view(user):
    """Yields each plot that is on show, in every view of every panel."""
    workspace = user.workspace
    for key in suitable_panels(user.document):
        panel = user.show_panel(workspace.panels[key])
        views = panel.view.buttons.values() if hasattr(panel, "view") else ()
        for choice in [None, *views]:
            if choice is not None and choice.isVisible() and choice.isEnabled():
                user.click(choice)
            yield from (plot for plot in panel.findChildren(Plot) if plot.isVisible())


@pytest.mark.parametrize(
    ("sheet", "method"),
    [
        *((sheet, method) for sheet in (sheets.funds, sheets.table) for method in METHODS),
        *((sheets.navs, method) for method in ("auto", "nested-som", "kmeans")),
    ],
)
def test_every_plot_has_a_title_a_labelled_axis_and_a_legend(user, sheet, method):
    user.open(sheet())
    user.document.change(maps=QUICK_MAPS)
    user.fill(METHODS[method].title)
    plots = 0
    for plot in visit_every_view(user):
        plot.grab()
        if plot.is_drawn:
            plots += 1
            assert plot.title.text() and plot.item.getAxis("bottom").labelText
            assert plot.legend.names or drawn(plot, pg.ImageItem)
            assert isinstance(plot.describe(*np.mean(plot.view.viewRange(), axis=1)), str)
    assert plots >= 4


@pytest.mark.parametrize(
    "content",
    [
        "Date,A\n2024-01-31,1.5\n2024-02-29,\n2024-03-31,-0.5\n",
        "A,B,C\n1.5,,2.5\n,3.5,2.5\n4.5,5.5,\n",
        "Date,A,B\n2024-01-31,1e150,1e-300\n2024-02-29,,3e-300\n2024-03-31,-1e150,\n2024-04-30,1,0\n",
        "Date,A,B\n1901-01-31,,2.5\n1901-02-28,,\n1901-03-31,,2.5\n",
    ],
)
def test_odd_little_sheets_can_be_looked_at(user, content):
    user.open(content)
    user.fill()
    user.press("Ctrl+A")
    assert all(not plot.grab().isNull() for plot in visit_every_view(user))


def test_fills_are_drawn_apart_from_reported_values_at_real_dates(user):
    user.open(sheets.funds())
    plot = user.show_panel(user.workspace.series).plot
    assert plot.legend.names == ["Reported", "Missing", "Selected date"]
    user.fill("Interpolation")
    assert plot.legend.names == ["Reported", "Filled", "90% range", "Selected date"]
    alder, completed = sheets.fund_returns()["Alder"], user.document.current.frame["Alder"]
    np.testing.assert_allclose(drawn(plot, pg.PlotCurveItem)[0].getData()[1], alder)
    dates, fills = drawn(plot, pg.ScatterPlotItem)[-1].getData()
    assert list(pd.to_datetime(dates, unit="s")) == list(
        alder.index[alder.isna()].to_period("M").start_time
    )
    np.testing.assert_allclose(fills, 100 * completed[alder.isna().to_numpy()])
    assert plot.item.getAxis("left").labelText == "Return (%)"


@pytest.mark.parametrize(("divisor", "number"), [(1, "%.2f%%"), (1, "%.2f"), (100, "%.4f")])
def test_growth_stops_at_a_gap_and_compounds_once_filled_in_any_unit(user, divisor, number):
    user.open(sheets.as_csv(sheets.fund_returns() / divisor, number))
    panel = user.show_panel(user.workspace.series)
    user.click(panel.view.buttons["growth"])
    assert np.isfinite(drawn(panel.plot, pg.PlotCurveItem)[0].getData()[1]).sum() == 3
    assert "stops at the first gap" in panel.plot.aside.text()
    user.fill("Column mean")
    last = drawn(panel.plot, pg.PlotCurveItem)[0].getData()[1][-1]
    alder = sheets.fund_returns()["Alder"]
    assert last == pytest.approx(100 * (1 + alder.fillna(alder.mean()) / 100).prod())


def test_several_series_are_compared_and_the_choice_is_shared_with_the_sheet(user):
    user.open(sheets.funds())
    panel = user.show_panel(user.workspace.series)
    user.click_cell(2, 4)
    user.click_cell(2, 6, Qt.KeyboardModifier.ControlModifier)
    assert panel.plot.legend.names == ["Gum", "Elm", "Selected date"]
    user.pick(panel.chooser, "Fir")
    assert user.sheet.chosen_columns == (5,)
    user.click_plot(panel.plot, pd.Timestamp("2021-06-01").timestamp(), 0)
    assert user.sheet.currentIndex().row() == 29


def test_a_plot_s_tooltip_stays_while_the_pointer_rests(user):
    user.open(sheets.funds())
    viewport = user.show_panel(user.workspace.series).plot.canvas.viewport()
    middle = viewport.rect().center()
    QTest.mouseMove(viewport, middle - QPoint(9, 0))
    user.qtbot.wait(30)
    QTest.mouseMove(viewport, middle)
    user.wait_until(QToolTip.isVisible)
    resting = QHelpEvent(QEvent.Type.ToolTip, middle, viewport.mapToGlobal(middle))
    QApplication.sendEvent(viewport, resting)
    user.qtbot.wait(400)  # a tooltip fades only after a moment
    assert QToolTip.isVisible() and "Alder" in QToolTip.text()


def test_the_reconstructions_and_peers_can_be_laid_over_a_series(user):
    evidence = fill_with_maps(user)
    panel = user.show_panel(user.workspace.series)
    for box in panel.overlays.values():
        user.click(box)
    share = (
        reconstruct_column(evidence, 0, len(user.document.sheet.frame))
        .l_weight[[3, 10, 11, 20, 30]]
        .mean()
    )
    peers, *maps = panel.plot.legend.names[3:-1]
    assert peers.startswith("Peers: ") and "Alder" not in peers
    assert maps == [
        f"Series map, {share:.0%} of the two",
        f"Date map, {1 - share:.0%} of the two",
        "Both blended",
    ]


def test_a_unit_names_its_members_and_a_click_chooses_them(user):
    map_ = fill_with_maps(user).l_map
    plot = user.show_panel(user.workspace.maps).series_plot
    unit = map_.best_units[5]
    members = map_.samples[map_.best_units == unit].tolist()
    up, across = divmod(unit, map_.side)
    assert plot.describe(across, up).splitlines()[1:] == [sheets.NAMES[each] for each in members]
    user.click_plot(plot, across, up)
    assert sorted(user.sheet.chosen_columns) == members


def test_the_maps_stay_on_offer_for_as_long_as_the_result_has_them(user):
    fill_with_maps(user)
    user.pick(user.setup.method, "Column mean")
    assert "Maps" in user.tabs
    user.fill()
    assert "Maps" not in user.tabs


def test_the_ranking_is_the_engine_s_overall_and_for_each_series(user):
    ranking = fill_with_maps(user).ranking
    panel = user.show_panel(user.workspace.validation)
    (bars,) = drawn(panel.ranking, pg.BarGraphItem)
    assert list(bars.opts["width"]) == [100 * score.error for score in ranking.scores]
    np.testing.assert_array_equal(
        drawn(panel.estimates, pg.ScatterPlotItem)[0].getData()[0], 100 * ranking.truth
    )

    user.click(panel.view.buttons["series"])
    header = panel.by_series.view.horizontalHeader()
    header.setSortIndicator(3, Qt.SortOrder.DescendingOrder)
    worst = int(np.nanargmax(ranking.used.column_errors))
    first = rows_of(panel.by_series)[0]
    assert (first[0], first[3]) == (
        sheets.NAMES[worst],
        f"{100 * ranking.used.column_errors[worst]:#.3g}%",
    )
    user.click_cell(0, 0, view=panel.by_series.view)
    assert user.sheet.chosen_columns == (worst,)
    assert panel.series_estimates.title.text() == sheets.NAMES[worst]


def test_the_paper_s_table_is_shown(user):
    errors = fill_with_maps(user).map_errors
    panel = user.show_panel(user.workspace.validation)
    user.click(panel.view.buttons["maps"])
    shown = [(row[0], row[-1]) for row in rows_of(panel.map_errors)]
    assert shown == [(row.title, f"{row.test:.3f}") for row in errors]


def test_a_blend_s_weights_are_shown_as_they_are(user, monkeypatch):
    complete = pipeline.complete
    weights = (MemberWeight("Maps", "", 0.25), MemberWeight("Peers", "", 0.75))

    def blended(*arguments):
        result = complete(*arguments)
        evidence = replace(result.evidence, weights=weights)
        return replace(result, fills=replace(result.fills, evidence=evidence))

    monkeypatch.setattr(pipeline, "complete", blended)
    user.open(sheets.funds())
    user.fill("Column mean")
    plot = user.show_panel(user.workspace.validation).weights
    assert list(drawn(plot, pg.BarGraphItem)[0].opts["width"]) == [75, 25]


def test_the_curves_grow_while_the_search_runs(user):
    user.open(sheets.funds())
    panel, points = user.show_panel(user.workspace.validation), []

    def count_points():
        if user.document.is_searching:
            panel.draw()
            assert panel.curves.isVisible()
            points.append(sum(len(each.data) for each in drawn(panel.curves, pg.ScatterPlotItem)))

    user.document.search_changed.connect(count_points)
    user.document.change(maps=QUICK_MAPS)
    user.fill("Nested SOM")
    assert len(set(points)) > 3 and points == sorted(points)
    assert panel.ranking.isVisible()


def test_no_line_is_drawn_across_periods_that_the_file_skips(user):
    returns = sheets.fund_returns()[["Elm"]]
    user.open(sheets.as_csv(returns.drop(returns.index[[14, 15]])))
    heights = drawn(user.show_panel(user.workspace.series).plot, pg.PlotCurveItem)[0].getData()[1]
    assert np.flatnonzero(np.isnan(heights)).tolist() == [14]


def test_a_series_is_judged_against_its_mean_only_on_enough_hidden_cells(user):
    user.open(sheets.funds())
    user.document.change(maps=MapSettings(test_share=0.1))
    user.fill("Interpolation")
    ranking, remarks = user.document.evidence.ranking, set()
    for column, hidden in enumerate(np.bincount(ranking.columns)):
        user.click_cell(0, column)
        remark = user.show_panel(user.workspace.series).plot.aside.text()
        is_worse = (
            ranking.used.column_errors[column] >= ranking.column_rival(column).column_errors[column]
        )
        assert ("too few" in remark) == (0 < hidden < 5)
        assert ("no better than filling with" in remark) == (hidden >= 5 and is_worse)
        remarks.add("too few" in remark)
    assert remarks == {True, False}
