"""The sections that an auditor checks line by line."""

from collections.abc import Callable, Collection, Iterator

from nsom_engine import __version__
from nsom_engine.captions import describe_settings
from nsom_engine.checks import Finding, in_reported
from nsom_engine.data.status import Status
from nsom_engine.reading.captions import describe_options
from nsom_engine.reading.notation import shown_in_full
from nsom_engine.report.blocks import Block, Facts, Heading, Paragraph, Table, cut_short
from nsom_engine.report.context import Context
from nsom_engine.report.wording import column_nouns, row_nouns
from nsom_engine.settings import Cell
from nsom_engine.support.wording import counted

_MOST_CELLS, _MOST_FINDINGS = 300, 40
_LONGEST_BESIDE_ANOTHER = 40

_Column = tuple[str, Callable[[Cell], str]]


def changes_by_hand(context: Context) -> Iterator[Block]:
    sheet, result = context.sheet, context.result
    corrections, distrusted = result.corrections, result.settings.distrusted
    yield Heading("Changes by hand")
    if not corrections and not distrusted:
        yield Paragraph(
            "None: no value was set by hand, no fill was rejected, and no reported value was "
            "treated as missing."
        )
        return

    def fill_in(cell: Cell) -> str:
        if result.survey.filled.find(*cell) is None:
            return ""
        return sheet.display(*cell, result.uncorrected.frame.iat[cell])

    def value_in(cell: Cell) -> str:
        if (own := corrections.get(cell)) is not None:
            return own if isinstance(own, str) else shown_in_full(sheet.notation(cell[1]), own)
        return fill_in(cell) if Status(result.status[cell]).is_filled else "blank"

    def in_file(cell: Cell) -> str:
        return sheet.display(*cell)

    fill: _Column = "NSOM’s fill", lambda cell: fill_in(cell) or "none"
    used: _Column = "Value used", value_in
    typed = {cell for cell, value in corrections.items() if value is not None}
    blank = {cell for cell in corrections if context.status[cell] == Status.BLANK_REJECTED}
    kept = corrections.keys() - typed - blank
    yield from _cells(context, "Set by hand", typed, fill, used)
    yield from _cells(context, "Fills rejected and left blank", blank, fill)
    yield from _cells(context, "Fills rejected for an earlier one", kept, fill, (used[0], in_file))
    title = "Reported, but treated as missing"
    yield from _cells(context, title, distrusted, ("Reported", in_file), used)


def _cells(
    context: Context, title: str, cells: Collection[Cell], *columns: _Column
) -> Iterator[Block]:
    sheet = context.sheet
    rows = [
        (
            context.name(cell[1]),
            sheet.row_label(cell[0]),
            sheet.address(*cell) or "–",
            *(text(cell) for _, text in columns),
        )
        for cell in sorted(cells, key=lambda cell: cell[::-1])[:_MOST_CELLS]
    ]
    if rows:
        nouns = (each(context.survey)[0].capitalize() for each in (column_nouns, row_nouns))
        captions = *nouns, "In the file", *(caption for caption, _ in columns)
        yield Heading(f"{title}: {counted(len(cells), 'cell')}", 3)
        yield Table(captions, rows, text_columns=(0, 1, 2))
        yield from cut_short(len(rows), len(cells), "cells", "A saved project holds them all.")


def checks(context: Context) -> Iterator[Block]:
    sheet, settings, reported = context.sheet, context.result.settings, context.survey
    findings = in_reported(reported, settings, context.progress, sheet.show)

    def treatment(finding: Finding) -> str:
        count = len(finding.cells & settings.distrusted) if settings.distrusted else 0
        return "Reported" if not count else "Missing" if count == len(finding.cells) else "Both"

    yield Heading("Things to check")
    yield Paragraph(
        "NSOM looks through the reported values for likely typing errors, percents among decimals, "
        "stale runs, zeros and near-identical series. "
        + ("These stand out, the most serious first." if findings else "It found none.")
    )
    rows = [
        (each.text, treatment(each), f"{len(each.rows):,}") for each in findings[:_MOST_FINDINGS]
    ]
    yield Table(("What stands out", "Treated as", "Cells"), rows, text_columns=(0, 1))
    yield from cut_short(len(rows), len(findings), "things", "The window lists them all.")


def how_to_reproduce(context: Context) -> Iterator[Block]:
    source = context.sheet.source
    yield Heading("How to reproduce this")
    yield Paragraph(
        "Open the same input in this version of NSOM, with these options and settings, and repeat "
        "any changes by hand. The checksum of a gzipped file is that of its unpacked content."
    )
    yield Facts(
        (
            ("Program", f"NSOM {__version__}"),
            ("Input", f"{source.name} ({counted(len(source.data), 'byte')})"),
            ("SHA-256", source.checksum),
        )
    )
    for title, named in (
        ("Reading options", list(describe_options(context.sheet.options))),
        ("Settings", list(describe_settings(context.result, context.sheet))),
    ):
        short = [pair for pair in named if len(pair[1]) <= _LONGEST_BESIDE_ANOTHER]
        yield Heading(title, 3)
        yield Facts(short, across=2)
        yield Facts([pair for pair in named if pair not in short])
