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
    signals_error, is_fallback = False, True

    def suits(self, task: Task) -> bool:
        return bool(task.folds)

    def predict(self, task: Task) -> Predictions:
        return task.cross_validated(
            self, lambda values, _, cells, __: column_means(values)[cells[1]]
        )

    def row_predictor(self, task: Task) -> "_Constants":
        return _Constants(self.id, Scaling.of(task.values).centre)


class _Median(_Mean):
    is_stacked = False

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
    signals_error, is_fallback = False, True

    def suits(self, task: Task) -> bool:
        return bool(task.folds) and (task.index.has_time or bool(task.ordered.any()))

    def predict(self, task: Task) -> Predictions:
        time = task.index.time
        if time is None:
            return self._in_row_order(task)
        by_fold = [self._at(without(task.learning, f), time[task.rows], f) for f in task.folds]
        return Predictions(np.concatenate(by_fold), self._at(task.values, time, task.wanted))

    def _in_row_order(self, task: Task) -> Predictions:
        def estimate(cells: Cells) -> Floats:
            made, own = np.full(len(cells[0]), np.nan), task.ordered[cells[1]]
            columns, places = np.unique(cells[1][own], return_inverse=True)
            visible = task.values[:, columns]
            visible[cells[0][own], places] = np.nan
            made[own] = self._at(visible, None, (cells[0][own], places)) if own.any() else 0
            return made

        by_fold = [estimate((task.rows[rows], columns)) for rows, columns in task.folds]
        return Predictions(np.concatenate(by_fold), estimate(task.wanted))

    def _at(self, values: Floats, days: Floats | None, cells: Cells) -> Floats:
        return interpolated_cells(values, days, cells)


class _Last(_Line):
    is_stacked = False

    def _at(self, values: Floats, days: Floats | None, cells: Cells) -> Floats:
        return last_values(values, cells)


MEAN = _Mean("mean", title_of("mean"), "The column’s own average.")
LINE = _Line("interpolate", title_of("interpolate"), "A straight line across the gap.")
MEDIAN = _Median("median", title_of("median"), "The column’s middle value.")
LAST = _Last("last-value", title_of("last-value"), "The value before the gap.")


def rival_estimates(task: Task) -> dict[str, Floats]:
    """Of the hidden cells. In a column without order, a line or a last value is the median."""
    made = {
        rival.id: task.shared(rival.predict).out_of_fold
        for rival in (MEAN, MEDIAN, LINE, LAST)
        if rival.suits(task)
    }
    return {name: np.where(np.isnan(own), made[MEDIAN.id], own) for name, own in made.items()}
