"""A survey's assumptions, as the window and the report list them. Light to import."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nsom_engine.settings import Assumed

if TYPE_CHECKING:
    from nsom_engine.data.assumptions import Assumption

Key = tuple[int, Assumed]
"""As in `Settings.overruled`."""

KINDS = {
    Assumed.BLANKS: "Blanks that are not gaps",
    Assumed.RELATION: "Exact relations",
    Assumed.SPLIT: "Splits and distributions",
    Assumed.TYPO: "Mistyped values",
    Assumed.DETECTION_LIMIT: "Detection limits",
}


@dataclass(frozen=True)
class Statement:
    """One sentence, which may hold of several columns."""

    kind: Assumed
    text: str
    keys: frozenset[Key]
    blanks: int

    @classmethod
    def joined(cls, text: str, parts: Collection[Statement]) -> Statement:
        keys = frozenset(key for part in parts for key in part.keys)
        return cls(next(iter(parts)).kind, text, keys, sum(part.blanks for part in parts))

    def share_in(self, overruled: frozenset[Key]) -> float:
        return len(self.keys & overruled) / len(self.keys)


def statements_of(assumptions: Iterable[Assumption]) -> list[Statement]:
    """By kind, and with the most blanks first."""
    alike: dict[tuple[Assumed, str], list[Statement]] = {}
    for each in assumptions:
        alone = Statement(each.kind, each.text, frozenset({(each.column, each.kind)}), each.blanks)
        alike.setdefault((each.kind, each.text), []).append(alone)
    statements = (Statement.joined(text, parts) for (_, text), parts in alike.items())
    return sorted(statements, key=lambda each: (list(KINDS).index(each.kind), -each.blanks))
