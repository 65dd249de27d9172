"""The members for a table whose rows are in a meaningful order."""

import numpy as np

from nsom_engine.data.gaps import Cells
from nsom_engine.methods.auto.base import Member, Predictions, Task
from nsom_engine.models.row_order import Surroundings, corrected_line, peers_of, stretches
from nsom_engine.models.transforms import LogTransform
from nsom_engine.support.arrays import Floats
from nsom_engine.support.threads import Context


class _Adjacent(Member):
    signals_error, is_fallback = False, True

    def suits(self, task: Task) -> bool:
        return bool(task.folds and task.ordered.any())

    def predict(self, task: Task) -> Predictions:
        return task.shared(_predicted)[MEMBERS.index(self)]


MEMBERS = (
    _Adjacent(
        "adjacent-rows",
        "Adjacent rows",
        "A line between the rows above and below, bent as the other columns bend.",
    ),
    _Adjacent(
        "likest-adjacent-row",
        "Likest adjacent row",
        "The value above or below, from whichever row is more like this one.",
    ),
)


def _predicted(task: Task) -> list[Predictions]:
    """A hidden cell has its true neighbours, also where the others learn from a sample."""
    transform = LogTransform.of(task.learning)
    peers = peers_of(transform.apply(task.values[stretches(len(task.values))]), task.ordered)

    def estimate(cells: Cells, context: Context) -> Floats:
        made, standard = (
            np.full((len(MEMBERS), len(cells[0])), np.nan),
            transform.apply(task.values),
        )
        standard[cells] = np.nan
        for j in np.unique(cells[1][task.ordered[cells[1]]]):
            context.progress.check()
            own, column, others = cells[1] == j, standard[:, j], standard[:, peers[j]]
            around = Surroundings(column, others, cells[0][own])
            both = np.array([corrected_line(column, others, around), around.likest])
            made[:, own] = transform.restore(np.array([j]), both)
        return made

    folds = [(task.rows[rows], columns) for rows, columns in task.folds]
    *by_fold, final = (estimate(cells, task.job.context) for cells in (*folds, task.wanted))
    return list(map(Predictions, np.hstack(by_fold), final))
