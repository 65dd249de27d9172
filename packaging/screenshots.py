"""Regenerates the pictures in docs/images from the bundled examples.

python packaging/screenshots.py

It needs no display, and leaves the user's own settings alone.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QItemSelection, QItemSelectionModel, QTimer
from PySide6.QtWidgets import QDialog, QWidget

from nsom_gui.application import create_application, create_window
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.common.theme import theme
from nsom_gui.window.main_window import MainWindow
from nsom_gui.window.workspace import Workspace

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


def open_example(window: MainWindow, name: str, method: str = "auto") -> Workspace:
    window.opener.open_example(f"synthetic_{name}.csv")
    settle(window)
    window.document.change(method=method)
    settle(window)
    assert window.workspace is not None
    return window.workspace


def fill(window: MainWindow) -> None:
    window.document.fill()
    settle(window)
    window.saver.note_exported()  # or a slow run would count as unsaved work


def picture_the_navs(window: MainWindow) -> None:
    open_example(window, "fund_navs")
    take_picture(window, "gaps", window)


def picture_the_returns(window: MainWindow) -> None:
    workspace = open_example(window, "fund_returns")
    fill(window)
    window.document.select((0,), 7)
    workspace.show_panel("series")
    take_picture(window, "window", window)
    workspace.show_panel("validation")
    take_picture(window, "validation", workspace.tabs)
    workspace.show_panel("maps")
    theme().choose("dark")
    take_picture(window, "maps", workspace.tabs)
    theme().choose("light")

    cell = workspace.sheet.view.model().index
    block = QItemSelection(cell(12, 0), cell(23, 1))
    workspace.sheet.view.selectionModel().select(
        block, QItemSelectionModel.SelectionFlag.ClearAndSelect
    )
    window.commands.sheet.test.trigger()
    settle(window)
    (dialog,) = window.findChildren(QDialog)
    take_picture(window, "test-it-myself", dialog)
    dialog.reject()


def picture_the_customers(window: MainWindow) -> None:
    workspace = open_example(window, "customers", "gmm")
    fill(window)
    workspace.show_panel("clusters")
    take_picture(window, "clusters", workspace.tabs)


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    create_application()
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        window = create_window(Path(folder), Path(folder))
        theme().choose("light")
        window.showNormal()
        window.resize(1366, 768)
        picture_the_navs(window)
        picture_the_returns(window)
        picture_the_customers(window)
        window.closing.close_unasked()


if __name__ == "__main__":
    main()
