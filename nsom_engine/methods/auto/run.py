"""One run: hide cells, let every member estimate them, learn the weights, and blend."""

from dataclasses import replace
from functools import partial

import numpy as np

from nsom_engine.data.outliers import wild_set_aside
from nsom_engine.imputation.reindex import FramePositions
from nsom_engine.job import Cells, Estimate, Job, Trial, without
from nsom_engine.methods.auto.effort import BUDGETS
from nsom_engine.methods.auto.maps import MapStudy, final_maps
from nsom_engine.methods.auto.members import Family, Member, Task, Votes
from nsom_engine.methods.auto.panel import regression_votes
from nsom_engine.methods.auto.regressions import PEERS, QUICK_REGRESSIONS, REGRESSIONS
from nsom_engine.methods.auto.table import BlendedRows, table_votes
from nsom_engine.methods.auto.weighing import weigh, weigh_equally
from nsom_engine.registry import METHODS
from nsom_engine.results.evidence import MemberWeight
from nsom_engine.support.arrays import Floats, Integers, Mask, blocks
from nsom_engine.support.threads import Context
from nsom_engine.validation.error_features import hints_for, with_disagreement, with_spreads
from nsom_engine.validation.masks import (
    TwinHider,
    can_validate,
    learning_rows,
    learning_stretch,
    panel_folds,
    table_folds,
)
from nsom_engine.validation.ranking import baseline_estimates

_MEAN = Member(METHODS["mean"].title, "The column’s own average.")
_LINE = Member(METHODS["interpolate"].title, "A straight line across the gap.")
_TALL, _NARROW = 50, 40
"""Rows for each column, and columns."""


def fill(job: Job) -> Estimate:
    with wild_set_aside(job.values, job.paths, job.context.progress):
        return _fill(job)


def _fill(job: Job) -> Estimate:
    progress = job.context.progress
    paths = job.paths if job.index.has_time else None
    task, rows = _task(job)
    progress.begin("Sizing the maps", until=0.12)
    study = MapStudy(job, task) if task.folds else None
    progress.begin("Training the final maps", until=0.2)
    evidence = final_maps(job, task.learning, study.search if study else None)
    evidence = FramePositions.of_rows(rows, job.values.shape).evidence(evidence)
    progress.begin("Testing ways to fill", until=0.94)
    spreads = models = None
    if job.index.has_time:
        family, spreads = _panel_votes(job, task)
    else:
        trees = BUDGETS[job.settings.effort].trees
        family, models = table_votes(task, trees, job.context.branch("table"), 1)
    fitted = list(family.values())

    progress.begin("Blending", until=0.98)
    trial = hints = verdict = None
    if study:
        # On a large sheet, the two halves at once would take too much memory.
        hinting = job.context.meanwhile(
            partial(_hints, task, fitted, spreads, paths), aside=task.learns_from_all
        )
        simple = _simple_votes(job, task, rows)
        if job.index.has_time and task.learns_from_all:
            family |= study.votes(task.wanted)
        family |= simple if job.index.has_time else {_MEAN: simple[_MEAN]}
        progress.check()
        verdict = weigh(task, family, paths)
        fills, ballot = verdict.fills, verdict.ballot
        rivals = {member.title: votes.tested for member, votes in simple.items()} | study.rivals()
        estimates = {title: tested[task.scored] for title, tested in rivals.items()}
        cells = rows[task.hidden[0][task.scored]], task.hidden[1][task.scored]
        tested_hints, hints = next(hinting)
        trial = Trial(cells, {**estimates, job.title: verdict.tested}, tested_hints[task.scored])
    else:
        fills, ballot = weigh_equally(task, family)
    shares = np.bincount(ballot.sets) @ ballot.weights / len(ballot.sets)
    weights = [
        MemberWeight(member.title, member.description, float(share))
        for member, share in zip(family, shares, strict=True)
    ]
    weights.sort(key=lambda member: -member.weight)
    model = BlendedRows(models, verdict.weigher if verdict else None) if models else None
    evidence = replace(evidence, weights=tuple(weights), ballot=ballot)
    return Estimate(fills, trial, evidence, (), model, hints)


def _panel_votes(job: Job, task: Task) -> tuple[Family, Votes]:
    """A tall panel has rows enough for a table's members as well as its own."""
    budget, (length, width) = BUDGETS[job.settings.effort], task.values.shape
    members = list(REGRESSIONS if budget.every_regression else QUICK_REGRESSIONS)
    is_tall = bool(task.folds) and length >= _TALL * max(width, 10) and width <= _NARROW
    family, spreads = regression_votes(
        job, task, members if task.folds else [PEERS], 1 - 0.6 * is_tall
    )
    if is_tall:
        family |= table_votes(task, budget.trees, job.context.branch("table"), 0.6)[0]
    return family, spreads


def _task(job: Job) -> tuple[Task, Integers]:
    random = job.context.branch("folds").random()
    values, known = job.values, ~np.isnan(job.values)
    rows = (
        learning_stretch(known, job.wanted) if job.index.has_time else learning_rows(known, random)
    )
    learning, folds = values[rows], []
    # A panel's gaps move between columns, which would tear a category's apart.
    observed = ~np.isnan(learning) & ~(job.indicators & job.index.has_time)
    if can_validate(observed) and job.wanted[rows].any():
        count = job.settings.maps.folds or BUDGETS[job.settings.effort].folds(
            learning.size, job.index.has_time
        )
        hide = panel_folds if job.index.has_time else table_folds
        twins = TwinHider(job, observed, rows)
        folds = [twins.widened(c, random) for c in hide(observed, job.wanted[rows], count, random)]
    return Task(values, job.gaps, learning, folds), rows


def _simple_votes(job: Job, task: Task, rows: Integers) -> Family:
    days = None if job.index.time is None else job.index.time[rows]
    tested = [baseline_estimates(without(task.learning, c), days, c) for c in task.folds]
    final = baseline_estimates(task.values, job.index.time, task.wanted)
    return {
        member: Votes(np.concatenate([fold[member.title] for fold in tested]), final[member.title])
        for member in (_MEAN, _LINE)
    }


def _hints(
    task: Task, fitted: list[Votes], spreads: Votes | None, paths: Mask | None, context: Context
) -> tuple[Floats, Floats]:
    """For the hidden cells and for the wanted ones. Where members disagree, errors are large."""

    def of(visible: Floats, cells: Cells, votes: list[Floats], deviations: Floats | None) -> Floats:
        parts = blocks(len(cells[0]), len(votes))
        medians = np.concatenate([np.median([v[part] for v in votes], axis=0) for part in parts])
        hints = hints_for(visible, cells, medians, paths, context)
        hints = hints if deviations is None else with_spreads(hints, deviations)
        apart = sum(np.abs(each - medians) / len(votes) for each in votes)
        return with_disagreement(hints, np.asarray(apart))

    hidden, start = [], 0
    for cells in task.folds:
        own = slice(start, start := start + len(cells[0]))
        votes, deviations = (
            [v.tested[own] for v in fitted],
            spreads.tested[own] if spreads else None,
        )
        hidden.append(of(without(task.learning, cells), cells, votes, deviations))
    final = [votes.final for votes in fitted]
    return np.vstack(hidden), of(
        task.values, task.wanted, final, spreads.final if spreads else None
    )
