"""The choice between the best estimate and a draw that keeps the risk. It needs no new run."""

from PySide6.QtWidgets import QWidget

from nsom_gui.common.widgets import STRETCH, Choices, column, label, row
from nsom_gui.model.document import Document

_KINDS = {
    "best": ("Best estimate", "The conditional mean: the value nearest the truth on average."),
    "risk": (
        "Keep risk realistic",
        "One random draw: the best estimate with the residual noise put back. "
        "The seed, under Advanced, decides which.",
    ),
}
_ADVICE = (
    "Use the best estimate for single cells, and keep risk realistic to measure volatility or "
    "correlation."
)


class KindOfFill(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._results = document.results
        self.choice = Choices(_KINDS)
        self.choice.changed.connect(lambda: self._results.keep_risk(self.choice.value == "risk"))
        self.advice = label(_ADVICE, "muted", wrap=True)
        self.setLayout(column(row(self.choice, STRETCH), self.advice, spacing=4))
        self._results.changed.connect(self._refresh)
        self._results.draws.busy_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.choice.show_value("risk" if self._results.keeps_risk else "best")
        self.advice.setText("Drawing the fills…" if self._results.is_waiting else _ADVICE)
