"""Puts a report together, and on disk."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from nsom_engine.report import audit, evidence, overview
from nsom_engine.report.blocks import Block, Report
from nsom_engine.report.context import Context
from nsom_engine.report.html import web_page
from nsom_engine.support.errors import WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing.atomic import require_writable, write_all
from nsom_engine.writing.targets import SourceOverwrite

if TYPE_CHECKING:
    from nsom_engine.projects import Project
    from nsom_engine.reading import Source

SECTIONS = (
    overview.in_brief,
    overview.what_was_missing,
    overview.what_was_assumed,
    overview.what_was_done,
    evidence.validation,
    evidence.most_filled,
    evidence.maps,
    evidence.clusters,
    evidence.risk,
    audit.changes_by_hand,
    audit.checks,
    audit.how_to_reproduce,
)
Renderer = Callable[[Report, Progress], bytes]

_START = b"<!DOCTYPE html>"
_SHARE_BEFORE_RENDERING = 0.7


def write_report(
    project: Project,
    path: str | os.PathLike[str],
    progress: Progress | None = None,
    render: Renderer | None = None,
) -> None:
    """A web page, unless `render` makes something else of it."""
    path, progress, source = Path(path), progress or Progress(), project.sheet.source
    require_report_path(path, source, is_web_page=render is None)
    progress.begin("Writing the report", until=_SHARE_BEFORE_RENDERING if render else 1)
    content = (render or _sealed_page)(build_report(project, progress), progress)
    write_all({path: content}, source.permissions, progress)


def require_report_path(path: Path, source: Source, is_web_page: bool = True) -> None:
    """Fail before the work of a fill whose report could not be kept."""
    require_writable(path)
    if source.is_at(path):
        raise SourceOverwrite(f"{path} is the file that was read. Choose another name.")
    if is_web_page and path.suffix.lower() not in (".html", ".htm"):
        raise WriteError(f"{path} cannot be written: the report is a web page. End it in .html.")


def build_report(project: Project, progress: Progress | None = None) -> Report:
    outer = progress or Progress()
    # The stages of the work within stay out of the report's own.
    inner = Progress(lambda _: outer.check())
    context = Context(project.sheet, project.completion(inner), inner)
    blocks: list[Block] = []
    for section in SECTIONS:
        blocks += section(context)
        outer.advance(1 / len(SECTIONS))
    return Report(f"Report on the gaps in {project.sheet.name}", blocks)


def is_own_report(path: Path) -> bool:
    """Whether it is a web page that NSOM wrote, and nobody has changed since."""
    with suppress(OSError):
        if not path.is_file():
            return False
        with path.open("rb") as file:
            content = _START + file.read() if file.read(len(_START)) == _START else b""
        return content.endswith(_seal(content[: -len(_seal(b""))]))
    return False


def _sealed_page(report: Report, _: Progress) -> bytes:
    page = web_page(report).encode(errors="replace")
    return page + _seal(page)


def _seal(page: bytes) -> bytes:
    return f"<!-- NSOM report. SHA-256 of all above: {sha256(page).hexdigest()} -->\n".encode()
