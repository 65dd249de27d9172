"""Brings onto one calendar the series of a wide table that do not share their rows' dates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nsom_engine.data.time_axis import regularity
from nsom_engine.reading import limits
from nsom_engine.reading.cells.grid import block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.layouts.arrangement import NOWHERE, Arrangement
from nsom_engine.reading.layouts.long import MATCHED_BY_MONTH, aligned
from nsom_engine.support.arrays import Integers
from nsom_engine.support.wording import counted

_MOST_ROWS_A_MONTH = 4

Block = tuple[Integers, pd.DatetimeIndex, list[int]]
"""Lines, their dates, and the columns that those dates are for."""


def joined_blocks(found: Arrangement, blocks: list[Block], names: dict[int, str]) -> Arrangement:
    """Terminals export each security beside a column of its own dates."""
    owners = np.repeat(np.arange(len(blocks)), [len(lines) for lines, _, _ in blocks])
    given = pd.DatetimeIndex(np.concatenate([dates.to_numpy() for _, dates, _ in blocks]))
    dates = aligned(given, owners)
    periods, distinct = pd.factorize(dates, sort=True)
    turns = pd.Series(periods).groupby(periods * len(blocks) + owners).cumcount().to_numpy()
    rows, slots = pd.factorize(periods * (turns.max() + 1) + turns, sort=True)
    columns = [column for _, _, own in blocks for column in own]
    limits.require_cells("The table of dates by series", len(slots), len(columns))
    lines = np.full((len(slots), len(blocks)), NOWHERE)
    lines[rows, owners] = np.concatenate([lines for lines, _, _ in blocks])
    notes = ["Each series has a column of dates of its own, and they are matched by date."]
    if not dates.equals(given):
        notes.append(MATCHED_BY_MONTH)
    lines = np.repeat(lines, [len(own) for _, _, own in blocks], axis=1)
    if unplaced := int(np.count_nonzero(lines < 0)):
        notes.append(
            f"Where a series lacks a date, the file has no place for a fill "
            f"({counted(unplaced, 'cell')}). One column of dates for all gives it one."
        )
    return replace(
        found,
        lines=lines,
        columns=np.array([columns]),
        names=[names[column] for column in columns],
        dates=pd.DatetimeIndex(distinct[slots // (turns.max() + 1)]),
        takes_new_lines=False,
        notes=tuple(notes),
    )


def joined_months(found: Arrangement) -> Arrangement:
    """One row for a month whose series report on different days, such as the 30th and the 31st."""
    assert found.dates is not None
    stamps = found.dates.to_numpy()
    months, distinct = pd.factorize(stamps.astype("datetime64[M]").astype(np.intp))
    sizes = np.bincount(months)
    if not 1 < sizes.max() <= _MOST_ROWS_A_MONTH or len(distinct) < 3 or found.dates.has_duplicates:
        return found
    if regularity(np.diff(np.sort(distinct)).astype(np.intp)) < 0.8:
        return found
    rows = found.lines[:, 0]
    kinds = block(found.grid.kinds, rows, found.columns[0])
    has_number = pd.DataFrame(kinds == Kind.NUMBER)
    is_apart = has_number.groupby(months).sum().max(axis=1).to_numpy() <= 1
    if is_apart[sizes > 1].mean() < 0.9 or np.count_nonzero(sizes > 1) < 2:
        return found
    slots = pd.factorize(np.where(is_apart[months], months, -1 - np.arange(len(rows))))[0]
    # A gap goes on the line on which its series usually reports: the month's last, or another.
    place = pd.Series(stamps).groupby(slots).rank(ascending=False).to_numpy()
    shared = np.bincount(slots)[slots] > 1
    habit = has_number[shared].groupby(place[shared]).mean().reindex(place, fill_value=0)
    claims = 4.0 * has_number + 2.0 * (kinds > Kind.NUMBER) + habit.to_numpy()
    return replace(
        found,
        lines=rows[claims.groupby(slots).idxmax().to_numpy()],
        dates=pd.DatetimeIndex(pd.Series(stamps).groupby(slots).max()),
        notes=(*found.notes, MATCHED_BY_MONTH),
    )
