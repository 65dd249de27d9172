"""What each column of numbers measures, and so which values its fills may take."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nsom_engine.data.discrete import discrete_quantities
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

# A rate wanders too, and its squared step is a small share of its variance. Returns, even
# smoothed ones, have a share above a half.
_FEWEST_FOR_RATE, _LARGEST_STEP_OF_A_RATE = 12, 0.25
_LEAST_CORRELATION_OF_RATES, _MOST_RATES_COMPARED = 0.7, 10

_LEAST_SHARE_OF_A_LEVEL = 0.01
_LARGEST_USUAL_DECIMAL, _LARGEST_USUAL_PERCENT = 0.1, 30

FEW_VALUED = (Quantity.CODE, Quantity.SCALE)
WANDERING = (Quantity.LEVEL, Quantity.RATE)


def guess_quantities(values: Floats, has_time: bool) -> list[Quantity]:
    """`values` has NaN for gaps and, in a panel, is oldest first.

    No guess here depends on a continuous column's unit.
    """
    quantities = guess_basic_quantities(values, has_time)
    rates = _rates(values, quantities) if has_time else []
    returns = quantities.count(Quantity.RETURN) - sum(
        quantities[j] == Quantity.RETURN for j in rates
    )
    # Among returns it may be a money fund, whose own last value the models use anyway.
    if rates and len(rates) >= returns:
        rest = iter(guess_basic_quantities(np.delete(values, rates, axis=1), has_time))
        quantities = [Quantity.RATE if j in rates else next(rest) for j in range(len(quantities))]
    among_series = 2 * sum(q in (Quantity.RETURN, *WANDERING) for q in quantities) > len(quantities)
    for j, quantity in discrete_quantities(values, has_time).items():
        # A stale NAV and a money fund's rounded returns have few values too.
        is_series = among_series or quantities[j] in (Quantity.RETURN, *WANDERING)
        if not (is_series and (values[:, j] % 1 > 0).any()):
            quantities[j] = quantity
    return quantities


def guess_basic_quantities(values: Floats, has_time: bool) -> list[Quantity]:
    """Without rates, codes and scales, as the runs in projects of format 1 were made."""
    quantities, movements = [], []
    for column in values.T:
        quantities.append(_guess(present := column[np.isfinite(column)], has_time))
        movements += [_movement(present)] if has_time else []
    if has_time:
        for j in np.flatnonzero(_levels(movements, quantities.count(Quantity.RETURN))):
            quantities[j] = Quantity.LEVEL
    return quantities


def as_shown(quantities: list[Quantity], values: Floats) -> list[Quantity]:
    """Only its size tells a fund that has never lost from a price or from another number,
    and a yield among returns from a money fund.
    """
    shown = np.array(quantities, dtype=object)
    returns, others, levels = (
        shown == q for q in (Quantity.RETURN, Quantity.OTHER, Quantity.LEVEL)
    )
    if returns.any() or levels.any():
        sample = values[:: len(values) // _MOST_ROWS + 1]
        sizes = column_quantiles(np.abs(sample), 0.9)
        shown[levels & (sizes < _LARGEST_SMOOTH_RETURN)] = Quantity.RETURN
        usual = np.median(sizes[returns]) if returns.any() else 0
        if returns.sum() >= (others & ~np.isnan(sizes)).sum():
            shown[others & (sizes < 3 * usual)] = Quantity.RETURN
        for j in np.flatnonzero(returns & (sizes > usual)):
            shown[j] = Quantity.RATE if _wanders(sample[:, j]) else Quantity.RETURN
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


def _rates(values: Floats, quantities: list[Quantity]) -> list[int]:
    """The series that wander below zero, and those that come near it and move with one of them."""
    values = values[:: len(values) // _MOST_ROWS + 1]
    lowest = np.fmin.reduce(values, axis=0, initial=np.inf)
    rates = [j for j in np.flatnonzero(lowest < 0).tolist() if _wanders(values[:, j])]
    if not rates:
        return []
    strides = values[_STRIDE:] - values[:-_STRIDE]
    leaders = strides[:, rates[:_MOST_RATES_COMPARED]].T
    is_near = (lowest >= 0) & (lowest / 3 < np.fmax.reduce(values, axis=0) - lowest)
    return rates + [
        j
        for j in np.flatnonzero(is_near).tolist()
        if quantities[j] in (Quantity.LEVEL, Quantity.OTHER)
        and _wanders(values[:, j])
        and any(_move_together(strides[:, j], leader) for leader in leaders)
    ]


def _wanders(column: Floats) -> bool:
    present = column[np.isfinite(column)]
    if len(present) < _FEWEST_FOR_RATE:
        return False
    present = present / (np.abs(present).max() or 1)
    step = np.mean(np.diff(present) ** 2)
    return bool(0 < step < _LARGEST_STEP_OF_A_RATE * present.var())


def _move_together(first: Floats, second: Floats) -> bool:
    pair = np.array((first, second))[:, np.isfinite(first + second)]
    if pair.shape[1] < _FEWEST_FOR_RATE - _STRIDE or not np.ptp(pair, axis=1).all():
        return False
    one, other = pair / np.abs(pair).max(axis=1, keepdims=True)
    return bool(np.corrcoef(one, other)[0, 1] > _LEAST_CORRELATION_OF_RATES)


def _total_losses(values: Floats, returns: Mask, percent: Collection[int]) -> Floats:
    """What stands for −100% in each column; −∞ in one that cannot hold returns in either unit."""
    least = np.fmin.reduce(values, axis=0, initial=np.inf)
    if not returns.any() or not len(values):
        return np.full(len(least), -np.inf)
    sizes = column_quantiles(np.abs(values[:: len(values) // _MOST_ROWS + 1]), 0.75)
    is_percent = np.isin(np.arange(len(least)), list(percent))
    # One figure far below the rest is a typing error, and says nothing of the unit.
    fits_decimals = ((least >= -1) & ~(sizes > 1)) | (sizes < _LARGEST_USUAL_DECIMAL)
    is_decimal = fits_decimals & ~is_percent & (fits_decimals[returns].mean() > 0.5)
    is_percent |= sizes < _LARGEST_USUAL_PERCENT
    losses = np.select([is_decimal, is_percent & (least >= -100)], [-1, -100], -np.inf)
    return np.where(returns, losses, -np.inf)


@dataclass(frozen=True)
class Limits:
    lowest: Floats
    highest: Floats
    whole: Mask
    points: tuple[Floats, ...]
    """The values, in order, of each code or scale."""
    sets: Integers
    """For each column, its place in `points`, or -1."""

    @classmethod
    def of(
        cls,
        values: Floats,
        quantities: Sequence[Quantity],
        bounds: Mapping[int, Bounds],
        whole_types: Mask,
        percent: Collection[int] = (),
    ) -> "Limits":
        """`whole_types` marks the columns whose type holds only whole numbers."""
        kinds = np.array(quantities, dtype=object)
        least = np.fmin.reduce(values, axis=0, initial=np.inf)
        returns, others = kinds == Quantity.RETURN, (kinds == Quantity.OTHER) & np.isfinite(least)
        # Among returns, a series that has shown no loss can have one, unless zero is its floor.
        if returns.sum() >= others.sum():
            returns |= others & ((values == 0).sum(axis=0) < 2)
        lowest = np.where((least >= 0) & ~returns & (kinds != Quantity.RATE), 0, -np.inf)
        if (kinds == Quantity.RETURN).any():
            lowest = np.maximum(lowest, _total_losses(values, returns, percent))
        levels = (kinds == Quantity.LEVEL) & (least > 0) & np.isfinite(least)
        lowest[levels] = _LEAST_SHARE_OF_A_LEVEL * least[levels]
        highest = np.where(kinds == Quantity.YES_NO, 1, np.inf)
        for j, (low, high) in bounds.items():
            highest[j] = max(highest[j], low or 0) if high is None else high
            lowest[j] = (lowest[j] if lowest[j] <= highest[j] else -np.inf) if low is None else low
        whole = whole_types | (kinds == Quantity.COUNT) | (kinds == Quantity.YES_NO)
        points: list[Floats] = []
        sets = np.full(len(kinds), -1)
        for j in np.flatnonzero(np.isin(kinds, FEW_VALUED)).tolist():
            seen = np.unique(values[:, j])
            if (seen := seen[(seen >= lowest[j]) & (seen <= highest[j])]).size:
                lowest[j], highest[j], sets[j] = seen[0], seen[-1], len(points)
                points.append(seen)
        return cls(lowest, highest, whole, tuple(points), sets)

    def for_columns(self, columns: Integers) -> "Limits":
        ends = self.lowest[columns], self.highest[columns]
        return Limits(*ends, self.whole[columns], self.points, self.sets[columns])

    def bounded(self, cells: Floats) -> Floats:
        return cells.clip(self.lowest, self.highest)

    def rounded(self, cells: Floats) -> Floats:
        rounded, whole = cells.copy(), self.whole
        ends = np.ceil(self.lowest[whole]), np.floor(self.highest[whole])
        rounded[..., whole] = cells[..., whole].round().clip(*ends) + 0.0  # not -0
        return self.snapped(rounded)

    def snapped(self, cells: Floats) -> Floats:
        """In a code or a scale, the nearest value that occurs."""
        if not self.points:
            return cells
        cells, order = cells.copy(), np.argsort(self.sets, kind="stable")
        starts = np.searchsorted(self.sets[order], np.arange(len(self.points)))
        for points, own in zip(self.points, np.split(order, starts)[1:], strict=True):
            nearest = points[np.searchsorted(points[:-1] / 2 + points[1:] / 2, cells[..., own])]
            cells[..., own] = np.where(np.isnan(cells[..., own]), np.nan, nearest)
        return cells
