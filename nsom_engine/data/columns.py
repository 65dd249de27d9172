"""What each column is for, and the numbers or categories in it."""

import re
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from nsom_engine.data.identifiers import are_identifying_numbers, are_identifying_texts
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Floats

_ID_NAME = re.compile(r"(?i:(^|[\s_.-])(id|code|key))$|[a-z]I[dD]$")
_DATE_CONTENTS = {"date", "datetime", "datetime64", "period"}
_TIME_INDEXES = (pd.DatetimeIndex, pd.PeriodIndex)


def holds_numbers(dtype: object) -> bool:
    return types.is_numeric_dtype(dtype) and not types.is_complex_dtype(dtype)  # type: ignore[arg-type]


def numbers_in(column: pd.Series) -> Floats:
    """The column's numbers, with NaN for blanks and for anything else, text included."""
    if holds_numbers(column.dtype):
        return column.to_numpy(dtype=float, na_value=np.nan)
    if column.dtype != object:
        return np.full(len(column), np.nan)
    kinds = (Real, Decimal, np.bool_)
    return np.array([float(cell) if isinstance(cell, kinds) else np.nan for cell in column])


def guess_role(column: pd.Series, edition: int = 2) -> Role:
    """`edition` is the reader's: the first knew only the ids that never repeat."""
    role = _role_by_type(column)
    if edition < 2:
        return Role.LABEL if holds_numbers(column.dtype) and _is_unique_id(column) else role
    if role == Role.NUMBER:
        numbers, is_dated = numbers_in(column), isinstance(column.index, _TIME_INDEXES)
        is_label = are_identifying_numbers(column.name, numbers[~np.isnan(numbers)], is_dated)
    else:
        present = column.dropna()
        is_label = role == Role.CATEGORY and are_identifying_texts(column.name, present)
    return Role.LABEL if is_label else role


def _role_by_type(column: pd.Series) -> Role:
    if holds_numbers(column.dtype):
        return Role.NUMBER
    present = column.dropna()
    if types.infer_dtype(present) in _DATE_CONTENTS:
        return Role.DATE
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Role.CATEGORY
    if 2 * np.count_nonzero(~np.isnan(numbers_in(present))) >= len(present):
        return Role.NUMBER
    # A lone value, such as a tick, is a mark on some rows: its blanks are not gaps.
    distinct = present.astype(str).nunique()
    return Role.CATEGORY if 2 <= distinct <= len(present) / 2 else Role.LABEL


def _is_unique_id(column: pd.Series) -> bool:
    """Named like an id, and holding whole numbers that never repeat."""
    if not _ID_NAME.search(str(column.name)):
        return False
    present = column.dropna()
    return len(present) > 0 and present.is_unique and bool((numbers_in(present) % 1 == 0).all())


def plain_value(cell: Any) -> float | str | None:
    """A frame's cell as a number, as text, or as None if it is blank."""
    if pd.isna(cell):
        return None
    return float(cell) if isinstance(cell, Real) else str(cell)


@dataclass(frozen=True)
class Categories:
    values: pd.Index
    """The most common first."""

    @classmethod
    def of(cls, column: pd.Series) -> "Categories":
        counts = column.astype(object).value_counts()
        ties = np.array([str(value) for value in counts.index], dtype=object)
        order = np.lexsort((ties.argsort(kind="stable").argsort(), -counts.to_numpy()))
        return cls(pd.Index(counts.index[order], dtype=object))

    def codes(self, column: pd.Series) -> Floats:
        """NaN for a blank, and for a value that is not one of these."""
        codes = self.values.get_indexer(pd.Index(column, dtype=object))
        return np.where(codes < 0, np.nan, codes)
