"""What to refuse before a run, and what to caution about after it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nsom_engine.data.assumptions import Assumption
from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.registry import METHODS
from nsom_engine.results.evidence import FEWEST_TO_JUDGE, Evidence, Ranking
from nsom_engine.results.summary import rival_text
from nsom_engine.settings import NUMERIC_ROLES, Assumed, Settings
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.memory import require_memory
from nsom_engine.support.wording import Note, Topic, counted, date_text, listed

ADVICE = (
    "Close other programs, or fill fewer rows or columns at a time. On the command line, a cluster "
    "method such as kmeans takes a CSV table of any length through in pieces."
)

_PER_CELL, _PER_FILL, _PER_VOTE = 14, 130, 130
_PER_CELL_FROM_PAST, _PER_CELL_ON_MAPS = 110, 40
_PER_LEARNING_CELL, _MOST_LEARNING_CELLS, _MOST_LEARNING_ROWS = 220, 3_500_000, 8000

TOO_LITTLE_TO_VALIDATE = "There is too little data to test the fills on known cells."
_SPARSE = 0.9
_STANDARD_ERRORS = 3


def bytes_for_run(surveyed: Survey, settings: Settings) -> int:
    width = sum(role in NUMERIC_ROLES for role in surveyed.roles)
    width += sum(min(len(each.values), 25) - 1 for each in surveyed.categories.values())
    cells = len(surveyed.rows) * width
    fills = sum(count for status, count in surveyed.counts.items() if status.is_filled)
    needed = _PER_CELL * cells + _PER_FILL * fills
    if settings.past_only:
        return needed + _PER_CELL_FROM_PAST * cells
    if settings.method == "auto":
        learning = cells if surveyed.index.has_time else min(cells, _MOST_LEARNING_ROWS * width)
        return needed + _PER_VOTE * fills + _PER_LEARNING_CELL * min(learning, _MOST_LEARNING_CELLS)
    return needed + _PER_CELL_ON_MAPS * cells * METHODS[settings.method].has_maps


def require_memory_for_run(surveyed: Survey, settings: Settings) -> None:
    require_memory(bytes_for_run(surveyed, settings), "Filling this sheet", ADVICE)


def notes_on(
    frame: pd.DataFrame, surveyed: Survey, evidence: Evidence, settings: Settings
) -> Iterator[str]:
    filled, known = filled_cells(surveyed.status), ~np.isnan(surveyed.values)
    if surveyed.infinite.any():
        count = counted(int(surveyed.infinite.sum()), "infinite value")
        names = listed(frame.columns[np.flatnonzero(surveyed.infinite.any(axis=0))])
        yield f"{count} in {names}: kept, and not used for filling."

    lone = filled.any(axis=0) & (known.sum(axis=0) == 1)
    if lone.any():
        yield f"Only one value is known in {listed(frame.columns[lone])}, so the fills repeat it."

    in_result = (filled | (surveyed.status == Status.OBSERVED)).sum(axis=0)
    sparse = np.flatnonzero(filled.sum(axis=0) > _SPARSE * in_result)
    if sparse.size:
        names = listed(frame.columns[sparse])
        text = f"Caution on {names}: over {_SPARSE:.0%} empty, and filled from very few values."
        yield Note.on(Topic.SPARSE_COLUMNS, text)

    yield from _on_rhythms(frame, surveyed, settings)
    yield from notes_on_assumptions(surveyed, settings)

    for j, codes in surveyed.codes.items():
        known[:, j] = ~np.isnan(codes)
    empty = np.flatnonzero(filled.any(axis=1) & ~known.any(axis=1))
    if empty.size and np.count_nonzero(known.any(axis=0)) > 1:
        if surveyed.index.dates is None:
            where = f"in {'row' if empty.size == 1 else 'rows'} {listed(empty + 1)}"
        else:
            where = f"on {listed(map(date_text, surveyed.index.dates[empty]))}"
        yield f"Nothing is known {where}, so the fills there are less certain than the others."

    if (ranking := evidence.ranking) and (weak := _weak_columns(ranking, filled)).size:
        whose = "its" if weak.size == 1 else "their"
        best = {ranking.column_rival(column).id for column in weak.tolist()}
        rivals = " or ".join(rival_text(s.id, whose) for s in ranking.rivals if s.id in best)
        names = listed(frame.columns[weak])
        verdict = f"could not be filled clearly better than with {rivals}"
        yield f"On hidden known cells, {names} {verdict}."


def _weak_columns(ranking: Ranking, filled: Mask) -> Integers:
    """Those with no gain even on the mean, or a loss to a simple fill that is not just bad luck."""
    if ranking.used is ranking.mean:
        return ranking.no_better_than_mean
    columns, width = ranking.columns, filled.shape[1]
    counts, has_lost = np.bincount(columns, minlength=width), np.zeros(width, bool)
    for rival in ranking.rivals:
        sizes = np.fmax(ranking.used.column_errors, rival.column_errors)[columns].clip(1e-300)
        ours, theirs = ((s.estimates - ranking.truth) / sizes for s in (ranking.used, rival))
        loss, square = (
            np.bincount(columns, (ours**2 - theirs**2) ** power, width) / counts.clip(1)
            for power in (1, 2)
        )
        has_lost |= loss > _STANDARD_ERRORS * np.sqrt((square - loss**2).clip(0) / counts.clip(1))
    lost = np.flatnonzero(has_lost & filled.any(axis=0) & (counts >= FEWEST_TO_JUDGE))
    return np.union1d(ranking.no_better_than_mean, lost)


def _on_rhythms(frame: pd.DataFrame, surveyed: Survey, settings: Settings) -> Iterator[str]:
    unsure = {j: each for j, each in surveyed.rhythms.items() if j not in settings.covers}
    for every, period, span in dict.fromkeys(
        (each.every, each.period.period_name, each.span) for each in unsure.values()
    ):
        names = listed(frame.columns[[j for j, each in unsure.items() if each.every == every]])
        question = f"say whether a figure {every} covers one {period} or {span}"
        yield Note.on(Topic.OPEN_QUARTERS, f"Left blank in {names}: {question}.")


def notes_on_assumptions(surveyed: Survey, settings: Settings) -> Iterator[str]:
    for each in standing_assumptions(surveyed, settings):
        left = f" {counted(each.blanks, 'cell')} left blank." * (each.kind == Assumed.BLANKS)
        yield Note.on(Topic.ASSUMED, each.text + left)
    if count := surveyed.counts.get(Status.BLANK_YET_TO_COME):
        yield f"No series has reported the last dates yet. {counted(count, 'cell')} left blank."


def standing_assumptions(surveyed: Survey, settings: Settings) -> list[Assumption]:
    """Not the overruled ones, nor a slower rhythm, which is a question."""
    return [
        each
        for each in surveyed.assumptions
        if (each.column, each.kind) not in settings.overruled
        and not (each.kind == Assumed.BLANKS and each.column in surveyed.rhythms)
    ]
