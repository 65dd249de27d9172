"""What NSOM took the sheet to be, with a tick to overrule each assumption."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, islice

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from nsom_engine.data.rhythms import Rhythm
from nsom_engine.report.assumed import KINDS, Statement, statements_of
from nsom_engine.report.wording import column_nouns
from nsom_engine.settings import Assumed
from nsom_engine.support.wording import counted, shortened, some
from nsom_gui.common.faults import guarded
from nsom_gui.common.widgets import (
    STRETCH,
    button,
    column,
    emphasised,
    empty_out,
    framed,
    label,
    row,
    with_tip,
)
from nsom_gui.document.document import Document

_MOST_LINES, _INDENT = 3, 20
_LONGEST_LINE, _LONGEST_LISTED = 150, 400
_TO_FILL = "Tick to fill these blanks like any gap."
_TO_TURN_OFF = "Untick to fill without this assumption."
_STATES = {0.0: Qt.CheckState.Unchecked, 1.0: Qt.CheckState.Checked}


def _state(document: Document, statement: Statement) -> Qt.CheckState:
    """A tick fills a group of blanks, and keeps any other assumption."""
    share = statement.share_in(document.settings.overruled)
    ticked = share if statement.kind == Assumed.BLANKS else 1 - share
    return _STATES.get(ticked, Qt.CheckState.PartiallyChecked)


def _toggle(document: Document, statement: Statement) -> None:
    ticks = _state(document, statement) != Qt.CheckState.Checked
    overruled, keys = document.settings.overruled, statement.keys
    overrules = ticks == (statement.kind == Assumed.BLANKS)
    document.change(overruled=overruled | keys if overrules else overruled - keys)


def _advice(statement: Statement) -> str:
    return _TO_FILL if statement.kind == Assumed.BLANKS else _TO_TURN_OFF


class Line(QWidget):
    """A check box's own caption cannot wrap."""

    def __init__(self, document: Document, statement: Statement, more: Callable[[], None] | None):
        super().__init__()
        self._document, self.statement = document, statement
        self.box = QCheckBox()
        self.box.setAccessibleName(shortened(statement.text, _LONGEST_LISTED))
        self.box.clicked.connect(lambda: _toggle(document, statement))
        self.words = label(shortened(statement.text, _LONGEST_LINE), wrap=True)
        self.words.setMinimumWidth(1)
        self.figure = label(f"{statement.blanks:,}" if statement.kind == Assumed.BLANKS else "")
        middle = column(self.words, spacing=0)
        if more is not None:
            middle.addLayout(row(button("Choose which…", more, "link"), STRETCH))
        line, top = row(spacing=0), Qt.AlignmentFlag.AlignTop
        line.addWidget(self.box, 0, top)
        line.addLayout(middle, 1)
        line.addSpacing(6)
        line.addWidget(self.figure, 0, top)
        self.setLayout(line)
        with_tip(self, f"{shortened(statement.text, _LONGEST_LISTED)}\n{_advice(statement)}")

    def refresh(self) -> None:
        self.box.setCheckState(_state(self._document, self.statement))

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.box.click()


class FullList(QDialog):
    def __init__(self, parent: QWidget, document: Document, statements: Sequence[Statement]):
        super().__init__(parent)
        self._document, self._statements = document, statements
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(KINDS[statements[0].kind])
        self.items = QListWidget()
        self.items.setAccessibleName(self.windowTitle())
        self.items.setWordWrap(True)
        self.items.setSpacing(2)
        for each in statements:
            count = f" ({counted(each.blanks, 'blank')})" * (each.kind == Assumed.BLANKS)
            self.items.addItem(shortened(each.text, _LONGEST_LISTED) + count)
        self._refresh()
        self.items.itemChanged.connect(self._on_ticked)
        document.settings_changed.connect(self._refresh)
        document.sheet_changed.connect(self.reject)
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(self.reject)
        advice = label(_advice(statements[0]), "muted")
        self.setLayout(column(advice, self.items, close, margins=(12, 12, 12, 12)))
        self.resize(720, 440)

    def _on_ticked(self, item: QListWidgetItem) -> None:
        _toggle(self._document, self._statements[self.items.row(item)])
        self._refresh()

    def _refresh(self) -> None:
        with QSignalBlocker(self.items):
            for at, statement in enumerate(self._statements):
                self.items.item(at).setCheckState(_state(self._document, statement))


class AssumptionList(QWidget):
    """Either the groups of explained blanks, or all the other assumptions."""

    def __init__(self, document: Document, of_blanks: bool) -> None:
        super().__init__()
        self._document, self._of_blanks = document, of_blanks
        self._statements: list[Statement] = []
        self._questions: dict[Rhythm, list[int]] = {}
        self.lines: list[Line] = []
        self._lines = column(spacing=7)
        title = emphasised(label("Not taken for gaps" if of_blanks else "Also assumed"))
        hint = label("Tick to fill" if of_blanks else "Untick if wrong", "muted")
        self.setLayout(column(row(title, STRETCH, hint), self._lines, margins=(0, 10, 0, 0)))
        self.hide()
        for signal in (document.sheet_changed, document.survey_changed, document.settings_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        if not self._document.has_sheet:
            return
        every = statements_of(self._document.survey.assumptions)
        statements = [each for each in every if (each.kind == Assumed.BLANKS) == self._of_blanks]
        questions = self._document.open_rhythms if self._of_blanks else {}
        # Lines that stay keep the keyboard's focus.
        if (statements, questions) != (self._statements, self._questions):
            self._statements, self._questions = statements, questions
            self._lay_out()
        for line in self.lines:
            line.refresh()
        self.setVisible(bool(statements or questions))

    def _lay_out(self) -> None:
        document, self.lines = self._document, []
        empty_out(self._lines)
        for kind, group in groupby(self._statements, lambda each: each.kind):
            alike = list(group)
            if len(alike) == 1 or len(self._statements) <= _MOST_LINES:
                self.lines += [Line(document, each, None) for each in alike]
                continue
            count = len({key for each in alike for key in each.keys})
            text = f"{KINDS[kind]}, in {counted(count, *column_nouns(document.survey))}"
            more = partial(self._show_all, alike)
            self.lines.append(Line(document, Statement.joined(text, alike), more))
        for line in self.lines:
            self._lines.addWidget(line)
        for rhythm, columns in islice(self._questions.items(), _MOST_LINES):
            self._lines.addWidget(self._question(rhythm, columns))

    def _question(self, rhythm: Rhythm, columns: list[int]) -> QWidget:
        names = some(columns, lambda at: f"“{shortened(self._document.column_name(at), 24)}”")
        words = label(f"What does a figure of {names} cover?", wrap=True)
        words.setMinimumWidth(1)
        answers = (
            button(answer, partial(self._document.set_for_columns, "covers", columns, periods))
            for periods, answer in rhythm.answers.items()
        )
        return framed(column(words, row(*answers, STRETCH), spacing=3, margins=(_INDENT, 0, 0, 0)))

    def _show_all(self, statements: Sequence[Statement]) -> None:
        FullList(self, self._document, statements).open()
