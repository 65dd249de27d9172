"""The record that goes with every export: each fill, and the settings that made them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nsom_engine import __version__
from nsom_engine.captions import describe_settings
from nsom_engine.data.row_index import MONTHLY
from nsom_engine.data.status import Status
from nsom_engine.reading.cells.addresses import SHEET_ROWS, address, column_letters
from nsom_engine.reading.fill_list import (
    COMPLETED_SHEET,
    DATED_TITLES,
    DATELESS_TITLES,
    DRAW_SEED,
    NOT_FOUND,
    ROW_KEY,
    SETTING_TITLES,
)
from nsom_engine.support.progress import Progress
from nsom_engine.writing.cell_mapping import Cells
from nsom_engine.writing.fills import ExportedFills, Value, interval_titles
from nsom_engine.writing.plain_csv import (
    as_file,
    formula_safe_unless_figure,
    heading_line,
    lines_of,
)


def listed_settings(fills: ExportedFills, table_sheet: str) -> list[tuple[str, Value]]:
    sheet, completion = fills.sheet, fills.completion
    about: list[tuple[str, Value]] = [
        ("program", f"NSOM {__version__}"),
        ("source", sheet.name),
        ("read as", sheet.summary),
        (COMPLETED_SHEET, table_sheet),
        ("cells filled", len(fills.rows) - (by_hand := int(fills.by_hand.sum()))),
    ]
    if fills.is_kept.any():
        about.append(("of which earlier fills", int((fills.is_kept & ~fills.by_hand).sum())))
    if completion.corrections or by_hand:
        about += [
            ("cells set by hand", by_hand),
            ("fills rejected", len(fills.rejected[0])),
            ("colours", "yellow: filled by NSOM; blue: set by hand"),
        ]
    notes = [("note", note) for note in (*sheet.notes, *completion.notes)]
    return [*about, *describe_settings(completion, sheet), *notes]


_FILLS_PER_PIECE = 20_000
_MONTHLY_REASON = "monthly estimate from a quarterly figure"
_PART_REASON = "estimate of one period from a figure that covers several"
_REJECTED_AGAIN = "; its new fill was rejected"


def headings(fills: ExportedFills) -> list[str]:
    is_dated = fills.sheet.dates is not None
    return [
        *(DATED_TITLES if is_dated else DATELESS_TITLES),
        *interval_titles(fills.completion),
        *[DRAW_SEED for _ in _draw_seeds(fills)],
        *[ROW_KEY] * (not is_dated),
    ]


def column_widths(fills: ExportedFills) -> list[int]:
    widths = [9, 12, 26, 14, 24, 12, 14, 14]
    return [*widths, *[19 for _ in headings(fills)[len(widths) :]], 3, 17, 60]


def _draw_seeds(fills: ExportedFills) -> list[int]:
    """Empty for the best estimate, whose list has no such column."""
    seed = fills.completion.draw_seed
    return [] if seed is None else [int(seed)]


def entries(
    fills: ExportedFills, cells: Cells, progress: Progress, formulas: dict[int, str] | None = None
) -> Iterator[tuple[Value, ...]]:
    """`cells` are those of the fills, then of the rejected ones, and then of the leftovers.

    `formulas` are those that fills have replaced, by position in `fills`.
    """
    were, at = fills.completion.survey.status, 0
    for piece in _pieces(fills, cells, progress):
        lists = (column.to_pylist() for column in piece)
        for cell, row, name, number, word, reason, was, *rest in zip(*lists, strict=True):
            if formulas and (formula := formulas.get(at)):
                is_reported = were[fills.rows[at], fills.columns[at]] == Status.FILLED_DISTRUSTED
                was = f"{was} ({formula})" if is_reported else formula
            entry = cell, row, name, word if number is None else number, reason, was, *rest
            yield tuple("" if part is None else part for part in entry)
            at += 1
            progress.check()


def listing_csv(fills: ExportedFills, cells: Cells, progress: Progress) -> bytes:
    return as_file(
        chain([heading_line(headings(fills), ",")], listing_lines(fills, cells, progress))
    )


def listing_lines(
    fills: ExportedFills, cells: Cells, progress: Progress, rows_before: int = 0
) -> Iterator[bytes]:
    """`rows_before` are those of a table that came before this part of it."""
    for piece in _pieces(fills, cells, progress, rows_before):
        numbers, words = piece[3:5]
        has_words = words.null_count < len(words)
        piece[3:5] = [pc.coalesce(numbers.cast(pa.string()), words) if has_words else numbers]
        yield lines_of(piece, ",", formula_safe_unless_figure)


def _pieces(
    fills: ExportedFills, cells: Cells, progress: Progress, rows_before: int = 0
) -> Iterator[list[Any]]:
    """Arrow arrays for the headings, but with the value as a number and then as a word."""
    sheet, dates = fills.sheet, fills.sheet.dates
    keys = fills.row_keys if dates is None else None
    fills = _with_rejected(fills)
    labels = None if dates is None else pa.array(list(dates.strftime(sheet.date_format)))
    own_names = [str(name) for name in sheet.frame.columns]
    names = pa.array(own_names + [fills.added.get(at, "") for at in range(len(own_names))])
    letters = pa.array(map(column_letters, range(cells[1].max(initial=0) + 1)), pa.string())
    by_code = {status.value: status.reason for status in Status}
    rhythms = fills.completion.survey.rhythms
    spread = [rhythms[column] for column in fills.added if column in rhythms]
    are_quarters = all(each.period == MONTHLY and each.length == 3 for each in spread)
    reasons = [*map(by_code.get, range(max(Status) + 1))]
    reasons.append(_MONTHLY_REASON if are_quarters else _PART_REASON)
    reasons += [f"{reason}{_REJECTED_AGAIN}" for reason in reasons]
    is_rejected = np.zeros(sheet.locks.shape, bool)
    for cell, value in fills.completion.corrections.items():
        is_rejected[cell] = value is None
    seeds = [str(seed) if seed >= 2**53 else seed for seed in _draw_seeds(fills)]
    for start in range(0, len(fills.rows), _FILLS_PER_PIECE):
        progress.check()
        piece = slice(start, min(start + _FILLS_PER_PIECE, len(fills.rows)))
        rows, columns, is_added = fills.rows[piece], fills.columns[piece], fills.is_added[piece]
        down, across = cells[0][piece], cells[1][piece]
        numbered = pa.array(down + 1, mask=np.minimum(down, across) < 0).cast(pa.string())
        statuses = np.where(fills.is_monthly[piece], max(Status) + 1, fills.status[piece]).astype(
            np.intp
        )
        statuses += len(reasons) // 2 * (fills.is_kept[piece] & is_rejected[rows, columns])
        were, earlier = sheet.spelling.texts(rows, columns), fills.earlier[piece]
        were[earlier >= 0] = sheet.earlier.was[earlier[earlier >= 0]]
        yield [
            pc.binary_join_element_wise(letters.take(across.clip(0)), numbered, ""),
            pa.array(rows + 1 + rows_before) if labels is None else labels.take(rows),
            names.take(columns + len(own_names) * is_added),
            pa.array(fills.numbers[piece], from_pandas=True),
            pa.array(fills.words[piece], pa.string()),
            pa.array(reasons, pa.string()).take(statuses),
            pa.array(were, pa.string(), mask=is_added),
            *(pa.array(e[piece], mask=~np.isfinite(e[piece])) for e in (fills.lower, fills.upper)),
            *(pa.repeat(seed, len(rows)) for seed in seeds),
            *([pa.array(keys[rows], pa.string())] if keys is not None else []),
        ]
    if (left := fills.leftovers) is not None and len(left):
        yield _leftovers(left, (cells[0][-len(left) :], cells[1][-len(left) :]), fills)


def _leftovers(left: pd.DataFrame, cells: Cells, fills: ExportedFills) -> list[Any]:
    """As the earlier list had them."""
    places = [address(*at) if min(at) >= 0 else None for at in zip(*cells, strict=True)]
    kinds = Status.BLANK_EARLIER_FILL, Status.BLANK_EARLIER_BY_HAND
    flags = zip(left["by_hand"].tolist(), left["is_lost"].tolist(), strict=True)
    is_word = left["number"].isna() | left["name"].isin(
        [fills.sheet.ids[at] for at in fills.sheet.texts]
    )

    def texts(column: Any) -> Any:
        return pa.array(list(column), pa.string())

    return [
        texts(places),
        texts(left["label"]),
        texts(left["name"]),
        pa.array(left["number"].mask(is_word)),
        texts(left["word"]),
        texts(kinds[by_hand].reason + NOT_FOUND * is_lost for by_hand, is_lost in flags),
        texts(left["was"]),
        pa.array(left["lower"]),
        pa.array(left["upper"]),
        *(pa.nulls(len(left), pa.string()) for _ in _draw_seeds(fills)),
        *[texts(left["key"])] * (fills.sheet.dates is None),
    ]


def _with_rejected(fills: ExportedFills) -> ExportedFills:
    rows, columns = fills.rejected
    if not len(rows):
        return fills
    nothing = np.full(len(rows), np.nan)
    return replace(
        fills,
        rows=np.append(fills.rows, rows),
        columns=np.append(fills.columns, columns),
        is_added=np.append(fills.is_added, np.zeros(len(rows), bool)),
        words=np.append(fills.words, np.full(len(rows), None)),
        numbers=np.append(fills.numbers, nothing),
        lower=np.append(fills.lower, nothing),
        upper=np.append(fills.upper, nothing),
        earlier=np.append(fills.earlier, np.full(len(rows), -1, np.int32)),
        is_monthly=np.append(fills.is_monthly, np.zeros(len(rows), bool)),
        is_kept=np.append(fills.is_kept, np.zeros(len(rows), bool)),
    )


def listing_pages(
    fills: ExportedFills,
    listed: Iterator[tuple[Value, ...]],
    table_sheet: str,
    notes: tuple[str, ...] = (),
) -> Iterator[Iterator[tuple[Value, ...]]]:
    """The rows of as many sheets as the list needs. The settings stand to the right of it."""
    titles = tuple(headings(fills))
    about = listed_settings(fills, table_sheet) + [("note", note) for note in notes]

    def page(beside: list[tuple[str, Value]]) -> Iterator[tuple[Value, ...]]:
        yield (*titles, "", *SETTING_TITLES) if beside else titles
        for entry, setting in zip_longest(islice(listed, SHEET_ROWS - 1), beside):
            yield (*(entry or [""] * len(titles)), "", *setting) if setting else entry

    count = len(fills.rows) + len(fills.rejected[0]) + len(fills.leftover_cells[0])
    for start in range(0, max(1, count), SHEET_ROWS - 1):
        yield page([] if start else about)
