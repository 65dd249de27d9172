"""Learns from one table, and fills the rows of any other with the same columns."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nsom_engine.data.columns import Categories, numbers_in
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.domain import Limits
from nsom_engine.data.encoding import Coding
from nsom_engine.data.outliers import mask_outliers
from nsom_engine.data.structures import survey
from nsom_engine.data.survey import Places
from nsom_engine.imputation.classifying import Classifier, Classifiers
from nsom_engine.imputation.pipeline import prepare_method, scheme_for
from nsom_engine.imputation.scheme import with_trials
from nsom_engine.job import Job, RowModel
from nsom_engine.registry import METHODS
from nsom_engine.results.evidence import Ranking
from nsom_engine.results.restoring import with_fills
from nsom_engine.settings import Role, Settings
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import running
from nsom_engine.validation.ranking import rank

_OUTLIER_RANGES = 10
_FEWEST_TO_SPARE_ONE = 10


@dataclass(frozen=True)
class Fitted:
    settings: Settings
    fillable: Mask
    categories: dict[int, Categories]
    coding: Coding
    limits: Limits
    plausible: tuple[Floats, Floats]
    """Outside these ends a value is kept, but not used to fill its row."""
    model: RowModel | None
    ranking: Ranking | None
    """Of the table that was learnt from, with the positions of the method's own columns."""
    classifiers: dict[int, Classifier]
    labels: dict[int, Categories]
    """Of the labels that the classifiers look up."""

    def fill(self, frame: pd.DataFrame, progress: Progress | None = None) -> pd.DataFrame:
        values = self.values_for(frame, progress)
        places = Places.of(frame.isna().to_numpy(dtype=bool) & self.fillable)
        return with_fills(frame, values[places.rows, places.columns], places, self.categories)

    def values_for(self, frame: pd.DataFrame, progress: Progress | None = None) -> Floats:
        """In the frame's shape, with codes for categories. Only the gaps are to be read."""
        if frame.shape[1] != len(self.fillable):
            counts = f"{frame.shape[1]} columns, not the {len(self.fillable)}"
            raise SettingsError(f"The table has {counts} that were learnt from.")
        cells = np.full(frame.shape, np.nan, order="F")
        named, progress = self.categories | self.labels, progress or Progress()
        clues = (j for classifier in self.classifiers.values() for j in classifier.columns)
        for j in {*self.coding.sources.tolist(), *clues}:
            read = named[j].codes if j in named else numbers_in
            cells[:, j] = read(frame.iloc[:, j])
        values = self.coding.encode(cells)
        values[(values < self.plausible[0]) | (values > self.plausible[1])] = np.nan
        filled = frame.isna().to_numpy(dtype=bool) & self.fillable
        rows = np.flatnonzero(filled.any(axis=1) & np.isnan(values).any(axis=1))
        if self.model and rows.size:
            prepare_method(self.settings.method, progress)
            with running(self.settings.seed, self.settings.threads, progress) as context:
                values[rows] = self.model.fill(values[rows], context)
        made = self.coding.decode(values)
        for j, classifier in self.classifiers.items():
            rows = np.flatnonzero(filled[:, j])
            votes = classifier.votes(lambda k: self.coding.as_codes(k, cells[:, k]), rows, progress)
            made[rows, j] = votes.chosen()
        for j, numbers in self.coding.coded.items():
            made[:, j] = numbers[made[:, j].astype(np.intp)]
        return self.limits.rounded(self.limits.bounded(made))


def fit(frame: pd.DataFrame, settings: Settings, progress: Progress | None = None) -> Fitted:
    """The frame is taken as a table, even if it has dates."""
    if not METHODS[settings.method].fills_new_rows:
        able = ", ".join(name for name, method in METHODS.items() if method.fills_new_rows)
        raise SettingsError(f"{settings.method} cannot fill rows that it has not seen. Use {able}.")
    settings, progress = replace(settings, layout="table"), progress or Progress()
    method, model, ranking = prepare_method(settings.method, progress), None, None
    surveyed = survey(Dataset.of(frame), settings, progress)
    with scheme_for(surveyed, settings, progress) as scheme:
        job, coding = scheme.job, scheme.coding
        if coding.sources.size:
            estimate = method(gappy := _with_a_gap_in_each_column(job))
            model, ranking = estimate.model, rank(gappy, estimate.trial) if estimate.trial else None
        columns, context = (*surveyed.categories, *coding.coded), scheme.context.branch("classify")
        classifiers = Classifiers(scheme.survey, coding, columns, settings, context)
        ranking = ranking and with_trials(ranking, classifiers.trials())
    used = {j for classifier in classifiers.by_column.values() for j in classifier.columns}
    masked = mask_outliers(job.values, job.levels, job.trusted)
    lowest, highest = np.nanmin(masked, axis=0), np.nanmax(masked, axis=0)
    margin = _OUTLIER_RANGES * (highest - lowest)
    has_role = np.array([role in (Role.NUMBER, Role.CATEGORY) for role in surveyed.roles], bool)
    return Fitted(
        settings,
        has_role & ~np.isnan(coding.lowest),
        surveyed.categories,
        coding,
        scheme.limits,
        (lowest - margin, highest + margin),
        model,
        ranking,
        classifiers.by_column,
        {j: labels for j, labels in classifiers.labels.items() if j in used},
    )


def _with_a_gap_in_each_column(job: Job) -> Job:
    """A method prepares for the gaps that it sees, and later rows may have them anywhere."""
    values, random = job.values.copy(), job.context.branch("gaps").random()
    for source in np.unique(job.sources[~np.isnan(values).any(axis=0)]):
        own = np.flatnonzero(job.sources == source)
        # Not an extreme, without which the column might no longer vary.
        extremes = np.append(values[:, own].argmin(axis=0), values[:, own].argmax(axis=0))
        spare = np.setdiff1d(np.arange(len(values)), extremes)
        if len(spare) >= _FEWEST_TO_SPARE_ONE:
            values[random.choice(spare), own] = np.nan
    if not np.isnan(values).any(axis=0).all():
        values = np.vstack((values, np.full(values.shape[1], np.nan)))
    return replace(job, values=values, wanted=np.isnan(values), keeps_model=True)
