"""Which series are alike: their closeness on L-SOMs, and groups that split a wide sheet."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.arrays import Floats, Integers, Singles
from nsom_engine.parallel import Context
from nsom_engine.som.pair import Axis, Trainer

_TRAINER = Trainer("online", epochs=6, bootstrap=None)
_SIDES = (0.45, 0.63, 0.82, 1)
"""As shares of the side that gives each series one unit."""
_REACH = 0.15
_MOST_ROWS = 2000

WIDEST_UNSPLIT = 200
_LARGEST_GROUP = 128
_GUESTS = 48


def closeness_on_maps(shocks: Floats, context: Context) -> Floats:
    """Series × series, from 0 to 1: the neighbourhood weight between their units, over maps."""
    samples = Axis.L.samples(_thinned(shocks))
    closeness = np.zeros((samples.count, samples.count))
    for share in _SIDES:
        side = max(round(share * samples.count**0.5), 2)
        rows, columns = np.divmod(
            _TRAINER.plain(samples, side, context.branch(side)).best_units, side
        )
        steps = np.arange(side)
        pull = np.exp(-0.5 * (np.subtract.outer(steps, steps) / (_REACH * side)) ** 2)
        closeness += pull[rows][:, rows] * pull[columns][:, columns]
    return closeness / len(_SIDES)


@dataclass(frozen=True)
class Group:
    columns: Integers
    own: int
    """The first `own` columns are filled here. The rest are guests, which only help."""


def peer_groups(shocks: Floats) -> list[Group]:
    """A regression's cost grows with the cube of its width, so a wide sheet is split."""
    width = shocks.shape[1]
    if width <= WIDEST_UNSPLIT:
        return [Group(np.arange(width), width)]
    series = np.nan_to_num(_thinned(shocks)).T
    series /= np.linalg.norm(series, axis=1, keepdims=True) + np.float32(1e-9)

    def with_guests(own: Integers) -> Group:
        likeness = np.abs(series[own] @ series.T)
        likeness[:, own] = 0
        # A guest counts by how near it comes to being some series' best match outside the group.
        claims = ((likeness / (likeness.max(axis=1, keepdims=True) + 1e-9)) ** 16).sum(axis=0)
        claims[own] = -1
        return Group(np.concatenate((own, np.argsort(-claims, kind="stable")[:_GUESTS])), len(own))

    return [with_guests(own) for own in _halved(series, np.arange(width))]


def _halved(series: Singles, chosen: Integers) -> list[Integers]:
    """Splits across the direction in which the chosen series differ most."""
    if len(chosen) <= _LARGEST_GROUP:
        return [np.sort(chosen)]
    centred = series[chosen] - series[chosen].mean(axis=0)
    places = centred @ centred[0]
    for _ in range(10):
        places = centred @ (places @ centred) / (np.linalg.norm(places) + np.float32(1e-9))
    groups = -(-len(chosen) // _LARGEST_GROUP)
    halves = np.split(
        chosen[np.argsort(places, kind="stable")], [len(chosen) * (groups // 2) // groups]
    )
    return [group for half in halves for group in _halved(series, half)]


def _thinned(shocks: Floats) -> Singles:
    return shocks[:: -(-len(shocks) // _MOST_ROWS)].astype(np.float32)
