"""Turns the members' votes into fills, and into an honest estimate of the hidden cells."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.arrays import Floats, Integers, Mask
from nsom_engine.job import Cells, without
from nsom_engine.methods.auto.members import Family, Task
from nsom_engine.preparing.scaling import Scaling
from nsom_engine.validation.blend import Blend, Opinions, cross_blended, gap_kinds
from nsom_engine.validation.shaped_masks import run_numbers

# A table's columns differ more than a panel's series, and so borrow less from each other.
_BORROWED_IN_PANEL, _BORROWED_IN_TABLE = 110, 40


@dataclass(frozen=True)
class Verdict:
    fills: Floats
    shares: Floats
    """Each member's mean weight in the fills."""
    tested: Floats
    """For the task's scored cells, with weights that they did not set."""


def weigh(task: Task, family: Family, paths: Mask | None) -> Verdict:
    """`paths` is None for a table."""
    scaling, width = Scaling.of(task.values), task.values.shape[1]
    borrowed = _BORROWED_IN_TABLE if paths is None else _BORROWED_IN_PANEL

    def kinds(values: Floats, cells: Cells) -> Integers:
        return cells[1] * 0 if paths is None else gap_kinds(~np.isnan(values), cells, paths)

    def opinions(estimates: list[Floats], columns: Integers, kinds: Integers) -> Opinions:
        standard = scaling.for_columns(columns).standardise(np.array(estimates))
        return Opinions.bounded(standard.T.astype(float), columns, kinds)

    by_fold = np.concatenate([kinds(without(task.learning, fold), fold) for fold in task.folds])
    tested = opinions([v.tested for v in family.values()], task.hidden[1], by_fold).part(
        task.scored
    )
    hidden = scaling.for_columns(tested.columns)
    truth = hidden.standardise(task.learning[task.hidden][task.scored]).astype(float)
    crossed = cross_blended(tested, truth, run_numbers(task.hidden)[task.scored], width, borrowed)

    wanted = task.wanted
    final = opinions([v.final for v in family.values()], wanted[1], kinds(task.values, wanted))
    weights = Blend(tested, truth, width, borrowed).weights(final.columns, final.kinds)
    fills = scaling.for_columns(final.columns).restore(final.blended(weights))
    return Verdict(fills, weights.mean(axis=0), hidden.restore(crossed))
