"""Wraps the bundle as a package for Debian and Ubuntu."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import icon_files
from contents import HERE
from notices import NOTICES

from nsom_engine import __version__

TOOLS = ("dpkg-deb", "dpkg-shlibdeps")

_HOME = Path("usr/lib/nsom")
# The field is required. The domain .invalid is reserved, so this reaches nobody.
_NO_MAINTAINER = "NSOM <nobody@nsom.invalid>"
# Qt does without this plugin on a desktop that has no GTK.
_OPTIONAL = "libqgtk3.so"


def build_package(bundle: Path) -> Path:
    architecture = _output("dpkg", "--print-architecture")
    package = bundle.with_name(f"nsom_{__version__}_{architecture}.deb")
    with tempfile.TemporaryDirectory(dir=bundle.parent) as scratch:
        root = Path(scratch, "debian", "nsom")
        _lay_out(bundle, root)
        files = [path for path in root.rglob("*") if path.is_file() and not path.is_symlink()]
        control = (HERE / "linux" / "control").read_text("utf-8")
        control_file = _place(root / "DEBIAN" / "control")
        control_file.write_text(
            control.format(
                version=__version__,
                architecture=architecture,
                maintainer=os.environ.get("NSOM_MAINTAINER", _NO_MAINTAINER),
                kilobytes=sum(file.stat().st_size for file in files) // 1024,
                libraries=_system_libraries(files, Path(scratch)),
            ),
            "utf-8",
        )
        _let_everyone_read(root)
        _output("dpkg-deb", "--root-owner-group", "-Zzstd", "-z6", "--build", root, package)
    return package


def _lay_out(bundle: Path, root: Path) -> None:
    shutil.copytree(bundle, root / _HOME, symlinks=True)
    for program in ("nsom", "nsom-fill"):
        _place(root / "usr" / "bin" / program).symlink_to(Path("..", "lib", "nsom", program))
    share = root / "usr" / "share"
    icons = share / "icons" / "hicolor"
    for source, place in (
        (HERE / "linux" / "nsom.desktop", share / "applications" / "nsom.desktop"),
        (HERE / "linux" / "nsom.xml", share / "mime" / "packages" / "nsom.xml"),
        (bundle / NOTICES, share / "doc" / "nsom" / "copyright"),
        (icon_files.DRAWING, icons / "scalable" / "apps" / "nsom.svg"),
    ):
        shutil.copyfile(source, _place(place))
    for size in icon_files.SIZES:
        icon_files.write_png(size, _place(icons / f"{size}x{size}" / "apps" / "nsom.png"))


def _system_libraries(files: list[Path], scratch: Path) -> str:
    """The packages that the bundle's machine code links to, with their lowest versions."""
    code = [file for file in files if file.name != _OPTIONAL and _is_machine_code(file)]
    (scratch / "debian" / "control").touch()
    own = {f"-l{file.parent}" for file in code if file.name.startswith("lib")}
    found = _output("dpkg-shlibdeps", "-O", "--warnings=0", *own, *code, folder=scratch)
    return found.removeprefix("shlibs:Depends=")


def _is_machine_code(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(4) == b"\x7fELF"


def _let_everyone_read(root: Path) -> None:
    """Whatever the builder's umask."""
    programs = {root / _HOME / "nsom", root / _HOME / "nsom-fill"}
    for path in (root, *root.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or path in programs else 0o644)


def _place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _output(*command: str | Path, folder: Path | None = None) -> str:
    ended = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True)
    return ended.stdout.strip()
