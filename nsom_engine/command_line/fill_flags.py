"""The command line's flag for each setting of a run."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import get_args

from nsom_engine.methods import DEFAULT_METHOD, METHODS
from nsom_engine.settings import Algorithm, Edges, Effort, Layout, MapSettings, Settings
from nsom_engine.support.requiring import require_whole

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
