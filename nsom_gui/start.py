"""`nsom [FILE]`. The window is on screen before pandas, numba or pyqtgraph is imported."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from nsom_engine import __version__
from nsom_gui.system_advice import import_advice


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="nsom", description="Fill the missing cells of a spreadsheet.")
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a sheet or a project")
    parser.add_argument("--version", action="version", version=f"NSOM {__version__}")
    file = parser.parse_args(arguments).file
    try:
        from nsom_gui.application import run
    except ImportError as error:
        print(import_advice(error), file=sys.stderr)
        return 1
    return run(file)
