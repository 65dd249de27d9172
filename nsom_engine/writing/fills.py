"""The cells that a run has filled, and nothing else of its result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nsom_engine.errors import WriteError
from nsom_engine.preparing.columns import numbers_in
from nsom_engine.progress import Progress
from nsom_engine.reading.grid import Texts
from nsom_engine.reading.headers import distinct
from nsom_engine.reading.sheet import Sheet
from nsom_engine.results.completion import Completion, filled_cells
from nsom_engine.results.status import Status
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.writing.spelling import written_in_full

Value = float | str


@dataclass(frozen=True, eq=False)
class ExportedFills:
    """Row by row, in the frame's order."""

    sheet: Sheet
    completion: Completion
    added: dict[int, str]
    """The names of the new series of monthly estimates, by their reporters' rising positions."""
    rows: Integers
    columns: Integers
    is_added: Mask
    """The fills that belong in the new series beside their column, which they are written like."""
    numbers: Floats
    """NaN for a category."""
    words: Texts
    """None for a number."""
    lower: Floats
    upper: Floats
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

    def value(self, at: int) -> Value:
        word: str | None = self.words[at]
        return float(self.numbers[at]) if word is None else word

    def text(self, at: int) -> str:
        """A fill in its column's own notation."""
        return self.texts(np.array([at]))[0]

    def texts(self, places: Integers) -> list[str]:
        """Of fills that are all in one column."""
        if self.words[places[0]] is not None:
            return list(self.words[places])
        notation, numbers = self.sheet.notation(self.columns[places[0]]), self.numbers[places]
        texts = list(map(notation.write, numbers.tolist()))
        for at in np.flatnonzero(self.by_hand[places]).tolist():
            texts[at] = written_in_full(notation, numbers[at])
        return texts

    def all_texts(self, places: Integers) -> Texts:
        texts = np.empty(len(places), object)
        for _, own in grouped(self.columns[places]):
            texts[own] = self.texts(places[own])
        return texts

    def as_written(self, progress: Progress) -> "ExportedFills":
        """With each number rounded as `text` rounds it."""
        rounded = np.array((self.numbers, self.lower, self.upper))
        for column, own in grouped(self.columns):
            progress.check()
            rounded[:, own] = self.sheet.notation(column).all_rounded(rounded[:, own])
        rounded[0, self.by_hand] = self.numbers[self.by_hand]
        return replace(self, numbers=rounded[0], lower=rounded[1], upper=rounded[2])


def fills_of(sheet: Sheet, completion: Completion) -> ExportedFills:
    frame, status = completion.frame, completion.status
    if not (frame.index.equals(sheet.frame.index) and frame.columns.equals(sheet.frame.columns)):
        raise WriteError(f"This result is not for {sheet.name} as it is now read. Fill it again.")
    is_free = sheet.reported.isna().to_numpy() | (
        completion.survey.status == Status.FILLED_DISTRUSTED
    )
    filled = filled_cells(status) & is_free & ~sheet.locked
    monthly = {at: completion.added[at] for at in sorted(completion.added)}
    names = distinct([*map(str, frame.columns), *(str(new.name) for new in monthly.values())])

    rows, columns = np.nonzero(filled)
    is_added = np.zeros(len(rows), bool)
    for column, series in monthly.items():
        own = np.flatnonzero(series.notna())
        places = np.searchsorted(rows * frame.shape[1] + columns, own * frame.shape[1] + column + 1)
        rows, columns = np.insert(rows, places, own), np.insert(columns, places, column)
        is_added = np.insert(is_added, places, True)
    numbers, lower, upper = np.full((3, len(rows)), np.nan)
    words = np.full(len(rows), None)
    for column, places in grouped(columns):
        new, own = places[is_added[places]], places[~is_added[places]]
        if new.size:
            numbers[new] = numbers_in(monthly[column])[rows[new]]
        cells = frame.iloc[:, column].take(rows[own])
        if column in sheet.contents.texts:
            words[own] = cells.astype(str).to_numpy(object)
        else:
            numbers[own] = cells.to_numpy(float)
        lower[own], upper[own] = (end[rows[own]] for end in completion.intervals(column))
    added = dict(zip(monthly, names[frame.shape[1] :], strict=True))
    return ExportedFills(
        sheet, completion, added, rows, columns, is_added, numbers, words, lower, upper
    )


def grouped(keys: Integers) -> Iterator[tuple[int, Integers]]:
    """Each key, from the least, with the positions that have it."""
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=keys.min(initial=0) - 1))
    return zip(keys[order[starts]].tolist(), np.split(order, starts[1:]), strict=False)
