"""The one pipeline, from a frame to its completion. The window and the command line come here.

    survey → scheme (encode, run the method, size its errors) → fills → completion

`fitting` takes the same steps as far as the method, and keeps its model in place of its fills.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.data.assumptions import Adjusting, Leeway, Structure
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.structures import survey
from nsom_engine.data.survey import Survey
from nsom_engine.imputation.cautions import (
    ADVICE,
    TOO_LITTLE_TO_VALIDATE,
    notes_on,
    require_memory_for_run,
)
from nsom_engine.imputation.disaggregation import monthly_columns
from nsom_engine.imputation.past_only import PastOnly
from nsom_engine.imputation.scheme import Draw, Scheme
from nsom_engine.imputation.whole_sheet import WholeSheet
from nsom_engine.registry import DEFAULT_METHOD, METHODS
from nsom_engine.results.completion import Completion, Drawn
from nsom_engine.results.fills import Fills, Spread
from nsom_engine.results.restoring import with_fills
from nsom_engine.settings import Edges, Settings
from nsom_engine.support.arrays import Mask
from nsom_engine.support.compiling import compile_kernels
from nsom_engine.support.memory import explained_if_exhausted
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import running


def impute(
    frame: pd.DataFrame,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    edges: Edges = "late",
    *,
    progress: Progress | None = None,
    locked: Mask | None = None,
    **settings: Any,
) -> Completion:
    """Fill the gaps of `frame`. Any other field of `Settings` may be given by name."""
    dataset = Dataset.of(frame, locked)
    settings.setdefault("percent", dataset.percent)
    return complete(dataset, Settings(method, seed, edges, **settings), progress)


@explained_if_exhausted("Filling this sheet", ADVICE)
def complete(dataset: Dataset, settings: Settings, progress: Progress | None = None) -> Completion:
    frame, progress = dataset.frame, progress or Progress()
    method = prepare_method(settings.method, progress, settings.past_only)
    started = time.perf_counter()
    progress.begin("Finding the gaps", until=0)
    surveyed = survey(dataset, settings, progress)
    require_memory_for_run(surveyed, settings)
    with scheme_for(surveyed, settings, progress) as scheme:
        fills, context = _imposed(surveyed, _fills(scheme, method), scheme), scheme.context
        del scheme  # its copy of the sheet is no longer needed
        added = monthly_columns(frame, surveyed, settings, context)
    progress.check()
    notes = (*fills.notes, *notes_on(frame, surveyed, fills.evidence, settings))
    fills = replace(fills, notes=notes)
    return assembled(surveyed, settings, fills, added, time.perf_counter() - started)


@contextmanager
def scheme_for(surveyed: Survey, settings: Settings, progress: Progress) -> Iterator[Scheme]:
    """With the run's seed and threads."""
    with running(settings.seed, settings.threads, progress) as context:
        yield (PastOnly if settings.past_only else WholeSheet)(
            surveyed.for_learning(), settings, context
        )


def _fills(scheme: Scheme, method: Callable[..., Any]) -> Fills:
    if (made := scheme.run(method)) is None:
        constants, rounded = scheme.best(None)
        return Fills(constants, rounded, rounded, rounded)
    (estimate, spread), progress = made, scheme.context.progress
    progress.check()
    evidence = scheme.evidence(estimate)
    notes = estimate.notes if estimate.trial else (*estimate.notes, TOO_LITTLE_TO_VALIDATE)
    fills = _ranged(scheme, spread)
    return replace(fills, evidence=evidence, notes=notes, chances=scheme.chances(spread))


def _ranged(scheme: Scheme, spread: Spread) -> Fills:
    estimates, rounded = scheme.best(spread)
    scheme.context.progress.check()
    lower, upper = scheme.interval(spread, tail=(1 - scheme.settings.coverage) / 2)
    ends = np.minimum(lower, rounded), np.maximum(upper, rounded)
    return Fills(estimates, rounded, *ends, spread)


def _imposed(surveyed: Survey, fills: Fills, scheme: Scheme) -> Fills:
    if not surveyed.structures:
        return fills
    leeway = _leeway(fills, scheme)
    for structure in reversed(surveyed.structures):
        own = _within(structure, leeway)
        lower, upper = own.impose_interval(surveyed, fills.rounded, fills.lower, fills.upper)
        unrounded = _within(structure, replace(leeway, is_rounded=False))
        estimates = unrounded.impose(surveyed, fills.estimates)
        rounded = own.impose(surveyed, fills.rounded)
        ends = np.minimum(lower, rounded), np.maximum(upper, rounded)
        fills = replace(fills, estimates=estimates, rounded=rounded, lower=ends[0], upper=ends[1])
    return fills


def _leeway(fills: Fills, scheme: Scheme) -> Leeway:
    """`fills` are the method's own."""
    sizes = fills.estimates, fills.upper - fills.lower
    if scheme.settings.past_only:  # the whole sheet's limits would tell of later dates
        endless = np.full(len(fills.rounded), np.inf)
        return Leeway(
            -endless, endless, np.zeros(len(endless), bool), *sizes, lambda values: values
        )
    limits = scheme.limits.for_columns(scheme.survey.filled.columns)
    return Leeway(limits.lowest, limits.highest, limits.whole, *sizes, limits.snapped)


def _within(structure: Structure, leeway: Leeway) -> Structure:
    return structure.within(leeway) if isinstance(structure, Adjusting) else structure


def assembled(
    surveyed: Survey,
    settings: Settings,
    fills: Fills,
    added: dict[int, pd.Series],
    seconds: float,
    own_draw: Drawn | None = None,
) -> Completion:
    """From a run that has just ended, or from one that was stored."""
    frame = with_fills(surveyed.dataset.frame, fills.rounded, surveyed.filled, surveyed.categories)
    sampler, kept = _Sampler(), {settings.seed: own_draw} if own_draw else {}
    return Completion(
        frame, added, surveyed.status, surveyed, settings, seconds, fills, sampler, kept
    )


class _Sampler:
    """Keeps what the first draw prepared for the later ones."""

    def __init__(self) -> None:
        self._draw: Draw | None = None
        self._leeway: Leeway | None = None

    def draw(self, result: Completion, seed: int, progress: Progress) -> Drawn:
        surveyed, settings, fills = result.survey, result.settings, result.fills
        compile_kernels(progress)
        with scheme_for(surveyed, settings, progress) as scheme:
            self._draw, context = self._draw or draw_from(fills, scheme), scheme.context
            values = self._draw(context.branch("draw", seed))
            if surveyed.structures and fills.spread:
                self._leeway = self._leeway or _leeway(_ranged(scheme, fills.spread), scheme)
                leeway = replace(self._leeway, random=context.branch("choice", seed).random())
                for structure in reversed(surveyed.structures):
                    values = _within(structure, leeway).impose(surveyed, values)
            return values, monthly_columns(result.given, surveyed, settings, context, seed)


def draw_from(fills: Fills, scheme: Scheme) -> Draw:
    return scheme.sampler(fills.spread) if fills.spread else lambda _: fills.rounded


def prepare_method(name: str, progress: Progress, past_only: bool = False) -> Callable[..., Any]:
    """Import a method and compile its kernels. Call it early to spare the first run the wait."""
    method = METHODS[name]
    home = method.past_home if past_only and method.past_home else method.home
    fill: Callable[..., Any] = resolve_name(f"nsom_engine.methods.{home}")
    compile_kernels(progress)
    return fill
