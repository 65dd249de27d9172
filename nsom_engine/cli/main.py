"""The flags of `nsom-fill`, and its way through one file or a folder of them."""

import gc
import io
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from nsom_engine import __version__, projects
from nsom_engine.cli.batch import errands_from
from nsom_engine.cli.cluster_flags import add_cluster_flags, cluster_flags_of
from nsom_engine.cli.fill_flags import (
    add_column_flags,
    add_fill_flags,
    fill_flags_of,
    settings_from,
)
from nsom_engine.cli.progress_bar import progress_bar
from nsom_engine.cli.reading_flags import add_reading_flags, advice, options_from
from nsom_engine.reading.options import Ambiguous
from nsom_engine.support.errors import NsomError, ReadsDifferently, SettingsError
from nsom_engine.support.memory import allowing

_FAILED, _INTERRUPTED = 1, 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(words)
    if words is None:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # imports make many, and none is garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a fund's name may not fit the console's encoding
    try:
        earlier = _earlier_project(arguments)
        if earlier:
            # Flags that are not given keep what the namespace already holds.
            settings = earlier.settings
            as_before = Namespace(**fill_flags_of(settings), **cluster_flags_of(settings.clusters))
            arguments = _parser().parse_args(words, as_before)
        from nsom_engine.support.threads import limited_to

        with allowing(arguments.memory), limited_to(arguments.threads):
            return _fill_all(arguments, earlier)
    except NsomError as error:
        _complain(error)
        return _FAILED
    except KeyboardInterrupt:
        print("nsom-fill: stopped.", file=sys.stderr)
        return _INTERRUPTED


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "nsom-fill",
        usage="%(prog)s INPUT [-o OUTPUT] [options]",
        description="Fill the gaps of a spreadsheet, and write a copy with nothing else changed.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("input", metavar="INPUT", type=Path, help="a sheet, a folder of sheets, or a project")
    add("-o", "--output", type=Path, help="default: beside the input, with 'filled' in its name")
    add("--project", metavar="FILE", type=Path, help="also save the work as a .nsom project")
    add("--report", metavar="FILE", type=Path, help="also write the report, as an .html file")
    add("--like", metavar="FILE", type=Path, help="read and fill as this project did")
    add("--read-again", action="store_true", help="read a project's source anew, and fill it")
    add("--clean", action="store_true", help="write a plain table, not a copy of the input")
    add("--overwrite", action="store_true", help="replace the input, or any other file in the way")
    add(
        "--memory",
        metavar="SIZE",
        type=_size,
        help="the most to use, such as 2GB; default: all free",
    )
    add("-q", "--quiet", action="store_true", help="print only errors and cautions on the export")
    add("--version", action="version", version=f"%(prog)s {__version__}")
    add_fill_flags(parser)
    add_column_flags(parser)
    add_cluster_flags(parser)
    add_reading_flags(parser)
    return parser


def _size(text: str) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([MG])B?", text, re.I)):
        raise ArgumentTypeError(f"give a size such as 800MB or 2GB; not {text!r}")
    return round(float(match[1]) * (1e9 if match[2] in "gG" else 1e6))


def _earlier_project(arguments: Namespace) -> "projects.Project | None":
    is_project = projects.is_project(arguments.input)
    if is_project and arguments.like:
        raise SettingsError("--like applies a project to a sheet, not to another project.")
    if not (is_project or arguments.like):
        return None
    with progress_bar(arguments.quiet) as progress:
        return projects.open_project(arguments.like or arguments.input, progress)


def _fill_all(arguments: Namespace, earlier: "projects.Project | None") -> int:
    settings, options = settings_from(arguments), options_from(arguments)
    errands, skipped = errands_from(arguments)
    # Imported late, so that --help and a mistyped flag do not wait for pandas and numba.
    from nsom_engine.cli.filling import fill_file

    is_folder, failures = arguments.input.is_dir(), 0
    for errand in errands:
        try:
            lines = fill_file(errand, arguments, settings, options, earlier)
        except NsomError as error:
            failures += 1
            _complain(error, f"{errand.input.name}: " * is_folder)
        else:
            print("".join(f"{line}\n" for line in lines), end="\n" * (is_folder and bool(lines)))
    if is_folder and not arguments.quiet:
        print("".join(f"Skipped {path.name}: {why}.\n" for path, why in skipped.items()), end="")
        print(f"Filled {len(errands) - failures:,} of {len(errands):,} files.")
    return _FAILED if failures else 0


def _complain(error: NsomError, about: str = "") -> None:
    remedy = f" {advice(error)}" if isinstance(error, Ambiguous) else ""
    if isinstance(error, ReadsDifferently):
        remedy = " Add --clean or --read-again."
    print(f"nsom-fill: {about}{error}{remedy}", file=sys.stderr)
