"""Seeded random use, without waiting for one thing to end before the next begins."""

import random

import pytest
from PySide6.QtWidgets import QAbstractButton

from nsom_gui.panel_list import suitable_panels
from nsom_gui.widgets import Dropdown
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

    deeds = {
        lambda: chance.choice(usable(QAbstractButton)).click(): 10,
        choose: 4,
        select: 4,
        lambda: workspace.show_panel(chance.choice(suitable_panels(document))): 4,
        user.window.commands.fill.trigger: 4,
        user.settle: 4,
        lambda: user.window.opener.open(chance.choice(files)): 0.7,
    }
    for deed in chance.choices(list(deeds), list(deeds.values()), k=steps):
        deed()
        user.qtbot.wait(chance.choice([1, 1, 20]))
        for dialog in user.dialogs():
            dialog.reject()
        if document.current is not None and not document.surveys.is_busy:
            assert (document.current.status == document.survey.status).all()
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
