"""Finds where nothing can be late: after a total loss, and on dates that are yet to come."""

from collections.abc import Collection, Iterator

import numpy as np

from nsom_engine.data.blanks.rules import Rule, View, is_beyond_chance
from nsom_engine.data.status import Status
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Floats, Integers, Mask

_FEWEST_BEFORE = 3
_LARGEST_USUAL_MOVE = 0.15


def periods_reported(reported: Mask) -> int:
    """How many rows are left without the final ones in which no series has reported."""
    length = len(reported) - int(reported[::-1].any(axis=1).argmax())
    if length == len(reported):
        return length
    past = reported[:length, reported.any(axis=0)]
    lives = length - past.argmax(axis=0) - past[::-1].argmax(axis=0)
    missed = (lives - past.sum(axis=0) + 0.5) / (lives + 1)
    # A series that had ended would not have reported anyway.
    chance = np.log(missed[past[-3:].any(axis=0)]).sum() * (len(reported) - length)
    return length if is_beyond_chance(chance, 1 / 5) else len(reported)


def wiped_out(view: View, percent: Collection[int], past_only: bool) -> Iterator[Rule]:
    """A return of -100%, or a NAV of zero."""
    values = view.values
    could_be = ((values == -1) | (values == -100) | (values == 0)).any(axis=0) & view.fillable
    for j in np.flatnonzero(could_be & (past_only | ~view.present[-1])).tolist():
        numbers = view.numbers(j)
        losses = (-100, 0) if j in percent else (-1, -100, 0)
        ends = [end for loss in losses if (end := _total_loss(numbers, loss)) is not None]
        if view.roles[j] != Role.NUMBER or not ends:
            continue
        after = np.arange(len(numbers)) > min(ends)
        goes_on = np.logical_or.accumulate(after & (np.nan_to_num(numbers) != 0))
        if past_only or not goes_on.any():
            text = f"{view.name(j)} lost everything, so nothing follows."
            yield _ended(j, text, view.rows[after & ~goes_on])


def _ended(column: int, text: str, rows: Integers) -> Rule:
    return Rule(column, Status.BLANK_WIPED_OUT, text, lambda view: np.isin(view.rows, rows))


def _total_loss(numbers: Floats, loss: float) -> int | None:
    """Its row. It must be far beyond the usual move, which -1 is not among returns in percent."""
    row = int(np.argmax(numbers <= loss))
    before = numbers[:row][~np.isnan(numbers[:row])]
    if numbers[row] != loss or len(before) < _FEWEST_BEFORE:
        return None
    moves = before / loss if loss else np.diff(np.log(before))
    return row if 0 < np.median(np.abs(moves)) < _LARGEST_USUAL_MOVE else None
