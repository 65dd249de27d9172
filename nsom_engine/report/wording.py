"""Words that the report shares with the window. Light to import."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite
from typing import TYPE_CHECKING, NamedTuple

from nsom_engine.data.status import EXPLAINED, Status
from nsom_engine.settings import Quantity

if TYPE_CHECKING:
    from nsom_engine.data.survey import Survey

AXIS_NAMES = {
    Quantity.RETURN: "Return",
    Quantity.LEVEL: "NAV or price",
    Quantity.RATE: "Rate",
    Quantity.CODE: "Code",
    Quantity.SCALE: "Point on the scale",
    Quantity.COUNT: "Count",
}
ONLY_CATEGORIES_TESTED = (
    "Only categories were hidden for the test, so there is no typical error. Each such column says "
    "how often it was right."
)
SEARCH_ERROR = "Error (÷ variance)"


class RiskMeasure(NamedTuple):
    caption: str
    tip: str
    format: str

    def text(self, value: float) -> str:
        return format(value, self.format) if isfinite(value) else "–"


RISK_MEASURES = {
    "annual_return": RiskMeasure("Return a year", "The annualised compound return", "z.1%"),
    "volatility": RiskMeasure("Volatility", "The annualised standard deviation of returns", "z.1%"),
    "drawdown": RiskMeasure("Worst fall", "The maximum drawdown, from a peak to a trough", "z.1%"),
    "autocorrelation": RiskMeasure(
        "Persistence", "The autocorrelation of returns, at a lag of one", "z.2f"
    ),
}
"""By the field of `Risk`."""
CORRELATION_PLOTS = (
    ("Correlations as reported", "Each pair is measured on the dates on which both reported."),
    ("Correlations after filling", "Each pair is measured on its reported and filled dates."),
)


def fills_legend(is_drawn: bool) -> str:
    return "Filled (a random draw)" if is_drawn else "Filled"


def method_use(is_used: bool) -> str:
    return "Used for the fills" if is_used else "For comparison"


def column_nouns(survey: Survey) -> tuple[str, str]:
    """What to call one column of numbers, and several."""
    return ("series", "series") if survey.index.has_time else ("column", "columns")


def row_nouns(survey: Survey) -> tuple[str, str]:
    return ("row", "rows") if survey.index.dates is None else ("date", "dates")


def period_of(survey: Survey) -> str:
    return survey.index.frequency.period_name if survey.index.frequency else "row"


def added_estimates(survey: Survey) -> str:
    """What the column beside a slower series holds, such as "monthly estimates"."""
    return f"{survey.index.frequency.name} estimates" if survey.index.frequency else "estimates"


def count_missing(counts: dict[Status, int]) -> int:
    """A blank that a rule explains is not missing."""
    return sum(n for status, n in counts.items() if status not in (Status.OBSERVED, *EXPLAINED))


def map_names(survey: Survey) -> tuple[str, str]:
    """The L-SOM and the X-SOM."""
    return f"{column_nouns(survey)[0]} map", f"{row_nouns(survey)[0]} map"


@dataclass(frozen=True)
class MapWords:
    name: str
    """As in "Similar series"."""
    term: str
    members: str
    """What the map groups, in the plural."""
    components: str

    def title(self, view: str) -> str:
        return f"{self.name} ({self.term}): {view}"


def map_words(survey: Survey, of_series: bool) -> MapWords:
    members, components = (column_nouns(survey)[1], row_nouns(survey)[1])[:: 1 if of_series else -1]
    return MapWords(f"Similar {members}", "L-SOM" if of_series else "X-SOM", members, components)
