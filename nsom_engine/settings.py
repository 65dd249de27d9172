"""Everything that a user can choose about a run. Light to import: no numpy, pandas or numba."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, get_args

from nsom_engine.cluster_settings import ClusterSettings
from nsom_engine.registry import DEFAULT_METHOD, METHODS
from nsom_engine.support.errors import SettingsError, require_choice, require_whole

Edges = Literal["none", "late", "all"]
Layout = Literal["auto", "panel", "table"]
Algorithm = Literal["online", "batch"]
Effort = Literal["quick", "normal", "thorough"]
Bounds = tuple[float | None, float | None]
Cell = tuple[int, int]

LARGEST_SIDE = 50


class Role(StrEnum):
    """What a column is for."""

    DATE = "date"
    LABEL = "label"
    NUMBER = "number"
    CATEGORY = "category"
    USED = "used"
    """Numbers that help to fill other columns but are not filled themselves."""
    IGNORED = "ignored"


NUMERIC_ROLES = (Role.NUMBER, Role.USED)


class Quantity(StrEnum):
    """What a column of numbers measures, which decides how it is filled."""

    RETURN = "return"
    LEVEL = "level"
    """A NAV or price: positive, and each value builds on the one before."""
    RATE = "rate"
    """A yield or a spread: each value builds on the one before, and may be zero or below."""
    CODE = "code"
    """Numbers that only name things, so a fill is one that occurs."""
    SCALE = "scale"
    """A few values in order, such as a rating, so a fill is one that occurs."""
    COUNT = "count"
    YES_NO = "yes-no"
    OTHER = "other"


class Assumed(StrEnum):
    """The kinds of assumption about a column that a user can overrule."""

    BLANKS = "blanks"
    """A rule explains its blanks, so they are no gaps."""
    RELATION = "relation"
    SPLIT = "split"
    TYPO = "typo"
    DETECTION_LIMIT = "detection-limit"


@dataclass(frozen=True)
class MapSettings:
    """The paper's parameters. `None` leaves the choice to the method."""

    algorithm: Algorithm | None = None
    epochs: int | None = None
    smallest_side: int = 2
    largest_side: int = 20
    l_side: int | None = None
    """Fixes the L-SOM's side instead of searching for it."""
    x_side: int | None = None
    folds: int | None = None
    validation_share: float = 0.075
    test_share: float = 0.075
    robust: bool = True
    resamples: int | None = None
    """Bootstrap maps, from which the neighbour frequencies come."""
    candidates: int | None = None
    """Maps trained on everything, of which the most typical is kept."""
    dropped_share: float = 0.4

    def __post_init__(self) -> None:
        if self.algorithm is not None:
            require_choice("algorithm", self.algorithm, get_args(Algorithm))
        for name in ("epochs", "folds", "resamples", "candidates"):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), 1)
        for name in ("smallest_side", "l_side", "x_side"):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), 1, LARGEST_SIDE)
        require_whole("largest_side", self.largest_side, self.smallest_side, LARGEST_SIDE)
        for name, most in (("validation_share", 0.4), ("test_share", 0.4), ("dropped_share", 0.9)):
            if not 0 < getattr(self, name) <= most:
                raise SettingsError(f"{name} must be above 0 and at most {most}.")


@dataclass(frozen=True)
class Settings:
    method: str = DEFAULT_METHOD
    seed: int = 0
    edges: Edges = "late"
    holidays: bool | None = None
    """Fill the dates of a daily panel on which nothing was reported. Default: if edges is all."""
    layout: Layout = "auto"
    effort: Effort = "normal"
    roles: Mapping[int, Role] = field(default_factory=dict)
    """By column position; columns not listed are guessed."""
    quantities: Mapping[int, Quantity] = field(default_factory=dict)
    """By column position; columns not listed are guessed."""
    bounds: Mapping[int, Bounds] = field(default_factory=dict)
    """By column position: the lowest and highest fill, of which None leaves one open."""
    covers: Mapping[int, int] = field(default_factory=dict)
    """By column position: the periods that a slower series' figure covers, 1 or its rhythm's."""
    distrusted: frozenset[tuple[int, int]] = frozenset()
    """The row and column positions of reported cells to treat as missing."""
    percent: frozenset[int] = frozenset()
    """The positions of the returns in which 1.2 means 1.2%."""
    past_only: bool = False
    coverage: float = 0.9
    """The share of true values that the intervals should hold."""
    clusters: ClusterSettings = field(default_factory=ClusterSettings)
    maps: MapSettings = field(default_factory=MapSettings)
    threads: int | None = field(default=None, compare=False)
    """Default: one for each core. It never changes a result, so never puts one out of date."""

    overruled: frozenset[tuple[int, Assumed]] = frozenset()
    """By column position, the assumptions that are not to be made."""

    def moved(self, columns: Mapping[int, int], cells: Mapping[Cell, Cell]) -> "Settings":
        """For a table that has these columns and cells at other positions, and lacks the rest."""

        def rekeyed(by_column: Mapping[int, Any]) -> dict[int, Any]:
            return {columns[at]: value for at, value in by_column.items() if at in columns}

        clusters = self.clusters
        if clusters.target is not None:
            target = columns.get(clusters.target)
            is_lost = target is None and clusters.criterion == "target"
            criterion = "validation" if is_lost else clusters.criterion
            clusters = replace(clusters, target=target, criterion=criterion)
        return replace(
            self,
            roles=rekeyed(self.roles),
            quantities=rekeyed(self.quantities),
            bounds=rekeyed(self.bounds),
            covers=rekeyed(self.covers),
            distrusted=frozenset(cells[at] for at in self.distrusted if at in cells),
            percent=frozenset(columns[at] for at in self.percent if at in columns),
            clusters=clusters,
            overruled=frozenset(
                (columns[at], kind) for at, kind in self.overruled if at in columns
            ),
        )

    def fills_blanks(self, column: int) -> bool:
        """Whether the blanks that a rule explains in this column are to be filled all the same."""
        return (column, Assumed.BLANKS) in self.overruled

    @property
    def makes_maps(self) -> bool:
        return METHODS[self.method].has_maps and not self.past_only

    def __post_init__(self) -> None:
        require_choice("method", self.method, tuple(METHODS))
        require_choice("edges", self.edges, get_args(Edges))
        require_choice("layout", self.layout, get_args(Layout))
        require_choice("effort", self.effort, get_args(Effort))
        require_whole("seed", self.seed, 0)
        if self.threads is not None:
            require_whole("threads", self.threads, 1)
        if not 0.5 <= self.coverage <= 0.99:
            raise SettingsError(f"coverage must be from 0.5 to 0.99; it is {self.coverage!r}.")
        for lowest, highest in self.bounds.values():
            if lowest is not None and highest is not None and not lowest <= highest:
                raise SettingsError(f"bounds must not fall, as {lowest!r} to {highest!r} does.")
        for periods in self.covers.values():
            require_whole("covers", periods, 1)
        if self.past_only and any(periods > 1 for periods in self.covers.values()):
            raise SettingsError(
                "A figure cannot be split from the past only: it is known at its period’s end."
            )
        if self.past_only and METHODS[self.method].past_home is None:
            able = ", ".join(name for name, method in METHODS.items() if method.past_home)
            raise SettingsError(f"past_only works with the methods {able}; not {self.method}.")
        for _, kind in self.overruled:
            require_choice("An assumption", kind, tuple(Assumed))
        overruled = frozenset((column, Assumed(kind)) for column, kind in self.overruled)
        object.__setattr__(self, "overruled", overruled)
        for role in self.roles.values():
            require_choice("A column's role", role, tuple(Role))
        for quantity in self.quantities.values():
            require_choice("A column's quantity", quantity, tuple(Quantity))
