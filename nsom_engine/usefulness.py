"""Does filling help a model, and how does a method fare as more cells go missing?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nsom_engine.data.columns import Categories, numbers_in
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.outliers import outlier_cells
from nsom_engine.data.structures import survey
from nsom_engine.imputation.fitting import fit
from nsom_engine.imputation.pipeline import complete
from nsom_engine.models.boosting import Target
from nsom_engine.registry import METHODS
from nsom_engine.settings import Assumed, Role, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.errors import SettingsError, require_choice, require_whole
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import Scaling
from nsom_engine.validation.masks import KEPT_PER_COLUMN, can_validate

BASELINE = "mean"
_MOST_ROWS = 30_000

_FOLDS = 5
SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
_FOLDS_PER_SHARE = 3


class Quiet(Progress):
    """For a run inside an experiment: it shows nothing, and stops when the experiment does."""

    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self._outer = outer

    def check(self) -> None:
        self._outer.check()


def with_baseline(methods: Sequence[str]) -> list[str]:
    """The column mean first, and each method once."""
    for method in methods:
        require_choice("A method to compare", method, tuple(METHODS))
    return list(dict.fromkeys((BASELINE, *methods)))


def titles_of(methods: Sequence[str]) -> tuple[str, ...]:
    return tuple(METHODS[method].title for method in methods)


@dataclass(frozen=True)
class Experiment:
    frame: pd.DataFrame
    """Oldest first if it has dates, and only a sample if it is long."""
    settings: Settings
    """With every column's role fixed, so that all folds and shares read the columns alike."""
    in_time: bool
    categories: dict[int, Categories]
    target: int | None

    @classmethod
    def of(cls, frame: pd.DataFrame, settings: Settings, target: int | None) -> "Experiment":
        """With a target, only the rows in which it is known."""
        if frame.empty:
            raise SettingsError("The table is empty, so there is nothing to compare.")
        settings = replace(settings, past_only=False)
        # Dates put the rows in order even if the sheet is filled as a table.
        layout = "auto" if settings.layout == "table" else settings.layout
        surveyed = survey(Dataset.of(frame), replace(settings, layout=layout))
        rows = surveyed.index.order
        if target is not None:
            require_whole("target, a column's position,", target, 0, frame.shape[1] - 1)
            if surveyed.roles[target] not in (Role.NUMBER, Role.USED, Role.CATEGORY):
                raise SettingsError(
                    f"The target must hold numbers or categories, and {frame.columns[target]} "
                    "does not. Choose another column."
                )
            rows = rows[~np.isnan(surveyed.codes.get(target, surveyed.values[:, target])[rows])]
        if len(rows) > _MOST_ROWS:
            random = np.random.default_rng(settings.seed)
            rows = rows[np.sort(random.choice(len(rows), _MOST_ROWS, replace=False))]
        if settings.distrusted:
            distrusted = np.zeros(frame.shape, bool)
            distrusted[tuple(np.transpose(list(settings.distrusted)))] = True
            frame = frame.mask(distrusted)
        fixed = replace(settings, roles=dict(enumerate(surveyed.roles)), distrusted=frozenset())
        return cls(frame.iloc[rows], fixed, surveyed.index.has_time, surveyed.categories, target)

    def columns(self, *roles: Role) -> Integers:
        """Those with one of these roles, but never the target."""
        chosen = [j for j, role in self.settings.roles.items() if role in roles]
        return np.array([j for j in chosen if j != self.target], np.intp)

    def numbers(self, frame: pd.DataFrame, columns: Integers) -> Floats:
        """With a category as its code, and NaN for anything unusable."""
        made = np.full((len(frame), len(columns)), np.nan)
        for place, j in enumerate(columns.tolist()):
            read = self.categories[j].codes if j in self.categories else numbers_in
            made[:, place] = read(frame.iloc[:, j])
        return np.where(np.isinf(made), np.nan, made)

    def settings_for(self, method: str) -> Settings:
        """The method is kept from the target, even as a guide to its number of clusters."""
        clusters, roles = self.settings.clusters.suited_to(method), dict(self.settings.roles)
        if self.target is not None:
            roles[self.target] = Role.IGNORED
            if clusters.criterion == "target" and clusters.target == self.target:
                clusters = replace(clusters, criterion="validation")
        return replace(self.settings, method=method, clusters=clusters, roles=roles)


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
    experiment = Experiment.of(frame, settings, target)
    validation = CrossValidation(experiment, methods, _FOLDS)
    if (
        not experiment.frame.iloc[:, experiment.columns(Role.NUMBER, Role.CATEGORY)]
        .isna()
        .any(axis=None)
    ):
        raise SettingsError(
            "No cell is missing outside the target, so filling changes nothing. "
            "To see what gaps would cost, measure the error against the share hidden."
        )
    scores = validation.scores(experiment.frame, progress, 1)
    name = str(frame.columns[target])
    return Comparison(validation.measure, name, titles_of(methods), scores, methods.index(BASELINE))


class CrossValidation:
    """The same folds and the same trees for every method."""

    def __init__(self, experiment: Experiment, methods: Sequence[str], folds: int) -> None:
        for method in methods:
            if not METHODS[method].fills_new_rows:
                able = ", ".join(name for name, each in METHODS.items() if each.fills_new_rows)
                raise SettingsError(
                    f"{method} cannot fill the rows that a model is tested on. Choose from {able}."
                )
        self._study, self._methods = experiment, methods
        self._features = experiment.columns(Role.NUMBER, Role.USED, Role.CATEGORY)
        if not self._features.size:
            raise SettingsError("There is no column of numbers or categories besides the target.")
        answers = experiment.numbers(experiment.frame, np.array([experiment.target]))[:, 0]
        self._target = Target.of(
            answers, experiment.target in experiment.categories, experiment.in_time
        )
        self._splits = self._target.splits(folds, np.random.default_rng(experiment.settings.seed))
        self.measure = self._target.measure

    def scores(self, frame: pd.DataFrame, progress: Progress, share: float) -> Floats:
        """Methods × folds, for the experiment's frame or a copy with more gaps."""
        scores = np.empty((len(self._methods), len(self._splits)))
        for place, fold in np.ndindex(scores.shape):
            training, test = self._splits[fold]
            settings = self._study.settings_for(self._methods[place])
            fitted = fit(frame.iloc[training], settings, Quiet(progress))
            features = self._study.numbers(fitted.fill(frame, Quiet(progress)), self._features)
            scores[place, fold] = self._target.score(features, training, test, progress)
            progress.advance(share / scores.size)
        return scores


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
    experiment = Experiment.of(frame, settings, target)
    chosen = _columns_to_hide(experiment, columns)
    truth = experiment.numbers(experiment.frame, chosen)
    if not can_validate(~np.isnan(truth)):
        raise SettingsError("There are too few known numbers to hide some of them.")
    truth[outlier_cells(truth, np.zeros(len(chosen), bool))] = np.nan
    validation = None if target is None else CrossValidation(experiment, methods, _FOLDS_PER_SHARE)
    known, random = ~np.isnan(truth), np.random.default_rng(settings.seed)
    # One order of hiding, so that each share hides all that the one before did.
    turns = np.where(known, random.random(truth.shape), 2).argsort(axis=0).argsort(axis=0)
    counts, errors = known.sum(axis=0), np.empty((len(methods), len(shares)))
    overruled = settings.overruled | {(j, Assumed.BLANKS) for j in chosen.tolist()}
    for step, share in enumerate(shares):
        hidden = np.zeros(experiment.frame.shape, bool)
        hidden[:, chosen] = turns < np.minimum(np.ceil(share * counts), counts - KEPT_PER_COLUMN)
        gappy = _blanked(experiment.frame, hidden)
        if validation:
            errors[:, step] = validation.scores(gappy, progress, 1 / len(shares)).mean(axis=1)
            continue
        for place, method in enumerate(methods):
            every_gap = replace(
                experiment.settings_for(method), edges="all", holidays=True, overruled=overruled
            )
            estimates = experiment.numbers(
                complete(Dataset.of(gappy), every_gap, Quiet(progress)).estimate, chosen
            )
            misses = (estimates - truth) / Scaling.of(truth).spread
            errors[place, step] = np.nanmean(misses[hidden[:, chosen]] ** 2)
            progress.advance(1 / errors.size)
    measure = validation.measure if validation else "Squared error on hidden cells"
    return ShareCurves(measure, np.array(shares), titles_of(methods), errors)


def _columns_to_hide(experiment: Experiment, columns: Sequence[int] | None) -> Integers:
    numbers = experiment.columns(Role.NUMBER)
    if columns is not None:
        if not set(columns) <= set(numbers.tolist()):
            raise SettingsError("Hide cells only in columns of numbers, and not in the target.")
        return np.unique(np.array(columns, np.intp))
    if experiment.settings.clusters.basis != "complete-columns":
        return numbers
    # The complete columns must stay so, or there would be nothing to cluster on.
    has_gaps = experiment.frame.iloc[:, numbers].isna().any().to_numpy()
    return numbers[has_gaps] if has_gaps.any() else numbers[: len(numbers) // 2]


def _blanked(frame: pd.DataFrame, hidden: Mask) -> pd.DataFrame:
    gappy = frame.copy()
    for j in np.flatnonzero(hidden.any(axis=0)).tolist():
        gappy.isetitem(j, np.where(hidden[:, j], np.nan, numbers_in(frame.iloc[:, j])))
    return gappy
