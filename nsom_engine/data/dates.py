"""Reads a column of dates with one format, decided from the whole column.

A month, quarter or year with no day is dated at its last day.
"""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from nsom_engine.data.period_labels import undecorated, weeks_or_halves
from nsom_engine.support.errors import NsomError

Stamps = NDArray[np.datetime64]

LEAST_SHARE_READ = 0.6
"""Of a column's filled cells, for it to count as dates."""

SERIAL = "serial"
ISO = "iso"
SERIAL_ORIGIN = pd.Timestamp("1899-12-30")

_UNIT = "datetime64[us]"
_YEARS_AHEAD = 20
_LONGEST_CLOCK_LEAD = len("1T23")
_MONTH_NAMES = (
    "january januar janvier janv jänner jän enero ene gennaio gen januari janeiro",
    "february februar février févr fév fevr febrero febbraio februari fevereiro fev",
    "march märz mär mrz mars marzo maart mrt março",
    "april avril avr abril abr aprile",
    "may mai mayo maggio mag mei maio",
    "june juni juin junio giugno giu junho",
    "july juli juillet juil julio luglio lug julho",
    "august août aoû aout agosto ago augustus",
    "september sept septembre septiembre settembre set setembro",
    "october oktober okt octobre octubre ottobre ott outubro out",
    "november novembre noviembre novembro",
    "december dezember dez décembre déc diciembre dic dicembre dezembro",
)
MONTHS = {
    name: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in (names[:3], *names.split())
}
"""Month numbers by lower-case name, in the main western European languages."""

CLOCK = re.compile(
    r"(?:(?<=\d)t|,?\s+)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?"
    r"\s*(?:z|utc|gmt|([+-])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_FILLERS = re.compile(
    r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b"
    r"|(?<=\d)(?:st|nd|rd|th)\b|\b(?:de|of)\b|[年月日]"
    r"|(?:[*†‡]+|\((?:e|p|est\.?)\)|\best\b\.?)$"  # The latest month is often marked an estimate.
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+|[^\s\-/.,'’_]")
_QUARTER_FIRST = re.compile(r"(?:[qt]-([1-4])|([1-4])-[qt])-(\d\d|\d{4})")
_QUARTER_LAST = re.compile(r"(\d\d|\d{4})-[qt]-([1-4])")

# Patterns apply to text whose parts are joined by "-". Month names are rewritten as m01 to m12
# and quarters as q03 to q12, because strptime's %b would follow the machine's language.
_PATTERNS = (
    "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d",
    "%d-m%m-%Y", "%d-m%m-%y", "m%m-%d-%Y", "m%m-%d-%y", "%Y-m%m-%d",
    "%Y-%m", "%m-%Y", "m%m-%Y", "%Y-m%m", "m%m-%y", "%y-m%m", "%Y-q%m", "%y-q%m",
)  # fmt: skip
_NUMBER_PATTERNS = ("%Y%m%d", "%Y%m", "%Y", "%m-%y")
_DAY_FIRST = ("%d-%m-%Y", "%d-%m-%y")
_MONTH_FIRST = ("%m-%d-%Y", "%m-%d-%y")


class AmbiguousDates(NsomError):
    """The column reads as well with the day first as with the month first."""

    def __init__(self, position: int, text: str) -> None:
        super().__init__(
            f"The dates, such as {text}, could have the day or the month first. "
            "Convert them with pandas.to_datetime and a format."
        )
        self.position = position
        self.text = text


@dataclass(frozen=True, eq=False)
class ParsedDates:
    dates: pd.DatetimeIndex
    """NaT where the text does not fit the pattern."""
    pattern: str
    """The order of the parts, as strptime codes joined by "-"; or `ISO`, `SERIAL` or `WEEK`."""
    notes: tuple[str, ...] = ()

    @property
    def day_first(self) -> bool | None:
        """None where the format leaves no doubt."""
        return self.pattern in _DAY_FIRST if self.pattern in _DAY_FIRST + _MONTH_FIRST else None


def dates_in(
    values: "pd.Series[Any] | pd.Index[Any]", labels: bool = True
) -> pd.DatetimeIndex | None:
    """The dates in a frame's index or column; None if it holds something else.

    Raises `AmbiguousDates` for text whose day and month cannot be told apart.
    """
    index = pd.Index(values)
    if isinstance(index, pd.DatetimeIndex):
        return index.tz_localize(None) if index.notna().any() else None
    if isinstance(index, pd.PeriodIndex):
        daily_or_longer = index.freqstr[0] in "YQMWDB"
        return index.end_time.normalize() if daily_or_longer else index.start_time
    if isinstance(index, pd.MultiIndex) or index.dtype.kind in "biufcm":
        return None
    parsed = parse_dates([_as_text(value) for value in index.to_numpy(object)], labels=labels)
    return None if parsed is None else parsed.dates.rename(index.name)


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or value is pd.NaT or value is pd.NA or value != value:
        return ""
    if isinstance(value, pd.Period):
        return str(value.end_time.date())
    return str(value) if isinstance(value, datetime.date | np.datetime64) else "?"


def parse_dates(
    texts: "Sequence[str] | NDArray[np.object_] | pd.Series[str]",
    day_first: bool | None = None,
    *,
    numbers: bool = False,
    labels: bool = True,
) -> ParsedDates | None:
    """Read texts as dates. With `numbers`, 201901, 20190131, 2019 and serials count too.

    With `labels`, so do weeks, half-years and periods that are followed by their code.
    """
    column = pd.Series(texts, dtype="str")
    if (plain := _all_iso(column)) is not None:
        return ParsedDates(plain, ISO)
    positions, distinct = pd.factorize(column.fillna("").str.strip())
    filled = np.asarray(distinct != "")
    weights = np.bincount(positions, minlength=len(distinct)) * filled
    if not filled.any():
        return None

    # A workbook's real dates arrive as ISO text, and may sit among dates typed as text.
    is_iso = np.asarray(distinct.str.fullmatch(_ISO))
    if labels:
        is_iso = is_iso & ~distinct.str.contains("[T ]24:00")  # the end of that day
    stamps = np.full(len(distinct), "NaT", _UNIT)
    stamps[is_iso] = pd.to_datetime(distinct[is_iso], format="ISO8601", errors="coerce")
    others = np.flatnonzero(filled & ~is_iso)
    pattern = ISO
    try:
        spelled = distinct[others].tolist()
        if labels and any(undecorated(text) != text for text in spelled[:: len(spelled) // 40 + 1]):
            spelled = list(map(undecorated, spelled))
        found = weeks_or_halves(spelled) if labels else None
        found = found or _read_spelled(spelled, day_first, numbers and not is_iso.any())
    except AmbiguousDates as doubt:
        position = int(np.argmax(positions == others[doubt.position]))
        raise AmbiguousDates(position, doubt.text) from None
    if found is not None:
        is_most = (~np.isnat(found[1])).sum() >= is_iso.sum()
        # "Q2 2019" among whole dates labels a subtotal.
        if is_most or "%d" in found[0]:
            stamps[others] = found[1]
        if is_most or found[0] in _DAY_FIRST + _MONTH_FIRST:
            pattern = found[0]
    if weights[~np.isnat(stamps)].sum() < LEAST_SHARE_READ * weights.sum():
        return None
    return ParsedDates(pd.DatetimeIndex(stamps[positions]), pattern)


def _all_iso(texts: "pd.Series[str]") -> pd.DatetimeIndex | None:
    """The usual case, in one pass."""
    if texts.empty or not re.fullmatch(_ISO, str(texts.iloc[0])):
        return None
    try:
        return pd.DatetimeIndex(pa.array(texts).cast(pa.timestamp("us")).to_numpy(False))
    except ValueError:
        return None


def every_reading(texts: list[str], months: bool) -> list[Stamps]:
    """For each text, the days that it could name; with `months`, the months too."""
    standard = [_standard(CLOCK.sub("", text)) for text in texts]
    serials = _read_serials(texts)
    readings = [serials[1]] if serials else []
    for pattern in (*_PATTERNS, "%Y%m%d"):
        if "%d" in pattern or (months and "q" not in pattern):
            fits = _EXPRESSIONS[pattern].fullmatch
            readings.append(_apply(pattern, [text if fits(text) else "" for text in standard]))
    return [row[~np.isnat(row)] for row in np.column_stack(readings)]


def looks_like_date(shape: str) -> bool:
    """Whether text of this shape, with any digits in place of its own, could be a date."""
    return bool(_ANY_PATTERN.fullmatch(_standard(CLOCK.sub("", shape.strip()))))


def _expression(pattern: str) -> str:
    if "-" not in pattern:
        pattern = pattern.replace("%m", r"\d\d").replace("%d", r"\d\d")
    return re.sub("%[md]", r"\\d\\d?", pattern.replace("%Y", r"\d{4}").replace("%y", r"\d\d"))


_EXPRESSIONS = {p: re.compile(_expression(p), re.ASCII) for p in _PATTERNS + _NUMBER_PATTERNS}
_ANY_PATTERN = re.compile("|".join(_expression(pattern) for pattern in _PATTERNS))


def _standard(text: str) -> str:
    """ "31 Jan. 2019" as 31-m01-2019, and "Q1 2019" as 2019-q03."""
    text = _FILLERS.sub(" ", unicodedata.normalize("NFKC", text).lower())
    tokens = [f"m{MONTHS[t]:02}" if t in MONTHS else t for t in _TOKEN.findall(text)]
    joined = "-".join(tokens).replace("-m-", "-m")
    if match := _QUARTER_FIRST.fullmatch(joined):
        return f"{match[3]}-q{3 * int(match[1] or match[2]):02}"
    if match := _QUARTER_LAST.fullmatch(joined):
        return f"{match[1]}-q{3 * int(match[2]):02}"
    return joined


def _read_spelled(
    texts: list[str], day_first: bool | None, numbers: bool
) -> tuple[str, Stamps] | None:
    if not texts:
        return None
    sample = texts[:: max(1, len(texts) // 40)]
    if not numbers and not any(looks_like_date(text) for text in sample):
        return None
    days, clock = _split_clock(texts)
    if numbers:
        days = [day.removesuffix(".0") for day in days]
    positions, distinct = pd.factorize(np.array(days, dtype=object))
    standard = [_standard(day) for day in distinct]
    # 2019.1 may be January, October or a quantity, so a decimal is a month only as 2019.10.
    for at, day in enumerate(distinct):
        if re.fullmatch(r"[-+(]?\d+[.,]\d+\)?", day) and not (numbers and len(day) == 7):
            standard[at] = ""

    barred = {None: (), True: _MONTH_FIRST, False: _DAY_FIRST}[day_first]
    readings = {}
    for pattern in _PATTERNS + (_NUMBER_PATTERNS if numbers else ()):
        fits = _EXPRESSIONS[pattern].fullmatch
        if pattern not in barred and any(map(fits, standard[:: max(1, len(standard) // 40)])):
            stamps = _apply(pattern, [text if fits(text) else "" for text in standard])
            if not np.isnat(stamps).all():
                readings[pattern] = stamps[positions]
    if not readings:
        return _read_serials(texts) if numbers else None
    pattern = _choose(readings, texts)
    return pattern, readings[pattern] + clock


def _split_clock(texts: list[str]) -> tuple[list[str], NDArray[np.timedelta64]]:
    days, seconds, offsets = list(texts), np.zeros(len(texts)), np.zeros(len(texts))
    clocks: dict[str, tuple[int, float, float]] = {}
    for at, text in enumerate(texts):
        if (colon := text.find(":")) >= 0:
            # Many dates share a few times of day.
            start = max(0, colon - _LONGEST_CLOCK_LEAD)
            if (tail := text[start:]) not in clocks:
                clocks[tail] = _read_clock(tail)
            cut, seconds[at], offsets[at] = clocks[tail]
            days[at] = text[: start + cut]
    # Local midnights name days, which must not slip to the day before; other times are instants.
    if seconds.any():
        seconds -= offsets
    return days, np.round(seconds * 1e6).astype("timedelta64[us]")


def _read_clock(text: str) -> tuple[int, float, float]:
    """Where the time starts, and its seconds from midnight and ahead of UTC."""
    if not (match := CLOCK.search(text)):
        return len(text), 0, 0
    hour, minute, second, half, sign, zone_hour, zone_minute = match.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    offset = int(sign + "1") * (int(zone_hour or 0) * 3600 + int(zone_minute or 0) * 60)
    return match.start(), hours * 3600 + int(minute) * 60 + float(second or 0), offset


def _apply(pattern: str, standard: list[str]) -> Stamps:
    dates = pd.DatetimeIndex(pd.to_datetime(standard, format=pattern, errors="coerce"))
    dates = pd.DatetimeIndex(dates.where((dates.year >= 1600) & (dates.year <= 2200)))
    if "%y" in pattern and dates.notna().any():
        dates = _with_centuries(dates)
    if "%d" not in pattern:
        dates = dates + (pd.offsets.MonthEnd(0) if "%m" in pattern else pd.offsets.YearEnd(0))
    stamps: Stamps = dates.to_numpy(_UNIT, copy=True)
    # 01-Jan, 02-Jan are days of an unknown year, not the Januaries of 2001 and 2002.
    is_yearly = pattern == "m%m-%y" and dates.month.nunique() == 1
    if pattern in ("%y-m%m", "m%m-%y") and not is_yearly and _are_days_without_year(dates.dropna()):
        stamps[:] = np.array("NaT", _UNIT)
    return stamps


def _are_days_without_year(dates: pd.DatetimeIndex) -> bool:
    if len(dates) < 2 or (dates.year % 100 > 31).any() or (dates.month == 12).all():
        return False
    return bool(np.median(np.abs(np.diff(dates.to_numpy()))) > np.timedelta64(300, "D"))


def _with_centuries(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Two-digit years run on from their neighbours, and end no later than the near future."""
    latest = datetime.date.today().year + _YEARS_AHEAD
    known = np.asarray(dates.notna())
    given = dates.year[known].to_numpy(int)
    years = np.unwrap(given, period=100)
    if (np.diff(years) >= 0).all() or (np.diff(years) <= 0).all():
        years = years + 100 * ((latest - years.max()) // 100)
    else:
        years = given + 100 * ((latest - given) // 100)
    stamps = dates.to_numpy(_UNIT, copy=True)
    for shift in np.unique(years - given):
        moved = np.flatnonzero(known)[years - given == shift]
        stamps[moved] = dates[moved] + pd.DateOffset(years=int(shift))
    return pd.DatetimeIndex(stamps)


def _read_serials(texts: list[str]) -> tuple[str, Stamps] | None:
    days = pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce")
    days = days.where((days >= 10_000) & (days < 80_000))
    if days.isna().all():
        return None
    moments = SERIAL_ORIGIN + pd.to_timedelta((days * 86_400).round(), unit="s")
    return SERIAL, moments.to_numpy(_UNIT)


def _choose(readings: dict[str, Stamps], texts: list[str]) -> str:
    read = {pattern: ~np.isnat(stamps) for pattern, stamps in readings.items()}
    ranked = sorted(readings, key=lambda pattern: -read[pattern].sum())
    best = ranked[0]
    if "%y-%m-%d" in ranked and len(ranked) > 1:
        # It fits most day-first dates too, so it has to give the far better calendar.
        ranked.remove("%y-%m-%d")
        best = ranked[0]
        gain = read["%y-%m-%d"].sum() / read[best].sum()
        one, other = readings["%y-%m-%d"], readings[best]
        is_better = _far_steadier(one, other) or (_is_in_order(one) and not _is_in_order(other))
        if gain > 1.5 or (gain >= 1 and is_better):
            return "%y-%m-%d"
    rival = dict(zip(_DAY_FIRST + _MONTH_FIRST, _MONTH_FIRST + _DAY_FIRST, strict=True)).get(best)
    if rival is None or rival not in readings:
        return best
    differ = read[best] & read[rival] & (readings[best] != readings[rival])
    for_best, for_rival = (read[best] & ~read[rival]).sum(), (read[rival] & ~read[best]).sum()
    if not differ.any():
        return best
    # One mistyped date must not turn a whole column round.
    both = read[best] & read[rival]
    if for_best <= 1 and _far_steadier(readings[rival][both], readings[best][both]):
        return rival
    if for_best > 5 * for_rival:
        return best
    if not for_best and _far_steadier(readings[best], readings[rival]):
        return best
    example = int(np.argmax(differ))
    if not for_best and re.match(r"\d+\.\d+\.", texts[example]):
        return best if best in _DAY_FIRST else rival  # No country writes month.day.year.
    raise AmbiguousDates(example, texts[example])


def _is_in_order(stamps: Stamps) -> bool:
    dates = pd.DatetimeIndex(stamps).dropna()
    return dates.nunique() > 5 and (dates.is_monotonic_increasing or dates.is_monotonic_decreasing)


def _far_steadier(one: Stamps, other: Stamps) -> bool:
    return _unsteadiness(one) * 8 < _unsteadiness(other)


def _unsteadiness(stamps: Stamps) -> float:
    """The longest step between the sorted days, over the usual step."""
    steps = np.diff(np.unique(stamps[~np.isnat(stamps)].astype("datetime64[D]"))).astype(float)
    return float(steps.max() / np.median(steps)) if len(steps) >= 4 else 1.0
