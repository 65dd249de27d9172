"""The methods, by id. A method is one module with a `fill` function, and one line here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    home: str
    """Where its `fill(job) -> Estimate` function is, as `module:function` in `methods`."""
    has_maps: bool = False
    has_effort: bool = False
    has_clusters: bool = False
    uses_other_columns: bool = True
    fills_new_rows: bool = False
    """Whether its `Estimate` has a `model` for a job that `keeps_model`."""
    past_home: str | None = None
    """Like `home`, for a panel filled from the past only. None if it cannot be."""


def _clustering(title: str, description: str) -> Method:
    return Method(title, description, "clusters.run:fill", has_clusters=True, fills_new_rows=True)


METHODS = {
    "auto": Method(
        "Nested SOM+",
        "Builds several estimates on the maps, and blends those that test best on your sheet.",
        "auto.run:fill",
        has_maps=True,
        has_effort=True,
        fills_new_rows=True,
        past_home="past:fill",
    ),
    "nested-som": Method(
        "Nested SOM",
        "Blends a map of similar series with a map of similar dates.",
        "nested:fill",
        has_maps=True,
    ),
    "l-som": Method(
        "L-SOM", "Fills from a group of similar series.", "nested:fill_from_series", has_maps=True
    ),
    "x-som": Method(
        "X-SOM",
        "Fills from a group of similar dates.",
        "nested:fill_from_dates",
        has_maps=True,
        fills_new_rows=True,
    ),
    "kmeans": _clustering("K-means", "Fills from clusters of similar rows."),
    "fuzzy-cmeans": _clustering(
        "Fuzzy c-means", "Fills from clusters to which a row can belong in part."
    ),
    "gmm": _clustering("Gaussian mixture", "Fills by a regression within each cluster of rows."),
    "gmm-mml": _clustering(
        "Gaussian mixture (MML)", "A Gaussian mixture that finds its own number of clusters."
    ),
    "hierarchical": _clustering(
        "Hierarchical clusters", "Fills from clusters made by joining the most similar rows."
    ),
    "mean": Method(
        "Column mean",
        "Fills with each column's average.",
        "simple:fill_with_mean",
        uses_other_columns=False,
        fills_new_rows=True,
        past_home="past:fill_with_mean",
    ),
    "interpolate": Method(
        "Interpolation",
        "Draws a straight line across each gap.",
        "simple:fill_with_line",
        uses_other_columns=False,
        past_home="past:fill_with_last",
    ),
}
DEFAULT_METHOD = "auto"

RIVALS = {"median": "Column median", "last-value": "Last value"}
"""By id, the titles of simple fills that a ranking may hold but a user cannot choose."""


def title_of(method_or_rival: str) -> str:
    return RIVALS.get(method_or_rival) or METHODS[method_or_rival].title
