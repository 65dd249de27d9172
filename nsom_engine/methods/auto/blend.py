"""Stacks the members' predictions into fills, and into an honest estimate of the hidden cells."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nsom_engine.data.gaps import Cells, without
from nsom_engine.methods.auto.base import Predictions, RowPredictor, Task
from nsom_engine.results.evidence import MemberPredictions
from nsom_engine.support.arrays import Floats, Integers, blocks
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import run_numbers
from nsom_engine.validation.stacking import (
    PredictionMatrix,
    StackingWeights,
    cross_stacked,
    gap_kinds,
)

# A table's columns differ more than a panel's series, and so borrow less from each other.
_PRIOR_WEIGHT_IN_PANEL, _PRIOR_WEIGHT_IN_TABLE = 110, 40


@dataclass(frozen=True)
class Stacker:
    scaling: Scaling
    weights: StackingWeights

    def fills(
        self, estimates: Mapping[str, Floats], cells: Cells, kinds: Integers
    ) -> tuple[Floats, MemberPredictions]:
        """`estimates` has each member's by id, in the order that the weights were learnt in."""
        weights, sets = self.weights.weights(cells[1], kinds)
        stacked, kept = np.empty(len(sets)), np.empty((len(sets), len(estimates)), np.float32)
        for part in blocks(*kept.shape):
            own = np.array([each[part] for each in estimates.values()])
            matrix = _matrix(own, cells[1][part], kinds[part], self.scaling)
            stacked[part], kept[part] = matrix.stacked(weights, sets[part]), matrix.estimates
        record = MemberPredictions(tuple(estimates), *cells, kept, self.scaling, weights, sets)
        return self.scaling.for_columns(cells[1]).restore(stacked), record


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
    kinds = np.concatenate([_kinds(task, without(task.learning, f), f) for f in task.folds])
    estimates = np.array([made.out_of_fold for made in predictions.values()])
    tested = _matrix(estimates, task.hidden[1], kinds, scaling).part(task.scored)
    hidden = scaling.for_columns(tested.columns)
    truth = hidden.standardise(task.learning[task.hidden][task.scored]).astype(float)
    crossed = cross_stacked(
        tested, truth, run_numbers(task.hidden)[task.scored], width, prior_weight
    )
    stacker = Stacker(scaling, StackingWeights(tested, truth, width, prior_weight))
    fills, record = stacker.fills(final, task.wanted, _kinds(task, task.values, task.wanted))
    return Stacked(fills, record, hidden.restore(crossed), stacker)


def _kinds(task: Task, visible: Floats, cells: Cells) -> Integers:
    """Cells of one column and one kind share their weights. A table has one kind."""
    if not task.index.has_time:
        return cells[1] * 0
    return gap_kinds(~np.isnan(visible), cells, task.job.levels)


def _equally(final: Mapping[str, Floats], cells: Cells, scaling: Scaling) -> Stacked:
    """For a sheet too small to hide cells in."""
    estimates, weights = np.array(list(final.values())), np.full((1, len(final)), 1 / len(final))
    standard = scaling.for_columns(cells[1]).standardise(estimates).T
    record = MemberPredictions(tuple(final), *cells, standard, scaling, weights, cells[1] * 0)
    return Stacked(weights[0] @ estimates, record, np.empty(0), None)


def _matrix(
    estimates: Floats, columns: Integers, kinds: Integers, scaling: Scaling
) -> PredictionMatrix:
    standard = scaling.for_columns(columns).standardise(estimates)
    return PredictionMatrix.bounded(standard.T.astype(float), columns, kinds)
