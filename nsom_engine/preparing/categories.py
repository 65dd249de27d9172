"""A column of categories as numbers: a code for each cell, and the values behind the codes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nsom_engine.support.arrays import Floats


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
