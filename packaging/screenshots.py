"""Regenerates the pictures in docs/images from made-up data.

python packaging/screenshots.py

It needs no display, and leaves the user's own settings alone.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialog, QWidget

from nsom_engine.examples import synthetic_returns, with_gaps
from nsom_gui.application import create_application, create_window
from nsom_gui.main_window import MainWindow
from nsom_gui.tasks import TaskRunner
from nsom_gui.theme import theme

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
_MILLISECONDS_TO_DRAW = 300


def wait_while(is_busy: Callable[[], bool]) -> None:
    loop = QEventLoop()
    while True:
        was_busy = is_busy()
        QTimer.singleShot(_MILLISECONDS_TO_DRAW, loop.quit)
        loop.exec()
        if not was_busy:
            return


def settle(window: MainWindow) -> None:
    wait_while(lambda: any(runner.has_threads for runner in window.findChildren(TaskRunner)))


def take_picture(window: MainWindow, name: str, widget: QWidget) -> None:
    settle(window)
    if not widget.grab().save(str(IMAGES / f"{name}.png")):
        raise SystemExit(f"{name}.png could not be written to {IMAGES}.")
    print(f"Wrote {name}.png")


def flawed_returns() -> str:
    returns = with_gaps(synthetic_returns()).iloc[:, 3:15]
    returns.iloc[5, 1] = 522
    returns.iloc[40:46, 4] = 0.31
    returns["Equity 06 B"] = returns["Equity 06"] - 0.05
    return returns.to_csv(float_format="%.2f%%")


def customers(rows: int = 600) -> str:
    random = np.random.default_rng(0)
    kind = random.integers(0, 3, rows)
    income = np.array([24, 62, 41])[kind] * random.lognormal(0, 0.18, rows)
    savings = income * np.array([0.3, 0.9, 3])[kind] * random.lognormal(0, 0.2, rows)
    table = pd.DataFrame(
        {
            "Segment": np.array(["Student", "Family", "Retired"])[kind],
            "Age": pd.array((np.array([23, 42, 69])[kind] + random.normal(0, 3, rows)).astype(int)),
            "Income": income,
            "Savings": savings,
            "Rent": 0.25 * income + random.normal(0, 0.6, rows),
            "Spending": 0.5 * income + 0.1 * savings + random.normal(0, 1, rows),
        }
    )
    gaps = (random.random(table.shape) < 0.18) & (table.columns != "Spending")
    return table.mask(gaps).to_csv(index=False, float_format="%.1f")


def picture_other_sheets(window: MainWindow, folder: Path) -> None:
    take = partial(take_picture, window)
    workspace, document = window.workspace, window.document
    assert workspace is not None

    def show(name: str, text: str, panel: str) -> None:
        (folder / name).write_text(text, encoding="utf-8", newline="")
        window.opener.open(folder / name)
        settle(window)
        workspace.show_panel(panel)
        settle(window)

    show("funds.csv", flawed_returns(), "checks")
    workspace.checks.table.view.selectRow(0)
    take("checks", workspace.stack)
    document.change(method="gmm")
    show("customers.csv", customers(), "clusters")
    document.fill()
    take("clusters", window)
    workspace.show_panel("model")
    for start in workspace.model.buttons.values():
        settle(window)
        start.click()
    take("model", workspace.tabs)


def picture_the_example(window: MainWindow) -> None:
    take = partial(take_picture, window)
    window.opener.open_example()
    settle(window)
    workspace, document = window.workspace, window.document
    assert workspace is not None
    document.select((0,), 6)
    take("gaps", window)

    window.opener.edit_options()
    (dialog,) = window.findChildren(QDialog)
    dialog.resize(1120, 620)
    take("reading-options", dialog)
    dialog.reject()

    document.fill()
    take("window", window)
    workspace.tabs.setCurrentWidget(workspace.validation)
    take("validation", workspace.tabs)
    workspace.validation.view.buttons["sizes"].click()
    take("map-sizes", workspace.tabs)
    workspace.tabs.setCurrentWidget(workspace.maps)
    theme().choose("dark")
    take("maps", window)
    theme().choose("light")
    document.results.keep_risk(True)
    settle(window)
    workspace.show_panel("risk")
    take("risk", workspace.tabs)
    document.results.keep_risk(False)


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = create_application()
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        window = create_window(Path(folder), Path(folder))
        theme().choose("light")
        window.showNormal()
        window.resize(1366, 768)
        picture_the_example(window)
        picture_other_sheets(window, Path(folder))
        window.close()
    application.quit()


if __name__ == "__main__":
    main()
