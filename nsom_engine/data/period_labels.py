"""Weeks, half-years and years that carry a code or a mark, such as 2020-W01 and 2008 [YR2008]."""

import datetime
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

WEEK, HALF = "week", "%Y-h%m"
"""What `ParsedDates.pattern` is for each."""

_JOINT = r"[-\s/._,]*"
_WEEK_WORD = r"(?:w|wk|week|kw|cw|woche|semaine|semana)"
_WEEK = re.compile(
    rf"(?i)(?P<year>\d{{4}}){_JOINT}{_WEEK_WORD}{_JOINT}(?P<number>\d\d?)(?:-(?P<day>\d))?"
    rf"|{_WEEK_WORD}{_JOINT}(?P<number2>\d\d?)[-\s/._,]+(?P<year2>\d{{4}})"
)
_HALF = re.compile(
    rf"(?i)(?P<year>\d{{4}}){_JOINT}[hs](?P<number>\d)"
    rf"|(?:[hs](?=\d\W)|(?=\dh))(?P<number2>\d)h?{_JOINT}(?P<year2>\d{{4}})"
)
_HALF_WEEK = datetime.timedelta(3)
_CODE = r"\s*\[(?:YR)?\d{4}\w*\]$"
_DOTTED_CLOCK = r"(\d{4},? \d\d?)\.(\d\d)\.(\d\d)$"

YEAR_MARK = r"(?:\s*(?:[*†‡¹²³]+|[(\[](?:[A-Za-z.]{1,11}|\d)[)\]]|[AEFPRaefpr]|est\.?)| \d/)"
"""Says that a year's figures are estimates, or points to a footnote."""
_YEAR = (
    r"^(?:(?:[FCAS]Y|YR|[Yy]ear|[YXF])[ _]?)?(?P<year>(?:1[6-9]|2[01])\d\d)"
    rf"(?:[-/–](?P<next>\d\d|\d{{4}}))?(?:{_CODE[:-1]}|{YEAR_MARK}|年度?)?$"
)


def undecorated(text: str) -> str:
    """Without the code that repeats a period, and with colons in a time such as 18.00.00."""
    return re.sub(_DOTTED_CLOCK, r"\1:\2:\3", re.sub(_CODE, "", text))


def is_week_or_half(shape: str) -> bool:
    return bool(_WEEK.fullmatch(shape) or _HALF.fullmatch(shape))


def years_in(texts: "pd.Series[str]") -> NDArray[np.float64]:
    """NaN where a text is no year. One that spans two, such as 2008/09, is the first of them."""
    positions, distinct = pd.factorize(texts.fillna(""))
    parts = pd.Series(distinct, dtype="str").str.extract(_YEAR).replace("", None).astype(float)
    years, following = parts["year"].to_numpy(), parts["next"].to_numpy()
    fits = np.isnan(following) | (following == years + 1) | (following == (years + 1) % 100)
    return np.where(fits, years, np.nan)[positions]


def weeks_or_halves(texts: list[str]) -> tuple[str, NDArray[np.datetime64]] | None:
    """The pattern and each period's last day. Weeks are numbered as in ISO 8601.

    A week 53 that ISO 8601 lacks shows that they are epidemiological weeks, which end on Saturday.
    """
    sample = texts[:: max(1, len(texts) // 40)]
    for pattern, expression in ((WEEK, _WEEK), (HALF, _HALF)):
        if 2 * sum(bool(expression.fullmatch(text)) for text in sample) > len(sample):
            matches = list(map(expression.fullmatch, texts))
            readings = ([_last_day(match, weekday) for match in matches] for weekday in (7, 6))
            ends = min(readings, key=lambda days: days.count("NaT"))
            return pattern, np.array(ends, "datetime64[us]")
    return None


def _last_day(match: re.Match[str] | None, weekday: int) -> str:
    if match is None:
        return "NaT"
    year, number = int(match["year"] or match["year2"]), int(match["number"] or match["number2"])
    if not 1600 <= year <= 2200:
        return "NaT"
    if match.re is _HALF:
        return {1: f"{year}-06-30", 2: f"{year}-12-31"}.get(number, "NaT")
    # A week belongs to the year of its middle day, so the first holds 4 January.
    fourth = datetime.date(year, 1, 4)
    end = fourth + datetime.timedelta((weekday - fourth.isoweekday()) % 7, weeks=number - 1)
    if (end - _HALF_WEEK).year != year:
        return "NaT"
    return str(end - datetime.timedelta(7 - int(match["day"] or 7)))


def respelled(model: str, date: pd.Timestamp, pattern: str, is_padded: bool) -> str:
    """The week or half-year of `date`, written like `model`."""
    year, number = date.isocalendar()[:2] if pattern == WEEK else (date.year, date.month // 6)
    if pattern == WEEK and date.isoweekday() == 6 and not re.search(r"\d-6$", model):
        middle = date - _HALF_WEEK
        year, number = middle.year, (middle.day_of_year + 6) // 7
    digits = f"{number:02}" if pattern == WEEK and is_padded else str(number)
    return re.sub(
        r"(\d{4})|(?<!\d-)\d\d?|(?<=\d{4}-)\d\d?", lambda n: str(year) if n[1] else digits, model
    )
