"""Finds the series that report less often than their sheet has rows.

Such a figure may be the return of the whole time since the last one, which filling around it would
count twice.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log

import numpy as np

from nsom_engine.data.row_index import DAILY, MONTHLY, WEEKLY, YEARLY, Frequency
from nsom_engine.support.arrays import Floats, Integers, Mask

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"

_FALSE_ALARMS, _LENGTHS_TRIED = 0.001, 10
_FEWEST_STEPS, _ALWAYS_ENOUGH = 2, 8
_QUARTERS_SO_FAR = 4
_LEAST_ON_THE_BEAT = 0.7
# However complete a sheet is, one step of a usual rhythm, or of an odd one, has this chance.
_LEAST_CHANCE, _LEAST_CHANCE_IF_ODD = 0.001, 0.05
_USUAL_MONTHS = (1, 3, 6, 12)
_CALENDAR = ((WEEKLY, 1), (WEEKLY, 2), *((MONTHLY, count) for count in (1, 2, 3, 6)), (YEARLY, 1))
_WORKING_DAYS = {WEEKLY: 5, MONTHLY: 21, YEARLY: 252}


@dataclass(frozen=True)
class Rhythm:
    length: int
    """The sheet's periods from one figure to the next; the usual number, if that varies."""
    period: Frequency
    """The sheet's own."""
    unit: Frequency
    count: int
    """A figure comes every `count` of `unit`, by the calendar."""
    compounds: bool = True
    """As returns do. Otherwise the periods add up to a figure."""

    @property
    def days(self) -> float:
        return self.count * self.unit.days

    @property
    def slack(self) -> float:
        """The days by which a step may be off, as months differ and reports avoid holidays."""
        if self.unit == self.period or self.period not in (DAILY, WEEKLY):
            return 0
        return 1.5 if self.unit == WEEKLY else 5.5 if self.period == DAILY else 7.5

    @property
    def answers(self) -> dict[int, str]:
        """What a figure may cover, by its value in `Settings.covers`."""
        return {1: f"One {self.period.period_name}", self.length: self.span.capitalize()}

    @property
    def span(self) -> str:
        """Such as "six months"."""
        words = dict(enumerate(_NUMBERS.split(), 1))
        return f"{words.get(self.count, self.count)} {self.unit.period_name}" + "s" * (
            self.count > 1
        )

    @property
    def every(self) -> str:
        """Such as "every six months"."""
        return f"every {self.span.removeprefix('one ')}"


QUARTERS = Rhythm(3, MONTHLY, MONTHLY, 3)


def slower_series(
    known: Mask, days: Floats, period: Frequency, candidates: Mask
) -> Iterator[tuple[int, Rhythm, Mask]]:
    """Each with the rows, reported or not, that are too regular to be chance. Oldest row first."""
    clock = periods_of(days, period)
    first, last = known.argmax(axis=0), len(known) - 1 - known[::-1].argmax(axis=0)
    steps, lives = np.count_nonzero(known, axis=0) - 1, clock[last] - clock[first]
    if not (steps > 0).any():
        return
    # How often gaps strike the usual series.
    missed = max(float(np.median((1 - steps / np.maximum(lives, 1))[steps > 0])), 0)
    calendar = _calendar_rhythms(days, period)
    for j in np.flatnonzero(candidates & (steps >= _FEWEST_STEPS) & (lives > steps + 1)).tolist():
        rows = np.flatnonzero(known[:, j])
        periods = np.diff(clock[rows])
        if (periods == 1).any() and not _has_a_sparse_run(periods, missed, known.size):
            continue
        elapsed = np.diff(days[rows])
        possible = [each for each in calendar if each.days - each.slack <= elapsed.max()]
        if length := _repeated_step(periods):
            possible.append(_every(length, period))
        found = []
        for rhythm in possible:
            beats = _beats(rhythm, periods, elapsed)
            stretch = _stretch(rhythm, rows, periods, beats, missed, known.shape)
            found.append((np.count_nonzero(stretch), rhythm, stretch))
        if found and (best := max(found, key=lambda each: each[0]))[0]:
            yield j, *best[1:]


def periods_of(days: Floats, period: Frequency) -> Integers:
    """A number for each row's period. The days for which a sheet has no row do not count."""
    if period == DAILY:
        return np.cumsum(np.diff(days, prepend=-np.inf) > 0)
    return np.asarray(np.rint((days - days[0]) / period.days), np.intp)


def _has_a_sparse_run(periods: Integers, missed: float, tries: int) -> bool:
    """A quick test that every stretch passes: its steps are unlikely, whatever their rhythm."""
    missed = min(max(missed, 1e-9), 1 - 1e-9)
    chances = np.where(periods > 1, (periods - 1) * log(missed) + log(1 - missed), 0)
    return bool(np.bincount((periods <= 1).cumsum(), chances).min() < log(_FALSE_ALARMS / tries))


def _every(length: int, period: Frequency) -> Rhythm:
    years = length * period.days / YEARLY.days
    if period != YEARLY and years == 1:
        return Rhythm(length, period, YEARLY, 1)
    return Rhythm(length, period, period, length)


def _calendar_rhythms(days: Floats, period: Frequency) -> list[Rhythm]:
    """Those whose steps are not always the same number of rows."""
    if period not in (DAILY, WEEKLY):
        return [QUARTERS] if period == MONTHLY else []
    skips_weekends = period == DAILY and len(np.unique(days.round() % 7)) <= 5
    return [
        Rhythm(
            count * _WORKING_DAYS[unit]
            if skips_weekends
            else round(count * unit.days / period.days),
            period,
            unit,
            count,
        )
        for unit, count in _CALENDAR
        if unit != period
    ]


def _repeated_step(periods: Integers) -> int:
    """The step over one period that most often follows itself, or 0."""
    repeats = periods[1:][(periods[1:] == periods[:-1]) & (periods[1:] > 1)]
    return int(np.bincount(repeats).argmax()) if repeats.size else 0


def _beats(rhythm: Rhythm, periods: Integers, elapsed: Floats) -> Integers:
    """How many beats each step between two figures takes; -1 if it is off the beat."""
    if not rhythm.slack:
        return np.where(periods % rhythm.length, -1, periods // rhythm.length)
    beats = (elapsed / rhythm.days).round().astype(np.intp)
    is_on = np.abs(elapsed - beats * rhythm.days) <= rhythm.slack
    return np.where(is_on & (beats > 0) & (periods > 1), beats, -1)


def _stretch(
    rhythm: Rhythm,
    rows: Integers,
    periods: Integers,
    beats: Integers,
    missed: float,
    shape: tuple[int, ...],
) -> Mask:
    stretch, is_beat = np.zeros(shape[0], bool), beats == 1
    if is_beat.sum() < _FEWEST_STEPS:
        return stretch
    shortest, longest = int(periods[is_beat].min()), int(periods[is_beat].max())
    is_usual = rhythm.days / MONTHLY.days in _USUAL_MONTHS or rhythm.days == WEEKLY.days

    def needed(share: float, tries: int) -> float:
        """The steps in a row that gaps, striking this share at random, would hardly make."""
        least = _LEAST_CHANCE if is_usual else _LEAST_CHANCE_IF_ODD
        chance = max(share ** (shortest - 1) - share**longest, least)
        tries *= 1 if rhythm == QUARTERS else _LENGTHS_TRIED
        return max(log(_FALSE_ALARMS / tries) / log(chance), _FEWEST_STEPS)

    if (beats >= 0).all():
        enough = needed(missed, shape[1])
        enough = min(enough, _ALWAYS_ENOUGH) if rhythm.length > 2 else enough
        stretch[:] = 2 * is_beat.sum() >= len(beats) and is_beat.sum() >= enough
        return stretch
    # A few figures that come early or late do not end a rhythm.
    is_steady = periods.min() > rhythm.length / 2 > 1 and np.mean(beats > 0) >= _LEAST_ON_THE_BEAT
    if is_steady and is_beat.sum() >= needed(1 - 1 / rhythm.length, shape[1]):
        return ~stretch
    # The series' own gaps, where it is off the beat, may be more common than the sheet's.
    runs = np.flatnonzero(np.diff(is_beat, prepend=0, append=0)).reshape(-1, 2)
    for first, last in runs[runs[:, 1] - runs[:, 0] > needed(missed, shape[0] * shape[1])]:
        others = np.append(periods[:first], periods[last:])
        own = 1 - len(others) / max(others.sum(), len(others))
        if last - first >= needed(max(missed, own), shape[0] * shape[1]) + 1:
            start = rows[first] + 1 if first else 0
            stretch[start : rows[last] + 1 if last + 1 < len(rows) else None] = True
    return stretch


def quarterly_so_far(known: Mask, months: Integers) -> Mask:
    """From the past alone: the cells after a year of steps of three months."""
    stretches = np.zeros(known.shape, bool)
    for j in np.flatnonzero(known.any(axis=0)):
        rows = np.flatnonzero(known[:, j])
        is_quarter = np.diff(months[rows], prepend=-np.inf) == 3
        runs = np.convolve(is_quarter, np.ones(_QUARTERS_SO_FAR))[: len(rows)] == _QUARTERS_SO_FAR
        stretches[:, j] = np.append(False, runs)[np.searchsorted(rows, np.arange(len(known)))]
    return stretches
