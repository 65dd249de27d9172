"""Information criteria for the number of clusters. Lower is better."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from nsom_engine.clustering.clusters import Clusters
from nsom_engine.progress import Progress
from nsom_engine.support.arrays import Floats


def log_constant(values: Floats) -> float:
    """What the log densities of all the rows leave out."""
    return float(-np.count_nonzero(~np.isnan(values)) * np.log(2 * np.pi) / 2)


@dataclass(frozen=True)
class Fit:
    log_likelihood: float
    entropy: float
    """Of the rows' probabilities: 0 if every row is sure of its cluster."""
    parameters: int
    rows: int

    @classmethod
    def of(cls, clusters: Clusters, values: Floats, progress: Progress) -> "Fit":
        densities, shares = clusters.posterior(values, progress)
        likelihood = float(densities.sum()) + log_constant(values)
        return cls(likelihood, float(entr(shares).sum()), clusters.parameters, len(values))

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return float(self.parameters * np.log(self.rows) - 2 * self.log_likelihood)

    @property
    def icl(self) -> float:
        return self.bic + 2 * self.entropy

    def nec(self, single: "Fit") -> float:
        """Entropy over the gain on one cluster. It is 1 for one, and NaN where there is no gain."""
        if self.parameters == single.parameters:
            return 1.0
        gain = self.log_likelihood - single.log_likelihood
        return self.entropy / gain if gain > 0 else np.nan
