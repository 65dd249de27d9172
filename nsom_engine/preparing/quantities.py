"""Guesses what each column of numbers measures. No guess depends on a continuous column's unit."""

import numpy as np

from nsom_engine.arrays import Floats
from nsom_engine.settings import Quantity

_FEWEST_FOR_LEVEL = 5
# A level's usual step is small beside the level itself and beside the range that it covers.
_LARGEST_USUAL_STEP = 0.15
_LARGEST_STEP_TO_SPREAD = 0.75
# A money fund's returns are smooth and positive too, but move by several percent of themselves
# from one period to the next, and keep coming back. A price that moves so much wanders away.
_CALM_STEP = 0.02
_LEAST_WANDERING = 0.45


def guess_quantity(column: Floats, is_panel: bool) -> Quantity:
    """`column` has NaN for gaps and, in a panel, is oldest first."""
    places = np.flatnonzero(np.isfinite(column))
    present = column[places]
    if not present.size:
        return Quantity.OTHER
    if ((present == 0) | (present == 1)).all():
        return Quantity.YES_NO
    if is_panel and _is_level(present):
        return Quantity.LEVEL
    if _is_count(present):
        return Quantity.COUNT
    if is_panel and present.min() < 0 < present.max():
        return Quantity.RETURN
    return Quantity.OTHER


def _is_count(present: Floats) -> bool:
    if present.min() < 0 or present.max() > 2**53 or (present % 1).any():
        return False
    # Measurements in a finer unit are whole too, but are all multiples of ten.
    return len(np.unique(present)) < 10 or bool((present % 10).any())


def _is_level(present: Floats) -> bool:
    if len(present) < _FEWEST_FOR_LEVEL or present.min() <= 0:
        return False
    logs = np.log(present)
    steps = np.abs(np.diff(logs))
    if not steps.any():
        return False
    usual_step = np.median(steps[steps > 0])
    spread = np.subtract(*np.quantile(logs, [0.9, 0.1]))
    return bool(usual_step <= min(_LARGEST_USUAL_STEP, _LARGEST_STEP_TO_SPREAD * spread))


def guess_quantities(values: Floats, is_panel: bool) -> list[Quantity]:
    return [guess_quantity(column, is_panel) for column in values.T]
