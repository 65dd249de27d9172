"""Extremely randomised trees, without the cost of scikit-learn's forest around them."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.arrays import Floats
from nsom_engine.parallel import Context


@dataclass(frozen=True)
class TreeShape:
    smallest_leaf: int
    share_of_features: float


class Forest:
    def __init__(
        self, features: Floats, target: Floats, shape: TreeShape, trees: int, context: Context
    ) -> None:
        # Imported late: it takes longer than filling a fund sheet, which needs no trees.
        from sklearn import config_context
        from sklearn.tree import ExtraTreeRegressor

        columns = np.asfortranarray(features, dtype=np.float32)
        # One generator for all: seeding another costs as much as growing a small tree.
        random = np.random.RandomState(context.random().integers(2**32))
        self._trees = []
        with config_context(skip_parameter_validation=True):
            for _ in range(trees):
                context.progress.check()
                tree = ExtraTreeRegressor(
                    min_samples_leaf=shape.smallest_leaf,
                    max_features=shape.share_of_features,
                    random_state=random,
                )
                self._trees.append(tree.fit(columns, target, check_input=False).tree_)

    def predict(self, features: Floats) -> Floats:
        rows = np.ascontiguousarray(features, dtype=np.float32)
        mean: Floats = np.mean([tree.predict(rows).ravel() for tree in self._trees], axis=0)
        return mean
