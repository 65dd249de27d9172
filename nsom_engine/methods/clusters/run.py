"""One run: choose the number of clusters, test it on hidden cells, and fill."""

import numpy as np
from scipy.linalg import eigh

from nsom_engine.cluster_settings import CRITERIA
from nsom_engine.data.gaps import Cells, without
from nsom_engine.data.outliers import mask_outliers
from nsom_engine.job import Estimate, Job, Trial
from nsom_engine.methods.clusters import selection as counting
from nsom_engine.methods.clusters.model import ClusterModel, Learner, Plan
from nsom_engine.methods.clusters.selection import Hidden, hide
from nsom_engine.models.boosting import Target
from nsom_engine.models.clustering.base import log_constant
from nsom_engine.results.evidence import ClusterEvidence, CountSearch, Evidence
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import MOST_ROWS, learning_rows
from nsom_engine.validation.ranking import baseline_estimates, category_trials

_MOST_CELLS = 1_500_000


def fill(job: Job) -> Estimate:
    context, progress, plan = job.context, job.context.progress, Plan.of(job)
    is_searched = bool(CRITERIA[plan.method]) and job.settings.clusters.count is None
    progress.begin("Choosing the number of clusters", until=0.6 if is_searched else 0)
    rows, values = _sample(job)
    progress.check()
    in_time = job.index.has_time and len(rows) == len(job.values)
    random = context.branch("hidden").random()
    hidden = hide(~np.isnan(values), job.wanted[rows], job.sources, in_time, random)
    visible = without(values, hidden.test) if hidden else values
    most = job.settings.clusters.most or counting.usual_most(plan, len(values))
    count, search = job.settings.clusters.count or most, None
    if is_searched:
        scorer = _scorer(job, plan, values, visible, hidden)
        may_stop = plan.is_full and job.settings.clusters.most is None
        search = scorer.search(most, may_stop, context.branch("search"))
        count = search.chosen

    progress.begin("Clustering", until=0.8)
    sheets = [values, visible] if hidden else [values]
    fitting = context.branch("final").each(
        lambda sheet, inner: _fitted(sheet, plan, count, inner), sheets, 1
    )
    (model, lengths), *tested = fitting
    progress.begin("Filling", until=0.98)
    trial = _trial(job, tested[0][0], rows, visible, hidden.test) if hidden else None
    estimates = model.fill_rows(job.values, np.flatnonzero(job.wanted.any(axis=1)), context, 1)
    evidence = _evidence(job, model, rows, values, search or lengths)
    notes = _notes(job, len(evidence.profiles))
    shown = Evidence(clusters=evidence, categories=category_trials(job, trial))
    return Estimate(estimates[job.gaps], trial, shown, notes, model)


def _sample(job: Job) -> tuple[Integers, Floats]:
    """The rows to learn from, without their mistyped values."""
    most = min(MOST_ROWS, _MOST_CELLS // len(job.sources) + 1)
    rows = learning_rows(~np.isnan(job.values), job.context.branch("rows").random(), most)
    job.context.progress.check()
    values = job.values[rows]
    levels = job.levels & (len(rows) == len(job.values))
    return rows, mask_outliers(values, levels, job.trusted)


def _scorer(
    job: Job, plan: Plan, values: Floats, visible: Floats, hidden: Hidden | None
) -> counting.Scorer:
    criterion, context = job.settings.clusters.criterion, job.context.branch("scorer")
    if criterion == "target":
        is_target = job.sources == job.settings.clusters.target
        answers = values[:, is_target]
        known = ~np.isnan(answers).any(axis=1)
        is_category = bool(job.indicators[is_target].any())
        codes = answers[known] @ np.arange(1.0, answers.shape[1] + 1)
        target = Target.of(codes, is_category, job.index.has_time)
        return counting.by_target(visible[known], target, plan, context)
    if criterion == "validation" and hidden and hidden.folds:
        return counting.by_hidden_cells(visible, hidden.folds, plan, context)
    criterion = "bic" if criterion == "validation" else criterion
    return counting.by_information(visible, criterion, plan, context)


def _fitted(
    values: Floats, plan: Plan, count: int, context: Context
) -> tuple[ClusterModel, CountSearch | None]:
    """A method that finds its own number starts from `count`, and gives its search."""
    learner = Learner(values, plan, context)
    if CRITERIA[plan.method]:
        return learner.model(learner.clusters(count, context), context.progress), None
    mml = learner.mml(count, context)
    counts, lengths = map(np.array, zip(*sorted(mml.lengths.items()), strict=True))
    lengths -= log_constant(learner.seen)
    search = CountSearch("Message length", counts, lengths, mml.clusters.count)
    return learner.model(mml.clusters, context.progress), search


def _trial(job: Job, model: ClusterModel, rows: Integers, visible: Floats, test: Cells) -> Trial:
    estimates = model.fill_rows(visible, np.unique(test[0]), job.context)[test]
    cells = rows[test[0]], test[1]
    if job.index.has_time:  # a line needs the rows that the sample left out
        rivals = baseline_estimates(without(job.values, cells), job.index.time, cells)
    else:
        rivals = baseline_estimates(visible, None, test)
    return Trial(cells, {**rivals, job.method: estimates})


def _evidence(
    job: Job, model: ClusterModel, rows: Integers, values: Floats, search: CountSearch | None
) -> ClusterEvidence:
    """The largest cluster comes first, and one that holds no row is left out."""
    labels = model.labels(values, job.context.progress)
    sizes = np.bincount(labels)
    order = np.argsort(-sizes, kind="stable")
    completed = np.where(np.isnan(values), model.fill(values, job.context), values)
    points = _principal_components(np.nan_to_num(model.space.place(completed)))
    profiles = model.profiles[order[: np.count_nonzero(sizes)]]
    columns = np.arange(values.shape[1])
    return ClusterEvidence(rows, np.argsort(order)[labels], points, columns, profiles, search)


def _principal_components(placed: Floats) -> Floats:
    centred = placed - placed.mean(axis=0)
    if centred.shape[1] == 1:
        return np.column_stack((centred, np.zeros(len(centred))))
    last = centred.shape[1] - 1
    axes = eigh(centred.T @ centred, subset_by_index=(last - 1, last))[1][:, ::-1]
    points: Floats = centred @ (axes * np.where(axes.sum(axis=0) < 0, -1, 1))
    return points


def _notes(job: Job, found: int) -> tuple[str, ...]:
    asked = job.settings.clusters.count
    if asked and found < asked:
        return (f"The rows fall into only {found:,} of the {asked:,} clusters asked for.",)
    return ()
