"""The container of a project: a sealed zip of named parts, with the format's version."""

import hashlib
import io
import json
import zipfile
import zlib
from pathlib import Path

from cattrs import ForbiddenExtraKeysError

from nsom_engine import __version__
from nsom_engine.support.errors import ProjectError
from nsom_engine.support.progress import Progress

FORMAT_VERSION = 2

MISFITS = (ValueError, TypeError, LookupError, AttributeError, EOFError, ForbiddenExtraKeysError)
"""What is raised by a part that does not have the shape of its format."""

_COVER, _KIND = "nsom.json", "NSOM project"
_PIECE = 1 << 22
# Packing a large part would take longer than all the rest of a save.
_LARGEST_PACKED = 4_000_000
_MOST_BYTES = 8_000_000_000
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, KeyError)

Parts = dict[str, bytes]


def packed(parts: Parts, progress: Progress) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, part in parts.items():
            entry = zipfile.ZipInfo(name)
            is_small = len(part) <= _LARGEST_PACKED
            entry.compress_type = zipfile.ZIP_DEFLATED if is_small else zipfile.ZIP_STORED
            entry.file_size = len(part)
            with archive.open(entry, "w") as stream:
                for start in range(0, len(part), _PIECE):
                    progress.check()
                    stream.write(part[start : start + _PIECE])
        cover = {"kind": _KIND, "format": FORMAT_VERSION, "written_by": __version__}
        archive.writestr(zipfile.ZipInfo(_COVER), json.dumps(cover | {"seal": _seal(archive)}))
    return content.getvalue()


def unpacked(path: Path, progress: Progress) -> tuple[Parts, int]:
    """Also the version of their format."""
    try:
        file = path.open("rb")
    except FileNotFoundError:
        raise ProjectError(f"There is no file {path}. Check its name and folder.") from None
    except OSError as error:
        raise ProjectError(f"{path} cannot be opened: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            version = _checked_version(archive, path, progress)
            names = [name for name in archive.namelist() if name != _COVER]
            return {name: _read(archive, name, progress) for name in names}, version
    except _FAULTS as error:
        raise damaged(path) from error


def damaged(path: Path) -> ProjectError:
    return ProjectError(
        f"{path.name} is damaged or cut short, was changed by another program, or is not an NSOM "
        "project. Open a backup of it, or the sheet that it was made from."
    )


def _checked_version(archive: zipfile.ZipFile, path: Path, progress: Progress) -> int:
    entries = archive.infolist()
    if sum(entry.file_size for entry in entries) > _MOST_BYTES or any(
        entry.file_size > _LARGEST_PACKED and entry.compress_type != zipfile.ZIP_STORED
        for entry in entries
    ):
        raise damaged(path)
    cover = json.loads(_read(archive, _COVER, progress))
    if not isinstance(cover, dict) or cover["kind"] != _KIND or type(cover["format"]) is not int:
        raise damaged(path)
    if cover["format"] > FORMAT_VERSION:
        raise ProjectError(
            f"{path.name} was saved by a later version of NSOM, in format {cover['format']}. "
            f"This one, {__version__}, reads up to format {FORMAT_VERSION}. Update NSOM to open it."
        )
    if cover["seal"] != _seal(archive) or cover["format"] < 1:
        raise damaged(path)
    return cover["format"]


def _seal(archive: zipfile.ZipFile) -> str:
    """Reading a part checks it against its CRC; this checks that the parts belong together."""
    entries = sorted((e.filename, e.file_size, e.CRC) for e in archive.infolist())
    listing = json.dumps([entry for entry in entries if entry[0] != _COVER])
    return hashlib.sha256(listing.encode()).hexdigest()


def _read(archive: zipfile.ZipFile, name: str, progress: Progress) -> bytes:
    content = io.BytesIO()
    with archive.open(name) as stream:
        while piece := stream.read(_PIECE):
            progress.check()
            content.write(piece)
    return content.getvalue()
