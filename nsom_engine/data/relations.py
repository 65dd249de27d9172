"""Exact relations between the columns of a row."""

from nsom_engine.data.assumptions import Structure
from nsom_engine.data.survey import Survey
from nsom_engine.settings import Settings


def find_relations(surveyed: Survey, settings: Settings) -> list[Structure]:
    return []
