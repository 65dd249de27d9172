"""Values that were carried forward, and zeros that stand for blanks."""

from collections.abc import Iterator

import numpy as np

from nsom_engine.checks.finding import Finding, Kind
from nsom_engine.checks.subject import Subject
from nsom_engine.preparing.calendar import DAILY
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.wording import counted

_SHORTEST_RUN = 3
_FEWEST_OTHERS = 6
_MOST_REPEATS = 0.35
"""A series that repeats itself more often than this moves in steps by nature."""
_CHANCE = 0.01
_LEAST_LOSSES = 0.1
_LEAST_ZEROS, _TIMES_COMMONEST = 0.05, 4


def stale_runs(subject: Subject) -> Iterator[Finding]:
    for column in np.flatnonzero(subject.returns | subject.navs).tolist():
        rows, values = subject.series(column)
        if subject.returns[column] and not _rises_and_falls(values):
            continue
        for start, length in zip(*_unlikely_runs(values), strict=True):
            run, name = rows[start : start + length], subject.names[column]
            when = f"{length:,} times in a row, {subject.between(run[0], run[-1])}"
            if values[start] == 0:
                text = f"{name} is exactly 0, {when}: the zeros may stand for blanks."
                yield subject.claim(Kind.ZEROS, text, run, column)
            else:
                figure = subject.figure(values[start], column)
                text = f"{name} is {figure}, {when}: the repeats may be stale."
                yield subject.claim(Kind.STALE, text, run[1:], column)


def scattered_zeros(subject: Subject) -> Iterator[Finding]:
    """Far more zeros than rounding explains. From one day to the next, a price often stands."""
    if subject.survey.frequency == DAILY:
        return
    for column in np.flatnonzero(subject.returns).tolist():
        rows, values = subject.series(column)
        zeros = rows[values == 0]
        if len(zeros) < _LEAST_ZEROS * len(rows) or not _rises_and_falls(values):
            continue
        _, counts = np.unique(values[values != 0], return_counts=True)
        if len(zeros) >= _TIMES_COMMONEST * counts.max():
            text = (
                f"{subject.names[column]} has {counted(len(zeros), 'return')} of exactly 0, "
                f"{subject.at(zeros)}: the zeros may stand for blanks."
            )
            yield subject.claim(Kind.ZEROS, text, zeros, column)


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
