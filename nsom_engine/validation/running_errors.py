"""How large a forecast's error may be, judged only from the errors made up to its date."""

import numpy as np
import pandas as pd

from nsom_engine.support.arrays import Floats
from nsom_engine.validation.intervals import USUAL_SHAPE

_MEMORY = 0.97
_BORROWED_ROWS, _BORROWED_COLUMNS = 6, 4
_LARGEST_RATIO = 5
_MOST_ERRORS = 20_000


def running_scales(errors: Floats, spreads: Floats) -> Floats:
    """`spreads`, corrected by each series' earlier errors and the others' on the same date."""
    known = ~np.isnan(errors) & (spreads > 0)
    ratios = np.divide(np.abs(errors), spreads, out=np.zeros(errors.shape), where=known)
    ratios = ratios.clip(0, _LARGEST_RATIO)
    totals, counts = _fading_sums(ratios), _fading_sums(known.astype(float))
    usual = (totals.sum(axis=1, keepdims=True) + 1) / (counts.sum(axis=1, keepdims=True) + 1)
    by_series = (totals + _BORROWED_ROWS * usual) / (counts + _BORROWED_ROWS)
    ratios = (ratios / by_series).clip(0, _LARGEST_RATIO)
    others, number = (part.sum(axis=1, keepdims=True) - part for part in (ratios, known * 1.0))
    scales: Floats = (
        spreads * by_series * (others + _BORROWED_COLUMNS) / (number + _BORROWED_COLUMNS)
    )
    return scales


def shape_of(errors: Floats, scales: Floats) -> Floats:
    """The latest errors over their scales, sorted."""
    known = ~np.isnan(errors) & (scales > 0)
    return np.sort(np.append((errors[known] / scales[known])[-_MOST_ERRORS:], USUAL_SHAPE))


def _fading_sums(values: Floats) -> Floats:
    """Of the rows before each."""
    sums: Floats = pd.DataFrame(values).ewm(alpha=1 - _MEMORY).sum().shift(fill_value=0).to_numpy()
    return sums
