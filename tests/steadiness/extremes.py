"""Sheets at the edge of what can be filled, and what must hold for any fill of them."""

import numpy as np
import pandas as pd

from tests.engine import sheets


def _funds(length=30, width=4):
    return sheets.with_holes(sheets.returns(length, width))


def _mostly_missing(frame):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < 0.95)


def _customers(length):
    frame = sheets.table(length)
    return frame.assign(large=np.where(frame["large"], "big", "small"))


def _with_one_cell(value):
    frame = _funds()
    frame.iloc[4, 1] = value
    return frame


EXTREMES = {
    "95% of NAVs missing": lambda: _mostly_missing(sheets.navs(40, 8)),
    "95% of a table missing": lambda: _mostly_missing(_customers(80)),
    "one date": lambda: sheets.returns(1, 4).assign(Late=np.nan),
    "one row": lambda: pd.DataFrame({"a": [1.5], "b": [np.nan], "c": [2.5], "d": ["x"]}),
    "one series": lambda: _funds(width=1),
    "one column": lambda: sheets.with_holes(sheets.table(30)[["size"]]),
    "huge returns": lambda: _funds() * 1e300,
    "tiny NAVs": lambda: sheets.with_holes(sheets.navs(30, 4)) * 1e-300,
    "huge beside tiny": lambda: (
        sheets.with_holes(sheets.table(40)) * [1e300, 1e-300, 1, 1e300, 1, 1]
    ),
    "one huge cell": lambda: _with_one_cell(1e300),
}


def saved(frame, path):
    frame.to_csv(path, index=frame.index.name is not None)
    return path


def assert_sound(completion):
    """Reported cells are as they were, and each fill is finite and inside a finite interval."""
    filled = completion.filled
    assert completion.frame.mask(filled).equals(completion.given)
    assert completion.frame.notna().to_numpy()[filled.to_numpy()].all()
    numbers = completion.given.select_dtypes("number").columns
    tables = completion.lower, completion.frame, completion.upper
    lower, fills, upper = (each[numbers].to_numpy(float)[filled[numbers]] for each in tables)
    assert np.isfinite([lower, fills, upper]).all()
    assert completion.draw_seed is not None or ((lower <= fills) & (fills <= upper)).all()
