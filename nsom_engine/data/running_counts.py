"""Columns that never fall, whose fills lie between their neighbours."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.data.assumptions import Assumption
from nsom_engine.data.orderings import (
    SHORTEST_RUNNING_COUNT,
    has_blanks_sorted_apart,
    is_named_cumulative,
    is_running_so_far,
)
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.settings import Assumed, Quantity, Settings
from nsom_engine.support.arrays import Floats, Integers

_MAY_RUN = (Quantity.COUNT, Quantity.OTHER)


@dataclass(frozen=True, eq=False)
class RunningCount:
    column: int
    is_from_past: bool
    highest: float
    is_whole: bool

    def ends(self, surveyed: Survey) -> tuple[Integers, Floats, Floats]:
        """The places of its fills, oldest first, and their reported neighbours."""
        own = surveyed.filled.in_column(self.column)
        times = surveyed.places_in_rows[surveyed.filled.rows[own]]
        order = np.argsort(times)
        series = surveyed.values[surveyed.rows, self.column]
        known = np.flatnonzero(~np.isnan(series))
        present, before = series[known], known.searchsorted(times[order])
        earlier, later = np.append(-np.inf, present), np.append(present, np.inf)
        if self.is_from_past:
            is_running = is_running_so_far(present, surveyed.dataset.ids[self.column])
            earlier[1:][~is_running], later[:] = -np.inf, np.inf
        return own.start + order, earlier[before].clip(max=self.highest), later[before]

    def in_order(self, surveyed: Survey, fills: Floats) -> Floats:
        places, earlier, later = self.ends(surveyed)
        fills, own = fills.copy(), fills[places].clip(earlier, later)
        if self.is_from_past:  # a fill cannot give way to a later one
            for run in np.split(
                np.arange(len(own)), np.flatnonzero(earlier[1:] != earlier[:-1]) + 1
            ):
                if run.size and np.isfinite(earlier[run[0]]):
                    own[run] = np.maximum.accumulate(own[run])
        fills[places] = own if self.is_from_past else np.sort(own)
        return fills


def find_running_counts(
    surveyed: Survey, settings: Settings
) -> list[tuple[RunningCount, Assumption]]:
    values, rows, found = surveyed.values, surveyed.rows, []
    head = values[rows[:SHORTEST_RUNNING_COUNT]]
    has_fallen = ((head < np.fmax.accumulate(head)) | (head < 0)).any(axis=0)
    for column in np.flatnonzero(~has_fallen).tolist():
        is_other = settings.quantities.get(column, Quantity.COUNT) not in _MAY_RUN
        if is_other or not filled_cells(surveyed.status[:, column]).any():
            continue
        series, name = values[rows, column], surveyed.dataset.ids[column]
        is_running = is_running_so_far(series[~np.isnan(series)], name)
        if (is_running if settings.past_only else is_running[-1:]).any():
            is_in_time = surveyed.index.has_time or settings.past_only or is_named_cumulative(name)
            if not is_in_time and has_blanks_sorted_apart(series):
                continue
            highest = settings.bounds.get(column, (None, None))[1]
            is_whole = not settings.past_only and not (series % 1 > 0).any()
            count = RunningCount(
                column, settings.past_only, np.inf if highest is None else highest, is_whole
            )
            text = f"{name} never falls, so its fills lie between their neighbours."
            if settings.past_only:
                text = f"While {name} has never fallen, no fill is below the value before it."
            found.append((count, Assumption(column, Assumed.RELATION, text)))
    return found
