"""A copy of a text file in which every byte outside the filled cells is unchanged."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from nsom_engine.reading.cells.grid import Texts
from nsom_engine.reading.formats.text import Fields, fields_of
from nsom_engine.support.arrays import Integers, grouped
from nsom_engine.support.errors import WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing.cell_mapping import NewField, NewLine, Placement
from nsom_engine.writing.date_formatting import DateSpelling
from nsom_engine.writing.plain_csv import (
    formula_safe,
    formula_safe_unless_figure,
    needs_quotes,
    quoted,
)

_Insertions = Mapping[int, NewLine | NewField]

_SAMPLED = 25
_FILLS_AT_ONCE = 100_000
_PADDED = re.compile(rb"([ \t]*)(.*?)([ \t]*)", re.S)


@dataclass(frozen=True)
class _Look:
    """How a column's cells are quoted and padded."""

    quoted: bool = False
    before: bytes = b""
    after: bytes = b""
    width: int = 0
    """Of cells that are padded to line up; negative if they are padded on the right."""

    @classmethod
    def of(cls, cells: list[bytes]) -> "_Look":
        parts = [match.groups() for match in map(_PADDED.fullmatch, cells) if match]
        if not parts:
            return cls()
        are_quoted = all(text.startswith(b'"') for _, text, _ in parts)
        before, after = (min((part[side] for part in parts), key=len) for side in (0, 2))
        width, alike = Counter(map(len, cells)).most_common(1)[0]
        leads, trails = ({part[side] for part in parts} for side in (0, 2))
        is_even = len(leads) == len(trails) == 1 and max(len(before), len(after)) < 2
        if is_even or alike < 0.8 * len(cells):
            return cls(are_quoted, before, after)
        if len(trails) > 1 or len(after) > len(before) + 1:
            return cls(are_quoted, before, b"", -width)
        return cls(are_quoted, b"", after, width)

    def dress(self, text: str, delimiter: str) -> bytes:
        cell = quoted(text) if self.quoted or needs_quotes(text, delimiter) else text
        return (self.before + cell.encode() + self.after).rjust(self.width).ljust(-self.width)

    def dress_all(self, texts: list[str], delimiter: str) -> list[bytes]:
        if self == _Look() and not needs_quotes("".join(texts), delimiter):
            return list(map(str.encode, texts))
        return [self.dress(text, delimiter) for text in texts]


def text_copy(placement: Placement, progress: Progress) -> bytes:
    fields = placement.arrangement.grid.fields
    assert fields is not None
    try:
        copy = _Copy(placement, fields)
        text = copy.text(progress)
        copy.verify(text, progress)
        return fields.encode(text)
    except UnicodeError:
        raise WriteError(
            f"A fill cannot be written in {fields.encoding}. Save a clean table instead."
        ) from None


class _Copy:
    def __init__(self, placement: Placement, fields: Fields) -> None:
        self._placement, self._fields = placement, fields
        self._delimiter = fields.delimiter.encode()
        self._blank = b"NA" if fields.delimiter == " " else b""
        self._starts = np.append(fields.spans(fields.firsts[:-1])[0], len(fields.text))
        self._stops = fields.spans(fields.firsts[1:] - 1)[1]
        self._look = cache(self._find_look)
        self._written: list[tuple[Integers, bytes]] = []
        """Some of the fills, and their bytes end to end."""
        if placement.new_lines:
            self._spelling = DateSpelling(placement.arrangement)

    def text(self, progress: Progress) -> bytes:
        placement, fields = self._placement, self._fields
        rows, columns = placement.cells
        if placement.new_lines or placement.new_fields or (columns >= fields.lengths[rows]).any():
            return self._rebuilt(progress)
        numbers = fields.firsts[rows] + columns
        order, copy, done = np.argsort(numbers, kind="stable"), io.BytesIO(), 0
        for first in range(0, len(order), _FILLS_AT_ONCE):
            progress.check()
            own = order[first : first + _FILLS_AT_ONCE]
            starts, stops = (ends.tolist() for ends in fields.spans(numbers[own]))
            kept = map(fields.text.__getitem__, map(slice, [done, *stops], starts))
            pairs = zip(kept, self._dressed(own), strict=True)
            copy.write(b"".join(chain.from_iterable(pairs)))
            done = stops[-1]
        copy.write(memoryview(fields.text)[done:])
        return copy.getvalue()

    def verify(self, text: bytes, progress: Progress) -> None:
        """Splits the copy afresh, and looks for each fill in the cell that the list gives."""
        placement, before = self._placement, self._fields
        after = fields_of(text, before.delimiter, "The copy", progress)
        added = placement.new_fields if placement.is_across else placement.new_lines
        is_sound = len(after.lengths) == len(before.lengths) + len(added)
        for places, expected in self._written:
            progress.check()
            rows, columns = (each[places] for each in placement.cells)
            is_sound = is_sound and bool((columns < after.lengths[rows]).all())
            if is_sound:
                starts, stops = after.spans(after.firsts[rows] + columns)
                found = map(text.__getitem__, map(slice, starts.tolist(), stops.tolist()))
                is_sound = b"\0".join(found).translate(None, b" \t") == expected
        if not is_sound or sum(len(places) for places, _ in self._written) < len(placement.lines):
            raise WriteError(
                "The copy did not read back as it should, so nothing was saved. Save a clean table."
            )

    def _rebuilt(self, progress: Progress) -> bytes:
        """Line by line, for a copy that has cells which the file lacks."""
        placement, source = self._placement, self._fields.text
        by_row, height = placement.by_row(), len(self._stops)
        added: _Insertions
        inserted: _Insertions
        if placement.is_across:
            added, inserted = placement.inserted_fields, placement.inserted
            moved = placement.moved_fields(height)
        else:
            added, inserted = placement.inserted, placement.inserted_fields
            moved = placement.moved(height)
        new_columns = self._new_columns(inserted)
        pieces, done, dressed = [], 0, self._dressed(np.arange(len(placement.lines)))
        for row in sorted({*by_row, *added, *moved[list(new_columns)].tolist()}):
            progress.check()
            if line := added.get(row):
                start = stop = int(self._starts[line.before])
                cells = [self._blank] * self._fields.lengths[line.model]
                self._put(cells, self._key_cells(line))
                marks: list[bytes] = []
                new_cells = dict.fromkeys(new_columns.get(line.model, ()), self._blank)
            else:
                own = int(np.searchsorted(moved, row))
                start, stop = int(self._starts[own]), int(self._stops[own])
                cells, marks = self._split(own)
                new_cells = new_columns.get(own, {})
            for column, cell in new_cells.items():
                cells += [self._blank] * (column - len(cells))
                cells.insert(column, cell)
            if row in by_row:
                own_fills = by_row[row]
                self._put(
                    cells, dict(zip(placement.cells[1][own_fills], dressed[own_fills], strict=True))
                )
            text = self._join(cells, marks)
            if line:
                is_open_ended = start == len(source) and source[-1:] not in b"\r\n"
                end = self._line_end(line.model)
                text = end + text if is_open_ended else text + end
            pieces += [source[done:start], text]
            done = stop
        return b"".join([*pieces, source[done:]])

    def _split(self, row: int) -> tuple[list[bytes], list[bytes]]:
        """The row's cells as they stand, and the delimiters between them if those may differ."""
        fields = self._fields
        line = fields.text[self._starts[row] : self._stops[row]]
        if b'"' not in line and fields.delimiter != " ":
            return line.split(self._delimiter), []
        starts, stops = fields.spans(np.arange(fields.firsts[row], fields.firsts[row + 1]))
        cells = [fields.text[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]
        return cells, [fields.text[at : at + 1] for at in stops[:-1].tolist()]

    def _join(self, cells: list[bytes], marks: list[bytes]) -> bytes:
        if len(marks) != len(cells) - 1:
            return self._delimiter.join(cells)
        return b"".join(chain.from_iterable(zip(cells, [*marks, b""], strict=True)))

    def _put(self, cells: list[bytes], changes: dict[int, bytes]) -> None:
        cells += [self._blank] * (max(changes, default=0) + 1 - len(cells))
        for column, cell in changes.items():
            cells[column] = cell

    def _line_end(self, row: int) -> bytes:
        ends = (self._fields.text[self._stops[r] : self._starts[r + 1]] for r in (row, 0))
        return next(filter(None, ends), b"\n")

    def _raw(self, line: int, column: int) -> bytes:
        row, column = (column, line) if self._placement.is_across else (line, column)
        fields = self._fields
        if column >= fields.lengths[row]:
            return b""
        starts, stops = fields.spans(np.array([fields.firsts[row] + column]))
        return fields.text[starts[0] : stops[0]]

    def _find_look(self, series: int) -> _Look:
        sheet = self._placement.fills.sheet
        rows = np.flatnonzero(sheet.in_file.iloc[:, series].notna())
        lines, columns = sheet.arrangement.places(rows[:: max(1, len(rows) // _SAMPLED)], series)
        return _Look.of(list(map(self._raw, lines, columns)))

    def _dressed(self, places: Integers) -> Texts:
        """The bytes of these fills."""
        fills, cells = self._placement.fills, np.empty(len(places), object)
        for column, own in grouped(fills.columns[places]):
            texts = fills.texts(places[own])
            if column in fills.sheet.texts:
                texts = list(map(formula_safe_unless_figure, texts))
            cells[own] = np.array(
                self._look(column).dress_all(texts, self._fields.delimiter), object
            )
        self._written.append((places, b"\0".join(cells).translate(None, b" \t")))
        return cells

    def _like(self, text: str, line: int, column: int) -> bytes:
        return _Look.of([self._raw(line, column)]).dress(text, self._fields.delimiter)

    def _key_cells(self, new: NewLine | NewField) -> dict[int, bytes]:
        """Its dates and names, by where they are along it in the source."""
        if isinstance(new, NewField):
            model = new.model - self._placement.arrangement.name_shift
            return {
                at: self._like(formula_safe(text), at, model) for at, text in new.labels.items()
            }
        cells = {column: self._raw(source, column) for column, source in new.copied.items()}
        for column, text in new.labels.items():
            cells[column] = self._like(formula_safe(text), new.copied[column], column)
        for column, text in self._spelling.texts(new).items():
            cells[column] = self._like(text, self._spelling.source(new, column), column)
        return cells

    def _new_columns(self, inserted: _Insertions) -> dict[int, dict[int, bytes]]:
        """By source row, the cells to insert. Rows beside the table's own move along with them."""
        arrangement, options = self._placement.arrangement, self._placement.fills.sheet.options
        first, bottom = (options.first_row or 1) - 1, options.last_row or 0
        top = min(options.header_rows or (first + 1,)) - 1
        cells: dict[int, dict[int, bytes]] = defaultdict(dict)
        for position, new in inserted.items():
            keys = self._key_cells(new)
            for row, length in enumerate(self._fields.lengths.tolist()):
                shift = arrangement.name_shift * (row < first)
                before, is_inside = new.before - shift, top <= row < bottom
                if row in keys or length > max(before, 1) or (is_inside and length >= before > 1):
                    cells[row][position - shift] = keys.get(row, self._blank)
        return cells
