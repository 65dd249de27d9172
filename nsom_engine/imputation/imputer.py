"""`Imputer`: the methods for tables as a scikit-learn transformer."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from nsom_engine.cluster_settings import ClusterSettings
from nsom_engine.data.columns import guess_role, holds_numbers
from nsom_engine.imputation.fitting import fit
from nsom_engine.registry import DEFAULT_METHOD
from nsom_engine.settings import Bounds, Effort, Quantity, Role, Settings


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns from the rows given to `fit`, and fills the rows given to `transform`.

    No column is dropped: one that was empty in `fit` stays empty. Numbers come back as an array,
    and a DataFrame with other columns, such as categories, as a DataFrame.
    `random_state` and `n_jobs` mean what they do in scikit-learn, but None is every core.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        random_state: int | np.random.RandomState | None = 0,
        effort: Effort = "normal",
        clusters: ClusterSettings | None = None,
        bounds: dict[int, Bounds] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.effort = effort
        self.clusters = clusters
        self.bounds = bounds
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> "Imputer":
        """`y` is never looked at."""
        frame = self._checked(X, reset=True)
        # An array must come back complete, so an id in it gets one that occurs.
        names = getattr(self, "feature_names_in_", frame.columns)
        columns = () if _is_mixed(X) else enumerate(frame.set_axis(names, axis=1).items())
        ids = [j for j, (_, column) in columns if guess_role(column) == Role.LABEL]
        settings = Settings(
            self.method,
            _seed(self.random_state),
            effort=self.effort,
            roles=dict.fromkeys(ids, Role.NUMBER),
            quantities=dict.fromkeys(ids, Quantity.CODE),
            bounds=self.bounds or {},
            clusters=self.clusters or ClusterSettings(),
            threads=None if self.n_jobs is None else effective_n_jobs(self.n_jobs),
        )
        self.fitted_ = fit(frame, settings)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        completed = self.fitted_.fill(self._checked(X, reset=False))
        return completed if _is_mixed(X) else completed.to_numpy(dtype=float, copy=True)

    def _checked(self, X: Any, reset: bool) -> pd.DataFrame:
        if _is_mixed(X):
            frame: pd.DataFrame = validate_data(self, X, reset=reset, skip_check_array=True)
            return frame
        numbers = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        return pd.DataFrame(numbers)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _seed(random_state: object) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def _is_mixed(X: object) -> bool:
    return isinstance(X, pd.DataFrame) and not all(map(holds_numbers, X.dtypes))
