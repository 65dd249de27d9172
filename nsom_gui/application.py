"""Makes the Qt application and its window, and runs them."""

import ctypes
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from nsom_engine import __version__
from nsom_engine.support.folders import FOLDERS
from nsom_gui.common.faults import Faults
from nsom_gui.common.preferences import Preferences
from nsom_gui.common.tasks import GarbageCollector
from nsom_gui.common.theme import application_icon
from nsom_gui.system_advice import platform_advice
from nsom_gui.window.main_window import MainWindow

# Each call from Qt into Python waits this long for a busy worker to give up the interpreter, and
# one repaint makes hundreds. The default of 5 ms would freeze the window while kernels compile.
# Windows waits in whole milliseconds, rounded down, so with less every waiting thread would spin.
_SECONDS_BETWEEN_THREAD_SWITCHES = 0.001 if sys.platform == "win32" else 0.0002


def run(file: Path | None) -> int:
    application = create_application()
    window = create_window(FOLDERS.user_config_path, FOLDERS.user_log_path, FOLDERS.user_state_path)
    window.faults.catch_unhandled()
    # Qt's event loop would swallow Ctrl+C in the terminal.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.show()
    application.processEvents()
    window.prepare_engine()
    QTimer.singleShot(0, window, lambda: window.begin(file))
    return application.exec()


def create_application() -> QApplication:
    """Exits with advice where Qt would abort for want of a screen or a library."""
    complaints: list[str] = []

    def listen(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(platform_advice(complaints or [message]), file=sys.stderr, flush=True)
            os._exit(1)
        complaints.append(message)

    qInstallMessageHandler(listen)
    application = QApplication(["nsom"])
    qInstallMessageHandler(None)
    application.setApplicationName("NSOM")
    application.setApplicationVersion(__version__)
    if sys.platform == "win32":
        # Or the taskbar would group the window with Python's, under Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("NSOM")
    application.setWindowIcon(application_icon())
    GarbageCollector(application)
    sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_SWITCHES)
    return application


def create_window(
    settings_folder: Path, log_folder: Path, state_folder: Path | None = None
) -> MainWindow:
    return MainWindow(
        Preferences(settings_folder), Faults(log_folder), state_folder or settings_folder
    )
