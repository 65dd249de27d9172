import gc
import os
import tempfile
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The compiled engine is kept from run to run, but not in the user's own cache.
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[2] / ".pytest_cache" / "user")

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from nsom_gui.application import create_window
from tests.gui.user import User


@pytest.fixture(scope="session", autouse=True)
def _qt_settings_in_a_temporary_folder():
    """Qt's file dialog keeps its own history."""
    with tempfile.TemporaryDirectory() as folder:
        for kind in (QSettings.Format.NativeFormat, QSettings.Format.IniFormat):
            QSettings.setPath(kind, QSettings.Scope.UserScope, folder)
        yield


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    """Each call opens a window on the same temporary user folders."""
    home = tmp_path / "home"
    home.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    users = []

    def launch():
        window = create_window(home / "settings", home / "logs")
        window.showNormal()
        window.resize(1366, 730)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        users.append(User(qtbot, window, tmp_path))
        return users[-1]

    # As in the application, no worker may be the one to destroy Qt's objects.
    gc.disable()
    yield launch
    for user in users:
        user.quit()
        user.window.deleteLater()
    qtbot.wait(1)
    QApplication.clipboard().clear()
    gc.enable()
    gc.collect(1)


@pytest.fixture
def user(launch, recwarn):
    user = launch()
    yield user
    assert not user.window.faults.log_path.exists(), user.window.faults.log_path.read_text()
    # pyqtgraph turns an exception during painting into a warning.
    assert [str(each.message) for each in recwarn if each.category is RuntimeWarning] == []
