"""Finds the column, or the year, month and day columns, that date a table's rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nsom_engine.data.dates import (
    MONTHS,
    SERIAL,
    AmbiguousDates,
    ParsedDates,
    Stamps,
    every_reading,
    looks_like_date,
    parse_dates,
)
from nsom_engine.data.period_labels import years_in
from nsom_engine.reading.cells import vocabulary as words
from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.layouts.sections import are_periods, count, is_compact_date
from nsom_engine.reading.options import Ambiguous
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.wording import quoted

_MOST_MENDED = 1000
_MONTH = np.timedelta64(27, "D")


def mended(parsed: ParsedDates, texts: "pd.Series[str]") -> ParsedDates:
    stamps = parsed.dates.to_numpy(copy=True)
    notes = _unswap(stamps, texts) if parsed.day_first is not None else ()
    if not notes and not parsed.dates.hasnans:
        return parsed
    known = np.flatnonzero(~np.isnat(stamps))
    odd = np.flatnonzero(np.isnat(stamps) & (texts != "").to_numpy())
    if 0 < len(odd) <= _MOST_MENDED and len(known) > 2:
        steps = np.diff(stamps[known]) / np.diff(known)
        if step := np.sort(steps)[len(steps) // 2]:
            readings = every_reading(texts.take(odd).tolist(), months=abs(step) >= _MONTH)
            for at, choices in zip(odd.tolist(), readings, strict=True):
                fitting = {date for date in choices if _fits(date, at, stamps, known, step)}
                if len(fitting) == 1:
                    stamps[at] = fitting.pop()
    return replace(parsed, dates=pd.DatetimeIndex(stamps), notes=notes)


def _fits(
    date: np.datetime64, at: int, stamps: Stamps, known: np.ndarray, step: np.ndarray
) -> bool:
    """Whether the date is in order with its neighbours, and about as far off as its row is."""
    place = int(np.searchsorted(known, at))
    for neighbour in known[max(0, place - 1) : place + 1]:
        steps = (date - stamps[neighbour]) / step * np.sign(at - neighbour)
        if not 0.5 < steps < 5 * abs(at - neighbour):
            return False
    return True


def _unswap(stamps: Stamps, texts: "pd.Series[str]") -> tuple[str, ...]:
    """Opened in another country's Excel, 05/03 becomes the wrong date and 13/03 stays text."""
    converted = texts.str.match(r"\d{4}-").to_numpy(bool) & ~np.isnat(stamps)
    dates = pd.DatetimeIndex(stamps[converted])
    if not converted.any() or (dates.day > 12).any():
        return ()
    parts = pd.DataFrame({"year": dates.year, "month": dates.day, "day": dates.month})
    swapped = stamps.copy()
    swapped[converted] = pd.to_datetime(parts).to_numpy() + (dates - dates.normalize()).to_numpy()
    if 3 * _reversals(swapped) >= _reversals(stamps):
        return ()
    stamps[:] = swapped
    return (
        "A spreadsheet program has swapped the day and month of the dates up to the 12th. "
        "They are read the right way round.",
    )


def _reversals(stamps: Stamps) -> int:
    steps = np.diff(stamps[~np.isnat(stamps)]).astype(np.int64)
    return int(min((steps < 0).sum(), (steps > 0).sum()))


_TIME = re.compile(r"(?i)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?")
_WORDED_DATE = re.compile(r"([^\W\d][^\d]*)?(?:19|20)\d\d[-./_\dQ]*?([ _][^\d]+)?")
_OTHER_TIME = r"^(\d\d?)[.h](\d\d)(?:\.(\d\d))?$"
_MONTH_YEAR = re.compile(r"\d\d/\d\d")
_SAMPLED = 60


@dataclass(frozen=True, eq=False)
class Dating:
    columns: tuple[int, ...]
    parsed: ParsedDates
    """A date or NaT for each row."""

    @property
    def dates(self) -> pd.DatetimeIndex:
        return self.parsed.dates


def date_candidates(grid: Grid, rows: Integers, names: dict[int, str]) -> Iterator[tuple[int, ...]]:
    """Columns that may hold the dates, likeliest first."""
    columns = np.array(list(names))
    sample = rows[:: max(1, len(rows) // 1000)]
    kinds = block(grid.kinds, sample, columns)
    filled = count(kinds > Kind.MARKER.value, 0)
    spelled = 2 * count(kinds == Kind.DATE.value, 0) > filled
    parts = _named_parts(names)
    if grid.edition >= 2 and not parts:
        parts = _year_and_week(grid, sample, names)
    if parts and not spelled[0]:
        yield parts
    for at, (column, name) in enumerate(names.items()):
        is_named = bool(words.DATE_NAME.search(name) or words.YEAR_NAME.fullmatch(name))
        if spelled[at] or (
            at == 0 and not name and _MONTH_YEAR.fullmatch(grid.text(rows[0], column))
        ):
            yield (column, *_time_column(grid, rows, column, names))
        elif filled[at] and (is_named or (at == 0 and not words.ID_NAME.search(name))):
            numbers = grid.numbers[rows, column]
            if _may_be_dates(numbers[~np.isnan(numbers)], name, is_named):
                yield (column, *_time_column(grid, rows, column, names))


def _named_parts(names: dict[int, str]) -> tuple[int, ...]:
    def find(pattern: re.Pattern[str]) -> tuple[int, ...]:
        return tuple(column for column, name in names.items() if pattern.fullmatch(name))[:1]

    year, month, day = find(words.YEAR_NAME), find(words.MONTH_NAME), find(words.DAY_NAME)
    if year and month:
        return year + month + day + (find(words.HOUR_NAME) if day else ())
    return year + quarter if year and (quarter := find(words.QUARTER_NAME)) else ()


def _year_and_week(grid: Grid, rows: Integers, names: dict[int, str]) -> tuple[int, ...]:
    years = [column for column, name in names.items() if words.YEAR_NAME.fullmatch(name)]
    weeks = [column for column, name in names.items() if words.WEEK_NAME.fullmatch(name)]
    if not (years and weeks):
        return ()
    numbers = grid.numbers[rows, weeks[0]]
    is_calendar = np.fmin.reduce(numbers) >= 1 and 26 < np.fmax.reduce(numbers) <= 53
    return (years[0], weeks[0]) if is_calendar else ()


def _time_column(grid: Grid, rows: Integers, date: int, names: dict[int, str]) -> tuple[int, ...]:
    """The column that gives the time of day for a column of dates, if there is one."""
    sample = rows[:: max(1, len(rows) // 1000)][:_SAMPLED]
    if date + 1 in names:
        are_times = [bool(_TIME.fullmatch(text)) for text in grid.texts(sample, date + 1)]
        if np.mean(are_times) > 0.8:
            return (date + 1,)
    if grid.edition < 2:
        return ()
    # Only dates that repeat need a time. Beside others, such a column holds durations.
    days = grid.series(rows[:1000], date)
    if 2 * days.nunique() > len(days) or not _is_whole_day(days.iloc[0]):
        return ()
    for column in (date + 1, date - 1, date + 2):
        if column in names:
            times = _clock_times(grid.series(rows[:1000], column), names[column])
            if (
                times.str.fullmatch(
                    r"(?i)(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d)?(?: ?[ap]m)?"
                ).mean()
                > 0.95
            ):
                # A clock comes round to the same times on other days.
                is_clock = 1 < times.nunique() <= 0.6 * len(times) or days.nunique() < 3
                return (column,) if is_clock else ()
    return ()


def _is_whole_day(text: str) -> bool:
    is_compact = len(text) == len("20190131") and text.isdigit()
    return ":" not in text and (is_compact or len(re.findall(r"\d+|[^\W\d_]+", text)) >= 3)


def _clock_times(texts: "pd.Series[str]", name: str) -> "pd.Series[str]":
    """18.00.00 and 18h00 with colons; under a name such as Time or Hour, 1800 and 18 too."""
    is_named = bool(words.TIME_NAME.fullmatch(name) or words.HOUR_NAME.fullmatch(name))
    head = texts.iloc[:1000]
    if is_named and head.str.fullmatch(r"\d{0,4}").all():
        if head.str.len().max() <= 2:
            is_hour = words.HOUR_NAME.fullmatch(name)
            return texts.str.replace(r"^(\d+)$", r"\1:00", regex=True) if is_hour else texts
        return texts.mask(
            texts != "", texts.str.zfill(4).str.replace(r"(\d\d)$", r":\1", regex=True)
        )
    # No date has a month 00, and no quantity two points.
    is_time = is_named or head.str.fullmatch(r"\d\d?(?:\.00\.\d\d|h\d\d)").any()
    if is_time and head.str.fullmatch(_OTHER_TIME).any():
        return texts.str.replace(_OTHER_TIME, r"\1:\2:\3", regex=True).str.removesuffix(":")
    return texts


def _may_be_dates(numbers: np.ndarray, name: str, is_named: bool) -> bool:
    if not numbers.size:
        return is_named
    distinct = np.unique(numbers)
    if is_named:
        # "Time" and "Days" more often hold durations, which may fall in the range of serials.
        is_surely_date = bool(re.search(r"(?i)dat|fecha", name))
        in_years = (distinct >= 1700) & (distinct <= 2200)
        plausible = is_compact_date(distinct) | in_years
        return is_surely_date or bool(np.mean(plausible) > 0.7) or are_periods(distinct)
    if distinct.max() < 2200 and name:
        return False
    # Numbered items pass for months until the thirteenth.
    return are_periods(distinct) and (not name or len(distinct) > 12)


def read_dates(
    grid: Grid,
    rows: Integers,
    columns: tuple[int, ...],
    names: dict[int, str],
    day_first: bool | None,
) -> Dating | None:
    parts = [_date_texts(grid, rows, column) for column in columns]
    if grid.edition >= 2:
        parts = _in_usual_notation(parts, names.get(columns[-1], ""))
    if len(parts) > 1:
        parts = _joinable(parts, [names.get(column, "") for column in columns])
    texts = parts[0] if len(parts) > 1 else without_common_words(parts[0])
    for part in parts[1:]:
        texts = (texts + " " + part).where((texts != "") & (part != ""), "")
    try:
        parsed = parse_dates(texts, day_first, numbers=True, labels=grid.edition >= 2)
    except AmbiguousDates as doubt:
        raise _question(grid.address(rows[doubt.position], columns[0]), doubt.text) from None
    if parsed is None or (parsed.pattern == SERIAL and len(parts) > 1):
        return None
    return Dating(columns, mended(parsed, texts))


def _in_usual_notation(parts: "list[pd.Series[str]]", name: str) -> "list[pd.Series[str]]":
    """`name` is that of the last part."""
    first, last = parts[0], parts[-1]
    if len(parts) == 2 and words.WEEK_NAME.fullmatch(name):
        return [first, last.str.replace(r"^(\d+)$", r"W\1", regex=True)]
    if len(parts) == 2:
        return [first, _clock_times(last, name)]
    sample = first.iloc[:: max(1, len(first) // _SAMPLED)]
    sample = sample[sample != ""]
    if len(parts) == 1 and len(sample) and np.mean(~np.isnan(years_in(sample))) > 0.8:
        years = pd.Series(years_in(first), first.index).astype("Int64")
        if years.nunique() > 1:  # 2008-09 alone is a month.
            return [years.astype("str").where(years.notna(), first)]
    return parts


def _date_texts(grid: Grid, rows: Integers, column: int) -> "pd.Series[str]":
    texts, kinds = grid.series(rows, column), grid.kinds[:, column][rows]
    if (kinds == Kind.MARKER).any():
        texts = texts.where(kinds != Kind.MARKER, "")
    if 1700 < np.fmax.reduce(grid.numbers[rows[kinds == Kind.NUMBER], column], initial=0) < 2200:
        # Kept as a number, October's 2019.10 loses its zero.
        if texts.str.fullmatch(r"\d{4}\.0\d").any():
            return texts.str.replace(r"^(\d{4}\.1)$", r"\g<1>0", regex=True)
        return texts.str.replace(r"^(\d{4})[*†pe]+$", r"\1", regex=True)
    return texts


def without_common_words(texts: "pd.Series[str]") -> "pd.Series[str]":
    """ "Return 2020-01" or "FY2020" as the date alone, if every text has the same words."""
    match = _WORDED_DATE.fullmatch(texts.iloc[-1]) if len(texts) else None
    if not match or not any(match.groups()) or looks_like_date(match[0]):
        return texts
    before, after = match.groups("")
    if (texts.str.startswith(before) & texts.str.endswith(after))[texts != ""].mean() < 0.9:
        return texts
    return texts.str.removeprefix(before).str.removesuffix(after)


def _joinable(parts: "list[pd.Series[str]]", names: list[str]) -> "list[pd.Series[str]]":
    joinable = []
    for part, name in zip(parts, names, strict=True):
        is_whole = part.str.fullmatch(r"\d+(\.0)?")
        part = part.where(~is_whole, part.str.removesuffix(".0"))
        if words.QUARTER_NAME.fullmatch(name):
            part = part.where(~is_whole, "Q" + part)
        elif words.HOUR_NAME.fullmatch(name):
            part = part.where(~is_whole, part + ":00")
        elif part.str.len().max() == 4 and is_whole[part != ""].all():
            part = part.mask(part == "").ffill().fillna("")  # A year is often given only once.
        joinable.append(part)
    return joinable


def _question(place: str, text: str) -> Ambiguous:
    def reading(day_first: bool) -> tuple[bool, str]:
        parsed = parse_dates([text], day_first)
        assert parsed is not None
        date = parsed.dates[0]
        return day_first, f"{date.day} {date.month_name()} {date.year}"

    return Ambiguous(
        f"The dates could have the day or the month first, such as {quoted(text)} in {place}.",
        "day_first",
        (reading(True), reading(False)),
    )


def month_numbers(texts: list[str]) -> list[int]:
    """The month that each text names, or that ends the quarter that it names; otherwise 0."""
    lowered = [text.lower().rstrip(".") for text in texts]
    quarters = {f"{letter}{n}": 3 * n for n in range(1, 5) for letter in "qt"}
    months = [MONTHS.get(text) or quarters.get(text, 0) for text in lowered]
    numbered = [text.lstrip("m0") for text in lowered]
    for run, cells in ((list("jfmamjjasond"), lowered), (list(map(str, range(1, 13))), numbered)):
        for start in range(len(texts) - 11):
            if cells[start : start + 12] == run and cells[start + 12 : start + 13] != ["13"]:
                months[start : start + 12] = range(1, 13)
    return months


def carried_down(given: Mask) -> Integers:
    """For each position, the nearest one at or above it that is given; itself if there is none."""
    own = np.arange(len(given))
    nearest = np.maximum.accumulate(np.where(given, own, -1))
    return np.where(nearest < 0, own, nearest)
