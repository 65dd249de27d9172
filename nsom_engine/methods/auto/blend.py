"""Stacks the members' predictions into fills, and into an honest estimate of the hidden cells."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.data.gaps import Cells
from nsom_engine.methods.auto.base import Predictions, RowPredictor, Task
from nsom_engine.methods.auto.relative import OWN_ROW
from nsom_engine.results.evidence import MemberPredictions
from nsom_engine.support.arrays import Floats, Integers, Mask, blocks
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context
from nsom_engine.validation.fallback import Fallback
from nsom_engine.validation.masks import run_numbers
from nsom_engine.validation.stacking import (
    PARTS,
    PredictionMatrix,
    StackingWeights,
    cross_stacked,
    gap_kinds,
)

# A table's columns differ more than a panel's series, and so borrow less from each other.
_PRIOR_WEIGHT_IN_PANEL, _PRIOR_WEIGHT_IN_TABLE = 110, 40
_WIDE_MISS, _CLEARLY_LESS = 0.25, 0.8


@dataclass(frozen=True)
class Stacker:
    scaling: Scaling
    stacked: tuple[str, ...]
    """The ids of the members that `weights` are for, in their order."""
    weights: StackingWeights
    simple: tuple[str, ...]
    """Likewise for the choices of `fallback`."""
    fallback: Fallback

    def fills(
        self, estimates: Mapping[str, Floats], cells: Cells, kinds: Integers
    ) -> tuple[Floats, MemberPredictions]:
        """`estimates` has each member's by id."""
        members, places = self._members()
        weights, sets = self._weights(cells[1], kinds, len(members), places)
        stacked, kept = np.empty(len(sets)), np.zeros((len(sets), len(members)), np.float32)
        for part in blocks(*kept.shape):
            columns, count = cells[1][part], len(self.stacked)
            own = np.array([estimates[member][part] for member in members])
            standard = self.scaling.for_columns(columns).standardise(own).T.astype(float)
            matrix = PredictionMatrix.bounded(standard[:, :count], columns, kinds[part])
            bounded = np.hstack((matrix.estimates, np.nan_to_num(standard[:, count:])))
            # A fill that has proved itself is not held near the other members.
            moved = np.flatnonzero(self.fallback.shares[columns])
            bounded[moved, places[columns[moved]]] = standard[moved, places[columns[moved]]]
            stacked[part] = replace(matrix, estimates=bounded).stacked(weights, sets[part])
            kept[part] = bounded
        record = MemberPredictions(members, *cells, kept, self.scaling, weights, sets)
        return self.scaling.for_columns(cells[1]).restore(stacked), record

    def _members(self) -> tuple[tuple[str, ...], Integers]:
        """Those that count anywhere, and the place among them of each column's fallback."""
        chosen = np.unique(self.fallback.choices[self.fallback.shares > 0])
        members = tuple(dict.fromkeys((*self.stacked, *(self.simple[at] for at in chosen))))
        places = np.array([members.index(each) if each in members else 0 for each in self.simple])
        return members, places[self.fallback.choices]

    def _weights(
        self, columns: Integers, kinds: Integers, count: int, places: Integers
    ) -> tuple[Floats, Integers]:
        weights, sets = self.weights.weights(columns, kinds)
        of_set = np.empty(len(weights), np.intp)
        of_set[sets] = columns
        shares = self.fallback.shares[of_set]
        weights = np.pad(weights, ((0, 0), (0, count - len(self.stacked)))) * (1 - shares[:, None])
        weights[np.arange(len(weights)), places[of_set]] += shares
        return weights, sets


@dataclass(frozen=True)
class Stacked:
    fills: Floats
    predictions: MemberPredictions
    out_of_fold: Floats
    """For the task's scored cells, with weights that they did not set."""
    stacker: Stacker | None
    """None if the members count equally."""


@dataclass(frozen=True)
class StackedRows:
    """Fills new rows of a table."""

    predictors: dict[str, RowPredictor]
    """By member id."""
    stacker: Stacker | None

    def fill(self, values: Floats, context: Context) -> Floats:
        rows, columns = np.nonzero(np.isnan(values))
        made: dict[str, Floats] = {}
        for member, predictor in self.predictors.items():
            if member not in made:
                made |= predictor.predict(values, (rows, columns), context)
        estimates, filled = {member: made[member] for member in self.predictors}, values.copy()
        if self.stacker:
            filled[rows, columns] = self.stacker.fills(estimates, (rows, columns), columns * 0)[0]
        else:
            filled[rows, columns] = np.mean(list(estimates.values()), axis=0)
        return filled


def stack(task: Task, predictions: Mapping[str, Predictions]) -> Stacked:
    """`predictions` is by member id."""
    scaling, width = Scaling.of(task.values), task.values.shape[1]
    final = {member: made.final for member, made in predictions.items()}
    if not task.folds:
        return _equally(final, task.wanted, scaling)
    prior_weight = _PRIOR_WEIGHT_IN_PANEL if task.index.has_time else _PRIOR_WEIGHT_IN_TABLE
    members = [member for member in task.members if member.id in predictions]
    stacked = tuple(member.id for member in members if member.is_stacked)
    simple = tuple(member.id for member in members if member.is_fallback)
    columns, runs = task.hidden[1][task.scored], run_numbers(task.hidden)[task.scored]
    kinds = np.concatenate([_hidden_kinds(task, fold) for fold in task.folds])[task.scored]
    hidden = scaling.for_columns(columns)

    def standard(ids: tuple[str, ...]) -> Floats:
        estimates = np.array([predictions[each].out_of_fold[task.scored] for each in ids])
        return hidden.standardise(estimates).astype(float)

    tested = PredictionMatrix.bounded(standard(stacked).T, columns, kinds)
    truth = hidden.standardise(task.learning[task.hidden][task.scored]).astype(float)
    crossed, rivals = cross_stacked(tested, truth, runs, width, prior_weight), standard(simple)
    errors = np.vstack((crossed, rivals)) - truth
    fallback = _fallback(task, errors, simple, runs, runs >= 0, scaling.spread)
    # Like the weights, a fallback is scored on gaps that did not choose it.
    for part in range(PARTS if fallback.shares.any() else 0):
        inside = runs % PARTS == part
        learnt = _fallback(task, errors, simple, runs, ~inside, scaling.spread)
        learnt = replace(learnt, shares=learnt.shares * (fallback.shares > 0))
        crossed[inside] = learnt.applied(crossed, rivals, columns)[inside]
    weights = StackingWeights(tested, truth, width, prior_weight)
    stacker = Stacker(scaling, stacked, weights, simple, fallback)
    fills, record = stacker.fills(
        final, task.wanted, _kinds(task, ~np.isnan(task.values), task.wanted)
    )
    return Stacked(fills, record, hidden.restore(crossed), stacker)


def _fallback(
    task: Task, errors: Floats, ids: tuple[str, ...], runs: Integers, chosen: Mask, spread: Floats
) -> Fallback:
    """From the `chosen` scored cells. `errors` has the blend's, and then those of `ids`."""
    columns, errors = task.hidden[1][task.scored][chosen], errors[:, chosen]
    found = Fallback.of(errors[0], errors[1:], columns, runs[chosen], len(spread))
    # A yes/no column's estimates are chances, which absolute error would push to 0 or 1.
    choices, shares = found.choices, found.shares * ~task.job.yes_no
    if OWN_ROW.id in ids:
        # In logarithms a blend can be out by a large factor, so it must earn its place. A wrong
        # sign counts as no more than a wide miss.
        place, own = ids.index(OWN_ROW.id), task.spanning[columns]
        sizes = np.abs(errors[:, own] * spread[columns[own]])
        misses, totals = sizes.clip(max=_WIDE_MISS).sum(axis=1), sizes.sum(axis=1)
        # Nor may the row's own value take over where another simple fill is clearly nearer.
        is_beaten = np.nanmin(totals[1:]) < _CLEARLY_LESS * totals[1 + place]
        if misses[0] >= _CLEARLY_LESS * misses[1 + place] and not is_beaten:
            choices[task.spanning], shares[task.spanning] = place, 1
    return Fallback(choices, shares)


def _hidden_kinds(task: Task, fold: Cells) -> Integers:
    """In a table, a sampled row's neighbours are those of the whole."""
    values, cells = task.learning, fold
    if task.ordered.any():
        values, cells = task.values, (task.rows[fold[0]], fold[1])
    known = ~np.isnan(values)
    known[cells] = False
    return _kinds(task, known, cells)


def _kinds(task: Task, known: Mask, cells: Cells) -> Integers:
    """Cells of one column and one kind share their weights. A column without order has one."""
    if task.index.has_time:
        return gap_kinds(known, cells, task.job.levels)
    if not task.ordered.any():
        return cells[1] * 0
    kinds: Integers = gap_kinds(known, cells, task.ordered) * task.ordered[cells[1]]
    return kinds


def _equally(final: Mapping[str, Floats], cells: Cells, scaling: Scaling) -> Stacked:
    """For a sheet too small to hide cells in."""
    estimates, weights = np.array(list(final.values())), np.full((1, len(final)), 1 / len(final))
    standard = scaling.for_columns(cells[1]).standardise(estimates).T
    record = MemberPredictions(tuple(final), *cells, standard, scaling, weights, cells[1] * 0)
    return Stacked(weights[0] @ estimates, record, np.empty(0), None)
