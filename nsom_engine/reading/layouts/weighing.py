"""Chooses among the readings of a table by the evidence for each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nsom_engine.data.time_axis import COLUMNS_SAMPLED, rows_are_periods
from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import ID_NAME, SUMMARY
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.layouts.long import number_columns
from nsom_engine.reading.options import Ambiguous, Layout
from nsom_engine.support.arrays import Integers

DECISIVE = 3.0
"""No further reading is tried after one of this merit."""
FAR_FETCHED = -7.0
"""Nobody would expect a reading of less merit, so its loss is not explained."""
_CLOSE = 0.25
_MOST_UNDATED = 0.4
_ROWS_SAMPLED = 1000


@dataclass(frozen=True)
class Evidence:
    merit: float
    """Against a plain table's, which is 0."""
    objection: str = ""
    """A note for the user, if this reading loses to the table."""
    question: Ambiguous | None = None
    """What to ask if it is close, where nothing in the file could settle it."""


@dataclass(frozen=True)
class Reading:
    """Both parts are computed on demand: a reading that loses may be too large to lay out."""

    weigh: Callable[[], Evidence]
    build: Callable[[], Arrangement]


def best_of(readings: Iterable[Reading]) -> tuple[Reading | None, Evidence]:
    """The first of equals wins."""
    best, most = None, Evidence(-np.inf)
    for reading in readings:
        if (evidence := reading.weigh()).merit > most.merit:
            best, most = reading, evidence
        if most.merit >= DECISIVE:
            break
    return best, most


def beats_table(evidence: Evidence) -> bool:
    if evidence.question and abs(evidence.merit) < _CLOSE:
        raise evidence.question
    return evidence.merit > 0


def weigh_down(
    grid: Grid, rows: Integers, dates: pd.DatetimeIndex, title: str, columns: list[int], lost: float
) -> Evidence:
    """`lost` is the share of the rows of numbers that have no date."""

    def cells(positions: Integers) -> pd.DataFrame:
        lines, sampled = rows[positions], columns[:COLUMNS_SAMPLED]
        numeric = number_columns(grid, lines, sampled)
        texts = {c: grid.series(lines, c).replace("", None) for c in sampled if c not in numeric}
        return pd.DataFrame({c: grid.numbers[lines, c] for c in numeric} | texts)

    if lost > _MOST_UNDATED or not rows_are_periods(dates, title, cells):
        return Evidence(-DECISIVE)
    return by_repeats(dates)


def by_repeats(dates: pd.DatetimeIndex) -> Evidence:
    """A column such as the day of the export dates nothing, if another one does better."""
    return Evidence(DECISIVE if 2 * dates.nunique() > len(dates) else 1)


def weigh_wide(found: Arrangement, rows: Integers, names: dict[int, str]) -> Evidence:
    """Of periods in the header. Each measure beside them is a column that would go unread."""
    grid, rows = found.file_grid, rows[:: max(1, len(rows) // _ROWS_SAMPLED)]
    periods = np.unique(found.lines if found.grid.transposed else found.columns)
    periods = periods[periods >= 0]
    keys = [] if found.grid.transposed else [*found.date_columns, *found.group_columns]
    keys += [column - 1 for column in found.resolved.get("name_columns", ())]
    others = np.setdiff1d(list(names), [*periods, *keys]).tolist()
    measures = [
        column
        for column in (number_columns(grid, rows, others) if others else ())
        if names[column]
        if not (SUMMARY.fullmatch(names[column]) or ID_NAME.search(names[column]))
    ]
    if found.layout is Layout.ACROSS:
        # Beside dates, figures describe a fund. Beside a few years, they are the table's equals.
        gain = len(periods) * (1 if found.date_pattern == "%Y" else 3)
        return Evidence(gain - 0.5 - 1.5 * len(measures))
    numbers = block(grid.numbers, rows, periods)[block(grid.kinds, rows, periods) == Kind.NUMBER]
    has_lines_to_spare = not found.group_columns and len(found.names) > 3
    if has_lines_to_spare and np.isin(numbers, (0, 1)).all():
        return Evidence(-DECISIVE)  # Indicators of the month, on a line for each month.
    return Evidence(len(periods) + 2 * DECISIVE - len(measures))
