"""How the chosen columns' reported values are spread, beside how their fills are."""

from dataclasses import replace
from numbers import Real

import numpy as np
import pyqtgraph as pg

from nsom_engine.report.plot_data import Tally, tally_of
from nsom_engine.support.wording import shortened
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import Dropdown, ElidedLabel, column, row
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, fills_name, shared_row, verdict_on
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import DASHED, NO_LINE, Style

_MOST_PLOTS = 3
_EXPLANATION = (
    "Best estimates bunch nearer the middle than reported values do. A shift to one side means "
    "that the rows with gaps differ from the others."
)


def draw_shares(plot: Plot, tally: Tally, fills_name: str, fills_ink: str) -> None:
    """Fills are outlined, as they are in the Series panel."""
    pale = theme().colours.tint(theme().colours.blue, 0.6).name()
    groups = [("Reported", tally.reported, Style(pale, NO_LINE, "s", size=11))]
    if tally.filled.any():
        groups.append(
            (fills_name, tally.filled, Style(fills_ink, NO_LINE, "s", size=11, is_hollow=True))
        )
    tallest = 0.0
    for place, (name, counts, style) in enumerate(groups):
        x, width, shares = tally.bars(counts, place, len(groups))
        brush = replace(style, is_hollow=False, opacity=0.25).brush if place else style.brush
        looks = {"pen": style.outline, "brush": brush}
        plot.item.addItem(pg.BarGraphItem(x=x, width=width, height=shares, **looks))
        plot.legend.add(f"{name}: {counts.sum():,}", style)
        tallest = max(tallest, float(shares.max()))
    if tally.has_named_ticks:
        room = plot.width() // (len(tally.names) * plot.fontMetrics().horizontalAdvance("0")) - 2
        names = [shortened(name, max(room, 6)) for name in tally.names]
        plot.name_ticks("bottom", names, tally.centres.tolist())
    edges = tally.centres[0] - 0.6 * tally.width, tally.centres[-1] + 0.6 * tally.width
    plot.view.setRange(xRange=edges, yRange=(0, 1.06 * tallest), padding=0)

    def describe(x: float, _: float) -> str:
        at = int(np.abs(tally.centres - x).argmin())
        lines = (
            f"{name}: {counts[at]:,} ({counts[at] / counts.sum():.0%})"
            for name, counts, _ in groups
        )
        return "\n".join((shortened(tally.names[at], 200), *lines))

    plot.describe = describe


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
        self.set_content(column(row(self.chooser, hint, spacing=10), plots, margins=MARGINS))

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
                plot.remark(verdict_on(document, each))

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
