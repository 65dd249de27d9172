"""What every section of a report is written from."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey
from nsom_engine.reading import Sheet
from nsom_engine.reading.units import Unit, shared_unit
from nsom_engine.results.completion import Completion
from nsom_engine.settings import NUMERIC_ROLES
from nsom_engine.support.arrays import Codes
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import shortened


class Outcome(IntEnum):
    """What became of a cell. In a picture, later ones are laid over earlier ones."""

    REPORTED = 0
    BLANK = 1
    FILLED = 2
    LATE = 3
    EARLIER = 4
    FORMULA = 5
    STRAY = 6
    REJECTED = 7
    BY_HAND = 8

    @classmethod
    def of(cls, status: Status) -> "Outcome":
        usual = cls.FILLED if status.is_filled else cls.BLANK if status.is_blank else cls.REPORTED
        return _OUTCOMES.get(status, usual)


_OUTCOMES = {
    Status.FILLED_LATE: Outcome.LATE,
    Status.FILLED_BY_HAND: Outcome.BY_HAND,
    Status.BLANK_REJECTED: Outcome.REJECTED,
    Status.BLANK_EARLIER_FILL: Outcome.EARLIER,
    Status.BLANK_EARLIER_BY_HAND: Outcome.EARLIER,
    Status.BLANK_FORMULA: Outcome.FORMULA,
    Status.BLANK_STRAY_TEXT: Outcome.STRAY,
}


@dataclass(frozen=True, eq=False)
class Context:
    sheet: Sheet
    result: Completion
    """With its draw and its corrections."""
    progress: Progress

    @property
    def survey(self) -> Survey:
        return self.result.survey

    @cached_property
    def status(self) -> Codes:
        """The result's, but where a fill was rejected, an earlier fill in that cell stands."""
        status, locks = self.result.status, self.sheet.locks
        return np.where((status == Status.BLANK_REJECTED) & (locks > 0), locks, status)

    def name(self, column: int, most: int = 60) -> str:
        return shortened(self.sheet.ids[column], most)

    def unit(self, *columns: int) -> Unit:
        """By default, of all the columns of numbers."""
        numeric = (at for at, role in enumerate(self.survey.roles) if role in NUMERIC_ROLES)
        return shared_unit(self.sheet, self.survey, columns or numeric)
