"""Tells a total that left out a blank part, as a spreadsheet's SUM does, from an honest one."""

import re
from collections.abc import Sequence

import numpy as np

from nsom_engine.data.equations import Equation
from nsom_engine.support.arrays import Floats, Integers

_TOTAL = re.compile(r"(?i)total|sum|portfolio|average|mean")
_LEFT_OUT = 0.9
"""The chance that such a total matches the rest of its row: some may have been typed."""
_LEAST_ODDS = 3


def left_out(equation: Equation, values: Floats, names: Sequence[str]) -> tuple[Integers, Integers]:
    """The rows whose total left out a blank, and the columns that may be that total.

    An honest total matches the rest of its row only as often as the blank part is zero.
    """
    nothing = np.empty(0, np.intp)
    if equation.constant:
        return nothing, nothing
    terms = values[:, equation.columns] * equation.weights
    is_blank, weights = np.isnan(terms), equation.weights
    zeros = ((np.abs(terms) <= equation.reach).sum(axis=0) + 0.5) / ((~is_blank).sum(axis=0) + 1)
    rows = np.flatnonzero(is_blank.any(axis=1) & ~is_blank.all(axis=1))
    terms, is_blank = np.nan_to_num(terms[rows]), is_blank[rows]
    matches = np.abs(terms.sum(axis=1)) <= equation.reach
    if len(weights) > 2 and abs(weights.sum()) < 1e-3:  # an average may be of the rest alone
        shares = ~is_blank[:, 1:] @ -weights[1:]
        misses = np.abs(terms[:, 0] * shares + terms[:, 1:].sum(axis=1))
        matches |= (misses <= equation.reach) & ~is_blank[:, 0] & (shares > 0)
    # Income, Cost, Net has the same equation as Total, North, South.
    last = int(equation.columns.argmax())
    totals = {0} if _TOTAL.search(names[equation.columns[0]]) else {0, last}
    own = [at for at in sorted(totals) if not is_blank[matches, at].any()]
    telling = ~is_blank[:, own].any(axis=1)
    honest = np.exp(is_blank[telling] @ np.log(zeros))
    odds = np.where(matches[telling], _LEFT_OUT / honest, (1 - _LEFT_OUT) / (1 - honest))
    if not own or np.log(odds).sum() < np.log(_LEAST_ODDS) or matches[telling].mean() < 0.5:
        return nothing, nothing
    return rows[matches], equation.columns[own]
