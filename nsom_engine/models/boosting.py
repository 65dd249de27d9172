"""Cross-validated gradient-boosted trees (scikit-learn's), as a score of a table's usefulness.

log loss = −mean log((n p + 1 / K) / (n + 1))    p of the true class, of K; n training rows
squared error = mean (prediction − answer)²      of log(1 + answer) if it has a long tail
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import Scaling

Split = tuple[Integers, Integers]
"""The rows to train on, and those to test on."""

_LOG_LOSS, _SQUARED, _SQUARED_LOG = "Log loss", "Squared error", "Squared log error"
_FEWEST_ROWS = 20
_MOST_CLASSES = 25
_LONG_TAIL = 1.0
"""The skewness from which a quantity that is never negative is judged by its ratios."""
_TREES = 60
_BOOSTING = {"max_depth": 4, "l2_regularization": 1.0, "max_bins": 127, "random_state": 0}


@cache
def _native_pools() -> ThreadpoolController:
    """Its own, made after the trees have loaded their OpenMP."""
    return ThreadpoolController()


@dataclass(frozen=True)
class Target:
    answers: Floats
    """Class numbers, values or logarithms, as the measure needs."""
    measure: str
    in_time: bool
    """Whether the rows are dated, and then oldest first."""

    @classmethod
    def of(cls, values: Floats, is_category: bool, in_time: bool) -> "Target":
        """`values` has no gap. A category's are codes."""
        kinds, classes = np.unique(values, return_inverse=True)
        if len(values) < _FEWEST_ROWS or len(kinds) < 2:
            raise SettingsError(
                f"The target needs at least {_FEWEST_ROWS} known values, and not all the same. "
                "Choose another column."
            )
        if is_category and len(kinds) > _MOST_CLASSES:
            raise SettingsError(
                f"The target has {len(kinds):,} categories. Choose one with at most "
                f"{_MOST_CLASSES}, or a column of numbers."
            )
        if is_category or len(kinds) == 2:
            return cls(classes.astype(float), _LOG_LOSS, in_time)
        column = values[:, None]
        if kinds[0] >= 0 and np.mean(Scaling.of(column).standardise(column) ** 3) > _LONG_TAIL:
            return cls(np.log1p(values), _SQUARED_LOG, in_time)
        return cls(values, _SQUARED, in_time)

    def splits(self, count: int, random: np.random.Generator) -> list[Split]:
        """Dated rows are tested on what follows the training rows; others in even shares."""
        rows = np.arange(len(self.answers))
        if self.in_time:
            return [(rows[: test[0]], test) for test in np.array_split(rows, count + 1)[1:]]
        order = random.permutation(rows)
        if self.measure == _LOG_LOSS:
            order = order[np.argsort(self.answers[order], kind="stable")]
        tests = [np.sort(order[fold::count]) for fold in range(count)]
        return [(np.setdiff1d(rows, test), test) for test in tests]

    def score(
        self, features: Floats, training: Integers, test: Integers, progress: Progress
    ) -> float:
        """Lower is better. `features` has a row for each answer."""
        # Ones give the trees a column even if the training rows know nothing.
        usable = features[:, ~np.isnan(features[training]).all(axis=0)]
        usable = np.column_stack((usable, np.ones(len(usable))))
        with _native_pools().limit(limits=1, user_api="openmp"):
            judge = _log_loss if self.measure == _LOG_LOSS else _squared_error
            return judge(usable, self.answers, (training, test), _options(progress))


def _options(progress: Progress) -> dict[str, object]:
    """The scorer of early stopping, which never stops here, is a hook that runs after each tree."""

    def check(*_: object) -> float:
        progress.check()
        return 0

    hook = {"early_stopping": True, "scoring": check, "validation_fraction": None}
    return {**_BOOSTING, **hook, "max_iter": _TREES, "n_iter_no_change": _TREES + 1}


def _log_loss(features: Floats, answers: Floats, split: Split, options: dict[str, object]) -> float:
    (training, test), classes = split, answers.astype(np.intp)
    seen, chances = np.unique(classes[training]), np.zeros((len(test), classes.max() + 1))
    chances[:, seen] = 1
    if len(seen) > 1:
        trees = HistGradientBoostingClassifier(**options).fit(features[training], classes[training])
        chances[:, seen] = trees.predict_proba(features[test])
    # One more row, spread over all classes, keeps an unseen class from costing without limit.
    chances = (len(training) * chances + 1 / chances.shape[1]) / (len(training) + 1)
    return float(-np.log(chances[np.arange(len(test)), classes[test]]).mean())


def _squared_error(
    features: Floats, answers: Floats, split: Split, options: dict[str, object]
) -> float:
    training, test = split
    scaling = Scaling.of(answers[training, None])
    trees = HistGradientBoostingRegressor(**options)
    trees.fit(features[training], scaling.standardise(answers[training]))
    misses = scaling.restore(trees.predict(features[test])) - answers[test]
    with np.errstate(over="ignore"):
        return float(np.mean(misses**2))
