"""A piece of work as one file, and that work repeated on a newer sheet. Light to import."""

from pathlib import Path
from typing import TYPE_CHECKING

from nsom_engine.support.lazy import loaded_on_use

__all__ = [
    "SUFFIX",
    "CarriedOver",
    "Project",
    "Revision",
    "carry_over",
    "is_project",
    "open_project",
    "revisions_summary",
    "save_project",
]

if TYPE_CHECKING:
    from nsom_engine.projects.next_month import CarriedOver, Revision, carry_over, revisions_summary
    from nsom_engine.projects.project import Project
    from nsom_engine.projects.storing import open_project, save_project

SUFFIX = ".nsom"


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


_HOMES = {
    "CarriedOver": "next_month",
    "Project": "project",
    "Revision": "next_month",
    "carry_over": "next_month",
    "open_project": "storing",
    "revisions_summary": "next_month",
    "save_project": "storing",
}
__getattr__ = loaded_on_use(__name__, _HOMES)
