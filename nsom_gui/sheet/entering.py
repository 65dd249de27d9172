"""Reads what the user types or pastes as a value of its column."""

import math
import re
from decimal import Decimal

from nsom_engine.data.survey import Survey
from nsom_engine.reading import Sheet
from nsom_engine.reading.cells.shapes import Kind, classify
from nsom_engine.settings import NUMERIC_ROLES, Role
from nsom_engine.support.errors import SettingsError
from nsom_gui.common.plain_text import shortened


def read_entry(sheet: Sheet, survey: Survey, column: int, text: str) -> float | str:
    """As in a spreadsheet, 1.2 in a column of percentages means 1.2%."""
    text = text.strip()
    if survey.roles[column] not in (*NUMERIC_ROLES, Role.CATEGORY):
        raise SettingsError("Only a column of numbers or of categories takes a value.")
    if column not in sheet.texts:
        return _number(sheet, column, text)
    known = survey.categories[column].values if column in survey.categories else ()
    if text in known:
        return text
    return next((each for each in map(str, known) if each.casefold() == text.casefold()), text)


def is_gap_word(text: str) -> bool:
    return classify(text).kind in (Kind.EMPTY, Kind.MARKER)


def _number(sheet: Sheet, column: int, text: str) -> float:
    notation, shape = sheet.notation(column), classify(re.sub("[0-8]", "9", text))
    example = notation.show(0.012 if notation.percent else 1.2)
    refusal = SettingsError(f"“{shortened(text)}” is not a number such as {example}.")
    # A unit such as "kg" must be the column's own.
    is_number = shape.kind == Kind.NUMBER or (shape.unit and shape.unit in notation.positive[1])
    if not is_number or "9" not in shape.digits:
        raise refusal
    digits, grouping = text[len(shape.prefix) :][: len(shape.digits)], shape.grouping
    if shape.doubtful and shape.mark != notation.mark and digits[0] != "0" and not shape.percent:
        grouping = shape.mark
    figure = Decimal((digits.replace(grouping, "") if grouping else digits).replace(",", "."))
    if notation.percent or (shape.percent and not sheet.percent[column]):
        figure = figure.scaleb(-2)
    if not math.isfinite(number := float(-figure if shape.negative else figure)):
        raise refusal
    return number
