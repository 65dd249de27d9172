"""What each cell shows, and why. A cell is formatted only when it is asked for.

Columns that a run added come after the frame's own, so that those keep their positions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.data.columns import numbers_in
from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.reading import Sheet
from nsom_engine.reading.notation import shown_in_full
from nsom_engine.report.wording import period_of
from nsom_engine.results.completion import Completion
from nsom_engine.results.corrections import Corrections, applicable, corrected_status
from nsom_engine.results.restoring import with_corrections
from nsom_engine.settings import Cell, Role
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask
from nsom_gui.common.words import column_kind
from nsom_gui.document.marks import Mark, marks_by_status


def explanation(contents: Contents, row: int, column: int) -> str:
    mark, text = contents.mark(row, column), contents.text(row, column)
    if column in contents.added:
        return _explain_added(contents, row, column)
    status = Status(contents.status[row, column])
    aside = "" if status == Status.FILLED else f" ({status.reason})"
    if contents.survey.status[row, column] == Status.FILLED_DISTRUSTED:
        aside = f" (reported as {contents.sheet.display(row, column)}, but treated as missing)"
    is_drawn = contents.completion is not None and contents.completion.draw_seed is not None
    filled = f"filled with {'a random draw, ' * is_drawn}{text}{aside}"
    if mark in (Mark.FILLED, Mark.LATE):
        return filled + _interval(contents, row, column)
    if mark in (Mark.BY_HAND, Mark.REJECTED):
        return _explain_own(contents, row, column)
    return {
        Mark.NONE: f"{text}, as reported",
        Mark.MISSING: f"missing, to be filled{aside}",
        Mark.OUT_OF_DATE: f"filled with {text} under earlier settings, now out of date",
        Mark.BLANK: f"left blank ({status.reason})",
        Mark.EARLIER: f"{text}, a fill of an earlier export, which is not learnt from",
        Mark.FORMULA: "a formula that depends on the table; it stays, and is not learnt from",
        Mark.STRAY: f"“{text}” is text, which is kept as written",
    }[mark]


def _explain_added(contents: Contents, row: int, column: int) -> str:
    if not (text := contents.text(row, column)):
        return f"left blank (no reported figure covers this {period_of(contents.survey)})"
    if contents.is_out_of_date:
        return f"estimated as {text} under earlier settings, now out of date"
    period = period_of(contents.survey)
    return f"estimated as {text}; the {period}s make up the figure that covers them"


def _explain_own(contents: Contents, row: int, column: int) -> str:
    text = contents.text(row, column)
    words = f"set by hand to {text}" if text else "left blank (the fill was rejected)"
    if contents.survey.status[row, column] == Status.FILLED_DISTRUSTED:
        words += f" (reported as {contents.sheet.display(row, column)})"
    if contents.completion is not None and not contents.is_out_of_date:
        result = contents.completion.uncorrected
        if Status(result.status[row, column]).is_filled:
            fill = contents.sheet.display(row, column, result.frame.iat[row, column])
            words += f"; NSOM’s fill is {fill}"
    return words


def _interval(contents: Contents, row: int, column: int) -> str:
    assert contents.completion is not None
    ends = [end[row] for end in contents.completion.intervals(column)]
    if pd.isna(ends[0]):
        return ""
    lower, upper = (contents.sheet.display(row, column, end) for end in ends)
    return f"; {100 * contents.completion.settings.coverage:g}% range {lower} to {upper}"


_MOST_TEXTS_KEPT = 20_000
_SHOW_AN_EARLIER_FILL = (Mark.MISSING, Mark.REJECTED)


@dataclass(frozen=True, eq=False)
class Contents:
    sheet: Sheet
    survey: Survey
    completion: Completion | None = None
    is_out_of_date: bool = False
    corrections: Corrections = field(default_factory=dict)
    is_original: bool = False
    """Shows what was reported even in the cells that are treated as missing."""

    @cached_property
    def own(self) -> Corrections:
        """The corrections that count."""
        if isinstance(self._outcome, Completion):
            return self._outcome.corrections
        return applicable(self.survey, self.corrections)

    @cached_property
    def status(self) -> Codes:
        if isinstance(self._outcome, Completion):
            return self._outcome.status
        return corrected_status(self.survey.status, self.own)

    @cached_property
    def original(self) -> Contents:
        return Contents(self.sheet, self.survey, is_original=True)

    @cached_property
    def counts(self) -> dict[Mark, int]:
        counts: Counter[Mark] = Counter()
        for status, count in self._outcome.counts.items():
            counts[Mark(self._marks_by_status[status])] += count
        for cell in self.own if self._outcome is self.survey else ():
            counts[Mark(self._marks_by_status[self.survey.status[cell]])] -= 1
            counts[Mark(self._marks_by_status[self.status[cell]])] += 1
        if self.completion is not None and self.is_out_of_date:
            both = filled_cells(self.status) & filled_cells(self.completion.status)
            both &= self.status != Status.FILLED_BY_HAND
            counts[Mark.OUT_OF_DATE] = int(np.count_nonzero(both))
            counts[Mark.MISSING] -= counts[Mark.OUT_OF_DATE]
        earlier = self.sheet.earlier.rows, self.sheet.earlier.columns
        for mark, count in enumerate(np.bincount(self._marks_now(*earlier))):
            if mark in _SHOW_AN_EARLIER_FILL:
                counts[Mark(mark)] -= int(count)
                counts[Mark.EARLIER] += int(count)
        for column in self.added:
            for mark, count in enumerate(np.bincount(self.marks(slice(None), column))):
                counts[Mark(mark)] += int(count)
        return counts

    @cached_property
    def added(self) -> dict[int, int]:
        """For each added column of estimates, the slower series that it belongs to."""
        reporters = sorted(self.completion.added) if self.completion else ()
        return dict(enumerate(reporters, self.sheet.frame.shape[1]))

    @property
    def width(self) -> int:
        return self.sheet.frame.shape[1] + len(self.added)

    @property
    def _outcome(self) -> Completion | Survey:
        """What became of each cell, or else what the next run would do with it."""
        return self.survey if self.completion is None or self.is_out_of_date else self.completion

    @cached_property
    def _marks_by_status(self) -> Codes:
        return marks_by_status(is_filled=self._outcome is self.completion)

    @cached_property
    def _texts(self) -> dict[tuple[int, int], str]:
        return {}

    def is_like(self, other: Contents) -> bool:
        return all(getattr(self, each.name) is getattr(other, each.name) for each in fields(self))

    def mark(self, row: int, column: int) -> Mark:
        return Mark(int(self.marks(row, column)))

    def text(self, row: int, column: int) -> str:
        if (text := self._texts.get((row, column))) is None:
            if len(self._texts) > _MOST_TEXTS_KEPT:
                self._texts.clear()
            text = self._texts[row, column] = self._format(row, column)
        return text

    def name(self, column: int) -> str:
        if column in self.added:
            return str(self._estimates(column).name)
        return str(self.sheet.frame.columns[column])

    def role(self, column: int) -> Role:
        return self.survey.roles[self.added.get(column, column)]

    def kind(self, column: int) -> str:
        if column in self.added:
            return "new column"
        return column_kind(self.survey.roles[column], self.survey.quantities[column])

    def row_name(self, row: int) -> str:
        label = self.sheet.row_label(row)
        return f"row {label}" if label.isdigit() and self.survey.index.dates is None else label

    def place(self, row: int, column: int) -> str:
        return f"{self.name(column)}, {self.row_name(row)}"

    def explanation(self, row: int, column: int) -> str:
        return explanation(self, row, column)

    def numbers(self, column: int) -> Floats:
        """Those that a column of numbers shows; NaN for the other cells."""
        if column in self.added:
            return numbers_in(self._estimates(column))
        return numbers_in(self._shown(column))

    def texts(self, column: int) -> pd.Series[str]:
        return self._shown(column).astype("str")

    def next_marked(self, mark: Mark, row: int, column: int) -> Cell | None:
        rows, columns = np.arange(len(self.status)), np.arange(self.width)
        start = (row, column) if row >= 0 else (len(rows) - 1, (column - 1) % self.width)
        return self.next_such(lambda marks: np.equal(marks, mark), start, rows, columns)

    def next_such(
        self, test: Callable[[Codes], Mask], start: Cell | None, rows: Integers, columns: Integers
    ) -> Cell | None:
        """The next cell whose mark passes: down `rows`, then along `columns`, and round again."""
        first = 0
        if start is not None:
            first = int(np.argmax(rows == start[0])) + 1
            columns = np.roll(columns, -int(np.argmax(columns == start[1])))
        for column in [*columns.tolist(), *columns[:1].tolist()]:
            if (found := test(self.marks(slice(None), column))[rows[first:]]).any():
                return int(rows[first + found.argmax()]), column
            first = 0
        return None

    def _shown(self, column: int) -> pd.Series[Any]:
        cells = self.sheet.in_file.iloc[:, [column]]
        if self.is_original:
            return cells.iloc[:, 0]
        marks = self.marks(slice(None), column)
        if self.completion is not None:
            is_fill = np.isin(marks, [mark for mark in Mark if mark.shows_a_fill])
            fills: Any = self.completion.frame.iloc[:, [column]].to_numpy()
            cells = cells.mask(is_fill[:, None], fills)
        by_hand = np.flatnonzero(marks == Mark.BY_HAND).tolist()
        own = {(row, 0): self.own[row, column] for row in by_hand}
        return with_corrections(cells.mask((marks == Mark.MISSING)[:, None]), own).iloc[:, 0]

    def _estimates(self, column: int) -> pd.Series[float]:
        assert self.completion is not None
        return self.completion.added[self.added[column]]

    def marks(self, rows: int | slice | Integers, column: int) -> Codes:
        if column in self.added:
            is_blank = np.isnan(self._estimates(column).to_numpy(float)[rows])
            estimated = Mark.OUT_OF_DATE if self.is_out_of_date else Mark.FILLED
            return np.where(is_blank, np.uint8(Mark.BLANK), np.uint8(estimated))
        marks = self._marks_now(rows, column)
        if not len(self.sheet.earlier.rows):
            return marks
        stands = np.isin(marks, _SHOW_AN_EARLIER_FILL) & (self.sheet.locks[rows, column] > 0)
        return np.where(stands, np.uint8(Mark.EARLIER), marks)

    def _marks_now(self, rows: int | slice | Integers, column: int | Integers) -> Codes:
        """Whatever an earlier export has put in the cells."""
        marks: Codes = self._marks_by_status[self.status[rows, column]]
        if self.completion is None or not self.is_out_of_date:
            return marks
        was_filled = filled_cells(self.completion.status[rows, column])
        return np.where((marks == Mark.MISSING) & was_filled, np.uint8(Mark.OUT_OF_DATE), marks)

    def _format(self, row: int, column: int) -> str:
        mark = self.mark(row, column)
        if self.is_original:
            return self.sheet.display(row, column) if mark != Mark.BLANK else ""
        if mark in (Mark.MISSING, Mark.BLANK, Mark.REJECTED):
            return ""
        if mark == Mark.BY_HAND:
            own, notation = self.own[row, column], self.sheet.notation(column)
            return own if isinstance(own, str) else shown_in_full(notation, own or 0.0)
        if column in self.added:
            return self.sheet.display(row, self.added[column], self._estimates(column).iat[row])
        if self.completion is not None and mark.shows_a_fill:
            return self.sheet.display(row, column, self.completion.frame.iat[row, column])
        return self.sheet.display(row, column)
