"""Each series' return and risk, and their correlations, as reported and after filling."""

from collections import Counter
from functools import partial

import numpy as np
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QStackedWidget

from nsom_engine.data.survey import Survey
from nsom_engine.report.wording import CORRELATION_PLOTS, RISK_MEASURES, RiskMeasure
from nsom_engine.results.completion import Completion
from nsom_engine.risk import Risk, risk_of
from nsom_engine.support.arrays import Floats
from nsom_engine.support.progress import Progress
from nsom_gui.common.faults import guarded
from nsom_gui.common.tables import Figures, FigureTable
from nsom_gui.common.tasks import Derived
from nsom_gui.common.widgets import Choices, ElidedLabel, column, framed, row
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, shared_row
from nsom_gui.plots.grids import draw_correlations, mark_series
from nsom_gui.plots.plot import Plot

_VIEWS = {
    "figures": ("Each series", "Return, volatility, drawdown and autocorrelation."),
    "correlations": ("Correlations", "The correlation matrix of the returns, before and after."),
}
_SHARE = RiskMeasure("Share", "The share of the series’ values that are fills", ".0%")


class RiskPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.survey_changed)
        self.view = Choices(_VIEWS)
        self.view.changed.connect(self.refresh)
        self.remark = ElidedLabel(look="muted")
        self.table, self.before, self.after = FigureTable(), Plot(), Plot()
        self.table.title.hide()
        self.table.chosen.connect(self._select_series)
        # As reported and after filling, apart, so that a new draw needs only half the work.
        self._risks: list[Derived[Risk]] = [Derived(self), Derived(self)]
        self._matrices: list[Derived[Floats]] = [Derived(self), Derived(self)]
        for each in self.findChildren(Derived):
            each.arrived.connect(self.refresh)
            each.failed.connect(partial(document.failed.emit, "The risk could not be measured"))
            document.sheet_changed.connect(each.forget)
        self._columns: list[int] = []
        for plot in (self.before, self.after):
            plot.clicked.connect(self._select_pair)
        document.selection_changed.connect(self._follow_selection)
        self._views = QStackedWidget()
        self._views.addWidget(self.table)
        self._views.addWidget(framed(shared_row({self.before: 1, self.after: 1})))
        self.set_content(
            column(row(self.view, self.remark, spacing=10), self._views, margins=MARGINS)
        )

    def draw(self) -> None:
        document, result = self.document, self.document.completion
        # An old result is compared with the sheet as it saw it.
        survey = document.survey if result is None else result.survey
        asked = [
            risk.ask((survey, each), partial(_measure, survey, each, document.settings.percent))
            for risk, each in zip(self._risks, (None, result) if result else (None,), strict=False)
        ]
        risks = [each for each in asked if each is not None]
        if len(risks) < len(asked):
            is_busy = any(each.tasks.is_busy for each in self._risks)
            self.say("Measuring the risk…" if is_busy else "The risk could not be measured.")
            return
        self._columns = risks[0].columns.tolist()
        if not self._columns:
            self.say("Risk is measured for dated returns, NAVs and prices. This result has none.")
            return
        self.say("")
        self.remark.say(_remark(result))
        self._views.setCurrentIndex(list(_VIEWS).index(self.view.value))
        names = [document.column_name(each) for each in self._columns]
        if self.view.value == "figures":
            figures = _figures(names, *risks)
            figures[2:2] = _corrections(result, self._columns)
            self.table.show_figures("Return and risk", "", figures)
            self._follow_selection()
            return
        self.after.say(CORRELATION_PLOTS[1][0], "Fill the gaps to compare.")
        for place, risk in enumerate(risks):
            self._draw_matrix(place, risk, names)
        self._follow_selection()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        """Figures that nobody is waiting for would only slow other work."""
        for each in self.findChildren(Derived):
            if each.tasks.is_busy:
                each.forget()
                self.is_behind = True

    def _draw_matrix(self, place: int, risk: Risk, names: list[str]) -> None:
        plot, derived = (self.before, self.after)[place], self._matrices[place]
        title, explanation = CORRELATION_PLOTS[place]
        if (matrix := derived.ask(risk, risk.correlations)) is not None:
            draw_correlations(plot, title, explanation, matrix, names)
        else:
            plot.say(title, "Measuring…" if derived.tasks.is_busy else "It could not be measured.")

    def _follow_selection(self) -> None:
        if self.is_behind or not self.isVisible():
            self.refresh()
            return
        chosen, places = (
            self.document.selection.columns,
            {c: at for at, c in enumerate(self._columns)},
        )
        self.table.follow(self._columns, chosen)
        for plot in (self.before, self.after):
            if self.view.value == "correlations" and plot.is_drawn:
                mark_series(plot, [places[each] for each in chosen if each in places], len(places))

    def _select_series(self, position: int) -> None:
        self.select_columns(self._columns[position])

    def _select_pair(self, x: float, y: float) -> None:
        last = len(self._columns) - 1
        places = np.clip(np.round([last - y, x]), 0, last).astype(int)
        pair = dict.fromkeys(self._columns[each] for each in places)
        self.select_columns(*pair)


def _measure(
    survey: Survey, result: Completion | None, percent: frozenset[int], progress: Progress
) -> Risk:
    with np.errstate(over="ignore"):
        return risk_of(survey, result, percent, progress)


def _remark(result: Completion | None) -> str:
    if result is None:
        return "A blank never counts as a zero return. Fill the gaps to compare."
    if result.draw_seed is None:
        return "Best estimates make a series look calmer. To measure risk, keep risk realistic."
    return "The fills are one random draw, which keeps the risk realistic."


def _corrections(result: Completion | None, columns: list[int]) -> list[Figures]:
    """A column for each kind that the result has."""
    corrections = result.corrections if result else {}
    counts = Counter((at, new is None) for (_, at), new in corrections.items())
    kinds = {
        False: ("Set by\nhand", "Your own values, which count among the fills here."),
        True: ("Fills\nrejected", "These stay blank, and never count as a zero return."),
    }
    return [
        Figures.of(caption, tip, found, ",")
        for kind, (caption, tip) in kinds.items()
        if any(found := [counts[at, kind] for at in columns])
    ]


def _figures(names: list[str], before: Risk, after: Risk | None = None) -> list[Figures]:
    def of(measure: RiskMeasure, values: Floats, which: str, tip: str = "") -> Figures:
        caption, tip = f"{measure.caption}\n{which}", f"{measure.tip}{tip}."
        return Figures(caption, tip, values, lambda at: measure.text(values[at]))

    figures = [Figures.of("Series", "", names)]
    if after is not None:
        figures.append(of(_SHARE, after.share_filled, "filled"))
    for name, measure in RISK_MEASURES.items():
        reported = getattr(before, name)
        figures.append(of(measure, reported, "reported", ", from the reported cells alone"))
        if after is not None:
            figures.append(of(measure, getattr(after, name), "with fills"))
    return figures
