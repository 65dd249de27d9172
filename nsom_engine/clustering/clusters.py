"""What every kind of clustering can say about a row."""

from abc import ABC, abstractmethod

import numpy as np

from nsom_engine.progress import Progress
from nsom_engine.support.arrays import Floats, Integers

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


def softened(scores: Floats) -> tuple[Floats, Floats]:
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
