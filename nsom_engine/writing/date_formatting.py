"""Writes an inserted line's date the way the file writes its others."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from nsom_engine.data.dates import CLOCK, ISO, MONTHS, SERIAL
from nsom_engine.data.period_labels import HALF, WEEK, YEAR_MARK, respelled
from nsom_engine.data.row_index import clock_frequency_of
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.writing.cell_mapping import NewLine

_JOINT = "\n"
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_SAMPLED = 400
_WEEKDAY = re.compile(r"(?i)(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(day)?")
_TIME_OF_DAY = re.compile(
    r"(?i)(?:^|(?<=[\sT]))(\d\d?)([:.h])(\d\d)(?:\2(\d\d))?((?:\.\d+)?\s*)([ap]m)?"
    r"(?=\s*(?:z|utc|gmt|[+-][\d:]+)?$)"
)
_DAY = pd.Timedelta(days=1)
_ORDINALS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


class DateSpelling:
    def __init__(self, arrangement: Arrangement) -> None:
        assert arrangement.date_lines is not None and arrangement.line_dates is not None
        self._grid, self._columns = arrangement.grid, arrangement.date_columns
        self._pattern = arrangement.date_pattern
        self._lines, self._dates = arrangement.date_lines, arrangement.line_dates

    def source(self, line: NewLine, column: int) -> int:
        """The nearest line at or above the model that has something in a date column."""
        at = int(np.searchsorted(self._lines, line.model))
        while at and self._grid.kinds[self._lines[at], column] == Kind.EMPTY:
            at -= 1
        return int(self._lines[at])

    def later(self, line: NewLine, column: int) -> pd.Timedelta:
        """From what the model holds in a date column to what the new line holds there."""
        whole = line.date - self._model_date(line)
        days = line.date.normalize() - self._model_date(line).normalize()
        if not self._has_clock:
            return days if column == self._columns[0] else pd.Timedelta(0)
        if len(self._columns) == 1:
            return whole
        days = (self._clock_of(self._models(line)[-1]) + whole).floor("D")
        return whole - days if column == self._columns[-1] else days

    def texts(self, line: NewLine) -> dict[int, str]:
        """By date column."""
        models = self._models(line)
        if self._has_clock and self._pattern != SERIAL:
            spelled = self._with_clock(models, line)
        else:
            spelled = self._spell(_JOINT.join(models), line).split(_JOINT)
        return dict(zip(self._columns, spelled, strict=True))

    def _models(self, line: NewLine) -> list[str]:
        return [" ".join(self._grid.text(self.source(line, c), c).split()) for c in self._columns]

    @cached_property
    def _has_clock(self) -> bool:
        """Whether lines differ by their time of day, which is otherwise copied."""
        return self._grid.edition >= 2 and clock_frequency_of(self._dates) is not None

    def _with_clock(self, models: list[str], line: NewLine) -> list[str]:
        is_apart, model_date = len(models) > 1, self._model_date(line)
        day, time = _JOINT.join(models[:-1]), models[-1]
        if not is_apart:
            found = _TIME_OF_DAY.search(time, len("1.1.20"))
            # A workbook's midnight reads as its day alone.
            day, time = (
                (time[: found.start()], time[found.start() :])
                if found
                else (time + " ", "00:00:00")
            )
        # The dates are in UTC if the file gives offsets, and the new line keeps its model's.
        written = self._clock_of(time)
        local = (model_date - written).round("D") + written + (line.date - model_date)
        day = self._spell(day, replace(line, date=local))
        time = self._time_like(time, local)
        return [*day.split(_JOINT), time] if is_apart else [day + time]

    def _clock_of(self, text: str) -> pd.Timedelta:
        if match := _TIME_OF_DAY.match(text):
            hour, _, minute, second, _, half = match.groups("")
            hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
            return pd.Timedelta(hours=hours, minutes=int(minute), seconds=int(second or 0))
        number = int(float(text)) * (100 if self._longest_time <= 2 else 1)
        return pd.Timedelta(hours=number // 100, minutes=number % 100)

    def _time_like(self, model: str, date: pd.Timestamp) -> str:
        width = 2 if self._pads_hours else 1
        if not (match := _TIME_OF_DAY.match(model)):
            number = date.hour if self._longest_time <= 2 else 100 * date.hour + date.minute
            return str(number).zfill(self._longest_time if self._pads_hours else 1)
        _, mark, _, second, rest, half = match.groups("")
        hour = (date.hour - 1) % 12 + 1 if half else date.hour
        seconds = f"{mark}{date.second:02}" if second else ""
        half = half and _cased("pm" if date.hour >= 12 else "am", half)
        return f"{hour:0{width}}{mark}{date.minute:02}{seconds}{rest}{half}{model[match.end() :]}"

    @cached_property
    def _last_texts(self) -> list[str]:
        return list(self._grid.texts(self._lines[:_SAMPLED], self._columns[-1]))

    @cached_property
    def _longest_time(self) -> int:
        return max(map(len, self._last_texts))

    @cached_property
    def _pads_hours(self) -> bool:
        if self._last_texts[0].isdigit():
            return min(map(len, self._last_texts)) == self._longest_time
        return all(len(m[1]) == 2 for m in map(_TIME_OF_DAY.search, self._last_texts) if m)

    def _model_date(self, line: NewLine) -> pd.Timestamp:
        return self._dates[int(np.searchsorted(self._lines, line.model))]

    def _spell(self, model: str, line: NewLine) -> str:
        date, pattern = line.date, self._pattern
        if pattern == SERIAL:
            later = self.later(line, self._columns[0])
            if self._has_clock:
                serial = f"{float(model.replace(',', '.')) + later / _DAY:.8f}"
                return serial.replace(".", ",") if "," in "".join(self._last_texts) else serial
            return re.sub(r"\d+", lambda days: str(int(days[0]) + later.days), model, count=1)
        if pattern in (WEEK, HALF):
            numbers = re.findall(r"(?<!\d)(?<!\d-)\d(?!\d)", " ".join(self._last_texts))
            return respelled(model, date, pattern, is_padded=not numbers)
        if pattern != "%Y" and (coded := re.fullmatch(r"(.+?)(\s*\[(?:YR)?)\1\]", model)):
            period = self._spell(coded[1], line)
            return f"{period}{coded[2]}{period}]"
        if pattern == "%Y":
            model = re.sub(rf"(?<=\d){YEAR_MARK}$", "", model)  # It is that year's own.
            years = date.year - self._model_date(line).year
            return re.sub(r"\d{2,4}", lambda y: _last(int(y[0]) + years, len(y[0])), model)
        if pattern in ("%Y%m", "%Y%m%d"):
            return re.sub(r"\d+", date.strftime(pattern), model, count=1)
        if "q" in pattern:
            return re.sub(
                r"\d+", lambda n: _last(date.year if n[0][1:] else date.quarter, len(n[0])), model
            )
        if pattern == ISO or re.match(r"\d{4}-\d\d-\d\d", model):
            return f"{date:%Y-%m-%d}{model[10:]}"
        day, clock = _split_clock(model)
        codes = iter(re.findall("%(.)", pattern))

        def respell(match: re.Match[str]) -> str:
            token = match[0]
            if _is_part(token):
                code = next(codes, "")
                return self._part(code, token, date) if code else token
            if weekday := _WEEKDAY.fullmatch(token):
                return _cased(date.day_name()[: None if weekday[1] else 3], token)
            return _ORDINALS.get(date.day, "th") if token in ("st", "nd", "rd", "th") else token

        return _TOKEN.sub(respell, day) + clock

    def _part(self, code: str, token: str, date: pd.Timestamp) -> str:
        if code in "Yy":
            return _last(date.year, len(token))
        if token.isdigit():
            number = date.day if code == "d" else date.month
            return f"{number:02}" if self._is_padded(code) else str(number)
        names = self._tokens["m"]
        english = date.month_name()[: 3 if all(len(name) <= 4 for name in names) else None]
        own = (name for name in names if MONTHS.get(name.lower()) == date.month)
        return next(own, _cased(english, token))

    def _is_padded(self, code: str) -> bool:
        for tokens in (self._tokens[code], self._tokens["d"] + self._tokens["m"]):
            if telling := [token for token in tokens if token.isdigit() and int(token) < 10]:
                return len(telling[0]) == 2
        return True

    @cached_property
    def _tokens(self) -> dict[str, list[str]]:
        """How the file's first dates write each part, by strptime code."""
        found: dict[str, list[str]] = {code: [] for code in "Yymd"}
        codes = re.findall("%(.)", self._pattern)
        for texts in self._grid.texts(self._lines[:_SAMPLED, None], self._columns):
            day = _split_clock(" ".join(texts))[0]
            parts = list(filter(_is_part, _TOKEN.findall(day)))
            # Where the year is given once above its months, a line has only the later parts.
            for code, token in zip(reversed(codes), reversed(parts[: len(codes)]), strict=False):
                found[code].append(token)
        return found


def _is_part(token: str) -> bool:
    return token.isdigit() or token.lower() in MONTHS


def _split_clock(text: str) -> tuple[str, str]:
    clock = CLOCK.search(text)
    return (text[: clock.start()], clock[0]) if clock else (text, "")


def _last(number: int, digits: int) -> str:
    return f"{number:04}"[-digits:]


def _cased(word: str, model: str) -> str:
    return word.upper() if model.isupper() else word.lower() if model.islower() else word
