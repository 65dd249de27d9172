"""How a column writes its numbers, so that any other number can be written the same way."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from nsom_engine.reading.cells.grid import STORED_CODE
from nsom_engine.reading.cells.shapes import POWERS, Kind, Shape, classify
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.support.arrays import Floats
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.wording import quoted

_SAMPLED = 400
_SHOWN_DIGITS = 6
_KEPT_DIGITS = 15
_EXACT_POWERS = 22
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-10, 1e16
_STEPS_PER_SPREAD = 30
"""Rounding a fill to a thirtieth of its series' spread adds an error of 1% of that spread."""


@dataclass(frozen=True)
class Notation:
    decimals: int = 0
    """As many as the column's cells have."""
    shown_decimals: int = 0
    accurate_decimals: int = 0
    """The fewest that do not blur an estimate."""
    trims_zeros: bool = True
    percent: bool = False
    mark: str = "."
    grouping: str = ""
    positive: tuple[str, str] = ("", "")
    """What comes before and after the digits."""
    negative: tuple[str, str] = ("-", "")
    leading_zero: bool = True
    exponent: str = ""
    """ "e" or "E" in a column written like 1.2e-03."""
    is_text: bool = False
    """Whether the file holds the numbers as text."""
    number_format: str = ""
    """A workbook's own format code."""
    magnitudes: tuple[str, ...] = ()
    """What follows the digits in a column written like 950K and 1.71M, smallest first."""

    def show(self, value: float) -> str:
        """For reading on screen, where the digits of a column line up."""
        if self.magnitudes:
            return self.write(value)
        return self._spell(value, self.shown_decimals, False)

    def write(self, value: float) -> str:
        """For a file: like the column's other cells, with more decimals if the value needs them."""
        if self.magnitudes:
            notation, power = self._at_size_of(value)
            return notation.write(value / 10**power)
        return self._spell(value, self._decimals_for(value), self.trims_zeros)

    def rounded(self, value: float) -> float:
        """The number that `write` spells."""
        if self.magnitudes:
            notation, power = self._at_size_of(value)
            return float(Decimal(repr(notation.rounded(value / 10**power))).scaleb(power))
        if self.exponent:
            return float(f"{value:.{max(self.decimals, 3)}e}")
        figure = f"{value * self._scale:.{self._decimals_for(value)}f}"
        return float(figure + "e-2" * self.percent)

    def all_rounded(self, values: Floats) -> Floats:
        """`rounded` for each that is finite."""
        power = 10.0 ** min(self._decimals_for(0.001) + 2 * self.percent, _EXACT_POWERS)
        with np.errstate(invalid="ignore", over="ignore"):
            scaled = values * power
            results: Floats = np.rint(scaled) / power + 0.0
            # Near a tie, or with many digits, only the decimal spelling is sure.
            is_sure = (np.abs(scaled % 1 - 0.5) > 1e-3) & (np.abs(scaled) < 1e12)
        doubtful = ~is_sure | bool(self.exponent or self.magnitudes or power == 10.0**_EXACT_POWERS)
        results[doubtful] = [
            self.rounded(value) if math.isfinite(value) else value
            for value in values[doubtful].tolist()
        ]
        return results

    def _at_size_of(self, value: float) -> "tuple[Notation, int]":
        """The notation of the figure before the letter that suits a value, and its power of ten."""
        fitting = [tag for tag in self.magnitudes if abs(value) >= 10 ** POWERS[tag.strip()]]
        tag = fitting[-1] if fitting else ""
        power = POWERS.get(tag.strip(), 0)
        return replace(
            self,
            magnitudes=(),
            accurate_decimals=max(0, self.accurate_decimals + power),
            positive=(self.positive[0], tag + self.positive[1]),
            negative=(self.negative[0], tag + self.negative[1]),
        ), power

    def _decimals_for(self, value: float) -> int:
        if not value * self._scale % 1:
            return self.decimals
        decimals = max(self.decimals, self.accurate_decimals)
        # Where no other cell has three decimals, 1,234 could be taken for thousands.
        return decimals + (decimals == 3 > self.decimals)

    @property
    def _scale(self) -> int:
        return 100 if self.percent else 1

    def _spell(self, value: float, decimals: int, trim: bool) -> str:
        if not math.isfinite(value):
            return "" if math.isnan(value) else str(value)
        size = abs(value) * self._scale
        if self.exponent:
            digits = f"{size:.{max(self.decimals, 3)}{self.exponent}}"
        elif size >= _LARGEST_PLAIN:
            digits = repr(float(size))
        else:
            digits = f"{size:{',' if self.grouping else ''}.{decimals}f}"
            if trim and decimals:
                digits = digits.rstrip("0").rstrip(".")
            if not self.leading_zero and digits.startswith("0."):
                digits = digits[1:]
        before, after = self.negative if value < 0 and digits.strip("0.") else self.positive
        if self.mark != "." or self.grouping:
            digits = digits.translate({ord("."): self.mark, ord(","): self.grouping})
        return before + digits + after


@np.errstate(over="ignore", invalid="ignore")
def notation_of(
    arrangement: Arrangement, column: int, values: Floats, mark: str, shows_percent: bool
) -> Notation:
    """`values` are the column's numbers as read, with NaN for gaps."""
    grid, rows = arrangement.grid, np.flatnonzero(np.isfinite(values))
    if (is_dash := grid.shapes_where(lambda shape: shape.is_zero_dash)).any():
        rows = rows[~is_dash[grid.codes[arrangement.places(rows, column)]]]
    if not rows.size:
        return Notation(shown_decimals=4, accurate_decimals=6, mark=mark)
    steps = np.abs(np.diff(values[rows[:20_000]]))
    rows = rows[:: max(1, len(rows) // _SAMPLED)]
    lines, columns = arrangement.places(rows, column)
    codes, sample = grid.codes[lines, columns], values[rows]
    spelled = codes != STORED_CODE
    formatted = None
    if 2 * spelled.sum() > len(rows):
        shapes = [grid.shapes[code] for code in codes[spelled]]
        texts = list(arrangement.texts(rows[spelled], column))
        notation = _from_text(shapes, texts, sample[spelled], mark, shows_percent)
    else:
        place = (int(lines[0]), int(columns[0]))[:: -1 if grid.transposed else 1]
        code = grid.number_format(*place) if grid.number_format else ""
        notation, formatted = _from_format(code, sample)

    scale = 100 if notation.percent else 1
    size = float(np.quantile(np.abs(sample), 0.75) or np.abs(sample).max() or 1) * scale
    if not (notation.exponent or _SMALLEST_PLAIN <= size < _LARGEST_PLAIN):
        notation = replace(notation, exponent="e", decimals=_SHOWN_DIGITS - 1)
    spread = min(sample.std(), np.median(steps[steps > 0])) * scale if steps.any() else 0
    whole_digits = math.floor(math.log10(size)) + 1
    accurate = math.ceil(math.log10(_STEPS_PER_SPREAD) - math.log10(spread)) if spread else 0
    decimals = notation.decimals
    if notation.magnitudes:
        return replace(notation, shown_decimals=decimals, accurate_decimals=accurate)
    if not notation.exponent:
        decimals = min(decimals, max(0, _KEPT_DIGITS - whole_digits))
    shown = min(decimals, max(2, _SHOWN_DIGITS - whole_digits))
    return replace(
        notation,
        decimals=decimals,
        shown_decimals=shown if formatted is None else formatted,
        accurate_decimals=max(0, accurate),
    )


def _from_text(
    shapes: list[Shape], texts: list[str], values: Floats, mark: str, percent: bool
) -> Notation:
    magnitudes = {s.power: s.suffix.rstrip(") ") for s in shapes if s.power}
    # A flag is its own cell's, and a magnitude depends on the value.
    shapes = [
        replace(s, suffix=re.sub(rf"\s?{re.escape(s.tag)}", "", s.suffix))
        if s.tag and s.kind is Kind.NUMBER
        else s
        for s in shapes
    ]
    decimals = [shape.decimals if shape.mark == mark else 0 for shape in shapes]
    groupings = [s.mark if s.doubtful and s.mark != mark else s.grouping for s in shapes]

    def affixes(negative: bool) -> tuple[str, str] | None:
        found = Counter(
            (shape.prefix.lstrip(" \t'"), shape.suffix.rstrip())
            for shape, value in zip(shapes, values, strict=True)
            if (value < 0 if negative else value > 0) and shape.percent == percent
        )
        return found.most_common(1)[0][0] if found else None

    positive, negative = affixes(False), affixes(True)
    if positive is None:
        signs = str.maketrans("", "", "-−–()")
        positive = (
            (negative[0].translate(signs), negative[1].translate(signs))
            if negative
            else ("", "%" * percent)
        )
    exponents = [letter for shape in shapes for letter in "eE" if letter in shape.digits]
    is_scientific = len(exponents) > 0.9 * len(shapes)
    fixed = [
        n for n, shape in zip(decimals, shapes, strict=True) if "e" not in shape.digits.lower()
    ]
    counts = sorted(decimals if is_scientific or not fixed else fixed)
    # One cell such as 0.30000000000000004 does not set the column's precision.
    usual = counts[len(counts) * 9 // 10]
    most = max(n for n in counts if n <= usual + 3)
    ends_in_zero = any(re.search(rf"\{mark}\d*0\D*$", text) for text in texts)
    return Notation(
        decimals=counts[len(counts) // 2] if ends_in_zero and counts[0] == usual else most,
        trims_zeros=not ends_in_zero and counts[0] < most,
        percent=percent,
        mark=mark,
        grouping=next((g for g in groupings if g and g != mark), ""),
        positive=positive,
        negative=negative or ("-" + positive[0].replace("+", ""), positive[1]),
        leading_zero=not any(shape.digits.startswith(mark) for shape in shapes),
        exponent=exponents[0] if is_scientific else "",
        is_text=True,
        magnitudes=tuple(magnitudes[power] for power in sorted(magnitudes)),
    )


def _from_format(code: str, values: Floats) -> tuple[Notation, int | None]:
    """The notation of stored numbers, and the decimals that their format shows, if it says."""
    # Quoted text, escaped characters, padding and [colours] do not bear on the digits.
    sections = re.sub(r'"[^"]*"|[\\_*][^()]|[_*].|\[[^\]]*\]', "", code).split(";")
    percent = "%" in sections[0]
    sign, figures = "%" * percent, values * (100 if percent else 1)
    exact = (n for n in range(_KEPT_DIGITS) if np.allclose(figures.round(n), figures, 1e-12, 0))
    in_brackets = len(sections) > 1 and "(" in sections[1]
    notation = Notation(
        decimals=next(exact, _KEPT_DIGITS),
        percent=percent,
        grouping="," if "#,#" in sections[0] else "",
        positive=("", sign),
        negative=("(", sign + ")") if in_brackets else ("-", sign),
        number_format=code,
    )
    digits = re.search(r"[0#](?:\.([0#]+))?[^0#,.]*$", sections[0])
    return notation, len(digits[1] or "") if digits and "E" not in sections[0].upper() else None


def written_in_full(notation: Notation, value: float) -> str:
    """Like the column's other cells in a file."""
    return _widened(notation, value).write(value)


def shown_in_full(notation: Notation, value: float) -> str:
    return _widened(notation, value).show(value)


def bare(notation: Notation, value: float) -> str:
    """With the decimal mark and the % sign, but nothing that a spreadsheet might take for text."""
    figure = _figure(notation, value)
    is_ordinary = figure.is_finite() and -10 < figure.adjusted() < 16
    digits = f"{figure:f}" if is_ordinary else str(figure)
    return digits.replace(".", notation.mark) + "%" * notation.percent


def _figure(notation: Notation, value: float) -> Decimal:
    return Decimal(repr(float(value))).scaleb(2 * notation.percent).normalize()


def _widened(notation: Notation, value: float) -> Notation:
    _, digits, exponent = _figure(notation, value).as_tuple()
    if notation.exponent:
        return replace(notation, decimals=max(notation.decimals, len(digits) - 1))
    needed = -int(exponent) if notation.magnitudes else max(0, -int(exponent))
    shown = max(notation.shown_decimals, needed)
    return replace(notation, accurate_decimals=needed, shown_decimals=shown)


def typed_number(text: str, notation: Notation, is_in_percent: bool) -> float:
    """What the user types for a column. As in a spreadsheet, 1.2 among percentages means 1.2%.

    `is_in_percent` says that the column holds 1.2 for 1.2%.
    """
    text = text.strip()
    shape = classify(re.sub("[0-8]", "9", text))
    example = notation.show(0.012 if notation.percent else 1.2)
    refusal = SettingsError(f"{quoted(text)} is not a number such as {example}.")
    # A unit such as "kg" must be the column's own.
    is_number = shape.kind == Kind.NUMBER or (shape.unit and shape.unit in notation.positive[1])
    power = POWERS.get(shape.tag, 0) if notation.magnitudes else 0
    if not (is_number or power) or "9" not in shape.digits:
        raise refusal
    digits, grouping = text[len(shape.prefix) :][: len(shape.digits)], shape.grouping
    if shape.doubtful and shape.mark != notation.mark and digits[0] != "0" and not shape.percent:
        grouping = shape.mark
    figure = Decimal((digits.replace(grouping, "") if grouping else digits).replace(",", "."))
    figure = figure.scaleb(power)
    if notation.percent or (shape.percent and not is_in_percent):
        figure = figure.scaleb(-2)
    if not math.isfinite(number := float(-figure if shape.negative else figure)):
        raise refusal
    return number
