"""The report's opening: the outcome in brief, what was missing, and what was done about it."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from nsom_engine import __version__
from nsom_engine.data.status import Status
from nsom_engine.registry import METHODS
from nsom_engine.results.summary import headline
from nsom_engine.support.wording import counted, listed
from nsom_gui.common.words import column_nouns
from nsom_gui.plots.gaps import GapPlot
from nsom_gui.report import markup
from nsom_gui.report.drawings import gaps_overview
from nsom_gui.report.offscreen import Easel
from nsom_gui.report.subject import Subject

_MOST_NOTES = 20
_ONLY_GAPS = (
    "A fill is an estimate and not a reported value. Only cells that were empty, or that the user "
    "chose to treat as missing, were filled."
)
_PAST_ONLY = "Each fill uses nothing that was reported after its own date."
_FROM_THE_PAST = {
    "mean": "Fills with each column’s average so far.",
    "interpolate": "Repeats the last reported value.",
}
_BEST = "Each fill is the method’s best estimate, with no random noise added."
_DRAWN = (
    "Each fill is the best estimate with its random noise put back (a draw, with the seed {seed}), "
    "so that volatility and correlations stay realistic."
)


def in_brief(subject: Subject, _: Easel) -> Iterator[str]:
    sheet, result, now = subject.sheet, subject.result, datetime.now().astimezone()
    yield markup.heading("Report on filled gaps", 1)
    yield markup.paragraph(sheet.name)
    yield markup.paragraph(f"Made by NSOM {__version__} on {now:%Y-%m-%d at %H:%M %Z}.", "aside")
    yield markup.paragraph(headline(result, subject.unit().write), "lead")
    yield markup.paragraph(_ONLY_GAPS)
    if result.notes:
        yield markup.heading("Cautions", 3)
        yield from _notes(result.notes)


def what_was_missing(subject: Subject, easel: Easel) -> Iterator[str]:
    counts, status = subject.result.counts, subject.result.status
    missing = status.size - counts.get(Status.OBSERVED, 0)
    touched = int(np.count_nonzero((status != Status.OBSERVED).any(axis=0)))
    columns = counted(status.shape[1], *column_nouns(subject.survey))
    yield markup.heading("What was missing")
    yield markup.paragraph(f"The sheet was read as {subject.sheet.summary}.")
    yield from _notes(subject.sheet.notes)
    yield markup.paragraph(
        f"Of its {counted(status.size, 'cell')}, {missing:,} ({_share(missing, status.size)}) had "
        f"no usable value, in {touched:,} of {columns}."
    )
    rows = (
        (_outcome(each), _why(each), f"{count:,}", _share(count, status.size))
        for each, count in counts.items()
    )
    yield markup.table(("Outcome", "Why", "Cells", "Share"), rows, words=(0, 1))
    yield easel.row(gaps_overview(subject, easel), height=320, kind=GapPlot)


def what_was_done(subject: Subject, _: Easel) -> Iterator[str]:
    result, settings = subject.result, subject.result.settings
    method = METHODS[settings.method]
    yield markup.heading("What was done")
    how = method.description
    if settings.past_only:
        how = f"{_FROM_THE_PAST.get(settings.method, '')} {_PAST_ONLY}".strip()
    yield markup.paragraph(f"Method: {method.title}. {how}")
    kind = _BEST if result.draw_seed is None else _DRAWN.format(seed=result.draw_seed)
    if np.isfinite(result.fills.lower).any():
        kind += f" A number’s range should hold its true value {settings.coverage:.0%} of the time."
    yield markup.paragraph(kind)
    if result.added:
        names = listed(subject.name(each) for each in result.added)
        yield markup.paragraph(
            f"Each figure in {names} covers a quarter, and stays as it is. A new column beside it "
            "holds monthly estimates that compound to that figure."
        )
    if weights := sorted(result.evidence.weights, key=lambda member: -member.weight):
        yield markup.heading("What the fills are made of", 3)
        yield markup.paragraph(
            "The fills blend these estimates. Each weight is an average over the filled cells."
        )
        rows = ((each.title, each.description, f"{each.weight:.1%}") for each in weights)
        yield markup.table(("Member", "What it does", "Weight"), rows, words=(0, 1))


def _notes(notes: tuple[str, ...]) -> Iterator[str]:
    yield markup.bullets(notes[:_MOST_NOTES])
    yield markup.cut_short(_MOST_NOTES, len(notes), "notes")


def _outcome(status: Status) -> str:
    return "Filled" if status.is_filled else "Left blank" if status.is_blank else "Reported"


def _why(status: Status) -> str:
    plain = {Status.OBSERVED: "kept as it is", Status.FILLED: "a gap among reported values"}
    words = plain.get(status, status.reason)
    return words[0].upper() + words[1:]


def _share(count: int, total: int) -> str:
    share = count / max(total, 1)
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"
