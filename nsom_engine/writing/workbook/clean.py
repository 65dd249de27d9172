"""The completed frame as a new workbook, with its mask and its list of fills."""

from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.reading.formats.workbooks import FILLS_SHEET, MASK_SHEET
from nsom_engine.reading.notation import Notation
from nsom_engine.support.progress import Progress
from nsom_engine.writing.clean_table import cells_of, completed, mask_of, table_columns, titles_of
from nsom_engine.writing.fills import ExportedFills
from nsom_engine.writing.listing import HIGHLIGHTS, column_widths, entries, listing_pages
from nsom_engine.writing.workbook.composing import Composer, composing, require_sheet_size

_TABLE_SHEET = "Filled"
_WIDTHS = (11, 30)


def clean_workbook(fills: ExportedFills, progress: Progress) -> bytes:
    table = completed(fills)
    mask = mask_of(fills, table)
    require_sheet_size(len(table) + 1, len(titles_of(fills.sheet, table)))
    with composing() as (composer, output):
        _add_table(composer, _TABLE_SHEET, fills, mask, table, progress)
        _add_table(composer, MASK_SHEET, fills, mask, None, progress)
        listed = entries(fills, cells_of(fills), progress)
        for number, rows in enumerate(listing_pages(fills, listed, _TABLE_SHEET), 1):
            page = composer.book.add_worksheet(FILLS_SHEET + f" {number}" * (number > 1))
            page.freeze_panes(1, 0)
            for column, width in enumerate(column_widths(fills)):
                page.set_column(column, column, width)
            for row, entry in enumerate(rows):
                for column, value in enumerate(entry):
                    composer.put(page, row, column, value, composer.style(bold=not row))
    return output.getvalue()


def _add_table(
    composer: Composer,
    name: str,
    fills: ExportedFills,
    mask: pd.DataFrame,
    table: pd.DataFrame | None,
    progress: Progress,
) -> None:
    """Without a table, the mask is written: 1 for a fill, 2 if set by hand, and 0 for the rest."""
    sheet, dates = fills.sheet, fills.sheet.dates
    page, left = composer.book.add_worksheet(name), int(dates is not None)
    page.freeze_panes(1, left)
    for column, title in enumerate(titles_of(sheet, mask)):
        is_time = column < left and "%H" in sheet.date_format
        page.set_column(column, column, int(np.clip(20 if is_time else len(title) + 2, *_WIDTHS)))
        composer.put(page, 0, column, title, composer.style(bold=True))
    filled, own = mask.to_numpy(), np.arange(sheet.frame.shape[1])
    places, models = table_columns(fills, own), sorted([*own.tolist(), *fills.added])
    codes = ["" if table is None else _format(sheet.notation(column)) for column in models]
    styles: list[Any] = [
        [composer.style(code, kind) for kind in (0, *HIGHLIGHTS)] for code in codes
    ]
    cells = filled if table is None else table.to_numpy()
    for row in range(len(filled)):
        progress.check()
        values = cells[row].tolist()
        if dates is not None:
            composer.put(page, row + 1, 0, dates[row])
        for column in np.flatnonzero(sheet.is_stray[row]).tolist() if table is not None else ():
            values[places[column]] = sheet.stray[row, column]
        for column, (value, kind) in enumerate(zip(values, filled[row].tolist(), strict=True)):
            composer.put(page, row + 1, column + left, value, styles[column][kind])


def _format(notation: Notation) -> str:
    if notation.number_format or notation.exponent:
        return notation.number_format
    if not notation.shown_decimals and not notation.percent:
        return ""
    return ("0." + "0" * notation.shown_decimals).rstrip(".") + "%" * notation.percent
