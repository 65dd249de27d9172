"""Reads a file, fills it, writes the copy and says what happened."""

import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nsom_engine import __version__
from nsom_engine.command_line.bar import progress_bar
from nsom_engine.command_line.cluster_flags import (
    add_cluster_flags,
    clusters_from,
    comparison_lines,
)
from nsom_engine.command_line.column_flags import add_column_flags, with_columns
from nsom_engine.command_line.file_flags import add_reading_flags, advice, options_from
from nsom_engine.command_line.fill_flags import add_fill_flags, settings_from
from nsom_engine.errors import NsomError
from nsom_engine.reading.ambiguity import Ambiguous

_FAILED, _INTERRUPTED = 1, 130


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a fund's name may not fit the console's encoding
    try:
        _fill_file(arguments)
    except NsomError as error:
        remedy = f" {advice(error)}" if isinstance(error, Ambiguous) else ""
        print(f"nsom-fill: {error}{remedy}", file=sys.stderr)
        return _FAILED
    except KeyboardInterrupt:
        print("nsom-fill: stopped.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "nsom-fill",
        usage="%(prog)s INPUT [-o OUTPUT] [options]",
        description="Fill the gaps of a spreadsheet, and write a copy with nothing else changed.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("input", metavar="INPUT", type=Path, help="a CSV or text file, a workbook, or Parquet")
    add("-o", "--output", type=Path, help="default: beside the input, with 'filled' in its name")
    add("--clean", action="store_true", help="write a plain table, not a copy of the input")
    add("--overwrite", action="store_true", help="allow the output to replace the input")
    add("-q", "--quiet", action="store_true", help="print errors only")
    add("--version", action="version", version=f"%(prog)s {__version__}")
    add_fill_flags(parser)
    add_column_flags(parser)
    add_cluster_flags(parser)
    add_reading_flags(parser)
    return parser


def _fill_file(arguments: Namespace) -> None:
    settings, options = settings_from(arguments), options_from(arguments)
    # Imported late, so that --help and a mistyped flag do not wait for pandas and numba.
    from nsom_engine import reading, writing
    from nsom_engine.command_line.report import report_lines
    from nsom_engine.command_line.risk_lines import risk_lines
    from nsom_engine.imputing import complete

    with progress_bar(arguments.quiet) as progress:
        sheet = reading.read(arguments.input, options, progress)
    output = arguments.output or writing.suggested_path(sheet)
    if not arguments.overwrite and output.exists() and output.samefile(arguments.input):
        raise NsomError(f"{output} is the input itself. Add --overwrite to replace it.")
    clusters = clusters_from(arguments, [str(name) for name in sheet.frame.columns])
    settings = replace(with_columns(settings, arguments, sheet), clusters=clusters)
    with progress_bar(arguments.quiet) as progress:
        completion = complete(sheet.frame, settings, progress, sheet.locked)
    with progress_bar(arguments.quiet) as progress:
        compared = comparison_lines(arguments, sheet.frame, settings, progress)
    with progress_bar(arguments.quiet) as progress:
        how = {"clean": arguments.clean, "progress": progress}
        if arguments.draws:
            written = writing.write_draws(sheet, completion, output, arguments.draws, **how)
        else:
            how["overwrite_source"] = arguments.overwrite
            written = writing.write(sheet, completion, output, **how)

    lines = [] if arguments.quiet else list(report_lines(sheet, completion))
    if arguments.risk:
        lines += risk_lines(sheet, completion.drawn(0) if arguments.draws else completion)
    lines += compared + [f"Wrote {path}" for path in written if not arguments.quiet]
    for line in lines:
        print(line)
