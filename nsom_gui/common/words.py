"""The window's plain words for the engine's terms."""

from collections.abc import Collection

from nsom_engine.captions import ROLES
from nsom_engine.settings import Quantity, Role

GROWING = (Quantity.RETURN, Quantity.LEVEL)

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
