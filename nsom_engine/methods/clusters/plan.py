"""The user's choices, checked against the table."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.cluster_settings import CRITERIA, Assignment, Basis
from nsom_engine.errors import SettingsError
from nsom_engine.job import Job
from nsom_engine.support.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Plan:
    method: str
    assignment: Assignment
    basis: Basis
    is_full: bool
    """Whether the clusters are Gaussians with full covariances."""
    clustered: Integers
    """The columns that decide a row's cluster."""
    features: Integers
    """Every column but the target, which would leak into the fills of the others."""
    indicators: Mask

    @classmethod
    def of(cls, job: Job) -> "Plan":
        method, chosen = job.settings.method, job.settings.clusters
        if not CRITERIA[method] and (chosen.count or chosen.criterion != "validation"):
            raise SettingsError(
                f"{method} finds its own number of clusters. Leave the number and the criterion "
                "unset, or choose the method gmm."
            )
        assignment = chosen.assignment_for(method)
        features = ~_target_columns(job)
        clustered = _complete(job, features) if chosen.basis == "complete-columns" else features
        is_full = method in ("gmm", "gmm-mml") and chosen.covariance == "full"
        columns = np.flatnonzero(clustered), np.flatnonzero(features)
        return cls(method, assignment, chosen.basis, is_full, *columns, job.indicators)

    def view(self, placed: Floats) -> Floats:
        """What is clustered. The mean of each placed column is 0."""
        columns = placed[:, self.clustered]
        return np.nan_to_num(columns) if self.basis == "mean-filled" else columns


def _target_columns(job: Job) -> Mask:
    chosen = job.settings.clusters
    if chosen.criterion != "target" or chosen.count:
        return np.zeros(len(job.sources), bool)
    is_target: Mask = job.sources == chosen.target
    if not is_target.any() or is_target.all():
        raise SettingsError(
            "To choose the number of clusters by a target, pick a column of numbers or categories "
            "that vary, and leave another to predict it from. Or choose the criterion validation."
        )
    return is_target


def _complete(job: Job, features: Mask) -> Mask:
    """Blank rows do not count, nor, where no column is whole, does a single gap."""
    missing = np.isnan(job.values)
    gaps = missing.sum(axis=0) - missing.all(axis=1).sum()
    fewest = gaps[features].min()
    if fewest > 1:
        raise SettingsError(
            "No column is complete, so there is nothing to cluster on. "
            "Cluster on the observed cells (observed) or after a mean fill (mean-filled)."
        )
    complete: Mask = features & (gaps == fewest)
    return complete
