"""The command line's flags for the cluster methods and for comparing methods."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, get_args

from nsom_engine.cluster_settings import (
    ASSIGNMENTS,
    Assignment,
    Basis,
    ClusterSettings,
    Covariance,
    Criterion,
)
from nsom_engine.registry import METHODS
from nsom_engine.settings import Settings
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from nsom_engine.usefulness import Comparison, ShareCurves

_FLAGS = {"count": "clusters", "most": "most_clusters"} | {
    name: name for name in ("criterion", "assignment", "basis", "covariance")
}


def add_cluster_flags(parser: ArgumentParser) -> None:
    usual = ClusterSettings()
    add = parser.add_argument_group(f"clusters ({', '.join(ASSIGNMENTS)})").add_argument
    add("--clusters", type=int, metavar="N", help="fix their number")
    add("--most-clusters", type=int, metavar="N", help="the largest number to try")
    add(
        "--criterion",
        choices=get_args(Criterion),
        default=usual.criterion,
        help="what chooses their number; target needs --target; default: %(default)s",
    )
    add(
        "--assignment",
        choices=get_args(Assignment),
        help="fill from the nearest cluster, from all by membership (default), "
        "or with a mixture's conditional means (its default)",
    )
    add(
        "--basis",
        choices=get_args(Basis),
        default=usual.basis,
        help="what is clustered; default: %(default)s",
    )
    add(
        "--covariance",
        choices=get_args(Covariance),
        default=usual.covariance,
        help="of a mixture's components; default: %(default)s",
    )

    add = parser.add_argument_group("does filling help my model?").add_argument
    add("--target", metavar="COLUMN", help="the name of the column that a model predicts")
    add(
        "--compare",
        type=_methods,
        metavar="METHOD,...",
        help="cross-validate boosted trees on --target after each of these methods",
    )
    add(
        "--share-hidden",
        type=_methods,
        metavar="METHOD,...",
        help="these methods' errors as more cells are hidden; with --target, the trees' errors",
    )


def clusters_from(
    arguments: Namespace, names: Sequence[str], earlier_target: int | None = None
) -> ClusterSettings:
    target = earlier_target
    if arguments.target is not None or earlier_target is None:
        named = _target(arguments, names)
        target = named if arguments.criterion == "target" else None
    given = {field: getattr(arguments, flag) for field, flag in _FLAGS.items()}
    return ClusterSettings(target=target, **given)


def cluster_flags_of(clusters: ClusterSettings) -> dict[str, object]:
    return {flag: getattr(clusters, field) for field, flag in _FLAGS.items()}


def comparison_lines(
    arguments: Namespace, frame: "pd.DataFrame", settings: Settings, progress: Progress
) -> list[str]:
    if not (arguments.compare or arguments.share_hidden):
        return []
    from nsom_engine.usefulness import by_share_hidden, compare

    target, lines = _target(arguments, [str(name) for name in frame.columns]), []
    if arguments.compare and target is not None:
        lines += _comparison_table(compare(frame, target, arguments.compare, settings, progress))
    if arguments.share_hidden:
        lines += _share_table(
            by_share_hidden(frame, arguments.share_hidden, settings, progress, target)
        )
    return lines


def _methods(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not set(names) <= set(METHODS):
        raise ArgumentTypeError(f"give some of {','.join(METHODS)}; not {text!r}")
    return names


def _target(arguments: Namespace, names: Sequence[str]) -> int | None:
    if arguments.target is None:
        if arguments.compare or arguments.criterion == "target":
            flag = "--compare" if arguments.compare else "--criterion target"
            raise SettingsError(f"{flag} needs a column to predict. Add --target COLUMN.")
        return None
    if not (arguments.compare or arguments.share_hidden or arguments.criterion == "target"):
        raise SettingsError("--target goes with --compare, --share-hidden or --criterion target.")
    if arguments.target not in names:
        raise SettingsError(f"--target: the sheet has no column named {arguments.target!r}.")
    return names.index(arguments.target)


def _comparison_table(comparison: "Comparison") -> list[str]:
    means, spreads = comparison.scores.mean(axis=1), comparison.scores.std(axis=1, ddof=1)
    rows, usual = [], means[comparison.baseline]
    for place in means.argsort(kind="stable"):
        cells = [comparison.titles[place], f"{means[place]:.4g} ± {spreads[place]:.2g}"]
        if place != comparison.baseline and usual > 0:
            cells.append(f"{means[place] / usual - 1:+.1%}")
        rows.append(cells)
    folds = comparison.scores.shape[1]
    heading = f"{comparison.measure} of trees that predict {comparison.target}, over {folds} folds"
    return [f"{heading} (lower is better):", *_aligned(rows)]


def _share_table(curves: "ShareCurves") -> list[str]:
    rows = [["", *(f"{share:.0%}" for share in curves.shares)]]
    for title, errors in zip(curves.titles, curves.errors, strict=True):
        rows.append([title, *(f"{error:.4g}" for error in errors)])
    return [f"{curves.measure}, by the share of cells hidden:", *_aligned(rows)]


def _aligned(rows: list[list[str]]) -> Iterable[str]:
    title_width = max(len(row[0]) for row in rows)
    width = max(len(cell) for row in rows for cell in row[1:])
    for title, *cells in rows:
        yield "  ".join(("", title.ljust(title_width), *(cell.rjust(width) for cell in cells)))
