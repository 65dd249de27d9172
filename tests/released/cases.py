"""Seeded runs of every method, through the names that the manual documents and no others."""

from functools import partial

import numpy as np
import pandas as pd

import nsom_engine
from nsom_engine import Imputer, MapSettings, impute
from nsom_engine.cluster_settings import ClusterSettings
from nsom_engine.explaining import explain
from tests.released import sheets

CLUSTER_METHODS = ["kmeans", "fuzzy-cmeans", "gmm", "gmm-mml", "hierarchical"]
METHODS = ["auto", "nested-som", "l-som", "x-som", *CLUSTER_METHODS, "mean", "interpolate"]
SHEETS = {
    "returns": lambda: sheets.ragged(sheets.returns()),
    "newest first": lambda: sheets.ragged(sheets.returns()).iloc[::-1],
    "navs": lambda: sheets.ragged(sheets.navs()),
    "quarterly": sheets.with_quarterly_reporter,
    "percent": lambda: (100 * sheets.with_quarterly_reporter()).round(3),
    "daily": sheets.daily_with_holidays,
    "wide": lambda: sheets.with_gaps(sheets.returns(48, 230, seed=7), 0.004),
    "tall": lambda: sheets.with_gaps(sheets.returns(520, 4, seed=8, frequency="W"), 0.015),
    "tiny": lambda: sheets.with_gaps(sheets.returns(5, 3), 0.2),
    "table": lambda: sheets.with_gaps(sheets.table(), 0.04),
    "one full column": lambda: SHEETS["table"]().assign(spend=sheets.table()["spend"]),
}
QUICK = {"effort": "quick"}


def _clusters(method, **settings):
    return {"method": method, "clusters": ClusterSettings(**settings)}


# By the sheet's name and a label, the settings of `impute`.
RUNS = {
    **{("returns", method): {"method": method} for method in METHODS},
    **{("table", method): {"method": method} for method in METHODS if method != "interpolate"},
    **{("navs", name): {"method": name} for name in ("auto", "nested-som", "gmm", "interpolate")},
    ("returns", "quick"): QUICK,
    ("returns", "thorough"): {"effort": "thorough"},
    ("returns", "another seed"): {**QUICK, "seed": 7},
    ("returns", "all edges"): {**QUICK, "edges": "all"},
    ("returns", "no edges"): {"method": "mean", "edges": "none"},
    ("returns", "distrusted"): {**QUICK, "distrusted": {(7, 2), (30, 5)}},
    ("returns", "bounds"): {**QUICK, "bounds": {2: (0, 0.02), 3: (None, 0)}},
    ("returns", "coverage"): {**QUICK, "coverage": 0.6},
    ("returns", "as a table"): {**QUICK, "layout": "table"},
    ("returns", "roles"): {**QUICK, "roles": {0: "ignored", 2: "used"}},
    ("returns", "fixed maps"): {"method": "nested-som", "maps": MapSettings(l_side=2, x_side=4)},
    ("returns", "past only"): {"past_only": True},
    ("returns", "past mean"): {"method": "mean", "past_only": True},
    ("returns", "past value"): {"method": "interpolate", "past_only": True},
    ("newest first", "quick"): QUICK,
    ("navs", "all edges"): {**QUICK, "edges": "all"},
    ("navs", "past only"): {"past_only": True},
    ("navs", "not a level"): {**QUICK, "quantities": {2: "other"}},
    ("quarterly", "undecided"): QUICK,
    ("quarterly", "three months"): {**QUICK, "covers": {5: 3}},
    ("quarterly", "one month"): {**QUICK, "covers": {5: 1}},
    ("percent", "three months"): {**QUICK, "covers": {5: 3}, "percent": set(range(6))},
    ("daily", "auto"): QUICK,
    ("daily", "holidays"): {**QUICK, "holidays": True},
    ("wide", "auto"): QUICK,
    ("tall", "auto"): QUICK,
    ("tiny", "auto"): {},
    ("table", "quick"): QUICK,
    ("table", "thorough"): {"effort": "thorough"},
    ("table", "bounds"): {**QUICK, "bounds": {1: (22, 35)}, "distrusted": {(0, 0)}},
    ("table", "bic"): _clusters("gmm", criterion="bic"),
    ("table", "diagonal"): _clusters("gmm", covariance="diagonal", assignment="weighted", most=4),
    ("table", "mean-filled"): _clusters("fuzzy-cmeans", basis="mean-filled", count=3),
    ("one full column", "nearest"): _clusters(
        "kmeans", basis="complete-columns", assignment="nearest", count=3
    ),
}


def _in_deviations(values, given):
    return (values - given.mean()) / given.std()


def _cells(table, given, chosen):
    """The chosen cells, column by column: labels as they are, numbers in standard deviations."""
    cells = []
    for name, column in given.items():
        values = table[name][chosen[name]]
        is_number = pd.api.types.is_numeric_dtype(column)
        cells += (_in_deviations(values, column) if is_number else values).tolist()
    return cells


def _of_run(sheet, label):
    given = SHEETS[sheet]()
    result = impute(given, **RUNS[sheet, label])
    filled, numbers = result.filled, given.select_dtypes("number")
    pd.testing.assert_frame_equal(result.frame.mask(filled), given.mask(filled))
    reasons = result.reasons.to_numpy()[(given.isna() | filled).to_numpy()]
    found = {
        "filled": np.flatnonzero(filled).tolist(),
        "reasons": [f"{n} × {why}" for why, n in sorted(pd.Series(reasons).value_counts().items())],
        "fills": _cells(result.frame, given, filled),
        "estimates": _cells(result.estimate, numbers, filled),
        "lower": _cells(result.lower, numbers, filled),
        "upper": _cells(result.upper, numbers, filled),
        "draw": _cells(result.draw(1), given, filled),
    }
    for place, months in result.added.items():
        found[f"added to {place}"] = _in_deviations(months, given.iloc[:, place]).tolist()
    for name, column in given.iloc[:, [2, -1]].items():
        for row in np.flatnonzero(filled[name])[:1].tolist():
            story = explain(result, row, given.columns.get_loc(name))
            found[f"story of {name}"] = _of_story(story, column)
    return found


def _of_story(story, column):
    if isinstance(story.value, str):
        return [story.value, *(part for chance in story.chances for part in chance)]
    # A sum, because members of equal weight have no fixed order.
    spread = sum(vote.weight * abs(vote.estimate - story.value) for vote in story.votes)
    return [
        *_in_deviations(np.array([story.value, *story.interval]), column).tolist(),
        spread / column.std(),
        *sorted(vote.weight for vote in story.votes),
        len(story.peers),
        len(story.similar_rows),
    ]


def transformed(method):
    """The rows that an `Imputer` did not learn from, with their gaps and without."""
    given = sheets.with_gaps(sheets.table(180).drop(columns="segment"), 0.08)
    filled = Imputer(method).fit(given[:140]).transform(given[140:])
    return given[140:], pd.DataFrame(np.asarray(filled), given.index[140:], given.columns)


def codebook(algorithm):
    given = 20 * SHEETS["returns"]()
    return nsom_engine.som.train(given, side=3, epochs=10, algorithm=algorithm, seed=0).codebook


def _of_imputer(method):
    given, filled = transformed(method)
    return {"fills": _cells(filled, given, given.isna())}


def _of_map(algorithm):
    return {"codebook": codebook(algorithm).ravel().tolist()}


CASES = {
    **{f"{sheet}, {label}": partial(_of_run, sheet, label) for sheet, label in RUNS},
    **{
        f"Imputer, {method}": partial(_of_imputer, method)
        for method in ("auto", "x-som", "mean", *CLUSTER_METHODS)
    },
    **{f"one map, {algorithm}": partial(_of_map, algorithm) for algorithm in ("online", "batch")},
}
