"""Fills a panel by expanding windows, so that nothing at a date depends on a later one.

The rows are cut into blocks, at places fixed by their count alone. Each block takes its
model, its guesses and its bounds from the rows before it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtr

from nsom_engine.data.domain import (
    FEW_VALUED,
    WANDERING,
    Limits,
    guess_basic_quantities,
    guess_quantities,
)
from nsom_engine.data.gaps import SHORTEST_HISTORY, without
from nsom_engine.data.survey import Survey
from nsom_engine.imputation.scheme import Draw, Scheme
from nsom_engine.job import Estimate, Trial
from nsom_engine.methods.past import Block, Forecast, fill_with_last, fill_with_mean
from nsom_engine.results.fills import Spread
from nsom_engine.settings import Quantity, Settings
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.threads import Context
from nsom_engine.validation.intervals import quantiles_of, running_scales, standardised_residuals
from nsom_engine.validation.masks import TwinHider, can_validate, panel_folds

Forecaster = Callable[[Block, Context], Forecast]
_GROWTH = 1.12


@dataclass(frozen=True)
class _Part:
    rows: slice
    levels: Mask
    limits: Limits
    codes: Mask
    origins: Floats
    """As in `Coding`, from the rows before."""


class PastOnly(Scheme):
    """Its `Spread` has a centre and a scale for every cell of `cells`."""

    def run(self, method: Forecaster) -> tuple[Estimate, Spread]:
        self.context.progress.begin("Filling date by date", until=0.55)
        spread = self._forecast(method)
        self.context.progress.begin("Testing on hidden cells", until=1)
        return Estimate(np.empty(0), self._trial(method)), spread

    def best(self, spread: Spread | None) -> tuple[Floats, Floats]:
        assert spread
        return self._moved(spread, lambda _: 0), self._moved(spread, lambda _: 0, is_rounded=True)

    def interval(self, spread: Spread, tail: float) -> tuple[Floats, Floats]:
        def end(share: float) -> Floats:
            def noise(number: int) -> Floats:
                return quantiles_of(spread.residuals[number], np.array(share))

            return self._moved(spread, noise, is_snapped=True)

        return end(tail), end(1 - tail)

    def sampler(self, spread: Spread) -> Draw:
        gaps = np.isnan(self.cells()) & (spread.scales > 0)
        # The parts are made now, while this context's progress is the current one.
        return partial(self._drawn, spread, gaps, self._parts)

    def cells(self) -> Floats:
        return np.where(self._is_category, np.nan, super().cells())

    @property
    def coded_as(self) -> tuple[Quantity, ...]:
        """None, as each block has its own."""
        return ()

    @property
    def _is_category(self) -> Mask:
        return np.isin(np.arange(len(self.survey.roles)), list(self.survey.categories))

    @cached_property
    def _parts(self) -> list[_Part]:
        return _parts_of(self.cells(), self.survey, self.settings, self.context)

    def _forecast(self, method: Forecaster) -> Spread:
        values, is_category = self.cells(), self._is_category
        forecasts = _forecasts(method, values, self._parts, self.context)
        nothing = np.full((min(len(values), 1), values.shape[1]), np.nan)
        estimates = np.vstack([nothing, *(forecast.estimates for forecast in forecasts)])
        spreads = np.vstack([nothing, *(forecast.spreads for forecast in forecasts)])
        errors = values - estimates
        scales = np.nan_to_num(running_scales(errors, spreads))
        starts = [part.rows.start for part in self._parts]
        residuals = tuple(standardised_residuals(errors[:at], scales[:at]) for at in starts)
        if is_category.any():  # a category keeps its last value
            estimates[:, is_category] = pd.DataFrame(super().cells()[:, is_category]).ffill()
        return Spread(estimates, scales, residuals, tuple(tuple(f.links) for f in forecasts))

    def _trial(self, method: Forecaster) -> Trial | None:
        """A second pass with more cells hidden. It reports on the whole sheet, and sets no fill."""
        job, parts, context = self.job, self._parts, self.context
        observed, random = job.known_numbers(), context.branch("test").random()
        observed &= observed.cumsum(axis=0) > SHORTEST_HISTORY
        if not (job.wanted.any() and can_validate(observed)):
            return None
        twins = TwinHider(job, observed)
        cells = twins.widened(panel_folds(observed, job.wanted, 1, random)[0], random)
        places = cells[0], job.sources[cells[1]]
        visible, estimates = without(self.cells(), places), {}
        last = job.method if method is fill_with_last else "last-value"
        rivals = {"mean": fill_with_mean, last: fill_with_last, job.method: method}
        for name, rival in rivals.items():
            forecasts = _forecasts(rival, visible, parts, context, float(rival is method))
            made = [p.limits.bounded(f.estimates) for p, f in zip(parts, forecasts, strict=True)]
            estimates[name] = np.vstack([visible[:1], *made])[places]
        return Trial(cells, estimates)

    def _drawn(self, spread: Spread, gaps: Mask, parts: list[_Part], context: Context) -> Floats:
        uniform = _copula_draw(gaps, spread, parts, context.random())

        def noise(number: int) -> Floats:
            return quantiles_of(spread.residuals[number], uniform[parts[number].rows])

        return self._moved(spread, noise, is_rounded=True)

    def _moved(
        self,
        spread: Spread,
        noise: Callable[[int], Floats | float],
        is_rounded: bool = False,
        is_snapped: bool = False,
    ) -> Floats:
        """The filled cells, each moved by its scale times the noise of its block."""
        made, filled = spread.centres.copy(), self.survey.filled
        has_codes = is_rounded and any(part.codes.any() for part in self._parts)
        last = pd.DataFrame(self.cells()).ffill().to_numpy() if has_codes else made
        for number, part in enumerate(self._parts):
            rows = part.rows
            with np.errstate(over="ignore"):
                moved = part.limits.bounded(made[rows] + spread.scales[rows] * noise(number))
            if has_codes:  # like a category, a code keeps its last value
                moved[:, part.codes] = last[rows, part.codes]
            moved = part.limits.snapped(moved) if is_snapped else moved
            made[rows] = part.limits.rounded(moved) if is_rounded else moved
        return made[self.survey.places_in_rows[filled.rows], filled.columns]


def _parts_of(
    values: Floats, surveyed: Survey, settings: Settings, context: Context
) -> list[_Part]:
    starts = [1, SHORTEST_HISTORY]
    while starts[-1] < len(values):
        starts.append(max(round(starts[-1] * _GROWTH), starts[-1] + 3))
    parts, types = [], surveyed.dataset.whole_types
    # A stored run's draws must be cut up as the run was.
    guess_from = guess_basic_quantities if surveyed.structures is None else guess_quantities
    for start, end in pairwise(starts):
        context.progress.check()
        history = values[:start]
        history = np.where((~np.isnan(history)).sum(axis=0) < SHORTEST_HISTORY, np.nan, history)
        guesses = enumerate(guess_from(np.asfortranarray(history), has_time=True))
        quantities = [Quantity(settings.quantities.get(j, guess)) for j, guess in guesses]
        kinds = np.array(quantities, dtype=object)
        history = np.where(np.isin(kinds, FEW_VALUED), values[:start], history)
        limits = Limits.of(history, quantities, settings.bounds, types, settings.percent)
        highest = np.nan_to_num(np.fmax.reduce(history, axis=0, initial=np.nan))
        origins = np.where(kinds == Quantity.RATE, highest, 0)
        levels, codes = np.isin(kinds, WANDERING), kinds == Quantity.CODE
        parts += [_Part(slice(start, end), levels, limits, codes, origins)] * (start < len(values))
    return parts


def _forecasts(
    method: Forecaster, values: Floats, parts: list[_Part], context: Context, share: float = 1
) -> list[Forecast]:
    def forecast(part: _Part, inner: Context) -> Forecast:
        seen = values[: part.rows.stop]
        seen = seen - part.origins if part.origins.any() else seen
        made = method(Block(seen, part.rows.start, part.levels), inner)
        return replace(made, estimates=made.estimates + part.origins)

    # The name seeds the fills.
    return list(context.branch("stretch").each(forecast, parts, share))


def _copula_draw(
    gaps: Mask, spread: Spread, parts: list[_Part], random: np.random.Generator
) -> Floats:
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
            going = np.flatnonzero(part.levels & gaps[t] & gaps[t - 1])
            kept = (scales[t - 1, going] / scales[t, going]).clip(0, 0.99)
            normal[t, going] = kept * normal[t - 1, going] + np.sqrt(1 - kept**2) * normal[t, going]
    uniform: Floats = ndtr(normal)
    return uniform
