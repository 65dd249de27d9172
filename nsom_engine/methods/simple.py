"""The column mean and interpolation as methods of their own."""

import numpy as np

from nsom_engine.job import Estimate, Job, Trial, without
from nsom_engine.validation.baselines import baseline_estimates, by_line, by_mean
from nsom_engine.validation.masks import can_validate, hide_at_random, share_of


def fill_with_mean(job: Job) -> Estimate:
    return Estimate(by_mean(job.values), _trial(job))


def fill_with_line(job: Job) -> Estimate:
    return Estimate(by_line(job.values, job.days), _trial(job))


def _trial(job: Job) -> Trial | None:
    job.context.progress.begin("Filling", until=1)
    if not can_validate(job.values):
        return None
    observed = ~np.isnan(job.values)
    count = share_of(observed, job.settings.maps.test_share)
    cells = hide_at_random(observed, count, job.context.branch("test").random())
    return Trial(cells, baseline_estimates(without(job.values, cells), job.days, cells))
