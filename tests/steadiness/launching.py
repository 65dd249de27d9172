"""Launches the application on a file, fills it, exports it and saves it, and then quits."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMessageBox

from nsom_gui import application
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.start import main


def script(window, method, output):
    document = window.document
    while not document.has_sheet:
        yield
    document.change(method=method)
    yield window.commands.fill.trigger()
    yield window.exporter.save(output, clean=False)
    yield window.saver.save_to(output.with_suffix(".nsom"))
    window.close()


def create_window(*folders, create=application.create_window):
    window = create(*folders)
    steps, timer = script(window, sys.argv[1], Path(sys.argv[3])), QTimer(window)

    def go_on():
        if boxes := [box for box in window.findChildren(QMessageBox) if box.isVisible()]:
            print(boxes[0].text(), boxes[0].informativeText(), flush=True)
            os._exit(1)
        elif not any(runner.is_busy for runner in window.findChildren(TaskRunner)):
            next(steps, None)

    timer.timeout.connect(go_on)
    timer.start(20)
    return window


if __name__ == "__main__":
    application.create_window = create_window
    sys.exit(main(sys.argv[2:3]))
