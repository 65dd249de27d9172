"""Single values that cannot be right, values carried forward, and zeros that stand for blanks."""

from collections.abc import Iterator

import numpy as np

from nsom_engine.checks.finding import CheckedSheet, Finding, Kind
from nsom_engine.data.nav_events import may_be_navs, nav_events_of, times_of
from nsom_engine.data.outliers import mistyped_cells, navs_below_zero, spikes_in
from nsom_engine.data.row_index import DAILY
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.wording import counted

_SHORTEST_RUN = 3
_FEWEST_OTHERS = 6
_MOST_REPEATS = 0.35
"""A series that repeats itself more often than this moves in steps by nature."""
_CHANCE = 0.01
_LEAST_LOSSES = 0.1
_LEAST_ZEROS, _TIMES_COMMONEST = 0.05, 4


def outlying_values(checked: CheckedSheet) -> Iterator[Finding]:
    """The values that filling sets aside."""
    columns = np.flatnonzero(checked.measured)
    values = checked.values if checked.measured.all() else checked.values[:, columns]
    outliers = mistyped_cells(values, checked.navs[columns])
    for place in np.flatnonzero(outliers.any(axis=0)):
        rows = np.flatnonzero(outliers[:, place])
        yield _mistyped(checked, rows, int(columns[place]), "far outside its usual range")


def nav_spikes(checked: CheckedSheet) -> Iterator[Finding]:
    """A NAV that leaps and comes back. One that stays is a split or a crash."""
    events = nav_events_of(checked.survey)
    for column in np.flatnonzero(checked.navs).tolist():
        rows, navs = checked.series(column)
        rows, navs = rows[navs > 0], navs[navs > 0]
        spikes = spikes_in(times_of(checked.survey)[rows], np.log(navs))
        if events and rows.size and (checked.survey.index.order[rows[-1]], column) in events.splits:
            spikes[-1] = False
        if spikes.any():
            yield _mistyped(checked, rows[spikes], column, "far from the values next to it")


def impossible_navs(checked: CheckedSheet) -> Iterator[Finding]:
    """Zeros and negative numbers in what would otherwise be taken for a NAV."""
    for column in navs_below_zero(checked.values, may_be_navs(checked.survey)):
        rows, values = checked.series(column)
        checked.navs[column], checked.returns[column] = True, False
        if (negative := rows[values < 0]).size:
            yield _mistyped(checked, negative, column, "below zero where the rest are well above")
        if (zeros := rows[values == 0]).size:
            text = (
                f"{checked.names[column]} is 0 {checked.at(zeros)}, though it is otherwise "
                "well above zero: the 0 may stand for a blank."
            )
            yield checked.claim(Kind.ZEROS, text, zeros, column)


def _mistyped(checked: CheckedSheet, rows: Integers, column: int, why: str) -> Finding:
    name, where = checked.names[column], checked.at(rows)
    if len(rows) == 1:
        what = f"is {checked.figure(checked.values[rows[0], column], column)} {where}, {why}: it"
    else:
        what = f"has {counted(len(rows), 'value')} {where}, each {why}: they"
    return checked.claim(Kind.TYPING_ERROR, f"{name} {what} may be mistyped.", rows, column)


def stale_runs(checked: CheckedSheet) -> Iterator[Finding]:
    for column in np.flatnonzero(checked.returns | checked.navs).tolist():
        rows, values = checked.series(column)
        if checked.returns[column] and not _rises_and_falls(values):
            continue
        for start, length in zip(*_unlikely_runs(values), strict=True):
            run, name = rows[start : start + length], checked.names[column]
            when = f"{length:,} times in a row, {checked.between(run[0], run[-1])}"
            if values[start] == 0:
                text = f"{name} is exactly 0, {when}: the zeros may stand for blanks."
                yield checked.claim(Kind.ZEROS, text, run, column)
            else:
                figure = checked.figure(values[start], column)
                text = f"{name} is {figure}, {when}: the repeats may be stale."
                yield checked.claim(Kind.STALE, text, run[1:], column)


def scattered_zeros(checked: CheckedSheet) -> Iterator[Finding]:
    """Far more zeros than rounding explains. From one day to the next, a price often stands."""
    if checked.survey.index.frequency == DAILY:
        return
    for column in np.flatnonzero(checked.returns).tolist():
        rows, values = checked.series(column)
        zeros = rows[values == 0]
        if len(zeros) < _LEAST_ZEROS * len(rows) or not _rises_and_falls(values):
            continue
        _, counts = np.unique(values[values != 0], return_counts=True)
        if len(zeros) >= _TIMES_COMMONEST * counts.max():
            text = (
                f"{checked.names[column]} has {counted(len(zeros), 'return')} of exactly 0, "
                f"{checked.at(zeros)}: the zeros may stand for blanks."
            )
            yield checked.claim(Kind.ZEROS, text, zeros, column)


def _rises_and_falls(returns: Floats) -> bool:
    """A money fund earns the same, or nothing, for months on end."""
    moves = np.count_nonzero(returns)
    return bool(moves >= _FEWEST_OTHERS and np.count_nonzero(returns < 0) >= _LEAST_LOSSES * moves)


def _unlikely_runs(values: Floats) -> tuple[Integers, Integers]:
    """The starts and lengths of runs that the series' other repeats do not explain."""
    starts = np.flatnonzero(np.diff(values, prepend=np.nan))
    lengths = np.diff(starts, append=len(values))
    repeats = len(values) - len(starts)
    long = (lengths >= _SHORTEST_RUN) & (len(values) - lengths >= _FEWEST_OTHERS)
    starts, lengths = starts[long], lengths[long]
    rates = (repeats - (lengths - 1) + 0.25) / (len(values) - lengths + 1)
    unlikely = (rates < _MOST_REPEATS) & (len(values) * rates ** (lengths - 1) < _CHANCE)
    return starts[unlikely], lengths[unlikely]
