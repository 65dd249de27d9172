"""Undo and redo."""

import gc
import weakref

import pytest

from nsom_engine import Settings
from nsom_engine.projects import Project, save_project
from nsom_engine.projects.matching import followed
from nsom_engine.reading import ReadOptions, Source, read_source
from nsom_engine.settings import Role
from nsom_gui.document.history import MOST_READINGS, MOST_RUNS, History, Ref, Step
from tests.gui import sheets


def test_every_step_is_named_undone_and_redone(user):
    user.open(sheets.funds())
    document, commands = user.document, user.window.commands.sheet

    def state():
        cells = [user.cell(row, column) for row in (3, 4, 10) for column in (0, 1)]
        return document.settings, document.corrections, document.sheet, cells, user.legend

    steps = {
        "Change the method": lambda: document.change(method="mean"),
        "Fill gaps": document.fill,
        "Reject fill": lambda: document.correct({(3, 0): None}),
        "Keep risk realistic": lambda: document.results.keep_risk(True),
        "Treat as missing": lambda: document.distrust([(4, 1)]),
        "Set value by hand": lambda: document.correct({(4, 1): 0.5}),
        "Change a column’s role": lambda: document.set_role((5,), Role.IGNORED),
        "Read the file again": lambda: document.read_again(first_row=4, header_rows=(1,)),
    }
    states = [state()]
    for name, step in steps.items():
        step()
        user.settle()
        states.append(state())
        assert commands.undo.text() == f"&Undo {name}"
    assert document.corrections == {(1, 0): None, (2, 1): 0.5}
    assert document.settings.distrusted == {(2, 1)}
    for expected in states[-2::-1]:
        user.press("Ctrl+Z")
        assert state() == expected
    assert document.history.isClean() and not commands.undo.isEnabled()
    for expected in states[1:]:
        user.press("Ctrl+Y")
        assert state() == expected


def test_corrections_are_never_lost_in_silence(user):
    user.open(sheets.funds())
    document, remark = user.document, user.workspace.sheet.remark
    document.correct({(3, 0): 0.01, (30, 0): 0.02})
    document.set_role((0,), Role.IGNORED)
    user.settle()
    assert "do not fit these settings: 2" in remark.text and user.cell(3, 0) == ""
    user.press("Ctrl+Z")
    assert user.cell(3, 0) == "1.00%" and not remark.text
    document.read_again(last_row=20)
    user.settle()
    assert document.corrections == {(3, 0): 0.01} and "reading of the file: 1" in remark.text
    user.open(sheets.navs(), "navs.csv")
    assert not document.corrections and not document.history.canUndo()


def test_only_a_few_old_results_stay_alive(user):
    user.open(sheets.funds())
    document, results = user.document, []
    for seed in range(MOST_RUNS + 2):
        document.change(method="mean", seed=seed)
        document.fill()
        user.settle()
        results.append(weakref.ref(document.completion))
    gc.collect()
    assert [each() is not None for each in results] == [False] * 2 + [True] * MOST_RUNS
    document.history.setIndex(2)
    assert document.can_fill and "no longer kept" in user.workspace.sheet.remark.text


def test_the_oldest_readings_are_forgotten_with_their_steps(qapp):
    history, reached, project = History(qapp), [], Project(None, None, Settings())
    history.moved.connect(lambda work: reached.append(work.reading.value))
    history.begin(Step(project, Ref(0)))
    for count in range(1, 8):
        history.record(f"Read {count}", Step(project, Ref(count)))
        if count == 5:
            history.setClean()
    while history.canUndo():
        history.undo()
        assert history.isClean() == (reached[-1] == 5)
    assert reached == [6, 5, 4][: MOST_READINGS - 1] and history.redoText() == "Read 5"


@pytest.mark.parametrize(
    ("content", "changes", "moved"),
    [
        (sheets.table(), {"first_row": 4, "header_rows": (1,), "first_column": 2}, (2, 1)),
        (sheets.funds(), {"layout": "table"}, (4, 3)),
        (sheets.funds(), {"last_column": 3}, None),
    ],
    ids=["a table cut short", "dates as a column", "the column left out"],
)
def test_cells_are_followed_by_their_place_in_the_file(content, changes, moved):
    source = Source.from_bytes(content.encode(), "sheet.csv")
    before, now = (read_source(source, ReadOptions(**each)) for each in ({}, changes))
    assert followed([(4, 2)], before, now).get((4, 2)) == moved


def test_corrections_that_are_set_aside_survive_in_a_project(user, tmp_path):
    user.open(sheets.funds())
    document = user.document
    document.correct({(3, 0): 0.01})
    document.change(method="mean", roles={0: Role.IGNORED})
    document.fill()
    user.settle()
    work = document.settings, document.corrections, document.results.best
    save_project(Project(document.sheet, document.opened.options, *work), tmp_path / "work.nsom")
    user.window.opener.open(tmp_path / "work.nsom")
    user.settle()
    user.answer("Discard")
    assert not document.history.canUndo()
    document.set_role((0,), Role.NUMBER)
    user.settle()
    assert user.cell(3, 0) == "1.00%"


def test_undo_takes_a_limit_out_of_its_field(user):
    user.open(sheets.funds())
    user.click_cell(3, 0)
    field = user.setup.columns.bounds.lowest
    user.type_in(field, "-2\r")
    assert user.document.settings.bounds and field.text() == "-2%"
    user.document.history.undo()
    assert not field.text()
