"""Lets the user choose which kinds of gap to fill, and between best estimates and a draw."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from nsom_engine.data.status import Status
from nsom_engine.results.summary import blank_lines
from nsom_engine.settings import Settings
from nsom_gui.common.widgets import STRETCH, Choices, column, label, row, with_look, with_tip
from nsom_gui.document.document import Document

_KINDS = {
    "late": (
        "Reported late",
        "A series’ last blanks, if they span at most three periods and three months. "
        "Their fills are marked “assumed late”.",
        (Status.FILLED_LATE, Status.BLANK_LATE),
    ),
    "edges": (
        "Before launch, after closure",
        "Blanks before a series starts or after it ends. Filling them invents history.",
        (
            Status.FILLED_BEFORE_START,
            Status.FILLED_AFTER_END,
            Status.BLANK_BEFORE_START,
            Status.BLANK_AFTER_END,
            Status.BLANK_SILENT,
        ),
    ),
    "holidays": (
        "Possible holidays",
        "Days on which no series reported anything.",
        (Status.FILLED_HOLIDAY, Status.BLANK_HOLIDAY),
    ),
}
_KINDS_FROM_THE_PAST = {
    "late": (
        "Soon after a report",
        "Blanks up to three periods and three months after the series last reported. On its date, "
        "each looks like a late report, so its fill is marked “assumed late”.",
    ),
    "edges": (
        "Not started, or long silent",
        "On its date, nobody could know whether the series would report again.",
    ),
}
_CHOSEN_HERE = {status for *_, statuses in _KINDS.values() for status in statuses}


def gap_captions(past_only: bool) -> tuple[str, str]:
    """Of the boxes for late reports, and for the blanks at a series’ ends."""
    kinds = _KINDS_FROM_THE_PAST if past_only else _KINDS
    return kinds["late"][0], kinds["edges"][0]


def kinds_in_words(settings: Settings) -> dict[str, bool]:
    """Whether each box is ticked, by its caption."""
    captions = (*gap_captions(settings.past_only), _KINDS["holidays"][0])
    return dict(zip(captions, _ticked(settings).values(), strict=True))


def _ticked(settings: Settings) -> dict[str, bool]:
    edges = settings.edges
    holidays = edges == "all" if settings.holidays is None else settings.holidays
    return {"late": edges != "none", "edges": edges == "all", "holidays": holidays}


class GapsToFill(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._inner = with_look(QCheckBox(), "fixed")
        self._inner.setChecked(True)
        self._inner.setEnabled(False)
        with_tip(self._inner, "These are always filled.")
        self.boxes = {kind: QCheckBox() for kind in _KINDS}
        self.figures = {kind: label() for kind in ("inner", *_KINDS)}
        self.others = label(look="muted", wrap=True)
        grid = QGridLayout()
        grid.setSpacing(7)
        grid.setColumnStretch(0, 1)
        for place, (kind, box) in enumerate({"inner": self._inner, **self.boxes}.items()):
            grid.addWidget(box, place, 0)
            grid.addWidget(self.figures[kind], place, 1, Qt.AlignmentFlag.AlignRight)
        self.setLayout(column(grid, self.others, spacing=4))

        change = document.change
        self.boxes["late"].clicked.connect(lambda on: change(edges="late" if on else "none"))
        self.boxes["edges"].clicked.connect(lambda on: change(edges="all" if on else "late"))
        self.boxes["holidays"].clicked.connect(lambda on: change(holidays=on))
        for signal in (document.sheet_changed, document.survey_changed, document.settings_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        if not self._document.has_sheet:
            return
        survey, settings = self._document.survey, self._document.settings
        self._inner.setText("Inside a series" if survey.index.has_time else "Empty cells")
        inner = sum(
            survey.counts.get(each, 0) for each in (Status.FILLED, Status.FILLED_DISTRUSTED)
        )
        self.figures["inner"].setText(f"{inner:,}")
        for widget in (self._inner, self.figures["inner"]):
            widget.setVisible(inner > 0 or not settings.past_only)
        ticked = _ticked(settings)
        for kind, box in self.boxes.items():
            count = sum(survey.counts.get(status, 0) for status in _KINDS[kind][2])
            caption, tip = _KINDS[kind][:2]
            if settings.past_only:
                caption, tip = _KINDS_FROM_THE_PAST.get(kind, (caption, tip))
            with_tip(box, tip).setText(caption)
            box.setChecked(ticked[kind])
            self.figures[kind].setText(f"{count:,}")
            for widget in (box, self.figures[kind]):
                widget.setVisible(survey.index.has_time and (count > 0 or kind != "holidays"))
        rest = {status: n for status, n in survey.counts.items() if status not in _CHOSEN_HERE}
        self.others.setText("\n".join(blank_lines(rest)))
        self.others.setVisible(bool(self.others.text()))


_KINDS_OF_FILL = {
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
        self.choice = Choices(_KINDS_OF_FILL)
        self.choice.changed.connect(lambda: self._results.keep_risk(self.choice.value == "risk"))
        self.advice = label(_ADVICE, "muted", wrap=True)
        self.setLayout(column(row(self.choice, STRETCH), self.advice, spacing=4))
        self._results.changed.connect(self._refresh)
        self._results.draws.busy_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.choice.show_value("risk" if self._results.keeps_risk else "best")
        self.advice.setText("Drawing the fills…" if self._results.is_waiting else _ADVICE)
