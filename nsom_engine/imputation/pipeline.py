"""One run, from a frame to its completion. The window and the command line both come here."""

import time
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

import pandas as pd

from nsom_engine.data.dataset import Dataset
from nsom_engine.data.survey import Survey, survey
from nsom_engine.imputation.cautions import ADVICE, notes_on, require_memory_for_run
from nsom_engine.imputation.disaggregation import monthly_columns
from nsom_engine.imputation.estimating import draw_from, fills_from
from nsom_engine.imputation.past_only import draw_from_past, fills_from_past
from nsom_engine.registry import DEFAULT_METHOD, METHODS
from nsom_engine.results.completion import Completion, Drawn
from nsom_engine.results.fills import Draw, Fills
from nsom_engine.results.restoring import with_fills
from nsom_engine.settings import Edges, Settings
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.compiling import compile_kernels
from nsom_engine.support.errors import require_whole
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
    return complete(Dataset.of(frame, locked), Settings(method, seed, edges, **settings), progress)


@explained_if_exhausted("Filling this sheet", ADVICE)
def complete(dataset: Dataset, settings: Settings, progress: Progress | None = None) -> Completion:
    frame, progress = dataset.frame, progress or Progress()
    method = prepare_method(settings.method, progress, settings.past_only)
    started = time.perf_counter()
    progress.begin("Finding the gaps", until=0)
    surveyed = survey(dataset, settings, progress)
    require_memory_for_run(surveyed, settings)
    with running(settings.seed, settings.threads, progress) as context:
        make = fills_from_past if settings.past_only else fills_from
        fills = make(method, surveyed, surveyed.dataset.whole_types, settings, context)
        added = monthly_columns(frame, surveyed, settings, context)
    progress.check()
    notes = (*fills.notes, *notes_on(frame, surveyed, fills.evidence, settings))
    fills = replace(fills, notes=notes)
    return assembled(surveyed, settings, fills, added, time.perf_counter() - started)


def assembled(
    surveyed: Survey,
    settings: Settings,
    fills: Fills,
    added: dict[int, pd.Series],
    seconds: float,
    own_draw: Drawn | None = None,
) -> Completion:
    """From a run that has just ended, or from one that was stored."""
    frame, prepared = surveyed.dataset.frame, list[Draw]()
    kept = {settings.seed: own_draw} if own_draw else {}

    def completed(values: Floats) -> pd.DataFrame:
        return with_fills(frame, values, surveyed.filled, surveyed.categories)

    def draw(seed: int, progress: Progress) -> tuple[pd.DataFrame, dict[int, pd.Series]]:
        require_whole("seed", seed, 0)
        values, monthly = kept.get(seed) or new_draw(seed, progress)
        if seed == settings.seed:
            kept[seed] = values, monthly
        return completed(values), monthly

    def new_draw(seed: int, progress: Progress) -> Drawn:
        compile_kernels(progress)
        with running(settings.seed, settings.threads, progress) as context:
            if fills.spread and not prepared:
                prepare = draw_from_past if settings.past_only else draw_from
                prepared.append(
                    prepare(fills.spread, surveyed, surveyed.dataset.whole_types, settings, context)
                )
            values = prepared[0](context.branch("draw", seed)) if prepared else fills.rounded
            return values, monthly_columns(frame, surveyed, settings, context, seed)

    result = completed(fills.rounded)
    return Completion(
        result, added, surveyed.status, surveyed, settings, seconds, fills, draw, kept
    )


def prepare_method(name: str, progress: Progress, past_only: bool = False) -> Callable[..., Any]:
    """Import a method and compile its kernels. Call it early to spare the first run the wait."""
    method = METHODS[name]
    module, function = (method.past_home if past_only and method.past_home else method.home).split(
        ":"
    )
    home = import_module(f"nsom_engine.methods.{module}")
    fill: Callable[..., Any] = getattr(home, function)
    compile_kernels(progress)
    return fill
