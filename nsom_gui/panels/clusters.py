"""What a cluster method found: the rows by cluster, the clusters' profiles, and their number."""

from collections import Counter
from collections.abc import Iterator

from PySide6.QtWidgets import QStackedLayout

from nsom_engine.cluster_evidence import ClusterEvidence
from nsom_gui.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, shared_row
from nsom_gui.plain_text import shortened
from nsom_gui.plots.clusters import draw_counts, draw_profiles, draw_rows, nearest_point
from nsom_gui.plots.plot import Plot
from nsom_gui.widgets import STRETCH, Choices, column, framed, row
from nsom_gui.words import row_nouns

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
        self._views = QStackedLayout()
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
        draw_rows(self.rows, clusters, nouns, document.selection.row, contents.row_name)
        names = list(self._profile_names(clusters))
        self._profiled = clusters.columns[draw_profiles(self.profiles, clusters, names)].tolist()

    def _profile_names(self, clusters: ClusterEvidence) -> Iterator[str]:
        """A category has a profile for each value but the commonest, in order of frequency."""
        assert self.document.completion is not None
        categories = self.document.completion.survey.categories
        seen: Counter[int] = Counter()
        for each in clusters.columns.tolist():
            name = shortened(self.document.column_name(each), 60)
            seen[each] += 1
            yield f"{name}: {categories[each].values[seen[each]]}" if each in categories else name

    def _select_row(self, x: float, y: float) -> None:
        clusters = self._clusters
        if clusters and (at := nearest_point(self.rows, clusters.points, x, y)) is not None:
            self.document.select(self.document.selection.columns, int(clusters.rows[at]))

    def _select_column(self, _: float, y: float) -> None:
        if self._clusters and round(y) in range(len(self._profiled)):
            self.document.select((self._profiled[round(y)],), self.document.selection.row)
