"""One trained map, in each of the ways to look at it."""

from math import isqrt

import numpy as np

from nsom_engine.report.plot_data import span_of
from nsom_engine.report.wording import MapWords
from nsom_engine.results.evidence import MapEvidence
from nsom_engine.som.nesting import hits, u_matrix, unit_means
from nsom_engine.support.arrays import Floats, Halves, Mask, Singles
from nsom_gui.common.theme import theme
from nsom_gui.plots.grids import diverging_colours, sequential_colours
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import NO_LINE, Style, group_style

_MOST_POINTS_IN_ALL_CURVES = 12_000
_MOST_POINTS_IN_A_FRAME = 1000
_LARGEST_SIDE_WITH_FIGURES = 9


def _begin(plot: Plot, side: int, words: MapWords, view: str, explanation: str) -> None:
    detail = f"A self-organizing map of {side} × {side} units. {explanation}"
    plot.begin(words.title(view), "Unit’s column", "Unit’s row", detail)
    for axis in ("bottom", "left"):
        plot.name_ticks(axis, range(1, side + 1))


def draw_distances(plot: Plot, map_: MapEvidence, words: MapWords) -> None:
    explanation = "The U-matrix: dark areas are alike, and light ridges part different groups."
    _begin(plot, map_.side, words, "groups and their borders", explanation)
    grid = u_matrix(map_.codebook, map_.side)
    plot.draw_grid(grid, sequential_colours(), "Distance (SD)", span_of(grid))
    rows, columns = np.nonzero(hits(map_.best_units, map_.side))
    dots = Style(
        theme().colours.text, NO_LINE, "o", size=5 if map_.side < 12 else 3, is_hollow=True
    )
    plot.draw(columns, rows, dots, f"Holds {words.members}")


def draw_members(plot: Plot, map_: MapEvidence, words: MapWords) -> None:
    explanation = f"Hits: how many {words.members} have each unit as their best match."
    _begin(plot, map_.side, words, "how many in each unit", explanation)
    counts = hits(map_.best_units, map_.side)
    most = max(int(counts.max()), 2)
    grid = np.where(counts > 0, counts, np.nan)
    plot.draw_grid(grid, sequential_colours(), words.members.capitalize(), (0, most))
    if map_.side <= _LARGEST_SIDE_WITH_FIGURES and most < 1000:
        for row, column in np.argwhere(counts).tolist():
            count = counts[row, column]
            ink = "black" if count > 0.55 * most else "white"
            plot.write(column, row, str(count), (0.5, 0.5), ink)
    _name_clear_units(plot, grid, "Empty")


def draw_dots(
    plot: Plot, map_: MapEvidence, words: MapWords, groups: list[tuple[str, Mask]]
) -> None:
    """`groups` sorts the map's samples, for their colours."""
    explanation = (
        f"The {words.members} are scattered within their units, so that they can be seen. "
        "Select a column of categories to colour the rows by it."
    )
    _begin(plot, map_.side, words, "each one as a dot", explanation)
    rows, columns = np.divmod(map_.best_units, map_.side)
    across, up = np.random.default_rng(0).uniform(-0.38, 0.38, (2, len(rows)))
    _rule_units(plot, map_.side)
    for place, (name, members) in enumerate(groups):
        shown = members & (map_.best_units >= 0)
        plot.draw(
            (columns + across)[shown], (rows + up)[shown], group_style(place, len(rows)), name
        )
    plot.frame_grid(map_.side, map_.side)


def draw_curves(plot: Plot, map_: MapEvidence, words: MapWords) -> None:
    explanation = (
        f"Each unit’s code vector: its typical value across the {words.components}, "
        "in standard deviations, all on one scale."
    )
    _begin(plot, map_.side, words, "each unit’s pattern", explanation)
    side, colours = map_.side, theme().colours
    x, y = _unit_curves(map_.codebook.astype(float), map_.codebook)
    _rule_units(plot, side)
    is_held = hits(map_.best_units, side).ravel() > 0
    for units, style, name in (
        (is_held, Style(colours.blue, width=1), f"Pattern across {words.components}"),
        (~is_held, Style(colours.muted, width=1, opacity=0.5), "Empty unit"),
    ):
        plot.draw(x[units].ravel(), y[units].ravel(), style, name)
    plot.frame_grid(side, side)


def draw_component(plot: Plot, map_: MapEvidence, words: MapWords, place: int, name: str) -> None:
    explanation = "A component plane: what each unit expects here, in standard deviations."
    _begin(plot, map_.side, words, name, explanation)
    grid = map_.codebook[:, place].reshape(map_.side, map_.side).astype(float)
    reach = float(np.abs(grid).max()) or 1
    plot.draw_grid(grid, diverging_colours(), "From mean (SD)", (-reach, reach))


def draw_stability(plot: Plot, map_: MapEvidence, words: MapWords) -> None:
    view = "how firm the neighbours are"
    if map_.stability is None:
        message = "Stability is measured only when “Robust maps” is on, under Advanced."
        plot.say(words.title(view), message)
        return
    explanation = (
        f"Neighbourhood stability: how often {words.members} that are neighbours here were so "
        "on the bootstrap maps, which were trained on parts of the sheet."
    )
    _begin(plot, map_.side, words, view, explanation)
    grid = 100 * unit_means(map_.stability, map_.best_units, map_.side)
    plot.draw_grid(grid, sequential_colours(), "Stability (%)", (0, 100))
    _name_clear_units(plot, grid, "Empty or alone")


def draw_training(
    plot: Plot, frame: Halves, words: MapWords, view: str, last: Halves | None = None
) -> None:
    """One frame of a map's film, on the scale of the `last` one if that is known."""
    side = isqrt(len(frame))
    explanation = "Each unit is drawn toward its members, and pulls its neighbours along."
    _begin(plot, side, words, view, explanation)
    now, final = (each.astype(float) for each in (frame, frame if last is None else last))
    has_curves = side <= _LARGEST_SIDE_WITH_FIGURES
    # White curves would be lost on the lightest colours.
    levels = 0, (1.5 if has_curves else 1) * float(u_matrix(final, side).max()) or 1
    plot.draw_grid(u_matrix(now, side), sequential_colours(), "Distance (SD)", levels)
    if has_curves:
        x, y = _unit_curves(now, final, _MOST_POINTS_IN_A_FRAME)
        plot.draw(x.ravel(), y.ravel(), Style("white", width=1.2))


DRAWINGS = {
    "distances": draw_distances,
    "members": draw_members,
    "curves": draw_curves,
    "stability": draw_stability,
}


def _unit_curves(
    codebook: Floats, scaled_as: Floats | Singles, most_points: int = _MOST_POINTS_IN_ALL_CURVES
) -> tuple[Floats, Floats]:
    """Each unit's code vector within its own box."""
    curves, usual = (_thinned(each, most_points // len(codebook)) for each in (codebook, scaled_as))
    reach = np.quantile(np.abs(usual), 0.995) or 1
    rows, columns = np.divmod(np.arange(len(codebook)), isqrt(len(codebook)))
    x = columns[:, None] + np.linspace(-0.44, 0.44, curves.shape[1])
    y = rows[:, None] + 0.44 * np.clip(curves / reach, -1, 1)
    # A NaN after each curve lets one line draw them all.
    x, y = (np.pad(part, ((0, 0), (0, 1)), constant_values=np.nan) for part in (x, y))
    return x, y


def _rule_units(plot: Plot, side: int) -> None:
    for edge in np.arange(side + 1) - 0.5:
        for angle in (0, 90):
            plot.rule((edge, edge), angle, Style(theme().colours.line, width=1))


def _name_clear_units(plot: Plot, grid: Floats, name: str) -> None:
    rows, columns = np.nonzero(np.isnan(grid))
    plot.draw(columns, rows, Style(theme().colours.muted, NO_LINE, "x", size=4), name)


def _thinned(curves: Floats | Singles, most_points: int) -> Floats:
    """Means of neighbouring components, where there are more than a unit's box can show."""
    count = curves.shape[1]
    if count == 1:
        return np.repeat(curves, 2, axis=1).astype(float)
    starts = np.unique(np.linspace(0, count, max(most_points, 2), endpoint=False).astype(int))
    return np.asarray(np.add.reduceat(curves, starts, axis=1) / np.diff(starts, append=count))
