"""The chosen series with its fills, and what the maps and its peers make of it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox

from nsom_engine.report.plot_data import span_of
from nsom_engine.report.traces import (
    Trace,
    growth,
    monthly_estimates,
    rebasing,
    row_places,
    trace_of,
)
from nsom_engine.report.wording import AXIS_NAMES, added_estimates, map_names, row_nouns
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats
from nsom_engine.support.wording import listed, shortened
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import STRETCH, Choices, Dropdown, column, row, with_tip
from nsom_gui.common.words import GROWING
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, chosen_rows, fills_name, verdict_on
from nsom_gui.panels.registry import suitable_panels
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.series import (
    draw_chosen_rows,
    draw_fills,
    draw_hand_set,
    draw_intervals,
    draw_reconstructions,
    draw_reported,
    nearest_peers,
)
from nsom_gui.plots.style import DASHED, NO_LINE, Style, rejected_style

_VIEWS = {
    "values": ("Values", "The numbers as they are in the sheet."),
    "growth": ("Growth of 100", "What 100 invested at the start grows to. For returns and NAVs."),
}
_OVERLAYS = {
    "l_som": ("Series map", "The L-SOM’s reconstruction, from a group of similar series."),
    "x_som": ("Date map", "The X-SOM’s reconstruction, from groups of similar dates."),
    "nested": ("Both blended", "The Nested SOM’s reconstruction."),
    "peers": (
        "Nearest peers",
        "The series near this one on the series map that move most like it.",
    ),
}
_HOW_TO_USE = "Select several columns to compare them. Scroll to zoom, and double-click to see all."
_PEERS = 3


class SeriesPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.selection_changed, document.survey_changed)
        self.chooser = Dropdown("Series")
        self.chooser.setMinimumContentsLength(17)
        self.chooser.setMinimumWidth(100)
        self.chooser.setPlaceholderText("Choose a column")
        self.chooser.chosen.connect(self.select_columns)
        self.view = Choices(_VIEWS)
        self.view.changed.connect(self.refresh)
        self.overlays = {
            key: with_tip(QCheckBox(name), tip) for key, (name, tip) in _OVERLAYS.items()
        }
        for box in self.overlays.values():
            box.toggled.connect(self.refresh)
        self.plot = Plot()
        self.plot.view.setMouseEnabled(True, False)
        self.plot.clicked.connect(self._select_row)
        self.plot.is_steered = True
        self.plot.stepped.connect(self._step)
        self.plot.double_clicked.connect(self._show_all)
        self._traces: dict[int, Trace] = {}
        self._is_zoomed = False
        self.plot.view.sigRangeChangedManually.connect(self._on_zoomed)
        document.sheet_changed.connect(self._show_all)
        document.survey_changed.connect(self._show_all)
        controls = row(self.chooser, self.view, STRETCH, *self.overlays.values(), spacing=10)
        self.set_content(column(controls, self.plot, margins=MARGINS))

    def draw(self) -> None:
        document, survey = self.document, self.document.survey
        numeric = document.numeric_columns
        self.chooser.offer({each: shortened(document.column_name(each)) for each in numeric})
        chosen = list(filter(document.holds_numbers, document.selection.columns))
        shown = chosen[: len(theme().colours.series)]
        self.chooser.show_value(shown[0] if shown else None)
        can_grow = survey.index.has_time and all(
            survey.quantities[each] in GROWING for each in shown
        )
        self.view.buttons["growth"].setEnabled(can_grow)
        if not can_grow:
            self.view.show_value("values")
        for key, name in zip(("l_som", "x_som"), map_names(survey), strict=True):
            self.overlays[key].setText(name.capitalize())
        evidence = document.evidence
        for box in self.overlays.values():
            box.setEnabled(bool(evidence and evidence.l_map) and len(shown) == 1)
            box.setVisible("maps" in suitable_panels(document))

        self._traces = {each: self._trace(each) for each in shown}
        if not any(np.isfinite(trace.values).any() for trace in self._traces.values()):
            names = listed(
                shortened(document.column_name(each)) for each in document.selection.columns
            )
            self.plot.say(names, "There are no numbers here to draw. Choose another column.")
            return
        self._begin(shown, len(chosen))
        heights = [*self._draw_traces(), *self._draw_overlays(shown[0])]
        self._finish(np.concatenate(heights))

    def _trace(self, column: int) -> Trace:
        document = self.document
        trace = trace_of(
            document.sheet, document.survey, document.completion, column, document.contents.own
        )
        values = self._as_viewed(trace.values, column)
        # A return's interval says nothing of the path that it is compounded into.
        scale = np.nan if self.view.value == "growth" else document.unit(column).scale
        if self.view.value == "growth" and document.survey.quantities[column] == Quantity.LEVEL:
            scale = rebasing(trace.values)
        return replace(trace, values=values, lower=scale * trace.lower, upper=scale * trace.upper)

    def _as_viewed(self, values: Floats, column: int) -> Floats:
        unit = self.document.unit(column)
        if self.view.value == "values":
            return unit.scale * values
        return growth(unit.scale * values, self.document.survey.quantities[column], unit.is_percent)

    def _begin(self, shown: list[int], selected: int) -> None:
        document, survey = self.document, self.document.survey
        title = listed(
            shortened(document.column_name(each), 60 // len(shown) + 14) for each in shown
        )
        if selected > len(shown):
            title = f"The first {len(shown)} of {selected:,} selected columns"
        kinds = {survey.quantities[each] for each in shown}
        quantity = kinds.pop() if len(kinds) == 1 else Quantity.OTHER
        up = document.unit(*shown).name_axis(AXIS_NAMES.get(quantity, "Value"))
        by_date = survey.index.dates is not None
        up = "Growth of 100" if self.view.value == "growth" else up
        self.plot.begin(title, "Date" if by_date else "Row", up, _HOW_TO_USE, by_date)
        if any((each.is_reported & np.isnan(each.values)).any() for each in self._traces.values()):
            self.plot.remark("The path stops at the first gap that is not filled.")
        elif len(shown) == 1 and document.current is not None:
            self.plot.remark(verdict_on(document, shown[0]))

    def _draw_traces(self) -> Iterator[Floats]:
        document, colours, plot = self.document, theme().colours, self.plot
        is_joined, is_alone = document.survey.index.has_time, len(self._traces) == 1
        filled = fills_name(document)
        for (each, trace), colour in zip(self._traces.items(), colours.series, strict=False):
            name = "Reported" if is_alone else self._unique_name(each)
            draw_reported(plot, trace.x, trace.reported, Style(colour), name, is_joined)
            ink = (
                colours.muted if document.is_out_of_date else colours.orange if is_alone else colour
            )
            label = filled if is_alone else ""
            draw_fills(plot, trace.x, trace.values, trace.is_filled, Style(ink), label, is_joined)
            draw_hand_set(plot, trace.x, trace.values, trace.is_by_hand, is_joined)
            yield trace.values
            if is_alone and document.completion is not None:
                name = f"{100 * document.completion.settings.coverage:g}% range"
                draw_intervals(plot, trace.x, trace.lower, trace.upper, ink, name)
                yield from (trace.lower, trace.upper)
                yield from self._draw_monthly_estimates(each, trace, ink)
        if not is_alone and any(trace.is_filled.any() for trace in self._traces.values()):
            plot.legend.add(filled, Style(colours.text, NO_LINE, "d", size=9, is_hollow=True))

    def _draw_monthly_estimates(self, column: int, trace: Trace, ink: str) -> Iterator[Floats]:
        result = self.document.completion
        if result is not None and column in result.added:
            heights = self._as_viewed(monthly_estimates(result, column, trace), column)
            style = Style(ink, DASHED, "d", width=1.3, is_hollow=True)
            self.plot.draw(
                trace.x, heights, style, added_estimates(self.document.survey).capitalize()
            )
            yield heights

    def _draw_overlays(self, column: int) -> Iterator[Floats]:
        document, colours, trace = self.document, theme().colours, self._traces[column]
        wanted = {key for key, box in self.overlays.items() if box.isChecked() and box.isEnabled()}
        evidence, is_joined = document.evidence, document.survey.index.has_time
        if evidence is None:
            return
        if "peers" in wanted and evidence.l_map is not None:
            peers = nearest_peers(document.survey, evidence.l_map, column, _PEERS)
            name = f"Peers: {listed(shortened(document.column_name(each), 24) for each in peers)}"
            faint = Style(colours.tint(colours.muted, 0.55).name(), width=1, is_behind=True)
            for peer in map(self._trace, peers):
                draw_reported(self.plot, peer.x, peer.reported, faint, name, is_joined)
                draw_fills(self.plot, peer.x, peer.values, peer.is_filled, faint, "", is_joined)
                yield peer.values
        as_viewed = partial(self._as_viewed, column=column)
        yield from draw_reconstructions(
            self.plot, document.survey, evidence, column, trace, wanted, as_viewed
        )

    def _unique_name(self, column: int) -> str:
        name = shortened(self.document.column_name(column), 30)
        return f"{name} (column {column + 1})" if name in self.plot.legend.names else name

    def _finish(self, heights: Floats) -> None:
        plot, colours, survey = self.plot, theme().colours, self.document.survey
        low, high = span_of(heights)
        room = 0.07 * (high - low)
        if len(self._traces) == 1:
            (trace,) = self._traces.values()
            for gaps, marks, name in (
                (trace.x[trace.is_missing], Style(colours.red, NO_LINE, "t1", size=8), "Missing"),
                (trace.x[trace.is_rejected], rejected_style(), "Rejected"),
            ):
                plot.draw(gaps, np.full(len(gaps), low - 0.55 * room), marks, name)
        level = 100 if self.view.value == "growth" else 0
        plot.rule((0, level), 0, Style(colours.line, width=1))
        places = row_places(survey)
        chosen = places[list(chosen_rows(self.document.selection))]
        draw_chosen_rows(plot, chosen, (low - room, high + room), row_nouns(survey))
        left, right = span_of(places)
        margin = 0.02 * (right - left)
        closest = min(8 * (right - left) / len(places), right - left)
        plot.view.setLimits(xMin=left - margin, xMax=right + margin, minXRange=closest)
        plot.view.setYRange(low - room, high + room, padding=0)
        if not self._is_zoomed:
            plot.view.setXRange(left - margin, right + margin, padding=0)
        plot.describe = self._describe

    def _row_at(self, x: float) -> int:
        return int(np.nanargmin(np.abs(row_places(self.document.survey) - x)))

    def _describe(self, x: float, _: float) -> str:
        row, contents = self._row_at(x), self.document.contents
        return "\n".join(
            f"{shortened(contents.place(row, each), 60)}: {contents.explanation(row, each)}"
            for each in self._traces
        )

    def _select_row(self, x: float, _: float) -> None:
        self.document.select(self.document.selection.columns, self._row_at(x))

    def _step(self, right: int, _: int) -> None:
        order, selection = self.document.survey.index.order, self.document.selection
        for place in np.flatnonzero(order == selection.row) + right:
            if right and 0 <= place < len(order):
                self.document.select(selection.columns, int(order[place]))

    def _on_zoomed(self) -> None:
        self._is_zoomed = True

    def _show_all(self) -> None:
        self._is_zoomed = False
        self.refresh()
