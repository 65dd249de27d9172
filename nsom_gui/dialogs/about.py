"""The Help menu's two boxes."""

from PySide6.QtWidgets import QMessageBox, QWidget

from nsom_engine import __version__
from nsom_gui.dialogs.messages import tell

_HOW_IT_WORKS = """\
1. Open a sheet. The line at the top says how it was read.

2. Fill gaps. NSOM groups series that move alike and dates that look alike, and estimates each \
missing cell from them. Reported values never change.

3. Export. You get a copy of your file with only the gaps changed, and a list of the fills.

To judge the fills, look at Validation: NSOM hides cells that it knows, estimates them, and shows \
how near it came. To measure volatility or correlation, choose “Keep risk realistic”. \
Rest the pointer on a cell, a setting or a plot’s title to learn more."""


def show_help(parent: QWidget) -> None:
    tell(parent, "How NSOM works", _HOW_IT_WORKS, QMessageBox.Icon.NoIcon)


def show_about(parent: QWidget) -> None:
    text = (
        "Fills the missing cells of a spreadsheet with the robust Nested Self-Organizing Map.\n"
        "Your data stays on this computer."
    )
    tell(parent, f"NSOM {__version__}", text, QMessageBox.Icon.Information)
