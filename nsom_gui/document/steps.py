"""What the steps of the work are called in Undo and Redo, and cautions about their effects."""

from dataclasses import fields

from nsom_engine.results.corrections import Corrections
from nsom_engine.settings import Settings

_SETTINGS = {
    "edges": "the gaps to fill",
    "holidays": "the gaps to fill",
    "layout": "the kind of sheet",
    "roles": "a column’s role",
    "quantities": "what a column holds",
    "covers": "what a figure covers",
    "past_only": "filling from the past only",
    "coverage": "the range",
    "clusters": "the cluster settings",
    "maps": "the map settings",
}
BY_DEGREES = ("Change the seed", "Change the range")
"""A field that counts up makes one step, and not one for each notch."""
RESULT_NOT_KEPT = "The fills of this earlier run are no longer kept. Fill the gaps to see them."


def name_of_change(before: Settings, after: Settings) -> str:
    names = (each.name for each in fields(Settings))
    changed = [name for name in names if getattr(before, name) != getattr(after, name)]
    if changed == ["distrusted"]:
        return "Treat as missing" if after.distrusted - before.distrusted else "Use as reported"
    words = {_SETTINGS.get(name, f"the {name}") for name in changed}
    if changed == ["method", "clusters"] or len(words) == 1:
        return f"Change {_SETTINGS.get(changed[0], f'the {changed[0]}')}"
    return "Change the settings"


def name_of_corrections(corrections: Corrections) -> str:
    if all(each is None for each in corrections.values()):
        return f"Reject {_some(len(corrections), 'fill')}"
    return f"Set {_some(len(corrections), 'value')} by hand"


def name_of_restoring(count: int) -> str:
    return f"Restore {_some(count, 'cell')}"


def not_found(count: int) -> str:
    return (
        f"Edited cells that are not in this reading of the file: {count:,}. "
        "Undo goes back to the earlier reading, with all its edits."
    )


def set_aside(count: int) -> str:
    return (
        f"Cells set by hand or rejected that do not fit these settings: {count:,}. "
        "They are left out for now, and count again as soon as they fit."
    )


def _some(count: int, noun: str) -> str:
    return noun if count == 1 else f"{count:,} {noun}s"
