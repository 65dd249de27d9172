"""The parts of the Maps panel: one map with its members, their curves, and the replay."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from nsom_engine.data.survey import filled_cells
from nsom_engine.report.plot_data import span_of
from nsom_engine.report.traces import row_places
from nsom_engine.report.wording import column_nouns, row_nouns
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import MapEvidence
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.wording import counted, shortened
from nsom_gui.common.faults import guarded
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import button, label, row
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import chosen_rows
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.series import draw_reported
from nsom_gui.plots.style import DASHED, SOLID, Style

_MILLISECONDS_TO_A_FRAME = 220
_MOST_MEMBERS_NAMED = 12
_MOST_CATEGORIES = 5
_MOST_CURVES, _MOST_POINTS = 20, 60_000
_MOST_NAMES, _LONGEST_NAME = 3, 13
_EXPLANATION = (
    "The unit’s code vector, and what its members reported, in standard deviations (SD) from each "
    "column’s mean. Click the unit again for its next member."
)


class ReplayControls(QWidget):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.play = button("Play", self._toggle)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Step of the training")
        self.slider.setPageStep(5)
        self.slider.valueChanged.connect(self._on_moved)
        self.slider.actionTriggered.connect(self.pause)
        self.step = label(look="muted")
        self.step.setMinimumWidth(self.fontMetrics().horizontalAdvance("Step 00 of 00"))
        self.timer = QTimer(self, interval=_MILLISECONDS_TO_A_FRAME)
        self.timer.timeout.connect(self._advance)
        self.setLayout(row(self.play, self.slider, self.step, spacing=10))

    def load(self, frames: int) -> None:
        """Rests on the last frame, which is the trained map."""
        self.pause()
        self.slider.setRange(0, frames - 1)
        self.slider.setValue(frames - 1)
        self.play.setEnabled(frames > 1)
        self._on_moved()

    def frame_of(self, frames: int) -> int:
        """The two maps' films may differ in length."""
        return round((frames - 1) * self.slider.value() / max(self.slider.maximum(), 1))

    def pause(self) -> None:
        self.timer.stop()
        self.play.setText("Play")

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()

    def _toggle(self) -> None:
        if self.timer.isActive():
            self.pause()
            return
        if self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self.play.setText("Pause")
        self.timer.start()

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        if self.slider.value() == self.slider.maximum():
            self.pause()

    def _on_moved(self) -> None:
        self.step.setText(f"Step {self.slider.value() + 1} of {self.slider.maximum() + 1}")
        self.moved.emit()


@dataclass(frozen=True, eq=False)
class MapSide:
    document: Document
    map: MapEvidence
    of_series: bool

    @property
    def nouns(self) -> tuple[str, str]:
        """For its members."""
        return (column_nouns if self.of_series else row_nouns)(self.document.survey)

    @property
    def chosen(self) -> tuple[int, ...]:
        """The selected series, or the selected dates; the current one first."""
        selection = self.document.selection
        if self.of_series:
            return selection.columns
        return tuple(sorted(chosen_rows(selection), key=lambda row: row != selection.row))

    def name(self, member: int) -> str:
        contents = self.document.contents
        return shortened(contents.name(member) if self.of_series else contents.row_name(member))

    def component_name(self, place: int) -> str:
        other = MapSide(self.document, self.map, not self.of_series)
        return other.name(int(self.map.components[place]))

    def unit_at(self, x: float, y: float) -> int:
        across, up = np.clip(np.round([x, y]), 0, self.map.side - 1)
        return int(up * self.map.side + across)

    def units_of(self, members: tuple[int, ...]) -> Integers:
        units = self.map.best_units[np.isin(self.map.samples, members)]
        return np.unique(units[units >= 0])

    def members(self, unit: int) -> tuple[int, ...]:
        # A column of categories is on the map once for each of its values.
        return tuple(dict.fromkeys(self.map.samples[self.map.best_units == unit].tolist()))

    def select(self, unit: int) -> None:
        """Choosing the same unit again moves on to its next member."""
        selection, members = self.document.selection, self.members(unit)
        if not members:
            return
        is_again = set(self.chosen) == set(members)
        first = members[(members.index(self.chosen[0]) + 1) % len(members) if is_again else 0]
        if self.of_series:
            columns = first, *(each for each in members if each != first)
            self.document.select(columns, selection.row, selection.rows)
        else:
            self.document.select(selection.columns, first, members if len(members) > 1 else ())

    def describe(self, x: float, y: float) -> str:
        members = self.members(self.unit_at(x, y))
        if not members:
            return f"No {self.nouns[0]} is in this unit."
        names = [self.name(each) for each in members[:_MOST_MEMBERS_NAMED]]
        if more := len(members) - len(names):
            names.append(f"and {more:,} more")
        return "\n".join((f"{counted(len(members), *self.nouns)} in this unit:", *names))

    def groups(self) -> list[tuple[str, Mask]]:
        """Rows by the selected column's category, if it has them. Otherwise by having fills."""
        document, result, samples = self.document, self.document.completion, self.map.samples
        at = document.selection.column
        assert result is not None
        if not self.of_series and at is not None and document.survey.roles[at] == Role.CATEGORY:
            values, name = document.sheet.frame.iloc[samples, at], document.column_name(at)
            groups = [
                (f"{shortened(name)}: {shortened(str(value), 24)}", values.isin([value]).to_numpy())
                for value in values.value_counts().index[:_MOST_CATEGORIES]
            ]
            others = ~np.any([np.zeros(len(values), bool), *(mask for _, mask in groups)], axis=0)
            return [*groups, ("Other or missing", others)]
        filled = filled_cells(result.status)
        has_fills = np.asarray(filled.any(axis=0 if self.of_series else 1))[samples]
        return [("No fills", ~has_fills), ("With fills", has_fills)]


def draw_unit(plot: Plot, side: MapSide, unit: int, result: Completion) -> None:
    map_, survey, colours = side.map, result.survey, theme().colours
    up, across = divmod(unit, map_.side)
    members = side.members(unit)
    held = counted(len(members), *side.nouns) if members else f"no {side.nouns[1]}"
    along = (row_nouns if side.of_series else column_nouns)(survey)[0].capitalize()
    title = f"Unit in row {up + 1}, column {across + 1}: {held}"
    plot.begin(title, along, "From mean (SD)", _EXPLANATION)
    own = map_.codebook[unit].astype(float)
    x = row_places(survey)[map_.components] if side.of_series else np.arange(len(own), dtype=float)

    places = np.flatnonzero(map_.best_units == unit)
    is_current = np.isin(map_.samples[places], side.chosen[:1])
    most = int(np.clip(_MOST_POINTS // len(own), 1, _MOST_CURVES))
    places = places[np.argsort(~is_current, kind="stable")][:most]
    curves = _standard_values(side, places, result)
    plot.draw(x, own, Style(colours.text, DASHED, width=1.8), "The unit’s pattern")
    faint = Style(colours.tint(colours.muted, 0.45).name(), width=1, is_behind=True)
    for turn, curve in reversed(list(enumerate(curves))):
        style, name = faint, "Members" if len(curves) >= len(members) else "Some of its members"
        if turn == 0 and is_current.any():
            style = replace(faint, colour=colours.blue, width=1.5)
            name = shortened(side.name(side.chosen[0]), 24)
        draw_reported(plot, x, curve, style, name, is_joined=True)

    selection = side.document.selection
    current = selection.row if side.of_series else selection.column
    for place in np.flatnonzero(map_.components == current)[:1]:
        plot.rule((x[place], 0), 90, Style(colours.accent, SOLID, width=5, opacity=0.2))
    named = np.unique((np.arange(_MOST_NAMES) + 0.5) * len(x) // _MOST_NAMES).astype(int)
    names = [shortened(side.component_name(at), _LONGEST_NAME) for at in named]
    plot.name_ticks("bottom", names, x[named].tolist())
    plot.view.setRange(xRange=span_of(x), yRange=span_of(np.append(curves, own)), padding=0.04)

    def describe(at: float, _: float) -> str:
        place = int(np.nanargmin(np.abs(x - at)))
        return f"{side.component_name(place)}: the unit expects {own[place]:+z.2f} SD"

    plot.describe = describe


def _standard_values(side: MapSide, places: Integers, result: Completion) -> Floats:
    """Members × components. A category has no place on such a curve."""
    scaling, map_ = result.evidence.map_scaling, side.map
    assert scaling is not None
    values = result.survey.values
    if side.of_series:
        cells = values[np.ix_(map_.components, map_.samples[places])]
        return scaling.for_columns(places).standardise(cells).T.astype(float)
    return scaling.standardise(values[np.ix_(map_.samples[places], map_.components)]).astype(float)
