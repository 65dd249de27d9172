"""Puts fills into a copy of the user's frame. Observed cells pass through no arithmetic."""

import numpy as np
import pandas as pd
from pandas.api import types

from nsom_engine.arrays import Floats, Mask
from nsom_engine.settings import Quantity


def bounded(estimates: Floats, quantities: tuple[Quantity, ...]) -> Floats:
    lowest = [0 if q in (Quantity.COUNT, Quantity.YES_NO) else -np.inf for q in quantities]
    highest = [1 if q == Quantity.YES_NO else np.inf for q in quantities]
    return np.clip(estimates, lowest, highest)


def whole_columns(frame: pd.DataFrame, quantities: tuple[Quantity, ...]) -> Mask:
    """The columns whose fills are rounded: counts, yes/no, and any that can hold nothing else."""
    return np.array(
        [
            quantity in (Quantity.COUNT, Quantity.YES_NO) or _is_whole(dtype)
            for quantity, dtype in zip(quantities, frame.dtypes, strict=True)
        ],
        dtype=bool,
    )


def with_fills(frame: pd.DataFrame, fills: Floats, filled: Mask) -> pd.DataFrame:
    """Columns keep their type, unless it cannot hold their fills."""
    if (frame.dtypes == np.float64).all():
        cells = np.where(filled, fills, frame.to_numpy(dtype=float))
        return pd.DataFrame(cells, frame.index, frame.columns, copy=False)
    result = frame.copy()
    for j in map(int, np.flatnonzero(filled.any(axis=0))):
        result.isetitem(j, _filled_column(frame.iloc[:, j], fills[:, j], filled[:, j]).array)
    return result


def _is_whole(dtype: object) -> bool:
    return types.is_integer_dtype(dtype) or types.is_bool_dtype(dtype)  # type: ignore[arg-type]


def _filled_column(column: pd.Series, fills: Floats, filled: Mask) -> pd.Series:
    if _is_whole(column.dtype) and (fills[filled] % 1).any():
        column = column.astype("Float64")
    try:
        new = pd.Series(fills[filled]).astype(column.dtype)
    except (TypeError, ValueError):  # such as 300 in a column of bytes
        column, new = column.astype("Float64"), pd.Series(fills[filled])
    column = column.copy()
    column.iloc[np.flatnonzero(filled)] = new.array
    return column
