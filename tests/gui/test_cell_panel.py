import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nsom_engine.data.status import Status
from nsom_engine.explaining import explain
from nsom_gui.panels import cell_panel
from tests.gui import sheets
from tests.gui.test_panels import QUICK_MAPS
from tests.gui.user import LEFT, NO_KEYS

GAP = 10, 0


def look_at(user, row, column):
    user.document.select((column,), row)
    user.settle()
    cell = user.workspace.cell
    return " | ".join(each.text() for each in (cell.headline, cell.state, cell.words))


def section(user, heading):
    lines = user.workspace.cell.reasons.lines
    after = lines[[each.name for each in lines].index(heading) + 1 :]
    headings = ("The maps", "Peers", "Related", "Similar dates", "Similar rows")
    ends = [at for at, each in enumerate(after) if each.name in headings]
    return after[: ends[0]] if ends else after


def offered(user):
    actions_bar = user.workspace.cell.actions_bar
    buttons = (
        actions_bar.own,
        actions_bar.reject,
        actions_bar.restore,
        actions_bar.distrust,
        actions_bar.trust,
    )
    return [each.text() for each in buttons if each.isVisible()]


def test_a_fill_is_explained_with_the_engine_s_figures_and_its_peers_are_links(user):
    user.open(sheets.funds())
    user.document.change(maps=QUICK_MAPS)
    user.fill()
    found, cell = explain(user.document.current, *GAP), user.workspace.cell

    def shown(number):
        return f"{100 * number:z.2f}%"

    assert look_at(user, *GAP).startswith(f"{shown(found.value)} | Filled by Nested SOM+")
    assert cell.range.text() == "90% range: {} to {}".format(*map(shown, found.interval))
    first, heaviest = section(user, "The blend")[0], found.votes[0]
    assert (first.name, first.value) == (heaviest.title, shown(heaviest.estimate))
    assert first.figure == f"{heaviest.weight:.0%}"
    estimates = found.maps.l_som, found.maps.x_som, found.maps.nested
    assert [each.value for each in section(user, "The maps")] == list(map(shown, estimates))
    assert [(each.name, each.value) for each in section(user, "Peers")] == [
        (sheets.NAMES[peer.column], shown(peer.value)) for peer in found.peers
    ]

    place = cell.reasons.lines.index(section(user, "Peers")[0])
    item = cell.reasons.topLevelItem(place)
    cell.reasons.scrollToItem(item)
    QTest.mouseClick(
        cell.reasons.viewport(), LEFT, NO_KEYS, cell.reasons.visualItemRect(item).center()
    )
    user.settle()
    assert user.sheet.chosen_columns == (found.peers[0].column,)
    assert cell.state.text() == "As reported" and not cell.reasons.lines
    user.click(cell.back)
    place = cell.reasons.lines.index(section(user, "Similar dates")[0])
    cell.reasons.setCurrentItem(cell.reasons.topLevelItem(place))
    QTest.keyClick(cell.reasons, Qt.Key.Key_Return)
    assert user.document.selection.row == found.similar_rows[0].row


def test_each_kind_of_cell_says_what_it_is(user):
    user.open(sheets.with_quarterly_reporter())
    assert "Missing | Not filled yet" in look_at(user, *GAP)
    assert offered(user) == ["Use my own value"]
    assert "before the series starts" in look_at(user, 0, 2)
    assert "“Before launch, after closure”" in look_at(user, 0, 2)
    assert "what a figure covers" in look_at(user, 3, 4)
    assert "As reported" in look_at(user, 0, 0) and offered(user) == ["Treat as missing"]
    user.click_on("Three months", user.workspace.notices)
    user.fill("Column mean")
    estimate = user.document.current.added[4].iat[3]
    assert look_at(user, 3, 4).startswith(f"{100 * estimate:z.2f}% | Estimated, in the added")
    assert "As reported" in look_at(user, 5, 4) and "added column" in look_at(user, 5, 4)
    assert "may only be late" in look_at(user, 47, 1)
    best = look_at(user, *GAP).split(" | ")[0]
    user.click_on("Keep risk realistic")
    assert f"The best estimate is {best}" in look_at(user, *GAP)
    user.pick(user.setup.method, "Interpolation")
    assert "Out of date" in look_at(user, *GAP)
    assert not user.workspace.cell.range.isVisible()


def test_a_value_is_typed_rejected_restored_and_distrusted(user):
    user.open(sheets.funds())
    user.fill("Column mean")
    fill, cell, document = look_at(user, *GAP), user.workspace.cell, user.document
    user.click(cell.actions_bar.own)
    user.type_in(cell.actions_bar.field, "plenty\r")
    assert cell.actions_bar.problem.isVisible() and not document.corrections
    user.type_in(cell.actions_bar.field, "1.5%\r")
    assert document.corrections == {GAP: pytest.approx(0.015)}
    assert look_at(user, *GAP).startswith("1.50% | Set by hand") and not cell.range.isVisible()
    assert f"NSOM’s estimate is {fill.split(' | ')[0]}" in cell.words.text()
    user.click(cell.actions_bar.restore)
    assert look_at(user, *GAP) == fill
    user.click(cell.actions_bar.reject)
    assert document.current.status[GAP] == Status.BLANK_REJECTED
    assert "You rejected the fill" in look_at(user, *GAP)

    reported = look_at(user, 0, 0)
    user.click(cell.actions_bar.distrust)
    assert f"The file has {reported.split(' | ')[0]}" in look_at(user, 0, 0)
    user.click(cell.actions_bar.trust)
    assert look_at(user, 0, 0) == reported and document.current is not None


def test_typing_is_dropped_by_escape_and_by_moving_on(user):
    user.open(sheets.funds())
    actions_bar = user.workspace.cell.actions_bar
    for leave in (lambda: user.press("Esc"), lambda: look_at(user, 11, 0)):
        look_at(user, *GAP)
        user.click(actions_bar.own)
        user.type_in(actions_bar.field, "2")
        leave()
        assert not actions_bar.field.isVisible() and not user.document.corrections


def test_a_category_shows_its_chances_in_a_table_s_words(user):
    user.open(sheets.customers())
    user.fill("K-means")
    fill = user.document.current.frame.iat[2, 0]
    assert look_at(user, 2, 0).startswith(fill)
    chances = section(user, "Categories")
    assert chances[0].name == fill and sum(each.share for each in chances) == pytest.approx(1)
    assert section(user, "Related")
    assert section(user, "Similar rows")[0].name.startswith("Row ")


def test_passing_over_cells_explains_only_the_first_and_the_last(user, monkeypatch):
    user.open(sheets.funds())
    user.fill("K-means")
    asked, may_go_on = [], threading.Event()

    def held_up(result, row, column, progress):
        asked.append(row)
        may_go_on.wait(60)
        return explain(result, row, column, progress)

    monkeypatch.setattr(cell_panel, "explain", held_up)
    for row in (3, 10, 11, 20):
        user.document.select((0,), row)
        user.wait_until(lambda: not user.workspace.cell.is_behind)
        assert user.workspace.cell.headline.text() == user.cell(row, 0)
    may_go_on.set()
    user.settle()
    assert asked == [3, 20]
    assert {each.leads_to[0] for each in section(user, "Peers")} == {20}


def test_the_layout_is_restored_and_fits_a_small_screen(user):
    user.open(sheets.with_typing_error())
    workspace, shown = user.workspace, []
    workspace.cell_panel_shown.connect(shown.append)
    usual = workspace.layout_state()
    assert workspace.cell.width() == 270 and user.window.minimumSizeHint().width() <= 1366
    bar = workspace.tabs.tabBar()
    for place in range(bar.count()):
        bar.setTabVisible(place, True)
    assert (
        bar.sizeHint().width() + workspace.out_of_date.sizeHint().width() <= workspace.tabs.width()
    )
    workspace.moveSplitter(workspace.width() - 300, 2)
    width = workspace.cell.width()
    user.click(workspace.cell.hide_button)
    changed = workspace.layout_state()
    workspace.reset_layout()
    assert workspace.layout_state() == usual
    for text in (changed, "", "[]", '{"widths": [1e999, 2], "heights": [0, 0], "cell": true}'):
        workspace.restore_layout(text)
        user.settle()
        assert workspace.layout_state() == changed
    workspace.show_cell_panel(True)
    user.settle()
    assert workspace.cell.width() == width != 270 and shown == [False, True, False, True]
