"""Seeded random use, without waiting for one thing to end before the next begins."""

import random

import pandas as pd
import pytest
from PySide6.QtWidgets import QAbstractButton

from nsom_engine.data.survey import filled_cells
from nsom_gui.common.widgets import Dropdown
from nsom_gui.document.history import MOST_READINGS
from nsom_gui.files import recovery
from nsom_gui.panels.registry import suitable_panels
from tests.gui import sheets
from tests.gui.test_panels import QUICK_MAPS


def wander(user, files, seed, steps):
    chance, workspace, document = random.Random(seed), user.workspace, user.document

    def usable(kind):
        return [w for w in workspace.findChildren(kind) if w.isVisible() and w.isEnabled()]

    def choose():
        box = chance.choice(usable(Dropdown))
        box.setCurrentIndex(chance.randrange(box.count() or 1))

    def select():
        rows, columns = document.sheet.frame.shape
        chosen = chance.sample(range(columns), min(columns, chance.choice([1, 1, 1, 3])))
        document.select(tuple(chosen), chance.randrange(rows))

    actions_bar = {
        lambda: chance.choice(usable(QAbstractButton)).click(): 10,
        choose: 4,
        select: 4,
        lambda: workspace.show_panel(chance.choice(suitable_panels(document))): 4,
        user.window.commands.fill.trigger: 4,
        user.settle: 4,
        lambda: user.window.opener.open(chance.choice(files)): 0.7,
    }
    for callback in chance.choices(list(actions_bar), list(actions_bar.values()), k=steps):
        callback()
        user.qtbot.wait(chance.choice([1, 1, 20]))
        for dialog in user.dialogs():
            dialog.reject()
        if document.current is not None and not document.surveys.is_busy:
            assert (document.current.uncorrected.status == document.survey.status).all()
    user.settle()


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_clicks_breaks_the_window(user, seed):
    makers = (sheets.funds, sheets.navs, sheets.table, sheets.daily_prices)
    makers += (sheets.customers, sheets.with_typing_error, sheets.with_quarterly_reporter)
    files = [user.write(make(), f"{make.__name__}.csv") for make in makers]
    user.open(sheets.funds())
    user.document.change(maps=QUICK_MAPS)
    wander(user, files, seed, steps=150)
    assert user.sheet.model().rowCount() == len(user.document.sheet.frame)


class Analyst:
    """Opens, edits, fills, undoes, saves and closes at random, and checks what must hold."""

    def __init__(self, user, launch, files, seed):
        self.user, self.launch, self.files, self.chance = user, launch, files, random.Random(seed)
        self.project = user.folder / "work.nsom"
        self.saved = None
        self.begin_with(files[0])

    @property
    def document(self):
        return self.user.document

    def begin_with(self, path):
        self.user.window.opener.open(path)
        self.user.settle()
        if self.user.is_asked_to_save:
            self.user.answer("Discard")
        if path.suffix != ".nsom" and self.document.settings.method == "auto":
            self.document.change(method="mean")  # for speed; the next reading keeps it
            return self.begin_with(path)
        self.start, self.readings = self.document.project, 1
        self.reported = self.start.sheet.frame.copy(deep=True)
        return None

    def any_cell(self, among):
        cells = list(zip(*(each.tolist() for each in among.nonzero()), strict=True))
        return self.chance.choice([cell for cell in cells if self.document.holds_numbers(cell[1])])

    def open(self):
        self.cancel()
        self.begin_with(self.chance.choice(self.files))

    def edit(self):
        cell = self.any_cell(filled_cells(self.document.survey.status))
        self.document.correct({cell: self.chance.choice([None, 1.0, 2.0])})

    def distrust(self):
        self.document.distrust([self.any_cell(self.reported.notna().to_numpy())])

    def change(self):
        self.document.change(seed=self.chance.randrange(2), edges=self.chance.choice(EDGES))

    def draw(self):
        self.document.results.keep_risk(not self.document.results.keeps_risk)

    def read_again(self):
        # More readings than the history keeps would put the start out of reach.
        if self.readings < MOST_READINGS and not self.document.tasks.is_busy:
            self.readings += 1
            self.document.read_again(decimal=".")

    def fill(self):
        self.user.window.commands.fill.trigger()

    def cancel(self):
        self.user.window.commands.cancel.trigger()

    def undo(self):
        self.user.window.commands.sheet.undo.trigger()

    def redo(self):
        self.user.window.commands.sheet.redo.trigger()

    def wait(self):
        self.user.settle()

    def undo_all(self):
        self.cancel()
        while self.document.history.canUndo():
            self.undo()
        now, start = self.document.project, self.start
        assert (now.settings, now.corrections) == (start.settings, start.corrections)
        assert now.keeps_risk == start.keeps_risk and now.result in (start.result, None)

    def save(self):
        self.saved = self.document.project
        self.user.window.saver.save_to(self.project)

    def reopen(self):
        if self.saved is None:
            return
        self.cancel()
        self.begin_with(self.project)
        now, saved = self.start, self.saved
        assert (now.settings, now.corrections) == (saved.settings, saved.corrections)
        assert (now.options, now.keeps_risk) == (saved.options, saved.keeps_risk)
        assert (now.result is None) == (saved.result is None)
        if saved.result is not None:
            pd.testing.assert_frame_equal(now.result.frame, saved.result.frame)
            assert now.result.settings == saved.result.settings
        assert not self.user.window.isWindowModified()

    def close(self):
        user, window = self.user, self.user.window
        self.cancel()
        work = self.document.project
        would_lose_edits = work.corrections and not work.is_like(self.saved or self.start)
        window.close()
        user.wait_until(lambda: user.dialogs() or not window.isVisible())
        assert user.is_asked_to_save or not would_lose_edits or window.saver.is_saved
        if user.is_asked_to_save:
            user.answer("Discard")
        assert not window.isVisible() and not list((user.folder / "home").rglob("work.nsom"))
        self.user = self.launch()
        self.open()

    def check(self):
        assert not self.user.dialogs()
        pd.testing.assert_frame_equal(self.document.sheet.frame, self.reported)
        if (result := self.document.completion) is not None:
            is_trusted = self.reported.notna().to_numpy(copy=True)
            for cell in result.settings.distrusted:
                is_trusted[cell] = False
            kept = result.frame.to_numpy(object)[is_trusted]
            assert kept.tolist() == self.reported.to_numpy(object)[is_trusted].tolist()


EDGES = ("late", "all")
HABITS = {"edit": 6, "distrust": 2, "change": 2, "draw": 1, "fill": 6, "cancel": 1, "wait": 4}
HABITS |= {"undo": 4, "redo": 3, "undo_all": 1, "save": 3, "reopen": 1.5, "open": 0.5, "close": 0.5}
HABITS |= {"read_again": 1}


@pytest.mark.parametrize("seed", range(2))
def test_no_order_of_edits_and_saves_alters_or_loses_anything(user, launch, seed, monkeypatch):
    monkeypatch.setattr(recovery, "_SHORTEST_PAUSE_SECONDS", 0)
    monkeypatch.setattr(recovery, "_PAUSE_PER_SECOND_OF_WRITING", 0)
    makers = (sheets.funds, sheets.navs, sheets.customers)
    files = [user.write(make(), f"{make.__name__}.csv") for make in makers]
    analyst = Analyst(user, launch, files, seed)
    for habit in analyst.chance.choices(list(HABITS), list(HABITS.values()), k=60):
        getattr(analyst, habit)()
        user.qtbot.wait(1)
        analyst.check()
