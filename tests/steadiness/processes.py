"""Starts Python in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

PATIENCE = 600


def started(*words, **environment):
    """A variable that is given as None is left out."""
    variables = os.environ | {"QT_QPA_PLATFORM": "offscreen"} | environment
    return subprocess.Popen(
        [sys.executable, *map(str, words)],
        cwd=Path(__file__).parents[2],
        env={name: str(value) for name, value in variables.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def printed_by(process):
    try:
        printed = process.communicate(timeout=PATIENCE)[0]
    finally:
        process.kill()
    assert process.returncode == 0, printed[-3000:]
    return printed
