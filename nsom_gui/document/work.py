"""The document as a project, and whether losing it would cost the user anything."""

from nsom_engine.projects.project import Project
from nsom_gui.document.document import Document

_SECONDS_WORTH_KEEPING = 15


def work_in(document: Document) -> Project:
    opened, results = document.opened, document.results
    return Project(
        opened.sheet,
        opened.options,
        document.settings,
        document.corrections,
        results.best,
        results.keeps_risk,
    )


def is_same_work(one: Project, other: Project | None) -> bool:
    if other is None or one.sheet is not other.sheet or one.result is not other.result:
        return False
    return _choices(one) == _choices(other)


def has_edits(work: Project) -> bool:
    """Those made cell by cell, which only a project can bring back."""
    return bool(work.corrections or work.settings.distrusted)


def is_slow_to_redo(work: Project) -> bool:
    settings, result = work.settings, work.result
    has_roles = work.options.roles or settings.roles != work.sheet.roles
    is_set_up = has_roles or settings.quantities or settings.bounds
    return bool(is_set_up or (result and result.seconds > _SECONDS_WORTH_KEEPING))


def _choices(work: Project) -> tuple[object, ...]:
    return work.options, work.settings, work.corrections, work.keeps_risk
