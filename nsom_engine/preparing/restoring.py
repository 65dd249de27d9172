"""Puts fills into a copy of the user's frame. Observed cells pass through no arithmetic."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api import types

from nsom_engine.arrays import Floats, Mask
from nsom_engine.preparing.categories import Categories


def whole_types(frame: pd.DataFrame) -> Mask:
    return np.array([_is_whole(dtype) for dtype in frame.dtypes], dtype=bool)


def with_fills(
    frame: pd.DataFrame, fills: Floats, filled: Mask, categories: Mapping[int, Categories]
) -> pd.DataFrame:
    """Columns keep their type, unless it cannot hold their fills. A category's fills are codes."""
    if not categories and (frame.dtypes == np.float64).all():
        cells = np.where(filled, fills, frame.to_numpy(dtype=float))
        return pd.DataFrame(cells, frame.index, frame.columns, copy=False)
    result = frame.copy()
    for j in map(int, np.flatnonzero(filled.any(axis=0))):
        column, rows = frame.iloc[:, j], np.flatnonzero(filled[:, j])
        if j in categories:
            column = _with_values(column, rows, categories[j].values[fills[rows, j].astype(int)])
        else:
            column = _with_numbers(column, rows, fills[rows, j])
        result.isetitem(j, column)  # type: ignore[arg-type]
    return result


def _is_whole(dtype: object) -> bool:
    return types.is_integer_dtype(dtype) or types.is_bool_dtype(dtype)  # type: ignore[arg-type]


def _with_values(column: pd.Series, rows: np.ndarray, values: pd.Index) -> pd.Series:
    column = column.copy()
    try:
        column.iloc[rows] = values.tolist()
    except TypeError:  # rows to fill may have another type than those learnt from
        return _with_values(column.astype(object), rows, values)
    return column


def _with_numbers(column: pd.Series, rows: np.ndarray, numbers: Floats) -> pd.Series:
    if _is_whole(column.dtype) and (numbers % 1).any():
        column = column.astype("Float64")
    try:
        new = pd.Series(numbers).astype(column.dtype)
    except (TypeError, ValueError):  # such as 300 in a column of bytes
        column, new = column.astype("Float64"), pd.Series(numbers)
    column = column.copy()
    column.iloc[rows] = new.array
    return column
