"""The Help menu's two windows."""

from PySide6.QtCore import QSize, qVersion
from PySide6.QtWidgets import QMainWindow, QMessageBox, QWidget

from nsom_engine import __version__
from nsom_gui.common.icons import application_icon
from nsom_gui.dialogs.help import HelpWindow
from nsom_gui.dialogs.messages import tell

_ICON = QSize(64, 64)


def show_help(window: QMainWindow) -> None:
    (window.findChild(HelpWindow) or HelpWindow(window)).bring_up()


def show_about(parent: QWidget) -> None:
    text = (
        "Fills the missing cells of a spreadsheet with the robust Nested Self-Organizing Map.\n"
        f"Your data stays on this computer.\n\nBuilt with Qt {qVersion()}."
    )
    tell(parent, f"NSOM {__version__}", text, QMessageBox.Icon.NoIcon)
    box = parent.findChildren(QMessageBox)[-1]
    box.setWindowTitle("About NSOM")
    box.setIconPixmap(application_icon().pixmap(_ICON, parent.devicePixelRatioF()))
