"""Puts the fills into a worksheet: in place, or in a copy of it that has what is added."""

import re
from functools import cache, cached_property, lru_cache
from html import escape

import numpy as np

from nsom_engine.reading.cells.addresses import address
from nsom_engine.reading.cells.grid import STORED_CODE
from nsom_engine.reading.formulas.references import Place
from nsom_engine.support.arrays import Mask, grouped
from nsom_engine.support.progress import Progress
from nsom_engine.writing.cell_mapping import NewLine, Placement
from nsom_engine.writing.date_formatting import DateSpelling
from nsom_engine.writing.fills import BY_HAND, FILLED, Value
from nsom_engine.writing.workbook.formulas import FormulaMover, Formulas
from nsom_engine.writing.workbook.new_workbook import require_sheet_size
from nsom_engine.writing.workbook.package_editor import PackageEditor
from nsom_engine.writing.workbook.sheet_xml import (
    Row,
    SheetRanges,
    SheetXml,
    attribute,
    cell_xml,
    style_of,
    without_attribute,
)

_MERGED = "a merged range"


class SheetFiller:
    def __init__(
        self, placement: Placement, editor: PackageEditor, name: str, progress: Progress
    ) -> None:
        self._placement, self._editor, self._progress = placement, editor, progress
        package = editor.package
        self._sheet = SheetXml(package.read(package.sheet_parts[name], progress), progress)
        self._ranges = SheetRanges(package, name)
        self._formulas = Formulas(self._sheet, progress)
        self._name, self._mover = name, FormulaMover(placement, editor, name, progress)
        self._grid = placement.arrangement.file_grid
        self._cells = lru_cache(64)(self._sheet.cells)
        self._series_style = cache(self._find_series_style)
        self._examples = cache(self._find_examples)
        self.replaced: dict[int, str] = {}
        """The formulas that fills have taken the place of, by position in the fills."""
        self.drops_formulas = False
        """Whether the new sheet has only the value of a cell that has a formula in the source."""
        self.moves_formulas = False
        self.withheld: list[Place] = []
        """The new sheet's cells that have words in place of a formula and its stale value."""
        self.shows_filtered_rows = False
        """Whether the new sheet shows rows that a filter hides in the source."""

    def obstacle(self) -> str | None:
        """Why the fills cannot go in the sheet itself, to follow "because"."""
        placement, (rows, columns) = self._placement, self._placement.cells
        if placement.new_lines or placement.new_fields:
            return "it has rows or columns that the original lacks"
        for what, ((top, left), (bottom, right)) in (
            *self._ranges.refreshed(),
            *(("an array formula", span) for span in self._formulas.blocks),
            *((_MERGED, span) for span in self._grid.merged),
        ):
            inside = (rows >= top) & (rows <= bottom) & (columns >= left) & (columns <= right)
            if what == _MERGED:
                inside &= (rows != top) | (columns != left)
            if inside.any():
                at = inside.argmax()
                return f"the gap in {address(int(rows[at]), int(columns[at]))} is part of {what}"
        return None

    def in_place(self) -> bytes:
        sheet, formulas = self._sheet, self._formulas
        by_row, columns = self._placement.by_row(), self._placement.cells[1]
        deriving = set(formulas.rows_to_spell_out(by_row, columns))
        rows = {}
        for row in sorted({*by_row, *deriving, *self._no_longer_fills}):
            self._progress.check()
            cells, positions = sheet.cells(row), by_row[row].tolist() if row in by_row else []
            for at in positions:
                if formula := formulas.text(cells.get(columns[at], b""), row, int(columns[at])):
                    self.replaced[at] = formula
            if row in deriving:
                cells = {at: formulas.spelled_out(cell, row, at) for at, cell in cells.items()}
            self._clear_highlights(cells, row)
            self._put_fills(cells, row, positions)
            rows[row] = sheet.joined(row, cells, row)
        return sheet.with_rows(rows)

    def on_new_sheet(self, selected: bool) -> bytes:
        """The source's values and formats, with what is added, and with no filter."""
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

        by_row, rows, filtered = placement.by_row(), [], self._ranges.filtered_rows(sheet)
        for row, model in sorted(models.items()):
            self._progress.check()
            own = sheet.cells(model) if downs[model] == row else {}
            self._clear_highlights(own, model)
            cells = added.get(row, {}) | {
                acrosses[column]: self._carried(cell, (model, column), (row, acrosses[column]))
                for column, cell in own.items()
                if column < grid.width
            }
            self._put_fills(cells, row, by_row[row].tolist() if row in by_row else [])
            shown = any(model in stretch for stretch in filtered) and sheet.is_hidden(model)
            self.shows_filtered_rows |= shown
            rows.append(sheet.joined(row, cells, model, shown))
        return self._wrapped(rows, downs, acrosses, selected)

    def _wrapped(
        self, rows: list[bytes], downs: list[int], acrosses: list[int], selected: bool
    ) -> bytes:
        xml, p = self._sheet.xml, self._sheet.prefix.decode()
        head = xml[: self._sheet.start].decode()
        opening = head[: head.index(">", head.index(f"<{p}worksheet")) + 1]
        opening = re.sub(r'\s\w+:uid="[^"]*"', "", opening)
        view = f'<{p}sheetView tabSelected="{selected:d}" workbookViewId="0"/>'
        sizes = "".join(re.findall(f"<{p}sheetFormatPr [^>]*/>", head))
        placement = self._placement
        inserted = placement.inserted if placement.is_across else placement.inserted_fields
        columns = self._sheet.columns_with({at: new.model for at, new in inserted.items()}).decode()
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
            f"{opening}<{p}sheetViews>{view}</{p}sheetViews>{sizes}{columns}<{p}sheetData>",
            f"</{p}sheetData>{merged}</{p}worksheet>",
        )
        return b"".join([before.encode(), *rows, after.encode()])

    def _source(self, line: int, field: int) -> bytes:
        row, column = (field, line) if self._placement.is_across else (line, field)
        return self._value_only(self._cells(row).get(column, b""))

    def _carried(self, cell: bytes, source: Place, target: Place) -> bytes:
        """A reported value stays a value. Any other formula moves, if it safely can."""
        sheet, (is_derived, is_reported) = self._sheet, self._kinds_of_cells
        formula = self._formulas.text(cell, *source)
        in_array = any(
            top <= source[0] <= bottom and left <= source[1] <= right
            for (top, left), (bottom, right) in self._formulas.blocks
        )
        if formula is None and not in_array:
            return sheet.moved(cell, *target)
        if (
            formula
            and not (in_array or is_reported[source])
            and (new := self._mover.moved(formula[1:]))
        ):
            self.moves_formulas, p = True, sheet.prefix
            is_array = attribute(cell[cell.index(b"<%sf" % p) :], b"t") == b"array"
            kind = b' t="array" ref="%s"' % address(*target).encode() if is_array else b""
            tag = b"<%sf%s>%s</%sf>" % (p, kind, escape(new, quote=False).encode(), p)
            return sheet.moved(sheet.formula.sub(lambda _: tag, cell), *target)
        if is_derived[source]:
            self.withheld.append(target)
            return cell_xml(*target, f"(formula on {self._name})", style_of(cell), sheet.prefix)
        self.drops_formulas = True
        return sheet.moved(self._value_only(cell), *target)

    @cached_property
    def _kinds_of_cells(self) -> tuple[Mask, Mask]:
        """In the source, the cells that depend on the table or a gap, and those of data."""
        arrangement, contents = (
            self._placement.arrangement,
            self._placement.fills.sheet.parsed.contents,
        )
        is_derived, is_reported = np.zeros((2, *arrangement.grid.kinds.shape), bool)
        lines, fields = arrangement.places(slice(None), slice(None))
        is_placed, derived = lines >= 0, np.isin(np.arange(lines.shape[1]), list(contents.computed))
        derived = is_placed & (
            derived if contents.formulas is None else derived | contents.formulas
        )
        is_derived[lines[derived], fields[derived]] = True
        is_reported[lines[is_placed], fields[is_placed]] = True
        is_reported[:, [*arrangement.date_columns, *arrangement.group_columns]] = True
        is_reported[: lines[is_placed].min()] = True  # the headings
        is_reported &= ~is_derived
        return (
            (is_derived.T, is_reported.T)
            if self._placement.is_across
            else (is_derived, is_reported)
        )

    @cached_property
    def _no_longer_fills(self) -> dict[int, list[tuple[int, int]]]:
        """By row of the source, the column and series of each fill that was typed over."""
        fills, left = self._placement.fills, self._placement.fills.sheet.leftovers
        is_filled = np.zeros(fills.sheet.locks.shape, bool)
        is_filled[fills.rows[~fills.is_added], fills.columns[~fills.is_added]] = True
        rows, series = (
            each[~is_filled[left.rows, left.columns]] for each in (left.rows, left.columns)
        )
        rows, columns = fills.sheet.cell_map.in_file(rows, series)
        return {
            row: list(zip(columns[own].tolist(), series[own].tolist(), strict=True))
            for row, own in grouped(rows)
            if row in self._sheet.spans
        }

    def _clear_highlights(self, cells: Row, row: int) -> None:
        for column, series in self._no_longer_fills.get(row, ()):
            if cell := cells.get(column):
                style = self._editor.styles.unhighlighted(
                    style_of(cell), self._series_style(series)
                )
                cells[column] = self._sheet.styled(cell, style)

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
            if attribute(model, b"t") == b"d":
                has_clock = re.search(rb"v>[-\d]+T", model) and ":" not in text
                moment = (f"{text}T00:00:00" if has_clock else text.replace(" ", "T")).encode()
                cells[field] = re.sub(rb"(?<=v>)[-\d:.T]+", moment, model, count=1)
                continue
            number = re.search(rb"v>([-\d.eE+]+)<", model)
            value: float | str = text
            if grid.codes[source, field] == STORED_CODE:
                value = float(text)
            elif number and attribute(model, b"t") in (None, b"n"):
                # Counting on from a neighbour suits both of the workbook date systems.
                value = float(number[1]) + spelling.later(line, field).total_seconds() / 86_400
            cells[field] = cell_xml(0, 0, value, style_of(model), p)
        return cells

    def _find_series_style(self, series: int) -> int:
        sheet = self._placement.fills.sheet
        rows = np.flatnonzero(sheet.dataset.frame.iloc[:, series].notna())
        if not rows.size:
            rows = np.flatnonzero(sheet.in_file.iloc[:, series].notna())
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
        texts = sheet.texts[series]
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
            style = self._editor.styles.highlighted(own or usual, usual, kind)
            if example:
                cells[column] = self._sheet.moved(self._sheet.styled(example, style), row, column)
            else:
                value = fills.text(at) if fills.sheet.notation(series).is_text else value
                cells[column] = cell_xml(row, column, value, style, self._sheet.prefix)
