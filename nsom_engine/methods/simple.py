"""The column mean and interpolation as methods of their own."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.arrays import Floats
from nsom_engine.job import Estimate, Job, Trial, without
from nsom_engine.parallel import Context
from nsom_engine.scaling import column_means
from nsom_engine.validation.baselines import baseline_estimates, by_line
from nsom_engine.validation.held_out import held_out_cells


@dataclass(frozen=True)
class _Means:
    means: Floats

    def fill(self, values: Floats, context: Context) -> Floats:
        return np.broadcast_to(self.means, values.shape)


def fill_with_mean(job: Job) -> Estimate:
    means = column_means(job.values)
    return Estimate(means[job.gaps[1]], _trial(job), model=_Means(means))


def fill_with_line(job: Job) -> Estimate:
    return Estimate(by_line(job.values, job.days, job.gaps), _trial(job))


def _trial(job: Job) -> Trial | None:
    job.context.progress.begin("Filling", until=1)
    if (cells := held_out_cells(job)) is None:
        return None
    return Trial(cells, baseline_estimates(without(job.values, cells), job.days, cells))
