"""Runs the regressions on every fold of a panel, and on the panel itself, group by group."""

import numpy as np

from nsom_engine.job import Job, without
from nsom_engine.methods.auto.groups import Group, groups_of
from nsom_engine.methods.auto.members import Family, Member, Task, Votes
from nsom_engine.methods.auto.regressions import REGRESSIONS, SharedFit
from nsom_engine.parallel import Context
from nsom_engine.settings import Quantity

_SHARED_FIT_WORK = 0.3
_FITS_AT_ONCE = 16


def regression_votes(
    job: Job, task: Task, members: list[Member], share: float
) -> tuple[Family, Votes]:
    """Also the standard deviation that the shared fit gives each estimate."""
    outputs = [*(REGRESSIONS[member] for member in members), SharedFit.spreads]
    returns = job.holding(Quantity.RETURN, Quantity.LEVEL)
    paths = job.paths
    sheets = [*(without(task.values, cells) for cells in task.folds), task.values]
    targets = [*task.folds, task.wanted]
    fits = [(n, group) for n, sheet in enumerate(sheets) for group in groups_of(sheet, paths)]
    estimates = [np.empty((len(outputs), len(rows))) for rows, _ in targets]

    def share_fit(fit: tuple[int, Group], context: Context) -> SharedFit:
        columns = fit[1].columns
        values = np.ascontiguousarray(sheets[fit[0]][:, columns])
        return SharedFit(values, paths[columns], returns[columns], context)

    def vote(work: tuple[tuple[int, Group], SharedFit, int], _: Context) -> None:
        (number, group), shared, member = work
        places, cells = group.within(targets[number], len(paths))
        estimates[number][member, places] = outputs[member](shared)[cells]

    for first in range(0, len(fits), _FITS_AT_ONCE):
        batch, context = fits[first : first + _FITS_AT_ONCE], job.context.branch("panel", first)
        work = share * len(batch) / len(fits)
        shared = list(context.each(share_fit, batch, work * _SHARED_FIT_WORK))
        votes = [(*fit, m) for fit in zip(batch, shared, strict=True) for m in range(len(outputs))]
        list(context.each(vote, votes, work * (1 - _SHARED_FIT_WORK)))
    tested = np.hstack([np.empty((len(outputs), 0)), *estimates[:-1]])
    *by_member, spreads = map(Votes, tested, estimates[-1])
    return dict(zip(members, by_member, strict=True)), spreads
