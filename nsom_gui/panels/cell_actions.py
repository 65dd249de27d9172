"""What the user can do about one cell: type their own value, reject, restore or distrust."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from nsom_engine.data.status import Status
from nsom_engine.results.corrections import refusal
from nsom_engine.settings import Cell
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.wording import shortened
from nsom_gui.common.faults import guarded
from nsom_gui.common.widgets import button, column, framed, label, row, with_tip
from nsom_gui.document.document import Document
from nsom_gui.sheet.entering import read_entry


class CellActions(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._cell: Cell = 0, 0
        self.own = with_tip(
            button("Use my own value", self._begin_typing),
            "It is marked as set by hand, here and in exports, and is kept through new runs.",
        )
        self.reject = with_tip(
            button("Reject", lambda: document.correct({self._cell: None})), "Leave this cell blank."
        )
        self.restore = with_tip(
            button("Restore", lambda: document.uncorrect([self._cell])),
            "Take back what you did to this cell, and leave it to NSOM.",
        )
        self.distrust = with_tip(
            button("Treat as missing", lambda: document.distrust([self._cell], True)),
            "The value is left out of the learning, and filled. Your file is not changed.",
        )
        self.trust = button("Use as reported", lambda: document.distrust([self._cell], False))
        self.field = QLineEdit()
        self.field.setAccessibleName("Your own value")
        self.field.returnPressed.connect(self._accept)
        self.problem = label(look="problem", wrap=True)
        self.problem.setMinimumWidth(1)
        self.use, self.cancel = button("Use", self._accept), button("Cancel", self._stop_typing)
        for each in (self.use, self.cancel):
            each.setFixedWidth(self.fontMetrics().horizontalAdvance(each.text()) + 20)
        self._typing = framed(column(self.problem, row(self.field, self.use, self.cancel)))
        buttons = row(self.own, self.reject, self.restore, self.distrust)
        self._buttons = framed(column(buttons, self.trust, spacing=4))
        self.setLayout(column(self._typing, self._buttons, spacing=0))
        self._typing.hide()
        document.sheet_changed.connect(self._stop_typing)

    def offer(self, cell: Cell) -> None:
        document = self._document
        if cell != self._cell:
            self._cell = cell
            self._stop_typing()
        survey, is_corrected = document.survey, cell in document.contents.own
        status = Status(survey.status[cell])
        can_reject = not (is_corrected or refusal(survey, cell, None))
        offered = {
            self.own: not refusal(survey, cell, 0.0),
            self.reject: can_reject and document.completion is not None,
            self.restore: is_corrected,
            self.distrust: status == Status.OBSERVED and cell[1] in document.learnable_columns,
            self.trust: status == Status.FILLED_DISTRUSTED,
        }
        had_keys = any(each.hasFocus() and not shown for each, shown in offered.items())
        for each, is_shown in offered.items():
            each.setVisible(is_shown)
        if had_keys:
            self._take_keys([each for each, is_shown in offered.items() if is_shown])

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._stop_typing()
        else:
            super().keyPressEvent(event)

    def _begin_typing(self) -> None:
        self.field.setText(self._document.contents.text(*self._cell))
        self.problem.hide()
        self._typing.show()
        self.field.setFocus()
        self.field.selectAll()
        self._buttons.hide()

    def _stop_typing(self) -> None:
        self._buttons.show()
        if self._typing.isAncestorOf(self.window().focusWidget() or self):
            self._take_keys([self.own])
        self._typing.hide()

    @staticmethod
    def _take_keys(buttons: list[QPushButton]) -> None:
        """Or the focus would jump to whatever follows the widget that was hidden."""
        if buttons:
            buttons[-1].setFocus()

    def _accept(self) -> None:
        document, text = self._document, self.field.text()
        try:
            if not text.strip():
                raise SettingsError("Type a value, or cancel.")
            value = read_entry(document.sheet, document.survey, self._cell[1], text)
            if reason := refusal(document.survey, self._cell, value):
                raise SettingsError(reason)
        except SettingsError as error:
            self.problem.setText(shortened(str(error), 200))
            self.problem.show()
            self.field.selectAll()
        else:
            document.correct({self._cell: value})
            self._stop_typing()
