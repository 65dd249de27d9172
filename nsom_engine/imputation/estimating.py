"""Gives a surveyed sheet to a method, and turns what comes back into fills with intervals."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nsom_engine.data.domain import Limits
from nsom_engine.data.encoding import Coding
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.imputation.cautions import TOO_LITTLE_TO_VALIDATE
from nsom_engine.imputation.draws import Noise
from nsom_engine.imputation.reindex import Decoder, FramePositions
from nsom_engine.job import Cells, Estimate, Job, without
from nsom_engine.results.evidence import Evidence
from nsom_engine.results.fills import Draw, Fills, Spread
from nsom_engine.settings import Settings
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.threads import Context
from nsom_engine.validation.error_features import hints_for
from nsom_engine.validation.intervals import ErrorModel
from nsom_engine.validation.masks import run_numbers
from nsom_engine.validation.ranking import rank


def job_for(
    surveyed: Survey, cells: Floats, coding: Coding, settings: Settings, context: Context
) -> Job:
    sources = coding.sources
    wanted = filled_cells(surveyed.status[surveyed.rows]).take(sources, axis=1)
    quantities = coding.quantities(surveyed.filled_as)
    values = coding.encode(cells)
    return Job(
        values,
        wanted,
        surveyed.index_of_rows,
        quantities,
        settings,
        context,
        sources,
        coding.indicators,
    )


def placed_evidence(surveyed: Survey, job: Job, estimate: Estimate) -> Evidence:
    ranking = rank(job, estimate.trial) if estimate.trial else None
    placement = FramePositions(surveyed.rows, job.sources, job.indicators, surveyed.values.shape)
    return placement.evidence(replace(estimate.evidence, ranking=ranking))


def fills_from(
    method: Callable[[Job], Estimate],
    surveyed: Survey,
    whole_types: Mask,
    settings: Settings,
    context: Context,
) -> Fills:
    job, decoder = _prepared(surveyed, whole_types, settings, context)
    if not job.wanted.any():
        constants = decoder.values(np.empty(0))
        rounded = decoder.limits.rounded(constants)
        return Fills(constants, rounded, rounded, rounded)

    estimate = method(job)
    context.progress.begin("Measuring the uncertainty", until=1)
    evidence = placed_evidence(surveyed, job, estimate)
    centres = estimate.fills
    errors, scales = _errors(job, estimate, job.gaps)
    context.progress.check()
    estimates = decoder.values(centres)
    rounded, tail = decoder.limits.rounded(estimates), (1 - settings.coverage) / 2
    below, above = errors.quantiles(np.array([tail, 1 - tail]))
    context.progress.check()
    is_chance = job.yes_no[job.gaps[1]]
    reaches = scales * _for_unknown_drift(job)
    lower = np.where(is_chance, centres > 1 - tail, centres + reaches * min(below, 0))
    upper = np.where(is_chance, centres >= tail, centres + reaches * max(above, 0))
    return Fills(
        estimates,
        rounded,
        np.minimum(decoder.values(lower), rounded),
        np.maximum(decoder.values(upper), rounded),
        Spread(centres, scales, (errors.shape,)),
        evidence,
        estimate.notes if estimate.trial else (*estimate.notes, TOO_LITTLE_TO_VALIDATE),
        decoder.chances(centres),
    )


def draw_from(
    spread: Spread, surveyed: Survey, whole_types: Mask, settings: Settings, context: Context
) -> Draw:
    job, decoder = _prepared(surveyed, whole_types, settings, context)
    noise = Noise(job, spread, context.branch("noise"))

    def draw(context: Context) -> Floats:
        numbers = noise.draw(context)
        return decoder.limits.rounded(decoder.values(numbers, context.branch("category").random()))

    return draw


def _prepared(
    surveyed: Survey, whole_types: Mask, settings: Settings, context: Context
) -> tuple[Job, Decoder]:
    cells = surveyed.cells(settings.covers)
    coding = Coding.of(cells, surveyed.categories)
    context.progress.check()
    limits = Limits.of(surveyed.values, surveyed.filled_as, settings.bounds, whole_types)
    job = job_for(surveyed, cells, coding, settings, context)
    context.progress.check()
    return job, Decoder(surveyed, job, coding, limits)


def _for_unknown_drift(job: Job) -> Floats | float:
    """Past a path's end, an error in its mean return adds up, which no hidden cell can show."""
    if not job.paths.any():
        return 1
    (rows, columns), known = job.gaps, ~np.isnan(job.values)
    first, last = known.argmax(axis=0), len(known) - 1 - known[::-1].argmax(axis=0)
    beyond = np.abs(rows - rows.clip(first[columns], last[columns])) * job.paths[columns]
    factors: Floats = np.sqrt(1 + beyond / (last - first).clip(1)[columns])
    return factors


def _errors(job: Job, estimate: Estimate, wanted: Cells) -> tuple[ErrorModel, Floats]:
    """The model of the errors, and each wanted cell's scale in it."""
    paths, trial, hints = job.paths if job.index.has_time else None, estimate.trial, estimate.hints
    if hints is None:
        hints = hints_for(job.values, wanted, estimate.fills, paths, job.context)
    cells, tested, errors = (wanted[0][:0], wanted[1][:0]), hints[:0], np.empty(0)
    job.context.progress.check()
    if trial:
        cells, made = trial.cells, trial.estimates[job.title]
        errors = job.values[cells] - made
        if trial.hints is None:
            tested = hints_for(without(job.values, cells), cells, made, paths, job.context)
        else:
            tested = trial.hints
    kept = ~job.yes_no[cells[1]]
    runs = run_numbers(cells) if job.index.has_time else np.arange(len(kept))
    model = ErrorModel.of(errors[kept], tested[kept], cells[1][kept], runs[kept], len(job.yes_no))
    return model, model.scales(hints, wanted[1])
