"""The status bar's sentence: what was filled, how well, and what stayed blank."""

from PySide6.QtWidgets import QWidget

from nsom_engine.results.completion import Completion
from nsom_engine.results.status import Status
from nsom_engine.results.summary import blank_lines, edge_blanks, headline
from nsom_engine.support.wording import counted
from nsom_gui.common.widgets import ElidedLabel, button, label, row, with_tip
from nsom_gui.model.document import FILLING, Document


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
        edges, holidays = edge_blanks(counts), counts.get(Status.BLANK_HOLIDAY, 0)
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
            unless = " until you say what the quarterly figures cover" * bool(
                document.open_quarters
            )
            return f"There is nothing to fill{unless}."
        if count := document.open_gaps:
            work = f"{counted(count, 'gap')} to fill."
        elif document.cells_to_fill:
            work = "Every gap is set by hand or rejected. Fill once before you export."
        else:
            work = "Quarters to split into months."
        return f"The fills are out of date. {work}" if document.is_out_of_date else work

    def _describe(self, result: Completion) -> str:
        sentences = []
        if result.added:
            sentences.append(f"Added {counted(len(result.added), 'column')} of monthly estimates.")
        if self._document.cells_to_fill or not result.added:
            sentences.insert(0, headline(result, self._document.unit().write))
        text = " ".join(sentences)
        if result.draw_seed is None:
            return text
        # The error was measured on the best estimate, and a draw's is larger.
        return text.replace(" Typical error", " Best estimate’s typical error")
