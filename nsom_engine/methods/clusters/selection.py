"""Chooses the number of clusters, by a criterion or on hidden cells."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nsom_engine.cluster_settings import Criterion
from nsom_engine.data.gaps import Cells, without
from nsom_engine.methods.clusters.model import Learner, Plan
from nsom_engine.models.boosting import Target
from nsom_engine.models.clustering.base import Fit
from nsom_engine.results.evidence import CountSearch
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import KEPT_PER_COLUMN, can_validate, panel_folds, table_folds

_PARTS = 4
_ENOUGH_TO_CHOOSE = 1500
_ENOUGH_IN_A_COLUMN, _MOST_ADDED_SHARE = 40, 0.15

_ROWS_FOR_A_CLUSTER, _ROWS_FOR_A_COLUMN = 5, 3
_MOST_CENTRES, _MOST_COMPONENTS = 64, 32
_EVERY_COUNT_UP_TO, _GROWTH = 8, 1.35
_STAGES = (8, 20)
"""A costly search goes past one of these counts only if the best so far is near it."""
_NEAR = 0.4
_TARGET_FOLDS = 3


@dataclass(frozen=True)
class Hidden:
    test: Cells
    folds: list[Cells]
    """For validation. None of them holds a test cell."""


def hide(
    known: Mask, wanted: Mask, sources: Integers, in_time: bool, random: np.random.Generator
) -> Hidden | None:
    """Like the gaps that are `wanted`, and a category's columns together. None if too few."""
    _, firsts, owners = np.unique(sources, return_index=True, return_inverse=True)
    known, wanted = known[:, firsts], wanted[:, firsts]
    if not (wanted.any() and can_validate(known)):
        return None
    shaped = panel_folds if in_time else table_folds

    def marked(cells: Cells) -> Mask:
        marks = np.zeros_like(known)
        marks[cells] = True
        return marks

    def spread(marks: Mask) -> Cells:
        columns, rows = np.nonzero(marks[:, owners].T)
        return rows, columns

    test = marked(shaped(known, wanted, _PARTS, random)[0])
    _top_up(test, known, wanted, random)
    folds: list[Mask] = []
    for cells in shaped(known & ~test, wanted, _PARTS, random):
        if len(cells[0]) and np.count_nonzero(folds) < _ENOUGH_TO_CHOOSE:
            folds.append(marked(cells))
    return Hidden(spread(test), [spread(fold) for fold in folds]) if test.any() else None


def _top_up(hidden: Mask, known: Mask, wanted: Mask, random: np.random.Generator) -> None:
    """A column with few gaps still needs hidden cells enough to show its errors."""
    for column in np.flatnonzero(wanted.any(axis=0)):
        rows = np.flatnonzero(known[:, column] & ~hidden[:, column])
        enough = min(_ENOUGH_IN_A_COLUMN, round(_MOST_ADDED_SHARE * known[:, column].sum()))
        more = min(enough - hidden[:, column].sum(), len(rows) - KEPT_PER_COLUMN)
        if more > 0:
            hidden[random.choice(rows, more, replace=False), column] = True


def usual_most(plan: Plan, rows: int) -> int:
    """A full covariance needs several rows for each column."""
    if plan.is_full:
        width = len(plan.features if plan.assignment == "conditional" else plan.clustered)
        most = min(_MOST_COMPONENTS, rows // (_ROWS_FOR_A_COLUMN * (width + 1)))
    else:
        most = min(_MOST_CENTRES, rows // _ROWS_FOR_A_CLUSTER)
    return max(most, 1)


def counts_up_to(most: int) -> list[int]:
    counts = list(range(1, min(most, _EVERY_COUNT_UP_TO) + 1))
    while counts[-1] < most:
        counts.append(min(round(counts[-1] * _GROWTH), most))
    return counts


@dataclass(frozen=True)
class Scorer:
    measure: str
    folds: int
    score: Callable[[int, int, Context], float]
    """For a count and a fold."""

    def search(self, most: int, may_stop: bool, context: Context) -> CountSearch:
        counts, scores = counts_up_to(most), np.empty(0)
        for end in (*_STAGES, most) if may_stop else (most,):
            stage = [count for count in counts[len(scores) :] if count <= end]
            work = [(count, fold) for count in stage for fold in range(self.folds)]
            made = context.branch(end).each(
                lambda job, inner: self.score(*job, inner),
                work,
                sum(stage) / sum(counts),
            )
            scores = np.append(scores, np.reshape(list(made), (-1, self.folds)).mean(axis=1))
            best = counts[int(np.nanargmin(scores))]
            if best < _NEAR * end:
                break
        return CountSearch(self.measure, np.array(counts[: len(scores)]), scores, best)


def _learners(sheets: list[Floats], plan: Plan, context: Context) -> list[Learner]:
    return list(context.each(lambda sheet, inner: Learner(sheet, plan, inner), sheets))


def by_hidden_cells(values: Floats, folds: list[Cells], plan: Plan, context: Context) -> Scorer:
    sheets = [without(values, cells) for cells in folds]
    learners = _learners(sheets, plan, context)
    spread = np.where(plan.indicators, 1, Scaling.of(values).spread)

    def score(count: int, fold: int, inner: Context) -> float:
        learner, cells = learners[fold], folds[fold]
        model = learner.model(learner.clusters(count, inner), inner.progress)
        estimates = model.fill_rows(sheets[fold], np.unique(cells[0]), inner)[cells]
        # Single precision rounds away the traces of a column's unit, which could break a tie.
        return float(np.float32(np.mean(((estimates - values[cells]) / spread[cells[1]]) ** 2)))

    return Scorer("Squared error on hidden cells", len(folds), score)


def by_information(values: Floats, criterion: Criterion, plan: Plan, context: Context) -> Scorer:
    learner = Learner(values, plan, context)

    def fit(count: int, inner: Context) -> Fit:
        return Fit.of(learner.clusters(count, inner), learner.seen, inner.progress)

    single = fit(1, context)

    def score(count: int, _: int, inner: Context) -> float:
        made = fit(count, inner)
        return made.nec(single) if criterion == "nec" else float(getattr(made, criterion))

    return Scorer(criterion.upper(), 1, score)


def by_target(values: Floats, target: Target, plan: Plan, context: Context) -> Scorer:
    """`values` has the target's rows. Its own columns neither place a row nor predict it."""
    splits = target.splits(_TARGET_FOLDS, context.branch("splits").random())
    learners = _learners([values[training] for training, _ in splits], plan, context)
    missing = np.isnan(values)

    def score(count: int, fold: int, inner: Context) -> float:
        learner = learners[fold]
        model = learner.model(learner.clusters(count, inner), inner.progress)
        filled = np.where(missing, model.fill(values, inner), values)[:, plan.features]
        return target.score(filled, *splits[fold], inner.progress)

    return Scorer(f"{target.measure} of the target", len(splits), score)
