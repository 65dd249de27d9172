"""Cells whose shape alone does not say what they are, and whose row or column does.

1M is a tenor among tenors and a million among volumes; Y2008 is a year among years.
"""

from dataclasses import replace

import numpy as np

from nsom_engine.data.period_labels import years_in
from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.cells.shapes import POWERS, TEXT, Kind, Shape
from nsom_engine.support.arrays import Integers, Mask

_HEADER_ROWS, _KEY_COLUMNS, _SAMPLED = 40, 12, 24
_LEAST_YEARS = 3
_UNITS = frozenset(("bp", "bps", "bn", "s", "sec", "d", "in", "pc", "pcs", "ppb", "psi"))
"""Spelled like flags, and taken for them only in a sheet that has others."""


def in_context(grid: Grid) -> Grid:
    """Changes the arrays of a grid that has just been built."""
    if grid.edition < 2 or not grid.kinds.size:
        return grid
    _mark_years(grid, _HEADER_ROWS, True)
    _mark_years(grid.transpose(), _KEY_COLUMNS, False)
    if (has_tag := grid.shapes_where(lambda shape: shape.tag)).any():
        grid = replace(grid, codes=grid.codes.astype(np.int32), shapes=list(grid.shapes))
        _settle_tags(grid, has_tag[grid.codes])
    return grid


def _mark_years(grid: Grid, rows: int, is_header: bool) -> None:
    """A run of years of which some are decorated, as in 2019, 2020, 2021E, becomes dates."""
    for row, kinds in enumerate(grid.kinds[:rows]):
        worded = np.flatnonzero(kinds == Kind.TEXT.value)
        sample = np.append(worded[:: max(1, len(worded) // _SAMPLED)], worded[-1:])
        texts = [text for text in grid.texts(row, sample) if sum(map(str.isdigit, text)) >= 4]
        if not any(text[:1] in "12FCASYyX" for text in texts):
            continue
        turned = grid.transpose()
        if np.isnan(years_in(turned.series(sample, row))).all():
            continue
        filled = np.flatnonzero(kinds > Kind.MARKER.value)
        labels = turned.series(filled, row)
        years = years_in(labels)
        is_year = ~np.isnan(years)
        distinct = np.unique(years[is_year])
        is_run = len(distinct) >= _LEAST_YEARS and np.median(np.diff(distinct)) in (1, 2, 5, 10)
        if is_header:
            # The other cells are titles; a row of data would have other numbers.
            is_run &= not (kinds[filled[~is_year]] == Kind.NUMBER).any()
            is_run &= len(distinct) == is_year.sum() or 2 * is_year.sum() > len(filled)
        else:
            # Down a column, F2001 and 2001A are likelier the numbers of items.
            is_item = labels[is_year].str.fullmatch(r"[XF]\d+|\d+[AFR]").all()
            is_run &= 2 * is_year.sum() > len(filled) and not is_item
        if is_run:
            kinds[filled[is_year]] = Kind.DATE


def _settle_tags(grid: Grid, tagged: Mask) -> None:
    tagged &= grid.kinds != Kind.DATE.value
    is_plain = grid.kinds == Kind.NUMBER.value
    has_number = is_plain.any(axis=1)
    found = [
        _Column(grid, at, np.flatnonzero(tagged[:, at]), is_plain[:, at], has_number)
        for at in np.flatnonzero(tagged.any(axis=0)).tolist()
    ]
    uses_flags = any(column.mixes_flags() for column in found)
    derived: dict[Shape, int] = {}
    for column in found:
        dashes, scaled = column.zero_dashes(), column.magnitudes()
        flagged = column.flags(uses_flags) & ~scaled
        limits = column.limits()
        for code in np.unique(column.codes).tolist():
            shape, own = grid.shapes[code], column.codes == code
            number = replace(shape, kind=Kind.NUMBER, unit="")
            rest = shape if shape.unit or shape.kind is Kind.MARKER else TEXT
            for cells, new in (
                (~(dashes | scaled | flagged | limits), rest),
                (limits, replace(shape, kind=Kind.MARKER)),
                (dashes | flagged, number),
                (scaled, replace(number, power=POWERS.get(shape.tag, 0))),
            ):
                if new is shape or not (rows := column.rows[own & cells]).size:
                    continue
                if new not in derived:
                    derived[new] = len(grid.shapes)
                    grid.shapes.append(new)
                grid.codes[rows, column.at], grid.kinds[rows, column.at] = derived[new], new.kind
                if not new.digits:
                    grid.numbers[rows, column.at] = 0 if new.is_zero_dash else np.nan


class _Column:
    """The evidence on one column's tagged cells. Masks run over `rows`."""

    def __init__(
        self, grid: Grid, at: int, rows: Integers, is_plain: Mask, has_number: Mask
    ) -> None:
        self.grid, self.at, self.rows, self.codes = grid, at, rows, grid.codes[rows, at]
        self._plain = np.flatnonzero(is_plain)
        self._shapes = {code: grid.shapes[code] for code in np.unique(self.codes).tolist()}
        filled = np.flatnonzero(grid.kinds[:, at] > Kind.MARKER.value)
        figures = np.isin(self.codes, [c for c, shape in self._shapes.items() if shape.digits])
        first = min([*self._plain[:1], *rows[figures][:1], grid.height])
        self._is_limit = self._with([s for s in self._shapes.values() if s.tag == "<"])
        self._below = np.count_nonzero(filled >= first) - np.sum(rows[self._is_limit] >= first)
        # A header may say 1M or 7 d.
        is_decimal = np.isin(self.codes, [c for c, shape in self._shapes.items() if shape.mark])
        self._under_title = is_decimal | has_number[rows] | (rows > min(filled[:1], default=0))
        self._among_numbers = is_decimal | has_number[rows]
        self._among_numbers |= rows > min(self._plain[:1], default=grid.height)

    def _with(self, shapes: list[Shape]) -> Mask:
        return np.isin(self.codes, [c for c, shape in self._shapes.items() if shape in shapes])

    def _shapes_of(self, cells: Mask) -> list[Shape]:
        return [self._shapes[code] for code in np.unique(self.codes[cells]).tolist()]

    def _is_numeric_with(self, cells: Mask) -> bool:
        return bool(len(self._plain) + cells.sum() >= 0.8 * self._below)

    def magnitudes(self) -> Mask:
        cells = self._with([s for s in self._shapes.values() if s.tag in POWERS])
        cells &= self._under_title
        shapes = self._shapes_of(cells)
        tags, powers = {s.tag for s in shapes}, {POWERS[s.tag] for s in shapes}
        has_decimals = any(shape.mark for shape in shapes)
        if len(powers) > 1:
            # 12B and 14K may be seats, which never run to hundreds.
            is_sure = has_decimals or any(len(shape.digits) > 2 for shape in shapes)
            is_sure |= powers == {3, 6}
        elif any(shape.unit for shape in shapes):
            is_sure = False  # 300 K and 12 bn are the column's unit.
        else:
            is_varied = len(np.unique(self.grid.numbers[self.rows[cells], self.at])) > 5
            is_sure = has_decimals and not tags & {"m", "b", "T"}
            is_sure |= is_varied and powers == {3}
        is_sure |= any(s.prefix.strip(" -+(") and not s.unit for s in shapes)  # a currency
        return cells & (is_sure and self._is_numeric_with(cells))

    def _flagged(self, also_units: bool) -> Mask:
        shapes = [s for s in self._shapes.values() if s.is_flagged]
        cells = self._with([s for s in shapes if also_units or s.unit not in _UNITS])
        return cells & self._among_numbers

    def mixes_flags(self) -> bool:
        cells = self._flagged(False)
        is_mixed = 4 * len(self._plain) >= cells.sum() > 0
        return bool(is_mixed and self._is_numeric_with(self._flagged(True)))

    def flags(self, in_use: bool) -> Mask:
        """`in_use` says that some column of the sheet has flags among plain numbers."""
        cells = self._flagged(in_use)
        is_sure = in_use or any(shape.mark for shape in self._shapes_of(cells))
        return cells & (is_sure and self._is_numeric_with(cells))

    def limits(self) -> Mask:
        """Among numbers, <0.5 is no word: the search for the table must not take it for a title."""
        is_numeric = len(self._plain) > 1 and self._is_numeric_with(np.zeros(0, bool))
        return self._is_limit & self._under_title & is_numeric

    def zero_dashes(self) -> Mask:
        """An accounting format pads its dash to the decimal point, or puts a currency by it."""
        dashes = [shape for shape in self._shapes.values() if shape.tag == "-"]
        if not dashes or not self._is_numeric_with(np.zeros(0, bool)):
            return np.zeros(len(self.rows), bool)
        plain = self._plain[:: max(1, len(self._plain) // 500)]
        shapes = [self.grid.shapes[code] for code in np.unique(self.grid.codes[plain, self.at])]
        widths = {len(s.prefix + s.digits + s.suffix) for s in shapes + dashes}
        is_aligned = len(widths) == 1 and any(s.suffix.endswith(" ") for s in shapes)
        is_money = any(
            s.grouping or (s.doubtful and s.mark == ",") or "(" in s.prefix for s in shapes
        )
        is_money &= bool(self.grid.numbers[plain, self.at].all())
        return self._with(
            [
                dash
                for dash in dashes
                if dash.prefix.strip() != "-"
                or (not is_aligned and (is_money or dash.prefix.endswith("-   ")))
            ]
        )
