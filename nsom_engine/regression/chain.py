"""A panel as a chain of shocks, fitted by EM under a Student-t.

Row t's shock is `x[t] - carry * x[t - 1] - mean`, column by column. A carry of 0 makes rows
independent, and a carry of 1 makes a column a path, such as the logarithm of a NAV.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from nsom_engine.arrays import Floats, Integers, Mask
from nsom_engine.progress import Progress
from nsom_engine.regression.conditioning import condition_chain

Shrinkage = Callable[[Floats], Floats]
"""From a sample's correlation matrix to a steadier one."""

_FREEDOM = 10
_LEAST_VARIANCE = 1e-6
_FIRST_DOUBT = 0.1
# EM creeps along long gaps. Carrying on in the last round's direction saves two rounds in three.
_MOMENTUM = 0.55
_SETTLED, _FEW_GAPS = 0.03, 5


@dataclass(frozen=True)
class Eras:
    """Stretches of rows, each with its own covariance, learnt mostly from those near it."""

    of_row: Integers
    edges: Integers
    sharing: Floats

    @classmethod
    def split(cls, rows: int, count: int = 1, reach: float = 1) -> "Eras":
        """An era's weight in another falls by a factor of e over the share `reach` of the rows."""
        edges = np.linspace(0, rows, count + 1).astype(np.intp)
        apart = np.abs(np.subtract.outer(np.arange(count), np.arange(count))) / count
        sharing = 0.05 + 0.95 * np.exp(-apart / reach)
        return cls(np.repeat(np.arange(count), np.diff(edges)), edges, sharing)

    def rows(self) -> list[slice]:
        return [slice(*ends) for ends in zip(self.edges[:-1], self.edges[1:], strict=True)]


@dataclass(frozen=True)
class Chain:
    """Row 0 is made up: it gives the first real row something to follow."""

    values: Floats
    """With the present fills."""
    missing: Mask
    starts: Integers
    gaps: Integers
    carry: Floats
    weights: Floats
    """Each row's weight: low where its shock is large, as the Student-t has it."""
    eras: Eras
    doubt: Floats
    """Eras × columns × columns: the shocks' summed covariance, given the observed cells."""
    precisions: Floats = field(default_factory=partial(np.empty, 0))
    pull: Floats = field(default_factory=partial(np.empty, 0))
    """Each row's shock times its precision matrix."""
    variances: Floats = field(default_factory=partial(np.empty, 0))
    """Of each fill, given the observed cells."""

    @classmethod
    def start(cls, guess: Floats, missing: Mask, paths: Mask) -> "Chain":
        """`guess` has first fills in its `missing` cells, and shocks of about unit variance."""
        values, missing = np.vstack((guess[:1] * paths, guess)), np.vstack((paths, missing))
        starts = np.concatenate(([0], np.cumsum(missing.sum(axis=1))))
        weights = np.minimum(np.arange(len(values)), 1.0)
        doubt = np.diag(_FIRST_DOUBT * missing.sum(axis=0))[None]
        gaps, eras = np.flatnonzero(missing) % len(paths), Eras.split(len(values))
        return cls(values, missing, starts, gaps, paths.astype(float), weights, eras, doubt)

    @property
    def fills(self) -> Floats:
        return self.values[1:]

    def mean_shock(self) -> Floats:
        total = self.weights @ self.values - self.carry * (self.weights[1:] @ self.values[:-1])
        mean: Floats = total / self.weights.sum()
        return mean

    def shocks(self) -> Floats:
        shocks = self.values - self.mean_shock()
        shocks[1:] -= self.carry * self.values[:-1]
        return shocks

    def in_eras(self, eras: Eras) -> "Chain":
        shares = np.diff(eras.edges) / len(self.values)
        return replace(self, eras=eras, doubt=shares[:, None, None] * self.doubt.sum(axis=0))

    def with_carry(self, carry: Floats) -> "Chain":
        return replace(self, carry=carry)

    def correlations(self, shocks: Floats) -> tuple[Floats, Floats]:
        """Each era's correlation matrix and standard deviations."""
        rooted = shocks * np.sqrt(self.weights)[:, None]
        sums = self.doubt + np.stack([rooted[rows].T @ rooted[rows] for rows in self.eras.rows()])
        sharing = self.eras.sharing / (self.eras.sharing @ np.diff(self.eras.edges))[:, None]
        covariances = np.tensordot(sharing, sums, 1) if len(sums) > 1 else sums * sharing
        variances = np.einsum("eii->ei", covariances)
        variances += _LEAST_VARIANCE
        spreads = np.sqrt(variances)
        covariances /= spreads[:, :, None] * spreads[:, None, :]
        return covariances, spreads

    def improved(self, shrink: Shrinkage, rounds: int, progress: Progress) -> "Chain":
        """Each round fits the covariance to the present fills, and then the fills to it.

        It stops before `rounds` if the fills have settled.
        """
        chain, earlier = self, self.values
        for done in range(rounds):
            progress.check()
            latest = chain.values
            if done > 1:
                chain = replace(chain, values=latest + _MOMENTUM * (latest - earlier))
            earlier = latest
            shocks = chain.shocks()
            correlations, spreads = chain.correlations(shocks)
            precisions = np.stack([inverse(shrink(matrix)) for matrix in correlations])
            precisions /= spreads[:, :, None] * spreads[:, None, :]
            chain = chain._conditioned(shocks, precisions)
            if chain._moved_from(latest) < _SETTLED:
                break
        return chain

    def _moved_from(self, values: Floats) -> float:
        """The root mean square change of a filled shock, in the column where it is largest."""
        change = self.values - values
        change[1:] -= self.carry * change[:-1]
        squares = np.einsum("tj,tj->j", change[1:], change[1:])
        return float(np.sqrt(np.max(squares / self.missing.sum(axis=0).clip(_FEW_GAPS))))

    def applied_to(self, values: Floats) -> "Chain":
        """Other rows, with NaN for gaps, under the same model. For one era and no carry."""
        missing, mean = np.isnan(values), self.mean_shock()
        other = Chain.start(np.where(missing, mean, values), missing, self.carry > 0)
        return other._conditioned(other.values - mean, self.precisions)

    def drawn(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Errors that the fills could have together, and each one's variance. For a single era."""
        # A random pull with the precision as its covariance moves the gaps as they could move.
        pull = random.normal(size=self.values.shape) @ np.linalg.cholesky(self.precisions[0]).T
        steps, variances, _ = self._solved(np.sqrt(self.weights)[:, None] * pull, self.precisions)
        return steps[1:], variances[1:]

    def _solved(self, pressure: Floats, precisions: Floats) -> tuple[Floats, Floats, Floats]:
        """From a pressure on the shocks to the gaps' steps and variances, and the new doubt."""
        pressure[:-1] -= self.carry * pressure[1:]
        lead = np.sqrt(self.weights)[:, None] * np.ones_like(self.carry)
        doubt, (steps, variances) = np.zeros_like(precisions), np.zeros((2, *pressure.shape))
        model = precisions, self.eras.of_row, lead, lead * self.carry
        steps[self.missing], variances[self.missing] = condition_chain(
            pressure, *model, self.starts, self.gaps, doubt
        )
        return steps, variances, doubt

    def _conditioned(self, shocks: Floats, precisions: Floats) -> "Chain":
        pressure = -self.weights[:, None] * self._pull(shocks, precisions)
        steps, variances, doubt = self._solved(pressure, precisions)
        shocks = shocks + steps
        shocks[1:] -= self.carry * steps[:-1]
        pull = self._pull(shocks, precisions)
        known = (~self.missing).sum(axis=1)
        weights = (_FREEDOM + known) / (_FREEDOM + np.einsum("tj,tj->t", shocks, pull))
        weights[0] = 0
        weights /= weights[1:].mean()
        moved = replace(self, values=self.values + steps, weights=weights, doubt=doubt)
        return replace(moved, precisions=precisions, pull=pull, variances=variances)

    def _pull(self, shocks: Floats, precisions: Floats) -> Floats:
        by_era = zip(self.eras.rows(), precisions, strict=True)
        return np.vstack([shocks[rows] @ precision for rows, precision in by_era])

    def surprises(self) -> Floats:
        """What each shock has that the other columns' shocks do not explain: `(P x)ⱼ / Pⱼⱼ`."""
        surprises: Floats = self.pull / np.einsum("eii->ei", self.precisions)[self.eras.of_row]
        return surprises[1:]


def inverse(correlation: Floats) -> Floats:
    """A matrix that is not quite positive definite is moved toward the identity until it is."""
    factor, failed = lapack.dpotrf(correlation.T, lower=True)
    if failed:
        lift = 0.01 - 2 * min(np.linalg.eigvalsh(correlation)[0], 0)
        return inverse((correlation + lift * np.eye(len(correlation))) / (1 + lift))
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    full: Floats = np.add(lower, lower.T, order="C")
    np.einsum("ii->i", full)[:] /= 2
    return full
