"""Copies of unsaved work on disk. Each is locked by the window that it belongs to."""

from __future__ import annotations

import json
import secrets
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile

from nsom_engine.projects.project import Project
from nsom_engine.support.progress import Progress
from nsom_gui.document.origin import Opened, read_project, write_project, written_at

_ONLY_THE_USER = 0o700


@dataclass(frozen=True)
class Label:
    """Where the work belongs, which a project itself does not record."""

    name: str = "a sheet"
    source: str = ""
    project: str = ""


class RecoveryCopy:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._work, self._label = folder / "work.nsom", folder / "label.json"
        self._lock = QLockFile(f"{folder}.lock")
        # A lock then lapses only when its process has gone, however old it is.
        self._lock.setStaleLockTime(0)

    @classmethod
    def new(cls, store: Path) -> RecoveryCopy:
        store.mkdir(_ONLY_THE_USER, parents=True, exist_ok=True)
        copy = cls(store / secrets.token_hex(8))
        if not copy.claim():
            raise PermissionError(f"{store} cannot be written to.")
        copy.folder.mkdir(_ONLY_THE_USER)
        return copy

    @classmethod
    def abandoned(cls, store: Path) -> RecoveryCopy | None:
        """The latest that no running window holds. It is the caller's until it is released."""
        try:
            copies = [cls(each) for each in store.iterdir() if each.is_dir()]
        except OSError:
            return None
        for copy in sorted(copies, key=lambda each: each.written_at, reverse=True):
            if copy.claim():
                if copy.written_at:
                    return copy
                copy.remove()  # its first write never ended
        return None

    @property
    def written_at(self) -> float:
        return written_at(self._work)

    @property
    def label(self) -> Label:
        with suppress(OSError, ValueError, TypeError):
            label = Label(**json.loads(self._label.read_bytes()))
            if all(isinstance(each, str) for each in asdict(label).values()):
                return label
        return Label()

    def write(self, work: Project, label: Label, progress: Progress) -> None:
        """On a worker."""
        write_project(work, self._work, progress)
        self._work.chmod(0o600)
        if label != self.label:
            self._label.write_text(json.dumps(asdict(label)), "utf-8")

    def read(self, progress: Progress) -> Opened:
        """On a worker. Exports are offered the original's folder, and never this one."""
        project, source = read_project(self._work, progress), self.label.source
        project.sheet.source.path = Path(source) if source else None
        return Opened.of(project, progress)

    def claim(self) -> bool:
        return self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()
