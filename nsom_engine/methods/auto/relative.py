"""The member for columns that are learnt in logarithms, and the way back to the sheet's units."""

from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.data.gaps import Cells, without
from nsom_engine.job import Estimate, Job, RowModel
from nsom_engine.methods.auto.base import Member, Predictions, Task
from nsom_engine.models.magnitudes import Magnitudes, across_rows, column_shifts
from nsom_engine.results.evidence import MemberPredictions
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.scaling import column_means, column_quantiles
from nsom_engine.support.threads import Context

_LARGEST_RELATIVE_ERROR = 2


@dataclass(frozen=True)
class _Across:
    spanning: Mask
    shifts: Floats
    medians: Floats

    @classmethod
    def of(cls, values: Floats, spanning: Mask) -> "_Across":
        return cls(spanning, column_shifts(values[:, spanning]), column_quantiles(values, 0.5))

    def predict(self, values: Floats, cells: Cells, context: Context) -> dict[str, Floats]:
        made, own = np.full(len(cells[0]), np.nan), self.spanning[cells[1]]
        rows, places = np.unique(cells[0][own], return_inverse=True)
        lines = across_rows(values[rows][:, self.spanning], self.shifts)
        lines = np.where(np.isnan(lines), self.medians[self.spanning], lines)
        made[own] = lines[places, (self.spanning.cumsum() - 1)[cells[1][own]]]
        return {OWN_ROW.id: made}


class _OwnRow(Member):
    signals_error, is_fallback = False, True

    def suits(self, task: Task) -> bool:
        return bool(task.spanning.sum() > 1 and task.folds)

    def predict(self, task: Task) -> Predictions:
        def estimate(values: Floats, _: object, cells: Cells, context: Context) -> Floats:
            return _Across.of(values, task.spanning).predict(values, cells, context)[self.id]

        return task.cross_validated(self, estimate)

    def row_predictor(self, task: Task) -> _Across:
        return _Across.of(task.learning, task.spanning)


OWN_ROW = _OwnRow("own-row", "Own row", "A line between the row’s values on either side.")


@dataclass(frozen=True)
class _Rows:
    model: RowModel
    magnitudes: Magnitudes

    def fill(self, values: Floats, context: Context) -> Floats:
        gaps, filled = np.nonzero(np.isnan(values)), values.copy()
        logged = self.model.fill(self.magnitudes.apply(values), context)
        filled[gaps] = self.magnitudes.restore(logged[gaps], gaps[1])
        return filled


def in_sheet_units(estimate: Estimate, job: Job, magnitudes: Magnitudes) -> Estimate:
    """`job` has the values as they were reported."""
    fills, trial = magnitudes.restore(estimate.fills, job.gaps[1]), estimate.trial
    features = estimate.error_features

    def scaled(features: Floats, visible: Floats, cells: Cells, least: Floats) -> Floats:
        """An error in logarithms is a share of the fill or, if that is near 0, of its row."""
        own, features = magnitudes.spanning[cells[1]], features.copy()
        rows = np.abs(visible[:, magnitudes.spanning])
        sizes = np.fmax(np.abs(least), np.fmin.reduce(rows, axis=1)[cells[0]])
        features[own, 0] += np.log(np.hypot(sizes, magnitudes.unit))[own]
        return features

    if trial and features is not None and trial.error_features is not None:
        cells, visible = trial.cells, without(job.values, trial.cells)
        made = {name: magnitudes.restore(own, cells[1]) for name, own in trial.estimates.items()}
        made["mean"] = column_means(visible)[cells[1]]
        # Columns share their residuals, so one miss by a factor of a million is winsorised.
        misses = np.abs(made[job.method] - job.values[cells]) / _LARGEST_RELATIVE_ERROR
        sizes = np.maximum(np.abs(made[job.method]), misses)
        tested = scaled(trial.error_features, visible, cells, sizes)
        trial = replace(trial, estimates=made, error_features=tested)
        features = scaled(features, job.values, job.gaps, fills)
    record = estimate.evidence.predictions
    evidence = replace(estimate.evidence, predictions=record and _linear(record, magnitudes))
    model = estimate.model and _Rows(estimate.model, magnitudes)
    return Estimate(fills, trial, evidence, estimate.notes, model, features)


def _linear(record: MemberPredictions, magnitudes: Magnitudes) -> MemberPredictions:
    """Only the cells whose fill is a weighted sum of the members' estimates."""
    kept = ~magnitudes.spanning[record.columns]
    parts = {name: getattr(record, name)[kept] for name in ("rows", "columns", "estimates", "sets")}
    return replace(record, **parts)
