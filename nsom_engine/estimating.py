"""Gives a surveyed sheet to a method, and turns what comes back into fills with intervals."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.arrays import Floats, Mask
from nsom_engine.completion import filled_cells
from nsom_engine.drawing import Noise
from nsom_engine.evidence import Evidence
from nsom_engine.job import Cells, Estimate, Job, without
from nsom_engine.notes import TOO_LITTLE_TO_VALIDATE
from nsom_engine.parallel import Context
from nsom_engine.placing import Placement
from nsom_engine.preparing.coding import Coding
from nsom_engine.preparing.limits import Limits
from nsom_engine.preparing.survey import Survey
from nsom_engine.settings import Settings
from nsom_engine.validation.hints import hints_for
from nsom_engine.validation.intervals import ErrorModel
from nsom_engine.validation.ranking import rank
from nsom_engine.validation.shaped_masks import run_numbers


@dataclass(frozen=True)
class Fills:
    """Arrays have the survey's `rows` and the frame's columns. Only the filled cells are read."""

    estimates: Floats
    """A category's are codes."""
    rounded: Floats
    lower: Floats
    upper: Floats
    draw: Callable[[Context], Floats]
    evidence: Evidence
    notes: tuple[str, ...] = ()


def job_for(
    surveyed: Survey, cells: Floats, coding: Coding, settings: Settings, context: Context
) -> Job:
    sources = coding.sources
    wanted = np.ascontiguousarray(filled_cells(surveyed.status[surveyed.rows])[:, sources])
    quantities = coding.quantities(surveyed.filled_as)
    values = coding.encode(cells)
    return Job(
        values, wanted, surveyed.days, quantities, settings, context, sources, coding.indicators
    )


def placed_evidence(surveyed: Survey, job: Job, estimate: Estimate) -> Evidence:
    ranking = rank(job, estimate.trial) if estimate.trial else None
    placement = Placement(surveyed.rows, job.sources, job.indicators, surveyed.values.shape)
    return placement.evidence(replace(estimate.evidence, ranking=ranking))


def fills_from(
    method: Callable[[Job], Estimate],
    surveyed: Survey,
    whole_types: Mask,
    settings: Settings,
    context: Context,
) -> Fills:
    cells = surveyed.cells(settings.covers)
    coding = Coding.of(cells, surveyed.categories)
    limits = Limits.of(surveyed.values, surveyed.filled_as, settings.bounds, whole_types)
    job = job_for(surveyed, cells, coding, settings, context)
    del cells
    if not job.wanted.any():
        constants = limits.bounded(coding.decode(job.values))
        rounded = limits.rounded(constants)
        return Fills(constants, rounded, rounded, rounded, lambda _: rounded, Evidence())

    estimate = method(job)
    context.progress.begin("Measuring the uncertainty", until=1)
    evidence = placed_evidence(surveyed, job, estimate)
    rows, columns = np.nonzero(job.wanted)
    fills = estimate.values[rows, columns]
    errors, scales = _errors(job, estimate, (rows, columns))

    def finished(numbers: Floats, random: np.random.Generator | None = None) -> Floats:
        values = np.zeros(job.values.shape)
        values[rows, columns] = numbers
        return limits.bounded(coding.decode(values, random))

    context.progress.check()
    estimates = finished(fills)
    rounded, tail = limits.rounded(estimates), (1 - settings.coverage) / 2
    below, above = errors.quantiles(np.array([tail, 1 - tail]))
    context.progress.check()
    is_chance = job.yes_no[columns]
    lower = finished(np.where(is_chance, fills > 1 - tail, fills + scales * min(below, 0)))
    upper = finished(np.where(is_chance, fills >= tail, fills + scales * max(above, 0)))
    noise = Noise(job, (rows, columns), fills, scales, errors)

    def draw(context: Context) -> Floats:
        return limits.rounded(finished(noise.draw(context), context.branch("category").random()))

    notes = estimate.notes if estimate.trial else (*estimate.notes, TOO_LITTLE_TO_VALIDATE)
    ends = np.minimum(lower, rounded), np.maximum(upper, rounded)
    return Fills(estimates, rounded, *ends, draw, evidence, notes)


def _errors(job: Job, estimate: Estimate, wanted: Cells) -> tuple[ErrorModel, Floats]:
    """The model of the errors, and each wanted cell's scale in it."""
    paths, trial, hints = job.paths if job.is_panel else None, estimate.trial, estimate.hints
    job.context.progress.check()
    if hints is None:
        hints = hints_for(job.values, wanted, estimate.values[wanted], paths)
    cells, tested, errors = (wanted[0][:0], wanted[1][:0]), hints[:0], np.empty(0)
    job.context.progress.check()
    if trial:
        cells, made = trial.cells, trial.estimates[job.title]
        errors = job.values[cells] - made
        if trial.hints is None:
            tested = hints_for(without(job.values, cells), cells, made, paths)
        else:
            tested = trial.hints
    kept = ~job.yes_no[cells[1]]
    runs = run_numbers(cells) if job.is_panel else np.arange(len(kept))
    model = ErrorModel.of(errors[kept], tested[kept], cells[1][kept], runs[kept], len(job.yes_no))
    return model, model.scales(hints, wanted[1])
