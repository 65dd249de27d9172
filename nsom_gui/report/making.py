"""Puts a report together and on disk. It runs on a worker."""

from functools import partial
from pathlib import Path

from nsom_engine.support.progress import Progress
from nsom_engine.writing import SourceOverwrite
from nsom_engine.writing.atomic import require_writable, write_all
from nsom_gui.report import account, evidence, markup, record
from nsom_gui.report.main_thread import Errands
from nsom_gui.report.offscreen import Easel
from nsom_gui.report.pdf import Pages
from nsom_gui.report.subject import Subject

_SECTIONS = (
    account.in_brief,
    account.what_was_missing,
    account.what_was_done,
    evidence.validation,
    evidence.the_fills,
    evidence.groups,
    evidence.risk,
    record.changes_by_hand,
    record.things_to_check,
    record.how_to_reproduce,
)


def write_report(subject: Subject, path: Path, errands: Errands, progress: Progress) -> None:
    require_writable(path)
    if subject.sheet.source.is_at(path):
        raise SourceOverwrite(f"{path} is the file that was read. Choose another name.")
    is_web_page = path.suffix.lower() == ".html"
    progress.begin("Writing the report", until=1 if is_web_page else 0.7)
    easel = Easel(errands, progress)
    parts: list[str] = []
    for section in _SECTIONS:
        parts += filter(None, section(subject, easel))
        progress.advance(1 / len(_SECTIONS))
    if is_web_page:
        content = markup.web_page(subject.title, "\n".join(parts)).encode(errors="replace")
    else:
        content = _as_pdf(subject.title, parts, errands, progress)
    write_all({path: content}, subject.sheet.source.permissions, progress)


def _as_pdf(title: str, parts: list[str], errands: Errands, progress: Progress) -> bytes:
    progress.begin("Laying out the pages", until=1)
    pages = errands.run(partial(Pages, title), progress)
    try:
        for part in parts:
            errands.run(partial(pages.add, part), progress)
        steps = errands.run(pages.painting, progress)
        for step in steps:
            errands.run(step, progress)
            progress.advance(1 / len(steps))
        return errands.run(pages.close, progress)
    finally:
        errands.leave(pages.close)
