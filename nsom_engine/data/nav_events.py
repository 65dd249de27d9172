"""A NAV's splits and distributions, and values that look mistyped."""

from nsom_engine.data.assumptions import Structure
from nsom_engine.data.survey import Survey
from nsom_engine.settings import Settings


def find_nav_events(surveyed: Survey, settings: Settings) -> list[Structure]:
    return []
