"""What each column of numbers measures, and so which values its fills may take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nsom_engine.settings import Bounds, Quantity
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import column_quantiles

_FEWEST_FOR_LEVEL = 6
_STRIDE = 4
# A price wanders: four steps cover about four times the squared distance of one. A money fund's
# returns are smooth and positive too, but take larger steps for their size and keep coming back.
_LEAST_WANDERING = 0.4
_USUAL_STEP = 0.085
_USUAL_STEP_AMONG_RETURNS = 0.055
_LARGEST_STEP_AMONG_LEVELS = 0.2
_LEAST_WANDERING_AMONG_LEVELS = 0.2
_LARGEST_SMOOTH_RETURN = 0.012
_SMALLEST_NAV_AMONG_RETURNS = 0.95
_MOST_ROWS = 2000

_LEAST_SHARE_OF_A_LEVEL = 0.01


def guess_quantities(values: Floats, has_time: bool) -> list[Quantity]:
    """`values` has NaN for gaps and, in a panel, is oldest first.

    No guess here depends on a continuous column's unit.
    """
    quantities, movements = [], []
    for column in values.T:
        quantities.append(_guess(present := column[np.isfinite(column)], has_time))
        movements += [_movement(present)] if has_time else []
    if has_time:
        for j in np.flatnonzero(_levels(movements, quantities.count(Quantity.RETURN))):
            quantities[j] = Quantity.LEVEL
    return quantities


def as_shown(quantities: list[Quantity], values: Floats) -> list[Quantity]:
    """Only its size tells a fund that has never lost from a price or from another number."""
    shown = np.array(quantities, dtype=object)
    returns, others, levels = (
        shown == q for q in (Quantity.RETURN, Quantity.OTHER, Quantity.LEVEL)
    )
    if returns.any() or levels.any():
        sizes = column_quantiles(np.abs(values[:: len(values) // _MOST_ROWS + 1]), 0.9)
        shown[levels & (sizes < _LARGEST_SMOOTH_RETURN)] = Quantity.RETURN
        usual = np.median(sizes[returns]) if returns.any() else 0
        if returns.sum() >= (others & ~np.isnan(sizes)).sum():
            shown[others & (sizes < 3 * usual)] = Quantity.RETURN
        # Among returns in percent, a money fund's 0.4 a month is as smooth as a price.
        if returns.sum() >= levels.sum():
            shown[levels & (sizes < min(usual, _SMALLEST_NAV_AMONG_RETURNS))] = Quantity.RETURN
    return list(shown)


def _guess(present: Floats, has_time: bool) -> Quantity:
    if not present.size:
        return Quantity.OTHER
    if ((present == 0) | (present == 1)).all():
        return Quantity.YES_NO
    if _is_count(present):
        return Quantity.COUNT
    if has_time and present.min() < 0 < present.max():
        return Quantity.RETURN
    return Quantity.OTHER


def _is_count(present: Floats) -> bool:
    if present.min() < 0 or present.max() > 2**53 or (np.rint(present) != present).any():
        return False
    # Measurements in a finer unit are whole too, but are all multiples of ten.
    return bool((present % 10).any()) or len(np.unique(present)) < 10


def _levels(movements: list[tuple[float, float]], returns: int) -> Mask:
    """A doubtful column is taken to be like most others of its sheet."""
    step, wandering = np.array(movements).reshape(-1, 2).T
    usual_step = _USUAL_STEP_AMONG_RETURNS if returns else _USUAL_STEP
    clear: Mask = (wandering >= _LEAST_WANDERING) & (step <= usual_step * wandering**1.5)
    if 2 * clear.sum() > np.count_nonzero(wandering) + returns:
        clear |= (wandering >= _LEAST_WANDERING_AMONG_LEVELS) & (step <= _LARGEST_STEP_AMONG_LEVELS)
    return clear


def _movement(present: Floats) -> tuple[float, float]:
    """The usual relative step, and the variance ratio: 1 for a random walk, ¼ for pure noise."""
    if len(present) < _FEWEST_FOR_LEVEL or present.min() <= 0 or present.min() == present.max():
        return np.inf, 0
    steps = np.diff(np.log(present))
    sizes = np.sort(np.abs(steps[steps != 0]))
    if not sizes.size:
        return np.inf, 0
    reach = 3 * sizes[(len(sizes) - 1) * 3 // 4]
    steps = steps.clip(-reach, reach)
    strides = np.convolve(steps, np.ones(_STRIDE), "valid")
    return float(sizes[len(sizes) // 2]), float(np.mean(strides**2) / np.mean(steps**2) / _STRIDE)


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
