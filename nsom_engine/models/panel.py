"""The central model of a panel: `state_space` fitted to its innovations, shrunk toward peers.

The members that regress series on each other, past only, draws and the split of quarters all start
from this fit, and go on with a few rounds of EM under their own shrinkage. Peers come from L-SOMs:

    closeness[i, j] = mean over maps of exp(−(grid distance / (0.15 side))² / 2)

`finished` makes two adjustments to the conditional means. The leave-one-out residuals r,
standardised and clipped to ±3, are predicted from those of the dates around, by a ridge regression
on one average for each decay:

    average[t] = Σ decay^(|t − u| − 1) r[u] / (1 + Σ decay^(|t − u| − 1))    over known u ≠ t

And each return's alpha is shrunk toward 0. With P the precision and n the known innovations:

    alpha = (P mean)[j] / P[j, j],  t² = n alpha² P[j, j],  removed = 0.7 alpha / (1 + t² / 6)

The constants were chosen with the cases of docs/benchmarks.md in view.
"""

import numpy as np

from nsom_engine.models.covariance import beside_a_factor, sparse, toward_peers
from nsom_engine.models.interpolation import autocorrelation
from nsom_engine.models.segments import Eras
from nsom_engine.models.state_space import Shrinkage, StateSpace
from nsom_engine.models.transforms import InnovationTransform
from nsom_engine.som.robust import Axis, Trainer
from nsom_engine.support.arrays import Floats, Mask, Singles
from nsom_engine.support.compiling import kernel
from nsom_engine.support.threads import Context

# How many usual sizes an innovation may reach before it is winsorised.
REACH = 6
_ROUNDS, _PEER_SHRINKAGE = 14, 0.6
_ERA_PENALTY, _PEERS_DISCOUNT, _ERA_FADING, _ERA_ROUNDS = 0.15, 0.7, 0.15, 1
_AR_PENALTY, _AR_FADING, _AR_ROUNDS = 0.04, 0.2, 3
_AR_SHRINKAGE = 0.25
_ERAS, _ERA_REACH, _FEWEST_ROWS_IN_ERA = 6, 0.15, 6

_MAP_TRAINER = Trainer("online", epochs=6, bootstrap=None)
_MAP_SIDES = (0.45, 0.63, 0.82, 1)
"""As shares of the side that gives each series one unit."""
_MAP_RADIUS = 0.15
_MOST_MAP_ROWS = 2000

_PRIOR_ROWS, _RIDGE = 150, 0.01
_DECAYS = (0.1, 0.6, 0.9)
_FURTHEST = 3
_NOISE_IN_ALPHA = 0.7
_CLEAR_ALPHA = 6
"""The squared t-statistic at which an alpha is shrunk half as much."""


class PanelModel:
    def __init__(
        self, values: Floats, levels: Mask, returns: Mask, context: Context, rounds: int = _ROUNDS
    ) -> None:
        """`returns` marks the columns, levels included, whose innovations are returns."""
        self.values, self._returns, self._progress = values, returns, context.progress
        self.transform = transform = InnovationTransform.of(values, levels, REACH)
        self.closeness = closeness_on_maps(transform.innovations, context)
        start = StateSpace.start(transform.standard, ~transform.known, levels)
        self.model = self.fit_em(start, toward_peers(_PEER_SHRINKAGE, self.closeness), rounds)

    def fit_em(self, model: StateSpace, shrink: Shrinkage, rounds: int) -> StateSpace:
        return model.fit_em(shrink, rounds, self._progress)

    def by_era(self) -> StateSpace:
        rows = len(self.model.values)
        count = int(np.clip(rows // _FEWEST_ROWS_IN_ERA, 1, _ERAS))
        return self.model.in_eras(Eras.split(rows, count, _ERA_REACH))

    def on_peers_by_era(self) -> StateSpace:
        penalties = _ERA_PENALTY * (1 - _PEERS_DISCOUNT * self.closeness)
        shrink = beside_a_factor(sparse(penalties, _ERA_FADING))
        return self.fit_em(self.by_era(), shrink, _ERA_ROUNDS)

    def on_own_last_value(self) -> StateSpace:
        # A middling value is partly the other series' doing; one near 1 is the series' own.
        phi = autocorrelation(self.transform.standard, self.transform.known)
        phi = phi * (1 - _AR_SHRINKAGE + _AR_SHRINKAGE * phi**4)
        phi = np.where(self.transform.levels, 1, phi)
        return self.fit_em(self.model.with_phi(phi), sparse(_AR_PENALTY, _AR_FADING), _AR_ROUNDS)

    def spreads(self) -> Floats:
        """The standard deviation that the model gives each fill, in the sheet's units."""
        sizes = np.where(self.transform.logged, self.transform.restore(self.model.fills), 1)
        variances = self.model.fill_variances() * self._variance_inflation()
        spreads: Floats = np.sqrt(variances) * self.transform.spread * sizes
        return spreads

    def _variance_inflation(self) -> Floats:
        """EM is slow to learn a nearly empty series' variance; its known cells show how slow."""
        model, known = self.model, ~np.isnan(self.transform.innovations)
        squares = np.einsum("t,tj,tj->j", model.weights[1:], model.information[1:] ** 2, known)
        ratios: Floats = squares / known.sum(axis=0).clip(1) / model.precisions[0].diagonal()
        return ratios.clip(1)

    def finished(
        self, model: StateSpace, history: bool = True, transform: InnovationTransform | None = None
    ) -> Floats:
        transform = transform or self.transform
        known = ~np.isnan(transform.innovations)
        adjustments = predicted_residuals(model, known) if history else np.zeros(known.shape)
        if np.array_equal(model.phi, self.transform.levels):
            alphas = alpha_shrinkage(model, transform.means * self._returns, known.sum(axis=0))
            adjustments -= alphas * self._returns
        return transform.restore(model.fills, adjustments)


def closeness_on_maps(innovations: Floats, context: Context) -> Floats:
    """Series × series, from 0 to 1: the neighbourhood weight between their units, over maps."""
    samples = Axis.L.samples(thinned(innovations))
    closeness = np.zeros((samples.count, samples.count))
    for share in _MAP_SIDES:
        side = max(round(share * samples.count**0.5), 2)
        rows, columns = np.divmod(
            _MAP_TRAINER.plain(samples, side, context.branch(side)).best_units, side
        )
        steps = np.arange(side)
        neighbourhood = np.exp(-0.5 * (np.subtract.outer(steps, steps) / (_MAP_RADIUS * side)) ** 2)
        closeness += neighbourhood[rows][:, rows] * neighbourhood[columns][:, columns]
    return closeness / len(_MAP_SIDES)


def thinned(innovations: Floats) -> Singles:
    """Enough rows to tell which series are alike."""
    return innovations[:: -(-len(innovations) // _MOST_MAP_ROWS)].astype(np.float32)


@kernel("f8[:, ::1], f8")
def exponential_sums(values: Floats, decay: float) -> Floats:
    """For each cell, the other cells of its column, weighted by `decay ** (distance - 1)`."""
    length, width = values.shape
    sums, running = np.zeros((length, width)), np.zeros((2, width))
    for t in range(length):
        back = length - 1 - t
        for j in range(width):
            sums[t, j] += running[0, j]
            sums[back, j] += running[1, j]
            running[0, j] = decay * running[0, j] + values[t, j]
            running[1, j] = decay * running[1, j] + values[back, j]
    return sums


def predicted_residuals(model: StateSpace, known: Mask) -> Floats:
    """Predicts what the other series leave unexplained from the same, on the dates around.

    Each series has its own slopes on three moving averages, shrunk toward those of all series.
    """
    present = known.astype(float, order="C")
    weights = present * model.weights[1:, None]
    loo_residuals = model.loo_residuals() * present
    sizes = np.sqrt((weights * loo_residuals**2).sum(axis=0) / (weights.sum(axis=0) + 1e-9)) + 1e-9
    loo_residuals = (loo_residuals / sizes).clip(-_FURTHEST, _FURTHEST)
    averages = np.stack(
        [
            exponential_sums(loo_residuals, decay) / (exponential_sums(present, decay) + 1)
            for decay in _DECAYS
        ]
    )
    weighted = averages * weights
    grams = np.einsum("atj,btj->jab", weighted, averages)
    moments = np.einsum("atj,tj->ja", weighted, loo_residuals)
    prior_weight = _PRIOR_ROWS / (weights.sum() + 1e-9)
    grams += prior_weight * grams.sum(axis=0) + _RIDGE * np.eye(len(_DECAYS))
    moments += prior_weight * moments.sum(axis=0)
    slopes = np.linalg.solve(grams, moments[:, :, None])[:, :, 0]
    expected: Floats = np.einsum("atj,ja->tj", averages, slopes) * sizes
    return expected


def alpha_shrinkage(model: StateSpace, means: Floats, counts: Floats) -> Floats:
    """The part of each series' mean, beyond what its peers explain, that is probably chance.

    `means` is what was taken out of the innovations before the model saw them.
    """
    precision = model.precisions.mean(axis=0)
    alphas = precision @ (means + model.mean_innovation()) / precision.diagonal()
    evidence = alphas**2 * precision.diagonal() * counts
    removed: Floats = alphas * _NOISE_IN_ALPHA / (1 + evidence / _CLEAR_ALPHA)
    return removed
