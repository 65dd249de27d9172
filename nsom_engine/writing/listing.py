"""The record that goes with every export: each fill, and the settings that made them."""

import csv
import io
from collections.abc import Iterator
from dataclasses import fields
from itertools import islice, zip_longest

from nsom_engine import __version__
from nsom_engine.cells import Status
from nsom_engine.methods import METHODS
from nsom_engine.progress import Progress
from nsom_engine.reading.addresses import address
from nsom_engine.writing.fills import Fills, Value, checked
from nsom_engine.writing.placing import Cells
from nsom_engine.writing.plain_csv import encoded, guarded

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
HIGHLIGHT = "FFE699"
COLUMN_WIDTHS = (9, 12, 26, 14, 24, 12, 3, 17, 60)

_FILLS_PER_PIECE = 20_000


def headings(fills: Fills) -> list[str]:
    is_panel = fills.sheet.arrangement.dates is not None
    return [
        "cell",
        *(("date", "series") if is_panel else ("row", "column")),
        "value",
        "reason",
        "was",
    ]


def entries(
    fills: Fills, cells: Cells, progress: Progress, formulas: dict[int, str] | None = None
) -> Iterator[tuple[Value, ...]]:
    """`formulas` are those that fills have replaced, by position in `fills`."""
    sheet, dates = fills.sheet, fills.sheet.arrangement.dates
    labels = None if dates is None else list(dates.strftime(sheet.date_format))
    names = [str(name) for name in sheet.frame.columns]
    reasons = {status.value: status.reason for status in Status}
    for start in range(0, len(fills.values), _FILLS_PER_PIECE):
        piece = slice(start, start + _FILLS_PER_PIECE)
        rows, columns = fills.rows[piece], fills.columns[piece]
        statuses, before = (
            fills.completion.status[rows, columns],
            sheet.arrangement.texts(rows, columns),
        )
        arrays = (rows, columns, cells[0][piece], cells[1][piece], statuses, before)
        lists = zip(*(array.tolist() for array in arrays), strict=True)
        for at, (row, column, down, across, status, was) in enumerate(
            checked(lists, progress), start
        ):
            yield (
                address(down, across) if min(down, across) >= 0 else "",
                row + 1 if labels is None else labels[row],
                names[column],
                fills.values[at],
                reasons[status],
                formulas.get(at, was) if formulas else was,
            )


def listing_csv(fills: Fills, cells: Cells, progress: Progress) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(headings(fills))
    for *entry, was in entries(fills, cells, progress):
        # A marker such as -99.99 or - is no formula.
        was = guarded(str(was)) if str(was).strip("-.0123456789") else was
        writer.writerow([*(guarded(it) if isinstance(it, str) else it for it in entry), was])
    return encoded(text.getvalue())


def listing_pages(
    fills: Fills, listed: Iterator[tuple[Value, ...]], table_sheet: str
) -> Iterator[Iterator[tuple[Value, ...]]]:
    """The rows of as many sheets as the list needs. The settings stand to the right of it."""
    titles = tuple(headings(fills))
    about = _settings(fills, table_sheet)

    def page(beside: list[tuple[str, Value]]) -> Iterator[tuple[Value, ...]]:
        yield (*titles, "", "setting", "chosen") if beside else titles
        for entry, setting in zip_longest(islice(listed, SHEET_ROWS - 1), beside):
            yield (*(entry or [""] * len(titles)), "", *setting) if setting else entry

    for start in range(0, max(1, len(fills.values)), SHEET_ROWS - 1):
        yield page([] if start else about)


def _settings(fills: Fills, table_sheet: str) -> list[tuple[str, Value]]:
    sheet, settings = fills.sheet, fills.completion.settings
    about: list[tuple[str, Value]] = [
        ("program", f"NSOM {__version__}"),
        ("source", sheet.name),
        ("read as", sheet.summary),
        ("completed sheet", table_sheet),
        ("cells filled", len(fills.values)),
        ("method", f"{METHODS[settings.method].title} ({settings.method})"),
    ]
    for group in (settings, settings.maps):
        for field in fields(group):
            value = getattr(group, field.name)
            if field.name in ("roles", "quantities"):
                chosen = {at: kind for at, kind in value.items() if kind != "number"}
                value = "; ".join(
                    f"{sheet.frame.columns[at]}: {kind}" for at, kind in chosen.items()
                )
            if field.name not in ("method", "maps", "threads") and value != "":
                about.append(
                    (field.name.replace("_", " "), "auto" if value is None else str(value))
                )
    return about + [("note", note) for note in (*sheet.notes, *fills.completion.notes)]
