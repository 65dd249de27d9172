"""The cells that a run has filled, and nothing else of its result."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nsom_engine.data.columns import numbers_in
from nsom_engine.data.dataset import distinct
from nsom_engine.data.status import Status
from nsom_engine.data.survey import filled_cells
from nsom_engine.reading.cells.grid import Texts
from nsom_engine.reading.fill_list import SOLE, TWIN, cell_hashes, comparable, row_hashes
from nsom_engine.reading.layouts.arrangement import NOWHERE
from nsom_engine.reading.notation import written_in_full
from nsom_engine.reading.sheet import Sheet
from nsom_engine.reading.source import Format
from nsom_engine.results.completion import Completion
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask, grouped
from nsom_engine.support.errors import WriteError
from nsom_engine.support.progress import Progress

Value = float | str

FILLED, BY_HAND = 1, 2
"""In a mask, where any other cell is 0."""
HIGHLIGHTS = {FILLED: "FFE699", BY_HAND: "9BD7F5"}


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
    earlier: NDArray[np.int32]
    """For a cell that held a fill already, its position in `sheet.earlier`; otherwise -1."""
    is_kept: Mask
    """The earlier fills that were not filled again."""
    is_monthly: Mask
    """The monthly estimates, in a new series or in the one that an earlier export added."""
    leftovers: pd.DataFrame | None
    """`Leftovers.entries`, as far as the export holds them."""

    @cached_property
    def status(self) -> Codes:
        cells = self.rows, self.columns
        return np.where(self.is_kept, self.sheet.locks[cells], self.completion.status[cells])

    @cached_property
    def by_hand(self) -> Mask:
        is_own = np.isin(self.status, (Status.FILLED_BY_HAND, Status.BLANK_EARLIER_BY_HAND))
        return is_own & ~self.is_monthly

    @cached_property
    def is_exact(self) -> Mask:
        """The values that keep every digit, whatever their column's precision."""
        return self.by_hand | self.is_kept

    @cached_property
    def rejected(self) -> tuple[Integers, Integers]:
        """The rows and columns of the fills that the user rejected, which are not among these."""
        locks, corrections = self.sheet.locks, self.completion.corrections
        cells = sorted(cell for cell, new in corrections.items() if new is None and not locks[cell])
        rows, columns = np.array(cells, np.intp).reshape(-1, 2).T
        return rows, columns

    @property
    def leftover_cells(self) -> tuple[Integers, Integers]:
        """Their rows and columns in the source."""
        if self.leftovers is None:
            return np.empty(0, np.intp), np.empty(0, np.intp)
        return self.leftovers["down"].to_numpy(np.intp), self.leftovers["across"].to_numpy(np.intp)

    @cached_property
    def row_keys(self) -> Texts:
        """For each row of the frame, what tells it from the others in a table without dates."""
        frame, own = self.sheet.in_file, np.flatnonzero(~self.is_added)
        reported, completed = row_hashes(frame), np.zeros(len(frame), np.uint64)
        for column, places in grouped(self.columns[own]):
            at, name = own[places], frame.columns[column]
            rows, is_text = self.rows[at], column in self.sheet.texts
            reported[rows] -= cell_hashes(name, comparable(frame.iloc[rows, column]))
            values = self.words[at] if is_text else comparable(pd.Series(self.numbers[at]))
            completed[rows] += cell_hashes(name, values)
        has_twin = pd.Index(reported + completed).duplicated(keep=False)
        keys, rows = np.full(len(frame), None), np.union1d(self.rows, self.rejected[0])
        starts = np.where(has_twin[rows], TWIN, SOLE).tolist()
        keys[rows] = list(map("{}{:016x}".format, starts, reported[rows].tolist()))
        return keys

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
        for at in np.flatnonzero(self.is_exact[places]).tolist():
            texts[at] = written_in_full(notation, numbers[at])
        return texts

    def all_texts(self, places: Integers) -> Texts:
        texts = np.empty(len(places), object)
        for _, own in grouped(self.columns[places]):
            texts[own] = self.texts(places[own])
        return texts

    def as_written(self, progress: Progress) -> "ExportedFills":
        """With each number that goes into the file as text rounded as `text` rounds it."""
        rounded = np.array((self.numbers, self.lower, self.upper))
        for column, own in grouped(self.columns):
            progress.check()
            notation = self.sheet.notation(column)
            if notation.is_text or self.sheet.source.format is Format.TEXT:
                rounded[:, own] = notation.all_rounded(rounded[:, own])
        rounded[0, self.is_exact] = self.numbers[self.is_exact]
        return replace(self, numbers=rounded[0], lower=rounded[1], upper=rounded[2])


def fills_of(sheet: Sheet, completion: Completion, placed_only: bool = False) -> ExportedFills:
    """With the earlier fills that still stand. `placed_only` is for a copy of the file."""
    _require_same_data(sheet, completion)
    frame, earlier = completion.frame, sheet.earlier
    filled = filled_cells(completion.status)
    if sheet.locked.any():
        # A run that was not told of the locked cells will have filled them.
        is_chosen = completion.status == Status.FILLED_BY_HAND
        for cell in completion.settings.distrusted:
            is_chosen[cell] = True
        filled &= ~sheet.locked | (is_chosen & (sheet.locks == Status.BLANK_EARLIER_BY_HAND))
    has_place = np.broadcast_to(sheet.cell_map.lines != NOWHERE, frame.shape)
    monthly, refilled = _monthly_estimates(sheet, completion)
    is_refilled = np.zeros(frame.shape, bool)
    for column, series in refilled.items():
        is_open = np.isin(
            sheet.locks[:, column], (0, Status.BLANK_EARLIER_FILL, Status.BLANK_ABSENT)
        )
        is_refilled[:, column] = is_open & sheet.frame.iloc[:, column].isna() & series.notna()
    filled |= is_refilled
    if placed_only:
        filled &= has_place
    stands = ~filled[earlier.rows, earlier.columns]
    stands &= sheet.locks[earlier.rows, earlier.columns] != Status.BLANK_FORMULA
    filled[earlier.rows[stands], earlier.columns[stands]] = True
    names = distinct([*map(str, frame.columns), *(str(new.name) for new in monthly.values())])

    rows, columns = np.nonzero(filled)
    is_added = np.zeros(len(rows), bool)
    for column, series in monthly.items():
        own = np.flatnonzero(series.notna().to_numpy() & (has_place[:, column] | (not placed_only)))
        places = np.searchsorted(rows * frame.shape[1] + columns, own * frame.shape[1] + column + 1)
        rows, columns = np.insert(rows, places, own), np.insert(columns, places, column)
        is_added = np.insert(is_added, places, True)
    numbers, lower, upper = np.full((3, len(rows)), np.nan)
    words, before = np.full(len(rows), None), np.full(len(rows), -1, np.int32)
    if len(earlier.rows):
        known = pd.Index(earlier.rows * frame.shape[1] + earlier.columns)
        before[~is_added] = known.get_indexer(pd.Index(rows * frame.shape[1] + columns)[~is_added])
    is_kept = np.append(stands, False)[before]
    is_renewed = is_refilled[rows, columns] & ~is_added
    is_monthly = is_added | is_renewed
    for column, places in grouped(columns):
        own = places[~is_monthly[places]]
        for estimates, is_new in ((monthly, is_added), (refilled, is_renewed)):
            if (new := places[is_new[places]]).size:
                numbers[new] = numbers_in(estimates[column])[rows[new]]
        for table, part in ((frame, own[~is_kept[own]]), (sheet.in_file, own[is_kept[own]])):
            if not part.size:
                continue
            cells = table.iloc[:, column].take(rows[part])
            if column in sheet.texts:
                words[part] = cells.astype(str).to_numpy(object)
            else:
                numbers[part] = cells.to_numpy(float)
        lower[own], upper[own] = (end[rows[own]] for end in completion.intervals(column))
    is_alike = earlier.lower_title == interval_titles(completion)[0]
    for ends, listed in ((lower, earlier.lower), (upper, earlier.upper)):
        ends[is_kept] = listed[before[is_kept]] if is_alike else np.nan
    added = dict(zip(monthly, names[frame.shape[1] :], strict=True))
    found = rows, columns, is_added, numbers, words, lower, upper, before, is_kept
    if (left := sheet.leftovers.entries) is not None:
        left = left if placed_only else left[left["is_lost"] & left["name"].isin(sheet.ids)]
        left = left if is_alike else left.assign(lower=np.nan, upper=np.nan)
    return ExportedFills(sheet, completion, added, *found, is_monthly, left)


def _monthly_estimates(
    sheet: Sheet, completion: Completion
) -> tuple[dict[int, pd.Series], dict[int, pd.Series]]:
    """New series, by their reporter's column; and those of an earlier export, by their own."""
    ours = {sheet.ids[column]: int(column) for column in np.unique(sheet.earlier.columns)}
    added, refilled = {}, {}
    for reporter, series in sorted(completion.added.items()):
        if (column := ours.get(str(series.name))) is None:
            added[reporter] = series
        else:
            refilled[column] = series
    return added, refilled


def interval_titles(completion: Completion) -> tuple[str, str]:
    coverage = f"{100 * completion.settings.coverage:g}%"
    return f"lower {coverage}", f"upper {coverage}"


def _require_same_data(sheet: Sheet, completion: Completion) -> None:
    given, read = completion.given, sheet.dataset.frame
    if not (given.index.equals(read.index) and given.columns.equals(read.columns)):
        raise WriteError(f"This result is not for {sheet.name} as it is now read. Fill it again.")
    if given.equals(read):
        return
    for column, name in enumerate(read.columns):
        ours, theirs = (table.iloc[:, column].astype(object) for table in (read, given))
        ours, theirs = (cells.where(cells.notna(), None) for cells in (ours, theirs))
        if (rows := np.flatnonzero(ours.to_numpy() != theirs.to_numpy())).size:
            raise WriteError(
                f"This result was made from other data than {sheet.name} holds: they differ in "
                f"{name}, {sheet.row_label(int(rows[0]))}. Fill the sheet’s own frame, and name "
                "any cell to treat as missing in `distrusted`."
            )
