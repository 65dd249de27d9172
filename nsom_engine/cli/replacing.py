"""What `nsom-fill` may replace without `--overwrite`: only what it can make again."""

import os
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from pathlib import Path, PurePath

from nsom_engine import projects
from nsom_engine.projects import Project
from nsom_engine.reading import Sheet
from nsom_engine.support.errors import NsomError, WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing import ledger
from nsom_engine.writing.targets import targets_for

_NOT_OURS = (
    "is not an export that NSOM can make again: it may have been changed, filled in place or "
    "given values by hand"
)


def require_free(
    sheet: Sheet, exports: Iterable[Path], clean: bool, stored: Project | None
) -> None:
    """`stored` is the project that the call was given, whose source may lie anywhere."""
    at_hand = cache(lambda: _inputs(sheet, stored))
    for path in exports:
        if sheet.source.is_at(path) and not (stored and stored.sheet is sheet):
            raise _refusal(path, "is the input itself")
        if stored and path.is_file() and _may_be_source(path, stored):
            raise _refusal(path, "may be the file that the project was made from")
        for each in filter(os.path.lexists, targets_for(sheet, path, clean, True)):
            if not (ledger.is_replaceable(each) or ledger.is_replaceable(each, at_hand())):
                raise _refusal(each, _NOT_OURS)


def _inputs(sheet: Sheet, stored: Project | None) -> ledger.Inputs:
    """The sources and the values set by hand that this call has."""
    if stored is None:
        return ledger.inputs_of(sheet.source, {})
    inputs = ledger.inputs_of(stored.sheet.source, stored.corrections)
    if stored.sheet is sheet:
        return inputs
    options = {field.name: getattr(sheet.options, field.name) for field in fields(sheet.options)}
    carried = projects.carry_over(stored, sheet.source, Progress(), **options).project
    return inputs | ledger.inputs_of(sheet.source, carried.corrections)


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
    is_namesake = PurePath(source.name).name.casefold() == path.name.casefold()
    return is_namesake or source.is_copied_at(path)


def _refusal(path: Path, cause: str) -> WriteError:
    return WriteError(f"{path} {cause}. Choose another name, or add --overwrite to replace it.")
