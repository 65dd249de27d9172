"""The report's opening: the outcome in brief, what was missing, and what was done about it."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from nsom_engine import __version__
from nsom_engine.data.status import EXPLAINED, Status
from nsom_engine.data.survey import count_statuses
from nsom_engine.registry import METHODS
from nsom_engine.report import data_figures
from nsom_engine.report.assumed import statements_of
from nsom_engine.report.blocks import (
    Block,
    Bullets,
    FigureRow,
    Heading,
    Paragraph,
    Table,
    cut_short,
)
from nsom_engine.report.context import Context, Outcome
from nsom_engine.report.wording import added_estimates, column_nouns, count_missing
from nsom_engine.results.summary import headline
from nsom_engine.support.wording import counted, some

_MOST_NOTES, _MOST_ASSUMPTIONS = 20, 60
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
_OUTCOMES = {
    Outcome.REPORTED: "Reported",
    **dict.fromkeys((Outcome.FILLED, Outcome.LATE, Outcome.BY_HAND), "Filled"),
    **dict.fromkeys((Outcome.BLANK, Outcome.REJECTED), "Left blank"),
    Outcome.EARLIER: "Earlier fill",
    Outcome.FORMULA: "Formula kept",
    Outcome.STRAY: "Text kept",
}
_REASONS = {
    Status.OBSERVED: "kept as it is",
    Status.FILLED: "a gap among reported values",
    Status.BLANK_EARLIER_FILL: "filled in an earlier export, and not learnt from",
}


def in_brief(context: Context) -> Iterator[Block]:
    sheet, result, now = context.sheet, context.result, datetime.now().astimezone()
    yield Heading("Report on filled gaps", 1)
    yield Paragraph(sheet.name)
    yield Paragraph(f"Made by NSOM {__version__} on {now:%Y-%m-%d at %H:%M %Z}.", "aside")
    yield Paragraph(headline(result, context.unit().write), "lead")
    yield Paragraph(_ONLY_GAPS)
    if result.notes:
        yield Heading("Cautions", 3)
        yield from _notes(result.notes)


def what_was_missing(context: Context) -> Iterator[Block]:
    counts, status = count_statuses(context.status), context.status
    missing = count_missing(counts)
    touched = int(
        np.count_nonzero(np.isin(status, (Status.OBSERVED, *EXPLAINED), invert=True).any(axis=0))
    )
    columns = counted(status.shape[1], *column_nouns(context.survey))
    yield Heading("What was missing")
    yield Paragraph(f"The sheet was read as {context.sheet.summary}.")
    yield from _notes(context.sheet.notes)
    yield Paragraph(
        f"Of its {counted(status.size, 'cell')}, {missing:,} ({_share(missing, status.size)}) had "
        f"no reported value to use, in {touched:,} of {columns}."
    )
    rows = [
        (_OUTCOMES[Outcome.of(each)], _why(each), f"{count:,}", _share(count, status.size))
        for each, count in counts.items()
    ]
    yield Table(("Outcome", "Why", "Cells", "Share"), rows, text_columns=(0, 1))
    yield FigureRow([data_figures.gaps(context)])


def what_was_assumed(context: Context) -> Iterator[Block]:
    overruled = context.result.settings.overruled
    if not (statements := statements_of(context.survey.assumptions)):
        return
    # What the user overruled must not be cut off.
    statements.sort(key=lambda each: not each.share_in(overruled))
    yield Heading("What was assumed")
    yield Paragraph(
        "NSOM found these in the reported values. One that the user overruled changed no fill, "
        "and the blanks that it would have explained were taken for gaps."
    )
    rows = [
        (
            each.text,
            {0.0: "Applied", 1.0: "Overruled"}.get(each.share_in(overruled), "Partly overruled"),
            f"{each.blanks:,}" if each.blanks else "–",
        )
        for each in statements[:_MOST_ASSUMPTIONS]
    ]
    yield Table(("Assumption", "Use", "Blanks"), rows, text_columns=(0, 1))
    yield from cut_short(len(rows), len(statements), "assumptions", "The window lists them all.")


def what_was_done(context: Context) -> Iterator[Block]:
    result, settings = context.result, context.result.settings
    method = METHODS[settings.method]
    yield Heading("What was done")
    how = method.description
    if settings.past_only:
        how = f"{_FROM_THE_PAST.get(settings.method, '')} {_PAST_ONLY}".strip()
    yield Paragraph(f"Method: {method.title}. {how}")
    kind = _BEST if result.draw_seed is None else _DRAWN.format(seed=result.draw_seed)
    if np.isfinite(result.fills.lower).any():
        kind += f" A number’s range should hold its true value {settings.coverage:.0%} of the time."
    yield Paragraph(kind)
    if result.added:
        survey, alike = context.survey, dict[str, list[int]]()
        for each in result.added:
            alike.setdefault(survey.rhythms[each].span, []).append(each)
        for span, columns in alike.items():
            yield Paragraph(
                f"Each figure in {some(columns, context.name)} covers {span}, and stays as it is. "
                f"A new column beside it holds {added_estimates(survey)} that make it up."
            )
    if weights := sorted(result.evidence.weights, key=lambda member: -member.weight):
        yield Heading("What the fills are made of", 3)
        yield Paragraph(
            "The fills blend these estimates. Each weight is an average over the filled cells."
        )
        rows = [(each.title, each.description, f"{each.weight:.1%}") for each in weights]
        yield Table(("Member", "What it does", "Weight"), rows, text_columns=(0, 1))


def _notes(notes: tuple[str, ...]) -> Iterator[Block]:
    yield Bullets(notes[:_MOST_NOTES])
    yield from cut_short(_MOST_NOTES, len(notes), "notes")


def _why(status: Status) -> str:
    words = _REASONS.get(status, status.reason)
    return words[0].upper() + words[1:]


def _share(count: int, total: int) -> str:
    share = count / max(total, 1)
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"
