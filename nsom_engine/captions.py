"""The settings in the user's words, for the window, the report and the list of fills.

Light to import: no numpy, pandas or numba.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nsom_engine.cluster_settings import ASSIGNMENTS, CRITERIA
from nsom_engine.registry import METHODS
from nsom_engine.settings import LARGEST_SIDE, Assumed, Quantity, Role, Settings
from nsom_engine.support.wording import counted

if TYPE_CHECKING:
    from nsom_engine.reading import Sheet
    from nsom_engine.reading.notation import Notation
    from nsom_engine.results.completion import Completion


@dataclass(frozen=True)
class Field:
    """A setting's caption and tooltip. Alone, it stands for a yes or a no."""

    caption: str
    tip: str

    def text(self, value: Any) -> str:
        return "Yes" if value else "No"


@dataclass(frozen=True)
class ChoiceField(Field):
    choices: Mapping[Any, str] = field(default_factory=dict)
    tips: Mapping[Any, str] = field(default_factory=dict)

    @classmethod
    def explained(cls, caption: str, tip: str, both: Mapping[Any, tuple[str, str]]) -> ChoiceField:
        choices, tips = ({key: pair[part] for key, pair in both.items()} for part in (0, 1))
        return cls(caption, tip, choices, tips)

    def text(self, value: Any) -> str:
        return self.choices.get(value, str(value))


@dataclass(frozen=True)
class NumberField(Field):
    least: float
    most: float
    when_unset: str = ""
    """Shown at 0, which then stands for None."""
    is_share: bool = False
    """If so, it is shown, and bounded, in percent."""

    def text(self, value: Any) -> str:
        if value is None:
            return self.when_unset
        return f"{100 * value:g}%" if self.is_share else str(value)


def _share(caption: str, tip: str, least: float, most: float) -> NumberField:
    return NumberField(caption, tip, least, most, is_share=True)


def _optional(caption: str, tip: str, most: int, when_unset: str = "Automatic") -> NumberField:
    return NumberField(caption, tip, 0, most, when_unset)


ROLES = {
    Role.NUMBER: "Numbers to fill",
    Role.USED: "Used, not filled",
    Role.CATEGORY: "Category",
    Role.LABEL: "Label or id",
    Role.DATE: "Date",
    Role.IGNORED: "Ignored",
}
QUANTITIES = {
    Quantity.RETURN: "Returns",
    Quantity.LEVEL: "NAVs or prices",
    Quantity.RATE: "Rates or yields",
    Quantity.CODE: "Codes",
    Quantity.SCALE: "Points on a scale",
    Quantity.COUNT: "Counts",
    Quantity.YES_NO: "Yes or no",
    Quantity.OTHER: "Other numbers",
}
ASSUMED = {
    Assumed.BLANKS: "Blanks that are not gaps",
    Assumed.RELATION: "An exact relation",
    Assumed.SPLIT: "A split or distribution",
    Assumed.TYPO: "A mistyped value",
    Assumed.DETECTION_LIMIT: "A detection limit",
}

METHOD = Field("Method", "")
EFFORT = ChoiceField(
    "Effort",
    "How long the method works on the sheet.",
    {"quick": "Quick", "normal": "Normal", "thorough": "Thorough"},
)
LAYOUT = ChoiceField(
    "Rows",
    "A panel has one row for each date, so a series has a history, a start and an end. "
    "In a table, the order of the rows means nothing.",
    {"panel": "In time order", "table": "In no order"},
)
PAST_ONLY = Field(
    "Past only",
    "Point in time, for backtests: each fill uses nothing after its own date. It is less "
    "accurate, and the earliest dates stay blank.",
)
FILL_KINDS = {
    "best": ("Best estimate", "The conditional mean: the value nearest the truth on average."),
    "risk": (
        "Keep risk realistic",
        "One random draw: the best estimate with the residual noise put back. "
        "The seed, under Advanced, decides which.",
    ),
}
SEED = NumberField("Seed", "The same seed always gives the same fills.", 0, 2**31 - 1)
COVERAGE = _share(
    "Ranges hold", "Coverage: the share of true values that the fills’ ranges hold.", 50, 99
)

_GAP_KINDS = {
    "late": Field(
        "Reported late",
        "A series’ last blanks, if they span at most three periods and three months. "
        "Their fills are marked “assumed late”.",
    ),
    "edges": Field(
        "Before launch, after closure",
        "Blanks before a series starts or after it ends. Filling them invents history.",
    ),
    "holidays": Field("Possible holidays", "Days on which no series reported anything."),
}
_GAP_KINDS_FROM_THE_PAST = _GAP_KINDS | {
    "late": Field(
        "Soon after a report",
        "Blanks up to three periods and three months after the series last reported. On its date, "
        "each looks like a late report, so its fill is marked “assumed late”.",
    ),
    "edges": Field(
        "Not started, or long silent",
        "On its date, nobody could know whether the series would report again.",
    ),
}

MAP_FIELDS: dict[str, Field] = {
    "algorithm": ChoiceField(
        "Training",
        "Online training takes one sample at a time, as in the paper. Batch takes them all.",
        {None: "Automatic", "online": "Online", "batch": "Batch"},
    ),
    "epochs": _optional("Passes", "Epochs: how often a map sees each sample.", 9999),
    "smallest_side": NumberField("Smallest side", "The smallest grid to try.", 1, LARGEST_SIDE),
    "largest_side": NumberField("Largest side", "The largest grid to try.", 1, LARGEST_SIDE),
    "l_side": _optional("Series map side", "Fixes the L-SOM’s side.", LARGEST_SIDE, "Search"),
    "x_side": _optional("Date map side", "Fixes the X-SOM’s side.", LARGEST_SIDE, "Search"),
    "folds": _optional("Trials per size", "Folds of Monte Carlo validation.", 999),
    "validation_share": _share(
        "Hidden to size", "The validation set: known cells hidden in each fold.", 0.1, 40
    ),
    "test_share": _share(
        "Hidden to test", "The test set: known cells hidden for the ranking.", 0.1, 40
    ),
    "robust": Field(
        "Robust maps",
        "The Robust SOM: train many maps, and keep the one whose neighbours are most typical.",
    ),
    "resamples": _optional(
        "Trial maps", "Bootstrap maps, which give the neighbour frequencies.", 9999
    ),
    "candidates": _optional(
        "Candidate maps", "Final maps, of which the most typical is kept.", 9999
    ),
    "dropped_share": _share(
        "Left out of each", "Samples and components dropped from a bootstrap map.", 1, 90
    ),
}
"""By the field of `MapSettings`."""
BOOTSTRAP_FIELDS = ("resamples", "candidates", "dropped_share")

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
CRITERION = ChoiceField.explained("Found by", "What chooses their number.", _CRITERIA)
ASSIGNMENT = ChoiceField.explained("Fill from", "How clusters give a fill.", _ASSIGNMENTS)
CLUSTER_FIELDS: dict[str, Field] = {
    "count": _optional("Clusters", "How many groups of similar rows to fill from.", 99),
    "criterion": CRITERION,
    "target": ChoiceField("Predict", "The target column."),
    "most": _optional("Most clusters", "The largest number of clusters to try.", 99),
    "assignment": ASSIGNMENT,
    "basis": ChoiceField("Cluster on", "What the clusters are fitted to.", _BASES),
    "covariance": ChoiceField(
        "Shape",
        "The covariance: tilted clusters let columns move together within a cluster.",
        {"full": "Tilted (full)", "diagonal": "Upright (diagonal)"},
    ),
}
"""By the field of `ClusterSettings`."""


def gap_kinds(past_only: bool) -> dict[str, Field]:
    return _GAP_KINDS_FROM_THE_PAST if past_only else _GAP_KINDS


def gap_kinds_filled(settings: Settings) -> dict[str, bool]:
    edges = settings.edges
    holidays = edges == "all" if settings.holidays is None else settings.holidays
    return {"late": edges != "none", "edges": edges == "all", "holidays": holidays}


def map_field_applies(name: str, settings: Settings) -> bool:
    if name in ("validation_share", "test_share") and METHODS[settings.method].has_effort:
        return False  # it hides cells in the shape of the sheet's own gaps
    return settings.makes_maps or name == "test_share"


def cluster_field_applies(name: str, settings: Settings) -> bool:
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
    }[name]


def limit_text(number: float, notation: Notation) -> str:
    digits = f"{number * (100 if notation.percent else 1):.12g}"
    return digits.replace(".", notation.mark) + "%" * notation.percent


def describe_settings(completion: Completion, sheet: Sheet) -> Iterator[tuple[str, str]]:
    """The caption and value of each setting that the run heeded, as the window shows them."""
    settings, seed = completion.settings, completion.draw_seed
    method, has_time = METHODS[settings.method], completion.survey.index.has_time
    yield METHOD.caption, f"{method.title} ({settings.method})"
    if method.has_effort and not settings.past_only:
        yield EFFORT.caption, EFFORT.text(settings.effort)
    best, risk = (FILL_KINDS[kind][0] for kind in ("best", "risk"))
    yield "Fills", best if seed is None else f"{risk}, seed {seed}"
    yield LAYOUT.caption, LAYOUT.text("panel" if has_time else "table")
    if has_time:
        yield PAST_ONLY.caption, PAST_ONLY.text(settings.past_only)
        for kind, each in gap_kinds(settings.past_only).items():
            yield each.caption, "Filled" if gap_kinds_filled(settings)[kind] else "Left blank"
    for name, each in CLUSTER_FIELDS.items():
        if cluster_field_applies(name, settings):
            value = getattr(settings.clusters, name)
            if name == "assignment":
                value = settings.clusters.assignment_for(settings.method)
            elif name == "target":
                value = "" if value is None else sheet.ids[value]
            yield each.caption, each.text(value)
    yield SEED.caption, SEED.text(settings.seed)
    yield COVERAGE.caption, COVERAGE.text(settings.coverage)
    for name, each in MAP_FIELDS.items():
        is_heeded = settings.maps.robust or name not in BOOTSTRAP_FIELDS
        if is_heeded and map_field_applies(name, settings):
            yield each.caption, each.text(getattr(settings.maps, name))
    if settings.distrusted:
        yield "Treated as missing", counted(len(settings.distrusted), "cell")
    yield from _describe_columns(completion, sheet)


def _describe_columns(completion: Completion, sheet: Sheet) -> Iterator[tuple[str, str]]:
    settings, rhythms = completion.settings, completion.survey.rhythms

    def covered(at: int, periods: int) -> str:
        return rhythms[at].answers[periods] if at in rhythms else counted(periods, "period")

    def limits(at: int) -> str:
        notation, ends = sheet.notation(at), settings.bounds[at]
        return " to ".join("none" if end is None else limit_text(end, notation) for end in ends)

    for caption, by_column in (
        ("Role", {at: ROLES[role] for at, role in settings.roles.items() if role != Role.NUMBER}),
        ("Holds", {at: QUANTITIES[each] for at, each in settings.quantities.items()}),
        ("Covers", {at: covered(at, periods) for at, periods in settings.covers.items()}),
        *(
            ("Not assumed", {at: words for at, kind in settings.overruled if kind == each})
            for each, words in ASSUMED.items()
        ),
        ("Limits", {at: limits(at) for at in settings.bounds}),
    ):
        names = defaultdict(list)
        for column, words in sorted(by_column.items()):
            names[words].append(sheet.ids[column])
        for words, alike in names.items():
            yield f"{caption}: {words}", "; ".join(alike)
