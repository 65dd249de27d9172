"""The cells that a run has filled, and nothing else of its result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from nsom_engine.arrays import Integers, Mask
from nsom_engine.cells import Status
from nsom_engine.completion import Completion, filled_cells
from nsom_engine.errors import WriteError
from nsom_engine.preparing.columns import numbers_in
from nsom_engine.progress import Progress
from nsom_engine.reading.headers import distinct
from nsom_engine.reading.sheet import Sheet
from nsom_engine.writing.spelling import written_in_full

T = TypeVar("T")
Value = float | str

_BETWEEN_CHECKS = 2000


@dataclass(frozen=True, eq=False)
class Fills:
    """Row by row, in the frame's order."""

    sheet: Sheet
    completion: Completion
    added: dict[int, str]
    """The names of the new series of monthly estimates, by their reporters' rising positions."""
    rows: Integers
    columns: Integers
    is_added: Mask
    """The fills that belong in the new series beside their column, which they are written like."""
    values: list[Value]
    lower: list[float]
    upper: list[float]
    """NaN where there is no interval."""

    @cached_property
    def by_hand(self) -> Mask:
        status = self.completion.status[self.rows, self.columns]
        own: Mask = (status == Status.FILLED_BY_HAND) & ~self.is_added
        return own

    @cached_property
    def rejected(self) -> tuple[Integers, Integers]:
        """The rows and columns of the fills that the user rejected, which are not among these."""
        cells = sorted(cell for cell, new in self.completion.corrections.items() if new is None)
        rows, columns = np.array(cells, np.intp).reshape(-1, 2).T
        return rows, columns

    def text(self, at: int) -> str:
        """A fill in its column's own notation."""
        if isinstance(value := self.values[at], str):
            return value
        notation = self.sheet.notation(self.columns[at])
        return written_in_full(notation, value) if self.by_hand[at] else notation.write(value)

    def as_written(self, progress: Progress) -> "Fills":
        """With each number rounded as `text` rounds it."""
        notation, columns = self.sheet.notation, self.columns.tolist()

        def rounded(values: list[T]) -> list[T | float]:
            return [
                notation(j).rounded(v) if isinstance(v, float) and math.isfinite(v) else v
                for j, v in checked(zip(columns, values, strict=True), progress)
            ]

        values = rounded(self.values)
        for at in np.flatnonzero(self.by_hand).tolist():
            values[at] = self.values[at]
        return replace(self, values=values, lower=rounded(self.lower), upper=rounded(self.upper))


def fills_of(sheet: Sheet, completion: Completion) -> Fills:
    frame, status = completion.frame, completion.status
    if not (frame.index.equals(sheet.frame.index) and frame.columns.equals(sheet.frame.columns)):
        raise WriteError(f"This result is not for {sheet.name} as it is now read. Fill it again.")
    is_free = sheet.reported.isna().to_numpy() | (
        completion.survey.status == Status.FILLED_DISTRUSTED
    )
    filled = filled_cells(status) & is_free & ~sheet.locked
    monthly = {at: completion.added[at] for at in sorted(completion.added)}
    names = distinct([*map(str, frame.columns), *(str(new.name) for new in monthly.values())])

    pieces = [_numbered(np.empty(0, np.intp), 0, False, np.empty((3, 0), object))]
    for column in np.flatnonzero(filled.any(axis=0)).tolist():
        rows = np.flatnonzero(filled[:, column])
        kind = str if column in sheet.contents.texts else float
        values = frame.iloc[:, column].take(rows).astype(kind).tolist()
        ends = [end[rows] for end in completion.intervals(column)]
        pieces.append(_numbered(rows, column, False, np.array([values, *ends], object)))
    for column, series in monthly.items():
        rows = np.flatnonzero(series.notna())
        cells = np.full((3, len(rows)), np.nan)
        cells[0] = numbers_in(series)[rows]
        pieces.append(_numbered(rows, column, True, cells.astype(object)))
    places, contents = (np.hstack(part) for part in zip(*pieces, strict=True))
    order = np.lexsort(places[::-1])
    rows, columns, is_added = places[:, order]
    added = dict(zip(monthly, names[frame.shape[1] :], strict=True))
    return Fills(
        sheet, completion, added, rows, columns, is_added > 0, *contents[:, order].tolist()
    )


def _numbered(
    rows: Integers, column: int, is_added: bool, contents: np.ndarray
) -> tuple[Integers, np.ndarray]:
    return np.stack(np.broadcast_arrays(rows, column, is_added)).astype(np.intp), contents


def checked(items: "Iterator[T]", progress: Progress) -> Iterator[T]:
    """The same items, with a look at the cancel flag now and then."""
    for count, item in enumerate(items):
        if not count % _BETWEEN_CHECKS:
            progress.check()
        yield item
