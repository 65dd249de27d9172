"""Runs `nsom-fill` in this process, through the entry point that an installation would use."""

import pkgutil
import sys
import tomllib
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def nsom_fill(*words):
    """The exit status."""
    main = pkgutil.resolve_name(PROJECT["scripts"]["nsom-fill"])
    with mock.patch.object(sys, "argv", ["nsom-fill", *map(str, words)]):
        try:
            return main() or 0
        except SystemExit as stop:
            return stop.code or 0
