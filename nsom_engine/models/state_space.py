"""A Student-t state-space model of a panel, with a diagonal AR(1) transition, fitted by EM.

For row t of `values`, x[t], of which some cells are observed exactly and the rest are gaps:

    e[t] = x[t] − phi * x[t − 1] − mean           the innovations, column by column
    e[t] | w[t] ~ Normal(0, S[era(t)] / w[t])     S is `covariances`; P, its inverse, `precisions`
    w[t] ~ Gamma(dof / 2, dof / 2)                `weights`; so e[t] is Student-t

An AR coefficient `phi` of 0 makes rows independent, and 1 makes a column a level: a random walk,
such as the logarithm of a NAV. A round of `fit_em` is an M-step,

    mean = Σ w[t] (x[t] − phi * x[t − 1]) / Σ w[t]
    C[b] = Σ w[t] e[t] e[t]' + conditional_cov[b]       over the n[b] rows of era b
    S[a] = Σ sharing[a, b] C[b] / Σ sharing[a, b] n[b]  with its correlations then shrunk

and an E-step, which holds w at its last value while it conditions on the observed cells:

    gaps = E[gaps | observed],  conditional_cov[b] = Σ w[t] Cov(e[t] | observed)
    information[t] = P e[t]
    w[t] = (dof + known[t]) / (dof + e[t]' P e[t])      rescaled to a mean of 1
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from nsom_engine.models.conditioning import condition_gaps
from nsom_engine.models.segments import Eras, Lifetimes, Segments
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.progress import Progress

Shrinkage = Callable[[Floats], Floats]
"""From a sample's correlation matrix to a shrunk one."""

_DOF = 10
_LEAST_VARIANCE = 1e-6
_FIRST_VARIANCE = 0.1
# EM creeps along long gaps. Momentum saves two rounds in three.
_MOMENTUM = 0.55
_TOLERANCE, _FEW_GAPS = 0.03, 5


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
class StateSpace:
    """Row 0 is made up: it gives the first real row something to follow."""

    values: Floats
    """With the present fills."""
    missing: Mask
    phi: Floats
    """Each column's AR(1) coefficient."""
    weights: Floats
    """Each row's weight: low where its innovation is large, as the Student-t has it."""
    eras: Eras
    conditional_cov: Floats
    """Eras × columns × columns: `Σ w[t] Cov(e[t] | observed)`."""
    precisions: Floats = field(default_factory=partial(np.empty, 0))
    information: Floats = field(default_factory=partial(np.empty, 0))
    """Each row's innovation times its precision matrix."""
    variances: Floats = field(default_factory=partial(np.empty, 0))
    """Of each fill that was solved for, given the observed cells."""
    covariances: Floats = field(default_factory=partial(np.empty, 0))

    @classmethod
    def start(cls, guess: Floats, missing: Mask, levels: Mask) -> "StateSpace":
        """`guess` has first fills in its `missing` cells, and innovations of variance near 1."""
        values, missing = np.vstack((guess[:1] * levels, guess)), np.vstack((levels, missing))
        weights = np.minimum(np.arange(len(values)), 1.0)
        # EM hardly moves a nearly empty column, which would keep a variance that is far too small.
        shares = np.maximum(_FIRST_VARIANCE, missing.mean(axis=0) ** 8)
        conditional_cov = np.diag(shares * missing.sum(axis=0))[None]
        return cls(
            values, missing, levels.astype(float), weights, Eras.split(len(values)), conditional_cov
        )

    @property
    def fills(self) -> Floats:
        return self.values[1:]

    def mean_innovation(self) -> Floats:
        total = self.weights @ self.values - self.phi * (self.weights[1:] @ self.values[:-1])
        mean: Floats = total / self.weights.sum()
        return mean

    def innovations(self) -> Floats:
        return self._differenced(self.values) - self.mean_innovation()

    def in_eras(self, eras: Eras) -> "StateSpace":
        shares = np.diff(eras.edges) / len(self.values)
        return replace(
            self,
            eras=eras,
            conditional_cov=shares[:, None, None] * self.conditional_cov.sum(axis=0),
        )

    def with_phi(self, phi: Floats) -> "StateSpace":
        return replace(self, phi=phi)

    def correlations(self, innovations: Floats) -> tuple[Floats, Floats]:
        """Each era's correlation matrix and standard deviations."""
        rooted = innovations * np.sqrt(self.weights)[:, None]
        sums = self.conditional_cov + np.stack(
            [rooted[rows].T @ rooted[rows] for rows in self.eras.rows()]
        )
        sharing = self.eras.sharing / (self.eras.sharing @ np.diff(self.eras.edges))[:, None]
        covariances = np.tensordot(sharing, sums, 1) if len(sums) > 1 else sums * sharing
        variances = np.einsum("eii->ei", covariances)
        variances += _LEAST_VARIANCE
        spreads = np.sqrt(variances)
        covariances /= spreads[:, :, None] * spreads[:, None, :]
        return covariances, spreads

    def fit_em(self, shrink: Shrinkage, rounds: int, progress: Progress) -> "StateSpace":
        """Each round fits the covariance to the present fills, and then the fills to it.

        It stops before `rounds` if the fills have converged.
        """
        model, earlier = self, self.values
        lives = Lifetimes.of(self.missing, self.phi, self.eras)
        gaps = _Gaps.of(lives.gaps if lives else self.missing)
        for done in range(rounds):
            progress.check()
            latest = model.values
            if done > 1:
                model = replace(model, values=latest + _MOMENTUM * (latest - earlier))
            earlier = latest
            innovations = model.innovations()
            correlations, spreads = model.correlations(innovations)
            shrunk, inverses = zip(*(inverted(shrink(each)) for each in correlations), strict=True)
            sizes = spreads[:, :, None] * spreads[:, None, :]
            model = replace(model, covariances=shrunk * sizes, precisions=inverses / sizes)
            model = model._conditioned(innovations, gaps, lives)
            if model._moved_from(latest) < _TOLERANCE:
                break
        return model

    def _moved_from(self, values: Floats) -> float:
        """The root mean square change of a filled innovation, in the column where it is largest."""
        change = self._differenced(self.values - values)
        squares = np.einsum("tj,tj->j", change[1:], change[1:])
        return float(np.sqrt(np.max(squares / self.missing.sum(axis=0).clip(_FEW_GAPS))))

    @classmethod
    def under(cls, mean: Floats, precisions: Floats, values: Floats) -> "StateSpace":
        """Independent rows, with NaN for gaps, conditioned on a model that is already fitted."""
        missing = np.isnan(values)
        model = cls.start(np.where(missing, mean, values), missing, np.zeros(len(mean), bool))
        model = replace(model, precisions=precisions)
        return model._conditioned(model.values - mean, _Gaps.of(model.missing), None)

    def fill_variances(self) -> Floats:
        """Of every fill of a model that has been improved."""
        if (lives := Lifetimes.of(self.missing, self.phi, self.eras)) is None:
            return self.variances[1:]
        return (self.variances + lives.variances(self.covariances, self.weights, self.phi))[1:]

    def for_drawing(self) -> "StateSpace":
        """Without the large arrays that `drawn` does not need."""
        nothing = np.empty(0)
        return replace(self, values=nothing, information=nothing, variances=nothing)

    def drawn(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Errors that the fills could have together, and each one's variance. For a single era."""
        # With Normal(0, w P) as the gradient, the step has the gaps' conditional covariance.
        information = (
            random.normal(size=self.missing.shape) @ np.linalg.cholesky(self.precisions[0]).T
        )
        information *= np.sqrt(self.weights)[:, None]
        steps, variances, _ = self._solved(
            information, self.precisions, self.eras, _Gaps.of(self.missing)
        )
        return steps[1:], variances[1:]

    def _solved(
        self, gradient: Floats, precisions: Floats, segments: Segments, gaps: _Gaps
    ) -> tuple[Floats, Floats, Floats]:
        """From the gradient in the innovations: the gaps' steps, variances and covariance."""
        if self.phi.any():
            gradient[:-1] -= self.phi * gradient[1:]
        conditional_cov, (steps, variances) = (
            np.zeros(precisions.shape),
            np.zeros((2, *gradient.shape)),
        )
        parameters = precisions, segments.of_row, self.weights, self.phi
        steps.ravel()[gaps.places], variances.ravel()[gaps.places] = condition_gaps(
            gradient, *parameters, gaps.starts, gaps.columns, conditional_cov
        )
        return steps, variances, conditional_cov

    def _conditioned(
        self, innovations: Floats, gaps: _Gaps, lives: Lifetimes | None
    ) -> "StateSpace":
        """Uses `innovations` up."""
        segments = lives.segments if lives else self.eras
        precisions = lives.precisions(self.covariances) if lives else self.precisions
        gradient = segments.product(innovations, precisions)
        gradient *= -self.weights[:, None]
        steps, variances, conditional_cov = self._solved(gradient, precisions, segments, gaps)
        innovations += self._differenced(steps)
        information = segments.product(innovations, precisions)
        if lives:
            steps += lives.steps(
                self.eras.product(information, self.covariances) - innovations, self.phi
            )
            conditional_cov = lives.conditional_cov(self.covariances, precisions, conditional_cov)
        if self.phi.any():
            conditional_cov = (conditional_cov + conditional_cov.transpose(0, 2, 1)) / 2
        known = len(self.phi) - np.count_nonzero(self.missing, axis=1)
        weights = (_DOF + known) / (_DOF + np.einsum("tj,tj->t", innovations, information))
        weights[0] = 0
        weights /= weights[1:].mean()
        steps += self.values
        return replace(
            self,
            values=steps,
            weights=weights,
            conditional_cov=conditional_cov,
            information=information,
            variances=variances,
        )

    def _differenced(self, values: Floats) -> Floats:
        """`x[t] − phi * x[t − 1]`."""
        if not self.phi.any():
            return values
        rest = values.copy()
        rest[1:] -= self.phi * values[:-1]
        return rest

    def loo_residuals(self) -> Floats:
        """Leave-one-out residuals: each innovation given the rest of its row, `(P e)ⱼ / Pⱼⱼ`."""
        loo_residuals: Floats = (
            self.information / np.einsum("eii->ei", self.precisions)[self.eras.of_row]
        )
        return loo_residuals[1:]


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
