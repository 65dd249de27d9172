"""Builds in dist/ an application that needs no Python, tries it, and on Debian makes a package.

python packaging/launch.py bundle
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import debian
import PyInstaller.__main__
from contents import HERE, ROOT
from notices import NOTICES

DIST = ROOT / "dist"
BUNDLE = DIST / "nsom"


def freeze() -> None:
    places = ["--distpath", str(DIST), "--workpath", str(ROOT / "build" / "bundle")]
    options = ["--noconfirm", "--clean", "--log-level", "WARN"]
    PyInstaller.__main__.run([*places, *options, str(HERE / "nsom.spec")])
    shutil.copyfile(BUNDLE / "_internal" / NOTICES, BUNDLE / NOTICES)


def try_out() -> None:
    """The default method, Parquet, a project and a workbook each have libraries of their own."""
    example = ROOT / "resources" / "examples" / "synthetic_fund_navs.csv"
    with tempfile.TemporaryDirectory() as folder:
        for words in (
            [str(example), "-o", "a.parquet", "--project", "a.nsom"],
            ["a.nsom", "-o", "a.xlsx"],
            ["a.xlsx", "-o", "a.csv", "--method", "mean"],
        ):
            subprocess.run([BUNDLE / "nsom-fill", "--quiet", *words], cwd=folder, check=True)


def main() -> None:
    print("Building the application. This takes some minutes.", flush=True)
    freeze()
    try_out()
    _announce(DIST / "NSOM.app" if sys.platform == "darwin" else BUNDLE)
    if all(map(shutil.which, debian.TOOLS)):
        _announce(debian.build_package(BUNDLE))
    elif sys.platform == "linux":
        print("For a .deb as well, install dpkg-dev and build again.")


def _announce(path: Path) -> None:
    print(f"Built {path.relative_to(ROOT)}", flush=True)


if __name__ == "__main__":
    main()
