"""How the chosen columns' reported values are spread, beside how their fills are."""

from numbers import Real

import numpy as np

from nsom_engine.data.columns import numbers_in
from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.reading import Sheet
from nsom_engine.reading.units import shared_unit
from nsom_engine.results.completion import Completion
from nsom_engine.settings import NUMERIC_ROLES, Quantity
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import Dropdown, ElidedLabel, column, row
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, shared_row
from nsom_gui.panels.verdicts import column_verdict, fills_name
from nsom_gui.plots.distribution import Tally, draw_shares, tally_categories, tally_numbers
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import DASHED, Style

_MOST_PLOTS = 3
_EXPLANATION = (
    "Best estimates bunch nearer the middle than reported values do. A shift to one side means "
    "that the rows with gaps differ from the others."
)


class DistributionsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.selection_changed, document.survey_changed)
        self.chooser = Dropdown("Column")
        self.chooser.setMinimumContentsLength(17)
        self.chooser.setPlaceholderText("Choose a column")
        self.chooser.chosen.connect(self.select_columns)
        hint = ElidedLabel(f"Select up to {_MOST_PLOTS} columns in the sheet.", "muted")
        self.plots = [Plot() for _ in range(_MOST_PLOTS)]
        plots = shared_row(dict.fromkeys(self.plots, 1))
        self.hold(column(row(self.chooser, hint, spacing=10), plots, margins=MARGINS))

    def draw(self) -> None:
        document, usable = self.document, self.document.learnable_columns
        self.chooser.offer({each: shortened(document.column_name(each)) for each in usable})
        shown = [each for each in document.selection.columns if each in usable][:_MOST_PLOTS]
        self.chooser.show_value(shown[0] if shown else None)
        for place, plot in enumerate(self.plots):
            plot.setVisible(place < max(len(shown), 1))
        if not shown:
            self.plots[0].say("", "Choose a column of numbers or of categories.")
        for plot, each in zip(self.plots, shown, strict=False):
            self._draw_column(plot, each)
            if len(shown) == 1 and document.current is not None:
                plot.remark(column_verdict(document, each))

    def _draw_column(self, plot: Plot, at: int) -> None:
        document = self.document
        name = shortened(document.column_name(at), 60)
        tally, across = tally_of(document.sheet, document.survey, document.completion, at)
        if tally is None:
            plot.say(name, "Nothing was reported in this column.")
            return
        colours = theme().colours
        plot.begin(name, across, "Share of cells (%)", _EXPLANATION)
        ink = colours.muted if document.is_out_of_date else colours.orange
        draw_shares(plot, tally, fills_name(document), ink)
        self._mark_cell(plot, at, tally)

    def _mark_cell(self, plot: Plot, at: int, tally: Tally) -> None:
        document, row = self.document, self.document.selection.row
        if row is None or not (text := document.contents.text(row, at)):
            return
        frame = (document.completion or document.sheet).frame
        value = document.contents.own.get((row, at), frame.iat[row, at])
        if not document.holds_numbers(at):
            x = tally.names.index(text) if text in tally.names else np.nan
        else:
            x = document.unit(at).scale * float(value) if isinstance(value, Real) else np.nan
        if np.isfinite(x):
            x = np.clip(x, tally.centres[0] - tally.width / 2, tally.centres[-1] + tally.width / 2)
            style = Style(theme().colours.text, DASHED, width=1.3)
            plot.rule((x, 0), 90, style).setZValue(1)
            plot.legend.add(f"Selected cell: {shortened(text, 16)}", style)


def tally_of(
    sheet: Sheet, survey: Survey, result: Completion | None, at: int
) -> tuple[Tally | None, str]:
    """With the name of its axis. Values set by hand are neither reported nor NSOM's fills."""
    reported = sheet.frame.iloc[survey.status[:, at] == Status.OBSERVED, at]
    fills = reported[:0]
    if result is not None:
        status = result.status[:, at]
        is_filled = filled_cells(status) & filled_cells(survey.status[:, at])
        fills = result.frame.iloc[is_filled & (status != Status.FILLED_BY_HAND), at]
    if survey.roles[at] not in NUMERIC_ROLES:
        return tally_categories(reported, fills) if len(reported) else None, "Category"
    unit = shared_unit(sheet, survey, [at])
    is_whole = survey.quantities[at] in (Quantity.COUNT, Quantity.YES_NO)
    numbers = [unit.scale * numbers_in(each) for each in (reported, fills)]
    known, filled = (each[np.isfinite(each)] for each in numbers)
    return tally_numbers(known, filled, is_whole) if known.size else None, unit.name_axis("Value")
