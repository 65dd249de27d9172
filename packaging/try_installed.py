"""Imports every module of an installed NSOM, and opens each example in an unseen window."""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from nsom_gui.application import create_application, create_window
from nsom_gui.files.opening import EXAMPLES
from nsom_gui.window.main_window import MainWindow

_PATIENCE_IN_MILLISECONDS = 60_000


def import_everything() -> None:
    for package in map(import_module, ("nsom_engine", "nsom_gui", "nsom_resources")):
        if not Path(package.__path__[0]).resolve().is_relative_to(Path(sys.prefix).resolve()):
            sys.exit(f"{package.__name__} comes from {package.__path__[0]}, not from the wheel.")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                import_module(module.name)


def open_example(window: MainWindow, name: str) -> None:
    loop = QEventLoop()
    window.document.sheet_changed.connect(loop.quit)
    QTimer.singleShot(_PATIENCE_IN_MILLISECONDS, loop, loop.quit)
    window.opener.open_example(name)
    loop.exec()
    if not window.document.has_sheet or window.document.opened.origin.name != name:
        sys.exit(f"{name} did not open.")
    window.grab()
    print(f"Opened {name}")


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    create_application()
    import_everything()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        window = create_window(Path(folder), Path(folder))
        window.show()
        try:
            for name in EXAMPLES:
                open_example(window, name)
        finally:
            window.close()
        if window.faults.log_path.exists():
            sys.exit(window.faults.log_path.read_text("utf-8"))


if __name__ == "__main__":
    main()
