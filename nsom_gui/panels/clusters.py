"""What a cluster method found: the rows by cluster, the clusters' profiles, and their number."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtWidgets import QStackedWidget

from nsom_engine.report.plot_data import largest_clusters, profile_names, span_of, top_profiles
from nsom_engine.report.wording import column_nouns, row_nouns
from nsom_engine.results.evidence import ClusterEvidence
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.wording import counted, shortened
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import STRETCH, Choices, column, framed, row
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, chosen_rows, shared_row
from nsom_gui.plots.grids import diverging_colours, frame_rows
from nsom_gui.plots.model_selection import draw_counts
from nsom_gui.plots.plot import Plot, nearest_point
from nsom_gui.plots.style import NO_LINE, Style, group_style

_VIEWS = {
    "rows": ("The clusters", "The rows coloured by cluster, and each cluster’s profile."),
    "count": ("How many", "Model selection: the score for each number of clusters."),
}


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
    coloured = largest_clusters(clusters)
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


def draw_profiles(plot: Plot, clusters: ClusterEvidence, names: Sequence[str]) -> Integers:
    """Gives the positions in `names` of those drawn, from the bottom up."""
    count, (shown, reach) = len(clusters.profiles), top_profiles(clusters)
    explanation = "Each cluster’s mean, in standard deviations (SD) from the column’s mean."
    plot.begin("What sets the clusters apart", "Cluster", "", explanation)
    if len(shown) < len(names):
        plot.remark(f"The top {len(shown)} of {len(names):,}")
    grid = clusters.profiles[:, shown].T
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


class ClustersPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.selection_changed)
        self.view = Choices(_VIEWS)
        self.view.changed.connect(self.refresh)
        self.rows, self.profiles, self.counts = Plot(), Plot(), Plot()
        self.rows.clicked.connect(self._select_row)
        self.profiles.clicked.connect(self._select_column)
        self._profiled: list[int] = []
        self._views = QStackedWidget()
        self._views.addWidget(framed(shared_row({self.rows: 1, self.profiles: 1})))
        self._views.addWidget(self.counts)
        self.set_content(column(row(self.view, STRETCH), self._views, margins=MARGINS))

    @property
    def _clusters(self) -> ClusterEvidence | None:
        return self.document.evidence.clusters if self.document.evidence else None

    def draw(self) -> None:
        document, clusters = self.document, self._clusters
        nouns = row_nouns(document.survey)
        if clusters is None:
            waiting = f"Fill the gaps to see the clusters, which group similar {nouns[1]}."
            self.say(waiting if document.current is None else "This result needed no clusters.")
            return
        self.say("")
        self._views.setCurrentIndex(list(_VIEWS).index(self.view.value))
        if self.view.value == "count":
            draw_counts(self.counts, clusters)
            return
        contents = document.contents
        draw_rows(self.rows, clusters, nouns, chosen_rows(document.selection), contents.row_name)
        assert document.completion is not None
        names = list(profile_names(clusters, document.completion.survey, document.column_name))
        self._profiled = clusters.columns[draw_profiles(self.profiles, clusters, names)].tolist()
        chosen = np.flatnonzero(np.isin(self._profiled, document.selection.columns))
        name = f"Selected {column_nouns(document.survey)[0]}"
        frame_rows(self.profiles, chosen.tolist(), len(clusters.profiles), name)

    def _select_row(self, x: float, y: float) -> None:
        clusters = self._clusters
        if clusters and (at := nearest_point(self.rows, clusters.points, x, y)) is not None:
            self.document.select(self.document.selection.columns, int(clusters.rows[at]))

    def _select_column(self, _: float, y: float) -> None:
        if self._clusters and round(y) in range(len(self._profiled)):
            self.select_columns(self._profiled[round(y)])
