"""What a run works out for the cells that it fills. Plain data, which a project can store."""

from dataclasses import dataclass, field

from nsom_engine.results.evidence import Evidence
from nsom_engine.support.arrays import Floats, Integers, Singles


@dataclass(frozen=True)
class Chances:
    """How likely each value is, for the fills of one column of categories."""

    codes: Integers
    shares: Singles
    """Fills × codes."""


@dataclass(frozen=True)
class Link:
    """Columns whose errors go together in one block of a run from the past only."""

    columns: Integers
    precision: Floats


@dataclass(frozen=True)
class Spread:
    """An error is a cell's scale times a standardised residual. The cells are the method's own."""

    centres: Floats
    scales: Floats
    residuals: tuple[Floats, ...]
    """Sorted errors over their scales. From the past only, there is a set for each block."""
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
