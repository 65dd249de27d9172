"""The lines around the sheet: notices with the one thing to do about each, and the outcome."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame, QMessageBox, QWidget

from nsom_engine.data.status import EXPLAINED, Status
from nsom_engine.report.wording import added_estimates, period_of
from nsom_engine.results.completion import Completion
from nsom_engine.results.summary import blank_lines, edge_blanks, headline
from nsom_engine.support.wording import Topic, counted, listed, shortened, topic_of
from nsom_gui.common.messages import tell
from nsom_gui.common.widgets import (
    ElidedLabel,
    button,
    column,
    empty_out,
    framed,
    label,
    row,
    with_tip,
)
from nsom_gui.document.document import FILLING, Document
from nsom_gui.document.marks import Mark
from nsom_gui.files.exporting import ExportMessage

_MOST_SHOWN = 3
_LONGEST_NOTE = 280


@dataclass(frozen=True)
class Notice:
    text: str
    look: str = "caution"
    offer: str = ""
    callback: Callable[[], object] | None = field(default=None, compare=False)
    can_be_dismissed: bool = True
    answers: Mapping[str, Callable[[], object]] = field(default_factory=dict, compare=False)
    """If the notice is a question."""


class Notices(QWidget):
    def __init__(self, document: Document, show_checks: Callable[[], object]) -> None:
        super().__init__()
        self._document, self._show_checks = document, show_checks
        self.notices: list[Notice] = []
        self._receipt: ExportMessage | None = None
        self._dismissed: set[str] = set()
        self._lines = column(spacing=1)
        self.setLayout(self._lines)
        document.sheet_changed.connect(self._start_afresh)
        document.result_changed.connect(self._drop_receipt)
        for signal in (*document.state_signals, document.findings.arrived):
            signal.connect(self._refresh)

    def show_receipt(self, receipt: ExportMessage) -> None:
        self._receipt = receipt
        self._dismissed.discard(receipt.text)
        self._refresh()

    def _start_afresh(self) -> None:
        self._dismissed.clear()
        self._drop_receipt()

    def _drop_receipt(self) -> None:
        self._receipt = None

    def _gather(self) -> Iterator[Notice]:
        document = self._document
        if document.is_out_of_date and document.tasks.activity != FILLING:
            text = "The settings have changed, so the fills and the plots are out of date."
            offer = "Fill again" if document.can_fill else ""
            yield Notice(text, "caution", offer, document.fill, can_be_dismissed=False)
        if (receipt := self._receipt) is not None:
            folder = QUrl.fromLocalFile(str(receipt.folder))
            offer = "Show the folder" if receipt.folder else ""
            yield Notice(receipt.text, "done", offer, partial(QDesktopServices.openUrl, folder))
            yield from map(Notice, receipt.notes)
        yield from self._about_rhythms()
        findings, is_dealt_with = document.findings.value, document.settings.distrusted
        if findings and document.completion is None and not is_dealt_with:
            text = f"{counted(len(findings), 'thing')} to check before filling."
            yield Notice(text, "caution", "Show the list", self._show_checks)
        notes = document.current.notes if document.current else ()
        # Ahead of the file's notes, which could push them out of sight.
        yield from (Notice(note) for note in notes if topic_of(note) is Topic.SPARSE_COLUMNS)
        yield from self._about_the_file()
        for note in notes:
            if topic_of(note) not in (Topic.SPARSE_COLUMNS, Topic.OPEN_QUARTERS, Topic.ASSUMED):
                yield Notice(note, "note")

    def _about_rhythms(self) -> Iterator[Notice]:
        document = self._document
        for rhythm, columns in document.open_rhythms.items():
            names = listed(f"“{shortened(document.column_name(each))}”" for each in columns)
            verb = "reports" if len(columns) == 1 else "report"
            answers = {
                words: partial(document.set_for_columns, "covers", columns, periods)
                for periods, words in rhythm.answers.items()
            }
            text = f"{names} {verb} only {rhythm.every}. What does each figure cover?"
            yield Notice(text, answers=answers)

    def _about_the_file(self) -> list[Notice]:
        """The reader's notes, led by those that the user can act on."""
        document, notices = self._document, []
        for note in document.sheet.notes:
            if topic_of(note) is Topic.ABSENT:
                add = partial(document.read_again, add_absent=True)
                offer = "" if document.tasks.is_busy else "Add them"
                notices.append(Notice(note, "caution", offer, add))
            elif topic_of(note) is Topic.STRAY_TEXT:
                notices.append(Notice(note, "caution", "Show me", partial(self._go_to, Mark.STRAY)))
            elif topic_of(note) is Topic.EARLIER_FILLS:
                show = partial(self._go_to, Mark.EARLIER)
                offer = "Show me" if document.contents.counts[Mark.EARLIER] else ""
                notices.append(Notice(note, "note", offer, show))
            else:
                notices.append(Notice(note, "note"))
        return sorted(notices, key=lambda notice: notice.look == "note")

    def _go_to(self, mark: Mark) -> None:
        document, selection = self._document, self._document.selection
        start = -1 if selection.row is None else selection.row, selection.column or 0
        if cell := document.contents.next_marked(mark, *start):
            document.select((cell[1],), cell[0])

    def _refresh(self) -> None:
        if not self._document.has_sheet:
            return
        notices = [each for each in self._gather() if each.text not in self._dismissed]
        if notices == self.notices:
            return
        self.notices = notices
        empty_out(self._lines)
        shown = notices[:_MOST_SHOWN]
        for notice in shown:
            more = len(notices) - len(shown) if notice is shown[-1] else 0
            self._lines.addWidget(self._line(notice, more))

    def _line(self, notice: Notice, more: int) -> QFrame:
        words = label(shortened(notice.text, _LONGEST_NOTE), wrap=True)
        words.setMinimumWidth(1)  # or one long name would widen the window
        with_tip(words, notice.text if len(notice.text) > _LONGEST_NOTE else "")
        line = row(spacing=2, margins=(10, 1, 4, 1))
        line.addWidget(words, 1)
        if notice.offer and notice.callback:
            line.addWidget(button(notice.offer, notice.callback, "link"))
        for words_of_answer, answer in notice.answers.items():
            line.addWidget(button(words_of_answer, answer, "link"))
        if more:
            line.addWidget(button(f"{counted(more, 'more note')}…", self._tell_all, "link"))
        if notice.can_be_dismissed:
            close = with_tip(button("×", partial(self._dismiss, notice), "flat"), "Hide this note")
            close.setAccessibleName("Hide this note")
            line.addWidget(close)
        line.addStrut(self.fontMetrics().height() + 6)
        return framed(line, notice.look)

    def _dismiss(self, notice: Notice) -> None:
        self._dismissed.add(notice.text)
        self._refresh()

    def _tell_all(self) -> None:
        text = "\n\n".join(notice.text for notice in self.notices)
        tell(self, "Notes on this sheet", text, QMessageBox.Icon.Information)


class OutcomeLine(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._wider_settings: dict[str, object] = {}
        self.sentence = ElidedLabel()
        self.left_blank = label(look="muted")
        self.fill_more = button("Fill them too", self._fill_more, "link")
        with_tip(self.fill_more, "This invents history: the series had no value then.")
        self.setLayout(row(self.sentence, self.left_blank, self.fill_more, margins=(10, 0, 0, 0)))
        self.setMinimumHeight(self.fill_more.sizeHint().height())
        for signal in document.state_signals:
            signal.connect(self._refresh)

    def _fill_more(self) -> None:
        self._document.change(**self._wider_settings)
        self._document.fill()

    def _refresh(self) -> None:
        document = self._document
        if not document.has_sheet:
            return
        result = document.current
        counts = (result or document.survey).counts
        self.sentence.say(self._words(), "\n".join(blank_lines(counts)))
        is_settled = result is not None or not document.has_work
        edges = edge_blanks({each: n for each, n in counts.items() if each not in EXPLAINED})
        holidays = counts.get(Status.BLANK_HOLIDAY, 0)
        self._wider_settings = {"edges": "all"} if edges else {"holidays": True}
        end = "a long silence" if document.settings.past_only else "closure"
        where = f"before launch or after {end}" if edges else "on possible holidays"
        self.left_blank.setText(f"{counted(edges or holidays, 'cell')} left blank {where}.")
        for part in (self.left_blank, self.fill_more):
            part.setVisible(edges + holidays > 0 and is_settled and not document.tasks.is_busy)

    def _words(self) -> str:
        document = self._document
        if document.tasks.activity == FILLING:
            return "Filling the gaps…"
        if document.results.is_waiting:
            return "Drawing the fills. Meanwhile the sheet shows the best estimate."
        if document.current is not None:
            return self._describe(document.current)
        if not document.has_work:
            unless = " until you say what a figure covers" * bool(document.open_rhythms)
            return f"There is nothing to fill{unless}."
        if count := document.open_gaps:
            work = f"{counted(count, 'gap')} to fill."
        elif document.cells_to_fill:
            work = "Every gap is set by hand or rejected. Fill once before you export."
        else:
            work = f"Figures to split into {period_of(document.survey)}s."
        return f"The fills are out of date. {work}" if document.is_out_of_date else work

    def _describe(self, result: Completion) -> str:
        sentences = []
        if result.added:
            columns = counted(len(result.added), "column")
            sentences.append(f"Added {columns} of {added_estimates(result.survey)}.")
        if self._document.cells_to_fill or not result.added:
            sentences.insert(0, headline(result, self._document.unit().write))
        text = " ".join(sentences)
        if result.draw_seed is None:
            return text
        # The error was measured on the best estimate, and a draw's is larger.
        return text.replace(" Typical error", " Best estimate’s typical error")
