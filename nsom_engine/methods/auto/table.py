"""The members for a table, fitted once for each fold. The fits' average fills the real gaps."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from nsom_engine.data.gaps import Cells, without
from nsom_engine.methods.auto.base import Member, Predictions, Task
from nsom_engine.methods.auto.table_model import WIDEST_WITH_REGIMES, TableModel
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import learning_rows

_ROWS_AT_ONCE, _CELLS_AT_ONCE = 8192, 1_000_000
# Past this many rows, a second model and a wide search for similar rows cost more than they gain.
_LONG, _SIMILAR_IF_LONG = 200_000, 3000
# With many columns to fill, each gets smaller forests: they take most of the time and memory.
_COLUMNS_IN_FULL, _LEAST_SHARE = 30, 1 / 3


@dataclass(frozen=True)
class _TableMember(Member):
    if_narrow: bool = True
    if_wide: bool = True

    def suits(self, task: Task) -> bool:
        is_wide = task.values.shape[1] > WIDEST_WITH_REGIMES
        return task.table_share > 0 and (self.if_wide if is_wide else self.if_narrow)

    def predict(self, task: Task) -> Predictions:
        return task.shared(_fitted)[0][self.id]

    def row_predictor(self, task: Task) -> "_Averaged | None":
        return task.shared(_fitted)[1]


MEMBERS = (
    _TableMember("linear", "Linear fit", "A straight-line fit on the row’s other columns."),
    _TableMember(
        "sparse", "Sparse fit", "A fit on the few columns that matter most.", if_narrow=False
    ),
    _TableMember(
        "broad-regimes",
        "Broad regimes",
        "A regression within each of a few of the X-SOM’s groups of rows.",
        if_wide=False,
    ),
    _TableMember(
        "narrow-regimes",
        "Narrow regimes",
        "A regression within each of many of the X-SOM’s groups of rows.",
        if_wide=False,
    ),
    _TableMember("similar-rows", "Similar rows", "An average of the rows most like this one."),
    _TableMember("trees", "Trees", "Decision trees on the row’s other columns."),
    _TableMember(
        "trees-on-regressions", "Trees on regressions", "Trees that correct the regressions."
    ),
    _TableMember(
        "shallow-trees", "Shallow trees", "Coarser trees, which also see the regressions."
    ),
)


@dataclass(frozen=True)
class _Averaged:
    models: list[TableModel]

    def predict(self, values: Floats, cells: Cells, context: Context) -> dict[str, Floats]:
        estimates = _estimates_at(self.models, values, cells, context, 0)
        return dict(zip(self.models[0].members, estimates, strict=True))


def _fitted(task: Task) -> tuple[dict[str, Predictions], _Averaged | None]:
    trees, context, share = task.budget.trees, task.job.context.branch("table"), task.table_share
    sheets = [without(task.learning, cells) for cells in task.folds] or [task.learning]
    is_long = len(task.values) > _LONG

    def fitted(sheet: Floats, inner: Context) -> TableModel:
        sample = sheet[learning_rows(~np.isnan(sheet), inner.random())]
        return TableModel(sample, _SIMILAR_IF_LONG if is_long else len(sample), inner)

    models = list(context.branch("model").each(fitted, sheets, 0.25 * share))
    columns = np.unique(np.concatenate([cells[1] for cells in (task.wanted, *task.folds)]))
    trees = ceil(trees * np.clip(_COLUMNS_IN_FULL / len(columns), _LEAST_SHARE, 1) / len(sheets))
    growing = context.branch("trees").each(
        lambda work, inner: work[0].grow_trees(int(work[1]), trees, inner),
        [(model, column) for model in models for column in columns],
        0.5 * share,
    )
    list(growing)
    out_of_fold = [
        _estimates_at([model], sheet, cells, context, 0)
        for model, sheet, cells in zip(models, sheets, task.folds, strict=False)
    ]
    if is_long:
        del models[1:]
    final = _estimates_at(models, task.values, task.wanted, context, 0.25 * share)
    predictions = map(Predictions, np.hstack([final[:, :0], *out_of_fold]), final)
    by_id = dict(zip(models[0].members, predictions, strict=True))
    return by_id, _Averaged(models) if task.job.keeps_model else None


def _estimates_at(
    models: list[TableModel], values: Floats, cells: Cells, context: Context, share: float
) -> Floats:
    """Members × cells, averaged over the models, in pieces that bound the memory."""
    order = np.argsort(cells[0], kind="stable")
    rows, firsts = np.unique(cells[0][order], return_index=True)
    firsts = np.append(firsts, len(order))
    step = min(_ROWS_AT_ONCE, max(_CELLS_AT_ONCE // values.shape[1], 256))

    def estimate(work: tuple[int, TableModel], _: Context) -> tuple[Integers, Floats]:
        start, model = work
        chosen = rows[start : start + step]
        places = order[firsts[start] : firsts[start + len(chosen)]]
        piece = values[chosen]
        numbers = np.isnan(piece).cumsum().reshape(piece.shape) - 1
        gaps = numbers[np.searchsorted(chosen, cells[0][places]), cells[1][places]]
        return places, model.estimate(piece, context.progress)[:, gaps]

    estimates = np.zeros((len(models[0].members), len(order)))
    pieces = [(start, model) for start in range(0, len(rows), step) for model in models]
    for places, made in context.each(estimate, pieces, share):
        estimates[:, places] += made / len(models)
    return estimates
