"""What every clustering says about a row, and the information criteria that compare them.

With L the log likelihood of n rows, p the parameters and E = −Σ probability log probability:

    AIC = 2 p − 2 L     BIC = p log n − 2 L     ICL = BIC + 2 E     NEC = E / (L − L of one cluster)
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.progress import Progress

FAINTEST = -300.0
"""A floor for exponents, far above the slow, subnormal numbers."""


class Clusters(ABC):
    """Seen as a mixture of Gaussians, which gives each kind a likelihood."""

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    @abstractmethod
    def parameters(self) -> int:
        """How many free numbers were fitted."""

    @abstractmethod
    def posterior(self, values: Floats, progress: Progress) -> tuple[Floats, Floats]:
        """Each row's log density, less its constant, and its probabilities (rows × clusters)."""

    def memberships(self, values: Floats, progress: Progress) -> Floats:
        """Rows × clusters; each row adds up to 1."""
        return self.posterior(values, progress)[1]

    def labels(self, values: Floats, progress: Progress) -> Integers:
        labels: Integers = self.memberships(values, progress).argmax(axis=1)
        return labels


def softmax(scores: Floats) -> tuple[Floats, Floats]:
    """For log weights (clusters × rows): the logarithm of each row's sum, and its shares."""
    best = scores.max(axis=0)
    shares = scores - best
    np.exp(np.maximum(shares, FAINTEST, out=shares), out=shares)
    totals = shares.sum(axis=0)
    shares /= totals
    return best + np.log(totals), shares


def one_hot(labels: Integers, count: int) -> Floats:
    """Rows × clusters."""
    marks = np.zeros((len(labels), count))
    marks[np.arange(len(labels)), labels] = 1
    return marks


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
