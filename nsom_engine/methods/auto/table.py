"""Fits the table members once for each fold. The fits' average then fills the real gaps."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from nsom_engine.job import Cells, without
from nsom_engine.methods.auto.members import Family, Task, Votes
from nsom_engine.methods.auto.table_model import TableModel
from nsom_engine.methods.auto.weighing import Weigher
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import learning_rows

_ROWS_AT_ONCE, _CELLS_AT_ONCE = 8192, 1_000_000
# Past this many rows, a second model and a wide search for similar rows cost more than they gain.
_LONG, _SIMILAR_IF_LONG = 200_000, 3000
# With many columns to fill, each gets smaller forests: they take most of the time and memory.
_COLUMNS_IN_FULL, _LEAST_SHARE = 30, 1 / 3


@dataclass(frozen=True)
class BlendedRows:
    """Fills new rows of a table. Without a weigher, the members count equally."""

    models: list[TableModel]
    weigher: Weigher | None

    def fill(self, values: Floats, context: Context) -> Floats:
        rows, columns = np.nonzero(np.isnan(values))
        estimates = estimates_at(self.models, values, (rows, columns), context, 0)
        filled = values.copy()
        filled[rows, columns] = estimates.mean(axis=0)
        if self.weigher:
            votes = [*estimates, self.weigher.scaling.centre[columns]]
            filled[rows, columns], _ = self.weigher.fills((), votes, (rows, columns), columns * 0)
        return filled


def table_votes(
    task: Task, trees: int, context: Context, share: float
) -> tuple[Family, list[TableModel]]:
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
    tested = [
        estimates_at([model], sheet, cells, context, 0)
        for model, sheet, cells in zip(models, sheets, task.folds, strict=False)
    ]
    if is_long:
        del models[1:]
    final = estimates_at(models, task.values, task.wanted, context, 0.25 * share)
    votes = map(Votes, np.hstack([final[:, :0], *tested]), final)
    return dict(zip(models[0].members, votes, strict=True)), models


def estimates_at(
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
