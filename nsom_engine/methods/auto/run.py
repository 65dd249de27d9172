"""One run: hide cells, let every member estimate them, learn the weights, and blend."""

from dataclasses import replace

import numpy as np

from nsom_engine.arrays import Integers, Mask
from nsom_engine.evidence import MemberWeight
from nsom_engine.job import Estimate, Job, Trial, without
from nsom_engine.methods import METHODS
from nsom_engine.methods.auto.effort import BUDGETS
from nsom_engine.methods.auto.maps import MapStudy, final_maps
from nsom_engine.methods.auto.members import Family, Member, Task, Votes
from nsom_engine.methods.auto.panel import regression_votes
from nsom_engine.methods.auto.regressions import PEERS, QUICK_REGRESSIONS, REGRESSIONS
from nsom_engine.methods.auto.table import table_votes
from nsom_engine.methods.auto.weighing import weigh
from nsom_engine.placing import Placement
from nsom_engine.preparing.wild import wild_cells
from nsom_engine.settings import Quantity
from nsom_engine.validation.baselines import baseline_estimates
from nsom_engine.validation.masks import can_validate
from nsom_engine.validation.sampling import learning_rows
from nsom_engine.validation.shaped_masks import panel_folds, table_folds

_MEAN = Member(METHODS["mean"].title, "The column’s own average.")
_LINE = Member(METHODS["interpolate"].title, "A straight line across the gap.")
_TALL = 50
"""Rows for each column."""


def fill(job: Job) -> Estimate:
    progress = job.context.progress
    paths = np.isin(job.quantities, [Quantity.LEVEL]) & job.is_panel
    task, rows = _task(job, paths)
    progress.begin("Sizing the maps", until=0.12)
    study = MapStudy(job, task) if task.folds else None
    progress.begin("Training the final maps", until=0.2)
    evidence = final_maps(job, task.learning, study.search if study else None)
    evidence = Placement(rows, np.arange(len(paths)), job.values.shape).evidence(evidence)
    progress.begin("Testing ways to fill", until=0.96)
    family = _model_votes(job, task, paths)

    progress.begin("Blending", until=1)
    values, trial = np.full(job.values.shape, np.nan), None
    if study:
        simple = _simple_votes(job, task)
        family |= (study.votes(task.wanted) | simple) if job.is_panel else {_MEAN: simple[_MEAN]}
        verdict = weigh(task, family, paths if job.is_panel else None)
        values[task.wanted], shares = verdict.fills, verdict.shares
        rivals = {member.title: votes.tested for member, votes in simple.items()} | study.rivals()
        estimates = {title: tested[task.scored] for title, tested in rivals.items()}
        cells = rows[task.hidden[0][task.scored]], task.hidden[1][task.scored]
        trial = Trial(cells, {**estimates, METHODS["auto"].title: verdict.tested})
    else:
        shares = np.full(len(family), 1 / len(family))
        values[task.wanted] = shares @ [votes.final for votes in family.values()]
    weights = [
        MemberWeight(member.title, member.description, float(share))
        for member, share in zip(family, shares, strict=True)
    ]
    weights.sort(key=lambda member: -member.weight)
    return Estimate(values, trial, replace(evidence, weights=tuple(weights)))


def _model_votes(job: Job, task: Task, paths: Mask) -> Family:
    """A tall panel has rows enough for a table's members as well as its own."""
    budget, (length, width) = BUDGETS[job.settings.effort], task.values.shape
    if not job.is_panel:
        return table_votes(task, budget.trees, job.context.branch("table"), 1)
    members = list(REGRESSIONS if budget.every_regression else QUICK_REGRESSIONS)
    if not task.folds:
        return regression_votes(job, task, paths, [PEERS], 1)
    if length < _TALL * max(width, 10):
        return regression_votes(job, task, paths, members, 1)
    family = regression_votes(job, task, paths, members, 0.4)
    return family | table_votes(task, budget.trees, job.context.branch("table"), 0.6)


def _task(job: Job, paths: Mask) -> tuple[Task, Integers]:
    random = job.context.branch("folds").random()
    values = np.where(wild_cells(job.values, paths), np.nan, job.values)
    rows = np.arange(len(values)) if job.is_panel else learning_rows(~np.isnan(values), random)
    learning, folds = values[rows], []
    if can_validate(learning) and job.wanted[rows].any():
        count = BUDGETS[job.settings.effort].folds(learning.size)
        hide = panel_folds if job.is_panel else table_folds
        folds = hide(
            ~np.isnan(learning), job.wanted[rows], job.settings.maps.folds or count, random
        )
    wanted_rows, wanted_columns = np.nonzero(job.wanted)
    return Task(values, (wanted_rows, wanted_columns), learning, folds), rows


def _simple_votes(job: Job, task: Task) -> Family:
    tested = [baseline_estimates(without(task.learning, c), job.days, c) for c in task.folds]
    final = baseline_estimates(task.values, job.days, task.wanted)
    return {
        member: Votes(np.concatenate([fold[member.title] for fold in tested]), final[member.title])
        for member in (_MEAN, _LINE)
    }
