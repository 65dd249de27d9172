"""Values beyond a detection limit. Learning without them would put every fill too high."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from nsom_engine.data.assumptions import Assumption, Structure
from nsom_engine.data.censoring import Censored
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.settings import NUMERIC_ROLES, Assumed, Settings
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.wording import counted, listed

_FEWEST_TO_FIT = 3
_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class DetectionLimits:
    assumptions: tuple[Assumption, ...]
    stand_ins: dict[int, tuple[Integers, Floats]]
    """By column, the rows and the values that are learnt from."""

    def for_learning(self, values: Floats) -> Floats:
        values = values.copy(order="F") if self.stand_ins else values
        for column, (rows, numbers) in self.stand_ins.items():
            values[rows, column] = numbers
        return values

    def impose(self, surveyed: Survey, fills: Floats) -> Floats:
        return fills

    def impose_interval(
        self, surveyed: Survey, fills: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        return lower, upper


def find_detection_limits(surveyed: Survey, settings: Settings) -> list[Structure]:
    assumptions, stand_ins = [], {}
    for column, cells in surveyed.dataset.censored.items():
        present = surveyed.values[:, column]
        present = present[~np.isnan(present)]
        if surveyed.roles[column] not in NUMERIC_ROLES or not present.size:
            continue
        assumptions.append(_stated(column, surveyed.dataset.ids[column], cells))
        if (column, Assumed.DETECTION_LIMIT) not in settings.overruled:
            numbers = _substitutes(cells) if settings.past_only else _expected(present, cells)
            is_kept = ~filled_cells(surveyed.status[cells.rows, column])
            stand_ins[column] = cells.rows[is_kept], numbers[is_kept]
    return [DetectionLimits(tuple(assumptions), stand_ins)] if assumptions else []


def _stated(column: int, name: str, cells: Censored) -> Assumption:
    limits = listed(
        f"{side} {limit:,.10g}"
        for side, own in (("below", ~cells.is_above), ("above", cells.is_above))
        for limit in np.unique(cells.limits[own])
    )
    count = counted(len(cells.rows), "value")
    text = f"{name} has {count} known only to be {limits}: kept as written, and used for filling."
    return Assumption(column, Assumed.DETECTION_LIMIT, text)


def _substitutes(cells: Censored) -> Floats:
    """The customary half of a lower limit, which needs no other cell."""
    return np.where(~cells.is_above & (cells.limits > 0), cells.limits / 2, cells.limits)


def _expected(present: Floats, cells: Censored) -> Floats:
    """The mean beyond each limit of a log-normal fitted by EM, or of a normal if need be."""
    if len(np.unique(present)) < _FEWEST_TO_FIT:
        return _substitutes(cells)
    is_log = present.min() >= 0 and cells.limits.min() > 0 and present.max() > 0
    both: Floats = np.column_stack((cells.limits, cells.is_above))
    kinds, inverse, counts = np.unique(both, return_inverse=True, return_counts=True, axis=0)
    known = np.log(present[present > 0]) if is_log else present
    limits, sides = np.log(kinds[:, 0]) if is_log else kinds[:, 0], 2 * kinds[:, 1] - 1
    centre, unit, total = known.mean(), known.std(), len(known) + counts.sum()
    limits, mean, spread = (limits - centre) / unit, 0.0, 1.0
    for _ in range(_ROUNDS):
        scores = (limits - mean) / spread
        pulls = sides * np.exp(-(scores**2) / 2 - log_ndtr(-sides * scores)) / np.sqrt(2 * np.pi)
        means, variances = mean + spread * pulls, spread**2 * (1 + scores * pulls - pulls**2)
        mean = counts @ means / total
        squares = len(known) * (1 + mean**2) + counts @ (variances.clip(0) + (means - mean) ** 2)
        spread = np.sqrt(squares / total)
    expected = centre + unit * means
    if is_log:
        scores, spread = (limits - mean) / spread, spread * unit
        tilt = log_ndtr(sides * (spread - scores)) - log_ndtr(-sides * scores)
        expected = np.exp(centre + unit * mean + spread**2 / 2 + tilt)
    if (present % 1 == 0).all() and (cells.limits % 1 == 0).all():
        expected = np.where(sides > 0, np.ceil(expected), np.floor(expected))
    numbers: Floats = expected[inverse.ravel()]
    return np.where(np.isfinite(numbers), numbers, _substitutes(cells))
