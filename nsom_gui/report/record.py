"""The parts of the report that an auditor checks line by line."""

from collections.abc import Callable, Iterator

from nsom_engine import __version__
from nsom_engine.checks import Finding
from nsom_engine.results.corrections import Cell
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted
from nsom_gui.common.words import column_nouns, row_nouns
from nsom_gui.dialogs.reading_fields import options_in_words
from nsom_gui.report import markup
from nsom_gui.report.offscreen import Easel
from nsom_gui.report.settings import settings_in_words
from nsom_gui.report.subject import Subject

_MOST_CELLS, _MOST_FINDINGS = 300, 40
_IN_THE_PROJECT = "A saved project holds them all."
_LONGEST_BESIDE_ANOTHER = 40


def changes_by_hand(subject: Subject, _: Easel) -> Iterator[str]:
    result, text = subject.result, subject.contents.text
    corrections, distrusted = result.corrections, result.settings.distrusted
    yield markup.heading("Changes by hand")
    if not corrections and not distrusted:
        yield markup.paragraph(
            "None: no value was set by hand, no fill was rejected, and no reported value was "
            "treated as missing."
        )
        return

    def replaced(cell: Cell) -> str:
        if result.survey.filled.find(*cell) is None:
            return "none"
        return subject.sheet.display(*cell, result.uncorrected.frame.iat[cell])

    def listing(title: str, cells: list[Cell], *captions: str) -> Iterator[str]:
        figures: dict[str, Callable[[Cell], str]] = {
            "Reported": lambda cell: subject.sheet.display(*cell),
            "NSOM’s fill": replaced,
            "Value used": lambda cell: text(*cell) or "blank",
        }
        rows = [
            (*_place(subject, cell), *(figures[each](cell) for each in captions))
            for cell in sorted(cells, key=lambda cell: cell[::-1])[:_MOST_CELLS]
        ]
        if rows:
            nouns = (each(subject.survey)[0].capitalize() for each in (column_nouns, row_nouns))
            yield markup.heading(f"{title}: {counted(len(cells), 'cell')}", 3)
            yield markup.table((*nouns, "In the file", *captions), rows, words=(0, 1, 2))
            yield markup.cut_short(len(rows), len(cells), "cells", _IN_THE_PROJECT)

    typed = [cell for cell, value in corrections.items() if value is not None]
    rejected = [cell for cell, value in corrections.items() if value is None]
    yield from listing("Set by hand", typed, "NSOM’s fill", "Value used")
    yield from listing("Fills rejected and left blank", rejected, "NSOM’s fill")
    yield from listing("Reported, but treated as missing", [*distrusted], "Reported", "Value used")


def things_to_check(subject: Subject, easel: Easel) -> Iterator[str]:
    findings = subject.findings
    if findings is None:
        findings = subject.opened.things_to_check(Progress(lambda _: easel.progress.check()))

    def treatment(finding: Finding) -> str:
        distrusted = subject.result.settings.distrusted
        count = len(finding.cells & distrusted) if distrusted else 0
        return "Reported" if not count else "Missing" if count == len(finding.cells) else "Both"

    yield markup.heading("Things to check")
    yield markup.paragraph(
        "NSOM looks through the reported values for likely typing errors, percents among decimals, "
        "stale runs, zeros and near-identical series. "
        + ("These stand out, the most serious first." if findings else "It found none.")
    )
    rows = [
        (each.text, treatment(each), f"{len(each.rows):,}") for each in findings[:_MOST_FINDINGS]
    ]
    yield markup.table(("What stands out", "Treated as", "Cells"), rows, words=(0, 1))
    yield markup.cut_short(len(rows), len(findings), "things", "The window lists them all.")


def how_to_reproduce(subject: Subject, _: Easel) -> Iterator[str]:
    source = subject.sheet.source
    yield markup.heading("How to reproduce this")
    yield markup.paragraph(
        "Open the same input in this version of NSOM, with these options and settings, and repeat "
        "any changes by hand. The checksum of a gzipped file is that of its unpacked content."
    )
    yield markup.facts(
        (
            ("Program", f"NSOM {__version__}"),
            ("Input", f"{source.name} ({counted(len(source.data), 'byte')})"),
            ("SHA-256", source.checksum),
        )
    )
    for title, named in (
        ("Reading options", list(options_in_words(subject.sheet.options))),
        ("Settings", list(settings_in_words(subject))),
    ):
        short = [pair for pair in named if len(pair[1]) <= _LONGEST_BESIDE_ANOTHER]
        yield markup.heading(title, 3)
        yield markup.facts(short, across=2)
        yield markup.facts(pair for pair in named if pair not in short)


def _place(subject: Subject, cell: Cell) -> tuple[str, str, str]:
    sheet = subject.sheet
    return subject.name(cell[1]), sheet.row_label(cell[0]), sheet.address(*cell) or "–"
