"""How long the window makes a user wait, on a large made-up sheet.

python tests/benchmarks/window_speed.py [--rows 30000] [--columns 400] [--method NAME]

Without a display, set QT_QPA_PLATFORM=offscreen.
"""

import gc
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from PySide6.QtCore import QEventLoop, QTimer

from nsom_engine.data.status import Status
from nsom_engine.registry import DEFAULT_METHOD, METHODS
from nsom_gui.application import create_application, create_window
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.panels.registry import suitable_panels

EMPTY_WINDOW = """
import pyqtgraph
from PySide6.QtWidgets import QApplication, QMainWindow
application, window = QApplication([]), QMainWindow()
window.show()
application.processEvents()
"""
OUR_WINDOW = """
import pathlib, sys
from nsom_gui.application import create_application, create_window
application = create_application()
window = create_window(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[1]))
window.show()
application.processEvents()
"""


def write_sheet(path, rows, columns):
    random = np.random.default_rng(0)
    returns = random.normal(size=(rows, 6)) @ random.normal(size=(6, columns))
    returns += random.normal(size=returns.shape)
    returns[random.random(returns.shape) < 0.1] = np.nan
    days = pd.date_range("1940-01-01", periods=rows, name="Date")
    pd.DataFrame(returns.round(2), days).add_prefix("Fund ").to_parquet(path)


def report(what, seconds):
    print(f"{what:<52}{1000 * seconds:>8,.0f} ms", flush=True)


def seconds_for(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def longest_stall(start, is_done):
    """The longest time for which the event loop did not turn."""
    loop, timer, beats = QEventLoop(), QTimer(interval=5), [time.perf_counter()]
    last_beats = iter(range(20))

    def beat():
        beats.append(time.perf_counter())
        # A few more, to take in the painting of the outcome.
        if is_done() and next(last_beats, None) is None:
            loop.quit()

    timer.timeout.connect(beat)
    start()
    timer.start()
    loop.exec()
    timer.stop()
    return np.diff(beats).max()


def is_idle(window):
    return not any(runner.has_threads for runner in window.findChildren(TaskRunner))


def time_launch(folder):
    for what, code in (("An empty Qt window with pyqtgraph", EMPTY_WINDOW), ("NSOM", OUR_WINDOW)):
        launch = partial(subprocess.run, [sys.executable, "-c", code, folder], check=True)
        report(f"Launch: {what}", min(seconds_for(launch) for _ in range(3)))


def time_responses(window):
    workspace, document = window.workspace, window.document
    view = workspace.sheet.view

    def respond(what, deed):
        report(what, median(longest_stall(partial(deed, turn), lambda: True) for turn in range(5)))

    respond("Scrolling a page", lambda turn: view.verticalScrollBar().setValue(500 * turn + 500))
    respond("Selecting all", lambda _: (view.clearSelection(), view.selectAll()))
    document.select((0,), 0)
    for key in suitable_panels(document):
        panel = workspace.panels[key]
        stall = longest_stall(partial(workspace.show_panel, key), partial(is_idle, window))
        report(f"Showing the {key} tab", stall)
        respond("  and changing series", lambda turn: document.select((turn + 1,), 0))
        views = panel.view.buttons.values() if hasattr(panel, "view") else ()
        for choice in filter(lambda each: each.isEnabled(), views):
            respond(f"Showing {choice.text()}", lambda _, choice=choice: choice.click())
    workspace.tabs.setCurrentWidget(workspace.series)


def time_window(folder, method):
    window = create_window(folder, folder)
    window.faults.explained.connect(lambda heading, text: print(f"{heading}: {text}"))
    window.showNormal()
    window.resize(1366, 730)
    document = window.document
    document.change(method=method)

    def stall(what, start):
        started = time.perf_counter()
        longest = longest_stall(start, partial(is_idle, window))
        report(f"Longest stall in {time.perf_counter() - started:.1f} s of {what}", longest)

    def is_prepared():
        return gc.get_freeze_count() > 0

    report("Longest stall while warming up", longest_stall(window.prepare_engine, is_prepared))
    stall("opening", partial(window.opener.open, folder / "sheet.parquet"))
    for after in (0.1, 0.5, 1, 2, 4, 8):
        until = time.perf_counter() + after
        longest_stall(document.fill, lambda until=until: time.perf_counter() > until)
        report(f"Cancel after {after} s: window", seconds_for(document.tasks.cancel))
        report(f"Cancel after {after} s: thread", seconds_for(document.tasks.wait))
    stall("filling", document.fill)
    report("The run itself", document.completion.seconds)
    time_responses(window)
    stall("drawing the fills", partial(document.results.keep_risk, True))
    stall("exporting", partial(window.exporter.save, folder / "filled.parquet", False))
    stall("exporting a clean CSV", partial(window.exporter.save, folder / "clean.csv", True))
    for name in ("report.pdf", "report.html"):
        stall(f"writing {name}", partial(window.reporter.save, folder / name))
    gap = tuple(np.argwhere(document.completion.status == Status.FILLED)[0].tolist())
    stall("explaining a fill", partial(document.select, gap[1:], gap[0]))
    stall("setting a value by hand", partial(document.correct, {gap: 0.5}))
    stall("undoing that", document.history.undo)
    stall("saving the project", partial(window.saver.save_to, folder / "work.nsom"))
    stall("opening the project", partial(window.opener.open, folder / "work.nsom"))
    stall("changing a setting", partial(document.change, edges="all"))
    window.closing.close_unasked()


def main():
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--columns", type=int, default=400)
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_launch(folder)
        write_sheet(Path(folder, "sheet.parquet"), arguments.rows, arguments.columns)
        application = create_application()
        time_window(Path(folder), arguments.method)
        application.quit()


if __name__ == "__main__":
    main()
