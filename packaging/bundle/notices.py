"""The licence notices of whatever the bundle holds, found from its files."""

import platform
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from contents import HERE, ROOT

NOTICES = "THIRD-PARTY-NOTICES.txt"

_IS_NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CODE = {".py", ".pyc", ".pyi"}
# These wheels carry no licence text.
_SUPPLIED = {
    "pyside6_essentials": ("Qt.txt", "LGPL-3.0.txt", "GPL-3.0.txt", "ICU.txt"),
    "shiboken6": ("Qt.txt",),
}
_RULE = "=" * 79


def notices_for(sources: Iterable[str]) -> str:
    """`sources` are the files that were bundled."""
    sections = {f"Python {platform.python_version()}": [_python_licence()]}
    for package in _owners({Path(source).resolve() for source in sources}):
        if not (texts := list(_texts_of(package))):
            raise LookupError(f"{package.name} has no licence text. Add it to {HERE / 'licences'}.")
        sections[f"{package.name} {package.version}"] = texts
    listing = "".join(f"  {title}\n" for title in sections)
    return f"NSOM is distributed with this software of others:\n\n{listing}" + "".join(
        f"\n{_RULE}\n{title}\n{_RULE}\n"
        + "".join(
            f"\n--- {file.name} ---\n\n{file.read_text('utf-8', 'replace')}" for file in files
        )
        for title, files in sections.items()
    )


def _owners(files: set[Path]) -> list[Distribution]:
    owners, unclaimed = {}, set(files)
    for package in distributions():
        if package.name != "nsom" and (own := files.intersection(_files_of(package))):
            owners[package.name.lower()] = package
            unclaimed -= own
    homes = (ROOT, Path(sys.base_prefix).resolve())
    if strays := [file for file in unclaimed if not any(map(file.is_relative_to, homes))]:
        print("No licence notice is known for:", *sorted(strays), sep="\n  ", file=sys.stderr)
    return [owners[name] for name in sorted(owners)]


def _files_of(package: Distribution) -> Iterator[Path]:
    return (Path(file.locate()).resolve() for file in package.files or ())


def _texts_of(package: Distribution) -> Iterator[Path]:
    yield from (HERE / "licences" / name for name in _SUPPLIED.get(package.name.lower(), ()))
    for file in package.files or ():
        if _IS_NOTICE.search(str(file)) and file.suffix not in _CODE:
            yield Path(file.locate())


def _python_licence() -> Path:
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    for file in (place / "LICENSE.txt" for place in places):
        if file.exists():
            return file
    raise LookupError(f"This Python has no LICENSE.txt in {places[0]}.")
