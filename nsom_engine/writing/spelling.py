"""Numbers with every digit that they have, for values that the user typed or copies."""

from dataclasses import replace
from decimal import Decimal

from nsom_engine.reading.notation import Notation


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
    needed = max(0, -int(exponent))
    shown = max(notation.shown_decimals, needed)
    return replace(notation, accurate_decimals=needed, shown_decimals=shown)
