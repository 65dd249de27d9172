"""One run, from a frame to its completion. The window and the command line both come here."""

import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.arrays import Floats, Mask
from nsom_engine.compiling import compile_kernels
from nsom_engine.completion import Completion, filled_cells
from nsom_engine.errors import SettingsError
from nsom_engine.estimating import fills_from
from nsom_engine.methods import DEFAULT_METHOD, METHODS
from nsom_engine.notes import notes_on
from nsom_engine.parallel import running
from nsom_engine.point_in_time import fills_from_past
from nsom_engine.preparing.restoring import whole_types, with_fills
from nsom_engine.preparing.survey import survey
from nsom_engine.progress import Progress
from nsom_engine.quarterly import monthly_columns
from nsom_engine.requiring import require_whole
from nsom_engine.settings import Edges, Settings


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
    return complete(frame, Settings(method, seed, edges, **settings), progress, locked)


def complete(
    frame: pd.DataFrame,
    settings: Settings,
    progress: Progress | None = None,
    locked: Mask | None = None,
) -> Completion:
    """`locked` marks cells that are blank in `frame` but hold text in its file."""
    if not isinstance(frame, pd.DataFrame):
        raise SettingsError(f"frame must be a pandas DataFrame; it is a {type(frame).__name__}.")
    frame, progress = frame.copy(deep=False), progress or Progress()
    method = prepare_method(settings.method, progress, settings.past_only)
    started = time.perf_counter()
    progress.begin("Finding the gaps", until=0)
    surveyed = survey(frame, settings, locked, progress)
    filled = filled_cells(surveyed.status)
    with running(settings.seed, settings.threads, progress) as context:
        make = fills_from_past if settings.past_only else fills_from
        fills = make(method, surveyed, whole_types(frame), settings, context)
        added = monthly_columns(frame, surveyed, settings, context)
    progress.check()

    def placed(cells: Floats) -> Floats:
        values = np.full(frame.shape, np.nan)
        values[surveyed.rows] = cells
        return values

    def completed(cells: Floats) -> pd.DataFrame:
        return with_fills(frame, placed(cells), filled, surveyed.categories)

    def draw(seed: int) -> tuple[pd.DataFrame, dict[int, pd.Series]]:
        require_whole("seed", seed, 0)
        with running(settings.seed, settings.threads, Progress()) as context:
            drawn = completed(fills.draw(context.branch("draw", seed)))
            return drawn, monthly_columns(frame, surveyed, settings, context, seed)

    def bound(cells: Floats) -> pd.DataFrame:
        values = np.where(filled, placed(cells), np.nan)
        values[:, list(surveyed.categories)] = np.nan
        return pd.DataFrame(values, frame.index, frame.columns, copy=False)

    return Completion(
        completed(fills.rounded),
        completed(fills.estimates),
        bound(fills.lower),
        bound(fills.upper),
        added,
        surveyed.status,
        surveyed,
        settings,
        fills.evidence,
        (*fills.notes, *notes_on(frame, surveyed, fills.evidence, settings)),
        time.perf_counter() - started,
        draw,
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
