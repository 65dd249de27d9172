"""How far the fills can be trusted: the test on hidden cells, and how the maps were sized."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from nsom_engine.data.nav_events import in_unit_of
from nsom_engine.imputation.cautions import TOO_LITTLE_TO_VALIDATE
from nsom_engine.reading.units import Unit
from nsom_engine.report.plot_data import hidden_cells
from nsom_engine.report.wording import ONLY_CATEGORIES_TESTED, column_nouns, map_names, row_nouns
from nsom_engine.results.evidence import FEWEST_TO_JUDGE, Evidence, MapErrors, Ranking
from nsom_engine.results.summary import gain_text
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.wording import shortened
from nsom_gui.common.tables import Figures, FigureTable
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import STRETCH, Choices, column, framed, label, row
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, chosen_rows, shared_row, verdict_on
from nsom_gui.plots.model_selection import draw_curves, draw_surface
from nsom_gui.plots.plot import Plot, nearest_point
from nsom_gui.plots.ranking import draw_estimates, draw_ranking, draw_weights
from nsom_gui.plots.style import NO_LINE, Style

_VIEWS = {
    "ranking": ("Overall", "Every method’s error on known cells that were hidden from it."),
    "series": ("Each series", "The same test, column by column."),
    "sizes": ("Map sizes", "Monte Carlo validation of the two grid sizes."),
    "maps": ("Map errors", "Learning, validation and test errors: the paper’s table 1."),
}
_ABOUT_MAP_ERRORS = (
    "Each figure is a mean squared error divided by the column’s variance: 0 is perfect, and "
    "filling with the column’s mean scores about 1.\n\n"
    "Learning is measured on the cells that a map was trained on, and validation on the hidden "
    "cells that chose its size. The test error is the one to trust, since its cells chose nothing."
)


def series_figures(document: Document, ranking: Ranking, columns: Integers) -> list[Figures]:
    """One row for each of `columns`."""

    def write_error(errors: Floats, at: int) -> str:
        return document.unit(int(columns[at])).write_in_column(errors[at])

    names = [document.column_name(each) for each in columns]
    hidden = np.bincount(ranking.columns)[columns].tolist()
    figures = [
        Figures.of(column_nouns(document.survey)[0].capitalize(), "", names),
        Figures.of("Hidden", "How many of its known cells were hidden for the test.", hidden, ","),
    ]
    if ranking.used is not ranking.mean:
        least = np.array([ranking.column_rival(at).column_errors[at] for at in columns.tolist()])
        with np.errstate(divide="ignore", invalid="ignore"):
            gains = 1 - ranking.used.column_errors[columns] / least
        gains[np.array(hidden) < FEWEST_TO_JUDGE] = np.nan
        tip = (
            "How far the error is below that of the simple fill that did best in this column. "
            f"It is judged only on {FEWEST_TO_JUDGE} hidden cells or more."
        )
        figures.append(Figures("Against simple fills", tip, gains, lambda at: _gain(gains[at])))
    in_order = {id(score): score for score in (ranking.used, ranking.mean, *ranking.scores)}
    for score in in_order.values():
        errors = score.column_errors[columns]
        tip = f"The typical error of {score.title} on those cells, in the column’s own unit."
        figures.append(Figures(score.title, tip, errors, partial(write_error, errors)))
    return figures


def _gain(gain: float) -> str:
    if np.isnan(gain):
        return "not judged"
    return f"{share} better" if (share := gain_text(gain)) else "no better"


def map_figures(rows: Sequence[MapErrors]) -> list[Figures]:
    grids = [" and ".join(f"{side} × {side}" for side in row.sides) for row in rows]
    stages = {
        "learning": "On the cells that the map was trained on.",
        "validation": "On the hidden cells that chose the map’s size.",
        "test": "On other hidden cells, which chose nothing.",
    }
    return [
        Figures.of("Method", "", [row.title for row in rows]),
        Figures.of("Units", "Each method is at its own best size.", grids),
        *(
            Figures.of(stage.capitalize(), tip, [getattr(row, stage) for row in rows], ".3f")
            for stage, tip in stages.items()
        ),
    ]


class HiddenCellsPlot(Plot):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._ranking: Ranking | None = None
        self._cells: Integers = np.zeros(0, int)
        self._points: Floats = np.zeros((0, 2))
        self.clicked.connect(self._select)

    def show_cells(
        self,
        title: str,
        ranking: Ranking,
        cells: Integers,
        values: tuple[Unit, Floats, Floats],
        usual: Sequence[float] = (),
    ) -> None:
        """`cells` are positions in the ranking, and `values` has their truth and estimates."""
        self._ranking, self._cells = ranking, cells
        self._points = values[0].scale * np.column_stack(values[1:])
        draw_estimates(self, title, *values, self._describe, usual)
        self.mark_selection()

    def mark_selection(self) -> None:
        if self._ranking is None or not self.is_drawn:
            return
        selection, survey, colours = (
            self._document.selection,
            self._document.survey,
            theme().colours,
        )
        rows, columns = self._ranking.rows[self._cells], self._ranking.columns[self._cells]
        in_columns, in_rows = (
            np.isin(columns, selection.columns),
            np.isin(rows, chosen_rows(selection)),
        )
        is_current = (rows == selection.row) & (columns == selection.column)
        down = column_nouns(survey)[len(selection.columns) > 1]
        across = row_nouns(survey)[len(selection.rows) > 1]
        with self.marking():
            for chosen, style, name in (
                (in_columns & ~in_columns.all(), Style(colours.orange, NO_LINE, "s", size=6), down),
                (in_rows, Style(colours.purple, NO_LINE, "t1", size=8), across),
                (is_current, Style(colours.text, NO_LINE, "star", size=15), "cell"),
            ):
                self.draw(
                    self._points[chosen, 0], self._points[chosen, 1], style, f"Selected {name}"
                )

    def _cell(self, at: int) -> tuple[int, int]:
        assert self._ranking is not None
        return int(self._ranking.rows[self._cells[at]]), int(self._ranking.columns[self._cells[at]])

    def _describe(self, at: int) -> str:
        assert self._ranking is not None
        cell, contents = self._cell(at), self._document.contents
        estimate = in_unit_of(contents.survey, cell, self._ranking.used.estimates[self._cells[at]])
        truth, guess = (contents.sheet.display(*cell, each) for each in (None, estimate))
        return f"{shortened(contents.place(*cell), 60)}\nReported {truth}, estimated {guess}"

    def _select(self, x: float, y: float) -> None:
        if (at := nearest_point(self, self._points, x, y)) is not None:
            row, column = self._cell(at)
            self._document.select((column,), row)


class ValidationPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.search_changed)
        self.view = Choices(_VIEWS)
        self.view.changed.connect(self._on_view_chosen)
        self._chosen_view = self.view.value
        self.ranking, self.estimates, self.weights = Plot(), HiddenCellsPlot(document), Plot()
        self.by_series, self.series_estimates = FigureTable(), HiddenCellsPlot(document)
        self.curves, self.surface = Plot(), Plot()
        self.map_errors = FigureTable()
        self._listed: Integers = np.zeros(0, dtype=int)
        self._listed_from: Ranking | None = None
        self.by_series.chosen.connect(self._select_series)
        document.selection_changed.connect(self._on_selection)

        about_map_errors = label(_ABOUT_MAP_ERRORS, "muted", wrap=True)
        about_map_errors.setAlignment(Qt.AlignmentFlag.AlignTop)
        about_map_errors.setContentsMargins(0, 22, 0, 0)
        self._views = QStackedWidget()
        for page in (
            shared_row({self.ranking: 10, self.estimates: 9, self.weights: 10}),
            shared_row({self.by_series: 5, self.series_estimates: 2}),
            shared_row({self.curves: 1, self.surface: 1}),
            shared_row({self.map_errors: 1, about_map_errors: 1}),
        ):
            self._views.addWidget(framed(page))
        self.set_content(column(row(self.view, STRETCH), self._views, margins=MARGINS))

    def draw(self) -> None:
        document = self.document
        evidence = Evidence() if document.is_searching else document.evidence or Evidence()
        ranking, search = evidence.ranking, document.search
        present = {"ranking": ranking, "series": ranking, "sizes": search}
        offered = [key for key, part in {**present, "maps": evidence.map_errors}.items() if part]
        if not offered:
            untested = "Fill the gaps to see how near NSOM comes to known cells hidden from it."
            unranked = ONLY_CATEGORIES_TESTED if evidence.categories else TOO_LITTLE_TO_VALIDATE
            self.say(unranked if document.evidence else untested)
            return
        self.say("")
        self.view.buttons["series"].setText(f"Each {column_nouns(document.survey)[0]}")
        for key, each in self.view.buttons.items():
            each.setEnabled(key in offered)
            each.setVisible(key in offered or key == "ranking" or key == "series")
        view = self._chosen_view if self._chosen_view in offered else offered[0]
        self.view.show_value(view)
        self._views.setCurrentIndex(list(_VIEWS).index(view))
        if view == "ranking" and ranking:
            self._draw_overall(ranking, evidence)
        elif view == "series" and ranking:
            self._draw_each_series(ranking)
        elif view == "sizes" and search:
            draw_curves(self.curves, search, map_names(document.survey))
            draw_surface(self.surface, search, map_names(document.survey))
        else:
            title = "Each map’s error, as in the paper’s table 1"
            self.map_errors.show_figures(title, "", map_figures(evidence.map_errors))

    def _draw_overall(self, ranking: Ranking, evidence: Evidence) -> None:
        document = self.document
        unit = document.unit()
        draw_ranking(self.ranking, ranking, unit)
        values, every = hidden_cells(ranking, document.survey, unit), np.arange(len(ranking.truth))
        self.estimates.show_cells("Estimates of hidden cells", ranking, every, values)
        self.weights.setVisible(bool(evidence.weights))
        if evidence.weights:
            draw_weights(self.weights, evidence.weights)

    def _draw_each_series(self, ranking: Ranking) -> None:
        document, chosen = self.document, self.document.selection.column
        if ranking is not self._listed_from:
            self._listed, self._listed_from = np.unique(ranking.columns), ranking
            self.by_series.show_figures(
                "Typical error on hidden cells",
                "The root mean square. Click a heading to sort.",
                series_figures(document, ranking, self._listed),
            )
        self.by_series.follow(self._listed.tolist(), document.selection.columns)
        name = "" if chosen is None else shortened(document.column_name(chosen))
        if chosen is None or chosen not in self._listed:
            verdict = "" if chosen is None else verdict_on(document, chosen)
            untested = "None of this column’s cells was hidden for the test"
            self.series_estimates.say(name, f"{verdict or untested}.")
            return
        cells, values = np.flatnonzero(ranking.columns == chosen), document.survey.values[:, chosen]
        known = values[np.isfinite(values)]
        usual = np.quantile(known, [0.05, 0.95]).tolist() if known.size else ()
        tested = document.unit(chosen), ranking.truth[cells], ranking.used.estimates[cells]
        self.series_estimates.show_cells(name, ranking, cells, tested, usual)

    def _on_view_chosen(self) -> None:
        self._chosen_view = self.view.value
        self.refresh()

    def _on_selection(self) -> None:
        if self.view.value == "series" or self.is_behind or not self.isVisible():
            self.refresh()
        elif self.estimates.isVisible():
            self.estimates.mark_selection()

    def _select_series(self, position: int) -> None:
        self.select_columns(int(self._listed[position]))
