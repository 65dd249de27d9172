"""The cluster methods' settings, as rows of a form that show only for those methods."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox

from nsom_engine.cluster_settings import ASSIGNMENTS, CRITERIA, ClusterSettings
from nsom_engine.registry import METHODS
from nsom_engine.settings import Settings
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.widgets import Dropdown, Form
from nsom_gui.document.document import Document


@dataclass(frozen=True)
class Number:
    caption: str
    tip: str
    least: float
    most: float
    when_unset: str = ""
    """Shown at 0, which then stands for None."""
    is_share: bool = False

    def in_words(self, setting: float | None) -> tuple[str, str]:
        if setting is None:
            return self.caption, self.when_unset
        return self.caption, f"{100 * setting:g}%" if self.is_share else str(setting)


class NumberBox(QDoubleSpinBox):
    def __init__(self, number: Number) -> None:
        super().__init__()
        self._number = number
        self.setDecimals(int(number.is_share))
        self.setRange(number.least, number.most)
        self.setSuffix("%" if number.is_share else "")
        self.setSpecialValueText(number.when_unset)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Automatic") + 30)

    @property
    def setting(self) -> float | None:
        if self._number.is_share:
            return round(self.value() / 100, 4)
        return None if self._number.when_unset and not self.value() else int(self.value())

    def show_setting(self, value: float | None) -> None:
        with QSignalBlocker(self):
            self.setValue((value or 0) * (100 if self._number.is_share else 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


_COUNT = Number("Clusters", "How many groups of similar rows to fill from.", 0, 99, "Automatic")
_MOST = Number("Most clusters", "The largest number of clusters to try.", 0, 99, "Automatic")
_CRITERIA = {
    "validation": ("Testing on known cells", "Validation: the error on known cells, when hidden."),
    "aic": ("Fit, lenient (AIC)", "Akaike’s information criterion, which allows many clusters."),
    "bic": ("Fit, strict (BIC)", "The Bayesian information criterion, which prefers fewer."),
    "icl": ("Fit and separation (ICL)", "The integrated completed likelihood."),
    "nec": ("Separation (NEC)", "The normalised entropy criterion."),
    "target": ("Predicting a column", "Cross-validated prediction of a target column."),
}
_ASSIGNMENTS = {
    "nearest": ("The nearest cluster", "Hard assignment: the centre of the row’s own cluster."),
    "weighted": ("All, by closeness", "Soft assignment: the centres, weighted by membership."),
    "conditional": ("Each one’s trend", "The components’ conditional means, by membership."),
}
_BASES = {
    "observed": "Reported cells",
    "complete-columns": "Complete columns",
    "mean-filled": "Mean-filled table",
}
_COVARIANCES = {"full": "Tilted (full)", "diagonal": "Upright (diagonal)"}
_CAPTIONS = {
    "criterion": "Found by",
    "target": "Predict",
    "assignment": "Fill from",
    "basis": "Cluster on",
    "covariance": "Shape",
}
_DETAILS = ("most", "assignment", "basis", "covariance")


class _Fields(QObject):
    def __init__(self, document: Document, form: Form) -> None:
        super().__init__(form)
        self.document, self.form = document, form
        for signal in (document.sheet_changed, document.survey_changed, document.settings_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        raise NotImplementedError

    def change(self, name: str, value: Any) -> None:
        self.document.change(clusters=replace(self.document.settings.clusters, **{name: value}))

    def add_number(self, name: str, number: Number) -> NumberBox:
        box = NumberBox(number)
        box.valueChanged.connect(lambda: self.change(name, box.setting))
        self.form.add(number.caption, number.tip, box)
        return box

    def add_choice(self, name: str, tip: str) -> Dropdown:
        box = Dropdown(_CAPTIONS[name])
        box.chosen.connect(partial(self.change, name))
        self.form.add(_CAPTIONS[name], tip, box)
        return box

    def show_those_that_apply(self, *names: str) -> None:
        applies = _applying(self.document.settings)
        for name in names:
            self.form.setRowVisible(getattr(self, name), applies[name])


class ClusterCount(_Fields):
    def __init__(self, document: Document, form: Form) -> None:
        super().__init__(document, form)
        self.count = self.add_number("count", _COUNT)
        self.criterion = self.add_choice("criterion", "What chooses their number.")
        self.target = self.add_choice("target", "The target column.")

    def change(self, name: str, value: Any) -> None:
        if name != "criterion":
            super().change(name, value)
            return
        # A table's target is most often its last column.
        columns = self.document.learnable_columns
        target = columns[-1] if value == "target" and columns else None
        clusters = replace(self.document.settings.clusters, criterion=value, target=target)
        self.document.change(clusters=clusters)

    def refresh(self) -> None:
        document, settings = self.document, self.document.settings
        if not document.has_sheet:
            return
        clusters, criteria = settings.clusters, CRITERIA.get(settings.method, ())
        self.count.show_setting(clusters.count)
        _offer(self.criterion, {each: _CRITERIA[each] for each in criteria}, clusters.criterion)
        columns = document.learnable_columns
        self.target.offer({each: shortened(document.column_name(each)) for each in columns})
        self.target.show_value(clusters.target)
        self.show_those_that_apply("count", "criterion", "target")


class ClusterDetails(_Fields):
    def __init__(self, document: Document, form: Form) -> None:
        super().__init__(document, form)
        self.most = self.add_number("most", _MOST)
        self.assignment = self.add_choice("assignment", "How clusters give a fill.")
        self.basis = self.add_choice("basis", "What the clusters are fitted to.")
        self.basis.offer(_BASES)
        tip = "The covariance: tilted clusters let columns move together within a cluster."
        self.covariance = self.add_choice("covariance", tip)
        self.covariance.offer(_COVARIANCES)

    def refresh(self) -> None:
        settings = self.document.settings
        clusters, ways = settings.clusters, ASSIGNMENTS.get(settings.method, ())
        self.most.show_setting(clusters.most)
        # The method's own way is first, and is what None stands for.
        choices = {way if place else None: _ASSIGNMENTS[way] for place, way in enumerate(ways)}
        _offer(
            self.assignment,
            choices,
            clusters.assignment if clusters.assignment in choices else None,
        )
        self.basis.show_value(clusters.basis)
        self.covariance.show_value(clusters.covariance)
        self.show_those_that_apply(*_DETAILS)


def _applying(settings: Settings) -> dict[str, bool]:
    clusters, has_clusters = settings.clusters, METHODS[settings.method].has_clusters
    ways, has_count = ASSIGNMENTS.get(settings.method, ()), bool(CRITERIA.get(settings.method))
    is_searched = has_count and clusters.count is None
    return {
        "count": has_count,
        "criterion": is_searched,
        "target": is_searched and clusters.criterion == "target",
        "most": has_clusters and clusters.count is None,
        "assignment": len(ways) > 1,
        "basis": has_clusters,
        "covariance": "conditional" in ways,
    }


def clusters_in_words(settings: Settings, name_of: Callable[[int], str]) -> list[tuple[str, str]]:
    """The fields that the method heeds, as the form shows them."""
    if not METHODS[settings.method].has_clusters:
        return []
    clusters = settings.clusters
    choices = {
        "criterion": _CRITERIA[clusters.criterion][0],
        "target": "" if clusters.target is None else name_of(clusters.target),
        "assignment": _ASSIGNMENTS[clusters.assignment_for(settings.method)][0],
        "basis": _BASES[clusters.basis],
        "covariance": _COVARIANCES[clusters.covariance],
    }
    fields = {name: (_CAPTIONS[name], words) for name, words in choices.items()}
    fields |= {"count": _COUNT.in_words(clusters.count), "most": _MOST.in_words(clusters.most)}
    return [fields[name] for name, applies in _applying(settings).items() if applies]


def with_default_details(clusters: ClusterSettings) -> ClusterSettings:
    return replace(clusters, **{name: getattr(ClusterSettings(), name) for name in _DETAILS})


def _offer(box: Dropdown, choices: dict[Any, tuple[str, str]], chosen: object) -> None:
    box.offer({value: words for value, (words, _) in choices.items()})
    box.explain(tip for _, tip in choices.values())
    box.show_value(chosen)
