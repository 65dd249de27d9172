"""Both maps, as they train and afterwards. Choosing a unit selects its members and draws them."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from PySide6.QtGui import QResizeEvent

from nsom_engine.report.wording import column_nouns, map_words, row_nouns
from nsom_engine.support.arrays import Halves
from nsom_engine.support.progress import Update
from nsom_gui.common.faults import guarded
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import STRETCH, Choices, button, column, row
from nsom_gui.document.document import FILLING, Document
from nsom_gui.panels.map_views import MapSide, ReplayControls, draw_unit
from nsom_gui.panels.panel import MARGINS, Panel, shared_row
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import NO_LINE, Style

_VIEWS = {
    "distances": ("Groups", "The U-matrix: how far each unit is from its neighbours."),
    "members": ("Members", "Hits: how many series or dates each unit holds."),
    "dots": ("Dots", "Every series, date or row as a dot in its unit."),
    "curves": ("Patterns", "Each unit’s code vector, as a curve."),
    "component": ("Selected cell", "One component: the selected date, and the selected series."),
    "stability": ("Stability", "How firmly each unit’s members keep their neighbours."),
    "film": ("Training", "Watch the maps organise themselves, step by step."),
}
_WIDTH_FOR_THREE_PLOTS = 1100


class MapsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.selection_changed)
        self.view, self.film = Choices(_VIEWS), ReplayControls()
        self.view.changed.connect(self.refresh)
        self.film.moved.connect(self.refresh)
        self.series_plot, self.unit_plot, self.date_plot = Plot(), Plot(), Plot()
        self._plots = {"L": self.series_plot, "X": self.date_plot}
        for plot in self._plots.values():
            plot.is_steered = True
            plot.clicked.connect(partial(self._on_clicked, plot))
            plot.stepped.connect(partial(self._on_stepped, plot))
        self.both = button("Both maps", self._close_unit, "link")
        self._open: tuple[Plot, int] | None = None
        """The map whose unit has its curves on show, and that unit."""
        self._live: Mapping[str, Halves] | None = None
        """The latest frames, while a run that makes maps goes on."""
        self._filmed: object = None
        document.tasks.busy_changed.connect(self._on_busy_changed)
        document.tasks.advanced.connect(self._on_advanced)
        document.selection_changed.connect(self._follow_selection)
        plots = shared_row({self.series_plot: 1, self.unit_plot: 1, self.date_plot: 1})
        whole = column(row(self.view, STRETCH, self.both), margins=MARGINS)
        whole.addLayout(plots, 1)
        whole.addWidget(self.film)
        self.set_content(whole)

    def draw(self) -> None:
        evidence, survey = self.document.evidence, self.document.survey
        alike = f"similar {column_nouns(survey)[1]} and similar {row_nouns(survey)[1]}"
        if self._live:
            self._draw_live(self._live)
        elif self._live is not None:
            self.say("The maps appear here as they train, once their sizes are chosen.")
        elif evidence is None:
            self.say(f"Fill the gaps to see the maps, which group {alike}.")
        elif evidence.l_map is None or evidence.x_map is None:
            self.say("This result was made without maps.")
        else:
            if evidence.l_map is not self._filmed:
                self._filmed, self._open = evidence.l_map, None
                self.film.load(max(len(evidence.l_map.film), len(evidence.x_map.film)))
            self._draw_result()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        sizes = event.size(), event.oldSize()
        if len({size.width() >= _WIDTH_FOR_THREE_PLOTS for size in sizes}) > 1:
            self.refresh()

    def _side(self, plot: Plot) -> MapSide | None:
        evidence, of_series = self.document.evidence, plot is self.series_plot
        map_ = (evidence.l_map if of_series else evidence.x_map) if evidence else None
        return MapSide(self.document, map_, of_series) if map_ and self._live is None else None

    def _arrange(self, open_plot: Plot | None, is_live: bool) -> None:
        """In a narrow panel the curves take the other map's place, so the chosen one stays put."""
        self.say("")
        is_wide = self.width() >= _WIDTH_FOR_THREE_PLOTS
        for plot in self._plots.values():
            plot.setVisible(is_wide or open_plot in (None, plot))
        self.unit_plot.setVisible(not is_live and (is_wide or open_plot is not None))
        self.both.setVisible(open_plot is not None and not is_wide)
        self.view.setEnabled(not is_live)
        self.film.setVisible(self.view.value == "film" and not is_live)

    def _draw_live(self, frames: Mapping[str, Halves]) -> None:
        from nsom_gui.plots import maps

        self._arrange(None, is_live=True)
        for name, plot in self._plots.items():
            words = map_words(self.document.survey, plot is self.series_plot)
            if name in frames:
                maps.draw_training(plot, frames[name], words, "training now")
            else:
                plot.say(words.title("waiting"), "It trains next.")

    def _draw_result(self) -> None:
        self._arrange(self._open[0] if self._open else None, is_live=False)
        result = self.document.completion
        for plot in self._plots.values():
            if not plot.isHidden() and (side := self._side(plot)):
                self._draw_map(plot, side)
        if self._open and result and (side := self._side(self._open[0])):
            draw_unit(self.unit_plot, side, self._open[1], result)
        elif not self.unit_plot.isHidden():
            self.unit_plot.say("A unit’s curves", "Click a unit of either map to see its members.")

    def _draw_map(self, plot: Plot, side: MapSide) -> None:
        # It brings in numba, which a worker has loaded by the time that there is a map.
        from nsom_gui.plots import maps

        selection, map_ = self.document.selection, side.map
        words = map_words(self.document.survey, side.of_series)
        if self.view.value == "component":
            # The newest date, or the last column, until the user chooses one that the map knows.
            component = selection.row if side.of_series else selection.column
            places = np.flatnonzero(map_.components == component)
            place = int(places[0]) if places.size else len(map_.components) - 1
            maps.draw_component(plot, map_, words, place, side.component_name(place))
        elif self.view.value == "dots":
            maps.draw_dots(plot, map_, words, side.groups())
        elif self.view.value == "film":
            frame = map_.film[self.film.frame_of(len(map_.film))]
            maps.draw_training(plot, frame, words, "as it trained", map_.film[-1])
        else:
            maps.DRAWINGS[self.view.value](plot, map_, words)
        if plot.is_drawn:
            self._mark_selection(plot, side)
            plot.describe = side.describe

    def _mark_selection(self, plot: Plot, side: MapSide) -> None:
        chosen, colours = side.chosen, theme().colours
        units = side.units_of(chosen)
        plot.outline_cell(*np.divmod(units, side.map.side), colours.red)
        if units.size:
            name = side.name(chosen[0]) if len(chosen) == 1 else f"Selected {side.nouns[1]}"
            plot.legend.add(name, Style(colours.red, NO_LINE, "s", size=11, is_hollow=True))
        if self._open and self._open[0] is plot and self._open[1] not in units:
            plot.outline_cell(*divmod(self._open[1], side.map.side), colours.text)

    def _on_clicked(self, plot: Plot, x: float, y: float) -> None:
        if side := self._side(plot):
            self._choose(plot, side, side.unit_at(x, y))

    def _on_stepped(self, plot: Plot, right: int, up: int) -> None:
        """The first key opens the selection's own unit."""
        if (side := self._side(plot)) is None:
            return
        if self._open is None or self._open[0] is not plot:
            self._choose(plot, side, int(next(iter(side.units_of(side.chosen[:1])), 0)))
        else:
            y, x = divmod(self._open[1], side.map.side)
            self._choose(plot, side, side.unit_at(x + right, y + up))

    def _choose(self, plot: Plot, side: MapSide, unit: int) -> None:
        self._open = plot, unit
        side.select(unit)
        self.refresh()

    def _follow_selection(self) -> None:
        if self._open and (side := self._side(self._open[0])):
            units = side.units_of(side.chosen[:1])
            if units.size and self._open[1] not in units:
                self._open = self._open[0], int(units[0])

    def _close_unit(self) -> None:
        if self._open and self.both.hasFocus():
            self._open[0].setFocus()
        self._open = None
        self.refresh()

    def _on_busy_changed(self) -> None:
        makes_maps = self.document.settings.makes_maps
        self._live = {} if self.document.tasks.activity == FILLING and makes_maps else None
        self.refresh()

    def _on_advanced(self, update: Update) -> None:
        if self._live is not None and update.maps is not self._live:
            self._live = update.maps
            self.refresh()
