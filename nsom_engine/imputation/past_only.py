"""Fills a panel so that nothing at a date depends on a later one.

The rows are cut into stretches, at places fixed by their count alone. Each stretch takes its
model, its guesses and its bounds from the rows before it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtr

from nsom_engine.data.domain import Limits, guess_quantities
from nsom_engine.data.encoding import Coding
from nsom_engine.data.gaps import SHORTEST_HISTORY
from nsom_engine.data.survey import Survey
from nsom_engine.imputation.cautions import TOO_LITTLE_TO_VALIDATE
from nsom_engine.imputation.estimating import job_for, placed_evidence
from nsom_engine.job import Estimate, Trial, without
from nsom_engine.methods.past import Forecast, Stretch, fill_with_last, fill_with_mean
from nsom_engine.registry import METHODS
from nsom_engine.results.evidence import Evidence
from nsom_engine.results.fills import Draw, Fills, Spread
from nsom_engine.settings import Quantity, Settings
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.threads import Context
from nsom_engine.validation.intervals import quantiles_of, running_scales, shape_of
from nsom_engine.validation.masks import TwinHider, can_validate, panel_folds

Forecaster = Callable[[Stretch, Context], Forecast]
_GROWTH = 1.12


@dataclass(frozen=True)
class _Part:
    rows: slice
    paths: Mask
    limits: Limits


def fills_from_past(
    method: Forecaster, surveyed: Survey, whole_types: Mask, settings: Settings, context: Context
) -> Fills:
    cells = surveyed.cells(settings.covers)
    is_category = _is_category(surveyed)
    values = np.where(is_category, np.nan, cells)
    context.progress.begin("Filling date by date", until=0.55)
    parts = _parts(values, whole_types, settings, context)
    forecasts = _forecasts(method, values, parts, context)
    nothing = np.full((min(len(values), 1), values.shape[1]), np.nan)
    estimates = np.vstack([nothing, *(forecast.estimates for forecast in forecasts)])
    spreads = np.vstack([nothing, *(forecast.spreads for forecast in forecasts)])
    errors = values - estimates
    scales = np.nan_to_num(running_scales(errors, spreads))
    shapes = [shape_of(errors[: part.rows.start], scales[: part.rows.start]) for part in parts]
    # A category keeps its last value.
    estimates[:, is_category] = pd.DataFrame(cells[:, is_category]).ffill()

    links = tuple(tuple(forecast.links) for forecast in forecasts)
    spread = Spread(estimates, scales, tuple(shapes), links)
    finished = partial(_finished, spread, parts, surveyed)
    tail, rounded = np.array((1 - settings.coverage) / 2), finished(lambda _: 0, True)
    lower = np.minimum(finished(lambda n: quantiles_of(shapes[n], tail)), rounded)
    upper = np.maximum(finished(lambda n: quantiles_of(shapes[n], 1 - tail)), rounded)
    context.progress.begin("Testing on hidden cells", until=1)
    evidence = _tested(method, surveyed, values, parts, settings, context)
    notes = () if evidence.ranking else (TOO_LITTLE_TO_VALIDATE,)
    return Fills(finished(lambda _: 0), rounded, lower, upper, spread, evidence, notes)


def draw_from_past(
    spread: Spread, surveyed: Survey, whole_types: Mask, settings: Settings, context: Context
) -> Draw:
    values = np.where(_is_category(surveyed), np.nan, surveyed.cells(settings.covers))
    parts = _parts(values, whole_types, settings, context)
    gaps = np.isnan(values) & (spread.scales > 0)

    def draw(context: Context) -> Floats:
        chances = _chances(gaps, spread, parts, context.random())

        def noise(number: int) -> Floats:
            return quantiles_of(spread.shapes[number], chances[parts[number].rows])

        return _finished(spread, parts, surveyed, noise, True)

    return draw


def _is_category(surveyed: Survey) -> Mask:
    return np.isin(np.arange(len(surveyed.roles)), list(surveyed.categories))


def _finished(
    spread: Spread,
    parts: list[_Part],
    surveyed: Survey,
    noise: Callable[[int], Floats | float],
    is_rounded: bool = False,
) -> Floats:
    """The filled cells, each moved by its scale times the noise of its stretch."""
    made = spread.centres.copy()
    for number, part in enumerate(parts):
        with np.errstate(over="ignore"):
            moved = part.limits.bounded(made[part.rows] + spread.scales[part.rows] * noise(number))
        made[part.rows] = part.limits.rounded(moved) if is_rounded else moved
    return made[surveyed.places_in_rows[surveyed.filled.rows], surveyed.filled.columns]


def _parts(values: Floats, whole_types: Mask, settings: Settings, context: Context) -> list[_Part]:
    starts = [1, SHORTEST_HISTORY]
    while starts[-1] < len(values):
        starts.append(max(round(starts[-1] * _GROWTH), starts[-1] + 3))
    parts = []
    for start, end in pairwise(starts):
        context.progress.check()
        history = values[:start]
        history = np.where((~np.isnan(history)).sum(axis=0) < SHORTEST_HISTORY, np.nan, history)
        guesses = enumerate(guess_quantities(np.asfortranarray(history), has_time=True))
        quantities = [Quantity(settings.quantities.get(j, guess)) for j, guess in guesses]
        paths = np.array([quantity == Quantity.LEVEL for quantity in quantities], bool)
        limits = Limits.of(history, quantities, settings.bounds, whole_types)
        parts += [_Part(slice(start, end), paths, limits)] * (start < len(values))
    return parts


def _forecasts(
    method: Forecaster, values: Floats, parts: list[_Part], context: Context, share: float = 1
) -> list[Forecast]:
    def forecast(part: _Part, inner: Context) -> Forecast:
        return method(Stretch(values[: part.rows.stop], part.rows.start, part.paths), inner)

    return list(context.branch("stretch").each(forecast, parts, share))


def _chances(gaps: Mask, spread: Spread, parts: list[_Part], random: np.random.Generator) -> Floats:
    """From 0 to 1, where in its range each error falls. A NAV's error builds on the one before."""
    normal, scales = random.normal(size=gaps.shape), spread.scales
    for part, links in zip(parts, spread.links, strict=True):
        for t in range(*part.rows.indices(len(gaps))):
            for link in links:
                columns, precision = link.columns, link.precision
                if (here := np.flatnonzero(gaps[t, columns])).size > 1:
                    root = np.linalg.cholesky(np.linalg.inv(precision[np.ix_(here, here)]))
                    normal[t, columns[here]] = (
                        root @ normal[t, columns[here]] / np.linalg.norm(root, axis=1)
                    )
            going = np.flatnonzero(part.paths & gaps[t] & gaps[t - 1])
            kept = (scales[t - 1, going] / scales[t, going]).clip(0, 0.99)
            normal[t, going] = kept * normal[t - 1, going] + np.sqrt(1 - kept**2) * normal[t, going]
    chances: Floats = ndtr(normal)
    return chances


def _tested(
    method: Forecaster,
    surveyed: Survey,
    values: Floats,
    parts: list[_Part],
    settings: Settings,
    context: Context,
) -> Evidence:
    """A second pass with more cells hidden. It is a report on the whole sheet, and sets no fill."""
    job = job_for(surveyed, values, Coding.of(values, ()), settings, context)
    observed, random = job.known_numbers(), context.branch("test").random()
    observed &= observed.cumsum(axis=0) > SHORTEST_HISTORY
    if not (job.wanted.any() and can_validate(observed)):
        return Evidence()
    cells = TwinHider(job, observed).widened(
        panel_folds(observed, job.wanted, 1, random)[0], random
    )
    places = cells[0], job.sources[cells[1]]
    visible, estimates = without(values, places), {}
    last = job.title if method is fill_with_last else "Last value"
    rivals = {METHODS["mean"].title: fill_with_mean, last: fill_with_last}
    for title, rival in {**rivals, job.title: method}.items():
        forecasts = _forecasts(rival, visible, parts, context, float(rival is method))
        made = [part.limits.bounded(f.estimates) for part, f in zip(parts, forecasts, strict=True)]
        estimates[title] = np.vstack([visible[:1], *made])[places]
    return placed_evidence(surveyed, job, Estimate(np.empty(0), Trial(cells, estimates)))
