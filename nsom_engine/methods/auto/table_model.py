"""The models that fill a row from its other cells alone. Once fitted, they fill any rows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nsom_engine.models.covariance import sparse, toward_identity
from nsom_engine.models.extra_trees import MOST_FEATURES, Forest, TreeShape
from nsom_engine.models.neighbours import Neighbours
from nsom_engine.models.state_space import Shrinkage, StateSpace
from nsom_engine.models.student_mixture import Mixture, Prior, Rows, tempered
from nsom_engine.models.transforms import LogTransform
from nsom_engine.som.batch import Samples
from nsom_engine.som.training import Schedule, fit
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import learning_rows

_TREES = {
    "trees": TreeShape(1, 0.6),
    "trees-on-regressions": TreeShape(2, 0.6),
    "shallow-trees": TreeShape(5, 0.7),
}
_RIDGE_PER_CROWDING, _LARGEST_RIDGE = 0.1, 0.5
_MAP_EPOCHS, _LAST_RADIUS = 6, 0.3
_PLAIN = Prior(dof=1e6, prior_rows=0, least_variance=1e-4)
_REGIMES = Prior(dof=10, prior_rows=10, least_variance=1e-3)
_BROAD_SIDE, _NARROW_SIDE, _ROUNDS = 3, 5, 8
_FEWEST_ROWS_IN_REGIME = 20
# Past this a regime has too few rows for its covariance, and costs too much.
WIDEST_WITH_REGIMES = 60

# The wider a table, the fewer of its rows the trees and the search for similar rows can afford.
_CELLS_AFFORDED, _FEWEST_ROWS_AFFORDED = 200_000, 2000


class RowRegression(Protocol):
    def estimate(self, values: Floats, leave_out: bool = False) -> tuple[Floats, Floats]:
        """The completed values, and each cell's transformed estimate from the rest of its row.

        That estimate is made for the observed cells only with `leave_out`.
        """


def regressions_of(
    values: Floats, transform: LogTransform, context: Context
) -> dict[str, RowRegression]:
    """By member id. The first takes the values as they are, and the others `transform`'s."""
    plain = LogTransform.of(values, logarithms=False)
    if values.shape[1] > WIDEST_WITH_REGIMES:
        strength = min(_RIDGE_PER_CROWDING * values.shape[1] / len(values), _LARGEST_RIDGE)
        return {
            "linear": OneRegime(values, plain, toward_identity(strength), context),
            "sparse": OneRegime(values, transform, sparse(len(values) ** -0.5, fading=0), context),
        }
    return {
        "linear": Regimes(values, plain, 1, _PLAIN, context),
        "broad-regimes": Regimes(
            values, transform, _BROAD_SIDE, _REGIMES, context.branch(_BROAD_SIDE)
        ),
        "narrow-regimes": Regimes(
            values, transform, _NARROW_SIDE, _REGIMES, context.branch(_NARROW_SIDE)
        ),
    }


class OneRegime:
    """A single Student-t, for a wide table."""

    def __init__(
        self, values: Floats, transform: LogTransform, shrink: Shrinkage, context: Context
    ) -> None:
        self._transform, standard = transform, transform.apply(values)
        start = StateSpace.start(np.nan_to_num(standard), np.isnan(standard), transform.offsets < 0)
        model = start.fit_em(shrink, _ROUNDS, context.progress)
        self._mean, self._precisions = model.mean_innovation(), model.precisions

    def estimate(self, values: Floats, leave_out: bool = False) -> tuple[Floats, Floats]:
        model = StateSpace.under(self._mean, self._precisions, self._transform.apply(values))
        gaps, completed = np.nonzero(np.isnan(values)), values.copy()
        completed[gaps] = self._transform.restore(
            gaps[1], model.fills[gaps], model.variances[1:][gaps]
        )
        return completed, model.fills - model.loo_residuals()


class Regimes:
    """A mixture whose components start from the units of an X-SOM."""

    def __init__(
        self, values: Floats, transform: LogTransform, side: int, prior: Prior, context: Context
    ) -> None:
        self._transform, standard = transform, transform.apply(values)
        side = int(np.clip((len(values) / _FEWEST_ROWS_IN_REGIME) ** 0.5, 1, side))
        map_ = fit(
            Samples(standard.astype(np.float32)),
            Schedule(side, _MAP_EPOCHS, "batch", side / 2, _LAST_RADIUS),
            context,
        )
        complete = np.where(np.isnan(standard), map_.codebook[map_.best_units], standard)
        start = Mixture.of_groups(complete, map_.best_units, prior)
        self.mixture = start.fit_em(Rows(standard), _ROUNDS, context.progress)

    def estimate(self, values: Floats, leave_out: bool = False) -> tuple[Floats, Floats]:
        rows, standard = Rows(self._transform.apply(values)), np.zeros(values.shape)
        expected = self.mixture.expect(rows, left_out=standard if leave_out else standard[:0])
        shares = expected.memberships[rows.gap_rows]
        standard[rows.missing] = (shares * expected.fills).sum(axis=1)
        fills = self._transform.restore(rows.gaps[:, None], expected.fills, expected.variances)
        completed = values[rows.order]
        completed[rows.missing] = (tempered(shares) * fills).sum(axis=1)
        return rows.unsorted(completed), rows.unsorted(standard)


@dataclass(frozen=True)
class _ColumnTrees:
    features: Integers
    forests: tuple[Forest, ...]


class TableModel:
    def __init__(self, values: Floats, most_similar: int, context: Context) -> None:
        """Similar rows are looked for among at most `most_similar`."""
        self._transform, self._scaling = LogTransform.of(values), Scaling.of(values)
        regressions = regressions_of(values, self._transform, context)
        self.members = (*regressions, "similar-rows", *_TREES)
        self._regressions = list(regressions.values())
        standard = self._transform.apply(values)
        self._most_rows = max(_CELLS_AFFORDED // values.shape[1], _FEWEST_ROWS_AFFORDED)
        most_similar = min(most_similar, self._most_rows)
        near = learning_rows(~np.isnan(values), context.branch("near").random(), most_similar)
        self._neighbours = Neighbours(standard[near], values[near], self._scaling.centre)
        # Trees must learn from estimates that did not see the answer, as they will be given.
        self._loo_estimates = np.mean(
            [r.estimate(values, True)[1] for r in self._regressions[1:]], axis=0
        )
        self._completed = np.where(np.isnan(values), self._loo_estimates, standard)
        self._targets = self._scaling.standardise(values)
        self._trees: dict[int, _ColumnTrees] = {}

    def grow_trees(self, column: int, trees: int, context: Context) -> None:
        known = np.flatnonzero(~np.isnan(self._targets[:, column]))
        known = np.sort(context.random().permutation(known)[: self._most_rows])
        target, features = self._targets[known, column].astype(float), self._features(column)
        inputs, base = self._inputs(self._completed, self._loo_estimates, known, column, features)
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
        standard = self._transform.apply(values)
        made = [regression.estimate(values) for regression in self._regressions]
        estimates = np.empty((len(self.members), len(rows)))
        estimates[: len(made)] = [completed[missing] for completed, _ in made]
        progress.check()
        estimates[len(made)] = self._neighbours.estimate(standard)
        by_trees = estimates[len(made) + 1 :]
        by_trees[:] = estimates[len(made) - 1]
        loo_estimates = np.mean([left_out for _, left_out in made[1:]], axis=0)
        completed = np.where(missing, loo_estimates, standard)
        for column, trees in self._trees.items():
            progress.check()
            places = np.flatnonzero(columns == column)
            if places.size:
                here = rows[places]
                inputs, base = self._inputs(completed, loo_estimates, here, column, trees.features)
                grown = np.array(list(map(Forest.predict, trees.forests, inputs)))
                grown[1] += base
                grown = grown * self._scaling.spread[column] + self._scaling.centre[column]
                by_trees[:, places] = grown.clip(
                    self._transform.lowest[column], self._transform.highest[column]
                )
        return estimates

    def _features(self, column: int) -> Integers:
        similarity = np.abs(self._completed[:, column] @ self._completed)
        similarity[column] = -1
        count = min(MOST_FEATURES - 1, len(similarity) - 1)
        return np.sort(np.argsort(-similarity, kind="stable")[:count])

    def _inputs(
        self,
        completed: Floats,
        loo_estimates: Floats,
        rows: Integers,
        column: int,
        features: Integers,
    ) -> tuple[tuple[Floats, ...], Floats]:
        """What each forest sees, and the regressions' estimate in standard deviations."""
        informed = np.column_stack((completed[np.ix_(rows, features)], loo_estimates[rows, column]))
        base = self._transform.restore(np.array([column]), loo_estimates[rows, column])
        base = (base - self._scaling.centre[column]) / self._scaling.spread[column]
        return (informed[:, : max(len(features), 1)], informed, informed), base
