"""The hidden known cells against their estimates. Each dot is a cell that can be selected."""

from collections.abc import Sequence

import numpy as np

from nsom_engine.reading.units import Unit
from nsom_engine.results.evidence import Ranking
from nsom_engine.support.arrays import Floats, Integers
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.theme import theme
from nsom_gui.common.words import column_nouns, row_nouns
from nsom_gui.model.document import Document
from nsom_gui.panels.panel import chosen_rows
from nsom_gui.plots.clusters import nearest_point
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.ranking import draw_estimates
from nsom_gui.plots.style import NO_LINE, Style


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
        estimate = float(self._ranking.used.estimates[self._cells[at]])
        truth, guess = (contents.sheet.display(*cell, each) for each in (None, estimate))
        return f"{shortened(contents.place(*cell), 60)}\nReported {truth}, estimated {guess}"

    def _select(self, x: float, y: float) -> None:
        if (at := nearest_point(self, self._points, x, y)) is not None:
            row, column = self._cell(at)
            self._document.select((column,), row)
