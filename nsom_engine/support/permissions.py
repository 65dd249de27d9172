"""Who may read a file, so that what is made from it is open to nobody else."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

_OWNER = stat.S_IRUSR | stat.S_IWUSR
_ANYONE = 0o666


@dataclass(frozen=True)
class Permissions:
    mode: int
    group: int

    @classmethod
    def of(cls, path: Path) -> "Permissions | None":
        """None if there is no such file."""
        try:
            found = path.stat()
        except OSError:
            return None
        mode = stat.S_IMODE(found.st_mode)
        # Under an access list, the group's bits are only a ceiling for those whom it names.
        with suppress(AttributeError, OSError):
            if "system.posix_acl_access" in os.listxattr(path):
                mode &= ~stat.S_IRWXG
        return cls(mode, found.st_gid)


def create(path: Path, replaced: Permissions | None, source: Permissions | None) -> BinaryIO:
    """A new file that is no more open than its source, or than the file whose place it takes."""
    limits = [limit for limit in (source, replaced) if limit]
    mode = _ANYONE
    for limit in limits:
        mode &= limit.mode | _OWNER
        if limit.group != limits[0].group:
            mode = _without_a_group(mode)
    # Until it has the right group, it must not be open to the wrong one.
    first = _without_a_group(mode) if limits else mode
    file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, first))  # noqa: SIM115
    # Windows has neither call, and some disks keep no permissions.
    with suppress(AttributeError, OSError):
        if limits and first != mode:
            os.fchown(file.fileno(), -1, limits[0].group)
        if limits:
            os.fchmod(file.fileno(), mode if replaced else mode & ~_umask())
    return file


def make_folder(path: Path, source: Permissions | None) -> None:
    """With any parents that it lacks. A folder that is made is no more open than `source`."""
    if path.is_dir():
        return
    if path.parent != path:
        make_folder(path.parent, source)
    mode = (source.mode | stat.S_IRWXU) & 0o777 if source else 0o777
    path.mkdir(_without_a_group(mode), exist_ok=True)
    if source and _without_a_group(mode) != mode:
        with suppress(AttributeError, OSError):
            os.chown(path, -1, source.group)
            path.chmod(mode & ~_umask() | path.stat().st_mode & stat.S_ISGID)


def _without_a_group(mode: int) -> int:
    """Its members get what anyone gets."""
    return mode & ~stat.S_IRWXG | mode & (mode & stat.S_IRWXO) << 3


def _umask() -> int:
    """It can only be read by setting it. Other threads meanwhile get the strictest one."""
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
