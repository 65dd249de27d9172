"""The searches for the maps' sizes (the paper's figure 2) and for the number of clusters."""

import numpy as np

from nsom_engine.report.plot_data import chosen_place, counts_tried, span_of, surface_levels
from nsom_engine.report.wording import SEARCH_ERROR
from nsom_engine.results.evidence import ClusterEvidence, SizeSearch
from nsom_engine.support.wording import counted
from nsom_gui.common.theme import theme
from nsom_gui.plots.grids import sequential_colours
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import DASHED, DOTTED, NO_LINE, SOLID, Style

_DIGITS_ALONG = 20


def draw_curves(plot: Plot, search: SizeSearch, names: tuple[str, str]) -> None:
    by_series, by_dates = names
    colours = theme().colours
    plot.begin(
        "Error for each size of map",
        "Side of the map (units)",
        SEARCH_ERROR,
        f"Monte Carlo validation over {counted(search.folds, 'fold')}: the mean squared error on "
        "hidden cells, divided by each column’s variance. Lower is better, and the column mean "
        "scores about 1. "
        f"The blend is shown at each side of the {by_series}, with the {by_dates} that suits it.",
    )
    blended = np.fmin.reduce(search.surface, axis=1)
    l_name, x_name = f"{by_series.capitalize()} (L-SOM)", f"{by_dates.capitalize()} (X-SOM)"
    curves = (
        (l_name, search.l_sides, search.l_errors, colours.purple, DASHED, "s"),
        (x_name, search.x_sides, search.x_errors, colours.green, DOTTED, "t1"),
        ("Both", search.l_sides, blended, colours.blue, SOLID, "o"),
    )
    for name, sides, errors, colour, line, symbol in curves:
        tried = np.isfinite(errors)
        plot.draw(sides[tried], errors[tried], Style(colour, line, symbol, size=6), name)
    if (chosen := chosen_place(search)) is not None:
        star = Style(colours.text, NO_LINE, "star", size=15)
        plot.draw([search.l_sides[chosen[0]]], [search.surface[chosen]], star, "Chosen")

    every_side = np.union1d(search.l_sides, search.x_sides)
    named = _far_enough_apart(every_side.tolist())
    plot.name_ticks("bottom", named, named)
    plot.view.setXRange(every_side[0] - 0.5, every_side[-1] + 0.5, padding=0)
    plot.view.setYRange(*span_of(np.concatenate([c[2] for c in curves])), padding=0.1)

    def describe(x: float, _: float) -> str:
        side = every_side[np.abs(every_side - x).argmin()]
        lines = [
            f"{name}: {error:.3f}"
            for name, sides, errors, *_ in curves
            for error in errors[(sides == side) & np.isfinite(errors)]
        ]
        return "\n".join((f"{side} × {side} units", *lines))

    plot.describe = describe


def draw_surface(plot: Plot, search: SizeSearch, names: tuple[str, str]) -> None:
    by_series, by_dates = names
    plot.begin(
        "Error for each pair of sizes",
        f"Side of the {by_series}",
        f"Side of the {by_dates}",
        "The Nested SOM’s validation error for each side of the L-SOM and of the X-SOM. "
        "Lighter is better.",
    )
    colour_map = sequential_colours(light_is_low=True)
    plot.draw_grid(search.surface.T, colour_map, SEARCH_ERROR, surface_levels(search.surface))
    plot.name_ticks("bottom", search.l_sides.tolist())
    plot.name_ticks("left", search.x_sides.tolist())
    if search.chosen and (chosen := chosen_place(search)) is not None:
        ink = theme().colours.text
        plot.outline_cell(chosen[1], chosen[0], ink)
        name = "Chosen: {0} {2} × {2}, {1} {3} × {3}".format(*names, *search.chosen)
        plot.legend.add(name, Style(ink, NO_LINE, "s", size=11, is_hollow=True))

    def describe(x: float, y: float) -> str:
        across, up = np.clip(np.round([x, y]), 0, np.array(search.surface.shape) - 1).astype(int)
        error = search.surface[across, up]
        sides = f"{by_series} {search.l_sides[across]}, {by_dates} {search.x_sides[up]}"
        return f"{sides.capitalize()}: " + ("not tried" if np.isnan(error) else f"{error:.3f}")

    plot.describe = describe


def _far_enough_apart(sides: list[int]) -> list[int]:
    """Or 10 and 11 would read as 1011."""
    named, per_digit = sides[:1], (sides[-1] - sides[0]) / _DIGITS_ALONG
    for side in sides[1:]:
        if side - named[-1] >= per_digit * len(str(side)):
            named.append(side)
    return named


def draw_counts(plot: Plot, clusters: ClusterEvidence) -> None:
    title, search = "The score for each number of clusters", clusters.search
    if search is None:
        fixed = counted(len(clusters.profiles), "cluster")
        plot.say(title, f"There was no search: this result has {fixed}.")
        return
    colours, (counts, scores) = theme().colours, counts_tried(search)
    plot.begin(title, "Number of clusters", search.measure, "Lower is better.")
    plot.remark("Lower is better")
    plot.draw(counts, scores, Style(colours.blue, SOLID, "o", size=6), "Tried")
    is_chosen, star = counts == search.chosen, Style(colours.text, NO_LINE, "star", size=17)
    plot.draw(counts[is_chosen], scores[is_chosen], star, f"Chosen: {search.chosen}")
    ticks = [[(each, str(each)) for each in counts.tolist()], []]
    plot.item.getAxis("bottom").setTicks(ticks)
    left, right = span_of(search.counts.astype(float))
    plot.view.setXRange(left - 0.5, right + 0.5, padding=0)
    plot.view.setYRange(*span_of(scores), padding=0.1)

    def describe(x: float, _: float) -> str:
        if not counts.size:
            return ""
        at = np.abs(counts - x).argmin()
        return f"{counted(int(counts[at]), 'cluster')}: {scores[at]:,.6g}"

    plot.describe = describe
