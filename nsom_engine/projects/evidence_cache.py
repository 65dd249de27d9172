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

_VERSION = 2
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
    scores = {score.id: score for score in ranking.scores}
    ranking = replace(ranking, used=scores[ranking.used.id], mean=scores[ranking.mean.id])
    return replace(evidence, ranking=ranking)


_IDS_BY_TITLE = {
    "Nested SOM+": "auto",
    "Nested SOM": "nested-som",
    "L-SOM": "l-som",
    "X-SOM": "x-som",
    "K-means": "kmeans",
    "Fuzzy c-means": "fuzzy-cmeans",
    "Gaussian mixture": "gmm",
    "Gaussian mixture (MML)": "gmm-mml",
    "Hierarchical clusters": "hierarchical",
    "Column mean": "mean",
    "Interpolation": "interpolate",
    "Last value": "last-value",
    "Peer regression": "peers",
    "Peers by era": "peers-by-era",
    "Own history": "own-history",
    "Pooled peers": "pooled-peers",
    "Plain regression": "regression",
    "Regression by era": "regression-by-era",
    "Reported figures": "reported-figures",
    "Linear fit": "linear",
    "Sparse fit": "sparse",
    "Broad regimes": "broad-regimes",
    "Narrow regimes": "narrow-regimes",
    "Similar rows": "similar-rows",
    "Trees": "trees",
    "Trees on regressions": "trees-on-regressions",
    "Shallow trees": "shallow-trees",
    "L-SOM ensemble": "l-som-ensemble",
    "X-SOM ensemble": "x-som-ensemble",
    "Nested ensemble": "nested-ensemble",
}
"""Of every method, rival and member that version 1 could hold."""


def _with_ids(cache: dict[str, Any]) -> None:
    evidence, spread = cache["evidence"], cache["spread"]
    named = list(evidence["weights"])
    if ranking := evidence["ranking"]:
        named += [*ranking["scores"], ranking["used"], ranking["mean"]]
    for each in named:
        each["id"] = _IDS_BY_TITLE[each["title"]]
    evidence["predictions"] = predictions = evidence.pop("ballot")
    if predictions:
        predictions["members"] = [_IDS_BY_TITLE[title] for title in predictions.pop("titles")]
    if spread:
        spread["residuals"] = spread.pop("shapes")


_MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {1: _with_ids}
"""Each changes in place the JSON of its version into that of the next. Format 1 held version 1."""
