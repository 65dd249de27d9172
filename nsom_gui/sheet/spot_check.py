"""Test it myself: the estimates for cells that the user hid, beside the truth."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from nsom_engine.reading.units import Unit
from nsom_engine.registry import METHODS
from nsom_engine.report.plot_data import SCALED
from nsom_engine.report.wording import column_nouns, row_nouns
from nsom_engine.settings import Cell
from nsom_engine.spot_check import SpotCheck, spot_check
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted
from nsom_gui.common.loading import load_method
from nsom_gui.common.tables import Figures, FigureTable
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import column, emphasised, label, row, with_tip
from nsom_gui.document.document import TESTING, Document
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.ranking import draw_estimates

_ABOUT_ERROR = (
    "The typical error is the root mean square. Where the columns differ in their units, it is "
    "in standard deviations (SD) of each column."
)


def start_spot_check(window: QWidget, document: Document, cells: list[Cell]) -> None:
    sheet, settings = document.sheet, document.settings

    def work(progress: Progress) -> SpotCheck:
        load_method(settings.method, progress)
        return spot_check(sheet.dataset, cells, settings, progress)

    def show(check: SpotCheck) -> None:
        for earlier in window.findChildren(SpotCheckDialog):
            earlier.close()
        SpotCheckDialog(window, document, check, METHODS[settings.method].title).show()

    on_error = partial(document.failed.emit, "The test could not be made")
    document.tasks.start(TESTING, work, show, on_error)


class SpotCheckDialog(QDialog):
    """Not modal, so that the cells can be looked at in the sheet."""

    def __init__(self, window: QWidget, document: Document, check: SpotCheck, method: str) -> None:
        super().__init__(window)
        self._document, self._check = document, check
        numbers = check.numbers
        self._cells: list[Cell] = [
            *zip(numbers.rows.tolist(), numbers.columns.tolist(), strict=True),
            *(each.cell for each in check.categories),
        ]
        columns = np.unique(numbers.columns).tolist()
        self._unit = document.unit(*columns) if check.one_unit else Unit()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Test it myself")
        self.verdict = emphasised(label(check.verdict(self._unit.write), wrap=True))
        with_tip(self.verdict, _ABOUT_ERROR)
        about = (
            f"{counted(len(self._cells), 'reported cell')} hidden, then filled with {method}. "
            f"Your data and your fills are unchanged. {check.cautions}"
        )
        self.about = label(about.strip(), "muted", wrap=True)
        self.plot, self.table = Plot(), FigureTable()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        body = row(spacing=14)
        body.addWidget(self.plot, 1)
        body.addWidget(self.table, 2)
        layout = column(self.verdict, self.about, 4, margins=(14, 12, 14, 12))
        layout.addLayout(body, 1)
        layout.addWidget(buttons)
        self.setLayout(layout)
        self._draw()
        self.table.show_figures("The hidden cells", "Click one to go to it.", self._figures())
        self.table.chosen.connect(self._go_to)
        self.table.view.setFocus()
        self.resize(QSize(1040 if len(numbers.truth) else 640, 370).boundedTo(window.size()))
        # Over the panels, so that the sheet stays in view.
        corner = QPoint((window.width() - self.width()) // 2, window.height() - self.height() - 30)
        self.move(window.mapToGlobal(corner))
        theme().changed.connect(self._draw)
        for outdating in (document.sheet_changed, document.settings_changed):
            outdating.connect(self.reject)

    def _go_to(self, at: int) -> None:
        self._document.select(self._cells[at][1:], self._cells[at][0])

    def _draw(self) -> None:
        numbers, contents = self._check.numbers, self._document.contents
        if not len(numbers.truth):
            self.plot.hide()
            return
        unit, centres, scales = SCALED, numbers.means, numbers.spreads
        if self._check.one_unit:
            unit, centres, scales = self._unit, np.zeros(1), np.ones(1)
        truth, estimates, low, high = (
            (each - centres) / scales
            for each in (
                numbers.truth,
                numbers.estimates,
                numbers.means - numbers.spreads,
                numbers.means + numbers.spreads,
            )
        )
        draw_estimates(
            self.plot,
            "Estimate against truth",
            unit,
            truth,
            estimates,
            lambda at: contents.place(*self._cells[at]),
            (low.min(), high.max()),
        )

    def _figures(self) -> list[Figures]:
        document, cells, check = self._document, self._cells, self._check
        sheet, numbers, guesses = document.sheet, check.numbers, check.categories
        count, blanks = len(numbers.truth), np.full(len(guesses), np.nan)
        rows, columns = np.array(cells).T

        def shown(values: np.ndarray, at: int) -> str:
            return sheet.show(values[at], cells[at][1])

        def figures(
            caption: str, tip: str, values: np.ndarray, of_category: Callable[[int], str]
        ) -> Figures:
            def write(at: int) -> str:
                return shown(values, at) if at < count else of_category(at)

            return Figures(caption, tip, np.append(values, blanks), write)

        def category(name: str, at: int) -> str:
            return sheet.display(*cells[at], getattr(guesses[at - count], name))

        def span(at: int) -> str:
            return f"{shown(numbers.lower, at)} to {shown(numbers.upper, at)}" if at < count else ""

        names = np.array(sheet.frame.columns.astype(str), object)[columns]
        verdicts = np.where(numbers.inside, "inside", "outside").tolist()
        verdicts += ["right" if each.truth == each.estimate else "wrong" for each in guesses]
        errors = numbers.estimates - numbers.truth
        of_numbers = [
            figures("Error", "The estimate less the truth.", errors, lambda _: ""),
            Figures(f"{100 * check.coverage:g}% range", "", np.append(numbers.lower, blanks), span),
        ]
        return [
            Figures(column_nouns(document.survey)[0].title(), "", names, names.__getitem__),
            Figures(
                row_nouns(document.survey)[0].title(),
                "",
                rows,
                lambda at: sheet.row_label(rows[at]),
            ),
            figures("Reported", "The truth.", numbers.truth, partial(category, "truth")),
            figures("Estimate", "", numbers.estimates, partial(category, "estimate")),
            *(of_numbers if count else ()),
            Figures.of("Result", "Whether the truth lies inside the range.", verdicts),
        ]
