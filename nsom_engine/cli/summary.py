"""The summary that `nsom-fill` prints."""

import os
import shlex
from collections.abc import Iterator, Sequence
from subprocess import list2cmdline

import numpy as np

from nsom_engine import projects
from nsom_engine.checks import Finding, things_to_check
from nsom_engine.data.status import Status
from nsom_engine.imputation.cautions import notes_on_assumptions, standing_assumptions
from nsom_engine.reading.sheet import Sheet
from nsom_engine.reading.units import shared_unit
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import Ranking
from nsom_engine.results.summary import NumberFormat, blank_lines, edge_blanks, error_text, headline
from nsom_engine.risk import risk_of
from nsom_engine.settings import Assumed
from nsom_engine.streaming import Streamed
from nsom_engine.support.wording import counted, listed, plain_number

_MOST_FINDINGS, _MOST_ASSUMPTIONS = 5, 30
_FIGURES = (
    ("Annual return", "annual_return", ".1%"),
    ("Volatility", "volatility", ".1%"),
    ("Max drawdown", "drawdown", ".1%"),
    ("Autocorrelation", "autocorrelation", ".2f"),
)


def check_lines(findings: Sequence[Finding]) -> list[str]:
    if not findings:
        return []
    lines = [f"{counted(len(findings), 'thing')} to check:"]
    lines += [f"  {finding.text}" for finding in findings[:_MOST_FINDINGS]]
    if len(findings) > _MOST_FINDINGS:
        lines.append(f"  And {len(findings) - _MOST_FINDINGS:,} more, which the window lists.")
    return lines


def risk_lines(sheet: Sheet, completion: Completion) -> list[str]:
    percent = sheet.percent_columns
    before, after = (risk_of(completion.survey, fills, percent) for fills in (None, completion))
    if not len(after.columns):
        return ["There are no risk figures: they need dated series of returns or NAVs."]
    names = ["Series", *map(str, sheet.frame.columns[after.columns])]
    width = max(map(len, names))
    table = [
        [name.ljust(width) for name in names],
        _aligned(["Filled", *(_text(share, ".0%") for share in after.share_filled)]),
    ]
    for title, name, form in _FIGURES:
        old, new = (_aligned([_text(x, form) for x in getattr(r, name)]) for r in (before, after))
        table.append(_aligned([title, *map(" -> ".join, zip(old, new, strict=True))]))
    rows = ["  " + "   ".join(cells) for cells in zip(*table, strict=True)]
    return ["Risk, from the reported cells -> after filling:", *rows]


def _text(number: float, form: str) -> str:
    return "n/a" if np.isnan(number) else format(number, "z" + form)


def _aligned(cells: list[str]) -> list[str]:
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


_MOST_REVISIONS = 200


def report_lines(sheet: Sheet, completion: Completion) -> Iterator[str]:
    numeric = np.flatnonzero(np.isfinite(completion.survey.values).any(axis=0))
    in_unit = shared_unit(sheet, completion.survey, numeric.tolist()).write
    yield f"{sheet.name}: {sheet.summary}"
    yield from sheet.notes
    yield headline(completion, in_unit)
    yield from blank_lines(completion.counts)
    if count := edge_blanks(completion.counts):
        yield f"To fill the {counted(count, 'cell')} at the series’ ends too, add --edges all."
    if Status.BLANK_ABSENT in completion.counts:
        yield "To add lines for the absent cells and fill them, add --add-absent."
    if Status.BLANK_HOLIDAY in completion.counts:
        yield "To fill the dates on which nothing was reported, add --holidays."
    assumed = set(notes_on_assumptions(completion.survey, completion.settings))
    yield from (note for note in completion.notes if note not in assumed)
    yield from _assumption_lines(sheet, completion)
    yield from (f"Added the column {added.name}." for added in completion.added.values())
    if completion.evidence.ranking:
        yield from _ranking_lines(completion.evidence.ranking, in_unit)
        for column, share in completion.evidence.ranking.categories_right.items():
            yield f"  {sheet.frame.columns[column]}: {share:.0%} of hidden categories right"
    yield from check_lines(things_to_check(sheet.frame, completion.survey, show=sheet.show))


def _assumption_lines(sheet: Sheet, completion: Completion) -> Iterator[str]:
    surveyed, settings = completion.survey, completion.settings
    unsure = [j for j in surveyed.quarterly if j not in settings.covers]
    for j in unsure[:_MOST_ASSUMPTIONS]:
        flags = " or ".join(
            f"--covers {_quoted(f'{sheet.ids[j]}={periods}')} ({words.lower()})"
            for periods, words in surveyed.rhythms[j].answers.items()
        )
        yield f"To say what a figure covers, add {flags}."
    if not (assumptions := standing_assumptions(surveyed, settings)):
        return
    yield "Assumed, unless you add the flag:"
    for each in assumptions[:_MOST_ASSUMPTIONS]:
        name = sheet.ids[each.column]
        if each.kind == Assumed.BLANKS:
            left = f"{counted(each.blanks, 'cell')} left blank."
            yield f"  {each.text} {left}  --fill-blanks {_quoted(name)}"
        else:
            yield f"  {each.text}  --overrule {_quoted(f'{name}={each.kind}')}"
    if (more := len(assumptions) - _MOST_ASSUMPTIONS) > 0:
        yield f"  And {more:,} more, which the window lists. A flag takes all for every column."


def _quoted(word: str) -> str:
    return list2cmdline([word]) if os.name == "nt" else shlex.quote(word)


def streamed_lines(sample: Sheet, streamed: Streamed) -> Iterator[str]:
    yield f"{sample.name}: {counted(streamed.rows, 'row')}, too many to hold in memory at once."
    if streamed.missing:
        yield f"Read as gaps: {listed(streamed.missing)}."
    yield (
        f"Filled {counted(streamed.filled, 'cell')} in pieces, without intervals, "
        f"after learning from {counted(len(sample.frame), 'row')} drawn at random."
    )
    if streamed.left_blank:
        yield (
            f"{counted(streamed.left_blank, 'cell')} left as they were: text, labels, "
            "blanks that a rule explains, or in a column of which those rows had no value."
        )
    if streamed.ranking:
        yield from _ranking_lines(streamed.ranking, plain_number)
    yield from (f"Wrote {path}" for path in streamed.paths)


def revision_lines(carried: "projects.CarriedOver") -> Iterator[str]:
    sheet = carried.project.sheet
    yield from carried.notes
    yield projects.revisions_summary(carried)
    for each in carried.revisions[:_MOST_REVISIONS]:
        cell = each.row, each.column
        how = "set by hand to" if each.was_set_by_hand else "filled with"
        off = "" if each.error is None else f", off by {sheet.display(*cell, each.error)}"
        off += " (outside its range)" * (each.is_inside is False)
        yield (
            f"  {sheet.frame.columns[each.column]}, {sheet.row_label(each.row)}: "
            f"{how} {sheet.display(*cell, each.filled)}, reported as {sheet.display(*cell)}{off}"
        )
    if (more := len(carried.revisions) - _MOST_REVISIONS) > 0:
        yield f"  and {more:,} more, which the window lists."


def _ranking_lines(ranking: Ranking, in_unit: NumberFormat) -> Iterator[str]:
    yield f"Typical error on {counted(len(ranking.truth), 'hidden known cell')}:"
    width = max(len(score.title) for score in ranking.scores)
    for score in ranking.scores:
        mark = "  (used)" if score is ranking.used else ""
        yield f"  {score.title:<{width}}  {error_text(ranking, score, in_unit):>10}{mark}"
