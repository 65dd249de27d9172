"""What a run knows beyond its fills: the evidence, and the spread that new draws are made from.

It is stored as the engine's own classes, so it is only a cache: a project whose cache no longer
fits them opens without it. To keep it through a change, raise `_VERSION` and add a migration.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from nsom_engine.projects import schema
from nsom_engine.projects.archive import MISFITS, Parts
from nsom_engine.results.evidence import Evidence
from nsom_engine.results.fills import Chances, Fills, Spread

PART = "cache.json"

_VERSION = 1
_MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {}
"""Each changes in place the JSON of its version into that of the next. Format 1 held version 1."""
_DROPPED = (
    "The tests and explanations of this fill were saved by another version of NSOM, and cannot be "
    "shown. The fills are as they were. Fill the gaps again to test, explain or draw them."
)


@dataclass(frozen=True)
class _Cache:
    version: int
    evidence: Evidence
    spread: Spread | None
    chances: dict[int, Chances]


def put_cache(parts: Parts, fills: Fills) -> None:
    schema.put(parts, PART, _Cache(_VERSION, fills.evidence, fills.spread, fills.chances))


def with_cache(fills: Fills, parts: Parts) -> Fills:
    try:
        plain = json.loads(parts[PART])
        for version in range(plain["version"], _VERSION):
            _MIGRATIONS[version](plain)
        if plain["version"] <= _VERSION:
            cache = schema.structured(parts, plain, _Cache)
            evidence = _linked(cache.evidence)
            return replace(fills, evidence=evidence, spread=cache.spread, chances=cache.chances)
    except MISFITS:
        pass
    return replace(fills, notes=tuple(dict.fromkeys((*fills.notes, _DROPPED))))


def _linked(evidence: Evidence) -> Evidence:
    """A ranking's `used` and `mean` are two of its `scores`, not copies of them."""
    if (ranking := evidence.ranking) is None:
        return evidence
    scores = {score.title: score for score in ranking.scores}
    ranking = replace(ranking, used=scores[ranking.used.title], mean=scores[ranking.mean.title])
    return replace(evidence, ranking=ranking)
