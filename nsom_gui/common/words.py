"""The window's plain words for the engine's terms."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nsom_engine.settings import Quantity, Role

if TYPE_CHECKING:
    from nsom_engine.data.survey import Survey


GROWING = (Quantity.RETURN, Quantity.LEVEL)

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
    Quantity.COUNT: "Counts",
    Quantity.YES_NO: "Yes or no",
    Quantity.OTHER: "Other numbers",
}
EFFORTS = {"quick": "Quick", "normal": "Normal", "thorough": "Thorough"}
LAYOUTS = {"panel": "In time order", "table": "In no order"}
COVERS = {1: "That month only", 3: "The whole quarter"}
LOOKS = {
    "filled": ("Filled", "The sheet with its fills."),
    "original": ("Original", "The sheet as it was reported."),
    "heat": ("Heat map", "Each number coloured by how low or high it is in its own column."),
}
_KINDS: dict[Role | Quantity, str] = {
    Role.USED: "not filled",
    Quantity.LEVEL: "NAV/price",
    Quantity.YES_NO: "yes or no",
    Quantity.OTHER: "number",
}


def role_choices(current: Collection[Role]) -> dict[Role, str]:
    """Which column holds the dates is a matter for reading, so that role is only ever shown."""
    return {role: words for role, words in ROLES.items() if role != Role.DATE or role in current}


def column_kind(role: Role, quantity: Quantity) -> str:
    """A word or two, to stand under the column's name."""
    kind = quantity if role == Role.NUMBER else role
    return _KINDS.get(kind, str(kind))


def yes_or_no(is_so: object) -> str:
    return "Yes" if is_so else "No"


def column_nouns(survey: Survey) -> tuple[str, str]:
    """What to call one column of numbers, and several."""
    return ("series", "series") if survey.index.has_time else ("column", "columns")


def row_nouns(survey: Survey) -> tuple[str, str]:
    return ("row", "rows") if survey.index.dates is None else ("date", "dates")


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
