"""Reads what the user types or pastes as a value of its column."""

from nsom_engine.data.survey import Survey
from nsom_engine.reading import Sheet
from nsom_engine.reading.cells.shapes import Kind, classify
from nsom_engine.reading.notation import typed_number
from nsom_engine.settings import NUMERIC_ROLES, Role
from nsom_engine.support.errors import SettingsError


def read_entry(sheet: Sheet, survey: Survey, column: int, text: str) -> float | str:
    """As in a spreadsheet, 1.2 in a column of percentages means 1.2%."""
    text = text.strip()
    if survey.roles[column] not in (*NUMERIC_ROLES, Role.CATEGORY):
        raise SettingsError("Only a column of numbers or of categories takes a value.")
    if column not in sheet.texts:
        return typed_number(text, sheet.notation(column), sheet.percent[column])
    known = survey.categories[column].values if column in survey.categories else ()
    if text in known:
        return text
    return next((each for each in map(str, known) if each.casefold() == text.casefold()), text)


def is_gap_word(text: str) -> bool:
    return classify(text).kind in (Kind.EMPTY, Kind.MARKER)
