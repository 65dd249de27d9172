"""The members that regress a panel's series on each other. All refine one shared `PanelModel`.

They differ in how they shrink the correlations, and in their rounds of EM. Those constants were
chosen with the cases of docs/benchmarks.md in view.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nsom_engine.data.gaps import without
from nsom_engine.methods.auto.base import Member, Predictions, Task
from nsom_engine.models.covariance import pooled, sparse, toward_identity
from nsom_engine.models.panel import PanelModel
from nsom_engine.models.patches import Patch, batches, patches_of
from nsom_engine.models.state_space import StateSpace
from nsom_engine.models.transforms import InnovationTransform
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats
from nsom_engine.support.threads import Context

_POOLING, _POOLED_PENALTY, _POOLED_FADING, _POOLED_ROUNDS = 0.25, 0.07, 0.2, 2
_PLAIN_RIDGE, _PLAIN_ROUNDS = 0.001, 4
_ERA_RIDGE, _ERA_ROUNDS = 0.02, 2
_REPORTED_REACH, _REPORTED_PENALTY, _REPORTED_FADING, _REPORTED_ROUNDS = 40, 0.01, 0.02, 3
_SHARED_FIT_WORK = 0.3

Refinement = Callable[[PanelModel], Floats]
"""From the shared fit of a patch to all of its cells, in the sheet's units."""


@dataclass(frozen=True)
class Regression(Member):
    refine: Refinement
    is_quick: bool = False
    """Whether it takes part at the least effort."""
    works_untested: bool = False
    """Whether it takes part on a sheet too small to hide cells in."""

    def suits(self, task: Task) -> bool:
        is_afforded = self.is_quick or task.budget.every_regression
        return task.index.has_time and (is_afforded if task.folds else self.works_untested)

    def predict(self, task: Task) -> Predictions:
        return task.shared(_refined)[self.refine]


def model_spreads(task: Task) -> Predictions:
    """The standard deviation that the shared fit gives each estimate."""
    return task.shared(_refined)[PanelModel.spreads]


def _refined(task: Task) -> dict[Refinement, Predictions]:
    """All at once, patch by patch, so that only a few shared fits are in memory at a time."""
    job, share = task.job, 1 - task.table_share
    outputs = [*(m.refine for m in task.members if isinstance(m, Regression)), PanelModel.spreads]
    returns, levels = job.holding(Quantity.RETURN, Quantity.LEVEL), job.levels
    of_folds = job.context.each(
        lambda cells, inner: patches_of(without(task.learning, cells), cells, levels, inner),
        task.folds,
        aside=True,
    )
    final = patches_of(task.values, task.wanted, levels, job.context)
    fits = [(number, patch) for number, own in enumerate((*of_folds, final)) for patch in own]
    estimates = [np.empty((len(outputs), len(rows))) for rows, _ in (*task.folds, task.wanted)]

    def fit_patch(fit: tuple[int, Patch], context: Context) -> PanelModel:
        columns = fit[1].columns
        return PanelModel(fit[1].values, levels[columns], returns[columns], context)

    def refine(work: tuple[tuple[int, Patch], PanelModel, int], _: Context) -> None:
        (number, patch), shared, output = work
        estimates[number][output, patch.places] = outputs[output](shared)[patch.cells]

    for first, batch in batches(fits, max(patch.size for _, patch in fits)):
        context, work = job.context.branch("panel", first), share * len(batch) / len(fits)
        shared = list(context.each(fit_patch, batch, work * _SHARED_FIT_WORK))
        steps = [(*fit, m) for fit in zip(batch, shared, strict=True) for m in range(len(outputs))]
        list(context.each(refine, steps, work * (1 - _SHARED_FIT_WORK)))
        del shared, steps
    out_of_fold = np.hstack([np.empty((len(outputs), 0)), *estimates[:-1]])
    return dict(zip(outputs, map(Predictions, out_of_fold, estimates[-1]), strict=True))


def _on_peers(fit: PanelModel) -> Floats:
    return fit.finished(fit.model)


def _on_peers_by_era(fit: PanelModel) -> Floats:
    return fit.finished(fit.on_peers_by_era())


def _on_own_last_value(fit: PanelModel) -> Floats:
    return fit.finished(fit.on_own_last_value())


def _on_pooled_peers(fit: PanelModel) -> Floats:
    shrink = pooled(_POOLING, sparse(_POOLED_PENALTY, _POOLED_FADING))
    return fit.finished(fit.fit_em(fit.model, shrink, _POOLED_ROUNDS), history=False)


def _on_all(fit: PanelModel) -> Floats:
    return fit.finished(fit.fit_em(fit.model, toward_identity(_PLAIN_RIDGE), _PLAIN_ROUNDS))


def _on_all_by_era(fit: PanelModel) -> Floats:
    return fit.finished(fit.fit_em(fit.by_era(), toward_identity(_ERA_RIDGE), _ERA_ROUNDS))


def _on_figures_as_reported(fit: PanelModel) -> Floats:
    no_levels = np.zeros_like(fit.transform.levels)
    transform = InnovationTransform.of(fit.values, no_levels, _REPORTED_REACH)
    guess = transform.starting_from(fit.transform.restore(fit.model.fills))
    start = StateSpace.start(guess, ~transform.known, no_levels)
    model = fit.fit_em(start, sparse(_REPORTED_PENALTY, _REPORTED_FADING), _REPORTED_ROUNDS)
    return fit.finished(model, transform=transform)


MEMBERS = (
    Regression(
        "peers",
        "Peer regression",
        "The L-SOM’s peers on that date, and the series’ own history.",
        _on_peers,
        is_quick=True,
        works_untested=True,
    ),
    Regression(
        "peers-by-era",
        "Peers by era",
        "A few of the L-SOM’s peers, as they moved around that time.",
        _on_peers_by_era,
        is_quick=True,
    ),
    Regression(
        "own-history",
        "Own history",
        "Carries over the series’ last and next values.",
        _on_own_last_value,
        is_quick=True,
    ),
    Regression(
        "pooled-peers",
        "Pooled peers",
        "Borrows how the most similar series relate to the rest.",
        _on_pooled_peers,
    ),
    Regression("regression", "Plain regression", "All the other series on that date.", _on_all),
    Regression(
        "regression-by-era",
        "Regression by era",
        "All the other series, as they moved around that time.",
        _on_all_by_era,
    ),
    Regression(
        "reported-figures",
        "Reported figures",
        "Regresses NAVs as levels, and takes extremes at face value.",
        _on_figures_as_reported,
    ),
)
