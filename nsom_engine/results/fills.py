"""What a run works out for the cells that it fills. Plain data, which a project can store."""

from collections.abc import Callable
from dataclasses import dataclass, field

from nsom_engine.results.evidence import Evidence
from nsom_engine.support.arrays import Floats, Integers, Singles
from nsom_engine.support.threads import Context

Draw = Callable[[Context], Floats]
"""Gives a value for each filled cell, with its noise put back."""


@dataclass(frozen=True)
class Chances:
    """How likely each value is, for the fills of one column of categories."""

    codes: Integers
    shares: Singles
    """Fills × codes."""


@dataclass(frozen=True)
class Link:
    """Columns whose errors go together in one stretch of a run from the past only."""

    columns: Integers
    precision: Floats


@dataclass(frozen=True)
class Spread:
    """An error is a cell's scale times a draw from a shape. The cells are the method's own."""

    centres: Floats
    scales: Floats
    shapes: tuple[Floats, ...]
    """Sorted errors over their scales. From the past only, there is one for each stretch."""
    links: tuple[tuple[Link, ...], ...] = ()


@dataclass(frozen=True)
class Fills:
    """Arrays have one value for each of the filled cells, in the order of their `Places`."""

    estimates: Floats
    """A category's are codes."""
    rounded: Floats
    lower: Floats
    upper: Floats
    spread: Spread | None = None
    """None if every fill is certain."""
    evidence: Evidence = field(default_factory=Evidence)
    notes: tuple[str, ...] = ()
    chances: dict[int, Chances] = field(default_factory=dict)
    """By column."""
