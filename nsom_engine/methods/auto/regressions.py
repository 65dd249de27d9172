"""The members that regress a panel's series on each other. All start from one shared fit."""

from collections.abc import Callable

import numpy as np

from nsom_engine.methods.auto.members import Member
from nsom_engine.methods.auto.peers import closeness_on_maps
from nsom_engine.models.autoregression import doubtful_alphas, expected_surprises
from nsom_engine.models.covariance import (
    beside_a_factor,
    pooled,
    sparse,
    toward_identity,
    toward_peers,
)
from nsom_engine.models.eras import Eras
from nsom_engine.models.innovations import ShockView
from nsom_engine.models.interpolation import persistence
from nsom_engine.models.state_space import Chain, Shrinkage
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.threads import Context

# How many usual sizes a shock may reach before it is held in.
REACH, _FULL_REACH = 6, 40
_ERAS, _ERA_REACH, _FEWEST_ROWS_IN_ERA = 6, 0.15, 6


class SharedFit:
    def __init__(
        self, values: Floats, paths: Mask, returns: Mask, context: Context, rounds: int = 14
    ) -> None:
        """`returns` marks the columns, paths included, whose shocks are returns."""
        self.values, self._returns, self._progress = values, returns, context.progress
        self.view = view = ShockView.of(values, paths, REACH)
        self.closeness = closeness_on_maps(view.shocks, context)
        start = Chain.start(view.standard, ~view.known, paths)
        self.chain = self.improved(start, toward_peers(0.6, self.closeness), rounds)

    def improved(self, chain: Chain, shrink: Shrinkage, rounds: int) -> Chain:
        return chain.improved(shrink, rounds, self._progress)

    def by_era(self) -> Chain:
        rows = len(self.chain.values)
        count = int(np.clip(rows // _FEWEST_ROWS_IN_ERA, 1, _ERAS))
        return self.chain.in_eras(Eras.split(rows, count, _ERA_REACH))

    def on_peers_by_era(self) -> Chain:
        shrink = beside_a_factor(sparse(0.15 * (1 - 0.7 * self.closeness), fading=0.15))
        return self.improved(self.by_era(), shrink, 1)

    def on_own_last_value(self) -> Chain:
        # A middling persistence is partly the other series' doing; one near 1 is the series' own.
        carry = persistence(self.view.standard, self.view.known)
        carry = np.where(self.view.paths, 1, carry * (0.75 + 0.25 * carry**4))
        return self.improved(self.chain.with_carry(carry), sparse(0.04, fading=0.2), 3)

    def spreads(self) -> Floats:
        """The standard deviation that the model gives each fill, in the sheet's units."""
        levels = np.where(self.view.logged, self.view.restore(self.chain.fills), 1)
        variances = self.chain.fill_variances() * self._understatement()
        spreads: Floats = np.sqrt(variances) * self.view.spread * levels
        return spreads

    def _understatement(self) -> Floats:
        """EM is slow to learn a nearly empty series' variance; its known shocks show how slow."""
        chain, known = self.chain, ~np.isnan(self.view.shocks)
        squares = np.einsum("t,tj,tj->j", chain.weights[1:], chain.pull[1:] ** 2, known)
        ratios: Floats = squares / known.sum(axis=0).clip(1) / chain.precisions[0].diagonal()
        return ratios.clip(1)

    def finished(self, chain: Chain, history: bool = True, view: ShockView | None = None) -> Floats:
        view = view or self.view
        known = ~np.isnan(view.shocks)
        nudges = expected_surprises(chain, known) if history else np.zeros(known.shape)
        if np.array_equal(chain.carry, self.view.paths):
            alphas = doubtful_alphas(chain, view.means * self._returns, known.sum(axis=0))
            nudges -= alphas * self._returns
        return view.restore(chain.fills, nudges)


Regression = Callable[[SharedFit], Floats]


def _on_peers(fit: SharedFit) -> Floats:
    return fit.finished(fit.chain)


def _on_peers_by_era(fit: SharedFit) -> Floats:
    return fit.finished(fit.on_peers_by_era())


def _on_pooled_peers(fit: SharedFit) -> Floats:
    chain = fit.improved(fit.chain, pooled(0.25, sparse(0.07, fading=0.2)), 2)
    return fit.finished(chain, history=False)


def _on_all(fit: SharedFit) -> Floats:
    return fit.finished(fit.improved(fit.chain, toward_identity(0.001), 4))


def _on_all_by_era(fit: SharedFit) -> Floats:
    return fit.finished(fit.improved(fit.by_era(), toward_identity(0.02), 2))


def _on_figures_as_reported(fit: SharedFit) -> Floats:
    no_paths = np.zeros_like(fit.view.paths)
    view = ShockView.of(fit.values, no_paths, _FULL_REACH)
    guess = view.starting_from(fit.view.restore(fit.chain.fills))
    chain = fit.improved(Chain.start(guess, ~view.known, no_paths), sparse(0.01, fading=0.02), 3)
    return fit.finished(chain, view=view)


def _on_own_last_value(fit: SharedFit) -> Floats:
    return fit.finished(fit.on_own_last_value())


PEERS = Member("Peer regression", "The L-SOM’s peers on that date, and the series’ own history.")
QUICK_REGRESSIONS: dict[Member, Regression] = {
    PEERS: _on_peers,
    Member("Peers by era", "A few of the L-SOM’s peers, as they moved around that time."): (
        _on_peers_by_era
    ),
    Member("Own history", "Carries over the series’ last and next values."): _on_own_last_value,
}
REGRESSIONS: dict[Member, Regression] = QUICK_REGRESSIONS | {
    Member("Pooled peers", "Borrows how the most similar series relate to the rest."): (
        _on_pooled_peers
    ),
    Member("Plain regression", "All the other series on that date."): _on_all,
    Member("Regression by era", "All the other series, as they moved around that time."): (
        _on_all_by_era
    ),
    Member("Reported figures", "Regresses NAVs as levels, and takes extremes at face value."): (
        _on_figures_as_reported
    ),
}
