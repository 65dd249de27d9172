"""The status bar's sentence: what was filled, how well, and what stayed blank."""

from PySide6.QtWidgets import QWidget

from nsom_engine.summary import blank_lines, edge_blanks, headline
from nsom_engine.wording import counted
from nsom_gui.document import FILLING, Document
from nsom_gui.widgets import ElidedLabel, button, label, row, with_tip


class OutcomeLine(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.sentence = ElidedLabel()
        self.edges = label(look="muted")
        self.fill_edges = button("Fill them too", self._fill_edges, "link")
        with_tip(self.fill_edges, "This invents history that the series did not have.")
        self.setLayout(row(self.sentence, self.edges, self.fill_edges, margins=(10, 0, 0, 0)))
        self.setMinimumHeight(self.fill_edges.sizeHint().height())
        for signal in document.state_signals:
            signal.connect(self._refresh)

    def _fill_edges(self) -> None:
        self._document.change(edges="all")
        self._document.fill()

    def _refresh(self) -> None:
        document = self._document
        if not document.has_sheet:
            return
        result = document.current
        counts = (result or document.survey).counts
        self.sentence.say(self._words(), "\n".join(blank_lines(counts)))
        is_settled = result is not None or not document.cells_to_fill
        edges = edge_blanks(counts) if is_settled and not document.tasks.is_busy else 0
        self.edges.setText(f"{counted(edges, 'cell')} left blank before launch or after closure.")
        for part in (self.edges, self.fill_edges):
            part.setVisible(edges > 0)

    def _words(self) -> str:
        document = self._document
        if document.tasks.activity == FILLING:
            return "Filling the gaps…"
        if document.current is not None:
            return headline(document.current, document.unit().write)
        if not document.cells_to_fill:
            return "There is nothing to fill."
        gaps = f"{counted(document.cells_to_fill, 'gap')} to fill."
        return f"The fills are out of date. {gaps}" if document.is_out_of_date else gaps
