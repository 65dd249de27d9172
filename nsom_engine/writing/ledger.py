"""Tells an export that is as NSOM wrote it, and can be made again, from any other file.

The ledger is a private folder with an entry for each file written, named by the digest of the
file's name and content. An entry holds the digests of what it would take to make that file again.
Without the ledger no file is NSOM's own, so losing it loses no work.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from nsom_engine.reading.source import Source
from nsom_engine.support.folders import FOLDERS

Inputs = frozenset[str]
"""Digests of a source and of values set by hand in it."""

ANY_INPUTS: Inputs = frozenset()
"""For an export whose source is still there, and holds all that the user gave."""
LOST_INPUTS: Inputs = frozenset(["0"])
"""For an export that took its source's place."""

MOST_ENTRIES = 20_000


def inputs_of(source: Source, corrections: Mapping[tuple[int, int], object]) -> Inputs:
    edits = (
        f"{row},{column},{value}"
        for (row, column), value in corrections.items()
        if value is not None
    )
    return frozenset(_digest(source.checksum, edit) for edit in ("", *edits))


def record(paths: list[Path], needed: Inputs) -> None:
    """`paths` are an export and the files that were written beside it."""
    with suppress(OSError):
        _folder().parent.mkdir(0o700, parents=True, exist_ok=True)
        _folder().mkdir(0o700, exist_ok=True)
        for path in paths:
            _enter(_entry(path), needed)
        for beside in paths[1:]:
            _enter(_entry(beside, paths[0]), needed)
        _forget_the_oldest()


def is_replaceable(path: Path, at_hand: Inputs = ANY_INPUTS) -> bool:
    """`at_hand` are the inputs that will still exist once the file is gone."""
    with suppress(OSError):
        needed = _entry(path).read_text("ascii", "replace").split()
        # An entry that was cut short must not pass for one that needs nothing.
        return needed[-1:] == ["."] and at_hand.issuperset(needed[:-1])
    return False


def was_written_for(beside: Path, export: Path) -> bool:
    """Whether a list or mask is unchanged, and went with an export of this name."""
    with suppress(OSError):
        return _entry(beside, export).exists()
    return False


def _folder() -> Path:
    return FOLDERS.user_state_path / "exports"


def _entry(path: Path, *others: Path) -> Path:
    """The name counts, so that an export which the user has moved onto its source is theirs."""
    if not path.is_file():
        raise FileNotFoundError(path)
    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return _folder() / _digest(content, *(each.name for each in (path, *others)))


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()


def _enter(entry: Path, needed: Iterable[str]) -> None:
    with open(entry, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write("\n".join([*sorted(needed), "."]))


def _forget_the_oldest() -> None:
    entries = list(os.scandir(_folder()))
    if len(entries) > MOST_ENTRIES:
        entries.sort(key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
        for entry in entries[MOST_ENTRIES * 9 // 10 :]:
            Path(entry).unlink()
