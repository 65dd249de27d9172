"""Builds the wheel in dist/, installs it away from the checkout, and uses it there.

python packaging/launch.py wheel

The dependencies are borrowed from the environment that runs this, and not fetched again.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
_FOLDERS: dict[str, str] = _PROJECT["tool"]["setuptools"]["package-dir"]
_PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


def build(scratch: Path) -> Path:
    """From a copy, since setuptools would also pack what an earlier build left in build/."""
    copy = scratch / "source"
    for folder in _FOLDERS.values():
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in (ROOT / "pyproject.toml", ROOT / "README.md", *ROOT.glob("LICEN[CS]E*")):
        shutil.copy(file, copy)
    subprocess.run([*_PIP, "wheel", "--no-deps", "--wheel-dir", scratch, copy], check=True)
    (wheel,) = scratch.glob("*.whl")
    (ROOT / "dist").mkdir(exist_ok=True)
    return Path(shutil.copy(wheel, ROOT / "dist"))


def absent_from(wheel: Path) -> list[str]:
    wanted = {
        (package / file.relative_to(ROOT / folder)).as_posix()
        for package, folder in _FOLDERS.items()
        for file in (ROOT / folder).rglob("[!.]*.*")
        if file.suffix != ".pyc"
    }
    with zipfile.ZipFile(wheel) as archive:
        return sorted(wanted.difference(archive.namelist()))


def install(wheel: Path, environment: Path) -> Path:
    """Gives the folder of the environment's programs."""
    venv.create(environment, symlinks=os.name != "nt")
    places = sysconfig.get_paths("venv", {"base": str(environment), "platbase": str(environment)})
    subprocess.run([*_PIP, "--python", environment, "install", "--no-deps", wheel], check=True)
    # Python reads no .pth file in a folder named by one, so the checkout stays out of sight.
    Path(places["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return Path(places["scripts"])


def use(programs: Path, scratch: Path) -> None:
    example = shutil.copy(ROOT / "resources" / "examples" / "synthetic_fund_navs.csv", scratch)
    for program, *words in (
        ("nsom", "--version"),
        ("python", "-I", ROOT / "packaging" / "try_installed.py"),
        ("nsom-fill", example, "--method", "mean", "-o", "filled.csv"),
    ):
        subprocess.run([programs / program, *words], cwd=scratch, check=True, timeout=300)
    if _blanks(scratch / "filled.csv") >= _blanks(Path(example)):
        sys.exit("The installed nsom-fill filled nothing.")


def _blanks(file: Path) -> int:
    return sum(line.split(",").count("") for line in file.read_text("utf-8").splitlines())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        wheel = build(scratch)
        if absent := absent_from(wheel):
            sys.exit(f"{wheel.name} lacks {', '.join(absent)}.")
        use(install(wheel, scratch / "environment"), scratch)
    print(f"Built and tried {wheel.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
