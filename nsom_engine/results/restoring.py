"""Puts fills into a copy of the user's frame. Observed cells pass through no arithmetic."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.data.columns import Categories, holds_numbers
from nsom_engine.data.dataset import is_whole_type
from nsom_engine.data.survey import Places
from nsom_engine.results.corrections import Correction, Corrections
from nsom_engine.support.arrays import Floats


def with_fills(
    frame: pd.DataFrame, fills: Floats, places: Places, categories: Mapping[int, Categories]
) -> pd.DataFrame:
    """Columns keep their type, unless it cannot hold their fills. A category's fills are codes."""
    if not categories and (frame.dtypes == np.float64).all():
        cells = np.array(frame.to_numpy(dtype=float), order="F")
        cells[places.rows, places.columns] = fills
        return pd.DataFrame(cells, frame.index, frame.columns, copy=False)
    result = frame.copy(deep=False)
    for j in np.flatnonzero(np.diff(places.starts)).tolist():
        column, own = frame.iloc[:, j], places.in_column(j)
        if j in categories:
            values = categories[j].values[fills[own].astype(int)].tolist()
            column = _with_values(column, places.rows[own], values)
        else:
            column = _with_numbers(column, places.rows[own], fills[own])
        result.isetitem(j, column)  # type: ignore[arg-type]
    return result


def with_corrections(frame: pd.DataFrame, corrections: Corrections) -> pd.DataFrame:
    """The columns without a correction are shared with `frame`."""
    by_column: dict[int, dict[int, Correction]] = defaultdict(dict)
    for (row, j), correction in corrections.items():
        by_column[j][row] = correction
    result = frame.copy(deep=False)
    for j, new in by_column.items():
        column, rows, values = frame.iloc[:, j], np.array(list(new)), list(new.values())
        if holds_numbers(column.dtype) and not any(isinstance(each, str) for each in values):
            column = _with_numbers(column, rows, np.array(values, dtype=float))
        else:
            column = _with_values(column, rows, values)
        result.isetitem(j, column)  # type: ignore[arg-type]
    return result


def _with_values(column: pd.Series, rows: np.ndarray, values: list[Any]) -> pd.Series:
    column = column.copy()
    try:
        column.iloc[rows] = values
    except TypeError:  # rows to fill may have another type than those learnt from
        return _with_values(column.astype(object), rows, values)
    return column


def _with_numbers(column: pd.Series, rows: np.ndarray, numbers: Floats) -> pd.Series:
    if is_whole_type(column.dtype) and (numbers % 1 > 0).any():
        column = column.astype("Float64")
    try:
        new = pd.Series(numbers).astype(column.dtype)
    except (TypeError, ValueError):  # such as 300 in a column of bytes
        column, new = column.astype("Float64"), pd.Series(numbers)
    column = column.copy()
    column.iloc[rows] = new.array
    return column
