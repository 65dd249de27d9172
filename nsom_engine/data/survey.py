"""Looks a frame over before filling: its layout, its columns, and what each blank is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nsom_engine.data.assumptions import Assumption, Structure
from nsom_engine.data.blanks.classifying import classify
from nsom_engine.data.blanks.repeats import Repeats
from nsom_engine.data.blanks.rules import View
from nsom_engine.data.columns import Categories, guess_role, holds_numbers, numbers_in
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.dates import dates_in
from nsom_engine.data.domain import as_shown, guess_quantities
from nsom_engine.data.rhythms import Rhythm
from nsom_engine.data.row_index import RowIndex
from nsom_engine.data.status import EXPLAINED, FIRST_BLANK, Status
from nsom_engine.data.time_axis import is_time_axis
from nsom_engine.settings import NUMERIC_ROLES, Quantity, Role, Settings
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress


@dataclass(frozen=True)
class Places:
    """Some cells of a frame, column by column and from the top."""

    rows: Integers
    starts: Integers
    """Column `j` has `rows[starts[j]:starts[j + 1]]`."""

    @classmethod
    def of(cls, cells: Mask) -> "Places":
        flat = np.flatnonzero(cells.T)
        starts = np.searchsorted(flat, np.arange(cells.shape[1] + 1) * len(cells))
        return cls(flat % max(len(cells), 1), starts)

    @cached_property
    def columns(self) -> Integers:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def in_column(self, column: int) -> slice:
        return slice(self.starts[column], self.starts[column + 1])

    def find(self, row: int, column: int) -> int | None:
        own = self.in_column(column)
        place = int(own.start + np.searchsorted(self.rows[own], row))
        return place if place < own.stop and self.rows[place] == row else None


def filled_cells(status: Codes) -> Mask:
    filled: Mask = (status != Status.OBSERVED) & (status < FIRST_BLANK)
    return filled


def count_statuses(status: Codes) -> dict[Status, int]:
    counts = np.bincount(status[status != Status.OBSERVED], minlength=1)
    counts[Status.OBSERVED] = status.size - counts.sum()
    return {Status(code): int(count) for code, count in enumerate(counts) if count}


@dataclass(frozen=True, eq=False)
class Survey:
    """Arrays have the frame's shape and order."""

    dataset: Dataset
    index: RowIndex
    roles: tuple[Role, ...]
    quantities: tuple[Quantity, ...]
    filled_as: tuple[Quantity, ...]
    """The same, but a guess here never depends on the column's unit."""
    values: Floats
    """The finite numbers of the numeric columns; NaN everywhere else."""
    infinite: Mask
    status: Codes
    """What a run with these settings will do with each cell."""
    categories: dict[int, Categories]
    codes: dict[int, Floats]
    """Of each column of categories."""
    stretches: Mask
    """The cells, reported or not, in which a series reports on a slower rhythm."""
    holidays: Mask
    """The rows on which nothing was reported, and nothing is filled."""
    explained: tuple[Assumption, ...] = ()
    """The rules that explain blanks."""
    structures: tuple[Structure, ...] | None = None
    """None if they were not looked for."""
    rhythms: dict[int, Rhythm] = field(default_factory=dict)
    """Of each column with a stretch."""
    implied: dict[int, tuple[Integers, Integers]] = field(default_factory=dict)
    """By column, the rows whose blank means the same as above, and the rows that they repeat."""

    def __post_init__(self) -> None:
        if self.implied and self.structures is not None:
            others = (each for each in self.structures if not isinstance(each, Repeats))
            object.__setattr__(self, "structures", (Repeats(self.implied), *others))

    @cached_property
    def assumptions(self) -> tuple[Assumption, ...]:
        return (*self.explained, *(a for each in self.structures or () for a in each.assumptions))

    def for_learning(self) -> "Survey":
        """With the numbers that a method should see."""
        values = self.values
        for structure in self.structures or ():
            values = structure.for_learning(values)
        return self if values is self.values else replace(self, values=values)

    @cached_property
    def counts(self) -> dict[Status, int]:
        return count_statuses(self.status)

    @cached_property
    def quarterly(self) -> tuple[int, ...]:
        """The columns that report on a slower rhythm, of any length."""
        return tuple(sorted(self.rhythms))

    @cached_property
    def rows(self) -> Integers:
        """Those that a method sees: oldest first, and without the holidays that are left blank."""
        return self.index.order[~self.holidays[self.index.order]]

    @cached_property
    def places_in_rows(self) -> Integers:
        """For each row of the frame, its position in `rows`; -1 if it has none."""
        places = np.full(len(self.status), -1)
        places[self.rows] = np.arange(len(self.rows))
        return places

    @cached_property
    def filled(self) -> Places:
        return Places.of(filled_cells(self.status))

    @cached_property
    def index_of_rows(self) -> RowIndex:
        return self.index.take(self.rows)

    def with_categories(self, categories: dict[int, Categories]) -> "Survey":
        """The same cells, with their categories in another order."""
        frame = self.dataset.frame
        codes = {
            j: np.where(np.isnan(self.codes[j]), np.nan, each.codes(frame.iloc[:, j]))
            for j, each in categories.items()
        }
        return replace(self, categories=categories, codes=codes)

    def with_status(self, status: Codes, settings: Settings) -> "Survey":
        """As a stored run left it: without the rules that the run did not follow."""
        left = (*EXPLAINED, Status.BLANK_QUARTERLY, Status.BLANK_WITHIN_QUARTER)
        unknown = {
            each.column
            for each in self.explained
            if not settings.fills_blanks(each.column)
            and not np.isin(status[:, each.column], left).any()
        }
        return replace(
            self,
            status=status,
            explained=tuple(each for each in self.explained if each.column not in unknown),
            stretches=self.stretches & ~np.isin(np.arange(status.shape[1]), list(unknown)),
            rhythms={j: each for j, each in self.rhythms.items() if j not in unknown},
            implied={j: each for j, each in self.implied.items() if j not in unknown},
        )

    def cells(self, covers: Mapping[int, int]) -> Floats:
        """What a method may learn from, in `rows`: numbers and codes, but no slower figure.

        It may be `values` itself, and must not be changed.
        """
        if not (self.codes or self.rhythms or self.implied) and _is_in_order(
            self.rows, self.values
        ):
            return self.values
        cells = self.values[self.rows]
        for j, codes in self.codes.items():
            cells[:, j] = codes[self.rows]
        for j, (rows, sources) in self.implied.items():
            places, stays = self.places_in_rows, self.status[rows, j] == Status.BLANK_SAME_AS_ABOVE
            cells[places[rows[stays]], j] = cells[places[sources[stays]], j]
        for j in self.quarterly:
            if covers.get(j) != 1:
                cells[self.stretches[self.rows, j], j] = np.nan
        return cells


def survey_cells(dataset: Dataset, settings: Settings, progress: Progress | None = None) -> Survey:
    frame = dataset.frame
    for name in ("roles", "quantities", "bounds", "covers"):
        _require_positions(name, getattr(settings, name), frame.shape[1])
    _require_positions("overruled", [j for j, _ in settings.overruled], frame.shape[1])
    columns, progress = [column for _, column in frame.items()], progress or Progress()
    dates, date_column = _find_dates(frame, settings)
    chosen = (
        {**settings.roles} if date_column is None else {date_column: Role.DATE, **settings.roles}
    )
    roles = tuple(Role(chosen.get(j) or guess_role(column)) for j, column in enumerate(columns))
    index = RowIndex(len(frame), has_time=settings.layout == "panel")
    if dates is not None and settings.layout != "table":
        index = RowIndex.of_dates(dates)
    if settings.past_only and not index.has_time:
        raise SettingsError("Filling from the past only needs a panel: rows in order of time.")
    order = index.order

    distrusted = _distrusted(settings, frame.shape)
    values, infinite = _finite_numbers(frame, roles, distrusted)
    texts = {
        j: columns[j].mask(distrusted[:, j]) for j, r in enumerate(roles) if r == Role.CATEGORY
    }
    categories = {j: Categories.of(column) for j, column in texts.items()}
    codes = {j: categories[j].codes(column) for j, column in texts.items()}

    ordered = values if _is_in_order(order, values) else values.T.take(order, axis=1).T
    progress.check()
    guessed = guess_quantities(ordered, index.has_time)
    quantities, filled_as = (
        tuple(Quantity(settings.quantities.get(j, guess)) for j, guess in enumerate(guesses))
        for guesses in (as_shown(guessed, values), guessed)
    )

    progress.check()
    present = frame.notna().to_numpy(dtype=bool)
    view = View(frame, roles, values, categories, codes, index.has_time, order, present)
    found = classify(view, index, filled_as, dataset.locks, distrusted, settings)
    # A key that is written once for each block is a label, until the user asks to fill it.
    if keys := [j for j in found.implied if roles[j] == Role.LABEL and settings.fills_blanks(j)]:
        chosen = {**settings.roles, **dict.fromkeys(keys, Role.CATEGORY)}
        return survey_cells(dataset, replace(settings, roles=chosen), progress)
    contents = values, infinite, found.status, categories, codes, found.stretches, found.holidays
    rules = found.explained, None, found.rhythms, found.implied
    return Survey(dataset, index, roles, quantities, filled_as, *contents, *rules)


def _finite_numbers(
    frame: pd.DataFrame, roles: tuple[Role, ...], distrusted: Mask
) -> tuple[Floats, Mask]:
    """Also where the infinite ones were. A frame of clean numbers is not copied."""
    is_numeric = np.array([role in NUMERIC_ROLES for role in roles], bool)
    if is_numeric.all() and (frame.dtypes == np.float64).all():
        values = frame.to_numpy()
        values = values if values.strides[0] == values.itemsize else np.asfortranarray(values)
    else:
        values = np.full(frame.shape, np.nan, order="F")
        for j in np.flatnonzero(is_numeric).tolist():
            values[:, j] = numbers_in(frame.iloc[:, j])
    infinite = np.isinf(values) & ~distrusted
    if infinite.any() or distrusted.any():
        values = values.copy(order="F")
        values[infinite | distrusted] = np.nan
    values.flags.writeable = False
    return values, infinite


def _is_in_order(rows: Integers, values: Floats) -> bool:
    return np.array_equal(rows, np.arange(len(values)))


def _distrusted(settings: Settings, shape: tuple[int, int]) -> Mask:
    cells = np.zeros(shape, bool)
    for row, column in settings.distrusted:
        if row not in range(shape[0]) or column not in range(shape[1]):
            raise SettingsError(f"distrusted has {(row, column)}, which is outside the sheet.")
        cells[row, column] = True
    return cells


def _require_positions(name: str, positions: Iterable[int], width: int) -> None:
    for position in positions:
        if position not in range(width):
            raise SettingsError(
                f"{name} takes column positions from 0 to {width - 1}; it has {position!r}."
            )


def _find_dates(
    frame: pd.DataFrame, settings: Settings
) -> tuple[pd.DatetimeIndex | None, int | None]:
    """The dates of the time axis, and the position of the column of dates, if there is one."""
    if frame.empty:
        return None, None
    if frame.index.nlevels == 1 and (dates := dates_in(frame.index)) is not None:
        return dates, None
    first_is_free = settings.roles.get(0, Role.DATE) == Role.DATE
    if first_is_free and (dates := dates_in(frame.iloc[:, 0])) is not None:
        if settings.layout == "panel" or settings.past_only or is_time_axis(dates, frame):
            return dates, 0
        # Years that are no time axis are numbers like any other.
        return None, None if holds_numbers(frame.dtypes.iloc[0]) else 0
    if settings.layout == "panel":
        for position, (_, column) in enumerate(frame.items()):
            if (dates := dates_in(column)) is not None:
                return dates, position
    return None, None
