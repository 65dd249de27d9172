"""The column mean and interpolation as methods of their own."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.data.gaps import Cells
from nsom_engine.job import Estimate, Job
from nsom_engine.support.arrays import Floats
from nsom_engine.support.scaling import column_means
from nsom_engine.support.threads import Context
from nsom_engine.validation.masks import come_in_runs, trial_of
from nsom_engine.validation.ranking import interpolated_cells


@dataclass(frozen=True)
class _Means:
    means: Floats

    def fill(self, values: Floats, context: Context) -> Floats:
        return np.broadcast_to(self.means, values.shape)


def fill_with_mean(job: Job) -> Estimate:
    job.context.progress.begin("Filling", until=1)
    means = column_means(job.values)
    trial = trial_of(job, lambda visible, cells: column_means(visible)[cells[1]])
    return Estimate(means[job.gaps[1]], trial, model=_Means(means))


def fill_with_line(job: Job) -> Estimate:
    def line(values: Floats, cells: Cells) -> Floats:
        return interpolated_cells(values, job.index.time, cells)

    job.context.progress.begin("Filling", until=1)
    return Estimate(line(job.values, job.gaps), trial_of(job, line, come_in_runs(job.wanted)))
