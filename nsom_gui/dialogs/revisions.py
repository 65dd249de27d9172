"""What changed since the earlier file, and how its fills turned out. It stays beside the sheet."""

from functools import partial

from PySide6.QtCore import QPoint, QSize
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from nsom_engine.projects.matching import followed
from nsom_engine.support.wording import shortened
from nsom_gui.common.plain_text import as_window_title
from nsom_gui.common.tables import Figures, FigureTable
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.common.widgets import STRETCH, button, column, emphasised, label, row, with_tip
from nsom_gui.document.document import Document
from nsom_gui.document.revision_list import RevisionList

_LONGEST_NOTE = 300
_WIDTH, _HEIGHT_OF_TABLE = 780, 210
_ABOUT = "Choose a line to go to its cell. Click a heading to sort."


class RevisionsDialog(QDialog):
    def __init__(
        self, window: QWidget, document: Document, listing: RevisionList, tasks: TaskRunner
    ) -> None:
        super().__init__(window)
        self.setWindowTitle(as_window_title(f"Compared with {listing.earlier_name}"))
        self._document, self._listing, self._tasks = document, listing, tasks
        self.summary = emphasised(label(listing.summary, wrap=True))
        notes = [shortened(note, _LONGEST_NOTE) for note in listing.notes]
        self.notes = label("\n".join(notes) or "The same set-up fits this file.", wrap=True)
        self.table = FigureTable()
        self.table.title.hide()
        self.table.chosen.connect(self._go_to)
        self.hint = label(_ABOUT, "muted")
        self.copy_button = with_tip(
            button("Copy the list", self._copy), "To paste in a spreadsheet"
        )
        close = button("Close", self.reject)
        close.setDefault(True)
        foot = row(self.hint, STRETCH, self.copy_button, close)
        layout = column(self.summary, self.notes, self.table, foot, margins=(12, 10, 12, 10))
        layout.setStretchFactor(self.table, 1)
        self.setLayout(layout)
        if listing.revisions:
            figures = [Figures(f.caption, f.tip, f.order, f.write) for f in listing.fields]
            self.table.show_figures("Earlier fills that are now reported", "", figures)
            QShortcut(QKeySequence.StandardKey.Copy, self, self._copy)
        for part in (self.table, self.hint, self.copy_button):
            part.setHidden(not listing.revisions)
        self._stand_below_the_sheet(window)

    def _stand_below_the_sheet(self, window: QWidget) -> None:
        text = sum(each.heightForWidth(_WIDTH - 24) for each in (self.summary, self.notes))
        height = text + 65 + _HEIGHT_OF_TABLE * bool(self._listing.revisions)
        self.resize(QSize(_WIDTH, height).boundedTo(window.size()))
        corner = QPoint((window.width() - self.width()) // 2, window.height() - self.height() - 56)
        self.move(window.mapToGlobal(corner))

    def _go_to(self, position: int) -> None:
        revision, listed = self._listing.revisions[position], self._listing.opened.sheet
        cell = revision.row, revision.column
        sheet = self._document.sheet
        if now := cell if sheet is listed else followed([cell], listed, sheet).get(cell):
            self._document.select((now[1],), now[0])

    def _copy(self) -> None:
        on_error = partial(self._document.failed.emit, "The list could not be copied")
        work = partial(self._listing.as_text, self.table.order)
        self._tasks.start("Copying", work, self._on_copied, on_error)
        self.hint.setText("Copying…")

    def _on_copied(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self.hint.setText("The list is copied, in the order shown.")
