"""Sets up a private environment if need be, and runs something in it.

python packaging/launch.py app [FILE]   opens the application
python packaging/launch.py fill ...     runs nsom-fill
python packaging/launch.py test ...     runs the tests
python packaging/launch.py lint         runs ruff, mypy and the import rules
python packaging/launch.py wheel        builds the wheel in dist/, and tries it
python packaging/launch.py bundle       builds in dist/ an application that needs no Python
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "packaging" / "constraints.txt"
OLDEST_PYTHON = (3, 11)


class Task(NamedTuple):
    commands: tuple[str, ...]
    """The user's own words go to the last."""
    extras: str = ""
    environment: str = ".venv"
    folder: Path | None = ROOT

    def program(self, name: str) -> Path:
        return ROOT / self.environment / ("Scripts" if os.name == "nt" else "bin") / name


TASKS = {
    # A user's file is named from where they stand.
    "app": Task(("nsom",), folder=None),
    "fill": Task(("nsom-fill",), folder=None),
    "test": Task(("pytest -n logical --maxprocesses 4",), "[test]"),
    "lint": Task(("ruff check", "ruff format --check", "mypy", "lint-imports"), "[lint]"),
    "wheel": Task(("python packaging/check_wheel.py",)),
    # Apart, since PyInstaller would take along any optional library that it found.
    "bundle": Task(("python packaging/bundle/make.py",), "[bundle]", ".venv-bundle"),
}


def install(task: Task) -> None:
    """Does nothing if the same dependencies were installed before."""
    wanted = hashlib.sha256(PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    environment, python = ROOT / task.environment, task.program("python")
    stamp = environment / f"installed{task.extras}"
    # Any extra brings the plain dependencies with it.
    stamps = [stamp] if task.extras else environment.glob("installed*")
    if any(each.exists() and each.read_text() == wanted for each in stamps):
        return
    print(f"Installing what NSOM needs into {task.environment}. This happens once.", flush=True)
    if not any(python.parent.glob("pip*")):
        venv.create(environment, with_pip=True, symlinks=os.name != "nt")
    pip = [str(python), "-m", "pip", "--quiet", "--disable-pip-version-check", "install"]
    subprocess.run([*pip, "-c", str(PINS), "-e", f".{task.extras}"], cwd=ROOT, check=True)
    stamp.write_text(wanted)


def main(words: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("NSOM needs Python 3.11 or later.")
    if not words or words[0] not in TASKS:
        sys.exit(__doc__)
    task = TASKS[words[0]]
    commands = [line.split() for line in task.commands]
    commands[-1] += words[1:]
    try:
        install(task)
        for name, *arguments in commands:
            subprocess.run([str(task.program(name)), *arguments], cwd=task.folder, check=True)
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
