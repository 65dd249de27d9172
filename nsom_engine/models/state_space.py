"""A panel as a chain of shocks, fitted by EM under a Student-t.

Row t's shock is `x[t] - carry * x[t - 1] - mean`, column by column. A carry of 0 makes rows
independent, and a carry of 1 makes a column a path, such as the logarithm of a NAV.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from nsom_engine.models.conditioning import condition_chain
from nsom_engine.models.eras import Eras, Stretches
from nsom_engine.models.lifetimes import Lifetimes
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.progress import Progress

Shrinkage = Callable[[Floats], Floats]
"""From a sample's correlation matrix to a steadier one."""

_FREEDOM = 10
_LEAST_VARIANCE = 1e-6
_FIRST_DOUBT = 0.1
# EM creeps along long gaps. Carrying on in the last round's direction saves two rounds in three.
_MOMENTUM = 0.55
_SETTLED, _FEW_GAPS = 0.03, 5


@dataclass(frozen=True)
class _Gaps:
    """Row t lacks `columns[starts[t]:starts[t + 1]]`."""

    starts: Integers
    columns: Integers
    places: Integers
    """In the flattened rows."""

    @classmethod
    def of(cls, missing: Mask) -> "_Gaps":
        places, (length, width) = np.flatnonzero(missing), missing.shape
        return cls(np.searchsorted(places, np.arange(length + 1) * width), places % width, places)


@dataclass(frozen=True)
class Chain:
    """Row 0 is made up: it gives the first real row something to follow."""

    values: Floats
    """With the present fills."""
    missing: Mask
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
    """Of each fill that was solved for, given the observed cells."""
    covariances: Floats = field(default_factory=partial(np.empty, 0))

    @classmethod
    def start(cls, guess: Floats, missing: Mask, paths: Mask) -> "Chain":
        """`guess` has first fills in its `missing` cells, and shocks of about unit variance."""
        values, missing = np.vstack((guess[:1] * paths, guess)), np.vstack((paths, missing))
        weights = np.minimum(np.arange(len(values)), 1.0)
        # EM hardly moves a nearly empty column, which would keep a variance that is far too small.
        shares = np.maximum(_FIRST_DOUBT, missing.mean(axis=0) ** 8)
        doubt = np.diag(shares * missing.sum(axis=0))[None]
        return cls(values, missing, paths.astype(float), weights, Eras.split(len(values)), doubt)

    @property
    def fills(self) -> Floats:
        return self.values[1:]

    def mean_shock(self) -> Floats:
        total = self.weights @ self.values - self.carry * (self.weights[1:] @ self.values[:-1])
        mean: Floats = total / self.weights.sum()
        return mean

    def shocks(self) -> Floats:
        return self._without_carry(self.values) - self.mean_shock()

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
        lives = Lifetimes.of(self.missing, self.carry, self.eras)
        gaps = _Gaps.of(lives.gaps if lives else self.missing)
        for done in range(rounds):
            progress.check()
            latest = chain.values
            if done > 1:
                chain = replace(chain, values=latest + _MOMENTUM * (latest - earlier))
            earlier = latest
            shocks = chain.shocks()
            correlations, spreads = chain.correlations(shocks)
            steadied, inverses = zip(
                *(inverted(shrink(each)) for each in correlations), strict=True
            )
            sizes = spreads[:, :, None] * spreads[:, None, :]
            chain = replace(chain, covariances=steadied * sizes, precisions=inverses / sizes)
            chain = chain._conditioned(shocks, gaps, lives)
            if chain._moved_from(latest) < _SETTLED:
                break
        return chain

    def _moved_from(self, values: Floats) -> float:
        """The root mean square change of a filled shock, in the column where it is largest."""
        change = self._without_carry(self.values - values)
        squares = np.einsum("tj,tj->j", change[1:], change[1:])
        return float(np.sqrt(np.max(squares / self.missing.sum(axis=0).clip(_FEW_GAPS))))

    @classmethod
    def under(cls, mean: Floats, precisions: Floats, values: Floats) -> "Chain":
        """Independent rows, with NaN for gaps, conditioned on a model that is already fitted."""
        missing = np.isnan(values)
        chain = cls.start(np.where(missing, mean, values), missing, np.zeros(len(mean), bool))
        chain = replace(chain, precisions=precisions)
        return chain._conditioned(chain.values - mean, _Gaps.of(chain.missing), None)

    def fill_variances(self) -> Floats:
        """Of every fill of a chain that has been improved."""
        if (lives := Lifetimes.of(self.missing, self.carry, self.eras)) is None:
            return self.variances[1:]
        return (self.variances + lives.variances(self.covariances, self.weights, self.carry))[1:]

    def for_drawing(self) -> "Chain":
        """Without the large arrays that `drawn` does not need."""
        nothing = np.empty(0)
        return replace(self, values=nothing, pull=nothing, variances=nothing)

    def drawn(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Errors that the fills could have together, and each one's variance. For a single era."""
        # A random pull with the precision as its covariance moves the gaps as they could move.
        pull = random.normal(size=self.missing.shape) @ np.linalg.cholesky(self.precisions[0]).T
        pull *= np.sqrt(self.weights)[:, None]
        steps, variances, _ = self._solved(pull, self.precisions, self.eras, _Gaps.of(self.missing))
        return steps[1:], variances[1:]

    def _solved(
        self, pressure: Floats, precisions: Floats, stretches: Stretches, gaps: _Gaps
    ) -> tuple[Floats, Floats, Floats]:
        """From a pressure on the shocks to the gaps' steps and variances, and the new doubt."""
        if self.carry.any():
            pressure[:-1] -= self.carry * pressure[1:]
        doubt, (steps, variances) = np.zeros(precisions.shape), np.zeros((2, *pressure.shape))
        model = precisions, stretches.of_row, self.weights, self.carry
        steps.ravel()[gaps.places], variances.ravel()[gaps.places] = condition_chain(
            pressure, *model, gaps.starts, gaps.columns, doubt
        )
        return steps, variances, doubt

    def _conditioned(self, shocks: Floats, gaps: _Gaps, lives: Lifetimes | None) -> "Chain":
        """Uses `shocks` up."""
        stretches = lives.stretches if lives else self.eras
        precisions = lives.precisions(self.covariances) if lives else self.precisions
        pressure = stretches.product(shocks, precisions)
        pressure *= -self.weights[:, None]
        steps, variances, doubt = self._solved(pressure, precisions, stretches, gaps)
        shocks += self._without_carry(steps)
        pull = stretches.product(shocks, precisions)
        if lives:
            steps += lives.steps(self.eras.product(pull, self.covariances) - shocks, self.carry)
            doubt = lives.doubt(self.covariances, precisions, doubt)
        if self.carry.any():
            doubt = (doubt + doubt.transpose(0, 2, 1)) / 2
        known = len(self.carry) - np.count_nonzero(self.missing, axis=1)
        weights = (_FREEDOM + known) / (_FREEDOM + np.einsum("tj,tj->t", shocks, pull))
        weights[0] = 0
        weights /= weights[1:].mean()
        steps += self.values
        return replace(
            self, values=steps, weights=weights, doubt=doubt, pull=pull, variances=variances
        )

    def _without_carry(self, values: Floats) -> Floats:
        """Each row less what it carries over from the one before."""
        if not self.carry.any():
            return values
        rest = values.copy()
        rest[1:] -= self.carry * values[:-1]
        return rest

    def surprises(self) -> Floats:
        """What each shock has that the other columns' shocks do not explain: `(P x)ⱼ / Pⱼⱼ`."""
        surprises: Floats = self.pull / np.einsum("eii->ei", self.precisions)[self.eras.of_row]
        return surprises[1:]


def inverted(correlation: Floats) -> tuple[Floats, Floats]:
    """The matrix, moved toward the identity until it is positive definite, and its inverse."""
    factor, failed = lapack.dpotrf(correlation.T, lower=True)
    if failed:
        lift = 0.01 - 2 * min(np.linalg.eigvalsh(correlation)[0], 0)
        return inverted((correlation + lift * np.eye(len(correlation))) / (1 + lift))
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    full: Floats = np.add(lower, lower.T, order="C")
    np.einsum("ii->i", full)[:] /= 2
    return correlation, full
