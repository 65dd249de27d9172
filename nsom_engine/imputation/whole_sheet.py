"""Fills from the whole sheet: runs a method on the job, and sizes its errors on hidden cells."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from nsom_engine.data.domain import Limits
from nsom_engine.data.encoding import Coding, with_commonest
from nsom_engine.data.gaps import Cells, without
from nsom_engine.data.survey import Survey
from nsom_engine.imputation.classifying import Classifiers, Votes
from nsom_engine.imputation.draws import Noise
from nsom_engine.imputation.scheme import Draw, Scheme
from nsom_engine.job import Estimate, Job
from nsom_engine.results.evidence import CategoryTrial
from nsom_engine.results.fills import Chances, Spread
from nsom_engine.support.arrays import Floats
from nsom_engine.support.threads import Context
from nsom_engine.validation.intervals import ErrorModel, error_features_for, quantiles_of
from nsom_engine.validation.masks import run_numbers

_MOST_CHANCES = 5


class WholeSheet(Scheme):
    def run(self, method: Callable[[Job], Estimate]) -> tuple[Estimate, Spread] | None:
        if not self.job.wanted.any():
            return None
        estimate = method(self.job)
        self.context.progress.begin("Measuring the uncertainty", until=1)
        errors, scales = _errors(self.job, estimate, self.job.gaps)
        return estimate, Spread(estimate.fills, scales, (errors.residuals,))

    def best(self, spread: Spread | None) -> tuple[Floats, Floats]:
        decoder, centres = self._decoder, spread.centres if spread else np.empty(0)
        return decoder.means(centres), decoder.limits.rounded(decoder.values(centres))

    def interval(self, spread: Spread, tail: float) -> tuple[Floats, Floats]:
        below, above = quantiles_of(spread.residuals[0], np.array([tail, 1 - tail]))
        centres, is_chance = spread.centres, self.job.yes_no[self.job.gaps[1]]
        reaches = spread.scales * _for_unknown_drift(self.job)
        lower = np.where(is_chance, centres > 1 - tail, centres + reaches * min(below, 0))
        upper = np.where(is_chance, centres >= tail, centres + reaches * max(above, 0))
        lower, upper = self._decoder.ends(lower, upper, centres, tail)
        return lower, upper

    def sampler(self, spread: Spread) -> Draw:
        return partial(_drawn, Noise(self.job, spread, self.context.branch("noise")), self._decoder)

    def chances(self, spread: Spread) -> dict[int, Chances]:
        return self._decoder.chances(spread.centres)

    def own_trials(self) -> dict[int, CategoryTrial]:
        return self._classifiers.trials()

    @cached_property
    def _classifiers(self) -> Classifiers:
        surveyed, counts = self.survey, np.diff(self.survey.filled.starts)
        columns = [j for j in (*surveyed.categories, *self.coding.coded) if counts[j]]
        if surveyed.structures is None:  # a stored run that was made without them
            columns = []
        context = self.context.branch("classify")
        return Classifiers(surveyed, self.coding, columns, self.settings, context)

    @cached_property
    def _decoder(self) -> "Decoder":
        surveyed, classifiers, voted = self.survey, self._classifiers, {}
        for column, classifier in classifiers.by_column.items():
            rows = surveyed.places_in_rows[surveyed.filled.rows[surveyed.filled.in_column(column)]]
            voted[column] = classifier.votes(classifiers.read, rows, self.context.progress)
        return Decoder(surveyed, self.job, self.coding, self.limits, voted)


class Decoder:
    """`numbers` are always for the job's wanted cells, row by row."""

    def __init__(
        self, surveyed: Survey, job: Job, coding: Coding, limits: Limits, voted: dict[int, Votes]
    ) -> None:
        """`voted` takes the place of the method's own fills in its columns."""
        self._places = places = surveyed.filled
        self._coding, self.limits, self._voted = coding, limits.for_columns(places.columns), voted
        self._varies = np.isin(np.arange(len(coding.lowest)), coding.sources)[places.columns]
        job_columns = np.searchsorted(coding.sources, np.arange(len(coding.lowest)))
        cells = surveyed.places_in_rows[places.rows] * len(coding.sources)
        cells += job_columns[places.columns]
        self._firsts = np.zeros(len(cells), np.intp)
        self._firsts[self._varies] = np.searchsorted(
            np.flatnonzero(job.wanted), cells[self._varies]
        )
        self._origins = coding.origins[job_columns[places.columns[self._varies]]]
        indicated = coding.sources[coding.indicators].tolist()
        self._categories = sorted({*indicated, *voted, *coding.coded})

    def values(self, numbers: Floats, random: np.random.Generator | None = None) -> Floats:
        """A category or a code gets its likeliest value or, with `random`, one drawn by chance."""
        values = self._coding.lowest[self._places.columns]
        values[self._varies] = numbers[self._firsts[self._varies]] + self._origins
        for column in self._categories:
            codes = self._votes(numbers, column).chosen(random)
            named = self._coding.coded.get(column)
            values[self._places.in_column(column)] = codes if named is None else named[codes]
        return self.limits.bounded(values)

    def means(self, numbers: Floats) -> Floats:
        values = self.values(numbers)
        for own, named, shares in self._coded(numbers):
            values[own] = (named * shares).sum(axis=1)
        return self.limits.bounded(values)

    def ends(self, lower: Floats, upper: Floats, numbers: Floats, tail: float) -> list[Floats]:
        """A code's ends span its likeliest values, as many as hold the interval's share."""
        ends = [self.values(lower), self.values(upper)]
        for own, named, shares in self._coded(numbers):
            order = np.argsort(-shares, axis=1, kind="stable")
            named, shares = (np.take_along_axis(each, order, axis=1) for each in (named, shares))
            named = np.where(shares.cumsum(axis=1) - shares < 1 - 2 * tail, named, named[:, :1])
            ends[0][own], ends[1][own] = named.min(axis=1), named.max(axis=1)
        return [self.limits.snapped(end) for end in ends]

    def chances(self, numbers: Floats) -> dict[int, Chances]:
        found = {}
        for column in self._categories:
            if column in self._coding.coded:
                continue
            votes, shown = self._votes(numbers, column), slice(_MOST_CHANCES)
            if column in self._voted:
                votes = Votes(votes.codes[:, shown], votes.shares[:, shown])
            found[column] = Chances(votes.codes, votes.shares.astype(np.float32))
        return found

    def _coded(self, numbers: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        for column, named in self._coding.coded.items():
            votes = self._votes(numbers, column)
            candidates = np.broadcast_to(named[votes.codes], votes.shares.shape)
            yield self._places.in_column(column), candidates, votes.shares

    def _votes(self, numbers: Floats, column: int) -> Votes:
        if column in self._voted:
            return self._voted[column]
        codes = self._coding.codes[self._coding.sources == column]
        firsts = self._firsts[self._places.in_column(column)]
        shares = with_commonest(numbers[firsts[:, None] + np.arange(len(codes))])
        return Votes(np.append(0, codes), shares / shares.sum(axis=1, keepdims=True))


def _drawn(noise: Noise, decoder: Decoder, context: Context) -> Floats:
    values = decoder.values(noise.draw(context), context.branch("category").random())
    return decoder.limits.rounded(values)


def _for_unknown_drift(job: Job) -> Floats | float:
    """Past a level's end, an error in its mean return adds up, which no hidden cell can show."""
    if not job.levels.any():
        return 1
    (rows, columns), known = job.gaps, ~np.isnan(job.values)
    first, last = known.argmax(axis=0), len(known) - 1 - known[::-1].argmax(axis=0)
    beyond = np.abs(rows - rows.clip(first[columns], last[columns])) * job.levels[columns]
    factors: Floats = np.sqrt(1 + beyond / (last - first).clip(1)[columns])
    return factors


def _errors(job: Job, estimate: Estimate, wanted: Cells) -> tuple[ErrorModel, Floats]:
    """The model of the errors, and each wanted cell's scale in it."""
    levels, trial, error_features = (
        job.levels if job.index.has_time else None,
        estimate.trial,
        estimate.error_features,
    )
    if error_features is None:
        error_features = error_features_for(job.values, wanted, estimate.fills, levels, job.context)
    cells, tested, errors = (wanted[0][:0], wanted[1][:0]), error_features[:0], np.empty(0)
    job.context.progress.check()
    if trial:
        cells, made = trial.cells, trial.estimates[job.method]
        errors = job.values[cells] - made
        if trial.error_features is None:
            tested = error_features_for(
                without(job.values, cells), cells, made, levels, job.context
            )
        else:
            tested = trial.error_features
    kept = ~job.yes_no[cells[1]]
    runs = run_numbers(cells) if job.index.has_time else np.arange(len(kept))
    model = ErrorModel.of(errors[kept], tested[kept], cells[1][kept], runs[kept], len(job.yes_no))
    return model, model.scales(error_features, wanted[1])
