"""The flags for a run's settings, among them those that name a column."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, TypeVar, get_args

from nsom_engine.cli.cluster_flags import clusters_from
from nsom_engine.registry import DEFAULT_METHOD, METHODS
from nsom_engine.settings import (
    Algorithm,
    Assumed,
    Edges,
    Effort,
    Layout,
    MapSettings,
    Quantity,
    Settings,
)
from nsom_engine.support.errors import SettingsError, require_whole

if TYPE_CHECKING:
    from nsom_engine.projects import Project
    from nsom_engine.reading import Sheet


_FLAGS = {"layout": "treat_as"} | {
    name: name
    for name in (
        "method",
        "seed",
        "edges",
        "holidays",
        "effort",
        "past_only",
        "coverage",
        "threads",
    )
}
_MAP_FLAGS = {
    "epochs": (int, "passes over the samples"),
    "smallest_side": (int, "of the grids tried"),
    "largest_side": (int, "of the grids tried"),
    "l_side": (int, "fix the side of the map of series"),
    "x_side": (int, "fix the side of the map of dates"),
    "folds": (int, "sets of hidden cells that size the maps"),
    "validation_share": (float, "of the known cells, hidden in each fold"),
    "test_share": (float, "of the known cells, hidden for the final test"),
    "resamples": (int, "bootstrap maps of the robust procedure"),
    "candidates": (int, "maps from which it chooses"),
    "dropped_share": (float, "of samples and components, left out of each bootstrap map"),
}


def add_fill_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("filling")
    add = group.add_argument
    add("--method", choices=list(METHODS), default=DEFAULT_METHOD, help="default: %(default)s")
    add("--seed", type=int, default=0, help="the same seed gives the same fills; default: 0")
    add(
        "--edges",
        choices=get_args(Edges),
        default="late",
        help="none: inner gaps only; late (default): also late reports; "
        "all: also before a launch and after a closure",
    )
    add(
        "--holidays",
        action="store_true",
        help="in daily data, also fill the dates on which nothing was reported",
    )
    add(
        "--as",
        dest="treat_as",
        choices=get_args(Layout),
        default="auto",
        help="a panel's rows follow each other in time; default: a panel if the sheet has dates",
    )
    add("--effort", choices=get_args(Effort), default="normal", help="of the method auto")
    add("--threads", type=int, help="default: one for each core")

    add = parser.add_argument_group("risk").add_argument
    add("--past-only", action="store_true", help="fill each date from nothing later than it")
    add("--coverage", type=float, default=0.9, metavar="SHARE", help="of intervals; default: 0.9")
    add(
        "--draws",
        type=int,
        metavar="N",
        help="write N numbered copies with the fills' noise put back, not the best estimate",
    )
    add("--risk", action="store_true", help="print each series' risk, before and after")

    add = parser.add_argument_group("the maps").add_argument
    add("--algorithm", choices=get_args(Algorithm))
    for name, (kind, text) in _MAP_FLAGS.items():
        add("--" + name.replace("_", "-"), type=kind, metavar="N", help=text)
    add("--no-robust", dest="robust", action="store_false", help="skip the robust procedure")


def settings_from(arguments: Namespace) -> Settings:
    if arguments.draws is not None:
        require_whole("--draws", arguments.draws, 1)
    given = {field.name: getattr(arguments, field.name) for field in fields(MapSettings)}
    return Settings(
        maps=MapSettings(**{name: value for name, value in given.items() if value is not None}),
        **{field: getattr(arguments, flag) for field, flag in _FLAGS.items()},
    )


def fill_flags_of(settings: Settings) -> dict[str, object]:
    return {flag: getattr(settings, field) for field, flag in _FLAGS.items()} | vars(settings.maps)


Value = TypeVar("Value")
_EVERY_COLUMN = "all"


def add_column_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "columns", f"COLUMN is a column's name, or {_EVERY_COLUMN}. Each flag can be repeated."
    )

    def add(flag: str, form: str, parse: Callable[[str], object], text: str) -> None:
        def pair(word: str) -> tuple[str, object]:
            try:
                name, value = word.rsplit("=", 1)
                return name, parse(value)
            except ValueError:
                raise ArgumentTypeError(f"give COLUMN={form} ({text}); not {word!r}") from None

        group.add_argument(
            flag, metavar=f"COLUMN={form}", type=pair, action="append", default=[], help=text
        )

    add("--kind", "KIND", Quantity, f"what it holds: {', '.join(Quantity)}")
    add("--bounds", "LOW:HIGH", _ends, "the range of its fills; either end may be left out")
    add("--covers", "PERIODS", int, "what a slower series' figure covers: 1, or all since the last")
    add("--distrust", "ROW", str, "treat that cell as missing; ROW is its date or its number")
    add("--overrule", "KIND", Assumed, f"do not assume this of it: {', '.join(Assumed)}")
    group.add_argument(
        "--fill-blanks",
        metavar="COLUMN",
        action="append",
        default=[],
        help="also fill its blanks that a rule explains",
    )


def with_flags(project: "Project", settings: Settings, arguments: Namespace) -> "Project":
    """With `settings` for the run. The columns' flags add to what the project says of them."""
    from nsom_engine.reading.notation import Notation, typed_number

    sheet = project.sheet

    def positions(name: str) -> list[int]:
        is_every = name == _EVERY_COLUMN and name not in sheet.ids
        return list(range(len(sheet.ids))) if is_every else [sheet.dataset.position(name)]

    def by_position(pairs: list[tuple[str, Value]]) -> dict[int, Value]:
        return {place: value for name, value in pairs for place in positions(name)}

    def limit(text: str, column: int) -> float | None:
        """A bare number is the stored value, whatever the column shows."""
        return (
            typed_number(text, Notation(shown_decimals=1), sheet.percent[column]) if text else None
        )

    typed: dict[int, tuple[str, str]] = by_position(arguments.bounds)
    bounds = {at: (limit(low, at), limit(high, at)) for at, (low, high) in typed.items()}
    cells = [(_row(sheet, row), j) for name, row in arguments.distrust for j in positions(name)]
    clusters = clusters_from(arguments, sheet.ids, project.settings.clusters.target)
    given = {name: getattr(settings, name) for name in (*_FLAGS, "maps")}
    named = [*arguments.overrule, *((name, Assumed.BLANKS) for name in arguments.fill_blanks)]
    overruled = project.settings.overruled | {
        (j, kind) for name, kind in named for j in positions(name)
    }
    return (
        project.with_settings(**given, clusters=clusters, overruled=overruled)
        .with_columns("quantities", by_position(arguments.kind))
        .with_columns("bounds", bounds)
        .with_columns("covers", by_position(arguments.covers))
        .distrusting(cells)
    )


def _ends(text: str) -> tuple[str, str]:
    lowest, highest = text.split(":")
    return lowest, highest


def _row(sheet: "Sheet", label: str) -> int:
    rows = [row for row in range(len(sheet.frame)) if sheet.row_label(row) == label]
    if len(rows) != 1:
        found = f"{len(rows)} rows" if rows else "no row"
        raise SettingsError(f"The sheet has {found} {label!r}; its first is {sheet.row_label(0)}.")
    return rows[0]
