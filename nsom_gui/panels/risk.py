"""Each series' return and risk, and their correlations, as reported and after filling."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtWidgets import QStackedLayout

from nsom_engine.arrays import Floats
from nsom_engine.completion import Completion
from nsom_engine.preparing.survey import Survey
from nsom_engine.progress import Progress
from nsom_engine.risk import Risk, risk_of
from nsom_gui.derived import Derived
from nsom_gui.document import Document
from nsom_gui.panels.figures import Figures, FigureTable
from nsom_gui.panels.panel import MARGINS, Panel, shared_row
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.risk import draw_correlations
from nsom_gui.widgets import Choices, ElidedLabel, column, framed, row

_VIEWS = {
    "figures": ("Each series", "Return, volatility, drawdown and autocorrelation."),
    "correlations": ("Correlations", "The correlation matrix of the returns, before and after."),
}
_MEASURES = {
    "annual_return": ("Return a year", "The annualised compound return", "z.1%"),
    "volatility": ("Volatility", "The annualised standard deviation of returns", "z.1%"),
    "drawdown": ("Worst fall", "The maximum drawdown, from a peak to a trough", "z.1%"),
    "autocorrelation": ("Persistence", "The autocorrelation of returns, at a lag of one", "z.2f"),
}


@dataclass(frozen=True, eq=False)
class _Measured:
    risk: Risk
    correlations: Floats


class RiskPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.survey_changed)
        self.view = Choices(_VIEWS)
        self.view.changed.connect(self.refresh)
        self.remark = ElidedLabel(look="muted")
        self.table, self.before, self.after = FigureTable(), Plot(), Plot()
        self.table.title.hide()
        self.table.chosen.connect(self._select_series)
        self._measures: Derived[list[_Measured]] = Derived(self)
        self._measures.arrived.connect(self.refresh)
        self._measures.failed.connect(partial(document.failed.emit, "Risk could not be measured"))
        self._columns: list[int] = []
        for plot in (self.before, self.after):
            plot.clicked.connect(self._select_pair)
        document.selection_changed.connect(self._follow_selection)
        document.sheet_changed.connect(self._measures.forget)
        self._views = QStackedLayout()
        self._views.addWidget(self.table)
        self._views.addWidget(framed(shared_row({self.before: 1, self.after: 1})))
        self.hold(column(row(self.view, self.remark, spacing=10), self._views, margins=MARGINS))

    def draw(self) -> None:
        document, result = self.document, self.document.completion
        # An old result is compared with the sheet as it saw it.
        survey = document.survey if result is None else result.survey
        percent = document.settings.percent
        measured = self._measures.ask((survey, result), partial(_measure, survey, result, percent))
        if measured is None:
            is_busy = self._measures.tasks.is_busy
            self.say("Measuring the risk…" if is_busy else "The risk could not be measured.")
            return
        self._columns = measured[0].risk.columns.tolist()
        if not self._columns:
            self.say("Risk is measured for dated returns, NAVs and prices. This result has none.")
            return
        self.say("")
        self.remark.say(_remark(result))
        self._views.setCurrentIndex(list(_VIEWS).index(self.view.value))
        names = [document.column_name(each) for each in self._columns]
        if self.view.value == "figures":
            risks = [each.risk for each in measured]
            self.table.show_figures("Return and risk", "", _figures(names, *risks))
            self._follow_selection()
            return
        tip = "Each pair is measured on the dates on which both reported."
        draw_correlations(
            self.before, "Correlations as reported", tip, measured[0].correlations, names
        )
        title = "Correlations after filling"
        if result is None:
            self.after.say(title, "Fill the gaps to compare.")
        else:
            draw_correlations(self.after, title, "With the fills.", measured[1].correlations, names)

    def _follow_selection(self) -> None:
        chosen = self.document.selection.column
        self.table.choose(self._columns.index(chosen) if chosen in self._columns else None)

    def _select_series(self, position: int) -> None:
        self.document.select((self._columns[position],), self.document.selection.row)

    def _select_pair(self, x: float, y: float) -> None:
        last = len(self._columns) - 1
        places = np.clip(np.round([last - y, x]), 0, last).astype(int)
        pair = dict.fromkeys(self._columns[each] for each in places)
        self.document.select(tuple(pair), self.document.selection.row)


@np.errstate(over="ignore")
def _measure(
    survey: Survey, result: Completion | None, percent: frozenset[int], progress: Progress
) -> list[_Measured]:
    measured = []
    for completion in (None, result) if result else (None,):
        progress.check()
        risk = risk_of(survey, completion, percent=percent)
        measured.append(_Measured(risk, risk.correlations()))
    return measured


def _remark(result: Completion | None) -> str:
    if result is None:
        return "A blank never counts as a zero return. Fill the gaps to compare."
    if result.draw_seed is None:
        return "Best estimates make a series look calmer. To measure risk, keep risk realistic."
    return "The fills are one random draw, which keeps the risk realistic."


def _figures(names: list[str], before: Risk, after: Risk | None = None) -> list[Figures]:
    def of(caption: str, tip: str, values: Floats, form: str) -> Figures:
        def write(at: int) -> str:
            return format(values[at], form) if np.isfinite(values[at]) else "–"

        return Figures(caption, tip, values, write)

    figures = [Figures.of("Series", "", names)]
    if after is not None:
        tip = "The share of the series’ values that are fills."
        figures.append(of("Share\nfilled", tip, after.share_filled, ".0%"))
    for name, (caption, tip, form) in _MEASURES.items():
        reported = f"{tip}, from the reported cells alone."
        figures.append(of(f"{caption}\nreported", reported, getattr(before, name), form))
        if after is not None:
            figures.append(of(f"{caption}\nwith fills", f"{tip}.", getattr(after, name), form))
    return figures
