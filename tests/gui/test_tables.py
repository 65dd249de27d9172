"""Tables whose rows are in no order: clusters, categories, limits and the user's own model."""

import threading

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nsom_engine import usefulness
from nsom_engine.registry import METHODS
from tests.gui import sheets
from tests.gui.test_panels import drawn, fill_with_maps

K_MEANS, MIXTURE = METHODS["kmeans"].title, METHODS["gmm"].title


@pytest.fixture
def analyst(user):
    user.open(sheets.customers())
    user.show_panel(user.workspace.distributions)
    return user


def type_and_enter(user, field, text):
    user.type_in(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    user.settle()


def test_only_the_tabs_that_suit_the_sheet_and_the_method_are_shown(analyst):
    assert analyst.tabs == [
        "Gaps",
        "Distributions",
        "Maps",
        "Validation",
        "My model",
        "Things to check",
    ]
    analyst.show_panel(analyst.workspace.maps)
    analyst.pick(analyst.setup.method, K_MEANS)
    assert analyst.tabs[1:4] == ["Distributions", "Clusters", "Validation"]
    analyst.press("Ctrl+3")
    assert analyst.workspace.clusters.isVisible()
    analyst.open(sheets.funds(), "other.csv")
    assert analyst.workspace.gaps.isVisible() and "Risk" in analyst.tabs


def test_a_category_is_filled_marked_and_counted_beside_the_reported_ones(analyst):
    analyst.fill(K_MEANS)
    fill = analyst.document.current.frame.iat[2, 0]
    assert analyst.cell(2, 0) == fill and fill in ("Student", "Family", "Retired")
    assert f"filled with {fill}<" in analyst.cell(2, 0, Qt.ItemDataRole.ToolTipRole)
    analyst.click_cell(2, 0)
    plot = analyst.workspace.distributions.plots[0]
    assert plot.legend.names == ["Reported: 140", "Filled: 10", f"Selected cell: {fill}"]
    counts = analyst.document.sheet.frame["Segment"].value_counts()
    reported, filled = drawn(plot, pg.BarGraphItem)
    np.testing.assert_allclose(reported.opts["height"], 100 * counts / 140)
    assert sum(filled.opts["height"]) == pytest.approx(100)
    assert plot.describe(0, 0).startswith(f"{counts.index[0]}\nReported: {counts.iloc[0]} ")


def test_the_cluster_settings_reach_the_run_and_suit_the_method(analyst):
    fields, details = analyst.setup.clusters, analyst.setup.advanced.clusters
    assert not fields.count.isVisible()
    analyst.pick(analyst.setup.method, MIXTURE)
    analyst.pick(fields.criterion, "Fit and separation (ICL)")
    analyst.click(analyst.setup.advanced_toggle)
    analyst.pick(details.covariance, "Upright (diagonal)")
    analyst.fill()
    used = analyst.document.current.settings.clusters
    assert (used.criterion, used.covariance) == ("icl", "diagonal")
    analyst.pick(analyst.setup.method, K_MEANS)
    assert not details.covariance.isVisible()
    type_and_enter(analyst, fields.count, "4")
    assert not fields.criterion.isVisible()
    analyst.fill()
    assert len(analyst.document.evidence.clusters.profiles) == 4


def test_the_rows_are_drawn_by_cluster_and_the_chosen_number_is_marked(analyst):
    analyst.fill(K_MEANS)
    found, panel = analyst.document.evidence.clusters, analyst.workspace.clusters
    analyst.show_panel(panel)
    *groups, _ = drawn(panel.rows, pg.ScatterPlotItem)
    assert [len(each.data) for each in groups] == np.bincount(found.labels).tolist()
    outermost = found.points[:, 0].argmax()
    analyst.click_plot(panel.rows, *found.points[outermost])
    assert analyst.sheet.currentIndex().row() == found.rows[outermost]
    analyst.click_plot(panel.profiles, 0, 0)
    assert panel.profiles.describe(0, 0).startswith(
        analyst.document.column_name(analyst.sheet.chosen_columns[0])
    )
    analyst.click(panel.view.buttons["count"])
    curve, star = drawn(panel.counts, pg.ScatterPlotItem)
    np.testing.assert_array_equal(curve.getData()[1], found.search.scores)
    assert star.getData()[0].tolist() == [found.search.chosen]


def test_the_rows_on_the_map_are_coloured_by_the_selected_category(user):
    fill_with_maps(user, sheets.customers())
    user.click_cell(0, 0)
    panel = user.show_panel(user.workspace.maps)
    user.click(panel.view.buttons["dots"])
    assert {"Segment: Student", "Other or missing"} < set(panel.date_plot.legend.names)
    assert sum(len(each.data) for each in drawn(panel.date_plot, pg.ScatterPlotItem)) == 150


def test_a_nearly_empty_column_is_filled_with_a_caution_on_top(user):
    returns = sheets.fund_returns().iloc[:, 4:].reset_index(drop=True)
    returns.iloc[3:, 0] = np.nan
    user.open(returns.to_csv(index=False))
    assert not user.setup.fill_button.isEnabled()  # three values may be rare events
    user.document.change(overruled=frozenset({(0, "blanks")}))
    user.settle()
    user.fill("Column mean")
    first = user.workspace.notices.notices[0]
    assert first.look == "caution" and "Elm: over 90% empty" in first.text


def test_limits_hold_the_fills_and_belong_to_one_sheet(analyst):
    analyst.click_cell(0, 2)
    field = analyst.setup.columns.bounds
    type_and_enter(analyst, field.highest, "50")
    analyst.fill(K_MEANS)
    result = analyst.document.current
    assert result.frame["Income"][result.filled["Income"]].max() == 50
    for wrong in ("60", "low", "1,5,0", "nan"):
        type_and_enter(analyst, field.lowest, wrong)
        assert field.problem.isVisible() and analyst.document.current is result
    analyst.open(sheets.funds(), "other.csv")
    assert not analyst.document.settings.bounds
    type_and_enter(analyst, field.lowest, "-1.5")
    assert analyst.document.settings.bounds == {0: (-0.015, None)}
    assert field.lowest.text() == "-1.5%"


def test_the_methods_are_compared_on_a_target_until_the_choices_change(analyst, monkeypatch):
    compare, answers = usefulness.compare, []

    def watched(*arguments):
        answers.append(compare(*arguments))
        return answers[-1]

    monkeypatch.setattr(usefulness, "compare", watched)
    analyst.pick(analyst.setup.method, K_MEANS)
    panel = analyst.show_panel(analyst.workspace.model)
    analyst.pick(panel.target, "Age")
    analyst.click_on("Compare the methods")
    (answer,) = answers
    (bars,) = drawn(panel.bars, pg.BarGraphItem)
    np.testing.assert_allclose(bars.opts["width"], np.sort(answer.scores.mean(axis=1)))
    (line,) = drawn(panel.bars, pg.InfiniteLine)
    assert line.pos().x() == pytest.approx(answer.scores[answer.baseline].mean())
    assert answer.target == "Age"
    analyst.pick(panel.target, "Spending")
    assert not panel.bars.is_drawn and "Out of date" in panel.bars.message.text()
    analyst.pick(panel.target, "Age")
    assert panel.bars.is_drawn


def test_each_method_s_error_is_drawn_against_the_share_hidden(analyst):
    analyst.pick(analyst.setup.method, K_MEANS)
    panel = analyst.show_panel(analyst.workspace.model)
    panel.ticks["gmm"].trigger()
    analyst.click_on("Hide more and more")
    assert panel.curves.legend.names == ["Column mean", K_MEANS]
    (shares, by_mean), (_, by_clusters) = (
        curve.getData() for curve in drawn(panel.curves, pg.PlotCurveItem)
    )
    assert shares[0] == 10 and by_clusters[0] < by_mean[0]
    analyst.pick(panel.measure, "Error of the model")
    assert not panel.curves.is_drawn


def test_a_comparison_can_be_cancelled(analyst, monkeypatch):
    started = threading.Event()

    def endless(frame, target, methods, settings, progress):
        started.set()
        while not threading.Event().wait(0.01):
            progress.check()

    monkeypatch.setattr(usefulness, "compare", endless)
    panel = analyst.show_panel(analyst.workspace.model)
    analyst.click(panel.buttons[panel.bars], wait=False)
    analyst.wait_until(lambda: started.is_set() and panel.cancel.isVisible())
    assert analyst.setup.progress.isVisible()
    analyst.click(panel.cancel)
    assert not panel.bars.is_drawn and panel.buttons[panel.bars].isEnabled()
