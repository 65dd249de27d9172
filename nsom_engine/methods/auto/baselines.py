"""The simple fills as members. They are also rivals in the ranking."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.data.gaps import Cells, without
from nsom_engine.methods.auto.base import Member, Predictions, Task
from nsom_engine.registry import title_of
from nsom_engine.support.arrays import Floats
from nsom_engine.support.scaling import Scaling, column_means, column_quantiles
from nsom_engine.support.threads import Context
from nsom_engine.validation.ranking import interpolated_cells, last_values, medians_at


class _Mean(Member):
    signals_error = False

    def suits(self, task: Task) -> bool:
        return bool(task.folds)

    def predict(self, task: Task) -> Predictions:
        return task.cross_validated(
            self, lambda values, _, cells, __: column_means(values)[cells[1]]
        )

    def row_predictor(self, task: Task) -> "_Constants":
        return _Constants(self.id, Scaling.of(task.values).centre)


class _Median(_Mean):
    def predict(self, task: Task) -> Predictions:
        return task.cross_validated(self, lambda values, _, cells, __: medians_at(values, cells))

    def row_predictor(self, task: Task) -> "_Constants":
        return _Constants(self.id, column_quantiles(task.values, 0.5))


@dataclass(frozen=True)
class _Constants:
    member: str
    by_column: Floats

    def predict(self, values: Floats, cells: Cells, context: Context) -> dict[str, Floats]:
        return {self.member: self.by_column[cells[1]]}


class _Line(Member):
    signals_error = False

    def suits(self, task: Task) -> bool:
        return bool(task.folds) and task.index.has_time

    def predict(self, task: Task) -> Predictions:
        time = task.index.time
        days = None if time is None else time[task.rows]
        by_fold = [
            interpolated_cells(without(task.learning, cells), days, cells) for cells in task.folds
        ]
        return Predictions(
            np.concatenate(by_fold), interpolated_cells(task.values, time, task.wanted)
        )


class _Last(_Line):
    def predict(self, task: Task) -> Predictions:
        return task.cross_validated(self, lambda values, _, cells, __: last_values(values, cells))


MEAN = _Mean("mean", title_of("mean"), "The column’s own average.")
LINE = _Line("interpolate", title_of("interpolate"), "A straight line across the gap.")
MEDIAN = _Median("median", title_of("median"), "The column’s middle value.")
LAST = _Last("last-value", title_of("last-value"), "The value before the gap.")


def rivals_for(task: Task) -> list[Member]:
    return [rival for rival in (MEAN, MEDIAN, LINE, LAST) if rival.suits(task)]
