"""Splits a wide panel into groups of similar series: a regression costs the cube of its width."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.methods.auto.peers import thinned
from nsom_engine.methods.auto.regressions import REACH
from nsom_engine.models.innovations import ShockView
from nsom_engine.support.arrays import Floats, Integers, Mask, Singles

_WIDEST_UNSPLIT = 200
_LARGEST_GROUP, _GUESTS = 128, 56
_COMMON = 0.8


@dataclass(frozen=True)
class Group:
    columns: Integers
    own: int
    """The first `own` columns are filled here. The rest are guests, which only help."""


def groups_of(values: Floats, paths: Mask) -> list[Group]:
    if len(paths) <= _WIDEST_UNSPLIT:
        return [Group(np.arange(len(paths)), len(paths))]
    shocks = ShockView.of(values, paths, REACH).shocks
    series = _of_unit_length(thinned(np.nan_to_num(shocks)).T)
    # What all series share is in every group anyway.
    common = _of_unit_length(series.sum(axis=0, keepdims=True))
    series -= _COMMON * (series @ common.T) * common
    series = _of_unit_length(series)
    groups = _halved(series, np.arange(len(series)))
    return [Group(np.concatenate((own, _guests(series, own))), len(own)) for own in groups]


def _of_unit_length(series: Singles) -> Singles:
    directions: Singles = series / (np.linalg.norm(series, axis=1, keepdims=True) + 1e-9)
    return directions


def _guests(series: Singles, own: Integers) -> Integers:
    """Another series counts by how near it comes to being the best match of one of `own`."""
    likeness = np.abs(series[own] @ series.T)
    likeness[np.arange(len(own)), own] = 0
    claims = ((likeness / (likeness.max(axis=1, keepdims=True) + 1e-9)).clip(0.1) ** 16).sum(axis=0)
    claims[own] = -1
    return np.argsort(-claims, kind="stable")[:_GUESTS]


def _halved(series: Singles, chosen: Integers) -> list[Integers]:
    """Splits, again and again, across the direction in which the chosen series differ most."""
    if len(chosen) <= _LARGEST_GROUP:
        return [np.sort(chosen)]
    centred = series[chosen] - series[chosen].mean(axis=0)
    places = centred @ centred[0]
    for _ in range(10):
        places = centred @ (places @ centred) / (np.linalg.norm(places) + np.float32(1e-9))
    parts = -(-len(chosen) // _LARGEST_GROUP)
    middle = len(chosen) * (parts // 2) // parts
    halves = np.split(chosen[np.argsort(places, kind="stable")], [middle])
    return [part for half in halves for part in _halved(series, half)]
