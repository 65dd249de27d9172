"""Sets up a private environment in `.venv` if need be, and runs something in it.

python packaging/launch.py app [FILE]   opens the application
python packaging/launch.py fill ...     runs nsom-fill
python packaging/launch.py test ...     runs the tests
python packaging/launch.py lint         runs ruff, mypy and the import rules
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PINS = ROOT / "packaging" / "constraints.txt"
OLDEST_PYTHON = (3, 11)

# Each task's extra dependencies and commands. The user's own words go to the last command.
TASKS = {
    "app": ("", ["nsom"]),
    "fill": ("", ["nsom-fill"]),
    "test": ("[test]", ["pytest"]),
    "lint": ("[lint]", ["ruff check", "ruff format --check", "mypy", "lint-imports"]),
}


def install(extras: str) -> None:
    """Does nothing if the same dependencies were installed before."""
    wanted = hashlib.sha256(PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing what NSOM needs into .venv. This happens once.", flush=True)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "-c", str(PINS), "-e", f".{extras}"], cwd=ROOT, check=True)
    stamp.write_text(wanted)


def main(words: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("NSOM needs Python 3.11 or later.")
    if not words or words[0] not in TASKS:
        sys.exit(__doc__)
    extras, lines = TASKS[words[0]]
    commands = [line.split() for line in lines]
    commands[-1] += words[1:]
    try:
        install(extras)
        for program, *arguments in commands:
            folder = ROOT if extras else None  # a user's file is named from where they stand
            subprocess.run([str(PROGRAMS / program), *arguments], cwd=folder, check=True)
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
