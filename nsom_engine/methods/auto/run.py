"""One run: hide cells, let every member estimate them, learn the weights, and blend."""

from dataclasses import replace
from math import ceil

import numpy as np

from nsom_engine.arrays import Floats, Integers, Mask
from nsom_engine.evidence import MemberWeight
from nsom_engine.job import Cells, Estimate, Job, Trial, without
from nsom_engine.methods import METHODS
from nsom_engine.methods.auto.maps import MapStudy, final_maps
from nsom_engine.methods.auto.members import Family, Member, Task, Votes
from nsom_engine.methods.auto.panel import regression_votes
from nsom_engine.methods.auto.regressions import PEERS, REGRESSIONS
from nsom_engine.methods.auto.table import table_votes
from nsom_engine.placing import Placement
from nsom_engine.preparing.scaling import Scaling
from nsom_engine.preparing.wild import wild_cells
from nsom_engine.settings import Quantity
from nsom_engine.validation.baselines import baseline_estimates
from nsom_engine.validation.blend import Blend, Opinions, cross_blended, gap_kinds
from nsom_engine.validation.masks import can_validate
from nsom_engine.validation.sampling import learning_rows
from nsom_engine.validation.shaped_masks import panel_folds, run_numbers, table_folds

_MEAN = Member(METHODS["mean"].title, "The column’s own average.")
_LINE = Member(METHODS["interpolate"].title, "A straight line across the gap.")
# A small sheet needs more folds to hide enough cells.
_CELLS_IN_ALL_FOLDS, _MOST_FOLDS = 24_000, 6
_BORROWED_IN_PANEL, _BORROWED_IN_TABLE = 150, 40
_TALL = 50


def fill(job: Job) -> Estimate:
    progress = job.context.progress
    paths = np.isin(job.quantities, [Quantity.LEVEL]) & job.is_panel
    task, rows = _task(job, paths)
    family: Family = {}
    study = trial = None
    if task.folds:
        progress.begin("Sizing the maps", until=0.12)
        study = MapStudy(job, task)
    progress.begin("Training the final maps", until=0.2)
    evidence = final_maps(job, task.learning, study.search if study else None)
    evidence = Placement(rows, np.arange(len(paths)), job.values.shape).evidence(evidence)

    progress.begin("Testing ways to fill", until=0.96)
    is_tall = not job.is_panel or len(rows) >= _TALL * max(len(paths), 10)
    if job.is_panel:
        members = list(REGRESSIONS) if study else [PEERS]
        family |= regression_votes(job, task, paths, members, 0.5 if is_tall else 1)
    if is_tall:
        family |= table_votes(task, job.context.branch("table"), 0.5 if job.is_panel else 1)

    progress.begin("Blending", until=1)
    if study:
        simple = _simple_votes(job, task, rows)
        family |= (study.votes(task.wanted) | simple) if job.is_panel else {_MEAN: simple[_MEAN]}
        fills, shares, tested = _blend(job, task, paths, family)
        rivals = {member.title: votes.tested for member, votes in simple.items()} | study.rivals()
        trial = _trial(task, rows, {**rivals, METHODS["auto"].title: tested})
    else:
        fills = np.mean([votes.final for votes in family.values()], axis=0)
        shares = np.full(len(family), 1 / len(family))
    values = np.full(job.values.shape, np.nan)
    values[task.wanted] = fills
    weights = (MemberWeight(m.title, m.description, s) for m, s in zip(family, shares, strict=True))
    ordered = tuple(sorted(weights, key=lambda member: -member.weight))
    return Estimate(values, trial, replace(evidence, weights=ordered))


def _task(job: Job, paths: Mask) -> tuple[Task, Integers]:
    random = job.context.branch("folds").random()
    values = np.where(wild_cells(job.values, paths), np.nan, job.values)
    rows = np.arange(len(values)) if job.is_panel else learning_rows(~np.isnan(values), random)
    learning, folds = values[rows], []
    if can_validate(learning) and job.wanted[rows].any():
        count = int(np.clip(ceil(_CELLS_IN_ALL_FOLDS / learning.size), 2, _MOST_FOLDS))
        hide = panel_folds if job.is_panel else table_folds
        folds = hide(
            ~np.isnan(learning), job.wanted[rows], job.settings.maps.folds or count, random
        )
    wanted_rows, wanted_columns = np.nonzero(job.wanted)
    return Task(values, (wanted_rows, wanted_columns), learning, folds), rows


def _simple_votes(job: Job, task: Task, rows: Integers) -> Family:
    days = None if job.days is None else job.days[rows]
    tested = [baseline_estimates(without(task.learning, c), days, c) for c in task.folds]
    final = baseline_estimates(task.values, job.days, task.wanted)
    return {
        member: Votes(np.concatenate([fold[member.title] for fold in tested]), final[member.title])
        for member in (_MEAN, _LINE)
    }


def _blend(job: Job, task: Task, paths: Mask, family: Family) -> tuple[Floats, Floats, Floats]:
    """The fills, each member's mean weight in them, and the blend's estimates of the folds."""
    scaling, cells, width = Scaling.of(task.values), _joined(task.folds), len(paths)

    def kinds(values: Floats, cells: Cells) -> Integers:
        return gap_kinds(~np.isnan(values), cells, paths) if job.is_panel else cells[1] * 0

    def opinions(estimates: list[Floats], columns: Integers, kinds: Integers) -> Opinions:
        standard = scaling.for_columns(columns).standardise(np.array(estimates))
        return Opinions.bounded(standard.T.astype(float), columns, kinds)

    tested_kinds = np.concatenate([kinds(without(task.learning, c), c) for c in task.folds])
    tested = opinions([votes.tested for votes in family.values()], cells[1], tested_kinds)
    final = opinions(
        [v.final for v in family.values()], task.wanted[1], kinds(task.values, task.wanted)
    )
    hidden = scaling.for_columns(cells[1])
    truth = hidden.standardise(task.learning[cells]).astype(float)
    borrowed = _BORROWED_IN_PANEL if job.is_panel else _BORROWED_IN_TABLE
    once = _first_times(cells, width)
    blend = Blend(tested.part(once), truth[once], width, borrowed)
    weights = blend.weights(final.columns, final.kinds)
    crossed = np.zeros(len(truth))
    crossed[once] = cross_blended(
        tested.part(once), truth[once], run_numbers(cells)[once], width, borrowed
    )
    fills = scaling.for_columns(final.columns).restore(final.blended(weights))
    return fills, weights.mean(axis=0), hidden.restore(crossed)


def _trial(task: Task, rows: Integers, estimates: dict[str, Floats]) -> Trial:
    cells = _joined(task.folds)
    once = _first_times(cells, task.values.shape[1])
    return Trial((rows[cells[0][once]], cells[1][once]), {k: v[once] for k, v in estimates.items()})


def _joined(folds: list[Cells]) -> Cells:
    rows, columns = np.hstack(folds)
    return rows, columns


def _first_times(cells: Cells, width: int) -> Mask:
    first = np.zeros(len(cells[0]), bool)
    first[np.unique(cells[0] * width + cells[1], return_index=True)[1]] = True
    return first
