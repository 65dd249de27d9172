"""The registry. A method is one module with a `fill` function, and one line here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    home: str
    """Where its `fill(job) -> Estimate` function is, as `module:function` in this package."""
    has_maps: bool = False
    has_effort: bool = False
    has_clusters: bool = False
    fills_new_rows: bool = False
    """Whether its `Estimate` of a table has a `model`."""
    past_home: str | None = None
    """Like `home`, for a panel filled from the past only. None if it cannot be."""


METHODS = {
    "auto": Method(
        "Nested SOM+",
        "Builds several estimates on the maps, and blends those that test best on your sheet.",
        "auto.run:fill",
        has_maps=True,
        has_effort=True,
        fills_new_rows=True,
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
        "X-SOM", "Fills from a group of similar dates.", "nested:fill_from_dates", has_maps=True
    ),
    "mean": Method(
        "Column mean",
        "Fills with each column's average.",
        "simple:fill_with_mean",
        fills_new_rows=True,
    ),
    "interpolate": Method(
        "Interpolation", "Draws a straight line across each gap.", "simple:fill_with_line"
    ),
}
DEFAULT_METHOD = "auto"
