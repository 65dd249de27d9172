"""What each cell shows, and why. A cell is formatted only when it is asked for."""

from collections import Counter
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from nsom_engine.arrays import Codes
from nsom_engine.cells import Status
from nsom_engine.completion import Completion, filled_cells
from nsom_engine.preparing.survey import Survey
from nsom_engine.reading import Sheet
from nsom_gui.sheet.marks import Mark, marks_by_status
from nsom_gui.words import column_kind

_MOST_TEXTS_KEPT = 20_000


@dataclass(frozen=True, eq=False)
class Contents:
    sheet: Sheet
    survey: Survey
    completion: Completion | None = None
    is_out_of_date: bool = False

    @cached_property
    def counts(self) -> dict[Mark, int]:
        counts: Counter[Mark] = Counter()
        for status, count in self._outcome.counts.items():
            counts[Mark(self._marks_by_status[status])] += count
        if self.completion is not None and self.is_out_of_date:
            both = filled_cells(self.survey.status) & filled_cells(self.completion.status)
            counts[Mark.OUT_OF_DATE] = int(np.count_nonzero(both))
            counts[Mark.MISSING] -= counts[Mark.OUT_OF_DATE]
        return counts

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

    def is_like(self, other: "Contents") -> bool:
        return all(getattr(self, each.name) is getattr(other, each.name) for each in fields(self))

    def mark(self, row: int, column: int) -> Mark:
        return Mark(int(self._marks(row, column)))

    def text(self, row: int, column: int) -> str:
        if (text := self._texts.get((row, column))) is None:
            if len(self._texts) > _MOST_TEXTS_KEPT:
                self._texts.clear()
            text = self._texts[row, column] = self._format(row, column)
        return text

    def name(self, column: int) -> str:
        return str(self.sheet.frame.columns[column])

    def kind(self, column: int) -> str:
        return column_kind(self.survey.roles[column], self.survey.quantities[column])

    def row_name(self, row: int) -> str:
        label = self.sheet.row_label(row)
        return f"row {label}" if label.isdigit() and self.survey.dates is None else label

    def place(self, row: int, column: int) -> str:
        return f"{self.name(column)}, {self.row_name(row)}"

    def explanation(self, row: int, column: int) -> str:
        mark, text = self.mark(row, column), self.text(row, column)
        status = Status(self._outcome.status[row, column])
        aside = "" if status == Status.FILLED else f" ({status.reason})"
        return {
            Mark.NONE: f"{text}, as reported",
            Mark.MISSING: f"missing, to be filled{aside}",
            Mark.FILLED: f"filled with {text}{aside}",
            Mark.LATE: f"filled with {text}{aside}",
            Mark.OUT_OF_DATE: f"filled with {text} under earlier settings, now out of date",
            Mark.BLANK: f"left blank ({status.reason})",
            Mark.STRAY: f"“{text}” is text, which is neither used nor overwritten",
        }[mark]

    def next_marked(self, mark: Mark, row: int, column: int) -> tuple[int, int] | None:
        """The next such cell down this column, then in the later ones, and round again."""
        width = self.survey.status.shape[1]
        for step in range(width + 1):
            at, first = (column + step) % width, 0 if step else row + 1
            rows = np.flatnonzero(self._marks(slice(first, None), at) == mark)
            if rows.size:
                return first + int(rows[0]), at
        return None

    def _marks(self, rows: int | slice, column: int) -> Codes:
        marks: Codes = self._marks_by_status[self._outcome.status[rows, column]]
        if self.completion is None or not self.is_out_of_date:
            return marks
        was_filled = filled_cells(self.completion.status[rows, column])
        return np.where((marks == Mark.MISSING) & was_filled, np.uint8(Mark.OUT_OF_DATE), marks)

    def _format(self, row: int, column: int) -> str:
        mark = self.mark(row, column)
        if mark in (Mark.MISSING, Mark.BLANK):
            return ""
        if self.completion is not None and mark.shows_a_fill:
            return self.sheet.display(row, column, self.completion.frame.iat[row, column])
        return self.sheet.display(row, column)
