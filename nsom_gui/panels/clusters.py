"""What a cluster method found: the rows by cluster, the clusters' profiles, and their number."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from PySide6.QtWidgets import QStackedWidget

from nsom_engine.data.survey import Survey
from nsom_engine.results.evidence import ClusterEvidence
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.widgets import STRETCH, Choices, column, framed, row
from nsom_gui.common.words import column_nouns, row_nouns
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, chosen_rows, shared_row
from nsom_gui.plots.clusters import draw_counts, draw_profiles, draw_rows, nearest_point
from nsom_gui.plots.grids import frame_rows
from nsom_gui.plots.plot import Plot

_VIEWS = {
    "rows": ("The clusters", "The rows coloured by cluster, and each cluster’s profile."),
    "count": ("How many", "Model selection: the score for each number of clusters."),
}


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
        self.hold(column(row(self.view, STRETCH), self._views, margins=MARGINS))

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


def profile_names(
    clusters: ClusterEvidence, survey: Survey, column_name: Callable[[int], str]
) -> Iterator[str]:
    """A category has a profile for each value but the commonest, in order of frequency."""
    categories = survey.categories
    seen: Counter[int] = Counter()
    for each in clusters.columns.tolist():
        name = shortened(column_name(each), 60)
        seen[each] += 1
        yield f"{name}: {categories[each].values[seen[each]]}" if each in categories else name
