"""What the panels below the sheet have in common."""

from PySide6.QtCore import Qt, QTimer, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLayout, QStackedLayout, QWidget

from nsom_engine.report.wording import fills_legend
from nsom_engine.results.summary import column_verdict
from nsom_gui.common.faults import guarded
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import framed, label, row, with_look
from nsom_gui.document.document import Document, Selection

_MILLISECONDS_TO_GATHER_CHANGES = 15
_SPACING = 20
MARGINS = (10, 6, 10, 4)


class Panel(QFrame):
    """Draws itself once for a burst of changes, and only while it can be seen."""

    def __init__(self, document: Document, *signals: SignalInstance) -> None:
        super().__init__()
        with_look(self, "paper")
        self.document = document
        self.is_behind = True
        self.message = label(look="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.message)
        self._timer = QTimer(self, singleShot=True, interval=_MILLISECONDS_TO_GATHER_CHANGES)
        self._timer.timeout.connect(self._catch_up)
        always = (document.sheet_changed, document.result_changed, theme().changed)
        for signal in (*always, *signals):
            signal.connect(self.refresh)

    def draw(self) -> None:
        raise NotImplementedError

    def set_content(self, layout: QLayout) -> None:
        self._pages.setCurrentIndex(self._pages.addWidget(framed(layout)))

    def say(self, message: str) -> None:
        """Show a message in place of the contents; or the contents, if it is empty."""
        self.message.setText(message)
        self._pages.setCurrentIndex(0 if message else 1)

    def select_columns(self, *columns: int) -> None:
        """The chosen dates stay."""
        selection = self.document.selection
        self.document.select(columns, selection.row, selection.rows)

    def refresh(self) -> None:
        self.is_behind = True
        if not self._timer.isActive():
            self._timer.start()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        if self.is_behind and self.isVisible() and self.document.has_sheet:
            self.is_behind = False
            self.draw()


def chosen_rows(selection: Selection) -> tuple[int, ...]:
    return selection.rows or (() if selection.row is None else (selection.row,))


def shared_row(shares: dict[QWidget, int]) -> QHBoxLayout:
    line = row(spacing=_SPACING)
    for widget, share in shares.items():
        line.addWidget(widget, share)
    return line


def verdict_on(document: Document, column: int) -> str:
    """How well the column tested; empty if it was not."""
    result = document.completion
    return "" if result is None else column_verdict(result, column, document.unit(column).write)


def fills_name(document: Document) -> str:
    """For a legend."""
    if document.is_out_of_date:
        return "Filled (out of date)"
    result = document.completion
    return fills_legend(result is not None and result.draw_seed is not None)
