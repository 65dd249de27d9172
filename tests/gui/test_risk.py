"""Ranges, draws, Past only, the Risk panel, things to check, and quarterly reporters."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from nsom_engine.registry import METHODS
from nsom_gui.common.tables import Figures, FigureTable
from nsom_gui.plots.dense import VerticalLines
from tests.gui import sheets
from tests.gui.test_panels import drawn, rows_of

ALDER_GAPS = [3, 10, 11, 20, 30]


@pytest.fixture
def best(user):
    user.open(sheets.funds())
    user.fill("Column mean")
    return user.document.current


def tooltip(user, row, column):
    return user.cell(row, column, Qt.ItemDataRole.ToolTipRole)


def test_a_fill_s_range_is_drawn_and_is_in_its_tooltip(user, best):
    lower, upper = (ends["Alder"].to_numpy()[ALDER_GAPS] for ends in (best.lower, best.upper))
    plot = user.show_panel(user.workspace.series).plot
    bars, _ = drawn(plot, VerticalLines)
    np.testing.assert_allclose(bars.getData()[1], 100 * np.column_stack([lower, upper]).ravel())
    assert f"90% range {lower[0]:.2%} to {upper[0]:.2%}" in tooltip(user, 3, 0)
    user.click(user.show_panel(user.workspace.series).view.buttons["growth"])
    assert "90% range" not in plot.legend.names


def test_keeping_risk_changes_the_sheet_the_plot_and_the_export_without_a_run(user, best):
    user.click_on("Keep risk realistic")
    draw = best.draw(0)["Alder"].to_numpy()
    assert user.document.results.best is best
    assert user.cell(3, 0) == f"{draw[3]:.2%}" != f"{best.frame.iat[3, 0]:.2%}"
    assert "Filled (a random draw)" in user.show_panel(user.workspace.series).plot.legend.names
    user.window.commands.clean[".parquet"].trigger()
    user.name_file(user.folder / "drawn.parquet")
    saved = pd.read_parquet(user.folder / "drawn.parquet")["Alder"]
    np.testing.assert_allclose(saved, draw, atol=1e-4)
    user.click_on("Best estimate")
    assert user.document.current is best


def test_the_choice_of_a_draw_holds_for_the_next_run(user):
    user.open(sheets.funds())
    user.click_on("Keep risk realistic")
    user.fill("Column mean")
    assert user.document.current.draw_seed == 0
    assert "Best estimate’s typical error" in user.outcome


def test_several_draws_are_exported_and_replace_files_only_after_a_yes(user, best):
    def export():
        user.window.commands.draws.trigger()
        user.dialog(QInputDialog).setIntValue(3)
        user.click_on("OK", user.dialog(QInputDialog))
        user.name_file(user.folder / "out" / "many.csv")

    (user.folder / "out").mkdir()
    export()
    copies = [path for path in (user.folder / "out").iterdir() if "fills" not in path.name]
    assert len({path.read_text() for path in copies}) == 3
    copies[0].write_text("mine")
    export()
    user.answer("Cancel")
    assert copies[0].read_text() == "mine"


def test_past_only_leaves_early_dates_blank_and_keeps_to_methods_that_allow_it(user):
    user.open(sheets.funds())
    assert user.setup.effort.isVisible()
    user.click(user.setup.past_only)
    assert not user.setup.effort.isVisible()
    able = [each.title for each in METHODS.values() if each.past_home]
    assert [user.setup.method.itemText(at) for at in range(user.setup.method.count())] == able
    user.fill()
    assert user.document.current.settings.past_only and "Maps" not in user.tabs
    assert user.cell(30, 0) and "left blank" in tooltip(user, 0, 2)
    user.open(sheets.table(), "table.csv")
    assert not user.setup.past_only.isVisible() and not user.document.settings.past_only


@pytest.mark.parametrize(("divisor", "number"), [(1, "%.2f%%"), (1, "%.2f"), (100, "%.4f")])
def test_risk_is_given_before_and_after_filling_in_any_unit(user, divisor, number):
    user.open(sheets.as_csv(sheets.fund_returns() / divisor, number))
    panel, alder = user.show_panel(user.workspace.risk), sheets.fund_returns()["Alder"] / 100
    reported = f"{alder.std() * 12**0.5:.1%}"
    assert rows_of(panel.table)[0][2] == reported
    user.fill("Column mean")
    name, share, _, _, *volatilities = rows_of(panel.table)[0][:6]
    assert (name, share) == ("Alder", "10%")
    assert volatilities == [reported, f"{alder.fillna(alder.mean()).std() * 12**0.5:.1%}"]


def test_correlations_are_named_and_a_click_selects_the_pair(user, best):
    panel = user.show_panel(user.workspace.risk)
    user.click(panel.view.buttons["correlations"])
    for plot, frame in ((panel.before, sheets.fund_returns()), (panel.after, best.frame)):
        assert plot.describe(4, 7) == f"Alder and Elm: {frame['Alder'].corr(frame['Elm']):.2f}"
    user.click_plot(panel.after, 5, 6)
    assert user.sheet.chosen_columns == (1, 5)


def test_a_thing_to_check_leads_to_its_cell_which_can_be_set_aside_and_put_back(user):
    user.open(sheets.with_typing_error())
    assert user.tabs[-1] == "Things to check (1)"
    user.click_on("Show the list")
    panel = user.workspace.checks
    user.click_cell(0, 2, view=panel.table.view)
    assert (user.sheet.currentIndex().row(), user.sheet.chosen_columns) == (7, (4,))
    reported = user.cell(7, 4)
    user.click(panel.treat)
    assert user.cell(7, 4) == "" and rows_of(panel.table)[0][0] == "Missing"
    user.fill("Column mean")
    assert abs(user.document.current.frame.iat[7, 4]) < 0.05
    assert f"reported as {reported}, but treated as missing" in tooltip(user, 7, 4)
    user.click(panel.restore)
    assert user.cell(7, 4) == reported and user.document.is_out_of_date


def test_findings_of_one_kind_are_set_aside_and_put_back_together(user):
    returns = sheets.fund_returns()
    returns.iloc[7, 4], returns.iloc[15, 6] = 12_500, -9_000
    user.open(sheets.as_csv(returns))
    user.click_cell(0, 2, view=user.show_panel(user.workspace.checks).table.view)
    user.click_on("Treat all 2 of this kind as missing")
    assert user.document.settings.distrusted == {(7, 4), (15, 6)}
    user.click_on("Use 2 cells as reported again")
    assert not user.document.settings.distrusted


def test_a_cell_set_aside_keeps_its_date_when_rows_are_added(user):
    lines = sheets.with_typing_error().splitlines(keepends=True)
    user.open("".join(lines[:2] + lines[3:]))
    user.document.change(distrusted=frozenset({(6, 4)}))
    user.settle()
    user.click_on("Add them")
    assert user.document.settings.distrusted == {(7, 4)}


@pytest.mark.parametrize("number", ["%.2f%%", "%.2f"])
def test_a_quarter_s_figure_gets_a_new_column_of_months_beside_it(user, number):
    user.open(sheets.with_quarterly_reporter(number))
    user.fill("Column mean")
    (question,) = [each for each in user.notices if "every three months" in each]
    assert question.startswith("“Elm”") and user.cell(3, 4) == ""
    user.click_on("Three months", user.workspace.notices)
    user.fill()
    assert user.cell(3, 4) == ""
    months = [float(user.cell(row, 5).rstrip("%")) for row in (3, 4, 5)]
    quarter = 100 * (np.prod(1 + np.array(months) / 100) - 1)
    assert quarter == pytest.approx(float(user.cell(5, 4).rstrip("%")), abs=0.02)
    user.click_cell(4, 5)
    assert user.document.selection.columns == (4,)
    assert "Monthly estimates" in user.show_panel(user.workspace.series).plot.legend.names

    user.pick(user.setup.columns.covers, "One month")
    assert "out of date" in tooltip(user, 4, 5)
    user.fill()
    assert user.sheet.model().columnCount() == 8 and user.cell(3, 4)


def test_quarters_can_be_split_in_a_sheet_with_no_other_gap(user):
    user.open(sheets.with_quarterly_reporter(columns=slice("Elm", None)))
    assert "until you say" in user.outcome
    user.click_on("Three months", user.workspace.notices)
    assert not user.document.can_export
    user.fill("Column mean")
    assert user.outcome == "Added 1 column of monthly estimates."
    user.click_cell(0, 0)
    user.pick(user.setup.columns.role, "Ignored")
    assert not user.document.settings.covers


def test_settings_that_exclude_each_other_are_explained_and_undone(user):
    user.open(sheets.with_quarterly_reporter())
    user.click_on("Three months", user.workspace.notices)
    user.click(user.setup.past_only)
    assert "cannot be split" in user.dialog().text() and not user.setup.past_only.isChecked()


def test_a_table_closes_up_before_it_scrolls_and_chooses_nothing_by_getting_the_focus(qtbot):
    table, chosen = FigureTable(), []
    qtbot.addWidget(table)
    table.chosen.connect(chosen.append)
    table.resize(2000, 300)
    table.show_figures("Risk", "", [Figures.of("Return a year\nreported", "", [1, 2])] * 6)
    table.show()
    header = table.view.horizontalHeader()
    table.resize(header.length() * 3 // 4, 300)
    assert header.length() <= table.view.viewport().width()
    table.activateWindow()
    table.view.setFocus(Qt.FocusReason.TabFocusReason)
    qtbot.waitUntil(table.view.hasFocus)
    assert not chosen
    qtbot.keyClick(table.view, Qt.Key.Key_Down)
    assert chosen == [1]
