"""The curves of a map unit's members, with the unit's own."""

from dataclasses import replace

import numpy as np

from nsom_engine.results.completion import Completion
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.wording import counted
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.theme import theme
from nsom_gui.common.words import column_nouns, row_nouns
from nsom_gui.panels.map_side import MapSide
from nsom_gui.panels.traces import row_places
from nsom_gui.plots.plot import Plot, span_of
from nsom_gui.plots.series import draw_reported
from nsom_gui.plots.style import DASHED, SOLID, Style

_MOST_CURVES, _MOST_POINTS = 20, 60_000
_MOST_NAMES, _LONGEST_NAME = 3, 13
_EXPLANATION = (
    "The unit’s code vector, and what its members reported, in standard deviations (SD) from each "
    "column’s mean. Click the unit again for its next member."
)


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
