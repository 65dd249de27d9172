"""Writes an inserted line's date the way the file writes its others."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from nsom_engine.data.dates import CLOCK, ISO, MONTHS, SERIAL
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.writing.cell_mapping import NewLine

_JOINT = "\n"
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_SAMPLED = 400
_WEEKDAY = re.compile(r"(?i)(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(day)?")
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

    def days_later(self, line: NewLine) -> int:
        """From the model's date to the new line's."""
        return (line.date.normalize() - self._model_date(line).normalize()).days

    def texts(self, line: NewLine) -> dict[int, str]:
        """By date column."""
        models = [self._grid.text(self.source(line, c), c) for c in self._columns]
        spelled = self._spell(_JOINT.join(" ".join(text.split()) for text in models), line)
        return dict(zip(self._columns, spelled.split(_JOINT), strict=True))

    def _model_date(self, line: NewLine) -> pd.Timestamp:
        return self._dates[int(np.searchsorted(self._lines, line.model))]

    def _spell(self, model: str, line: NewLine) -> str:
        date, pattern = line.date, self._pattern
        if pattern == SERIAL:
            return re.sub(
                r"\d+", lambda days: str(int(days[0]) + self.days_later(line)), model, count=1
            )
        if pattern == "%Y":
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
