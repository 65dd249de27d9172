"""Hides more and more of the known cells, and measures each method at each share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nsom_engine.errors import SettingsError
from nsom_engine.imputing import complete
from nsom_engine.preparing.columns import numbers_in
from nsom_engine.preparing.wild import wild_cells
from nsom_engine.progress import Progress
from nsom_engine.settings import Role, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import Scaling
from nsom_engine.usefulness.comparison import Contest
from nsom_engine.usefulness.study import Quiet, Study, titles_of, with_baseline
from nsom_engine.validation.masks import KEPT_PER_COLUMN, can_validate

SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
_FOLDS = 3


@dataclass(frozen=True)
class ShareCurves:
    measure: str
    """In words. Lower is better."""
    shares: Floats
    """Of each column's known cells."""
    titles: tuple[str, ...]
    """The column mean is first."""
    errors: Floats
    """Methods × shares."""


def by_share_hidden(
    frame: pd.DataFrame,
    methods: Sequence[str],
    settings: Settings,
    progress: Progress | None = None,
    target: int | None = None,
    columns: Sequence[int] | None = None,
    shares: Sequence[float] = SHARES,
) -> ShareCurves:
    """The error of the fills or, with a `target`, of the trees that predict it from them.

    Cells are hidden at random in `columns`: by default, in every column of numbers.
    """
    if not all(0 < share < 1 for share in shares):
        raise SettingsError(f"Each share must be above 0 and below 1; they are {shares!r}.")
    progress, methods = progress or Progress(), with_baseline(methods)
    progress.begin("Hiding more and more cells", until=1)
    study = Study.of(frame, settings, target)
    chosen = _columns_to_hide(study, columns)
    truth = study.numbers(study.frame, chosen)
    if not can_validate(~np.isnan(truth)):
        raise SettingsError("There are too few known numbers to hide some of them.")
    truth[wild_cells(truth, np.zeros(len(chosen), bool))] = np.nan
    contest = None if target is None else Contest(study, methods, _FOLDS)
    known, random = ~np.isnan(truth), np.random.default_rng(settings.seed)
    # One order of hiding, so that each share hides all that the one before did.
    turns = np.where(known, random.random(truth.shape), 2).argsort(axis=0).argsort(axis=0)
    counts, errors = known.sum(axis=0), np.empty((len(methods), len(shares)))
    for step, share in enumerate(shares):
        hidden = np.zeros(study.frame.shape, bool)
        hidden[:, chosen] = turns < np.minimum(np.ceil(share * counts), counts - KEPT_PER_COLUMN)
        gappy = _blanked(study.frame, hidden)
        if contest:
            errors[:, step] = contest.scores(gappy, progress, 1 / len(shares)).mean(axis=1)
            continue
        for place, method in enumerate(methods):
            every_gap = replace(study.settings_for(method), edges="all", holidays=True)
            estimates = study.numbers(complete(gappy, every_gap, Quiet(progress)).estimate, chosen)
            misses = (estimates - truth) / Scaling.of(truth).spread
            errors[place, step] = np.nanmean(misses[hidden[:, chosen]] ** 2)
            progress.advance(1 / errors.size)
    measure = contest.measure if contest else "Squared error on hidden cells"
    return ShareCurves(measure, np.array(shares), titles_of(methods), errors)


def _columns_to_hide(study: Study, columns: Sequence[int] | None) -> Integers:
    numbers = study.columns(Role.NUMBER)
    if columns is not None:
        if not set(columns) <= set(numbers.tolist()):
            raise SettingsError("Hide cells only in columns of numbers, and not in the target.")
        return np.unique(np.array(columns, np.intp))
    if study.settings.clusters.basis != "complete-columns":
        return numbers
    # The complete columns must stay so, or there would be nothing to cluster on.
    has_gaps = study.frame.iloc[:, numbers].isna().any().to_numpy()
    return numbers[has_gaps] if has_gaps.any() else numbers[: len(numbers) // 2]


def _blanked(frame: pd.DataFrame, hidden: Mask) -> pd.DataFrame:
    gappy = frame.copy()
    for j in np.flatnonzero(hidden.any(axis=0)).tolist():
        gappy.isetitem(j, np.where(hidden[:, j], np.nan, numbers_in(frame.iloc[:, j])))
    return gappy
