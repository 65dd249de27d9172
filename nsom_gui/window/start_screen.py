"""The first thing that a user sees: somewhere to drop a file, recent files and the examples."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLabel, QWidget

from nsom_engine.projects import is_project
from nsom_engine.support.wording import shortened
from nsom_gui.common.preferences import Preferences
from nsom_gui.common.progress_strip import ProgressStrip
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.common.theme import application_icon
from nsom_gui.common.widgets import (
    STRETCH,
    button,
    column,
    emphasised,
    empty_out,
    framed,
    label,
    row,
    with_look,
    with_tip,
)
from nsom_gui.files.next_month import NextMonth
from nsom_gui.files.opening import EXAMPLES, Opener

_MOST_RECENT_SHOWN = 6
_WIDTH_IN_LETTERS = 124
_ABOUT_APPLYING = (
    "Read and set up a newer file like this project, and see how its fills turned out."
)


class StartScreen(QWidget):
    def __init__(
        self, opener: Opener, next_month: NextMonth, preferences: Preferences, tasks: TaskRunner
    ) -> None:
        super().__init__()
        self._opener, self._next_month, self._preferences = opener, next_month, preferences
        logo = QLabel()
        logo.setPixmap(application_icon().pixmap(56, 56))
        purpose = label("Fills a spreadsheet’s missing cells, and shows how far to trust them.")
        heading = row(logo, column(emphasised(label("NSOM"), 1.9), purpose, spacing=0), spacing=14)
        heading.addStretch()

        self.open_button = button("Open a file…", opener.choose_file, "primary")
        keys = QKeySequence(QKeySequence.StandardKey.Paste)
        paste = f"Paste cells from a spreadsheet ({keys.toString(keys.SequenceFormat.NativeText)})"
        self.paste_button = button(paste, opener.paste, "link")
        self.progress = ProgressStrip(tasks)
        invitation = column(
            STRETCH,
            row(STRETCH, emphasised(label("Drop a sheet or a project here"), 1.4), STRETCH),
            row(STRETCH, label("CSV, text, Excel, OpenDocument or Parquet", "muted"), STRETCH),
            10,
            row(STRETCH, self.open_button, STRETCH),
            row(STRETCH, self.paste_button, STRETCH),
            self.progress,
            STRETCH,
            margins=(40, 34, 40, 28),
        )
        self._drop_target = framed(invitation, "drop")

        examples = column(spacing=8)
        self.example_buttons = []
        for name, (title, about) in EXAMPLES.items():
            self.example_buttons.append(button(title, partial(opener.open_example, name), "link"))
            examples.addLayout(column(self.example_buttons[-1], _aside(about), spacing=0))
        self._recent = column(spacing=0)
        lists = row(spacing=24)
        for title, entries in (
            ("Recent files and projects", self._recent),
            ("Try an example", examples),
        ):
            caption = emphasised(label(title))
            caption.setIndent(7)
            lists.addLayout(column(caption, entries, STRETCH), 1)

        privacy = _aside("Your data stays on this computer.")
        page = framed(column(heading, self._drop_target, lists, privacy, spacing=20))
        page.setFixedWidth(_WIDTH_IN_LETTERS * self.fontMetrics().averageCharWidth())
        self.setLayout(column(STRETCH, row(STRETCH, page, STRETCH), STRETCH, margins=(8, 8, 8, 8)))
        opener.recent_files_changed.connect(self._list_recent_files)
        self._list_recent_files()

    def show_dropping(self, is_dropping: bool) -> None:
        with_look(self._drop_target, "dropping" if is_dropping else "drop")

    def _list_recent_files(self) -> None:
        empty_out(self._recent)
        paths = self._preferences.recent_files[:_MOST_RECENT_SHOWN]
        for path in paths:
            self._recent.addWidget(self._entry(path))
        if not paths:
            self._recent.addWidget(_aside("What you open or save will be listed here."))

    def _entry(self, path: Path) -> QWidget:
        name = shortened(path.name, 30 if is_project(path) else 40)
        link = with_tip(button(name, partial(self._opener.open, path), "link"), str(path))
        line = row(link, STRETCH, spacing=0)
        if is_project(path):
            apply = button(
                "Apply to a new file…", partial(self._next_month.choose_file, path), "link"
            )
            apply.setAccessibleName(f"Apply {path.name} to a new file")
            line.addWidget(with_tip(apply, _ABOUT_APPLYING))
        return framed(line)


def _aside(text: str) -> QLabel:
    aside = label(text, "muted", wrap=True)
    aside.setAlignment(Qt.AlignmentFlag.AlignTop)
    aside.setIndent(0)
    aside.setContentsMargins(7, 2, 0, 0)
    return aside
