"""Runs the regressions on every fold of a panel, and on the panel itself, patch by patch."""

import numpy as np

from nsom_engine.job import Job, without
from nsom_engine.methods.auto.members import Family, Member, Task, Votes
from nsom_engine.methods.auto.patches import Patch, batches, patches_of
from nsom_engine.methods.auto.regressions import REGRESSIONS, SharedFit
from nsom_engine.settings import Quantity
from nsom_engine.support.threads import Context

_SHARED_FIT_WORK = 0.3


def regression_votes(
    job: Job, task: Task, members: list[Member], share: float
) -> tuple[Family, Votes]:
    """Also the standard deviation that the shared fit gives each estimate."""
    outputs = [*(REGRESSIONS[member] for member in members), SharedFit.spreads]
    returns, paths = job.holding(Quantity.RETURN, Quantity.LEVEL), job.paths
    of_folds = job.context.each(
        lambda cells, inner: patches_of(without(task.learning, cells), cells, paths, inner),
        task.folds,
        aside=True,
    )
    final = patches_of(task.values, task.wanted, paths, job.context)
    fits = [(number, patch) for number, own in enumerate((*of_folds, final)) for patch in own]
    targets = [*task.folds, task.wanted]
    estimates = [np.empty((len(outputs), len(rows))) for rows, _ in targets]

    def share_fit(fit: tuple[int, Patch], context: Context) -> SharedFit:
        columns = fit[1].columns
        return SharedFit(fit[1].values, paths[columns], returns[columns], context)

    def vote(work: tuple[tuple[int, Patch], SharedFit, int], _: Context) -> None:
        (number, patch), shared, member = work
        estimates[number][member, patch.places] = outputs[member](shared)[patch.cells]

    for first, batch in batches(fits, max(patch.size for _, patch in fits)):
        context, work = job.context.branch("panel", first), share * len(batch) / len(fits)
        shared = list(context.each(share_fit, batch, work * _SHARED_FIT_WORK))
        votes = [(*fit, m) for fit in zip(batch, shared, strict=True) for m in range(len(outputs))]
        list(context.each(vote, votes, work * (1 - _SHARED_FIT_WORK)))
        del shared, votes
    tested = np.hstack([np.empty((len(outputs), 0)), *estimates[:-1]])
    *by_member, spreads = map(Votes, tested, estimates[-1])
    return dict(zip(members, by_member, strict=True)), spreads
