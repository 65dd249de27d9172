"""Fills from the whole sheet: runs a method on the job, and sizes its errors on hidden cells."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from nsom_engine.data.domain import Limits
from nsom_engine.data.encoding import Coding, likeliest, with_commonest
from nsom_engine.data.gaps import Cells, without
from nsom_engine.data.survey import Survey
from nsom_engine.imputation.draws import Noise
from nsom_engine.imputation.scheme import Draw, Scheme
from nsom_engine.job import Estimate, Job
from nsom_engine.results.fills import Chances, Spread
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.threads import Context
from nsom_engine.validation.intervals import ErrorModel, error_features_for, quantiles_of
from nsom_engine.validation.masks import run_numbers


class WholeSheet(Scheme):
    def run(self, method: Callable[[Job], Estimate]) -> tuple[Estimate, Spread] | None:
        if not self.job.wanted.any():
            return None
        estimate = method(self.job)
        self.context.progress.begin("Measuring the uncertainty", until=1)
        errors, scales = _errors(self.job, estimate, self.job.gaps)
        return estimate, Spread(estimate.fills, scales, (errors.residuals,))

    def best(self, spread: Spread | None) -> tuple[Floats, Floats]:
        estimates = self._decoder.values(spread.centres if spread else np.empty(0))
        return estimates, self._decoder.limits.rounded(estimates)

    def interval(self, spread: Spread, tail: float) -> tuple[Floats, Floats]:
        below, above = quantiles_of(spread.residuals[0], np.array([tail, 1 - tail]))
        centres, is_chance = spread.centres, self.job.yes_no[self.job.gaps[1]]
        reaches = spread.scales * _for_unknown_drift(self.job)
        lower = np.where(is_chance, centres > 1 - tail, centres + reaches * min(below, 0))
        upper = np.where(is_chance, centres >= tail, centres + reaches * max(above, 0))
        return self._decoder.values(lower), self._decoder.values(upper)

    def sampler(self, spread: Spread) -> Draw:
        return partial(_drawn, Noise(self.job, spread, self.context.branch("noise")), self._decoder)

    def chances(self, spread: Spread) -> dict[int, Chances]:
        return self._decoder.chances(spread.centres)

    @cached_property
    def _decoder(self) -> "Decoder":
        return Decoder(self.survey, self.job, self.coding, self.limits)


class Decoder:
    """`numbers` are always for the job's wanted cells, row by row."""

    def __init__(self, surveyed: Survey, job: Job, coding: Coding, limits: Limits) -> None:
        self._places = places = surveyed.filled
        self._coding, self.limits = coding, limits.for_columns(places.columns)
        self._varies = np.isin(np.arange(len(coding.lowest)), coding.sources)[places.columns]
        job_columns = np.searchsorted(coding.sources, np.arange(len(coding.lowest)))
        cells = surveyed.places_in_rows[places.rows] * len(coding.sources)
        cells += job_columns[places.columns]
        self._firsts = np.zeros(len(cells), np.intp)
        self._firsts[self._varies] = np.searchsorted(
            np.flatnonzero(job.wanted), cells[self._varies]
        )
        self._categories = np.unique(coding.sources[coding.indicators]).tolist()

    def values(self, numbers: Floats, random: np.random.Generator | None = None) -> Floats:
        """A category gets its likeliest value or, with `random`, one drawn by its chance."""
        values = self._coding.lowest[self._places.columns]
        values[self._varies] = numbers[self._firsts[self._varies]]
        for column in self._categories:
            codes, chances = self._indicators(numbers, column)
            values[self._places.in_column(column)] = codes[likeliest(chances, random)]
        return self.limits.bounded(values)

    def chances(self, numbers: Floats) -> dict[int, Chances]:
        found = {}
        for column in self._categories:
            codes, chances = self._indicators(numbers, column)
            shares = with_commonest(chances)
            shares /= shares.sum(axis=1, keepdims=True)
            found[column] = Chances(codes, shares.astype(np.float32))
        return found

    def _indicators(self, numbers: Floats, column: int) -> tuple[Integers, Floats]:
        codes = self._coding.codes[self._coding.sources == column]
        firsts = self._firsts[self._places.in_column(column)]
        return np.append(0, codes), numbers[firsts[:, None] + np.arange(len(codes))]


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
