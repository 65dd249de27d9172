"""Regenerates the pictures in docs/images from the synthetic example.

python packaging/screenshots.py

It needs no display, and leaves the user's own settings alone.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialog, QWidget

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


def take_pictures(window: MainWindow) -> None:
    def take(name: str, widget: QWidget) -> None:
        settle(window)
        if not widget.grab().save(str(IMAGES / f"{name}.png")):
            raise SystemExit(f"{name}.png could not be written to {IMAGES}.")
        print(f"Wrote {name}.png")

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


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = create_application()
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        window = create_window(Path(folder), Path(folder))
        theme().choose("light")
        window.showNormal()
        window.resize(1366, 768)
        take_pictures(window)
        window.close()
    application.quit()


if __name__ == "__main__":
    main()
