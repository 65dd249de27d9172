"""The values that a column's fills may take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nsom_engine.settings import Bounds, Quantity
from nsom_engine.support.arrays import Floats, Integers, Mask

_LEAST_SHARE_OF_A_LEVEL = 0.01


@dataclass(frozen=True)
class Limits:
    lowest: Floats
    highest: Floats
    whole: Mask

    @classmethod
    def of(
        cls,
        values: Floats,
        quantities: Sequence[Quantity],
        bounds: Mapping[int, Bounds],
        whole_types: Mask,
    ) -> "Limits":
        """`whole_types` marks the columns whose type holds only whole numbers."""
        kinds = np.array(quantities, dtype=object)
        least = np.fmin.reduce(values, axis=0, initial=np.inf)
        returns, others = kinds == Quantity.RETURN, (kinds == Quantity.OTHER) & np.isfinite(least)
        # Among returns, a series that has shown no loss can have one, unless zero is its floor.
        if returns.sum() >= others.sum():
            returns |= others & ((values == 0).sum(axis=0) < 2)
        lowest = np.where((least >= 0) & ~returns, 0, -np.inf)
        levels = (kinds == Quantity.LEVEL) & (least > 0) & np.isfinite(least)
        lowest[levels] = _LEAST_SHARE_OF_A_LEVEL * least[levels]
        highest = np.where(kinds == Quantity.YES_NO, 1, np.inf)
        for j, (low, high) in bounds.items():
            highest[j] = max(highest[j], low or 0) if high is None else high
            lowest[j] = (lowest[j] if lowest[j] <= highest[j] else -np.inf) if low is None else low
        whole = whole_types | (kinds == Quantity.COUNT) | (kinds == Quantity.YES_NO)
        return cls(lowest, highest, whole)

    def for_columns(self, columns: Integers) -> "Limits":
        return Limits(self.lowest[columns], self.highest[columns], self.whole[columns])

    def bounded(self, cells: Floats) -> Floats:
        return cells.clip(self.lowest, self.highest)

    def rounded(self, cells: Floats) -> Floats:
        rounded, whole = cells.copy(), self.whole
        ends = np.ceil(self.lowest[whole]), np.floor(self.highest[whole])
        rounded[..., whole] = cells[..., whole].round().clip(*ends) + 0.0  # not -0
        return rounded
