"""The cells that a run has filled, and nothing else of its result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from nsom_engine.arrays import Integers
from nsom_engine.completion import Completion, filled_cells
from nsom_engine.errors import WriteError
from nsom_engine.progress import Progress
from nsom_engine.reading.sheet import Sheet

T = TypeVar("T")
Value = float | str

_BETWEEN_CHECKS = 2000


@dataclass(frozen=True, eq=False)
class Fills:
    """Row by row, in the frame's order."""

    sheet: Sheet
    completion: Completion
    rows: Integers
    columns: Integers
    values: list[Value]

    def text(self, at: int) -> str:
        """A fill in its column's own notation."""
        value = self.values[at]
        return (
            value if isinstance(value, str) else self.sheet.notation(self.columns[at]).write(value)
        )

    def as_written(self, progress: Progress) -> "Fills":
        """With each number rounded as `text` rounds it."""
        pairs = checked(zip(self.columns.tolist(), self.values, strict=True), progress)
        notation = self.sheet.notation
        rounded = [v if isinstance(v, str) else notation(j).rounded(v) for j, v in pairs]
        return replace(self, values=rounded)


def fills_of(sheet: Sheet, completion: Completion) -> Fills:
    frame, filled = completion.frame, filled_cells(completion.status)
    if not (frame.index.equals(sheet.frame.index) and frame.columns.equals(sheet.frame.columns)):
        raise WriteError(f"This result is not for {sheet.name} as it is now read. Fill it again.")
    rows, columns = np.nonzero(filled & ~sheet.locked & sheet.reported.isna().to_numpy())
    values = np.empty(len(rows), object)
    order = np.argsort(columns, kind="stable")
    for cells in np.split(order, np.flatnonzero(np.diff(columns[order])) + 1) if rows.size else ():
        column = int(columns[cells[0]])
        found = frame.iloc[:, column].take(rows[cells])
        values[cells] = found.astype(str if column in sheet.contents.texts else float).tolist()
    return Fills(sheet, completion, rows, columns, values.tolist())


def checked(items: "Iterator[T]", progress: Progress) -> Iterator[T]:
    """The same items, with a look at the cancel flag now and then."""
    for count, item in enumerate(items):
        if not count % _BETWEEN_CHECKS:
            progress.check()
        yield item
