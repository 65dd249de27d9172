"""Cautions about a run that hold whatever its method."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nsom_engine.preparing.survey import Survey
from nsom_engine.results.completion import filled_cells
from nsom_engine.results.evidence import Evidence
from nsom_engine.results.status import Status
from nsom_engine.settings import Settings
from nsom_engine.support.notes import Note, Topic
from nsom_engine.support.wording import counted, date_text, listed

TOO_LITTLE_TO_VALIDATE = "There is too little data to test the fills on known cells."
_SPARSE = 0.9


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

    if unsure := [j for j in surveyed.quarterly if j not in settings.covers]:
        names = listed(frame.columns[unsure])
        text = f"Left blank in {names}: say whether a figure every third month covers one or three."
        yield Note.on(Topic.OPEN_QUARTERS, text)

    for j, codes in surveyed.codes.items():
        known[:, j] = ~np.isnan(codes)
    empty = np.flatnonzero(filled.any(axis=1) & ~known.any(axis=1))
    if empty.size and np.count_nonzero(known.any(axis=0)) > 1:
        if surveyed.dates is None:
            where = f"in {'row' if empty.size == 1 else 'rows'} {listed(empty + 1)}"
        else:
            where = f"on {listed(map(date_text, surveyed.dates[empty]))}"
        yield f"Nothing is known {where}, so the fills there are less certain than the others."

    if evidence.ranking and (weak := evidence.ranking.no_better_than_mean).size:
        own = "its own mean" if weak.size == 1 else "their own means"
        names = listed(frame.columns[weak])
        yield f"On hidden known cells, {names} could not be filled better than by {own}."
