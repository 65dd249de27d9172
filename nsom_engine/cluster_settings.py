"""What a user can choose about the cluster methods. Light to import."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from nsom_engine.support.errors import SettingsError, require_choice, require_whole

Assignment = Literal["nearest", "weighted", "conditional"]
Basis = Literal["observed", "complete-columns", "mean-filled"]
Covariance = Literal["full", "diagonal"]
Criterion = Literal["validation", "aic", "bic", "icl", "nec", "target"]

MOST_CLUSTERS = 500
ASSIGNMENTS: dict[str, tuple[Assignment, ...]] = {
    "kmeans": ("weighted", "nearest"),
    "fuzzy-cmeans": ("weighted", "nearest"),
    "gmm": ("conditional", "weighted", "nearest"),
    "gmm-mml": ("conditional", "weighted", "nearest"),
    "hierarchical": ("weighted", "nearest"),
}
"""By method, with its default first."""
CRITERIA: dict[str, tuple[Criterion, ...]] = {
    method: () if method == "gmm-mml" else get_args(Criterion) for method in ASSIGNMENTS
}
"""By method. One with none finds its own number of clusters."""


@dataclass(frozen=True)
class ClusterSettings:
    """`None` leaves the choice to the method."""

    count: int | None = None
    """Fixes the number of clusters instead of searching for it."""
    most: int | None = None
    """The largest number tried. `gmm-mml` starts from it."""
    criterion: Criterion = "validation"
    target: int | None = None
    """The position of the column that the criterion `target` predicts."""
    assignment: Assignment | None = None
    basis: Basis = "observed"
    covariance: Covariance = "full"
    """Of the mixtures' components."""

    def __post_init__(self) -> None:
        for name in ("count", "most"):
            if getattr(self, name) is not None:
                require_whole(f"The clusters' {name}", getattr(self, name), 1, MOST_CLUSTERS)
        if self.target is not None:
            require_whole("target, a column's position,", self.target, 0)
        if self.assignment is not None:
            require_choice("assignment", self.assignment, get_args(Assignment))
        require_choice("criterion", self.criterion, get_args(Criterion))
        require_choice("basis", self.basis, get_args(Basis))
        require_choice("covariance", self.covariance, get_args(Covariance))

    def assignment_for(self, method: str) -> Assignment:
        assignment = self.assignment or ASSIGNMENTS[method][0]
        if assignment not in ASSIGNMENTS[method]:
            offered = " or ".join(ASSIGNMENTS[method])
            raise SettingsError(
                f"{method} has no {assignment} fill. Choose {offered}, or the method gmm."
            )
        return assignment

    def suited_to(self, method: str) -> "ClusterSettings":
        """Without the choices that `method` does not have."""
        suited = self
        if self.assignment not in ASSIGNMENTS.get(method, ()):
            suited = replace(suited, assignment=None)
        if not CRITERIA.get(method):
            suited = replace(suited, count=None, criterion="validation")
        return suited
