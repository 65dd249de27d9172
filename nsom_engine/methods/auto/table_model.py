"""The members that fill a row from its other cells alone. Once fitted, they fill any rows."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.methods.auto.members import Member
from nsom_engine.methods.auto.regimes import regressions_of
from nsom_engine.models.extra_trees import MOST_FEATURES, Forest, TreeShape
from nsom_engine.models.neighbours import Neighbours
from nsom_engine.models.transforms import Warp
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import learning_rows

_NEIGHBOURS = Member("Similar rows", "An average of the rows most like this one.")
_TREES = {
    Member("Trees", "Decision trees on the row’s other columns."): TreeShape(1, 0.6),
    Member("Trees on regressions", "Trees that correct the regressions."): TreeShape(2, 0.6),
    Member("Shallow trees", "Coarser trees, which also see the regressions."): TreeShape(5, 0.7),
}
# The wider a table, the fewer of its rows the trees and the search for similar rows can afford.
_CELLS_AFFORDED, _FEWEST_ROWS_AFFORDED = 200_000, 2000


@dataclass(frozen=True)
class _ColumnTrees:
    features: Integers
    forests: tuple[Forest, ...]


class TableModel:
    def __init__(self, values: Floats, most_similar: int, context: Context) -> None:
        """Similar rows are looked for among at most `most_similar`."""
        self._warp, self._scaling = Warp.of(values), Scaling.of(values)
        regressions = regressions_of(values, self._warp, context)
        self.members = (*regressions, _NEIGHBOURS, *_TREES)
        self._regressions = list(regressions.values())
        standard = self._warp.apply(values)
        self._most_rows = max(_CELLS_AFFORDED // values.shape[1], _FEWEST_ROWS_AFFORDED)
        most_similar = min(most_similar, self._most_rows)
        near = learning_rows(~np.isnan(values), context.branch("near").random(), most_similar)
        self._neighbours = Neighbours(standard[near], values[near], self._scaling.centre)
        # Trees must learn from estimates that did not see the answer, as they will be given.
        self._guesses = np.mean(
            [r.estimate(values, True)[1] for r in self._regressions[1:]], axis=0
        )
        self._completed = np.where(np.isnan(values), self._guesses, standard)
        self._targets = self._scaling.standardise(values)
        self._trees: dict[int, _ColumnTrees] = {}

    def grow_trees(self, column: int, trees: int, context: Context) -> None:
        known = np.flatnonzero(~np.isnan(self._targets[:, column]))
        known = np.sort(context.random().permutation(known)[: self._most_rows])
        target, features = self._targets[known, column].astype(float), self._features(column)
        inputs, base = self._inputs(self._completed, self._guesses, known, column, features)
        targets = target, (target - base).astype(np.float32), target
        forests = tuple(
            Forest(*data, trees, context.branch(number))
            for number, data in enumerate(zip(inputs, targets, _TREES.values(), strict=True))
        )
        self._trees[column] = _ColumnTrees(features, forests)

    def estimate(self, values: Floats, progress: Progress) -> Floats:
        """Members × gaps, row by row. A column without trees gets the last regression's."""
        missing = np.isnan(values)
        rows, columns = np.nonzero(missing)
        standard = self._warp.apply(values)
        made = [regression.estimate(values) for regression in self._regressions]
        estimates = np.empty((len(self.members), len(rows)))
        estimates[: len(made)] = [completed[missing] for completed, _ in made]
        progress.check()
        estimates[len(made)] = self._neighbours.estimate(standard)
        by_trees = estimates[len(made) + 1 :]
        by_trees[:] = estimates[len(made) - 1]
        guesses = np.mean([guessed for _, guessed in made[1:]], axis=0)
        completed = np.where(missing, guesses, standard)
        for column, trees in self._trees.items():
            progress.check()
            places = np.flatnonzero(columns == column)
            if places.size:
                here = rows[places]
                inputs, base = self._inputs(completed, guesses, here, column, trees.features)
                grown = np.array(list(map(Forest.predict, trees.forests, inputs)))
                grown[1] += base
                grown = grown * self._scaling.spread[column] + self._scaling.centre[column]
                by_trees[:, places] = grown.clip(
                    self._warp.lowest[column], self._warp.highest[column]
                )
        return estimates

    def _features(self, column: int) -> Integers:
        likeness = np.abs(self._completed[:, column] @ self._completed)
        likeness[column] = -1
        count = min(MOST_FEATURES - 1, len(likeness) - 1)
        return np.sort(np.argsort(-likeness, kind="stable")[:count])

    def _inputs(
        self, completed: Floats, guesses: Floats, rows: Integers, column: int, features: Integers
    ) -> tuple[tuple[Floats, ...], Floats]:
        """What each forest sees, and the regressions' estimate in standard deviations."""
        informed = np.column_stack((completed[np.ix_(rows, features)], guesses[rows, column]))
        base = self._warp.restore(np.array([column]), guesses[rows, column])
        base = (base - self._scaling.centre[column]) / self._scaling.spread[column]
        return (informed[:, : max(len(features), 1)], informed, informed), base
