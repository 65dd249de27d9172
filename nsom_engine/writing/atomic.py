"""Puts a set of files on disk, all of them or none."""

import errno
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nsom_engine.support.errors import WriteError
from nsom_engine.support.permissions import Permissions, create
from nsom_engine.support.progress import Progress

_PIECE = 1 << 23
_DAY = 86_400
_CLOSE_IT = "If it is open in Excel or another program, close it there; or choose another name."
_CAUSES = {
    errno.ENOSPC: "the disk is full. Free some space, or choose another disk.",
    errno.EDQUOT: "your share of the disk is full. Free some space, or choose another disk.",
    errno.EROFS: "its folder is read-only. Choose another folder.",
    errno.ENOENT: "its folder does not exist. Create it, or choose another.",
    errno.ENAMETOOLONG: "its name is too long.",
}


def require_writable(path: Path) -> None:
    """Fail before the work of composing a file that could not be kept."""
    try:
        cause = _obstacle(path)
    except OSError as error:
        cause = _cause(error)
    if cause:
        raise WriteError(f"{path} cannot be written: {cause}")


def _obstacle(path: Path) -> str:
    if not path.parent.is_dir():
        return _CAUSES[errno.ENOENT]
    if not os.access(path.parent, os.W_OK):
        return _CAUSES[errno.EROFS]
    if not path.exists():
        return ""
    if not path.is_file():
        return "it is a folder or a device. Give a file's name."
    if not os.access(path, os.W_OK):
        return "it is read-only. Choose another name."
    # Only Windows stops an open file being replaced, but the program's next save would undo ours.
    for lock in (f"~${path.name}", f".~lock.{path.name}#"):
        if os.path.lexists(path.with_name(lock)):
            return (
                "it is open in a spreadsheet program. Close it there, or choose another name. "
                f"If it is not open, delete {lock} beside it."
            )
    return ""


def _cause(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return f"it is locked, or its folder is read-only. {_CLOSE_IT}"
    return _CAUSES.get(error.errno or 0, f"{error.strerror or error}.")


def write_all(contents: dict[Path, bytes], source: Permissions | None, progress: Progress) -> None:
    with replacing(list(contents), source, progress) as files:
        for file, content in zip(files, contents.values(), strict=True):
            for start in range(0, len(content), _PIECE):
                progress.check()
                file.write(content[start : start + _PIECE])


@contextmanager
def replacing(
    paths: list[Path], source: Permissions | None, progress: Progress
) -> Iterator[list[BinaryIO]]:
    """Files to write to, which take the places of `paths` if the block ends well.

    The first is the one that matters most, so it is the last to be replaced. None is more readable
    than `source`.
    """
    staged: dict[Path, Path] = {}
    replaced: dict[Path, Path | None] = {}
    path = main = paths[0].resolve()
    try:
        with ExitStack() as stack:
            files: list[BinaryIO] = []
            for path in map(Path.resolve, paths):
                _remove_abandoned(path)
                staged[path] = _beside(path)
                file = create(staged[path], Permissions.of(path), source)
                files.append(stack.enter_context(file))
            path = main
            yield files
            for file in files:
                file.flush()
                os.fsync(file.fileno())
        progress.check()
        for path in reversed(staged):
            if path != main:
                replaced[path] = path.replace(_beside(path)) if path.exists() else None
            staged[path].replace(path)
    except BaseException as error:
        for earlier, backup in replaced.items():
            with suppress(OSError):
                if backup:
                    backup.replace(earlier)
                else:
                    earlier.unlink()
        _remove(list(staged.values()))
        if isinstance(error, OSError):
            raise WriteError(f"{path} cannot be written: {_cause(error)}") from error
        raise
    _remove([backup for backup in replaced.values() if backup])


def _beside(path: Path) -> Path:
    return path.with_name(f".nsom-{secrets.token_hex(6)}.tmp")


def _remove_abandoned(path: Path) -> None:
    """What a killed program left beside it a day or more ago."""
    with suppress(OSError):
        left = path.parent.glob(f".nsom-{'[0-9a-f]' * 12}.tmp")
        _remove([each for each in left if time.time() - each.stat().st_ctime > _DAY])


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
