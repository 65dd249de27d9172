"""The rows coloured by cluster, what sets the clusters apart, and the choice of their number."""

from collections.abc import Callable, Sequence

import numpy as np

from nsom_engine.results.evidence import ClusterEvidence
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.wording import counted
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.theme import theme
from nsom_gui.plots.grids import diverging_colours
from nsom_gui.plots.plot import Plot, span_of
from nsom_gui.plots.style import NO_LINE, SOLID, Style, group_style

_MOST_COLOURED = 11
_MOST_PROFILED = 12
_REACH_OF_POINTER = 0.04
_LARGEST_SHADE = 2.5


def draw_rows(
    plot: Plot,
    clusters: ClusterEvidence,
    nouns: tuple[str, str],
    selected: Sequence[int] | None,
    row_name: Callable[[int], str],
) -> None:
    colours, points, labels = theme().colours, clusters.points, clusters.labels
    plot.begin(
        f"{counted(len(labels), *nouns)} by cluster",
        "Main direction of difference",
        "Second direction",
        f"The first two principal components of the scaled columns. Near {nouns[1]} are alike. "
        "Click a dot to select it.",
    )

    def draw(members: Mask, style: Style, name: str) -> None:
        plot.draw(points[members, 0], points[members, 1], style, name)

    sizes = np.bincount(labels)
    coloured = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_COLOURED])
    faint = Style(colours.muted, NO_LINE, "o", size=4, opacity=0.5, is_behind=True)
    for place, label in enumerate(coloured):
        name = f"Cluster {label + 1}" if len(coloured) <= len(colours.series) else str(label + 1)
        draw(labels == label, group_style(place, len(labels)), name)
    draw(~np.isin(labels, coloured), faint, "Smaller clusters")
    are_several = len(selected or ()) > 1
    star = Style(colours.text, NO_LINE, "star", size=11 if are_several else 16)
    draw(np.isin(clusters.rows, selected or ()), star, f"Selected {nouns[are_several]}")
    plot.view.setRange(xRange=span_of(points[:, 0]), yRange=span_of(points[:, 1]), padding=0.05)

    def describe(x: float, y: float) -> str:
        if (at := nearest_point(plot, points, x, y)) is None:
            return ""
        cluster = f"cluster {labels[at] + 1}, of {counted(int(sizes[labels[at]]), *nouns)}"
        return f"{row_name(int(clusters.rows[at])).capitalize()} is in {cluster}"

    plot.describe = describe


def nearest_point(plot: Plot, points: Floats, x: float, y: float) -> int | None:
    """None if no point is near on the screen."""
    spans = np.ptp(plot.view.viewRange(), axis=1)
    distances = np.nan_to_num(np.hypot(*((points - (x, y)) / spans).T), nan=np.inf)
    return int(distances.argmin()) if distances.min(initial=1) < _REACH_OF_POINTER else None


def draw_profiles(plot: Plot, clusters: ClusterEvidence, names: Sequence[str]) -> Integers:
    """Gives the positions in `names` of those drawn, from the bottom up."""
    count = len(clusters.profiles)
    sizes = np.bincount(clusters.labels, minlength=count)
    # By size, or a cluster of one odd row would decide what is shown.
    parting = sizes @ np.nan_to_num(clusters.profiles) ** 2
    shown = np.argsort(-parting, kind="stable")[:_MOST_PROFILED][::-1]
    explanation = "Each cluster’s mean, in standard deviations (SD) from the column’s mean."
    plot.begin("What sets the clusters apart", "Cluster", "", explanation)
    if len(shown) < len(names):
        plot.remark(f"The top {len(shown)} of {len(names):,}")
    grid = clusters.profiles[:, shown].T
    reach = min(span_of(np.abs(grid))[1], _LARGEST_SHADE)
    plot.draw_grid(grid, diverging_colours(), "From mean (SD)", (-reach, reach))
    plot.name_ticks("bottom", range(1, count + 1))
    plot.name_rows([shortened(names[each], 22) for each in shown], range(len(shown)))

    def describe(x: float, y: float) -> str:
        up, across = np.clip(np.round([y, x]), 0, np.array(grid.shape) - 1).astype(int)
        side = "below" if grid[up, across] < 0 else "above"
        distance = f"{abs(grid[up, across]):.2f} SD {side} the mean"
        return f"{names[shown[up]]}\nCluster {across + 1} is {distance}"

    plot.describe = describe
    return shown


def draw_counts(plot: Plot, clusters: ClusterEvidence) -> None:
    title, search = "The score for each number of clusters", clusters.search
    if search is None:
        fixed = counted(len(clusters.profiles), "cluster")
        plot.say(title, f"There was no search: this result has {fixed}.")
        return
    colours, tried = theme().colours, np.isfinite(search.scores)
    order = np.argsort(search.counts[tried])
    counts, scores = search.counts[tried][order], search.scores[tried][order]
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
