"""Puts the fills into a worksheet: in place, or in a copy of it that has what is added."""

import re
from bisect import bisect_right
from functools import cache, lru_cache

import numpy as np

from nsom_engine.progress import Progress
from nsom_engine.reading.addresses import address
from nsom_engine.reading.grid import STORED_CODE
from nsom_engine.reading.shapes import Kind
from nsom_engine.writing.composing import require_sheet_size
from nsom_engine.writing.date_spelling import DateSpelling
from nsom_engine.writing.fills import Value
from nsom_engine.writing.formulas import Formulas
from nsom_engine.writing.listing import BY_HAND, FILLED, SHEET_COLUMNS
from nsom_engine.writing.package_editor import PackageEditor
from nsom_engine.writing.placing import NewLine, Placement
from nsom_engine.writing.sheet_xml import (
    Row,
    SheetXml,
    attribute,
    cell_xml,
    style_of,
    without_attribute,
)


class SheetFiller:
    def __init__(
        self, placement: Placement, editor: PackageEditor, xml: bytes, progress: Progress
    ) -> None:
        self._placement, self._editor, self._progress = placement, editor, progress
        self._sheet = SheetXml(xml, progress)
        self._formulas = Formulas(self._sheet, progress)
        self._grid = placement.arrangement.file_grid
        self._cells = lru_cache(64)(self._sheet.cells)
        self._series_style = cache(self._find_series_style)
        self._examples = cache(self._find_examples)
        self.replaced: dict[int, str] = {}
        """The formulas that fills have taken the place of, by position in the fills."""

    @property
    def fits_in_place(self) -> bool:
        rows, columns = self._placement.cells
        for spans, first_is_free in ((self._formulas.blocks, False), (self._grid.merged, True)):
            for (top, left), (bottom, right) in spans:
                inside = (rows >= top) & (rows <= bottom) & (columns >= left) & (columns <= right)
                if (inside & ~(first_is_free & (rows == top) & (columns == left))).any():
                    return False
        return not (self._placement.new_lines or self._placement.new_fields)

    def in_place(self) -> bytes:
        sheet, formulas = self._sheet, self._formulas
        by_row, columns = self._placement.by_row(), self._placement.cells[1]
        deriving = set(formulas.rows_to_spell_out(by_row, columns))
        rows = {}
        for row in sorted({*by_row, *deriving}):
            self._progress.check()
            cells, positions = sheet.cells(row), by_row[row].tolist() if row in by_row else []
            for at in positions:
                if formula := formulas.text(cells.get(columns[at], b""), row, int(columns[at])):
                    self.replaced[at] = formula
            if row in deriving:
                cells = {at: formulas.spelled_out(cell, row, at) for at, cell in cells.items()}
            self._put_fills(cells, row, positions)
            rows[row] = sheet.joined(row, cells, row)
        return sheet.with_rows(rows)

    def on_new_sheet(self) -> bytes:
        """The source sheet's values and formats, without its formulas, and with what is added."""
        placement, sheet, grid = self._placement, self._sheet, self._grid
        turn = -1 if placement.is_across else 1
        lines, fields = (grid.height, grid.width)[::turn]
        moved, moved_fields = (
            placement.moved(lines).tolist(),
            placement.moved_fields(fields).tolist(),
        )
        downs, acrosses = (moved, moved_fields)[::turn]
        size = lines + len(placement.new_lines), fields + len(placement.new_fields)
        require_sheet_size(*size[::turn])
        added: dict[int, Row] = {}
        models = dict(zip(downs, range(grid.height), strict=True))
        spelling = DateSpelling(placement.arrangement) if placement.new_lines else None
        for position, line in placement.inserted.items():
            self._progress.check()
            assert spelling is not None
            for field, cell in self._new_line(line, spelling, fields).items():
                row, column = (position, moved_fields[field])[::turn]
                added.setdefault(row, {})[column] = sheet.moved(cell, row, column)
                models.setdefault(row, line.model)
        for position, new in placement.inserted_fields.items():
            if placement.is_across:
                models[position] = new.model
            for at, text in new.labels.items():
                row, column = (moved[at], position - placement.arrangement.name_shift)[::turn]
                style = style_of(self._source(at, new.model))
                added.setdefault(row, {})[column] = cell_xml(row, column, text, style, sheet.prefix)

        by_row, rows = placement.by_row(), []
        for row, model in sorted(models.items()):
            self._progress.check()
            own = sheet.cells(model) if downs[model] == row else {}
            cells = added.get(row, {}) | {
                acrosses[column]: sheet.moved(self._value_only(cell), row, acrosses[column])
                for column, cell in own.items()
                if column < grid.width
            }
            self._put_fills(cells, row, by_row[row].tolist() if row in by_row else [])
            rows.append(sheet.joined(row, cells, model))
        return self._wrapped(rows, downs, acrosses)

    def _wrapped(self, rows: list[bytes], downs: list[int], acrosses: list[int]) -> bytes:
        xml, p = self._sheet.xml, self._sheet.prefix.decode()
        head = xml[: self._sheet.start].decode()
        opening = head[: head.index(">", head.index(f"<{p}worksheet")) + 1]
        opening = re.sub(r'\s\w+:uid="[^"]*"', "", opening)
        views = f'<{p}sheetViews><{p}sheetView tabSelected="1" workbookViewId="0"/></{p}sheetViews>'
        widths = re.search(f"<{p}cols>.*</{p}cols>", head, re.S)
        if self._placement.is_across:
            columns = f'<{p}cols><{p}col min="1" max="{acrosses[-1] + 2}" width="14"/></{p}cols>'
        else:
            columns = _shifted_widths(widths[0], self._placement) if widths else ""
        first_row = (self._placement.fills.sheet.options.first_row or 1) - 1
        # A heading over several series also spans a new one that follows the last of them.
        followed = [] if self._placement.is_across else self._placement.new_fields
        widened = {new.model for new in followed}
        merges = "".join(
            f'<{p}mergeCell ref="{address(downs[top], acrosses[left])}:'
            f'{address(downs[bottom], acrosses[right] + (left < right and right in widened))}"/>'
            for (top, left), (bottom, right) in self._grid.merged
            if bottom < first_row and right < len(acrosses)
            if not self._placement.is_across or acrosses[right] - acrosses[left] == right - left
        )
        merged = merges and f"<{p}mergeCells>{merges}</{p}mergeCells>"
        before, after = (
            f"{opening}{views}{columns}<{p}sheetData>",
            f"</{p}sheetData>{merged}</{p}worksheet>",
        )
        return b"".join([before.encode(), *rows, after.encode()])

    def _source(self, line: int, field: int) -> bytes:
        row, column = (field, line) if self._placement.is_across else (line, field)
        return self._value_only(self._cells(row).get(column, b""))

    def _value_only(self, cell: bytes) -> bytes:
        bare, formulas = self._sheet.formula.subn(b"", cell)
        return without_attribute(bare, b"cm") if formulas else cell

    def _new_line(self, line: NewLine, spelling: DateSpelling, fields: int) -> Row:
        grid, p = self._placement.arrangement.grid, self._sheet.prefix
        models = {field: self._source(line.model, field) for field in range(fields)}
        cells = {at: cell_xml(0, 0, "", style_of(cell), p) for at, cell in models.items() if cell}
        cells |= {
            at: cell for at, source in line.copied.items() if (cell := self._source(source, at))
        }
        for field, text in line.labels.items():
            cells[field] = cell_xml(0, 0, text, style_of(cells.get(field, b"")), p)
        for field, text in spelling.texts(line).items():
            model = self._source(source := spelling.source(line, field), field)
            number = re.search(rb"v>([-\d.eE+]+)<", model)
            value: float | str = text
            if grid.codes[source, field] == STORED_CODE:
                value = float(text)
            elif number and attribute(model, b"t") in (None, b"n"):
                # Counting on from a neighbour suits both of the workbook date systems.
                is_day = grid.kinds[source, field] == Kind.DATE
                value = float(number[1]) + (spelling.days_later(line) if is_day else 0)
            cells[field] = cell_xml(0, 0, value, style_of(model), p)
        return cells

    def _find_series_style(self, series: int) -> int:
        sheet = self._placement.fills.sheet
        rows = np.flatnonzero(sheet.reported.iloc[:, series].notna())
        if not rows.size:
            return 0
        lines, fields = sheet.arrangement.places(rows[[0, len(rows) // 2, -1]], series)
        styles = [
            style_of(self._source(*at)) for at in zip(lines.tolist(), fields.tolist(), strict=True)
        ]
        return max(styles, key=styles.count)

    def _find_examples(self, series: int) -> dict[Value, bytes]:
        """A reported cell of each category, which may be stored as a number, a date or TRUE."""
        sheet = self._placement.fills.sheet
        texts = sheet.contents.texts[series]
        spelled = sheet.arrangement.texts(slice(None), series)
        rows = np.flatnonzero(texts.eq(spelled.tolist()))
        rows = rows[~texts.take(rows).duplicated()]
        lines, fields = sheet.arrangement.places(rows, series)
        cells = map(self._source, lines.tolist(), fields.tolist())
        return dict(zip(texts.take(rows), cells, strict=True))

    def _put_fills(self, cells: Row, row: int, positions: list[int]) -> None:
        fills, columns = self._placement.fills, self._placement.cells[1]
        for at in positions:
            column, series, value = int(columns[at]), int(fills.columns[at]), fills.value(at)
            example = self._examples(series).get(value) if isinstance(value, str) else None
            usual = style_of(example) if example else self._series_style(series)
            own, kind = style_of(cells.get(column, b"")), BY_HAND if fills.by_hand[at] else FILLED
            style = self._editor.highlighted(own or usual, usual, kind)
            if example:
                cells[column] = self._sheet.moved(self._sheet.styled(example, style), row, column)
            else:
                value = fills.text(at) if fills.sheet.notation(series).is_text else value
                cells[column] = cell_xml(row, column, value, style, self._sheet.prefix)


def _shifted_widths(xml: str, placement: Placement) -> str:
    """A new column joins the range of the one that it follows."""
    befores = [new.before for new in placement.new_fields]

    def shift(match: re.Match[str]) -> str:
        number = int(match[3])
        number += bisect_right(befores, number - (match[1] == "min"))
        return f"{match[1]}={match[2]}{min(number, SHEET_COLUMNS)}"

    return re.sub(r"""\b(min|max)=(["'])(\d+)""", shift, xml)
