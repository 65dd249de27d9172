"""The periods that a panel skips or gives twice."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nsom_engine.data.gaps import LATE_PERIODS
from nsom_engine.data.row_index import (
    DAILY,
    MONTHLY,
    WEEKLY,
    YEARLY,
    Frequency,
    clock_frequency_of,
    days_since_first,
    frequency_of,
)
from nsom_engine.reading import limits
from nsom_engine.reading.layouts.arrangement import ABSENT, Arrangement
from nsom_engine.reading.options import Layout
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.wording import Note, Topic, counted, date_text, some

_LONGEST_HOLIDAY = 11
"""In days from one trading day to the next. Markets close for a week or more at New Year."""
_LEAST_REGULAR = 0.9
_MOST_STEPS_PER_DATE = 20


def frequency_in(dates: pd.DatetimeIndex, edition: int) -> Frequency | None:
    frequency = frequency_of(dates)
    if edition < 2:
        return frequency
    if frequency is not None and frequency.days >= MONTHLY.days:
        # Events, such as changes of a rate, may be a month apart only on average.
        periods = np.diff(np.unique(days_since_first(dates.dropna()))) / frequency.days
        is_whole = np.abs(periods - periods.round().clip(1)) < 0.15
        return frequency if len(periods) < 12 or is_whole.mean() > 0.45 else None
    return frequency or clock_frequency_of(dates)


def absent_dates(dates: pd.DatetimeIndex, frequency: Frequency | None) -> pd.DatetimeIndex:
    known = dates.unique().sort_values()
    if frequency is None or len(known) < 3:
        return known[:0]
    if frequency.days < 1:
        return _absent_times(known, pd.Timedelta(seconds=round(frequency.days * 86_400)))
    if frequency is DAILY:
        return _absent_days(known)
    return _absent_weeks(known) if frequency is WEEKLY else _absent_months(known, frequency)


def _absent_times(known: pd.DatetimeIndex, step: pd.Timedelta) -> pd.DatetimeIndex:
    """Nights, weekends and holidays on which nothing is ever recorded are not absent."""
    if (known[-1] - known[0]) / step > _MOST_STEPS_PER_DATE * len(known):
        return known[:0]
    every = pd.date_range(known[0], known[-1], freq=step, unit=known.unit)
    present = every.isin(known)
    if present.all() or present.sum() < _LEAST_REGULAR * len(known):
        return known[:0]
    days, weekday = every.normalize(), every.day_of_week.to_numpy(np.intp)
    day, slot = (days - days[0]).days.to_numpy(), np.asarray((every - days) // step)
    is_open_day = np.bincount(day, present)[day] > 0
    # What comes round only once cannot be told from a hole, unless holes are the exception.
    least = 2 if present.mean() > 0.75 else 1
    closed = _seldom(slot, present, is_open_day, least)
    # One weekend with nothing in it is closed, but part of one is a hole.
    least_weeks = np.where((weekday > 4) & ~is_open_day, 1, 2)
    closed |= _seldom(slot * 7 + weekday, present, np.ones_like(present), least_weeks)
    is_absent = ~present & ~closed
    after = known.searchsorted(every[is_absent])
    holes = known[after] - known[after - 1]
    absent = every[is_absent]
    is_holiday = ~is_open_day[is_absent] & (holes.days <= _LONGEST_HOLIDAY) & closed.any()
    is_clock_change = (holes == step + pd.Timedelta(hours=1)) & (absent.day_of_week == 6)
    is_clock_change &= (absent.month == 3) & absent.hour.isin((1, 2, 3))
    return pd.DatetimeIndex(absent[~is_holiday & ~is_clock_change])


def _seldom(groups: Integers, present: Mask, counts: Mask, least: int | Integers) -> Mask:
    """The steps whose group, having come round `least` times or more, is mostly not there."""
    times, there = np.bincount(groups, counts)[groups], np.bincount(groups, present)[groups]
    return np.asarray((times >= least) & (3 * there < times))


def _absent_days(known: pd.DatetimeIndex) -> pd.DatetimeIndex:
    days = known.normalize()
    every = pd.date_range(days[0], days[-1], unit=days.unit)
    per_weekday = np.bincount(days.day_of_week, minlength=7)
    in_use = per_weekday > 0.5 * per_weekday.max()
    absent: pd.DatetimeIndex = every[in_use[every.day_of_week] & ~every.isin(days)]
    if in_use.all():
        return absent
    after = days.searchsorted(absent)
    return pd.DatetimeIndex(absent[(days[after] - days[after - 1]).days > _LONGEST_HOLIDAY])


def _absent_weeks(known: pd.DatetimeIndex) -> pd.DatetimeIndex:
    # A holiday moves a week's date by a day or two, so weeks count from the usual weekday.
    start = known[known.day_of_week == np.bincount(known.day_of_week).argmax()][0]
    weeks = np.rint((known - start).days.to_numpy() / 7).astype(int)
    absent = np.setdiff1d(np.arange(weeks[0], weeks[-1]), weeks)
    return pd.DatetimeIndex(start + pd.to_timedelta(7 * absent, unit="D")).as_unit(known.unit)


def _month_numbers(dates: pd.DatetimeIndex) -> Integers:
    """Months since 1970. Among month ends, a date early in a month is the last one's, late."""
    stamps = dates.to_numpy()
    middle = np.median(dates.day) if len(dates) else 15
    shift = -4 if middle > 25 else 4 if middle < 5 else 0
    return (stamps + np.timedelta64(shift, "D")).astype("datetime64[M]").astype(np.intp)


def _absent_months(known: pd.DatetimeIndex, frequency: Frequency) -> pd.DatetimeIndex:
    step, months = round(frequency.days / MONTHLY.days), _month_numbers(known)
    phase = np.bincount(months % step).argmax()
    if np.mean(months % step == phase) < _LEAST_REGULAR:
        return known[:0]
    every = np.arange(months[0], months[-1])
    absent = np.setdiff1d(every[every % step == phase], months)
    starts = pd.DatetimeIndex(absent.astype("datetime64[M]").astype("datetime64[us]"))
    day, on_weekdays = int(np.median(known.day)), bool((known.day_of_week < 5).all())
    if day > 25 and len(set(known.day)) > 1:
        is_business = on_weekdays and not known.is_month_end.all()
        return starts + (pd.offsets.BMonthEnd(0) if is_business else pd.offsets.MonthEnd(0))
    if day < 5 and on_weekdays and not known.is_month_start.all():
        return starts + pd.offsets.BMonthBegin(0)
    if known.is_month_end.all():
        return starts + pd.offsets.MonthEnd(0)
    return starts + pd.to_timedelta(np.minimum(day, starts.days_in_month) - 1, unit="D")


def with_absent(arrangement: Arrangement, absent: pd.DatetimeIndex) -> Arrangement:
    """Each absent period gets a row, between its neighbours in time."""
    dates, lines, columns = arrangement.dates, arrangement.lines, arrangement.columns
    assert dates is not None
    limits.require_cells(
        "With its absent periods, the table", len(dates) + len(absent), lines.shape[1]
    )
    by_time = np.argsort(dates.to_numpy(), kind="stable")
    earlier = by_time[dates[by_time].searchsorted(absent) - 1]
    if dates[0] > dates[-1]:
        earlier = by_time[dates[by_time].searchsorted(dates[earlier])]
        places, absent = earlier[::-1], absent[::-1]
    else:
        places = earlier + 1
    if arrangement.layout is Layout.YEAR_BY_MONTH:
        column_of = dict(zip(dates.month, columns[:, 0], strict=True))
        columns = np.insert(columns, places, [[column_of[m]] for m in absent.month], axis=0)
    stamps = np.insert(dates.to_numpy(), places, absent.to_numpy())
    return replace(
        arrangement,
        lines=np.insert(lines, places, ABSENT, axis=0),
        columns=columns,
        dates=pd.DatetimeIndex(stamps, name=dates.name),
    )


def calendar_notes(
    dates: pd.DatetimeIndex, frequency: Frequency | None, absent: pd.DatetimeIndex, added: bool
) -> list[str]:
    notes = []
    is_monthly = frequency is not None and frequency.days >= MONTHLY.days
    repeated = dates[
        pd.Index(_month_numbers(dates)).duplicated() if is_monthly else dates.duplicated()
    ]
    if len(repeated := repeated.unique()):
        noun = "month" if is_monthly and not dates.has_duplicates else "date"
        notes.append(
            f"Repeated {noun}s are all kept ({len(repeated):,}): {some(repeated, date_text)}."
        )
    if frequency is not None and len(absent):
        periods = counted(len(absent), f"absent {frequency.period_name}")
        which = _describe(dates, absent, frequency)
        offer = Note.on(Topic.ABSENT, f"The file has {periods}, which can be added: {which}.")
        notes.append(f"Added {periods}: {which}." if added else offer)
    return notes


def absent_cell_notes(arrangement: Arrangement) -> list[str]:
    """On the lines that a long layout lacks within its series' lives, or in their last periods."""
    dates = arrangement.dates
    if dates is None or arrangement.lines.min() >= 0:
        return []
    lines, rows = np.broadcast_to(arrangement.lines, arrangement.shape), np.arange(len(dates))
    has_line = lines >= 0
    last = len(rows) - 1 - has_line[::-1].argmax(axis=0)
    last[len(rows) - 1 - last <= LATE_PERIODS] = len(rows)
    is_alive = (rows[:, None] > has_line.argmax(axis=0)) & (rows[:, None] < last)
    if not len(cells := np.argwhere((lines == ABSENT) & is_alive)):
        return []
    which = some(cells, lambda at: f"{arrangement.names[at[1]]} on {date_text(dates[at[0]])}")
    absent = counted(len(cells), "absent cell")
    return [
        Note.on(Topic.ABSENT, f"The file has no line for {absent}, which can be added: {which}.")
    ]


def _describe(dates: pd.DatetimeIndex, absent: pd.DatetimeIndex, frequency: Frequency) -> str:
    if frequency is YEARLY:
        return some(absent.year, str)
    if frequency.days >= MONTHLY.days:
        return some(absent, lambda date: f"{date.month_name()} {date.year}")
    known = dates.unique().sort_values()
    ends, sizes = np.unique(known.searchsorted(absent), return_counts=True)

    def hole(at: int) -> str:
        before, after = known[ends[at] - 1], known[ends[at]]
        if frequency.days < 1:
            first, last = absent[sizes[:at].sum()], absent[sizes[: at + 1].sum() - 1]
            return _moment(first) + (f" to {_moment(last)}" if last > first else "")
        if sizes[at] == 1:
            return date_text(absent[sizes[:at].sum()])
        return f"a {(after - before).days}-day hole from {date_text(before)} to {date_text(after)}"

    return some(np.argsort(-sizes, kind="stable"), hole)


def _moment(date: pd.Timestamp) -> str:
    return f"{date_text(date.normalize())} {date:%H:%M:%S}".removesuffix(":00")
