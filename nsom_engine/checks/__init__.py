"""Things to check before filling. Nothing here changes a cell."""

from nsom_engine.checks.finding import Finding, Kind
from nsom_engine.checks.search import things_to_check

__all__ = ["Finding", "Kind", "things_to_check"]
