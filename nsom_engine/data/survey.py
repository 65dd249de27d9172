"""Looks a frame over before filling: its layout, its columns, and what each blank is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nsom_engine.data.assumptions import Assumption, Structure
from nsom_engine.data.columns import Categories, guess_role, numbers_in
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.dates import dates_in
from nsom_engine.data.domain import as_shown, guess_quantities
from nsom_engine.data.gaps import (
    classify_from_past,
    classify_panel,
    quarterly_so_far,
    quarterly_stretches,
)
from nsom_engine.data.rhythms import Rhythm
from nsom_engine.data.row_index import DAILY, MONTHLY, RowIndex, days_since_first
from nsom_engine.data.status import FIRST_BLANK, Status
from nsom_engine.settings import NUMERIC_ROLES, Quantity, Role, Settings
from nsom_engine.support.arrays import Codes, Floats, Integers, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress

_AS_IF_REPORTED = (Status.BLANK_STRAY_TEXT, Status.BLANK_FORMULA)
"""They show that their series was alive."""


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
    """The cells, reported or not, in which a monthly sheet's series reports every third month."""
    holidays: Mask
    """The rows on which nothing was reported, and nothing is filled."""
    explained: tuple[Assumption, ...] = ()
    """The rules that explain blanks."""
    structures: tuple[Structure, ...] | None = None
    """None if they were not looked for."""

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
        return tuple(np.flatnonzero(self.stretches.any(axis=0)).tolist())

    @cached_property
    def rhythms(self) -> dict[int, Rhythm]:
        return dict.fromkeys(self.quarterly, Rhythm(3, MONTHLY, MONTHLY, 3))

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

    def cells(self, covers: Mapping[int, int]) -> Floats:
        """What a method may learn from, in `rows`: numbers and codes, but no quarter's return.

        It may be `values` itself, and must not be changed.
        """
        if not (self.codes or self.quarterly) and _is_in_order(self.rows, self.values):
            return self.values
        cells = self.values[self.rows]
        for j, codes in self.codes.items():
            cells[:, j] = codes[self.rows]
        for j in self.quarterly:
            if covers.get(j) != 1:
                cells[self.stretches[self.rows, j], j] = np.nan
        return cells


def survey_cells(dataset: Dataset, settings: Settings, progress: Progress | None = None) -> Survey:
    frame, reasons = dataset.frame, dataset.locks
    for name in ("roles", "quantities", "bounds", "covers"):
        _require_positions(name, getattr(settings, name), frame.shape[1])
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
    present, known = frame.notna().to_numpy(dtype=bool), ~np.isnan(ordered)
    usable = np.asarray(known.any(axis=0))
    status = np.full(frame.shape, Status.FILLED, dtype=np.uint8)
    stretches = np.zeros(frame.shape, bool)
    if index.has_time and len(order):
        reported = present if reasons is None else present | np.isin(reasons, _AS_IF_REPORTED)
        status[:] = Status.BLANK_NO_DATE
        in_order = index.take(order)
        status[order] = _classify(reported[order], known, in_order, settings)
        if in_order.dates is not None and index.frequency == MONTHLY:
            stretches[order] = _stretches(ordered, in_order.dates, filled_as, settings)
    # A distrusted cell stays as it is if there is nothing to estimate it from.
    has_basis = np.zeros(frame.shape, bool)
    has_basis[order] = np.logical_or.accumulate(known) if settings.past_only else True
    has_basis[(status == Status.BLANK_HOLIDAY).any(axis=1)] = False
    status[distrusted & present & has_basis] = Status.FILLED_DISTRUSTED
    for j in np.flatnonzero(stretches.any(axis=0)).tolist():
        if (months := settings.covers.get(j)) != 1:
            blank = Status.BLANK_WITHIN_QUARTER if months else Status.BLANK_QUARTERLY
            status[stretches[:, j] & (status[:, j] != Status.FILLED_DISTRUSTED), j] = blank
    in_use = order[~(status == Status.BLANK_HOLIDAY).any(axis=1)[order]]
    usable[list(codes)] = [not np.isnan(column[in_use]).all() for column in codes.values()]
    status[:, ~usable] = Status.BLANK_EMPTY_COLUMN
    for j, role in enumerate(roles):
        if role not in (Role.NUMBER, Role.CATEGORY):
            by_choice = role in (Role.USED, Role.IGNORED)
            status[:, j] = Status.BLANK_BY_ROLE if by_choice else Status.BLANK_TEXT_COLUMN
    holidays = np.asarray(((status == Status.BLANK_HOLIDAY) & ~present).any(axis=1))
    if reasons is not None:
        _apply_locks(status, reasons, distrusted)
    status[present & (status != Status.FILLED_DISTRUSTED)] = Status.OBSERVED
    contents = values, infinite, status, categories, codes, stretches, holidays
    return Survey(dataset, index, roles, quantities, filled_as, *contents)


def _apply_locks(status: Codes, reasons: Codes, distrusted: Mask) -> None:
    """Changes in place what a run would do with each cell, were they all ordinary gaps."""
    cells = np.nonzero(reasons)
    would, reason = status[cells], reasons[cells]
    is_filled = (would != Status.OBSERVED) & (would < Status.BLANK_LATE)
    is_refilled = (reason == Status.BLANK_EARLIER_FILL) | (
        (reason == Status.BLANK_EARLIER_BY_HAND) & distrusted[cells]
    )
    # An absent cell that would stay blank anyway, as before a launch, keeps that reason.
    stands = np.where(is_filled, is_refilled, reason == Status.BLANK_ABSENT)
    status[cells] = np.where(stands, would, reason)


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


def _classify(
    reported: Mask,
    known: Mask,
    index: RowIndex,
    settings: Settings,
) -> Codes:
    # Text beside the numbers, such as the weekday, does not make a holiday a working day.
    has_holidays = index.frequency == DAILY and known.any()
    holidays = ~(reported & known.any(axis=0)).any(axis=1) & has_holidays
    days = None if index.dates is None else index.time
    fill_holidays = settings.edges == "all" if settings.holidays is None else settings.holidays
    classify = classify_from_past if settings.past_only else classify_panel
    return classify(reported, days, np.asarray(holidays), settings.edges, fill_holidays)


def _stretches(
    values: Floats, dates: pd.DatetimeIndex, quantities: tuple[Quantity, ...], settings: Settings
) -> Mask:
    """Only returns are ambiguous: a NAV is the same whenever it was last reported."""
    kinds, known = np.array(quantities, dtype=object), ~np.isnan(values)
    months = (days_since_first(dates) / MONTHLY.days).round().astype(np.intp)
    if settings.past_only:
        has_returns: Mask = np.logical_or.accumulate((values < 0).any(axis=1, keepdims=True))
        return quarterly_so_far(known, months) & has_returns
    returns = kinds == Quantity.RETURN
    return quarterly_stretches(known, months, returns | ((kinds == Quantity.OTHER) & returns.any()))


def _distrusted(settings: Settings, shape: tuple[int, int]) -> Mask:
    cells = np.zeros(shape, bool)
    for row, column in settings.distrusted:
        if row not in range(shape[0]) or column not in range(shape[1]):
            raise SettingsError(f"distrusted has {(row, column)}, which is outside the sheet.")
        cells[row, column] = True
    return cells


def _require_positions(name: str, by_position: Mapping[int, object], width: int) -> None:
    for position in by_position:
        if position not in range(width):
            raise SettingsError(
                f"{name} takes column positions from 0 to {width - 1}; it has {position!r}."
            )


def _find_dates(
    frame: pd.DataFrame, settings: Settings
) -> tuple[pd.DatetimeIndex | None, int | None]:
    """The frame's dates, and the position of their column unless they are the index."""
    if frame.empty:
        return None, None
    if frame.index.nlevels == 1 and (dates := dates_in(frame.index)) is not None:
        return dates, None
    first_is_free = settings.roles.get(0, Role.DATE) == Role.DATE
    if first_is_free and (dates := dates_in(frame.iloc[:, 0])) is not None:
        return dates, 0
    if settings.layout == "panel":
        for position, (_, column) in enumerate(frame.items()):
            if (dates := dates_in(column)) is not None:
                return dates, position
    return None, None
