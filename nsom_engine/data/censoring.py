"""Cells that give a limit in place of a value, such as <0.5."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.support.arrays import Floats, Integers, Mask

_LIMIT = re.compile(r"\s*([<≤>≥])=?\s*([-+]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s*(%?)\s*")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\D\d+)?") for mark in ".,"}


@dataclass(frozen=True, eq=False)
class Censored:
    """Those of one column."""

    rows: Integers
    limits: Floats
    is_above: Mask

    @classmethod
    def among(
        cls, rows: Integers, cells: Any, decimal: str = ".", percent: float = 0.01
    ) -> "Censored | None":
        """`cells` are those of `rows`, and `percent` is what 1% is in the column."""
        codes, texts = pd.factorize(np.asarray(cells, object))
        read = np.array([*(_limit(text, decimal, percent) for text in texts), (np.nan, 0)])[codes]
        found = np.isfinite(read[:, 0])
        return cls(rows[found], read[found, 0], read[found, 1] > 0) if found.any() else None


def _limit(text: str, decimal: str, percent: float) -> tuple[float, bool]:
    if not (match := _LIMIT.fullmatch(text)):
        return np.nan, False
    sign, digits, is_percent = match.groups()
    if _GROUPED[separator := "." if decimal == "," else ","].fullmatch(digits):
        digits = digits.replace(separator, "")
    try:
        return float(digits.replace(",", ".")) * (percent if is_percent else 1), sign in ">≥"
    except ValueError:
        return np.nan, False


def censored_in(frame: pd.DataFrame) -> dict[int, Censored]:
    """In the columns that hold numbers and text together."""
    found = {}
    for position in np.flatnonzero(frame.dtypes.to_numpy() == np.dtype(object)).tolist():
        cells = frame.iloc[:, position].to_numpy()
        if pd.api.types.infer_dtype(cells) in ("mixed", "mixed-integer"):
            rows = np.flatnonzero([isinstance(cell, str) for cell in cells])
            if censored := Censored.among(rows, cells[rows]):
                found[position] = censored
    return found
