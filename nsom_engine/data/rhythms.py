"""Finds the series that report less often than their sheet has rows.

Such a figure may be the return of the whole time since the last one, which filling around it would
count twice.
"""

from dataclasses import dataclass

from nsom_engine.data.row_index import Frequency

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"


@dataclass(frozen=True)
class Rhythm:
    length: int
    """The sheet's periods from one figure to the next; the usual number, if that varies."""
    period: Frequency
    """The sheet's own."""
    unit: Frequency
    count: int
    """A figure comes every `count` of `unit`, by the calendar."""

    @property
    def answers(self) -> dict[int, str]:
        """What a figure may cover, by its value in `Settings.covers`."""
        return {1: f"One {self.period.period_name}", self.length: self.span.capitalize()}

    @property
    def span(self) -> str:
        """Such as "six months"."""
        words = dict(enumerate(_NUMBERS.split(), 1))
        return f"{words.get(self.count, self.count)} {self.unit.period_name}" + "s" * (
            self.count > 1
        )

    @property
    def every(self) -> str:
        """Such as "every six months"."""
        return f"every {self.span.removeprefix('one ')}"
