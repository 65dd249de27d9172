"""Cross-validates a model of one column after each way of filling the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nsom_engine.errors import SettingsError
from nsom_engine.filling.fitting import fit
from nsom_engine.methods import METHODS
from nsom_engine.progress import Progress
from nsom_engine.settings import Role, Settings
from nsom_engine.support.arrays import Floats
from nsom_engine.usefulness.predicting import Target
from nsom_engine.usefulness.study import BASELINE, Quiet, Study, titles_of, with_baseline

_FOLDS = 5


@dataclass(frozen=True)
class Comparison:
    measure: str
    """In words. Lower is better."""
    target: str
    titles: tuple[str, ...]
    scores: Floats
    """Methods × folds."""
    baseline: int
    """The row of the column mean."""


def compare(
    frame: pd.DataFrame,
    target: int,
    methods: Sequence[str],
    settings: Settings,
    progress: Progress | None = None,
) -> Comparison:
    """In each fold, a method learns from the training rows alone and without the target."""
    progress, methods = progress or Progress(), with_baseline(methods)
    progress.begin("Comparing the methods", until=1)
    study = Study.of(frame, settings, target)
    contest = Contest(study, methods, _FOLDS)
    if not study.frame.iloc[:, study.columns(Role.NUMBER, Role.CATEGORY)].isna().any(axis=None):
        raise SettingsError(
            "No cell is missing outside the target, so filling changes nothing. "
            "To see what gaps would cost, measure the error against the share hidden."
        )
    scores = contest.scores(study.frame, progress, 1)
    name = str(frame.columns[target])
    return Comparison(contest.measure, name, titles_of(methods), scores, methods.index(BASELINE))


class Contest:
    """The same folds and the same trees for every method."""

    def __init__(self, study: Study, methods: Sequence[str], folds: int) -> None:
        for method in methods:
            if not METHODS[method].fills_new_rows:
                able = ", ".join(name for name, each in METHODS.items() if each.fills_new_rows)
                raise SettingsError(
                    f"{method} cannot fill the rows that a model is tested on. Choose from {able}."
                )
        self._study, self._methods = study, methods
        self._features = study.columns(Role.NUMBER, Role.USED, Role.CATEGORY)
        if not self._features.size:
            raise SettingsError("There is no column of numbers or categories besides the target.")
        answers = study.numbers(study.frame, np.array([study.target]))[:, 0]
        self._target = Target.of(answers, study.target in study.categories, study.in_time)
        self._splits = self._target.splits(folds, np.random.default_rng(study.settings.seed))
        self.measure = self._target.measure

    def scores(self, frame: pd.DataFrame, progress: Progress, share: float) -> Floats:
        """Methods × folds, for the study's frame or a copy with more gaps."""
        scores = np.empty((len(self._methods), len(self._splits)))
        for place, fold in np.ndindex(scores.shape):
            training, test = self._splits[fold]
            settings = self._study.settings_for(self._methods[place])
            fitted = fit(frame.iloc[training], settings, Quiet(progress))
            features = self._study.numbers(fitted.fill(frame, Quiet(progress)), self._features)
            scores[place, fold] = self._target.score(features, training, test, progress)
            progress.advance(share / scores.size)
        return scores
