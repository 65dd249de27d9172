"""The members that fill a row from its other cells alone. Once fitted, they fill any rows."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.arrays import Floats, Integers
from nsom_engine.methods.auto.members import Member
from nsom_engine.parallel import Context
from nsom_engine.preparing.scaling import Scaling
from nsom_engine.preparing.warping import Warp
from nsom_engine.regression.mixture import Mixture, Prior, Rows
from nsom_engine.regression.neighbours import Neighbours
from nsom_engine.regression.trees import Forest, TreeShape
from nsom_engine.som.samples import Samples
from nsom_engine.som.training import Recipe, fit

MEMBERS = (
    Member("Linear fit", "A straight-line fit on the row’s other columns."),
    Member("Broad regimes", "A regression within each of a few of the X-SOM’s groups of rows."),
    Member("Narrow regimes", "A regression within each of many of the X-SOM’s groups of rows."),
    Member("Similar rows", "An average of the rows most like this one."),
    Member("Trees", "Decision trees on the row’s other columns."),
    Member("Trees on regimes", "Decision trees that correct the regimes’ estimate."),
    Member("Shallow trees", "Coarser decision trees, which also see the regimes’ estimate."),
)
_PLAIN = Prior(freedom=1e6, borrowed_rows=0, least_variance=1e-4)
_REGIMES = Prior(freedom=10, borrowed_rows=10, least_variance=1e-3)
_BROAD_SIDE, _NARROW_SIDE, _ROUNDS = 3, 5, 8
_FEWEST_ROWS_IN_REGIME = 20
# A row near the border of two regimes is shared between them more evenly than EM says.
_HEDGING = 0.7
_SHAPES = TreeShape(1, 0.6), TreeShape(2, 0.6), TreeShape(5, 0.7)
_MOST_FEATURES = 16


class _Regimes:
    """A mixture whose components start from the units of an X-SOM."""

    def __init__(
        self, values: Floats, warp: Warp, side: int, prior: Prior, context: Context
    ) -> None:
        self._warp, standard = warp, warp.apply(values)
        side = int(np.clip((len(values) / _FEWEST_ROWS_IN_REGIME) ** 0.5, 1, side))
        map_ = fit(
            Samples(standard.astype(np.float32)), Recipe(side, 6, "batch", side / 2, 0.3), context
        )
        complete = np.where(np.isnan(standard), map_.codebook[map_.best_units], standard)
        start = Mixture.of_groups(complete, map_.best_units, prior)
        self.mixture = start.improved(Rows(standard), _ROUNDS, context.progress)

    def estimate(self, values: Floats, leave_out: bool = False) -> tuple[Floats, Floats]:
        """The completed values, and in warped units each cell's estimate from the rest of its row.

        That estimate is made for the observed cells only with `leave_out`.
        """
        rows, standard = Rows(self._warp.apply(values)), np.zeros(values.shape)
        expected = self.mixture.expect(rows, left_out=standard if leave_out else standard[:0])
        shares = expected.memberships[rows.gap_rows]
        standard[rows.missing] = (shares * expected.fills).sum(axis=1)
        shares **= _HEDGING
        shares /= shares.sum(axis=1, keepdims=True)
        fills = self._warp.restore(rows.gaps[:, None], expected.fills, expected.variances)
        completed = values[rows.order]
        completed[rows.missing] = (shares * fills).sum(axis=1)
        return rows.unsorted(completed), rows.unsorted(standard)


@dataclass(frozen=True)
class _ColumnTrees:
    features: Integers
    forests: tuple[Forest, ...]


class TableModel:
    def __init__(self, values: Floats, context: Context) -> None:
        self._warp, self._scaling = Warp.of(values), Scaling.of(values)
        self._plain = _Regimes(values, Warp.of(values, logarithms=False), 1, _PLAIN, context)
        self._regimes = [
            _Regimes(values, self._warp, side, _REGIMES, context.branch(side))
            for side in (_BROAD_SIDE, _NARROW_SIDE)
        ]
        standard = self._warp.apply(values)
        self._neighbours = Neighbours(standard, values, self._scaling.centre)
        # Trees must learn from estimates that did not see the answer, as they will be given.
        self._guesses = np.mean([r.estimate(values, True)[1] for r in self._regimes], axis=0)
        self._completed = np.where(np.isnan(values), self._guesses, standard)
        self._targets = self._scaling.standardise(values).astype(float)
        self._trees: dict[int, _ColumnTrees] = {}

    def grow_trees(self, column: int, trees: int, context: Context) -> None:
        known = ~np.isnan(self._targets[:, column])
        target, features = self._targets[known, column], self._features(column)
        inputs, base = self._inputs(self._completed[known], self._guesses[known], column, features)
        targets = target, (target - base).astype(np.float32), target
        forests = tuple(
            Forest(*data, trees, context.branch(number))
            for number, data in enumerate(zip(inputs, targets, _SHAPES, strict=True))
        )
        self._trees[column] = _ColumnTrees(features, forests)

    def estimate(self, values: Floats) -> Floats:
        """Members × gaps, row by row. A column without trees has the regimes' estimate instead."""
        missing = np.isnan(values)
        rows, columns = np.nonzero(missing)
        standard = self._warp.apply(values)
        (broad, first), (narrow, second) = (regimes.estimate(values) for regimes in self._regimes)
        estimates = np.empty((len(MEMBERS), len(rows)))
        estimates[0] = self._plain.estimate(values)[0][missing]
        estimates[1], estimates[2:] = broad[missing], narrow[missing]
        estimates[3] = self._neighbours.estimate(standard)
        guesses = (first + second) / 2
        completed = np.where(missing, guesses, standard)
        for column, trees in self._trees.items():
            places = np.flatnonzero(columns == column)
            if places.size:
                here = rows[places]
                inputs, base = self._inputs(completed[here], guesses[here], column, trees.features)
                made = np.array(list(map(Forest.predict, trees.forests, inputs)))
                made[1] += base
                made = made * self._scaling.spread[column] + self._scaling.centre[column]
                estimates[4:, places] = made.clip(
                    self._warp.lowest[column], self._warp.highest[column]
                )
        return estimates

    def _features(self, column: int) -> Integers:
        likeness = np.abs(self._completed[:, column] @ self._completed)
        likeness[column] = -1
        count = min(_MOST_FEATURES, len(likeness) - 1)
        return np.sort(np.argsort(-likeness, kind="stable")[:count])

    def _inputs(
        self, completed: Floats, guesses: Floats, column: int, features: Integers
    ) -> tuple[tuple[Floats, ...], Floats]:
        """What each forest sees, and the regimes' estimate in standard deviations."""
        informed = np.column_stack((completed[:, features], guesses[:, column]))
        base = self._warp.restore(np.array([column]), guesses[:, column])
        base = (base - self._scaling.centre[column]) / self._scaling.spread[column]
        return (informed[:, : max(len(features), 1)], informed, informed), base
