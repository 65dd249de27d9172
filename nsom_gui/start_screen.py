"""The first thing that a user sees: somewhere to drop a file, recent files and the example."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLabel, QWidget

from nsom_gui.icons import application_icon
from nsom_gui.opening import EXAMPLES, Opener
from nsom_gui.plain_text import shortened
from nsom_gui.preferences import Preferences
from nsom_gui.progress_strip import ProgressStrip
from nsom_gui.tasks import TaskRunner
from nsom_gui.widgets import (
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

_MOST_RECENT_SHOWN = 5
_WIDTH_IN_LETTERS = 96


class StartScreen(QWidget):
    def __init__(self, opener: Opener, preferences: Preferences, tasks: TaskRunner) -> None:
        super().__init__()
        self._opener, self._preferences = opener, preferences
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
            row(STRETCH, emphasised(label("Drop a sheet here"), 1.4), STRETCH),
            row(STRETCH, label("CSV, text, Excel, OpenDocument or Parquet", "muted"), STRETCH),
            10,
            row(STRETCH, self.open_button, STRETCH),
            row(STRETCH, self.paste_button, STRETCH),
            self.progress,
            STRETCH,
            margins=(40, 34, 40, 28),
        )
        self._drop_target = framed(invitation, "drop")

        examples = column(spacing=0)
        self.example_buttons = []
        for name, (title, about) in EXAMPLES.items():
            self.example_buttons.append(button(title, partial(opener.open_example, name), "link"))
            examples.addLayout(column(self.example_buttons[-1], _aside(about), spacing=0))
        self._recent = column(spacing=0)
        lists = row(spacing=24)
        for title, entries in (("Recent files", self._recent), ("Try an example", examples)):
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
            link = button(shortened(path.name), partial(self._opener.open, path), "link")
            self._recent.addWidget(with_tip(link, str(path)))
        if not paths:
            self._recent.addWidget(_aside("Files that you open will be listed here."))


def _aside(text: str) -> QLabel:
    aside = label(text, "muted", wrap=True)
    aside.setAlignment(Qt.AlignmentFlag.AlignTop)
    aside.setIndent(0)
    aside.setContentsMargins(7, 2, 0, 0)
    return aside
