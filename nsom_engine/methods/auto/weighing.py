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
class Weigher:
    scaling: Scaling
    blend: Blend

    def fills(self, estimates: Floats, columns: Integers, kinds: Integers) -> tuple[Floats, Floats]:
        """From members × cells, the fills and each member's mean weight in them."""
        opinions = _opinions(estimates, columns, kinds, self.scaling)
        weights = self.blend.weights(columns, kinds)
        fills = self.scaling.for_columns(columns).restore(opinions.blended(weights))
        return fills, weights.mean(axis=0)


@dataclass(frozen=True)
class Verdict:
    fills: Floats
    shares: Floats
    """Each member's mean weight in the fills."""
    tested: Floats
    """For the task's scored cells, with weights that they did not set."""
    weigher: Weigher


def weigh(task: Task, family: Family, paths: Mask | None) -> Verdict:
    """`paths` is None for a table."""
    scaling, width = Scaling.of(task.values), task.values.shape[1]
    borrowed = _BORROWED_IN_TABLE if paths is None else _BORROWED_IN_PANEL

    def kinds(values: Floats, cells: Cells) -> Integers:
        return cells[1] * 0 if paths is None else gap_kinds(~np.isnan(values), cells, paths)

    by_fold = np.concatenate([kinds(without(task.learning, fold), fold) for fold in task.folds])
    estimates = np.array([votes.tested for votes in family.values()])
    tested = _opinions(estimates, task.hidden[1], by_fold, scaling).part(task.scored)
    hidden = scaling.for_columns(tested.columns)
    truth = hidden.standardise(task.learning[task.hidden][task.scored]).astype(float)
    crossed = cross_blended(tested, truth, run_numbers(task.hidden)[task.scored], width, borrowed)

    weigher = Weigher(scaling, Blend(tested, truth, width, borrowed))
    final = np.array([votes.final for votes in family.values()])
    fills, shares = weigher.fills(final, task.wanted[1], kinds(task.values, task.wanted))
    return Verdict(fills, shares, hidden.restore(crossed), weigher)


def _opinions(estimates: Floats, columns: Integers, kinds: Integers, scaling: Scaling) -> Opinions:
    standard = scaling.for_columns(columns).standardise(estimates)
    return Opinions.bounded(standard.T.astype(float), columns, kinds)
