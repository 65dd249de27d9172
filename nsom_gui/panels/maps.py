"""Both maps side by side. Hovering a unit names its members, and clicking chooses them."""

from functools import partial

import numpy as np

from nsom_engine.arrays import Integers, Mask
from nsom_engine.completion import filled_cells
from nsom_engine.evidence import MapEvidence
from nsom_engine.settings import Role
from nsom_engine.wording import counted
from nsom_gui.document import Document
from nsom_gui.panels.panel import MARGINS, Panel
from nsom_gui.plain_text import shortened
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import NO_LINE, Style
from nsom_gui.theme import theme
from nsom_gui.widgets import STRETCH, Choices, column, row
from nsom_gui.words import column_nouns, row_nouns

_VIEWS = {
    "distances": ("Groups", "The U-matrix: how far each unit is from its neighbours."),
    "members": ("Members", "Hits: how many series or dates each unit holds."),
    "dots": ("Dots", "Every series, date or row as a dot in its unit."),
    "curves": ("Patterns", "Each unit’s code vector, as a curve."),
    "component": ("Selected cell", "One component: the selected date, and the selected series."),
    "stability": ("Stability", "How firmly each unit’s members keep their neighbours."),
}
_MOST_MEMBERS_NAMED = 12
_MOST_CATEGORIES = 5


class MapsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.selection_changed)
        self.view = Choices(_VIEWS)
        self.view.changed.connect(self.refresh)
        self.series_plot, self.date_plot = Plot(), Plot()
        for plot in (self.series_plot, self.date_plot):
            plot.clicked.connect(partial(self._select_members, plot))
        plots = row(self.series_plot, self.date_plot, spacing=24)
        self.hold(column(row(self.view, STRETCH), plots, margins=MARGINS))

    def draw(self) -> None:
        evidence = self.document.evidence
        if evidence is None:
            survey = self.document.survey
            alike = f"similar {column_nouns(survey)[1]} and similar {row_nouns(survey)[1]}"
            self.say(f"Fill the gaps to see the maps, which group {alike}.")
        elif evidence.l_map is None or evidence.x_map is None:
            self.say("This result was made without maps.")
        else:
            self.say("")
            self._draw_map(self.series_plot, evidence.l_map)
            self._draw_map(self.date_plot, evidence.x_map)

    def _draw_map(self, plot: Plot, map_: MapEvidence) -> None:
        # It brings in numba, which a worker has loaded by the time that there is a map.
        from nsom_gui.plots import maps

        selection, survey = self.document.selection, self.document.survey
        of_series = plot is self.series_plot
        order = 1 if of_series else -1
        members, components = (column_nouns(survey), row_nouns(survey))[::order]
        member, component = (selection.column, selection.row)[::order]
        term = "L-SOM" if of_series else "X-SOM"
        words = maps.MapWords(f"Similar {members[1]}", term, members[1], components[1])
        if self.view.value == "component":
            # The newest date, or the last column, until the user chooses one that the map knows.
            places = np.flatnonzero(map_.components == component)
            place = int(places[0]) if places.size else len(map_.components) - 1
            name = self._name(int(map_.components[place]), not of_series)
            maps.draw_component(plot, map_, words, place, name)
        elif self.view.value == "dots":
            maps.draw_dots(plot, map_, words, self._groups(map_, of_series))
        else:
            maps.DRAWINGS[self.view.value](plot, map_, words)
        if not plot.is_drawn:
            return
        for unit in map_.best_units[(map_.samples == member) & (map_.best_units >= 0)]:
            assert member is not None
            ink = theme().colours.red
            plot.outline_cell(*divmod(int(unit), map_.side), ink)
            key = Style(ink, NO_LINE, "s", size=11, is_hollow=True)
            plot.legend.add(self._name(member, of_series), key)
        plot.describe = partial(self._describe, map_, of_series, members)

    def _groups(self, map_: MapEvidence, of_series: bool) -> dict[str, Mask]:
        """Rows by the selected column's category, if it has them. Otherwise by having fills."""
        document, result = self.document, self.document.completion
        chosen = document.selection.column
        assert result is not None
        if not of_series and chosen is not None and document.survey.roles[chosen] == Role.CATEGORY:
            values = document.sheet.frame.iloc[map_.samples, chosen]
            groups = {
                f"{self._name(chosen, True)}: {shortened(str(value), 24)}": values.isin([value])
                for value in values.value_counts().index[:_MOST_CATEGORIES]
            }
            masks = {name: members.to_numpy() for name, members in groups.items()}
            others = ~np.any([np.zeros(len(values), bool), *masks.values()], axis=0)
            return {**masks, "Other or missing": others}
        filled = filled_cells(result.status)
        has_fills = np.asarray(filled.any(axis=0 if of_series else 1))[map_.samples]
        return {"No fills": ~has_fills, "With fills": has_fills}

    def _name(self, position: int, is_column: bool) -> str:
        contents = self.document.contents
        return shortened(contents.name(position) if is_column else contents.row_name(position))

    def _describe(
        self, map_: MapEvidence, of_series: bool, nouns: tuple[str, str], x: float, y: float
    ) -> str:
        members = _members_at(map_, x, y).tolist()
        if not members:
            return f"No {nouns[0]} is in this unit."
        names = [self._name(each, of_series) for each in members[:_MOST_MEMBERS_NAMED]]
        if more := len(members) - len(names):
            names.append(f"and {more:,} more")
        return "\n".join((f"{counted(len(members), *nouns)} in this unit:", *names))

    def _select_members(self, plot: Plot, x: float, y: float) -> None:
        evidence, selection = self.document.evidence, self.document.selection
        if evidence is None:
            return
        map_ = evidence.l_map if plot is self.series_plot else evidence.x_map
        if map_ is None or not (members := _members_at(map_, x, y).tolist()):
            return
        if plot is self.series_plot:
            self.document.select(tuple(members), selection.row)
        else:
            # Each click moves on to the unit's next date.
            turn = members.index(selection.row) + 1 if selection.row in members else 0
            self.document.select(selection.columns, members[turn % len(members)])


def _members_at(map_: MapEvidence, x: float, y: float) -> Integers:
    across, up = np.clip(np.round([x, y]), 0, map_.side - 1)
    members: Integers = map_.samples[map_.best_units == up * map_.side + across]
    # A column of categories is on the map once for each of its values.
    return np.array(list(dict.fromkeys(members.tolist())), dtype=np.intp)
