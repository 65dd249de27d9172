"""What a user can choose about the cluster methods. Light to import."""

from dataclasses import dataclass
from typing import Literal

Assignment = Literal["nearest", "weighted", "conditional"]
Basis = Literal["observed", "complete-columns", "mean-filled"]
Covariance = Literal["full", "diagonal"]
Criterion = Literal["validation", "aic", "bic", "icl", "nec", "target"]


@dataclass(frozen=True)
class ClusterSettings:
    """`None` leaves the choice to the method."""

    count: int | None = None
    """Fixes the number of clusters instead of searching for it."""
    most: int | None = None
    criterion: Criterion = "validation"
    target: int | None = None
    """The position of the column that the criterion `target` predicts."""
    assignment: Assignment | None = None
    basis: Basis = "observed"
    covariance: Covariance = "full"
