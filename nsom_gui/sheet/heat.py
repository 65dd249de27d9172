"""The heat map's colours: red for low, like a loss, and blue for high; pale enough to write on."""

import math

import numpy as np
from PySide6.QtGui import QColor

from nsom_engine.settings import NUMERIC_ROLES, Quantity
from nsom_gui.common.theme import Colours
from nsom_gui.sheet.contents import Contents

_STEPS, _STRONGEST, _SAMPLED = 12, 0.6, 2000


def heat_colours(colours: Colours) -> list[QColor]:
    """From the lowest to the highest."""
    return [
        colours.tint(colours.red if step < 0 else colours.blue, _STRONGEST * abs(step) / _STEPS)
        for step in range(-_STEPS, _STEPS + 1)
    ]


class Heat:
    """Each column has its own scale, about zero for returns and about its median otherwise."""

    def __init__(self, contents: Contents, colours: Colours) -> None:
        self.contents, self._colours = contents, heat_colours(colours)
        self._levels: dict[int, np.ndarray | None] = {}

    def colour(self, row: int, column: int) -> QColor | None:
        if column not in self._levels:
            self._levels[column] = self._find_levels(column)
        levels = self._levels[column]
        return None if levels is None or math.isnan(at := levels[row]) else self._colours[int(at)]

    def _find_levels(self, column: int) -> np.ndarray | None:
        contents = self.contents
        if contents.role(column) not in NUMERIC_ROLES:
            return None
        numbers = contents.numbers(column)
        if not (known := numbers[np.isfinite(numbers)]).size:
            return None
        known = known[:: 1 + len(known) // _SAMPLED]
        quantity = contents.survey.quantities[contents.added.get(column, column)]
        centre = 0 if quantity == Quantity.RETURN else np.median(known)
        distances = np.abs(known - centre)
        reach = np.quantile(distances, 0.95) or distances.max() or 1
        shares = np.clip(numbers - centre, -reach, reach) / reach
        levels: np.ndarray = np.rint(_STEPS * (1 + shares)).astype(np.float16)
        return levels
