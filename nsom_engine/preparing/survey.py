"""Looks a frame over before filling: its layout, its columns, and what each blank is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nsom_engine.arrays import Codes, Floats, Integers, Mask
from nsom_engine.cells import Status
from nsom_engine.completion import count_statuses
from nsom_engine.errors import SettingsError
from nsom_engine.preparing.calendar import DAILY, Frequency, days_since_first, frequency_of
from nsom_engine.preparing.columns import guess_role, numbers_in
from nsom_engine.preparing.dates import dates_in
from nsom_engine.preparing.gaps import classify_panel
from nsom_engine.preparing.quantities import guess_quantities, shown_as
from nsom_engine.settings import Quantity, Role, Settings

_NUMERIC_ROLES = (Role.NUMBER, Role.USED)


@dataclass(frozen=True, eq=False)
class Survey:
    """Arrays have the frame's shape and order."""

    is_panel: bool
    dates: pd.DatetimeIndex | None
    """None for a table, and for a panel whose rows are simply in order."""
    frequency: Frequency | None
    order: Integers
    """The positions of the rows, oldest first, without those that have no date."""
    roles: tuple[Role, ...]
    quantities: tuple[Quantity, ...]
    filled_as: tuple[Quantity, ...]
    """The same, but a guess here never depends on the column's unit."""
    values: Floats
    """The finite numbers of the numeric columns; NaN everywhere else."""
    infinite: Mask
    status: Codes
    """What a run with these settings will do with each cell."""

    @cached_property
    def counts(self) -> dict[Status, int]:
        return count_statuses(self.status)


def survey(frame: pd.DataFrame, settings: Settings, locked: Mask | None = None) -> Survey:
    """`locked` marks blank-looking cells that hold text in the file, and must stay so."""
    width = frame.shape[1]
    _require_positions("roles", settings.roles, width)
    _require_positions("quantities", settings.quantities, width)
    columns = [column for _, column in frame.items()]
    dates, date_column = _find_dates(frame, settings)
    chosen = (
        {**settings.roles} if date_column is None else {date_column: Role.DATE, **settings.roles}
    )
    roles = tuple(Role(chosen.get(j) or guess_role(columns[j])) for j in range(width))
    is_panel = settings.layout == "panel" or (settings.layout == "auto" and dates is not None)
    if not is_panel:
        dates = None

    values = np.full(frame.shape, np.nan, order="F")
    for j, role in enumerate(roles):
        if role in _NUMERIC_ROLES:
            values[:, j] = numbers_in(columns[j])
    infinite = np.isinf(values)
    values[infinite] = np.nan

    order = np.arange(len(frame)) if dates is None else _oldest_first(dates)
    frequency = None if dates is None else frequency_of(dates)
    guessed = guess_quantities(values[order], is_panel)
    quantities, filled_as = (
        tuple(Quantity(settings.quantities.get(j, guess)) for j, guess in enumerate(guesses))
        for guesses in (map(shown_as, guessed, values.T), guessed)
    )

    present = frame.notna().to_numpy(dtype=bool)
    status = np.full(frame.shape, Status.FILLED, dtype=np.uint8)
    usable = np.isfinite(values[order]).any(axis=0)
    if is_panel and usable.any():
        reported = (present if locked is None else present | locked)[order] & usable
        holidays = ~reported.any(axis=1) & (frequency == DAILY)
        days = None if dates is None else days_since_first(dates[order])
        fill_holidays = settings.edges == "all" if settings.holidays is None else settings.holidays
        status[:] = Status.BLANK_NO_DATE
        status[order] = classify_panel(reported, days, holidays, settings.edges, fill_holidays)
    status[:, ~usable] = Status.BLANK_EMPTY_COLUMN
    for j, role in enumerate(roles):
        if role != Role.NUMBER:
            by_choice = role in (Role.USED, Role.IGNORED)
            status[:, j] = Status.BLANK_BY_ROLE if by_choice else Status.BLANK_TEXT_COLUMN
    if locked is not None:
        status[locked] = Status.BLANK_STRAY_TEXT
    status[present] = Status.OBSERVED
    return Survey(
        is_panel, dates, frequency, order, roles, quantities, filled_as, values, infinite, status
    )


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


def _oldest_first(dates: pd.DatetimeIndex) -> Integers:
    dated = np.flatnonzero(dates.notna())
    # Turning a newest-first sheet over keeps the rows of a repeated date in their true order.
    if dated.size and dates[dated[0]] > dates[dated[-1]]:
        dated = dated[::-1]
    return dated[dates[dated].argsort(kind="stable")]
