"""A worker's part in saving, opening and applying a project. Nothing here uses Qt."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nsom_engine import projects
from nsom_engine.support.progress import Progress
from nsom_gui.common.loading import load_projects
from nsom_gui.document.origin import Opened

if TYPE_CHECKING:
    from nsom_engine.projects import Project


@dataclass(frozen=True)
class Reopened:
    """A project, ready to be shown."""

    project: Project
    opened: Opened

    @classmethod
    def of(cls, project: Project, progress: Progress) -> Reopened:
        if project.result is not None:
            _ = project.result.counts  # cached here, and not on the window's thread
        return cls(project, Opened.of_project(project, progress))

    @classmethod
    def read(cls, path: Path, progress: Progress) -> Reopened:
        return cls.of(read_project(path, progress), progress)


def read_project(path: Path, progress: Progress) -> Project:
    load_projects(progress)
    return projects.open_project(path, progress)


def write_project(project: Project, path: Path, progress: Progress) -> None:
    load_projects(progress)
    projects.save_project(project, path, progress)


def written_at(path: Path) -> float:
    """In seconds since the epoch; 0 if there is no such file to be seen."""
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
