"""One run, from a frame to its completion. The window and the command line both come here."""

import time
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.arrays import Floats, Mask
from nsom_engine.cells import Status
from nsom_engine.compiling import compile_kernels
from nsom_engine.completion import Completion, filled_cells
from nsom_engine.errors import SettingsError
from nsom_engine.evidence import Evidence
from nsom_engine.job import Estimate, Job
from nsom_engine.methods import DEFAULT_METHOD, METHODS
from nsom_engine.notes import TOO_LITTLE_TO_VALIDATE, notes_on
from nsom_engine.parallel import running
from nsom_engine.placing import Placement
from nsom_engine.preparing.calendar import days_since_first
from nsom_engine.preparing.restoring import bounded, whole_columns, with_fills
from nsom_engine.preparing.survey import Survey, survey
from nsom_engine.progress import Progress
from nsom_engine.settings import Edges, Settings
from nsom_engine.validation.ranking import rank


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
    progress = progress or Progress()
    fill = prepare_method(settings.method, progress)
    started = time.perf_counter()
    progress.begin("Finding the gaps", until=0)
    surveyed = survey(frame, settings, locked)
    filled = filled_cells(surveyed.status)
    estimates, evidence, notes = _estimate(surveyed, filled, fill, settings, progress)

    estimates = bounded(estimates, surveyed.quantities)
    estimate = with_fills(frame, estimates, filled)
    whole = whole_columns(frame, surveyed.quantities)
    estimates[:, whole] = estimates[:, whole].round()
    return Completion(
        with_fills(frame, estimates, filled),
        estimate,
        surveyed.status,
        surveyed,
        settings,
        evidence,
        (*notes, *notes_on(frame, surveyed, evidence)),
        time.perf_counter() - started,
    )


def prepare_method(name: str, progress: Progress) -> Callable[[Job], Estimate]:
    """Import a method and compile its kernels. Call it early to spare the first run the wait."""
    module, function = METHODS[name].home.split(":")
    home = import_module(f"nsom_engine.methods.{module}")
    fill: Callable[[Job], Estimate] = getattr(home, function)
    compile_kernels(progress)
    return fill


def _estimate(
    surveyed: Survey,
    filled: Mask,
    fill: Callable[[Job], Estimate],
    settings: Settings,
    progress: Progress,
) -> tuple[Floats, Evidence, tuple[str, ...]]:
    # Holidays left blank are taken out, so that the days on either side follow each other.
    rows = surveyed.order[~(surveyed.status == Status.BLANK_HOLIDAY).any(axis=1)[surveyed.order]]
    values = surveyed.values[rows]
    lowest = np.fmin.reduce(values, axis=0, initial=np.inf)
    varies = np.fmax.reduce(values, axis=0, initial=-np.inf) > lowest
    constants = np.broadcast_to(lowest, filled.shape)
    if not filled[:, varies].any():
        return constants, Evidence(), ()

    days = np.arange(len(rows), dtype=float) if surveyed.is_panel else None
    if surveyed.dates is not None:
        days = days_since_first(surveyed.dates[rows])
    columns = np.flatnonzero(varies)
    quantities = tuple(surveyed.filled_as[j] for j in columns)
    values, wanted = (np.ascontiguousarray(part[:, columns]) for part in (values, filled[rows]))
    with running(settings.seed, settings.threads, progress) as context:
        job = Job(values, wanted, days, quantities, settings, context, columns, columns < 0)
        estimate = fill(job)
    progress.check()
    ranking = rank(job, estimate.trial) if estimate.trial else None
    placement = Placement(rows, columns, (len(filled), len(varies)))
    evidence = placement.evidence(replace(estimate.evidence, ranking=ranking))
    notes = estimate.notes if ranking else (*estimate.notes, TOO_LITTLE_TO_VALIDATE)
    return np.where(varies, placement.cells(estimate.values), constants), evidence, notes
