"""The command line's flag for each setting of a run."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import fields
from typing import get_args

from nsom_engine.errors import SettingsError
from nsom_engine.methods import DEFAULT_METHOD, METHODS
from nsom_engine.settings import Algorithm, Edges, Effort, Layout, MapSettings, Quantity, Settings

_EVERY_COLUMN = "all"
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
    add(
        "--kind",
        metavar="COLUMN=KIND",
        type=_kind,
        action="append",
        default=[],
        help=f"what a column (a name, or {_EVERY_COLUMN}) holds: {', '.join(Quantity)}; repeatable",
    )
    add("--threads", type=int, help="default: one for each core")

    add = parser.add_argument_group("the maps").add_argument
    add("--algorithm", choices=get_args(Algorithm))
    for name, (kind, text) in _MAP_FLAGS.items():
        add("--" + name.replace("_", "-"), type=kind, metavar="N", help=text)
    add("--no-robust", dest="robust", action="store_false", help="skip the robust procedure")


def settings_from(arguments: Namespace) -> Settings:
    given = {field.name: getattr(arguments, field.name) for field in fields(MapSettings)}
    return Settings(
        arguments.method,
        arguments.seed,
        arguments.edges,
        holidays=arguments.holidays,
        layout=arguments.treat_as,
        effort=arguments.effort,
        maps=MapSettings(**{name: value for name, value in given.items() if value is not None}),
        threads=arguments.threads,
    )


def quantities_from(arguments: Namespace, names: Sequence[str]) -> dict[int, Quantity]:
    chosen: dict[int, Quantity] = {}
    for name, quantity in arguments.kind:
        places = [place for place, other in enumerate(names) if other == name]
        if not places and name != _EVERY_COLUMN:
            raise SettingsError(f"--kind: the sheet has no column named {name!r}.")
        chosen |= dict.fromkeys(places or range(len(names)), quantity)
    return chosen


def _kind(text: str) -> tuple[str, Quantity]:
    name, separator, kind = text.rpartition("=")
    if not separator or kind not in list(Quantity):
        raise ArgumentTypeError(f"give COLUMN=KIND with one of {', '.join(Quantity)}; not {text!r}")
    return name, Quantity(kind)
