"""Turns the members' votes into fills, and into an honest estimate of the hidden cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from nsom_engine.job import Cells, without
from nsom_engine.methods.auto.members import Family, Member, Task
from nsom_engine.results.evidence import Ballot
from nsom_engine.support.arrays import Floats, Integers, Mask, blocks
from nsom_engine.support.scaling import Scaling
from nsom_engine.validation.masks import run_numbers
from nsom_engine.validation.stacking import Blend, Opinions, cross_blended, gap_kinds

# A table's columns differ more than a panel's series, and so borrow less from each other.
_BORROWED_IN_PANEL, _BORROWED_IN_TABLE = 110, 40


@dataclass(frozen=True)
class Weigher:
    scaling: Scaling
    blend: Blend

    def fills(
        self, members: Iterable[Member], estimates: Sequence[Floats], cells: Cells, kinds: Integers
    ) -> tuple[Floats, Ballot]:
        """`estimates` has each member's, for all the cells."""
        weights, sets = self.blend.weights(cells[1], kinds)
        blend, votes = np.empty(len(sets)), np.empty((len(sets), len(estimates)), np.float32)
        for part in blocks(*votes.shape):
            own = np.array([each[part] for each in estimates])
            opinions = _opinions(own, cells[1][part], kinds[part], self.scaling)
            blend[part], votes[part] = opinions.blended(weights, sets[part]), opinions.estimates
        ballot = Ballot(tuple(m.title for m in members), *cells, votes, self.scaling, weights, sets)
        return self.scaling.for_columns(cells[1]).restore(blend), ballot


@dataclass(frozen=True)
class Verdict:
    fills: Floats
    ballot: Ballot
    tested: Floats
    """For the task's scored cells, with weights that they did not set."""
    weigher: Weigher


def weigh_equally(task: Task, family: Family) -> tuple[Floats, Ballot]:
    """For a sheet too small to hide cells in."""
    scaling, final = Scaling.of(task.values), np.array([votes.final for votes in family.values()])
    votes = scaling.for_columns(task.wanted[1]).standardise(final).T
    titles, weights = tuple(m.title for m in family), np.full((1, len(family)), 1 / len(family))
    ballot = Ballot(titles, *task.wanted, votes, scaling, weights, task.wanted[1] * 0)
    return weights[0] @ final, ballot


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
    final = [votes.final for votes in family.values()]
    fills, ballot = weigher.fills(family, final, task.wanted, kinds(task.values, task.wanted))
    return Verdict(fills, ballot, hidden.restore(crossed), weigher)


def _opinions(estimates: Floats, columns: Integers, kinds: Integers, scaling: Scaling) -> Opinions:
    standard = scaling.for_columns(columns).standardise(estimates)
    return Opinions.bounded(standard.T.astype(float), columns, kinds)
