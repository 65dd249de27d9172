"""The unit in which a column's numbers are shown outside the sheet: on axes and as errors."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nsom_engine.settings import Quantity
from nsom_engine.support.wording import plain_number

if TYPE_CHECKING:
    from nsom_engine.data.survey import Survey
    from nsom_engine.reading.sheet import Sheet


@dataclass(frozen=True)
class Unit:
    sign: str = ""
    scale: float = 1
    """What the frame's numbers are multiplied by: a cell written 1.2% holds 0.012."""

    @property
    def is_percent(self) -> bool:
        return self.sign == "%"

    def name_axis(self, words: str) -> str:
        return f"{words} ({self.sign})" if self.sign else words

    def write(self, number: float) -> str:
        return plain_number(self.scale * number) + self.sign

    def write_in_column(self, number: float) -> str:
        """With its final zeros, so that a column of figures is not ragged."""
        scaled = self.scale * number
        return f"{scaled:#.3g}{self.sign}" if 0 < abs(scaled) < 99.95 else self.write(number)


def shared_unit(sheet: Sheet, survey: Survey, columns: Iterable[int]) -> Unit:
    """The frame's own numbers, with no sign, if the columns do not agree."""
    units = set()
    for column in columns:
        quantity = survey.quantities[column]
        if sheet.notation(column).percent:
            units.add(Unit("%", 100))
        elif sheet.percent[column] and quantity == Quantity.RETURN:
            units.add(Unit("%"))
        # Among returns in percent, a fund that has never lost is no sign of another unit.
        elif not sheet.percent[column] or quantity != Quantity.OTHER:
            units.add(Unit())
    return units.pop() if len(units) == 1 else Unit()
