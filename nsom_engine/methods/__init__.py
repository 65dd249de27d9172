"""The registry. A method is one module with a `fill` function, and one line here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    home: str
    """Where its `fill(job) -> Estimate` function is, as `module:function` in this package."""


METHODS = {
    "auto": Method(
        "Nested SOM+",
        "Builds several estimates on the maps, and blends those that test best on your sheet.",
        "auto.run:fill",
    ),
    "nested-som": Method(
        "Nested SOM", "Blends a map of similar series with a map of similar dates.", "nested:fill"
    ),
    "l-som": Method("L-SOM", "Fills from a group of similar series.", "nested:fill_from_series"),
    "x-som": Method("X-SOM", "Fills from a group of similar dates.", "nested:fill_from_dates"),
    "mean": Method("Column mean", "Fills with each column's average.", "simple:fill_with_mean"),
    "interpolate": Method(
        "Interpolation", "Draws a straight line across each gap.", "simple:fill_with_line"
    ),
}
DEFAULT_METHOD = "auto"
