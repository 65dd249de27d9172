"""An xls, xlsb or ods workbook as an xlsx of its values, in which a copy can then be made."""

from typing import Any

import numpy as np
from python_calamine import CellError

from nsom_engine.progress import Progress
from nsom_engine.reading.source import Source
from nsom_engine.reading.workbooks import Workbook
from nsom_engine.support.arrays import Mask
from nsom_engine.writing.composing import composing, free_sheet_name, require_sheet_size
from nsom_engine.writing.hiding import hidden_in
from nsom_engine.writing.listing import SHEET_COLUMNS, SHEET_ROWS

_WIDTH, _WIDENED = 12, 256


def as_xlsx(source: Source, table_sheet: str, progress: Progress) -> tuple[bytes, dict[str, str]]:
    """Each value keeps its address, and what was hidden stays so. Also each sheet's name there."""
    book = Workbook(source, progress)
    hidden = hidden_in(source, book.sheet_names, progress)
    shown = [name for name in book.sheet_names if name not in book.hidden_names]
    in_front = shown[0] if shown and table_sheet not in shown else table_sheet
    names: dict[str, str] = {}
    with composing() as (composer, output):
        for name in book.sheet_names:
            names[name] = free_sheet_name(name, names.values())
            page = composer.book.add_worksheet(names[name])
            if name == in_front:
                page.activate()
            elif hidden[name].is_very_hidden:
                page.very_hidden()
            elif name in book.hidden_names:
                page.hide()
            _set_columns(page, hidden[name].columns)
            is_hidden = _mask(hidden[name].rows, SHEET_ROWS)
            for row, left, values in book.values(name):
                progress.check()
                require_sheet_size(row + 1, left + len(values))
                if is_hidden[row]:
                    page.set_row(row, options={"hidden": True})
                    # XlsxWriter passes over a row that has no cell.
                    page.write_blank(row, left, None, composer.style())
                for column, value in enumerate(values, left):
                    composer.put(
                        page, row, column, value.value if isinstance(value, CellError) else value
                    )
    return output.getvalue(), names


def _set_columns(page: Any, hidden: list[range]) -> None:
    page.set_column(0, _WIDENED - 1, _WIDTH)
    for column in np.flatnonzero(_mask(hidden, SHEET_COLUMNS)).tolist():
        page.set_column(column, column, _WIDTH, options={"hidden": True})


def _mask(stretches: list[range], size: int) -> Mask:
    mask = np.zeros(size, bool)
    for stretch in stretches:
        mask[stretch.start : stretch.stop] = True
    return mask
