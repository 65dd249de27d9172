"""The record that goes with every export: each fill, and the settings that made them."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np

from nsom_engine.cells import Status
from nsom_engine.progress import Progress
from nsom_engine.reading.addresses import address
from nsom_engine.writing.fills import Fills, Value, checked
from nsom_engine.writing.listed_settings import listed_settings
from nsom_engine.writing.placing import Cells
from nsom_engine.writing.plain_csv import encoded, guarded_unless_figure

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
FILLED, BY_HAND = 1, 2
"""In a mask, where any other cell is 0."""
HIGHLIGHTS = {FILLED: "FFE699", BY_HAND: "9BD7F5"}

_FILLS_PER_PIECE = 20_000
_ADDED_REASON = "monthly estimate from a quarterly figure"


def headings(fills: Fills) -> list[str]:
    is_panel = fills.sheet.arrangement.dates is not None
    coverage = f"{100 * fills.completion.settings.coverage:g}%"
    return [
        "cell",
        *(("date", "series") if is_panel else ("row", "column")),
        "value",
        "reason",
        "was",
        f"lower {coverage}",
        f"upper {coverage}",
        *["draw seed" for _ in _draw_seeds(fills)],
    ]


def column_widths(fills: Fills) -> list[int]:
    return [9, 12, 26, 14, 24, 12, 14, 14, *[11 for _ in _draw_seeds(fills)], 3, 17, 60]


def _draw_seeds(fills: Fills) -> list[int]:
    """Empty for the best estimate, whose list has no such column."""
    seed = fills.completion.draw_seed
    return [] if seed is None else [int(seed)]


def entries(
    fills: Fills, cells: Cells, progress: Progress, formulas: dict[int, str] | None = None
) -> Iterator[tuple[Value, ...]]:
    """`cells` are those of the fills, and then of the rejected ones.

    `formulas` are those that fills have replaced, by position in `fills`.
    """
    fills = _with_rejected(fills)
    sheet, dates = fills.sheet, fills.sheet.arrangement.dates
    labels = None if dates is None else list(dates.strftime(sheet.date_format))
    names = [str(name) for name in sheet.frame.columns]
    reasons, seeds = {status.value: status.reason for status in Status}, _draw_seeds(fills)
    for start in range(0, len(fills.values), _FILLS_PER_PIECE):
        piece = slice(start, start + _FILLS_PER_PIECE)
        rows, columns = fills.rows[piece], fills.columns[piece]
        statuses, before = (
            fills.completion.status[rows, columns],
            sheet.arrangement.texts(rows, columns),
        )
        places = cells[0][piece], cells[1][piece]
        arrays = (rows, columns, *places, statuses, before, fills.is_added[piece])
        lists = zip(*(array.tolist() for array in arrays), strict=True)
        for at, (row, column, down, across, status, was, is_added) in enumerate(
            checked(lists, progress), start
        ):
            if formulas and (formula := formulas.get(at)):
                is_reported = (
                    fills.completion.survey.status[row, column] == Status.FILLED_DISTRUSTED
                )
                was = f"{was} ({formula})" if is_reported else formula
            yield (
                address(down, across) if min(down, across) >= 0 else "",
                row + 1 if labels is None else labels[row],
                fills.added[column] if is_added else names[column],
                fills.values[at],
                _ADDED_REASON if is_added else reasons[status],
                "" if is_added else was,
                *(end if math.isfinite(end) else "" for end in (fills.lower[at], fills.upper[at])),
                *seeds,
            )


def _with_rejected(fills: Fills) -> Fills:
    rows, columns = fills.rejected
    if not len(rows):
        return fills
    no_ends = [math.nan] * len(rows)
    return replace(
        fills,
        rows=np.append(fills.rows, rows),
        columns=np.append(fills.columns, columns),
        is_added=np.append(fills.is_added, np.zeros(len(rows), bool)),
        values=[*fills.values, *[""] * len(rows)],
        lower=fills.lower + no_ends,
        upper=fills.upper + no_ends,
    )


def listing_csv(fills: Fills, cells: Cells, progress: Progress) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(headings(fills))
    for entry in entries(fills, cells, progress):
        writer.writerow([guarded_unless_figure(it) if isinstance(it, str) else it for it in entry])
    return encoded(text.getvalue())


def listing_pages(
    fills: Fills, listed: Iterator[tuple[Value, ...]], table_sheet: str
) -> Iterator[Iterator[tuple[Value, ...]]]:
    """The rows of as many sheets as the list needs. The settings stand to the right of it."""
    titles = tuple(headings(fills))
    about = listed_settings(fills, table_sheet)

    def page(beside: list[tuple[str, Value]]) -> Iterator[tuple[Value, ...]]:
        yield (*titles, "", "setting", "chosen") if beside else titles
        for entry, setting in zip_longest(islice(listed, SHEET_ROWS - 1), beside):
            yield (*(entry or [""] * len(titles)), "", *setting) if setting else entry

    for start in range(0, max(1, len(fills.values) + len(fills.rejected[0])), SHEET_ROWS - 1):
        yield page([] if start else about)
