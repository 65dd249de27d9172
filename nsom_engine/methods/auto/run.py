"""One run: hide cells, let every member predict them, learn the weights, and blend."""

from dataclasses import replace
from functools import partial

import numpy as np

from nsom_engine.data.gaps import Cells, without
from nsom_engine.data.outliers import mask_outliers, outliers_masked
from nsom_engine.job import Estimate, Job, Trial
from nsom_engine.methods.auto.base import BUDGETS, Predictions, Task
from nsom_engine.methods.auto.baselines import rival_estimates
from nsom_engine.methods.auto.blend import Stacked, StackedRows, stack
from nsom_engine.methods.auto.maps import MapSearch, final_maps
from nsom_engine.methods.auto.members import MEMBERS
from nsom_engine.methods.auto.regressions import model_spreads
from nsom_engine.methods.auto.relative import in_sheet_units
from nsom_engine.models.magnitudes import Magnitudes
from nsom_engine.models.row_order import ordered_columns
from nsom_engine.results.evidence import MemberPredictions, MemberWeight
from nsom_engine.results.reindex import FramePositions
from nsom_engine.support.arrays import Floats, Mask, blocks
from nsom_engine.support.threads import Context
from nsom_engine.validation.intervals import (
    error_features_for,
    with_disagreement,
    with_spreads,
)
from nsom_engine.validation.masks import (
    TwinHider,
    can_validate,
    come_in_runs,
    gap_proneness,
    learning_rows,
    learning_window,
    panel_folds,
    shifted_folds,
    table_folds,
)
from nsom_engine.validation.ranking import category_trials


def fill(job: Job) -> Estimate:
    magnitudes = None if job.index.has_time else Magnitudes.of(job.values, job.indicators)
    if magnitudes is None:
        with outliers_masked(job.values, job.levels, job.trusted, job.context.progress):
            task = _task(job, np.zeros_like(job.indicators))
            return _fill(task, task.learning)
    values = mask_outliers(magnitudes.apply(job.values), job.levels, job.trusted)
    logged = replace(job, values=values)
    task = _task(logged, magnitudes.spanning)
    shown = np.where(np.isnan(task.learning), np.nan, job.values[task.rows])
    return in_sheet_units(_fill(task, shown), job, magnitudes)


def _task(job: Job, spanning: Mask) -> Task:
    random, has_time = job.context.branch("folds").random(), job.index.has_time
    known = ~np.isnan(job.values)
    ordered = _ordered(job)
    in_runs = come_in_runs(job.wanted[:, ordered])
    if has_time:
        rows = learning_window(known, job.wanted)
    else:
        rows = learning_rows(known, random, in_runs=in_runs)
    learning, folds = job.values[rows], []
    # A panel's gaps move between columns, which would tear a category's apart.
    observed = ~np.isnan(learning) & ~(job.indicators & has_time)
    if can_validate(observed) and job.wanted[rows].any():
        budget = BUDGETS[job.settings.effort]
        count = job.settings.maps.folds or budget.folds(learning.size, has_time)
        wanted = job.wanted[rows]
        if has_time or in_runs:
            folds = (panel_folds if has_time else shifted_folds)(observed, wanted, count, random)
        else:
            folds = table_folds(observed, wanted, count, random, gap_proneness(learning, wanted))
        twins = TwinHider(job, observed, rows)
        folds = [twins.widened(cells, random) for cells in folds]
    task = Task(job, rows, learning, folds, ordered, spanning)
    task.members = [member for member in MEMBERS if member.suits(task)]
    return task


def _ordered(job: Job) -> Mask:
    """None, unless one with gaps is. A model that is kept must fill each row on its own."""
    none = np.zeros(job.values.shape[1], bool)
    if job.index.has_time or job.keeps_model:
        return none
    ordered = ordered_columns(job.values)
    return ordered if (ordered & job.wanted.any(axis=0)).any() else none


def _fill(task: Task, shown: Floats) -> Estimate:
    """The final maps are of `shown`: the task's rows, in the sheet's units."""
    job, progress = task.job, task.job.context.progress
    progress.begin("Sizing the maps", until=0.12)
    search = task.shared(MapSearch).search if task.folds else None
    progress.begin("Training the final maps", until=0.2)
    evidence = final_maps(job, shown, search)
    evidence = FramePositions.of_rows(task.rows, job.values.shape).evidence(evidence)

    progress.begin("Testing ways to fill", until=0.94)
    predictors = {m.id: p for m in task.members if job.keeps_model and (p := m.row_predictor(task))}
    members = [member for member in task.members if member.id in predictors or not job.keeps_model]
    signals = [task.shared(member.predict) for member in members if member.signals_error]
    spreads = model_spreads(task) if job.index.has_time else None

    progress.begin("Blending", until=0.98)
    # On a large sheet, the two halves at once would take too much memory.
    measuring = job.context.meanwhile(
        partial(_error_features, task, signals, spreads),
        aside=bool(task.folds) and task.learns_from_all,
    )
    predictions = {member.id: task.shared(member.predict) for member in members}
    progress.check()
    stacked, trial, features = stack(task, predictions), None, None
    if task.folds:
        trial = _trial(task, stacked)
        of_hidden, features = next(measuring)
        trial = replace(trial, error_features=of_hidden[task.scored])
    record = stacked.predictions
    evidence = replace(evidence, weights=_mean_weights(task, record), predictions=record)
    evidence = replace(evidence, categories=category_trials(job, trial))
    model = StackedRows(predictors, stacked.stacker) if predictors else None
    return Estimate(stacked.fills, trial, evidence, (), model, features)


def _trial(task: Task, stacked: Stacked) -> Trial:
    rivals = rival_estimates(task) | task.shared(MapSearch).rivals()
    estimates = {rival: made[task.scored] for rival, made in rivals.items()}
    cells = task.rows[task.hidden[0][task.scored]], task.hidden[1][task.scored]
    return Trial(cells, {**estimates, task.job.method: stacked.out_of_fold})


def _mean_weights(task: Task, record: MemberPredictions) -> tuple[MemberWeight, ...]:
    """Heaviest first."""
    by_id = {member.id: member for member in task.members}
    shares = np.bincount(record.sets) @ record.weights / len(record.sets)
    weights = (
        MemberWeight(by_id[member].title, by_id[member].description, float(share), member)
        for member, share in zip(record.members, shares, strict=True)
    )
    return tuple(sorted(weights, key=lambda member: -member.weight))


def _error_features(
    task: Task, signals: list[Predictions], spreads: Predictions | None, context: Context
) -> tuple[Floats, Floats]:
    """For the hidden cells and for the wanted ones. Where members disagree, errors are large."""
    levels = task.job.levels if task.index.has_time else None

    def of(visible: Floats, cells: Cells, made: list[Floats], deviations: Floats | None) -> Floats:
        parts = blocks(len(cells[0]), len(made))
        medians = np.concatenate([np.median([m[part] for m in made], axis=0) for part in parts])
        features = error_features_for(visible, cells, medians, levels, context)
        features = features if deviations is None else with_spreads(features, deviations)
        apart = sum(np.abs(each - medians) / len(made) for each in made)
        return with_disagreement(features, np.asarray(apart))

    hidden, start = [], 0
    for cells in task.folds:
        own = slice(start, start := start + len(cells[0]))
        made = [each.out_of_fold[own] for each in signals]
        deviations = spreads.out_of_fold[own] if spreads else None
        hidden.append(of(without(task.learning, cells), cells, made, deviations))
    final, deviations = [each.final for each in signals], spreads.final if spreads else None
    return np.vstack(hidden), of(task.values, task.wanted, final, deviations)
