from dataclasses import fields

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nsom_engine.registry import DEFAULT_METHOD, METHODS
from nsom_engine.settings import MapSettings, Quantity, Role
from tests.gui import sheets

EDGES = sheets.BEFORE_LAUNCH + sheets.AFTER_CLOSURE


def shown_counts(user):
    figures = user.setup.gaps.figures.items()
    return {kind: int(figure.text()) for kind, figure in figures if figure.isVisible()}


def test_gaps_are_counted_by_kind_and_each_kind_is_one_click(user):
    user.open(sheets.funds())
    assert shown_counts(user) == {"inner": sheets.INNER, "late": sheets.LATE, "edges": EDGES}
    assert user.setup.contents_line.text() == "Returns in %. 21 cells missing (5%)."
    assert user.setup.fill_button.text() == "Fill 7 gaps"
    user.click(user.setup.gaps.boxes["edges"])
    assert user.setup.fill_button.text() == "Fill 21 gaps"
    user.click(user.setup.gaps.boxes["late"])
    assert user.setup.fill_button.text() == "Fill 5 gaps"
    assert not user.setup.gaps.boxes["edges"].isChecked()


def test_holidays_stay_blank_until_asked_for_even_with_the_edges(user):
    user.open(sheets.daily_prices())
    assert shown_counts(user)["holidays"] == 6
    user.click(user.setup.gaps.boxes["edges"])
    assert user.setup.fill_button.text() == "Fill 1 gap"
    user.click(user.setup.gaps.boxes["holidays"])
    assert user.setup.fill_button.text() == "Fill 7 gaps"


def test_a_table_has_no_edges(user):
    user.open(sheets.table())
    assert user.setup.size_line.text() == "60 rows × 4 columns"
    assert shown_counts(user) == {"inner": 3}


def test_a_panel_can_be_treated_as_a_table(user):
    user.open(sheets.funds())
    assert user.setup.layout_choice.currentText() == "In time order (guess)"
    user.pick(user.setup.layout_choice, "In no order")
    assert shown_counts(user) == {"inner": 21}


def test_the_methods_are_the_engine_s_and_only_the_blend_has_an_effort(user):
    user.open(sheets.funds())
    assert user.setup.method.currentText() == METHODS[DEFAULT_METHOD].title
    for name, method in METHODS.items():
        user.pick(user.setup.method, method.title)
        assert user.document.settings.method == name
        assert user.setup.method_line.text() == method.description
        assert user.setup.effort.isVisible() == (name == "auto")


def test_the_guessed_quantity_is_shown_and_can_be_changed_for_several_columns(user):
    user.open(sheets.navs())
    assert user.document.contents.kind(1) == "NAV/price"
    user.click_cell(0, 1)
    user.click_cell(0, 2, Qt.KeyboardModifier.ShiftModifier)
    user.pick(user.setup.columns.quantity, "Other numbers")
    assert user.document.settings.quantities == {1: Quantity.OTHER, 2: Quantity.OTHER}
    assert user.document.contents.kind(1) == "number"
    user.pick(user.setup.columns.quantity, "Automatic")
    assert user.setup.columns.quantity.currentText() == "NAVs or prices (guess)"


def test_a_column_that_is_only_used_stays_blank_with_the_reason(user):
    user.open(sheets.funds())
    user.pick(user.setup.columns.role, "Used, not filled")
    assert user.setup.gaps.others.text().startswith("5 cells left blank: the column is set not")
    user.fill("Column mean")
    assert user.cell(3, 0) == ""


def test_a_column_read_as_labels_can_be_made_numbers(user):
    lines = [f"{'' if at == 5 else f'{at:03}'},{at * 1.5}" for at in range(1, 30)]
    user.open("\n".join(["Code,Size", *lines]))
    user.click_cell(0, 0)
    assert user.document.survey.roles[0] == Role.LABEL
    user.pick(user.setup.columns.role, "Numbers to fill")
    assert user.document.survey.values[6, 0] == 7
    assert user.setup.columns.title.text() == "Column: Code"


@pytest.fixture
def advanced(user):
    user.open(sheets.funds())
    user.pick(user.setup.method, "Nested SOM")
    user.click(user.setup.advanced_toggle)
    return user.setup.advanced


def enter(user, box, text):
    user.type_in(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)


def test_advanced_has_every_parameter_of_the_maps(advanced):
    assert {"algorithm", "robust", *advanced.numbers} == {each.name for each in fields(MapSettings)}


def test_advanced_settings_reach_the_run_and_can_be_restored(user, advanced):
    enter(user, advanced.numbers["l_side"], "3")
    enter(user, advanced.numbers["x_side"], "4")
    enter(user, advanced.numbers["test_share"], "10")
    enter(user, advanced.seed, "7")
    user.pick(advanced.algorithm, "Batch")
    user.fill()
    settings, evidence = user.document.current.settings, user.document.evidence
    assert settings.maps == MapSettings("batch", l_side=3, x_side=4, test_share=0.1)
    assert (settings.seed, evidence.l_map.side, evidence.x_map.side) == (7, 3, 4)
    assert user.setup.advanced_toggle.text() == "Advanced (changed)"
    user.click(advanced.reset)
    assert user.document.settings.maps == MapSettings()


def test_the_range_of_sides_cannot_be_turned_inside_out(user, advanced):
    enter(user, advanced.numbers["smallest_side"], "30")
    assert advanced.numbers["largest_side"].value() == 30
