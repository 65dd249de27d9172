"""The completed frame alone, with a mask of its fills, as text, Parquet or a new workbook."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nsom_engine.data.dataset import distinct
from nsom_engine.reading.formats.workbooks import FILLS_SHEET, MASK_SHEET
from nsom_engine.reading.notation import Notation
from nsom_engine.reading.sheet import Sheet
from nsom_engine.results.completion import Completion
from nsom_engine.support.arrays import Integers, grouped
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import on_every_core
from nsom_engine.support.wording import some
from nsom_engine.writing.cell_mapping import Cells
from nsom_engine.writing.fills import BY_HAND, FILLED, HIGHLIGHTS, ExportedFills, fills_of
from nsom_engine.writing.listing import column_widths, entries, listing_pages
from nsom_engine.writing.plain_csv import as_file, formula_safe, heading_line, lines_of
from nsom_engine.writing.workbook.new_workbook import Composer, composing, require_sheet_size

_CELLS_PER_PIECE, _FEWEST_ROWS_PER_PIECE = 500_000, 200
_LARGEST_EXACT = 2.0**53
_TABLE_SHEET = "Filled"
_WIDTHS = (11, 30)


def cells_of(fills: ExportedFills) -> Cells:
    """Where the fills, then the rejected ones, are below the header and beside the dates."""
    rows = np.append(fills.rows, fills.rejected[0])
    columns = np.append(_columns_of(fills), _table_columns(fills, fills.rejected[1]))
    nowhere = np.full(len(fills.leftover_cells[0]), -1)
    return np.append(rows + 1, nowhere), np.append(
        columns + (fills.sheet.dates is not None), nowhere
    )


def notes_on(sheet: Sheet) -> tuple[str, ...]:
    if sheet.from_gaps is None:
        return ()
    places = some(np.argwhere(sheet.from_gaps), lambda at: sheet.address(*at))
    return (f"The clean table is blank where a formula’s result depends on a gap: {places}.",)


def _table_columns(fills: ExportedFills, columns: Integers) -> Integers:
    """Where columns of the frame are, once the added series stand beside their reporters."""
    return columns + np.searchsorted(list(fills.added), columns)


def _columns_of(fills: ExportedFills) -> Integers:
    return _table_columns(fills, fills.columns) + fills.is_added


def _titles_of(sheet: Sheet, table: pd.DataFrame) -> list[str]:
    names = [str(name) for name in table.columns]
    if sheet.dates is None:
        return names
    # A title such as "Year" or "Date (DD/MM/YY)" would misdescribe the dates that are written.
    title = str(sheet.frame.index.name)
    return [distinct([*names, title if title.lower() == "date" else "Date"])[-1], *names]


def completed(fills: ExportedFills) -> pd.DataFrame:
    """The sheet's own cells, with the fills put in and the added series."""
    return _with_added(fills, _own_columns(fills))


def _mask_of(fills: ExportedFills, table: pd.DataFrame) -> pd.DataFrame:
    filled = np.zeros(table.shape, np.uint8)
    filled[fills.rows, _columns_of(fills)] = np.where(fills.by_hand, BY_HAND, FILLED)
    return pd.DataFrame(filled, table.index, table.columns)


def _own_columns(fills: ExportedFills) -> pd.DataFrame:
    """The values come from `fills`, as those of the list do."""
    sheet, own = fills.sheet, np.flatnonzero(~fills.is_added)
    values = sheet.values.copy(order="F")
    if sheet.from_gaps is not None:
        values[sheet.from_gaps] = np.nan
    values[fills.rows[own], fills.columns[own]] = fills.numbers[own]
    table = pd.DataFrame(values, sheet.in_file.index, sheet.in_file.columns, copy=False)
    places = dict(grouped(fills.columns[own]))
    for column, texts in sheet.texts.items():
        cells, words = own[places.get(column, [])], texts.copy()
        if sheet.from_gaps is not None:
            words = words.mask(sheet.from_gaps[:, column])
        words.iloc[fills.rows[cells]] = pd.Index(fills.words[cells], dtype="str")
        table.isetitem(column, words.array)
    return table


def _with_added(fills: ExportedFills, table: pd.DataFrame) -> pd.DataFrame:
    if not fills.added:
        return table
    pieces, done = [], 0
    for column, name in fills.added.items():
        monthly = fills.completion.added[column].to_numpy(float)
        pieces += [table.iloc[:, done : column + 1], pd.DataFrame({name: monthly}, table.index)]
        done = column + 1
    return pd.concat([*pieces, table.iloc[:, done:]], axis=1)


def as_text(fills: ExportedFills, delimiter: str, progress: Progress) -> tuple[bytes, bytes]:
    table = _printable(fills, ".")
    mask = _mask_of(fills, table)
    first, second = (
        _delimited(fills.sheet, part, delimiter, ".", progress) for part in (table, mask)
    )
    return as_file(first), as_file(second)


def as_clipboard_text(
    sheet: Sheet, completion: Completion, progress: Progress | None = None
) -> str:
    """Separated by tabs, with the file's own decimal mark, to paste into a spreadsheet."""
    mark = sheet.options.decimal or "."
    table = _printable(fills_of(sheet, completion), mark)
    return b"".join(_delimited(sheet, table, "\t", mark, progress or Progress())).decode()


def as_parquet(fills: ExportedFills) -> tuple[bytes, bytes]:
    def packed(table: pd.DataFrame) -> bytes:
        is_dated = fills.sheet.dates is not None
        table = table.rename_axis(_titles_of(fills.sheet, table)[0]) if is_dated else table
        return table.to_parquet(index=is_dated)

    table = completed(fills)
    mask = _mask_of(fills, table)
    return packed(table), packed(mask if fills.by_hand.any() else mask.astype(bool))


def _printable(fills: ExportedFills, mark: str) -> pd.DataFrame:
    sheet, table = fills.sheet, _own_columns(fills)
    for at, (_, column) in enumerate(list(table.items())):
        if at in sheet.texts:
            table.isetitem(at, column.map(formula_safe, na_action="ignore").array)
            continue
        known = column.dropna().to_numpy()
        if (np.abs(known) < _LARGEST_EXACT).all() and (np.rint(known) == known).all():
            column = column.astype("Int64")
        if (rows := np.flatnonzero(sheet.is_stray[:, at])).size:
            column = column.astype("str").str.replace(".", mark)
            column.iloc[rows] = pd.Index(
                [formula_safe(sheet.stray[row, at]) for row in rows.tolist()]
            )
        if column.dtype != float:
            table.isetitem(at, column.array)
    return _with_added(fills, table)


def _delimited(
    sheet: Sheet, table: pd.DataFrame, delimiter: str, mark: str, progress: Progress
) -> list[bytes]:
    columns = [pa.array(column) for _, column in table.items()]
    columns = [c.combine_chunks() if isinstance(c, pa.ChunkedArray) else c for c in columns]
    if (dates := sheet.dates) is not None:
        has_time = "%H" in sheet.date_format
        columns.insert(
            0, pa.array(list(dates.astype(str) if has_time else dates.strftime("%Y-%m-%d")))
        )
    step = max(_FEWEST_ROWS_PER_PIECE, _CELLS_PER_PIECE // table.shape[1])

    def lines(start: int) -> bytes:
        return lines_of([column[start : start + step] for column in columns], delimiter, mark=mark)

    heading = heading_line(_titles_of(sheet, table), delimiter)
    return [heading, *on_every_core(lines, range(0, len(table), step), progress)]


def as_workbook(fills: ExportedFills, progress: Progress) -> bytes:
    table = completed(fills)
    mask = _mask_of(fills, table)
    require_sheet_size(len(table) + 1, len(_titles_of(fills.sheet, table)))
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
    for column, title in enumerate(_titles_of(sheet, mask)):
        is_time = column < left and "%H" in sheet.date_format
        page.set_column(column, column, int(np.clip(20 if is_time else len(title) + 2, *_WIDTHS)))
        composer.put(page, 0, column, title, composer.style(bold=True))
    filled, own = mask.to_numpy(), np.arange(sheet.frame.shape[1])
    places, models = _table_columns(fills, own), sorted([*own.tolist(), *fills.added])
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
