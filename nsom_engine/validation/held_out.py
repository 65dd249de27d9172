"""The cells on which a method that makes one test is tested."""

from collections.abc import Callable

from nsom_engine.job import Cells, Job, Trial, without
from nsom_engine.support.arrays import Floats
from nsom_engine.validation.baselines import baseline_estimates
from nsom_engine.validation.masks import can_validate, hide_at_random, share_of
from nsom_engine.validation.shaped_masks import panel_folds
from nsom_engine.validation.twin_masks import TwinHider

_MOST_HIDDEN = 200_000


def trial_of(job: Job, estimate: Callable[[Floats, Cells], Floats]) -> Trial | None:
    """Tests `estimate`, which gives some cells of the values it is shown, and the baselines."""
    if (cells := held_out_cells(job)) is None:
        return None
    visible = without(job.values, cells)
    rivals = baseline_estimates(visible, job.days, cells)
    return Trial(cells, {**rivals, job.title: estimate(visible, cells)})


def held_out_cells(job: Job) -> Cells | None:
    """Scattered, as in the paper, unless a NAV's errors depend on the length of its gaps."""
    observed, random = job.known_numbers(), job.context.branch("test").random()
    if not can_validate(observed):
        return None
    if job.paths.any():
        cells = panel_folds(observed, job.wanted, 1, random)[0]
    else:
        count = min(share_of(observed, job.settings.maps.test_share), _MOST_HIDDEN)
        cells = hide_at_random(observed, count, random)
    return TwinHider(job, observed).widened(cells, random)
