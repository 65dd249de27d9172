"""What `nsom-fill` may replace without `--overwrite`: only what it can make again."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePath

from nsom_engine import projects
from nsom_engine.projects import Project
from nsom_engine.reading import Sheet
from nsom_engine.support.errors import NsomError, WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing.exporting import targets_for
from nsom_engine.writing.own_exports import own_files


def require_free(
    sheet: Sheet, exports: Iterable[Path], clean: bool, stored: Project | None
) -> None:
    """`stored` is the project that the call was given, whose source may lie anywhere."""
    for path in exports:
        if sheet.source.is_at(path) and not (stored and stored.sheet is sheet):
            raise _refusal(path, "is the input itself")
        if stored and path.is_file() and _may_be_source(path, stored):
            raise _refusal(path, "may be the file that the project was made from")
        taken = [each for each in targets_for(sheet, path, clean, True) if os.path.lexists(each)]
        own = own_files(path) if taken else set()
        for each in taken:
            if each not in own:
                raise _refusal(each, "is not an export of NSOM’s, or has been changed since")


def require_no_edits_lost(path: Path, work: Project, progress: Progress) -> None:
    if not os.path.lexists(path):
        return
    try:
        old = projects.open_project(path, progress)
    except NsomError:
        raise _refusal(path, "is not a project that this version can open") from None
    are_kept = (
        old.sheet.source.data == work.sheet.source.data
        and old.corrections.items() <= work.corrections.items()
        and old.settings.distrusted <= work.settings.distrusted
    )
    if (old.corrections or old.settings.distrusted) and not are_kept:
        raise _refusal(path, "holds edits made by hand")


def _may_be_source(path: Path, project: Project) -> bool:
    source = project.sheet.source
    if PurePath(source.name).name.casefold() == path.name.casefold():
        return True
    return path.stat().st_size == len(source.data) and path.read_bytes() == source.data


def _refusal(path: Path, cause: str) -> WriteError:
    return WriteError(f"{path} {cause}. Choose another name, or add --overwrite to replace it.")
